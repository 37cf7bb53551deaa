"""Each operation as an equation over named words: a comment for an auditor, and a hint that the prover checks."""

from fpgen.backends.asm.mir.notes import ClaimNote
from fpgen.base.arithmetic import ceil_div
from fpgen.compiler.field import Field
from fpgen.compiler.ir import Number, SumTerm, ops


def value_text(claim: ClaimNote, field: Field) -> str:
    """What a formula's step gives: its bound, and its relation to earlier values."""
    writer, op = _Writer(claim, field), claim.op
    assert isinstance(op, ops.Result)
    result = f"{op.name}[0:{len(op.out)}]"
    if isinstance(op.relation, ops.Selection):
        return (
            f"{result} = {op.relation.flag} ? {writer.value(op.relation.if_set)} : {writer.value(op.relation.if_clear)}"
        )
    right = ""
    for factor, numbers in op.relation.terms:
        right += f" {'-' if factor < 0 else '+'} {_scaled('*'.join(map(writer.value, numbers)), abs(factor))}"
    bound, left = _bound(op.out.max + 1, field.prime), _scaled(result, op.relation.scale)
    return f"{result} < {bound}, {left} = {right.removeprefix(' + ').strip()} mod p"


def _scaled(text: str, factor: int) -> str:
    twos = (factor & -factor).bit_length() - 1
    odd, twos = (factor >> twos, twos) if twos >= 16 else (factor, 0)
    return "*".join([*([str(odd)] if odd > 1 else []), text, *([f"2^{twos}"] if twos > 0 else [])])


def _bound(bound: int, prime: int) -> str:
    """As a multiple of p if it is one, or a fraction of p that is rounded up."""
    for denominator in (1, 2, 4, 8, 16):
        numerator = bound * denominator // prime
        if ceil_div(numerator * prime, denominator) == bound and numerator < 1 << 24:
            return _scaled("p", numerator) + (f"/{denominator}" if denominator > 1 else "")
    return f"2^{bound.bit_length() - 1}" if bound.bit_count() == 1 else hex(bound)


def claim_texts(claim: ClaimNote, field: Field) -> list[str]:
    writer, op = _Writer(claim, field), claim.op
    if isinstance(op, ops.Lemma):
        bound = f"{writer.number(op.x, whole=True)} <= {writer.constant(op.x.max)}"
        if op.witness:
            return [f"{bound} as {op.witness}"]
        if not op.x.max:
            return [writer.equation(op.x, "0", exact=False), bound]
        return [writer.equation(op.x, writer.terms(op.terms)), bound] if op.terms else [bound]
    if isinstance(op, ops.Sum) and op.skip:
        kept, whole = writer.scaled(writer.factor(op.out), op.skip), writer.terms(op.terms)
        dropped = f"{sum(len(term.x) for term in op.terms)}*2^{op.skip * field.word_bits + field.limb_bits}"
        return [writer.text(op), f"{kept} <= {whole}", f"{whole} <= {kept} + {dropped}"]
    return [writer.text(op)]


class _Writer:
    def __init__(self, claim: ClaimNote, field: Field) -> None:
        self.values, self.field, self.bits = claim.values, field, field.word_bits

    def text(self, op: ops.Op) -> str:
        show = self.number
        match op:
            case ops.Chain():
                sign = "-" if op.subtract else "+"
                carry = f" {sign} ({show(op.carry)} ? 1 : 0)" if op.carry else ""
                right = f"{show(op.x)} {sign} {self.factor(op.y)}{carry}"
                return self.equation(op.out, right, op.exact)
            case ops.Masked(operator="and"):
                return self.equation(op.out, f"({show(op.mask)} ? {show(op.x)} : 0)")
            case ops.Masked():
                flipped = f"2^{len(op.x) * self.bits} - 1 - {self.factor(op.x)}"
                return self.equation(op.out, f"({show(op.mask)} ? {flipped} : {show(op.x)})")
            case ops.Select():
                return self.equation(op.out, f"({show(op.mask)} ? {show(op.if_set)} : {show(op.if_clear)})")
            case ops.Bits():
                how = f"% 2^{op.width}" if op.width else f">> {op.shift}" if op.shift > 0 else f"* 2^{-op.shift}"
                return self.equation(op.out, f"{self.factor(op.x)} {how}")
            case ops.TopBits():
                bits = f"{abs(op.factor)}*({show(op.total, whole=True)} >> {op.shift})"
                return self.equation(
                    op.out, f"{op.constant} {'-' if op.factor < 0 else '+'} {bits}".removeprefix("0 + ")
                )
            case ops.Sum(montgomery=ops.Montgomery(modulus, quotient)):
                multiple = f"{self.factor(quotient)}*{self.constant(modulus)}"
                return f"{self.scaled(self.factor(op.out), len(quotient))} = {self.terms(op.terms)} + {multiple}"
            case ops.Sum(skip=0):
                return self.equation(op.out, self.terms(op.terms), op.exact)
            case ops.Sum():
                rows = [row for term in op.terms for row in self.rows_from(term, op.skip)]
                return f"{self.scaled(self.factor(op.out), op.skip)} = {self.terms(tuple(rows))}"
        raise TypeError(op)

    def equation(self, out: Number, right: str, exact: bool = True) -> str:
        return f"{self.number(out, whole=True)} = {right}" + ("" if exact else f" mod 2^{len(out) * self.bits}")

    def rows_from(self, term: SumTerm, skip: int) -> list[SumTerm]:
        assert term.y
        size, rows = self.field.words_per_limb, []
        for start in range(0, len(term.x), size):
            cut = max(0, skip - term.shift - start)
            rows.append(SumTerm(term.x[start : start + size], term.y[cut:], term.shift + start + cut))
        return [row for row in rows if row.max]

    def terms(self, terms: tuple[SumTerm, ...]) -> str:
        text = ""
        for term in terms:
            product = self.factor(term.x) + ("" if term.y is None else f"*{self.factor(term.y)}")
            product = f"({self.number(term.mask)} ? {product} : 0)" if term.mask else product
            text += f" {'-' if term.negative else '+'} {self.scaled(product, term.shift)}"
        return text.removeprefix(" + ") or "0"

    def scaled(self, text: str, words: int) -> str:
        return f"{text}*2^{words * self.bits}" if words else text

    def factor(self, number: Number) -> str:
        text = self.number(number)
        return f"({text})" if " " in text else text

    def value(self, number: Number) -> str:
        """A whole value of a formula, or a constant."""
        if number.is_constant:
            return hex(number.max)
        name = self.values[number.words[0]].name
        assert name
        return f"{name[0]}[0:{len(number)}]"

    def constant(self, value: int) -> str:
        prime = self.field.prime
        for multiple, name in ((prime, "p"), (2 * prime, "2*p")):
            if value > 1 << self.bits and value in (multiple, multiple - 1):
                return name if value == multiple else f"{name} - 1"
        return f"{value:#x}" if value > 9 else str(value)

    def number(self, number: Number, whole: bool = False) -> str:
        """Runs of words as slices. With `whole`, words that a later lemma shows to be zero are named too."""
        constant = 0
        runs: list[tuple[str, int, int, int]] = []  # a name, its first and last index, and where it starts here
        for position, word in enumerate(number.words):
            value = self.values.get(word) if word.max or whole else None
            if value is None or value.constant is not None:
                constant += (word.max if value is None else value.constant or 0) << (position * self.bits)
                continue
            assert value.name
            name, index = value.name
            if runs and runs[-1][0] == name and runs[-1][2] == index and runs[-1][3] + index - runs[-1][1] == position:
                runs[-1] = (name, runs[-1][1], index + 1, runs[-1][3])
            else:
                runs.append((name, index, index + 1, position))
        parts = [
            self.scaled(f"{name}[{start}]" if stop == start + 1 else f"{name}[{start}:{stop}]", position)
            for name, start, stop, position in runs
        ]
        return " + ".join([*parts, self.constant(constant)] if constant or not parts else parts)
