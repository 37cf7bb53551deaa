"""The control IR on x86-64, with no extension."""

from collections.abc import Callable

from fpgen.backends.asm.control.writer import DivstepRegisters, Width, Writer
from fpgen.compiler.ir.control import Operator
from fpgen.contract.machines.x86_64 import ISA, WINDOWS, low_half

_MNEMONICS = {"+": "add", "-": "sub", "&": "and", "|": "or", "^": "xor", "<<": "shl", ">>": "shr"}
_INSTRUCTIONS_PER_CYCLE = 4
_VECTORS = 4  # that gather; Windows has a callee save all but six


def _named(register: str) -> str:
    """The template's macros have their own % sign."""
    return register if register.isupper() else f"%{register}"


def _is_short(value: int) -> bool:
    return -(1 << 31) <= value < (1 << 31)


class X86Writer(Writer):
    STACK_POINTER, RESULT = "rsp", "rax"
    WORK = ("rax", "r10", "r11", "rdx")  # rcx is for shifts
    ARGUMENTS, SPARES = ("ARGUMENT1", "ARGUMENT2", "ARGUMENT3", "ARGUMENT4"), ("r10", "r11")
    SAVED, SCRATCH = ("rbx", "rbp", "r12", "r13", "r14", "r15"), ("rdi", "rsi", "r8", "r9")
    ACCUMULATORS, CALLEE_BYTES = 4, ISA.convention([WINDOWS]).home_bytes
    DIVSTEPS: DivstepRegisters = DivstepRegisters(("rax", "rsi", "r8"), "rbx", ("rbx",))

    def arriving(self, count: int) -> list[str]:
        return list(self.SCRATCH if count <= len(self.SCRATCH) else (*self.SCRATCH[:2], *self.SAVED))[:count]

    def move(self, target: str, source: str) -> None:
        self.emit(f"mov {_named(source)}, {_named(target)}")

    def constant(self, target: str, value: int) -> None:
        self.emit(f"{'mov' if _is_short(value) else 'movabs'} ${value}, {_named(target)}")

    def reaches(self, offset: int, width: Width) -> bool:
        return True

    def transfer(self, is_load: bool, register: str, base: str, offset: int, width: Width) -> None:
        place = f"{offset or ''}({_named(base)})"
        if is_load:
            self.emit(f"{'movzbq' if width == 'byte' else 'mov'} {place}, {_named(register)}")
        elif width == "byte":
            self.emit(*[f"mov %{register}, %rax"] * (register != "rax"), f"mov %al, {place}")
        else:
            self.emit(f"mov {_named(register)}, {place}")

    def takes(self, operator: Operator, value: int) -> bool:
        return _is_short(value)

    def operate(self, operator: Operator, target: str, left: str, right: str | int) -> None:
        source = f"${right}" if isinstance(right, int) else _named(right)
        if operator in ("<<", ">>") and isinstance(right, str):
            self.move("rcx", right)
            source = "%cl"
        if target != left:
            self.move(target, left)
        self.emit(f"{_MNEMONICS[operator]} {source}, {_named(target)}")

    def nonzero(self, target: str, source: str, is_unsigned: bool) -> None:
        name, given = _named(target), _named(source)
        self.emit(f"cmp $1, {low_half(given) if is_unsigned else given}", f"sbb {name}, {name}", f"add $1, {name}")

    def point(self, target: str, base: str, offset: int) -> None:
        self.emit(f"lea {offset or ''}({_named(base)}), {_named(target)}")

    def point_at_table(self, target: str, symbol: str) -> None:
        self.emit(f"lea LOCAL({symbol})(%rip), {_named(target)}")

    def branch(self, register: str, value: int, if_equal: bool, label: str, lines: int) -> None:
        if not _is_short(value):
            self.constant("r10", value)
        if value or self.lines[-1:] != [f"    sub $1, %{register}"]:
            self.emit(f"cmp {f'${value}' if _is_short(value) else '%r10'}, %{register}")
        self.emit(f"{'je' if if_equal else 'jne'} {label}")

    def call(self, symbol: str) -> None:
        self.emit(f"call CALLEE({symbol})")

    def put_again(self, put: Callable[[], None]) -> None:
        """Zen hands a stored word to its load at once, but only while the pointer's register is not written."""
        self.lines.append("#if WINDOWS_CONVENTION")
        with self.running(0):
            put()
        self.lines.append("#endif")

    def cost(self, instruction: str) -> float:
        return 1 / _INSTRUCTIONS_PER_CYCLE

    def scan(self, entries: int, words: int) -> bool:
        """Each pass gathers up to eight words by SSE2, and any four after them in the integer units, which are idle."""
        self.arrivals, done = ["rdi", "rsi", "r8"], 0
        while done < words:
            pairs = min(_VECTORS, (words - done) // 2)
            rest = words - done - 2 * pairs
            vectors = {8 * (done + 2 * index): f"%xmm{index}" for index in range(pairs)}
            registers = ("r10", "r11", "rbx", "rbp")[: rest if rest <= 4 else 0]
            singles = {8 * (done + 2 * pairs + index): f"%{name}" for index, name in enumerate(registers)}
            self.saved = list(registers[2:]) or self.saved
            self._gather(entries, 8 * words, vectors, singles)
            done += 2 * pairs + len(singles)
            self.emit(*[f"sub ${8 * words * entries}, %rsi"] * (done < words))
        return True

    def _gather(self, entries: int, row: int, vectors: dict[int, str], singles: dict[int, str]) -> None:
        """The registers are by the offsets of their words in an entry."""
        at_a_time = min(entries, 4)
        self.emit(*(f"pxor {one}, {one}" for one in vectors.values()))
        self.emit(*(f"xor {one}, {one}" for one in singles.values()))
        self.emit("mov %r8, %rcx", f"mov ${entries // at_a_time}, %r9")
        with self.loop(entries // at_a_time) as label:
            for entry in range(0, at_a_time * row, row):
                self.emit("sub $1, %rcx", "sbb %rax, %rax")
                self.emit(*["movq %rax, %xmm4", "punpcklqdq %xmm4, %xmm4"] * bool(vectors))
                for offset, total in vectors.items():
                    self.emit(f"movdqu {entry + offset}(%rsi), %xmm5", "pand %xmm4, %xmm5", f"por %xmm5, {total}")
                for offset, total in singles.items():
                    self.emit(f"mov {entry + offset}(%rsi), %rdx", "and %rax, %rdx", f"or %rdx, {total}")
            self.emit(f"add ${at_a_time * row}, %rsi", "sub $1, %r9", f"jne {label}b")
        self.emit(*(f"movdqu {total}, {offset}(%rdi)" for offset, total in vectors.items()))
        self.emit(*(f"mov {total}, {offset}(%rdi)" for offset, total in singles.items()))

    @staticmethod
    def divstep(index: int) -> list[str]:
        """In three cycles. r9 is 1 if delta > 0, rcx the balance after a swap, r11 is g/2, and rdx what that gains."""
        return [
            *["xor %r10d, %r10d"] * (index == 0),
            *("mov %rax, %r9", "shr $63, %r9", "cqo", "mov %r8, %r11", "mov $-2, %rcx", "sub %rax, %rcx"),
            *("xor %rsi, %rdx", "sar $1, %r11", "cmovnc %r10, %rdx", "adc %r11, %rdx", "test %r8, %r9"),
            *("lea -1(%rax), %rax", "cmovne %rcx, %rax", "cmovne %r11, %rsi", "mov %rdx, %r8"),
        ]
