"""The keys of a spec, and how the value of each is read."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from fpgen.base.errors import InputError
from fpgen.contract.kernels import KERNELS
from fpgen.contract.lanes import LANES
from fpgen.spec.constants import read_constants
from fpgen.spec.crate import read_crate
from fpgen.spec.curve import read_curve
from fpgen.spec.document import YamlNode, blamed_on
from fpgen.spec.expression import Values, evaluate
from fpgen.spec.formulas import read_formulas
from fpgen.spec.names import check_name
from fpgen.spec.parser import MAX_CHARACTERS, parse_expression
from fpgen.spec.powers import read_powers
from fpgen.spec.targets import parse_cpu, parse_target
from fpgen.spec.wording import choose, keyword, quoted

RANGES = ("canonical", "lazy")
REDUCTIONS = ("auto", "montgomery", "montgomery-shifted", "barrett", "special-radix", "pseudo-mersenne", "solinas")
GOALS = ("speed", "size")
MAX_KARATSUBA = 3
PERIPHERALS = range(0x100, 0xFF2, 2)
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


@dataclass(frozen=True)
class Setting:
    value: Any
    place: str  # file:line


Settings = dict[str, Setting]


def _integer(node: YamlNode, key: str, allowed: Iterable[int], described: str) -> int:
    text = node.scalar(f"`{key}`")
    try:
        value = evaluate(parse_expression(text), {})
    except InputError:
        value = None
    if value is None or value not in allowed:
        raise InputError(f"`{key}` cannot be {quoted(text)}; use {described}")
    return value


def _boolean(node: YamlNode, key: str) -> bool:
    text = node.scalar(f"`{key}`")
    if keyword(text) not in _BOOLEANS:
        raise InputError(f"`{key}` cannot be {quoted(text)}; use true or false")
    return _BOOLEANS[keyword(text)]


def _karatsuba(node: YamlNode) -> int | None:
    if keyword(node.scalar("`karatsuba`")) == "auto":
        return None
    return _integer(node, "karatsuba", range(MAX_KARATSUBA + 1), f"auto, or a number of levels, 0 to {MAX_KARATSUBA}")


def _max_bytes(node: YamlNode) -> int:
    """As a number, or in kB or KiB. Its thousands may be set apart."""
    text = re.sub(r"(?<=\d)[,_](?=\d{3}\b)", "", node.mathematics("`max_bytes`"))
    found = re.fullmatch(r"(.*?) ?(kB|KiB|B|bytes|[Kk][Bb]?)?", text.strip())
    assert found
    unit = {None: 1, "B": 1, "bytes": 1, "kB": 1000, "KiB": 1024}.get(found[2])
    if not unit:
        raise InputError(f"{found[2]} may be 1,000 bytes or 1,024; write kB or KiB, or a number of bytes")
    if not 0 < (size := unit * evaluate(parse_expression(found[1]), {})) < 1 << 32:
        raise InputError("`max_bytes` must be above 0 and below 2^32; write it like 8000")
    return size


def _lanes(node: YamlNode) -> int:
    return _integer(node, "lanes", (1, LANES), f"{LANES} for AVX-512 IFMA, or 1 for scalar code alone")


def _radix(node: YamlNode) -> int | None:
    text = node.mathematics("`radix`")
    if keyword(text) == "auto":
        return None
    radix = evaluate(parse_expression(text), {})
    if radix < 1 or radix.bit_count() != 1:
        raise InputError(f"`radix` cannot be {quoted(text)}; use 1, or a power of two such as 2^256")
    return radix


def _where(node: YamlNode) -> Values:
    if not node.is_mapping:
        raise InputError("`where` must map names to numbers; write it like {x: 372, y: 239}")
    if sum(len(item.text or "") for item in node.items) > MAX_CHARACTERS:
        raise InputError(f"`where` is over {MAX_CHARACTERS:,} characters long; shorten it")
    values: dict[str, int] = {}
    for key, value in node.pairs():
        with blamed_on(key.place):
            name = key.scalar("a name").replace("ℓ", "l")
            if not (name.isascii() and name.isidentifier()):
                raise InputError(f"{quoted(name)} is not a name; write `x: 372`, with a space after the colon")
            if name in values:
                raise InputError(f"{quoted(name)} is repeated in `where`; keep one")
            values[name] = evaluate(parse_expression(value.mathematics(quoted(name))), values)
    return values


def _kernels(node: YamlNode) -> tuple[str, ...]:
    if node.is_mapping:
        raise InputError("`kernels` must be a list; write it like [add, mul]")
    chosen = set()
    for item in node.listed():
        with blamed_on(item.place):
            chosen.add(choose("kernel", item.scalar("a kernel"), KERNELS))
    return tuple(kernel for kernel in KERNELS if kernel in chosen)


def _targets(node: YamlNode) -> dict[str, Settings]:
    entries = node.pairs() if node.is_mapping else []
    for item in [] if node.is_mapping else node.listed():
        entries += item.pairs() if item.is_mapping else [(item, YamlNode(item.place))]
    targets: dict[str, Settings] = {}
    for key, overrides in entries:
        with blamed_on(key.place):
            target = parse_target(key.scalar("a target"))
            if target in targets:
                raise InputError(f"the target {target} is repeated; keep one")
            if not (overrides.is_mapping or overrides.is_empty):
                raise InputError(f"the settings of {target} must be a mapping; write them like {{range: lazy}}")
            targets[target] = read_settings(overrides, TARGET_KEYS) | {"target": Setting(target, key.place)}
    if not targets:
        raise InputError("`targets` lists nothing; name one, or remove the key to build them all")
    return targets


_READERS: dict[str, Callable[[YamlNode], Any]] = {
    "name": lambda node: check_name(node.scalar("`name`")),
    "prime": lambda node: node.mathematics("`prime`"),
    "where": _where,
    "range": lambda node: choose("range", node.scalar("`range`"), RANGES),
    "karatsuba": _karatsuba,
    "reduction": lambda node: choose("reduction", node.scalar("`reduction`"), REDUCTIONS),
    "radix": _radix,
    "optimize": lambda node: choose("goal of `optimize`", node.scalar("`optimize`"), GOALS),
    "kernels": _kernels,
    "nonresidue": lambda node: parse_expression(node.mathematics("`nonresidue`")),
    "constants": read_constants,
    "powers": read_powers,
    "formulas": read_formulas,
    "cpu": lambda node: parse_cpu(node.scalar("`cpu`")),
    "limb_bits": lambda node: _integer(node, "limb_bits", (16, 32, 64), "16, 32 or 64, as the target allows"),
    "multiplier_base": lambda node: _integer(
        node, "multiplier_base", PERIPHERALS, "an even address from 0x100 to 0xFF0, such as 0x130 or 0x4C0"
    ),
    "execute_only": lambda node: _boolean(node, "execute_only"),
    "lanes": _lanes,
    "max_bytes": _max_bytes,
    "crate": read_crate,
    "curve": read_curve,
    "targets": _targets,
}
KEYS = tuple(_READERS)
TARGET_KEYS = tuple(key for key in KEYS if key not in ("targets", "crate", "curve"))


def read_settings(mapping: YamlNode, keys: tuple[str, ...] = KEYS) -> Settings:
    settings: Settings = {}
    for key_node, value in mapping.pairs():
        with blamed_on(key_node.place):
            key = choose("key", key_node.scalar("a key"), keys)
            if key in settings:
                raise InputError(f"the key `{key}` is repeated (first at {settings[key].place}); keep one")
            is_empty_list = key == "kernels" and value.text is None
            if value.is_empty and not is_empty_list:
                way_out = "give it one" if key == "prime" else "give it one, or remove the key"
                raise InputError(f"`{key}` has no value; {way_out}")
            settings[key] = Setting(_READERS[key](value), key_node.place)
    return settings
