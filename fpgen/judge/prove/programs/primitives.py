"""The proofs of the primitives: a scan digit by digit, and a test bit by bit."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from fpgen.contract.manifest import Manifest
from fpgen.contract.primitives import Primitive
from fpgen.judge.prove.programs.bits import FALSE, TRUE, Booleans, Literal, Vector, in_order
from fpgen.judge.prove.programs.diagrams import Diagrams
from fpgen.judge.prove.symbolic.cpu import Cpu
from fpgen.judge.prove.symbolic.memory import Content, MemoryArray, Pointer, Token
from fpgen.judge.prove.symbolic.run import Runner, place_arguments, run_to_return
from fpgen.judge.prove.symbolic.terms import BITWISE, Node, Term, Terms, Unproved, ones

_Form = Term | Counter[Node | None]
"""A number, a free word, or a sum of multiples of free words, with None for 1."""


def prove_primitive(name: str, primitive: Primitive, manifest: Manifest, runner: Runner) -> None:
    terms = Terms()
    digit = terms.free("digit", primitive.entries.bit_length() - 1)
    if not primitive.is_lookup:
        _prove_test(primitive, manifest, *_run(name, manifest, runner, terms, digit))
        return
    # A pick's addresses depend on its digit, so it is run for each.
    for given in [digit] if primitive.kind == "scan" else range(primitive.entries):
        cpu, words = _run(name, manifest, runner, terms, given)
        result = cpu.memory.arrays["r"]
        left = [result.cells.get(offset, Token("unwritten")) for offset in range(0, result.size, cpu.word_bytes)]
        indices = [given] if isinstance(given, int) else range(primitive.entries)
        _prove_lookup([cpu.data(word, cpu.word_bits) for word in left], words, digit, indices)


def _run(name: str, manifest: Manifest, runner: Runner, terms: Terms, digit: Term) -> tuple[Cpu, list[Node]]:
    """The processor as it returns, and the words of the one array that it reads."""
    (cpu, entry), values, words = runner.start(name, terms), list[Content](), list[Node]()
    for argument in manifest.signature(name).arguments:
        array = cpu.memory.arrays[argument.name] = MemoryArray(
            argument.elements * manifest.element_bytes, argument.written
        )
        if argument.elements and argument.read:
            words = [terms.free(offset, cpu.word_bits) for offset in range(0, array.size, cpu.word_bytes)]
            array.cells.update(zip(range(0, array.size, cpu.word_bytes), words))
        values.append(Pointer(argument.name) if argument.elements else digit)
    place_arguments(cpu, values)
    run_to_return(cpu, entry)
    return cpu, words


def _prove_test(primitive: Primitive, manifest: Manifest, cpu: Cpu, words: list[Node]) -> None:
    bits = Booleans(1 << 20) if primitive.kind == "is_zero" else _as_diagrams(words, cpu.word_bits)
    length = 8 * manifest.element_bytes
    number = [bit for word in words for bit in bits.of(word, cpu.word_bits)]
    parts = [number[start : start + length] for start in range(0, len(number), length)]
    due = _is_zero(bits, parts, manifest) if primitive.kind == "is_zero" else _is_odd(bits, parts[0], manifest)
    returned = bits.of(cpu.data(cpu.registers[cpu.convention.result], cpu.register_bits), cpu.register_bits)
    if returned[0] != due or any(returned[1:]):
        raise Unproved("what it returns is not shown to be the test's result")


def _as_diagrams(words: list[Node], word_bits: int) -> Booleans:
    """The lowest bit is asked first, and then the others from the top, so that each carry is one more node."""
    diagrams = Diagrams()
    for index, word in enumerate(words):
        positions = range(index * word_bits, (index + 1) * word_bits)
        diagrams.bind(word, [diagrams.variable(at or len(words) * word_bits) for at in positions])
    return diagrams


def _is_zero(bits: Booleans, parts: Sequence[Vector], manifest: Manifest) -> Literal:
    any_part = FALSE
    for part in parts:
        is_none = TRUE
        for multiple in range(0, manifest.bound, manifest.prime):
            is_none = bits.both(is_none, bits.any_of(bit ^ ((multiple >> at) % 2) for at, bit in enumerate(part)))
        any_part = bits.either(any_part, is_none)
    return any_part ^ 1


def _is_odd(bits: Booleans, number: Vector, manifest: Manifest) -> Literal:
    """Each p that is taken off changes the lowest bit."""
    parity = number[0]
    for multiple in range(manifest.prime, manifest.bound, manifest.prime):
        is_at_least = TRUE
        for at, bit in enumerate(number):
            is_at_least = bits.both(bit, is_at_least) if (multiple >> at) % 2 else bits.either(bit, is_at_least)
        parity = bits.differ(parity, is_at_least)
    return parity


def _prove_lookup(result: Sequence[Term], table: Sequence[Node], digit: Node, indices: Iterable[int]) -> None:
    nodes = list(in_order(result))
    for index in indices:
        forms: dict[Term, _Form] = {digit: index}
        for node in nodes:
            forms[node] = forms.get(node, node) if node.operator == "free" else _simplified(node, forms)
        if [forms.get(word) for word in result] != table[index * len(result) : (index + 1) * len(result)]:
            raise Unproved(f"it is not shown to give entry {index} for that digit")


def _simplified(node: Node, forms: Mapping[Term, _Form]) -> _Form:
    """For one digit, where every mask is a number. What is not plainly a number or a word stays as it is."""
    if node.operator == "sum":
        return _sum(node, forms)
    x, y = (forms.get(argument, argument) for argument in node.arguments)
    if node.operator == "low" and isinstance(y, int):
        if isinstance(x, Counter):
            x = _plain(Counter({word: factor % (1 << y) for word, factor in x.items()}))
        return x % (1 << y) if isinstance(x, int) else x if isinstance(x, Node) and 0 < (x.bits or 0) <= y else node
    if isinstance(x, int) and isinstance(y, int):
        return x >> y if node.operator == "high" else BITWISE[node.operator](x, y)
    mask, word = (x, y) if isinstance(x, int) else (y, x)
    if node.operator == "and" and mask in (0, ones(node.bits or 0)):
        return word if mask else 0
    return word if node.operator in ("or", "xor") and mask == 0 else node


def _sum(node: Node, forms: Mapping[Term, _Form]) -> _Form:
    total: Counter[Node | None] = Counter({None: node.arguments[0]})
    for coefficient, *factors in node.arguments[1:]:
        words: list[Node | None] = []
        for form in (forms[factor] for factor in factors):
            if isinstance(form, Counter):
                return node
            coefficient, words = (coefficient * form, words) if isinstance(form, int) else (coefficient, [*words, form])
        if len(words) > 1:
            return node
        total[words[0] if words else None] += coefficient
    return _plain(total)


def _plain(total: Counter[Node | None]) -> _Form:
    words = [word for word, factor in total.items() if factor and word]
    if len(words) == 1 and total[words[0]] == 1 and not total[None]:
        return words[0]
    return total if words else total[None]
