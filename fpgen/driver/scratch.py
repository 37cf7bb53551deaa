"""The folder in which a job's files are assembled and judged before they are the user's."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from fpgen.base.errors import CheckError
from fpgen.spec import Job


class AssembledSizes(NamedTuple):
    by_symbol: dict[str, int]
    total: int


@contextmanager
def scratch_folder(*names: str) -> Iterator[Path]:
    """A message names its files by the path from these folders on."""
    with tempfile.TemporaryDirectory(prefix="fpgen-") as scratch:
        folder = Path(scratch, *names)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            yield folder
        except CheckError as error:
            error.args = (f"nothing was written: {str(error).replace(scratch + '/', '')}",)
            raise


def write_texts(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())


def assembled(job: Job, folder: Path, files: dict[str, str]) -> AssembledSizes:
    """The assembly is left in the folder. Portable C has none."""
    from fpgen.judge.emulate import assemble

    if not files:
        return AssembledSizes({}, 0)
    (name,) = files
    write_texts(folder, files)
    image = assemble(folder / name, job.target, cpu=job.cpu)
    return AssembledSizes(image.sizes, sum(len(section.data) for section in image.sections))
