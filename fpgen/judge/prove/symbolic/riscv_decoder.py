"""The RISC-V instructions that the prover knows. One with an immediate has the name of its form on registers."""

from fpgen.judge.prove.symbolic.cpu import Instruction

# fmt: off
_REGISTERS = (
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4", "a5",
    "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
)
# By funct7 and funct3.
_OPERATIONS = {
    (0, 0): "add", (32, 0): "sub", (0, 1): "sll", (0, 3): "sltu", (0, 4): "xor", (0, 5): "srl", (32, 5): "sra",
    (0, 6): "or", (0, 7): "and", (1, 0): "mul", (1, 3): "mulhu",
}
# fmt: on
_LOAD, _IMMEDIATE, _AUIPC, _STORE, _REGISTER, _LUI, _JALR = 0x03, 0x13, 0x17, 0x23, 0x33, 0x37, 0x67
_BRANCH, _JAL, _UNSIGNED_BYTE = 0x63, 0x6F, 4


def decode(code: bytes, bits: int) -> Instruction | None:
    if len(code) != 4:
        return None
    word = int.from_bytes(code, "little", signed=True)
    opcode, funct3, funct7, immediate = word & 0x7F, (word >> 12) & 7, (word >> 25) & 0x7F, word >> 20
    result, first, second = (_REGISTERS[(word >> start) & 31] for start in (7, 15, 20))
    is_whole_word = 8 << funct3 == bits
    if opcode in (_LUI, _AUIPC):
        return 4, "lui" if opcode == _LUI else "auipc", [result, word & ~0xFFF]
    if opcode == _REGISTER and (funct7, funct3) in _OPERATIONS:
        return 4, _OPERATIONS[funct7, funct3], [result, first, second]
    if opcode == _IMMEDIATE and funct3 in (1, 5):
        count = immediate % bits
        if name := {(0, 1): "sll", (0, 5): "srl", (0x400, 5): "sra"}.get((immediate - count, funct3)):
            return 4, name, [result, first, count]
    elif opcode == _IMMEDIATE and (0, funct3) in _OPERATIONS:
        return 4, _OPERATIONS[0, funct3], [result, first, immediate]
    elif opcode == _LOAD and is_whole_word:
        return 4, "load", [result, first, immediate]
    elif opcode == _STORE and is_whole_word:
        return 4, "store", [second, first, (immediate & ~31) | ((word >> 7) & 31)]
    elif opcode == _LOAD and funct3 == _UNSIGNED_BYTE:
        return 4, "lbu", [result, first, immediate]
    elif opcode == _STORE and not funct3:
        return 4, "sb", [second, first, (immediate & ~31) | ((word >> 7) & 31)]
    elif opcode == _BRANCH and funct3 in (0, 1):
        distance = ((word >> 31) << 12) | ((word << 4) & 0x800) | ((word >> 20) & 0x7E0) | ((word >> 7) & 0x1E)
        return 4, "bne" if funct3 else "beq", [first, second, distance]
    elif opcode == _JAL and result == "zero":
        return 4, "j", [((word >> 31) << 20) | (word & 0xFF000) | ((word >> 9) & 0x800) | ((word >> 20) & 0x7FE)]
    elif opcode == _JALR and not funct3:
        return 4, "jalr", [result, first, immediate]
    return 4, ".4byte", [f"{word % (1 << 32):#010x}"]
