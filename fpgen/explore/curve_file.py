"""A curve's spec, from its parameters as OpenSSL or the std-curves database has them."""

import json
import re
from math import isqrt
from typing import Any

from asn1crypto import keys, pem

from fpgen.base.arithmetic import ceil_div
from fpgen.base.errors import InputError
from fpgen.contract.curve import EDWARDS, MONTGOMERY, WEIERSTRASS, square_roots
from fpgen.spec import is_prime
from fpgen.spec.names import identifier_from
from fpgen.spec.wording import keyword, quoted, suggestion

Parameters = dict[str, Any]
"""`prime`, perhaps `name`, and the keys of a spec's `curve` with integers for values."""

_EXPLICIT = "write it out with `openssl ecparam -param_enc explicit`"
_NOT_PRIME = "the curve is not over a prime field, and fpgen has no other"
_FORMS = {"Weierstrass": WEIERSTRASS, "Montgomery": MONTGOMERY, "TwistedEdwards": EDWARDS, "Edwards": EDWARDS}
_ENTRY = re.compile(
    r"^[ \t]*(Prime|A|B|Generator|Order|Cofactor)(?: \(\w+\))?:\s*"
    r"(?:\d+ \(0x([0-9a-f]+)\)|((?:[0-9a-f]{2}:\s*)+[0-9a-f]{2}\b)|(0)\b)",
    re.M | re.I,
)


def read_parameters(text: str, name: str | None) -> Parameters:
    """`name` chooses among several."""
    if text.lstrip().startswith(("{", "[")):
        return _from_database(text, name)
    if block := re.search("-----BEGIN (EC|SM2) PARAMETERS-----", text):
        return _from_pem(text[block.start() :])
    return _from_text(text)


def _from_text(text: str) -> Parameters:
    if "characteristic-two" in text:
        raise InputError(_NOT_PRIME)
    found = {key.lower(): re.sub(r"[:\s]", "", "".join(forms)) for key, *forms in _ENTRY.findall(text)}
    if not found and "ASN1 OID" in text:
        raise InputError(f"it only names a curve; {_EXPLICIT}")
    if missing := [key for key in ("prime", "a", "b", "generator", "order") if key not in found]:
        raise InputError(f"it gives no {missing[0]} of a curve; {_EXPLICIT}, or give an entry of std-curves")
    point = found.pop("generator")
    numbers = {key: int(digits, 16) for key, digits in found.items()}
    return _weierstrass(bytes.fromhex(point.zfill(len(point) + len(point) % 2)), **numbers)


def _from_pem(text: str) -> Parameters:
    try:
        given = keys.ECDomainParameters.load(pem.unarmor(text.encode())[2])
        if given.name != "specified":
            raise InputError(f"it only names a curve; {_EXPLICIT}")
        domain = given.native
    except (ValueError, TypeError, KeyError):
        raise InputError(f"its PEM block is damaged; {_EXPLICIT}") from None
    if domain["field_id"]["field_type"] != "prime_field":
        raise InputError(_NOT_PRIME)
    a, b = (int.from_bytes(domain["curve"][key], "big") for key in "ab")
    return _weierstrass(domain["base"], domain["field_id"]["parameters"], a, b, domain["order"], domain["cofactor"])


def _weierstrass(point: bytes, prime: int, a: int, b: int, order: int, cofactor: int | None = None) -> Parameters:
    """The generator is in one of SEC 1's forms."""
    size = ceil_div(prime.bit_length(), 8)
    x, y = int.from_bytes(point[1 : 1 + size], "big"), int.from_bytes(point[1 + size :], "big")
    if (len(point), point[:1]) in ((1 + size, b"\2"), (1 + size, b"\3")):
        _require_prime(prime)
        y = next((root for root in square_roots(x**3 + a * x + b, prime) if root % 2 == point[0] % 2), 0)
    elif len(point) != 1 + 2 * size or point[0] not in (4, 6, 7):
        raise InputError(f"its generator is not a whole point; {_EXPLICIT}")
    cofactor = cofactor or (prime + 1 + isqrt(4 * prime)) // max(order, 1)
    return {
        "prime": prime,
        "model": WEIERSTRASS,
        "a": a,
        "b": b,
        "generator": [x, y],
        "order": order,
        "cofactor": cofactor,
    }


def _require_prime(number: int) -> None:
    if number < 3 or not is_prime(number):
        raise InputError("its modulus is not an odd prime; check that the file is whole")


def _from_database(text: str, name: str | None) -> Parameters:
    try:
        entry = _chosen(json.loads(text), name)
        if entry["field"]["type"] != "Prime":
            raise InputError(_NOT_PRIME)
        if not entry.get("generator"):
            raise InputError("the entry has no generator; write the spec yourself, with one of your choice")
        prime, model = int(entry["field"]["p"], 0), _FORMS[entry["form"]]
        given = {key: int(value["raw"], 0) for key, value in entry["params"].items()}
        generator = [int(entry["generator"][key]["raw"], 0) for key in "xy"]
        if entry["form"] == "Edwards":  # x^2 + y^2 = c^2*(1 + d*x^2*y^2), with its coordinates divided by c
            generator = [(coordinate * pow(given["c"], -1, prime)) % prime for coordinate in generator]
            given = {"a": 1, "d": (given["d"] * given["c"] ** 4) % prime}
        counts = {key: int(entry[key], 0) for key in ("order", "cofactor")}
        return {"name": str(entry["name"]), "prime": prime, "model": model, **given, "generator": generator, **counts}
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno} is not JSON: {error.msg}") from None
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"it is not an entry of std-curves: {error} is missing or wrong") from None


def _chosen(document: Any, name: str | None) -> Any:
    entries = document if isinstance(document, list) else document.get("curves", [document])
    if len(entries) == 1:
        return entries[0]
    names = {str(entry["name"]): entry for entry in entries}
    for label, entry in names.items():
        if name and keyword(name) in (keyword(label), keyword(identifier_from(label))):
            return entry
    cause = f"it has no curve {quoted(name)}" if name else f"it has {len(entries)} curves, so choose one with --name"
    raise InputError(f"{cause}; {suggestion(name or '', names)}")
