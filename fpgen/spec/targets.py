"""What a spec may ask of each target."""

from fpgen.base.arithmetic import ceil_div
from fpgen.base.errors import InputError
from fpgen.contract.machines import ISAS
from fpgen.spec.wording import choose, keyword, quoted

TARGETS = ("arm-thumb2", "msp430x", "aarch64", "x86_64")
"""Those that are built unless a spec or a flag says otherwise. Any other is built only when it is asked for."""

LARGEST_BITS = max(bits for isa in ISAS.values() for bits in isa.largest.values())

_OTHER_NAMES = {other: name for name, isa in ISAS.items() for other in isa.other_names}


def _owner(cpu: str) -> str | None:
    return next((name for name, isa in ISAS.items() if keyword(cpu) in map(keyword, isa.cpus)), None)


def parse_target(text: str) -> str:
    meant = _OTHER_NAMES.get(keyword(text)) or _owner(text)
    if meant and keyword(meant) != keyword(text):
        raise InputError(f"unknown target {quoted(text)}; did you mean '{meant}'? The choices are {', '.join(ISAS)}")
    return choose("target", text, tuple(ISAS))


def parse_cpu(text: str, target: str | None = None) -> str:
    """The cpu that `text` names, which must belong to `target` if one is given."""
    if target is None:
        return choose("cpu", text, (cpu for isa in ISAS.values() for cpu in isa.cpus))
    if _owner(text) not in (None, target):
        choices = " or ".join(ISAS[target].cpus)
        raise InputError(f"cpu {quoted(text)} belongs to the target {_owner(text)}; for {target} use {choices}")
    return choose(f"{target} cpu", text, ISAS[target].cpus)


def target_of_cpu(cpu: str) -> str:
    return str(_owner(parse_cpu(cpu)))


def check_size(bits: int, target: str, limb_bits: int) -> None:
    isa = ISAS[target]
    if bits <= isa.largest[limb_bits]:
        return
    cause = f"the prime is too large: it has {bits:,} bits, and {target} takes at most {isa.largest[limb_bits]:,}"
    if len(isa.largest) > 1:
        cause += f" with {limb_bits}-bit limbs"
    if isa.bytes_per_product:
        products = 5 * ceil_div(bits, limb_bits) ** 2 // 2  # a product, a square and a reduction
        cause += (
            f". Unrolled, it would need about {products * isa.bytes_per_product:,} bytes of code, "
            "and the chip has 49,152 below 64 KiB"
        )
    ways = [f"limb_bits: {width}" for width, largest in isa.largest.items() if bits <= largest]
    ways += [
        f"--target {name}" for name, other in ISAS.items() if name != target and bits <= max(other.largest.values())
    ]
    raise InputError(f"{cause}; use {' or '.join([*ways, 'a smaller prime'])}")
