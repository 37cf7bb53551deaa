"""The `fpgen` command. Each subcommand's module loads only when it is used, so that errors come at once."""

import importlib
import sys
from typing import Any

import click

from fpgen.base.errors import FpgenError
from fpgen.base.version import __version__
from fpgen.cli.streams import patient_streams

_MODULES = {
    "build": "compile",
    "bundle": "bundle",
    "curve": "curve",
    "bench": "compile",
    "explain": "compile",
    "verify": "judge",
    "prove": "judge",
    "search": "explore",
    "strategy": "explore",
    "chain": "explore",
    "params": "explore",
    "protocol": "protocol",
    "leakage": "protocol",
    "hdl": "hdl",
}
_INTERRUPTED = 130


class _LazyGroup(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        with patient_streams():
            return super().main(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = getattr(importlib.import_module(f"fpgen.cli.{_MODULES[cmd_name]}"), cmd_name)
        command.short_help = (command.help or "").split("\n\n")[0]  # click would cut it to fit one line
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except FpgenError as error:
            click.echo(f"fpgen: {error}", err=True)
            ctx.exit(error.exit_status)
        except KeyboardInterrupt:
            click.echo("fpgen: interrupted; earlier output is as it was", err=True)
            ctx.exit(_INTERRUPTED)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            click.echo(f"fpgen: {place}{error.strerror or error}; earlier output is as it was", err=True)
            ctx.exit(2)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="fpgen")
def main() -> None:
    """Compile a prime into tested, proved, constant-time field arithmetic."""
    sys.set_int_max_str_digits(0)
