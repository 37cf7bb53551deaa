"""A spec's `curve`."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from fpgen.base.errors import InputError
from fpgen.contract.curve import COEFFICIENTS, DIGEST_BYTES, EQUATIONS, MONTGOMERY, Curve, CurveError, usual_hash
from fpgen.contract.curve_api import FUNCTIONS, RESERVED_PREFIXES
from fpgen.spec.constants import residue
from fpgen.spec.document import LocatedError, YamlNode, blamed_on
from fpgen.spec.expression import Expression, Values, evaluate, in_either_case
from fpgen.spec.parser import parse_expression
from fpgen.spec.wording import choose, keyword

KEYS = ("model", "a", "b", "d", "generator", "order", "cofactor", "hash")
NEEDED_KERNELS = ("add", "sub", "neg", "mul", "sqr")
"""What the C round a curve's programs calls."""


@dataclass(frozen=True)
class WrittenCurve:
    place: str
    places: dict[str, str]
    model: str
    hash: str | None
    numbers: dict[str, tuple[Expression, ...]]


def read_curve(node: YamlNode) -> WrittenCurve:
    if not node.is_mapping:
        raise InputError("`curve` must be a mapping of model, a, b, generator and order; `fpgen curve FILE` prints one")
    places, words, numbers = dict[str, str](), dict[str, str](), dict[str, tuple[Expression, ...]]()
    for key_node, value in node.pairs():
        with blamed_on(key_node.place):
            key = choose("key of `curve`", key_node.scalar("a key"), KEYS)
            if key in places:
                raise InputError(f"the key `{key}` is repeated; keep one")
            if value.is_empty:
                raise InputError(f"`{key}` has no value; give it one")
            places[key] = key_node.place
            if key == "model":
                words[key] = choose(
                    "model", re.sub("^(short|twisted)_?", "", keyword(value.scalar("`model`"))), EQUATIONS
                )
            elif key == "hash":
                words[key] = choose("hash", keyword(value.scalar("`hash`")).replace("_", ""), DIGEST_BYTES)
            elif key == "generator" and value.is_mapping:
                raise InputError("the generator is a list of its coordinates; write it like [x, y]")
            else:
                parts = value.items if key == "generator" and value.items else [value]
                numbers[key] = tuple(parse_expression(part.mathematics(f"`{key}`")) for part in parts)
    if "model" not in words:
        raise InputError(f"the curve lacks `model`; add one of {', '.join(EQUATIONS)}")
    written = WrittenCurve(node.place, places, words["model"], words.get("hash"), numbers)
    _require_keys(written)
    return written


def _require_keys(written: WrittenCurve) -> None:
    model, own = written.model, COEFFICIENTS[written.model]
    equation = f"the model {model} is {EQUATIONS[model]}"
    if odd := [key for key in "bd" if key in written.numbers and key not in own]:
        raise LocatedError(f"{written.places[odd[0]]}: {equation}, with no `{odd[0]}`; write `{own[1]}`")
    needed = (*own[: 1 if model == MONTGOMERY else 2], "generator", "order")
    if missing := [key for key in needed if key not in written.numbers]:
        raise InputError(f"the curve lacks `{missing[0]}`; {equation}, and needs {', '.join(needed)}")
    if len(written.numbers["generator"]) not in ((1, 2) if model == MONTGOMERY else (2,)):
        raise LocatedError(f"{written.places['generator']}: the generator has two coordinates; write it like [x, y]")


def curve_value(written: WrittenCurve, prime: int, where: Values) -> Curve:
    values: dict[str, list[int]] = {"b": [int(written.model == MONTGOMERY)], "d": [0], "cofactor": [1]}
    for key, parts in written.numbers.items():
        with blamed_on(written.places[key]):
            scopes = [(part, in_either_case({**where, "p": prime}, part)) for part in parts]
            is_count = key in ("order", "cofactor")
            values[key] = [evaluate(*scope) if is_count else residue(*scope, {}, prime) for scope in scopes]
    (a,), (b,), (d,), (order,), (cofactor,) = (values[key] for key in ("a", "b", "d", "order", "cofactor"))
    x, y = (*values["generator"], 0)[:2]
    hash_name = written.hash or usual_hash(written.model, prime, order)
    curve = Curve(written.model, prime, a, b, d, (x, y), order, cofactor, hash_name)
    try:
        if order.bit_length() > prime.bit_length() + 1:
            raise CurveError("order", "the order is larger than Hasse's bound allows for this prime; check its digits")
        curve.require_smooth()
        if len(values["generator"]) == 1:
            curve = replace(curve, generator=(*curve.points_at(x), (x, 0))[0])
        curve.require_valid()
    except CurveError as error:
        raise LocatedError(f"{written.places.get(error.key, written.place)}: {error}") from None
    return curve


def require_free_names(names: Iterable[str]) -> None:
    for name in names:
        if name.startswith(RESERVED_PREFIXES) or name in FUNCTIONS or name == "point":
            raise InputError(f"a curve has its own use for the name {name}; use another, such as my_{name}")


def warn_if_weak(name: str, curve: Curve) -> None:
    for weakness in curve.weaknesses():
        logging.getLogger("fpgen").warning("fpgen: warning: the curve %s is weak: %s", name, weakness)
