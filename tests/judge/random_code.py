"""Random straight-line functions f(r, a): registers are filled from `a`, mixed, and left in `r` with the flags."""

import re

WORDS = 16  # in each array

_THUMB = """
    {add,adc,sub,sbc,rsb,and,orr,eor,bic,orn}{,s} R, R, {R,R,#I,R@ {lsl,lsr,asr,ror} #S,R@ rrx}
    {adds,adcs,sbcs,ands,eors,bics,orrs,muls,mvns,movs} L, L
    {adds,subs} L, #{1,7,200}
    {mov,mvn}{,s} R, {R,#I}
    {lsl,lsr,asr,ror}{,s} R, R, #S
    {lsrs,asrs} R, R, #32
    rrx{,s} R, R
    {cmp,cmn,tst,teq} R, {R,#I,R@ lsl #S}
    {addw,subw} R, R, #{1,4095}
    {movw,movt} R, #{0,0x8001,0xffff}
    mul R, R, R
    {mla,mls} R, R, R, R
    {umull,umlal,umaal} {r2@ r3,r5@ r4,r8@ r6}, R, R
    {uxtb,uxth} R, R
    {ubfx,sbfx,bfi} R, R, #{0,3,16}, #{1,8,16}
    bfc R, #{0,3,16}, #{1,8,16}
    uadd8 R, R, R; sel R, R, R
    {ldr,str} R, [r0, #{0,4,20}]
    {ldrd,strd} r4, r7, [r0, #8]
    ldr R, [r1], #4; ldr R, [r1, #-4]!
    ldm r1!, <r3, r6>; ldmdb r1!, <r2, r8>
    push <r2, r5>; pop <r3, r4>
    vmov s{2,3}, R; vmov r4, r5, d1; vmov s2, s3, R, R; vmov R, s3; vstr d1, [r0, #24]; vldr s2, [r1, #4]
"""
_AARCH64 = """
    {add,sub}{,s} X, X, {X,#{1,4095},#5@ lsl #12,X@ {lsl,lsr,asr} #S,W@ uxtw #2}
    {add,sub}{,s} W, W, {W,#7,W@ lsr #S}
    {adc,sbc}{,s} {X@ X@ X,X@ xzr@ xzr,X@ X@ xzr,W@ W@ W}
    {and,ands,orr,eor} X, X, #{0xff00,0x7fffffffffffffff,0xffffffff00000000,0x5555555555555555}
    {and,ands,orr,eor,bic,bics,orn,eon} {X@ X@ X,X@ X@ X@ {lsl,lsr,asr,ror} #{1,40,63},W@ W@ W}
    {neg,negs,ngc,ngcs,mvn,mov,cmp,cmn,tst} {X@ X,W@ W}
    mov {X,W}, #{0,-2,0x12340000}
    movk X, #0xbeef, lsl #{0,16,48}
    {lsl,lsr,asr,ror} {X@ X@ #{1,33,63},W@ W@ #S}
    extr X, X, X, #{1,33,63}
    {ubfx,sbfx,ubfiz,bfi,bfxil} X, X, #{1,13,40}, #{1,9,20}
    {mul,umulh,mneg} X, X, X
    {madd,msub} {X@ X@ X@ X,W@ W@ W@ W}
    umaddl X, W, W, X; umull X, W, W
    {csel,csinc,csinv,csneg} {X@ X@ X,W@ W@ W}, C
    {cset,csetm} {X,W}, C
    {cinc,cinv,cneg} X, X, C
    {ldr,str} {X,W}, [x0, #{0,8,40}]
    {ldp,stp} x4, x7, [x0, #16]
    ldr X, [x1], #8; ldur X, [x1, #-8]; ldr X, [x1, #-8]!
    stp X, X, [sp, #-16]!; ldp x3, x2, [sp], #16
    fmov d1, X; fmov X, d1
    {zip1,trn1} V.4s, V.4s, V.4s; fmov X, d2; mov X, v3.d[1]
    {and V.16b@ V.16b@ V.16b,ext V.16b@ V.16b@ V.16b@ #8,movi V.2d@ #{0,0xffffffff,0xff00}}; mov X, V.d[{0,1}]
    {ushr,usra} V.2d, V.2d, #{1,32,63,64}; mov X, V.d[{0,1}]
    {umull,umlal} V.2d, V.2s, V.{2s,s[0],s[1],s[2],s[3]}; mov X, V.d[{0,1}]
    {umull2,umlal2} V.2d, V.4s, V.{4s,s[0],s[1]}; mov X, V.d[{0,1}]
"""
_X86 = """
    {add,adc,sub,sbb,cmp,and,or,xor,test,mov} {X@ X,W@ W,B@ B,X@ {1,-1,-200,0x7fffffff},W@ -2,M@ X,M@ -3}
    {add,adc,sbb,mov,adcx,adox} X, {X,M}
    {neg,not,inc,dec} {X,W,M}
    {mul X,mul W,imul X@ M,mulx X@ X@ X,mulx W@ W@ W,imul X@ X@ {19,-5}}; cmp X, X
    mulx X, X, M
    {shl,shr,sar,ror} {X@ {1,13,63},W@ S}; set{b,ae} B; cmp X, X
    {shld,shrd} X, X, {1,13,63}; setb B; cmp X, X
    mov ecx, {1,40}; {shlx,shrx,sarx,bzhi} X, X, rcx; cmp X, X
    rorx X, X, {1,40}
    andn X, X, X
    {bt,btr,bts} X, {0,17,63}; setb B; cmp X, X
    cmov{e,ne,b,ae,s,ns,o,no,l,ge} {X@ X,W@ W,X@ M}
    set{e,ne,b,ae,s,o,l} B
    {clc,stc,cmc}
    lea {X,W}, [X + X*{1,2,8} {+,-} 77]
    movabs X, 0x8000000000000001
    movzx W, B
    xchg X, X
    mov dword ptr [rdi + {0,4}], W; mov W, dword ptr [rsi + 12]
    push X; pop X
    movq xmm1, X; movq X, xmm1
"""
# The longer lines are the runs that the prover reads as one sum, with operands that may spoil the pattern.
_RISCV = """
    {add,sub,sltu,and,or,xor,mul,mulhu} R, {R,R,zero}, {R,R,zero}
    {addi,sltiu,andi,ori,xori} R, R, {0,1,-1,2047,-2048}
    {slli,srli,srai} R, R, S
    lui R, {1,0x80000,0xfffff}
    mulhu a2, a3, a4; mul t6, a3, a4; add t6, t6, a5; sltu a7, t6, a5; add a2, a2, a7; add R, t6, a6; sltu a7, R, a6
    mulhu a2, a3, a4; mul t6, a3, a4; add a5, t6, a6; sltu a7, a5, a6; add {a2,R}, {a2,R}, a7
    add t6, a2, a3; sltu a4, t6, a3; add a5, t6, a6; sltu a7, a5, {a6,R}; add R, a4, a7
    sub t6, a2, a3; sltu a4, a2, a3; sub a5, t6, a6; sltu a7, t6, {a6,R}; add R, a4, a7
    {add,sub,mul} t6, R, R; {add,sub} t6, t6, R; {add,sub} a5, t6, a6; sltu R, {a5,t6}, a6
"""
_RISCV_REGISTERS = [*(f"a{n}" for n in range(2, 8)), "t6"]
_SHIFT = ["1", "7", "16", "31"]
_PLACEHOLDERS = {
    "arm-thumb2": {
        "R": [f"r{n}" for n in range(2, 9)],
        "L": [f"r{n}" for n in range(2, 8)],
        "I": ["0", "1", "0xff", "0x80000000", "0x3fc00", "0xab00ab00", "0xffffffff"],
    },
    "aarch64": {
        "X": [f"x{n}" for n in range(2, 9)],
        "W": [f"w{n}" for n in range(2, 9)],
        "V": ["v2", "v3"],
        "C": ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt"],
    },
    "x86_64": {
        "X": ["rax", "rcx", "rdx", "r8", "r9", "r10", "r11"],
        "W": ["eax", "ecx", "edx", "r8d", "r11d"],
        "B": ["al", "cl", "r9b"],
        "M": ["qword ptr [rdi]", "qword ptr [rdi + 24]"],
    },
}
_PLACEHOLDERS |= {target: {"R": _RISCV_REGISTERS} for target in ("riscv32", "riscv64")}
_X86_REGISTERS = _PLACEHOLDERS["x86_64"]["X"]
_FRAMES = {
    "arm-thumb2": (
        _THUMB,
        "push <r4-r8, lr>; ldm r1, <r2-r8>; vldr d1, [r1]; cmp r2, r3",
        "add r0, r0, #32; stm r0!, <r2-r8>; adc r2, r2, #0; str r2, [r0]; pop <r4-r8, pc>",
    ),
    "aarch64": (
        _AARCH64,
        "; ".join([*(f"ldr x{n}, [x1, #{8 * n}]" for n in range(2, 9)), "ldr q2, [x1]; ldr q3, [x1, #16]; cmp x2, x3"]),
        "; ".join([*(f"str x{n}, [x0, #{48 + 8 * n}]" for n in range(2, 9)), "cset x2, hs; str x2, [x0, #120]; ret"]),
    ),
    "x86_64": (
        _X86,
        "; ".join([*(f"mov {name}, [rsi + {8 * n}]" for n, name in enumerate(_X86_REGISTERS)), "cmp rax, rcx"]),
        "; ".join(
            [*(f"mov [rdi + {64 + 8 * n}], {name}" for n, name in enumerate(_X86_REGISTERS)), "setb [rdi + 120]; ret"]
        ),
    ),
}
_FRAMES |= {
    f"riscv{8 * size}": (
        _RISCV,
        "; ".join(f"l{width} {name}, {size * n}(a1)" for n, name in enumerate(_RISCV_REGISTERS)),
        "; ".join([*(f"s{width} {name}, {size * (8 + n)}(a0)" for n, name in enumerate(_RISCV_REGISTERS)), "ret"]),
    )
    for size, width in ((4, "w"), (8, "d"))
}
_HEADINGS = {"arm-thumb2": ".syntax unified\n.thumb", "x86_64": ".intel_syntax noprefix"}


def _instantiate(template, target, rng):
    """`{a,b}` is a choice, a capital a random operand, `@` a comma, and `<>` braces."""
    while match := re.search(r"\{([^{}]*)\}", template):
        template = template[: match.start()] + rng.choice(match[1].split(",")) + template[match.end() :]
    choices = _PLACEHOLDERS[target] | {"S": _SHIFT}
    text = re.sub(r"\b[A-Z]\b", lambda match: rng.choice(choices[match[0]]), template)
    return re.sub(r"muls (\w+), (\w+)", r"muls \1, \2, \1", text.translate(str.maketrans("@<>", ",{}")))


def msp430x_instruction(rng, extended=True, multiplier=False):
    """The words of one instruction or a few. It computes in r4 to r11, with r12 and r13 as pointers."""
    data, other, byte = rng.randrange(4, 12), rng.randrange(4, 12), rng.random() < 0.2
    offset, constant = rng.randrange(0, 14, 1 if byte else 2), rng.choice([0x8000, 0x00FF, rng.getrandbits(16)])
    draw = rng.random()
    if draw < 0.15:  # rrc, swpb, rra, sxt
        operation = rng.randrange(4)
        word = 0x1000 | (operation << 7) | ((byte and operation % 2 == 0) << 6)
        return rng.choice([[word | data], [word | 0x1C, offset & ~1]])
    if draw < 0.2:  # push and pop; setc and clrc
        return rng.choice([[0x1200 | data, 0x4130 | other], [0xD312], [0xC312]])
    if draw < 0.3 and extended:  # the multi-bit shifts; pushm and popm
        count = rng.randrange(3)
        many = [0x1500 | (count << 4) | rng.randrange(6, 12), 0x1700 | (count << 4) | rng.randrange(4, 10)]
        return rng.choice([[0x0050 | (rng.randrange(16) << 8) | data], many])
    if draw < 0.4 and multiplier:
        return _multiplication(rng)
    modes = [(other, 0, []), (other, 0, []), (13, 1, [offset]), (13, 2, []), (0, 3, [constant])]
    register, mode, extra = rng.choice([*modes, (3, rng.randrange(4), []), (2, rng.randrange(2, 4), [])])
    word = (
        (rng.choice([4, 5, 6, 6, 7, 7, 8, 9, 11, 12, 13, 14, 15]) << 12) | (register << 8) | (byte << 6) | (mode << 4)
    )
    if rng.random() < 0.1:  # @r13+ twice, and lea -2 or -4 by hand, which sets the flags anew
        word = (word & 0xF040) | 0x0D30
        return [word | data, word | other, 0x832D if byte else 0x822D, 0x9405]
    return rng.choice([[word | data, *extra], [word | data, *extra], [word | 0x8C, *extra, offset]])


def _multiplication(rng):
    """A product, some accumulations of any widths, and the result."""

    def write(address):
        return [0x4082 | (rng.randrange(4, 12) << 8), address]

    words, waiting = [], [0x4303] * 8
    wide = rng.random() < 0.7
    for accumulate in range(rng.randint(1, 3)):
        first = [[0x4C4], [0x4D8, 0x4DA]] if accumulate else [[0x4C0], [0x4D0, 0x4D2]]
        shape = rng.choice([(0, 1), (1, 0), (1, 1)]) if wide else (0, 0)
        addresses = first[shape[0]] + [[0x4C8], [0x4E0, 0x4E2]][shape[1]] + [None] + [0x4E6] * (rng.random() < 0.2)
        words += [word for address in addresses for word in (write(address) if address else waiting)]
    results = [0x4CA, 0x4E6, 0x4CE, *([0x4E8, 0x4EA] if wide else [])]
    return words + [word for register, address in enumerate(results, 4) for word in (0x4210 | register, address)]


def _msp430x_function(rng, length):
    loads = [word for n in range(8) for word in (0x4D14 + n, 2 * n)]
    body = [word for _ in range(length) for word in msp430x_instruction(rng, multiplier=True)]
    stores = [word for n in range(8) for word in (0x448C + (n << 8), 16 + 2 * n)]
    words = [0x156A, *loads, 0x9405, *body, *stores, 0x638C, 14, 0x1764, 0x4130]
    return f".word {', '.join(map(hex, words))}"


def source_text(target, rng, functions, length):
    """Functions f0, f1 and so on."""
    lines = [_HEADINGS.get(target, ""), ".text"]
    for index in range(functions):
        lines += [f".globl f{index}", f".type f{index}, %function", f"f{index}:"]
        if target == "msp430x":
            lines.append(_msp430x_function(rng, length))
        else:
            templates, start, end = _FRAMES[target]
            body = [start, *rng.choices(templates.strip().split("\n"), k=length), end]
            lines += [line for template in body for line in _instantiate(template, target, rng).split("; ")]
        lines.append(f".size f{index}, . - f{index}")
    return "\n".join(lines) + "\n"
