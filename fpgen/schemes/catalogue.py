"""Protocols by name."""

from dataclasses import replace
from pathlib import Path

from fpgen.base.errors import InputError
from fpgen.base.resources import PROTOCOL
from fpgen.explore.sidh_file import load_parameters
from fpgen.schemes.csidh import CSIDH, CTIDH
from fpgen.schemes.key_exchanges import KUMMER, X448, X25519
from fpgen.schemes.model import FIELD_SUFFIX, Protocol
from fpgen.schemes.sidh import sidh_protocol
from fpgen.spec.document import blamed_on
from fpgen.spec.names import MAX_NAME_LENGTH, check_name
from fpgen.spec.wording import choose

SIDH_FILES = {path.stem: path for path in sorted((PROTOCOL / "sidh_parameters").glob("*.json"))}

_FIXED = {protocol.name: protocol for protocol in (X25519, X448, KUMMER, CSIDH, CTIDH)}
NAMES = (*_FIXED, *SIDH_FILES)


def find_protocol(name: str, params: Path | None = None, prefix: str | None = None) -> Protocol:
    """`prefix` replaces the name in symbols and files."""
    name = choose("protocol", name, (*NAMES, "sidh"))
    if params and name != "sidh":
        raise InputError(f"{name} has parameters of its own; drop --params, or use the protocol `sidh`")
    if name == "sidh" and not params:
        raise InputError(f"`sidh` needs --params FILE, from `fpgen params`; or use one of {', '.join(SIDH_FILES)}")
    protocol = _FIXED.get(name) or sidh_protocol(name, load_parameters(params or SIDH_FILES[name]))
    arguments = f"{name} --params FILE" if params else name
    if prefix is None:
        return replace(protocol, arguments=arguments)
    with blamed_on("--name"):
        if len(check_name(prefix) + FIELD_SUFFIX) > MAX_NAME_LENGTH or prefix.lower() == "example":
            raise InputError(f"use a name of at most {MAX_NAME_LENGTH - len(FIELD_SUFFIX)} characters, not 'example'")
    return replace(protocol, name=prefix, arguments=f"{arguments} --name {prefix}")
