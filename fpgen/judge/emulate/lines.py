"""Which source line made which bytes.

Debug information leaves out instructions that a macro spells as `.word`, so each line of a copy gets a label.
"""

import bisect
import re
import tempfile
from pathlib import Path

from fpgen.base.errors import CheckError
from fpgen.judge.emulate.image import Image
from fpgen.judge.emulate.toolchain import link

_LABEL = "fpgen_line_"
_OPENS = re.compile(r"\s*\.(macro|rept|irp|irpc)\b")
_CLOSES = re.compile(r"\s*\.(endm|endr)\b")
_STATEMENT = re.compile(r"\s*([A-Za-z_][\w.]*+(?![:(])|\.(inst|word|short|hword|byte)\b|/\*)")


class SourceLines:
    """The text of a `.S` file, and the addresses of its statements and comments in an image. Lines count from 1."""

    def __init__(self, source: Path, image: Image) -> None:
        self.source = source
        self.text = source.read_text(encoding="utf-8", errors="replace").split("\n")
        self.addresses = _addresses(self.text, source, image)
        self._by_address = sorted((address, line) for line, address in self.addresses.items())

    def line_at(self, address: int) -> int | None:
        index = bisect.bisect_left(self._by_address, (address + 1, 0))
        return self._by_address[index - 1][1] if index else None

    def place(self, address: int) -> str:
        line = self.line_at(address)
        return f"{self.source}:{line}" if line else str(self.source)


def _addresses(text: list[str], source: Path, image: Image) -> dict[int, int]:
    labelled, depth, continued = [], 0, False
    for number, line in enumerate(text, 1):
        depth += bool(_OPENS.match(line)) - bool(_CLOSES.match(line))
        wanted = not depth and not continued and _STATEMENT.match(line)
        labelled.append(f"{_LABEL}{number}: {line}" if wanted else line)
        continued = line.endswith("\\")
    with tempfile.TemporaryDirectory(prefix="fpgen-") as folder:
        copy = Path(folder) / source.name
        copy.write_text("\n".join(labelled), encoding="utf-8")
        try:
            symbols = link([copy], image.target, cpu=image.cpu, defines=image.defines).symbols
        except CheckError:
            return {}
    return {int(name.removeprefix(_LABEL)): address for name, address in symbols.items() if name.startswith(_LABEL)}
