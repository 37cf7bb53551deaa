"""What the targets' loops for an inversion's updates share: their sizes, and the hints that prove them.

They flip bits, as `algorithms.inversion` may. Each names these words, with x's before y's where both have one:

    mask, magnitude    of a factor's sign, and the factor's magnitude
    size, scaled       that without the bits that are never set, and then shifted up by `scale`
    owed               what a negative factor's flipped product lacks
    flipped_x, _y, q   the operands, and the multiple of p
    total, shifted     the sum, and its bits from `shift` up; with a modulus, `total` is only those
    excess, top        the sum of the factors, and the highest limbs less that multiple of the bias
    raised             the highest word, with the bias
"""

from fpgen.backends.asm.control.writer import Writer
from fpgen.compiler.ir.control import BytePlace, Table
from fpgen.contract.inversion import Sizes


def named(instruction: str, name: str) -> str:
    return f"{instruction:35} /* {name} */"


class Combination:
    def __init__(self, code: Writer, sizes: Sizes, modulus: BytePlace | None) -> None:
        self.code, self.modulus, self.prime = code, modulus, sizes.prime
        self.limbs, self._limb = sizes.limbs, sizes.limb_bits // code.bits
        self.words, self.size_bits = self.limbs * self._limb, sizes.batch_steps + 1
        self.shift = sizes.limb_bits if modulus else sizes.batch_steps
        self.scale = self.shift - sizes.shift(bool(modulus))
        self.products = 3 * self.limbs + 1 if modulus else 2 * self.limbs
        for array, words in (("row", 2 * self._limb), ("x", self.words), ("y", self.words)):
            self.load(array, words, f"&{array}", 0)

    def name(self, name: str) -> None:
        """What the last instruction has written."""
        if name:
            self.code.lines[-1] = f"    {named(self.code.lines[-1].strip(), name)}"

    def load(self, name: str, words: int, base: str, offset: int) -> None:
        self.code.lines.append(f"    /* load: {name}[0:{words}] = {base}{offset:+} */")

    def point_at_modulus(self, register: str) -> None:
        assert self.modulus and isinstance(self.modulus.base, Table) and not self.modulus.offset
        self.code.point_at_table(register, f"{self.code.table_prefix}_{self.modulus.base.name}")
        if self.code.lines[-1].split() == ["mov", f"{register},", register]:
            self.code.lines.pop()
            self.code.cycles -= 1

    def conclude(self, is_interleaved: bool = True) -> None:
        """Unless they are interleaved, the flipped words of both operands share the name `flipped`."""
        bits, limb, words, claims = self.code.bits, self._limb, self.words, list[str]()
        products, factors, owed = list[str](), list[str](), list[str]()
        for at, name in enumerate("xy"):
            mask, own, operand = f"mask[{at}]", f"[{at * limb}:{(at + 1) * limb}]", f"{name}[0:{words}]"
            factor = f"{'scaled' if self.scale else 'size'}{own}"
            flipped = f"flipped_{name}[0:{words}]" if is_interleaved else f"flipped[{at * words}:{(at + 1) * words}]"
            claims += [
                f"{mask} = 0 - (row[{(at + 1) * limb - 1}] >> {bits - 1}) mod 2^{bits}",
                f"magnitude{own} = ({mask} ? 0 - row{own} : row{own}) mod 2^{limb * bits}",
                f"size{own} = magnitude{own} % 2^{self.size_bits} as size_{name}",
                f"{factor} = size{own} * 2^{self.scale} as scaled_{name}",
                f"owed{own} = ({mask} ? {factor} : 0)",
                f"{flipped} = ({mask} ? 2^{words * bits} - 1 - {operand} : {operand}) as flipped_{name}",
            ]
            products.append(f"{factor}*{flipped}")
            factors.append(factor)
            owed.append(f"owed{own}")
        right, tops = " + ".join([*owed, *products]), limb * (1 + bool(self.modulus))
        if self.modulus:
            total, highest = f"total[0:{words + 1}]", f"total[{words - tops}:{words}]"
            claims += [f"{total}*2^{self.shift} = {right} + q[0:{limb}]*p", f"{total} = {total} as total"]
            claims.append(f"q[0:{limb}] = q[0:{limb}] as quotient")
        else:
            total, highest = f"total[0:{words + limb}]", f"shifted[{words - limb}:{words}]"
            claims += [f"{total} = {right} as total", f"shifted[0:{words + 1}] = {total} >> {self.shift}"]
        moved = f"excess[0:{limb}]*2^{(limb * bits - 1 - self.shift) % (limb * bits)}"
        claims += [
            f"excess[0:{limb}] = {' + '.join(factors)}",
            f"top[0:{tops}] = {highest} - {moved} mod 2^{tops * bits} as top",
            f"raised[0] = top[{tops - 1}] + 2^{bits - 1} mod 2^{bits}",
        ]
        self.code.lines += ["", *(f"    /* claim: {claim} */" for claim in claims)]
