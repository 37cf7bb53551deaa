"""From a prime to the tested files of its multiplier."""

from dataclasses import dataclass
from typing import Any

from fpgen.backends.hdl import ghdl
from fpgen.backends.hdl.checks import check_pipeline, product_tests
from fpgen.backends.hdl.drawing import draw
from fpgen.backends.hdl.identity import check_identity
from fpgen.backends.hdl.multiplier import Multiplier, build_multiplier
from fpgen.backends.hdl.reduction import Modulus
from fpgen.backends.hdl.stages import check_stages
from fpgen.backends.hdl.tiling import DspBlock
from fpgen.backends.hdl.vhdl import design_text, is_identifier, render
from fpgen.base.errors import InputError

MOST_BITS = 521
MOST_C_BITS = 64
MOST_BLOCKS = 20_000

_MODEL_TESTS, _BENCH_TESTS = 2000, 160


@dataclass(frozen=True)
class Design:
    files: dict[str, str]  # by name, in the order that a VHDL tool must read them
    facts: dict[str, Any]  # for the manifest


def multiplier_design(name: str, prime: int, block: DspBlock, karatsuba: int | None, simulate: bool) -> Design:
    modulus, entity = checked_modulus(prime, block), f"{name}_mul"
    if not is_identifier(entity):
        way_out = "_".join(filter(None, name.split("_"))).lstrip("0123456789_") or "field"
        raise InputError(
            f"{entity} is no VHDL name, which starts with a letter and has no two underscores in a row; "
            f"pass --name {way_out}"
        )
    multiplier = build_multiplier(entity, modulus, block, karatsuba)
    circuit, tests = multiplier.circuit, product_tests(prime, prime, _MODEL_TESTS)
    check_stages(circuit, block)
    check_identity(circuit, prime, is_reduced=True)
    check_pipeline(circuit, tests)
    notes = [f"{circuit.blocks} multiplier blocks of {block} bits. a and b must be below p = {modulus}, and so is r."]
    bench = {"name": entity, "latency": circuit.latency, "width": modulus.k, "tests": tests[:_BENCH_TESTS]}
    files = {
        f"{entity}.vhd": design_text(circuit, notes),
        f"{entity}_tb.vhd": render("multiplier_tb.vhd.j2", **bench),
        f"{entity}.svg": draw(multiplier),
    }
    if simulate:
        ghdl.simulate(files, f"{entity}_tb")
    facts = {"name": name, "entity": entity, "latency": circuit.latency, "dsp": circuit.blocks}
    return Design(files, facts | multiplier_facts(multiplier))


def checked_modulus(prime: int, block: DspBlock) -> Modulus:
    modulus = Modulus(prime)
    k, c_bits = modulus.k, modulus.c.bit_length()
    if k > MOST_BITS:
        raise InputError(f"the prime has {k} bits, and hardware is made for up to {MOST_BITS}; use `fpgen build`")
    if c_bits > (limit := min(MOST_C_BITS, k // 2)):
        raise InputError(
            f"the prime is 2^{k} - c with a c of {c_bits} bits. The hardware reduces by folding the high half in, "
            f"times c, so c may have {limit} bits at most; use a prime such as 2^255 - 19, or `fpgen build`"
        )
    if (blocks := k * k // (block.long * block.short)) > MOST_BLOCKS:
        raise InputError(
            f"{k} bits would take {blocks:,} blocks of {block}, and the limit is {MOST_BLOCKS:,}; give a larger --dsp"
        )
    return modulus


def multiplier_facts(multiplier: Multiplier) -> dict[str, Any]:
    tiles = [tile for product in multiplier.products for tile in product.tiling]
    return {
        "prime": hex(multiplier.modulus.prime),
        "block": str(multiplier.block),
        "karatsuba": multiplier.karatsuba,
        "logic_bit_products": sum(tile.width * tile.height for tile in tiles if tile.is_logic),
    }
