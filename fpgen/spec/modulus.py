"""From an expression to an odd prime, or to the reason why it is not one."""

from fpgen.base.errors import InputError
from fpgen.spec.expression import Run, Values, ascii_form, evaluate, is_prime
from fpgen.spec.parser import parse_expression
from fpgen.spec.targets import LARGEST_BITS

_LONGEST_FORM = 1300  # 4,096 bits in decimal fit
_TRIAL_DIVISORS = 10_000


def parse_prime(text: str, values: Values | None = None) -> tuple[int, str]:
    """The prime, and its expression in plain ASCII."""
    values = values or {}
    expression = parse_expression(text)
    prime = evaluate(expression, values)
    if prime < 3:
        shown = prime if prime > -(10**20) else "negative"
        raise InputError(f"the modulus is {shown}; it must be an odd prime, 3 or more")
    if prime.bit_length() > LARGEST_BITS:
        raise InputError(
            f"the modulus is too large: it has {prime.bit_length():,} bits, and no target takes more than "
            f"{LARGEST_BITS:,}; check the exponents, or use a smaller prime"
        )
    if prime % 2 == 0 and isinstance(expression, Run) and expression.rest[0][0] == "<<":
        raise InputError("the modulus is even, since `<<` comes after + and -, as in C; write it like (1 << 255) - 19")
    if not is_prime(prime):
        raise InputError(_why_composite(prime))
    form = ascii_form(expression, values)
    return prime, form if len(form) <= _LONGEST_FORM else hex(prime)


def _why_composite(n: int) -> str:
    if n % 2 == 0:
        ending = "+ 1" if is_prime(n + 1) and not is_prime(n - 1) else "- 1"
        return f"the modulus is even, so it is not prime; is `{ending}` missing at the end?"
    factor = next((d for d in range(3, _TRIAL_DIVISORS, 2) if n % d == 0), None)
    evidence = f" ({factor} divides it)" if factor else ""
    return (
        f"the modulus is composite, not prime{evidence}; check its digits and signs, "
        "or find a prime of this shape with `fpgen search`"
    )
