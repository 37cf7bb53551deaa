"""The folder in which a job's files are assembled and judged before they are the user's."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from fpgen.base.errors import CheckError
from fpgen.spec import Job


class Sizes(NamedTuple):
    by_symbol: dict[str, int]
    total: int


@contextmanager
def scratch_folder(job: Job) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="fpgen-") as scratch:
        folder = Path(scratch, job.name, job.target)
        folder.mkdir(parents=True)
        try:
            yield folder
        except CheckError as error:
            error.args = (f"nothing was written: {str(error).replace(scratch + '/', '')}",)
            raise


def assembled(job: Job, folder: Path, files: dict[str, str]) -> Sizes:
    """The assembly is left in the folder. Portable C has none."""
    from fpgen.judge.emulate import assemble

    if not files:
        return Sizes({}, 0)
    ((name, text),) = files.items()
    (folder / name).write_bytes(text.encode())
    image = assemble(folder / name, job.target, cpu=job.cpu)
    return Sizes(image.sizes, sum(len(section.data) for section in image.sections))
