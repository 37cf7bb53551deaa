"""x86-64, under the System V convention or that of Windows."""

from fpgen.contract.machines.convention import Convention, numbered
from fpgen.contract.machines.records import HOSTED_MAP, Core, HelperCosts, Isa, System

WINDOWS = "FPGEN_WIN64_ABI"
WINDOWS_PUSH_BYTES = 16  # there a kernel saves rdi and rsi too
ADX = "BMI2 and ADX"
# What follows the field's name in the symbols of a file that chooses at run time.
FALLBACK, CPU_ANSWER = ".base", ".answer"

_SAVED = ("rbx", "rbp", *numbered("r", 12, 15))
_SCRATCH = ("rax", "rcx", "rdx", *numbered("r", 8, 11))

ISA = Isa(
    name="x86_64",
    other_names=("amd64", "x64"),
    cores=(
        Core("any", features=frozenset({ADX}), falls_back_on="x86-64"),
        Core("adx", features=frozenset({ADX})),
        Core("x86-64"),
    ),
    word_bits=64,
    largest={64: 4096},
    helper_costs=HelperCosts(16384, 2, 0.25, 1440, 32),
    abi=Convention(
        arguments=("rdi", "rsi", "rdx", "rcx", "r8", "r9"),
        result="rax",
        saved=_SAVED,
        scratch=(*_SCRATCH, "rsi", "rdi"),
        pointer_slot=8,
        integer_slot=8,
        return_bytes=8,
        red_zone=128,
    ),
    other_abis={
        WINDOWS: Convention(
            arguments=("rcx", "rdx", "r8", "r9"),
            result="rax",
            saved=(*_SAVED, "rsi", "rdi", *numbered("xmm", 6, 15)),
            scratch=_SCRATCH,
            pointer_slot=8,
            integer_slot=8,
            return_bytes=8,
            home_bytes=32,
            guard_page=4096,
        )
    },
    vector_registers=numbered("xmm", 0, 15),
    semantics="x86.X86Cpu",
    triple="x86_64-linux-gnu",
    other_systems=(
        System("x86_64-apple-macos11", ("__APPLE__",)),
        *(
            System("x86_64-w64-windows-gnu", macros, (WINDOWS,))
            for macros in (("_WIN32",), ("__CYGWIN__",), ("_WIN32", "__CYGWIN__"))
        ),
    ),
    gcc="x86_64-linux-gnu-gcc",
    variants=((), (WINDOWS,)),
    memory=HOSTED_MAP,
)


def low_half(register: str) -> str:
    """Its 32-bit name. Both are written with AT&T's `%`."""
    return f"{register}d" if register[-1].isdigit() else register.replace("%r", "%e")
