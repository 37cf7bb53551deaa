"""`fpgen verify` and `fpgen prove`."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from fpgen.base.errors import CheckError
from fpgen.contract.bundle_manifest import BundleManifest
from fpgen.contract.manifest import Manifest
from fpgen.judge.check.survey import FolderSurvey, survey

_VERIFY_EFFORT = 3

_directory = click.argument("directory", metavar="DIR", type=click.Path(path_type=Path))


@click.command()
@_directory
def verify(directory: Path) -> None:
    """Test the generated files under DIR as they stand, edited or not."""
    from fpgen.judge.bundle import verify_bundle

    _judge_each(directory, _verify_field, partial(verify_bundle, effort=_VERIFY_EFFORT))


@click.command()
@_directory
def prove(directory: Path) -> None:
    """Prove the kernels under DIR for all inputs, and record the result in each manifest."""
    from fpgen.judge.bundle import prove_bundle

    found = _judge_each(directory, _prove_field, prove_bundle)
    if not found.bundles and all(manifest.is_portable for manifest in found.manifests.values()):
        raise CheckError(f"{directory}: nothing was proved, as there is no assembly here")


def _prove_field(path: Path, manifest: Manifest) -> str:
    from fpgen.judge.prove import prove_directory

    if manifest.is_portable:
        return "passed over, as portable C cannot be proved, and only a build has its IR; `fpgen verify` tests it"
    return f"{len(prove_directory(path.parent, path.name))} kernels proved"


def _verify_field(path: Path, manifest: Manifest) -> str:
    from fpgen.judge.check import check_directory, check_helpers

    check_directory(path.parent, _VERIFY_EFFORT, path.name)
    helpers = check_helpers(path.parent, manifest_name=path.name)
    remarks = [f"{len(manifest.kernel_records)} kernels and {len(helpers)} helpers pass"]
    if untested := [helper for helper in manifest.promised_helpers if helper not in helpers]:
        remarks.append(f"too slow to emulate, and not tested: {', '.join(untested)}")
    if manifest.has_stale_proof(path.parent):
        remarks.append("`proved` is stale, as the files have changed: run `fpgen prove`")
    return "; ".join(remarks)


def _judge_each(
    directory: Path, judge: Callable[[Path, Manifest], str], judge_bundle: Callable[[Path, BundleManifest], str]
) -> FolderSurvey:
    """Go on after a failure, so that one run reports on every folder."""
    found = survey(directory)
    shared = Counter(path.parent for path in found.manifests)
    failures = [f"{path}: no manifest describes this file; generate it again, or remove it" for path in found.orphans]
    tasks = {str(folder): partial(judge_bundle, folder, bundle) for folder, bundle in found.bundles.items()}
    for path, manifest in found.manifests.items():
        label = f"{path.parent} ({manifest.name})" if shared[path.parent] > 1 else str(path.parent)
        tasks[label] = partial(judge, path, manifest)
    for label, task in tasks.items():
        try:
            click.echo(f"{label}: {task()}")
        except CheckError as error:
            click.echo(f"{label}: FAILED")
            failures.append(str(error))
    for path in found.foreign:
        click.echo(f"{path}: passed over, as fpgen did not write it")
    if failures:
        raise CheckError("\n".join(failures))
    return found
