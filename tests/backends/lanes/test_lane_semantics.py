"""The interpreter, the prover's instructions and its integers agree with each other, and with the processor."""

import random
from contextlib import nullcontext

import pytest

from fpgen.contract.manifest import FILE_NAME, Manifest
from fpgen.judge.emulate import assemble
from fpgen.judge.emulate.lane_machine import LaneMachine
from fpgen.judge.emulate.native import NativeMachine, runs_lanes_natively
from fpgen.judge.prove.lanes.cpu import FLAG, LaneCpu, LaneTerm, of_lane
from fpgen.judge.prove.lanes.values import LaneValue, LaneValues
from fpgen.judge.prove.symbolic.cpu import Code
from fpgen.judge.prove.symbolic.memory import MemoryArray, Pointer, Token
from fpgen.judge.prove.symbolic.run import enter, place_arguments, run_to_return
from fpgen.judge.prove.symbolic.terms import Terms, Unproved
from tests.backends.lanes.lane_builds import lane_folder

INPUTS, OUTPUTS, ONES, LIMB = 8, 12, 2**64 - 1, 2**52 - 1
CONSTANTS = [LIMB, 2**12 - 1, 1, 2**16, 19 << 30, 0x9876543210FED, ONES, ONES - LIMB, 0]
MACHINES = [
    LaneMachine,
    pytest.param(NativeMachine, marks=pytest.mark.skipif(not runs_lanes_natively(), reason="no AVX-512 IFMA here")),
]


def random_function(rng):
    """f(r, a, flag): arithmetic on whole lanes, and then moves between them."""
    *registers, mask, sign = (f"%zmm{number}" for number in rng.sample(range(32), OUTPUTS + 2))

    def constant(choices=CONSTANTS):
        return f"pool+{8 * CONSTANTS.index(rng.choice(choices))}(%rip)"

    def source():
        return rng.choice([*registers[:4], constant() + "{1to8}", f"{64 * rng.randrange(INPUTS)}(%rsi)"])

    lines = [f"vmovdqu64 {64 * rng.randrange(INPUTS)}(%rsi), {register}" for register in registers]
    lines += ["kmovw %edx, %k3", f"vpternlogq $0xff, {mask}, {mask}, {mask}{{%k3}}{{z}}"]
    for _ in range(24):
        x, y = rng.choices(registers, k=2)
        lines += rng.choice(
            [
                *(
                    [f"{name} {source()}, {x}, {y}"]
                    for name in ("vpaddq", "vpsubq", *["vpmadd52luq", "vpmadd52huq"] * 2)
                ),
                *([f"{name} ${rng.randrange(64)}, {source()}, {y}"] for name in ("vpsllq", "vpsrlq", "vpsraq")),
                [f"vpandq {constant(CONSTANTS[:3])}{{1to8}}, {x}, {y}"],
                [f"vpaddq {constant([LIMB])}{{1to8}}, {x}, {y}", f"vpsrlq $52, {y}, {y}"],
                [f"vpxord {y}, {y}, {y}", f"vpmadd52luq {constant()}{{1to8}}, {x}, {y}"],
                [f"vpbroadcastq {constant()}, {y}"],
                [f"vpternlogq $0xb8, {source()}, {mask}, {y}"],
                [f"vpsraq $63, {x}, {sign}", f"vpternlogq $0xb8, {source()}, {sign}, {y}"],
            ]
        )
    for _ in range(4):
        (x, y, z), place = rng.choices(registers, k=3), f"{8 * rng.randrange(8 * INPUTS - 1)}(%rsi)"
        moves = [f"vpunpcklqdq {x}, {y}, {z}", f"vpunpckhqdq {x}, {y}, {z}", f"vbroadcasti32x4 {place}, {z}"]
        moves += [f"vinserti32x4 ${rng.randrange(4)}, {place}, {y}, {z}", "vzeroupper"]
        lines.append(rng.choice([*moves, f"vmovups {place}, {z.replace('z', 'x') if len(z) == 5 else '%xmm0'}"]))
    lines += [f"vmovdqu64 {register}, {64 * index}(%rdi)" for index, register in enumerate(registers)]
    lines.append(f"vextracti32x4 ${rng.randrange(4)}, {rng.choice(registers)}, {8 * rng.randrange(20)}(%rdi)")
    return [*lines, "vzeroupper", "ret"]


def symbolic_results(image, symbol, ranges, words_out):
    """Each word of the result as a value and a lane, with the unknowns that stand for the inputs and the flag."""
    cpu, values = LaneCpu(Code(image), Terms()), LaneValues()
    enter(cpu, 0)
    inputs, flag = [LaneTerm("input") for _ in ranges], LaneTerm("flag")
    cells = {64 * index + 8 * lane: of_lane(word, lane) for index, word in enumerate(inputs) for lane in range(8)}
    cpu.memory.arrays.update(r=MemoryArray(8 * words_out, True), a=MemoryArray(64 * len(ranges), False, cells))
    place_arguments(cpu, [Pointer("r"), Pointer("a"), Token(FLAG, flag)])
    run_to_return(cpu, cpu.layout.entry(symbol))
    values.of_word = {word: LaneValue("unknown", 0, most) for word, most in zip(inputs, ranges)}
    unknowns = [*values.of_word.values(), values.of_word.setdefault(flag, LaneValue("unknown", -1, 0))]
    results = {}
    for offset, cell in cpu.memory.arrays["r"].cells.items():
        word, lane = (cell, 0) if isinstance(cell, int) else cell.content
        try:
            results[offset // 8] = values.of(word), lane
        except Unproved:  # it shifts what may have overflowed
            continue
    return unknowns, results


def evaluate(value, known):
    """By the table in `LaneValue`'s docstring."""
    if value not in known:
        terms = [factor * evaluate(term, known) for factor, term in value.terms]
        if value.kind == "sum":
            result, rest = divmod(sum(terms), 1 << value.bits)
            assert rest == 0
        else:
            result = {
                "constant": lambda: value.least,
                "product": lambda: terms[0] * terms[1],
                "remainder": lambda: terms[0] % (1 << value.bits),
                "sign": lambda: -(terms[0] < 0),
                "select": lambda: {-1: terms[1], 0: terms[2]}[terms[0]],
            }[value.kind]()
        assert value.least <= result <= value.most
        known[value] = result
    return known[value]


def compare(machine, symbol, ranges, words_out, rng, symbolic):
    """Gives the words that the machine left, and how many of them the prover has a value for."""
    vectors = [[rng.choice([0, most, rng.randint(0, most), rng.randint(0, most)]) for _ in range(8)] for most in ranges]
    a = machine.allocate(b"".join(word.to_bytes(8, "little") for vector in vectors for word in vector))
    r, flag = machine.allocate(8 * words_out), rng.getrandbits(32)
    machine.call(symbol, r, a, flag)
    words = memoryview(machine.read(r, 8 * words_out)).cast("Q").tolist()
    unknowns, results = symbolic
    known = [dict(zip(unknowns, [*inputs, -((flag >> lane) & 1)])) for lane, inputs in enumerate(zip(*vectors))]
    for index, (value, lane) in results.items():
        assert evaluate(value, known[lane]) % 2**64 == words[index], f"word {index} of {symbol}"
    return words, len(results)


@pytest.mark.parametrize("count", [12, pytest.param(1000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", MACHINES)
@pytest.mark.sampled(2)
def test_random_instructions(tmp_path, kind, count):
    rng, text = random.Random(count), [".section .rodata", ".p2align 3", "pool:", *(f".quad {c}" for c in CONSTANTS)]
    for index in range(count):
        text += [".text", f".globl f{index}", f".type f{index}, @function", f"f{index}:", *random_function(rng)]
    (tmp_path / "f.S").write_text("\n".join(text) + "\n")
    image, explained = assemble(tmp_path / "f.S", "x86_64"), 0
    for index in range(count):
        ranges = [rng.choice([ONES, 2**63 - 1, LIMB, LIMB, 2**20]) for _ in range(INPUTS)]
        symbolic = symbolic_results(image, f"f{index}", ranges, 8 * OUTPUTS)
        theirs, ours = (
            compare(machine, f"f{index}", ranges, 8 * OUTPUTS, random.Random(index), symbolic)
            for machine in (kind(image), LaneMachine(image))
        )
        assert theirs == ours, f"f{index}"
        explained += ours[1]
    assert explained > 0.6 * count * 8 * OUTPUTS


@pytest.mark.parametrize("prime", ["2^101 - 69", pytest.param("2^224 - 2^96 + 1", marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", MACHINES)
def test_a_reduction_word_by_word(tmp_path, kind, prime):
    """It uses the rules by which two remainders are one, which random instructions seldom meet."""
    folder = lane_folder(tmp_path, prime=prime, kernels=["sqr"])
    limbs, image = Manifest.load(folder / FILE_NAME).lanes.limbs, assemble(folder / "f.S", "x86_64")
    symbolic, rng = symbolic_results(image, "f_x8_sqr", [LIMB] * limbs, 8 * limbs), random.Random(0)
    for _ in range(20):
        assert compare(kind(image), "f_x8_sqr", [LIMB] * limbs, 8 * limbs, rng, symbolic)[1] == 8 * limbs


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("vmovdqu64 %zmm0, 64(%rax)", None),
        ("vmovdqu64 %zmm0, 88(%rax)", "offset 144 of the aligned part"),
        ("vmovdqu64 %zmm0, -8(%rax)", "offset -8 of the aligned part"),
        ("mov %rdi, 64(%rsp)", "outside its frame"),
        ("add $200, %rsp; vmovdqu64 (%rax), %zmm0; sub $200, %rsp", "which has 0 bytes"),
        ("lea 120(%rsp), %rcx; and $-64, %rcx", "other than one address"),
    ],
)
def test_an_aligned_pointer_stays_in_the_frame_however_the_stack_lies(tmp_path, body, message):
    entry = ".globl f; .type f, @function; f: sub $200, %rsp; lea 56(%rsp), %rax; and $-64, %rax"
    (tmp_path / "f.S").write_text(f"{entry}\n{body}\nadd $200, %rsp; ret\n")
    cpu = LaneCpu(Code(assemble(tmp_path / "f.S", "x86_64")), Terms())
    enter(cpu, 200)
    with pytest.raises(Unproved, match=message) if message else nullcontext():
        run_to_return(cpu, cpu.layout.entry("f"))
    assert cpu.has_returned == (message is None)
