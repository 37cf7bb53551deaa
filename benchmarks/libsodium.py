"""X25519 on x86-64 beside libsodium's: `python -m benchmarks.libsodium`."""

import subprocess
import tempfile
from pathlib import Path

from fpgen.base.output import publish
from fpgen.driver.protocol_folder import build_folder
from fpgen.schemes.catalogue import find_protocol


def compare() -> str:
    folder = build_folder(find_protocol("x25519"), "x86_64")
    driver = Path(__file__).with_name("against_libsodium.c")
    with tempfile.TemporaryDirectory(prefix="fpgen-") as scratch:
        publish({Path(scratch, name): text for name, text in folder.files.items()})
        command = ["cc", "-O2", "-I.", str(driver), *folder.sources, "-lsodium", "-o", "compare"]
        if subprocess.run(command, cwd=scratch).returncode:
            raise SystemExit("this needs an x86-64 C compiler and libsodium's headers (Debian: libsodium-dev)")
        return subprocess.run([Path(scratch, "compare")], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


if __name__ == "__main__":
    print(compare())
