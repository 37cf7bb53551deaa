"""Options that every command that writes files shares."""

from pathlib import Path

import click

force_option = click.option("--force", is_flag=True, help="Replace files that fpgen did not write.")
output_file = click.Path(dir_okay=False, readable=False, path_type=Path)
prove_option = click.option(
    "--prove/--no-prove", default=True, help="Prove every kernel before writing. That is the default."
)
cache_option = click.option(
    "--cache/--no-cache", default=True, help="Use the results of earlier builds. That is the default."
)

UNPROVED = "tested, but not proved, as --no-prove asks"
