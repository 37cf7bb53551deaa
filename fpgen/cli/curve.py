"""`fpgen curve`."""

from pathlib import Path

import click

from fpgen.base.errors import InputError
from fpgen.driver.banner import spec_lines
from fpgen.explore.curve_file import read_parameters
from fpgen.spec import spec_from_mapping
from fpgen.spec.curve import warn_if_weak
from fpgen.spec.document import blamed_on, read_text
from fpgen.spec.names import identifier_from


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--name", help="The spec's name. In a file of several curves, it chooses one.")
def curve(file: Path, name: str | None) -> None:
    """Print the spec for a curve's parameters.

    FILE is what `openssl ecparam -param_enc explicit` writes, as text or PEM, or an entry of the std-curves database.
    """
    text = read_text(file)
    with blamed_on(str(file)):
        given = read_parameters(text, name)
    own_name = given.pop("name", file.stem)
    keys = {"name": identifier_from(name or own_name), "prime": hex(given.pop("prime"))}
    try:
        spec = spec_from_mapping(keys | {"curve": given}, str(file))
        checked = spec.curve
    except InputError as error:  # its line is one of the mapping, not of the file
        raise InputError(f"{file}: {str(error).removeprefix(str(file)).partition(': ')[2]}") from None
    assert checked
    warn_if_weak(spec.name, checked)
    click.echo("\n".join(spec_lines(keys | {"curve": checked.as_mapping()})))
