"""How to tell the manifest of a hardware folder from that of a field, which has the same file name."""

import json
from pathlib import Path
from typing import Any

HARDWARE = "fpgen hardware"
"""Its `kind`."""


def hardware_manifest(path: Path) -> dict[str, Any] | None:
    try:
        document = json.loads(path.read_bytes()) if path.is_file() else None
    except (OSError, ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) and document.get("kind") == HARDWARE else None
