"""Where the tests find the checkout's files."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RELEASED = ROOT / "verify" / "released"  # folders that each release generated, by its commit
SHARED = ROOT.parent / "shared"  # outside vectors and referees; tests that need them skip where it is absent
