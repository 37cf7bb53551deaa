"""The hand-written libraries: fetched as crates into the user's cache, and called as `f(r, a, b)`."""

import os
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random

from fpgen.base.arithmetic import ceil_div
from fpgen.base.errors import CheckError, InputError
from fpgen.spec import load_spec

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fpgen-peers"
_CRATES = {"aws-lc-sys": "0.30.0", "blst": "0.3.15", "oqs-sys": "0.7.1"}
_S2N = CACHE / "vendor/aws-lc-sys/aws-lc/third_party/s2n-bignum/s2n-bignum-imported"
_BLST = CACHE / "vendor/blst/blst/build/elf"
_SIDH = CACHE / "vendor/oqs-sys/liboqs/src/kem/sike/external"

_S2N_FIELDS = {
    "p25519": ("curve25519", "bignum_{}_p25519"),
    "p256": ("p256", "bignum_mont{}_p256"),
    "secp256k1": ("secp256k1", "bignum_{}_p256k1"),
    "p384": ("p384", "bignum_mont{}_p384"),
    "p521": ("p521", "bignum_{}_p521"),
}
SIDH, NEON = "SIDH Library, older", "s2n-bignum, NEON"


@dataclass(frozen=True)
class Peer:
    library: str
    spec: str
    kernel: str
    symbol: str
    source: Path
    is_montgomery: bool
    glue: str = ""  # C that defines `symbol`, where the library's own function takes other arguments


def fetch() -> None:
    if (CACHE / "vendor").is_dir():
        return
    if not shutil.which("cargo"):
        raise InputError("the peers come as crates; install cargo")
    (CACHE / "openssl").mkdir(parents=True, exist_ok=True)
    (CACHE / "openssl/boringssl_prefix_symbols_asm.h").touch()  # s2n-bignum's symbols keep their own names
    pins = "".join(f'{name} = "={version}"\n' for name, version in _CRATES.items())
    (CACHE / "lib.rs").touch()
    (CACHE / "Cargo.toml").write_text(
        f'[package]\nname = "peers"\nedition = "2021"\n[lib]\npath = "lib.rs"\n[dependencies]\n{pins}'
    )
    subprocess.run(["cargo", "vendor", "--quiet", "partial"], cwd=CACHE, check=True, stdout=subprocess.DEVNULL)
    (CACHE / "partial").rename(CACHE / "vendor")


def compile_flags() -> list[str]:
    return ["-D_MULX_", "-D_ADX_", f"-I{_S2N / 'include'}", f"-I{CACHE}"]


def peers(target: str) -> list[Peer]:
    fetch()
    return [*_s2n(target), *_blst(target), *_sidh(target)]


def _s2n(target: str) -> list[Peer]:
    found = []
    for spec, (name, pattern) in _S2N_FIELDS.items():
        folder = _S2N / ("x86_att" if target == "x86_64" else "arm") / name
        for kernel in ("add", "sub") if target == "x86_64" else ():
            symbol = pattern.replace("mont", "").format(kernel)
            found.append(Peer("s2n-bignum", spec, kernel, symbol, folder / f"{symbol}.S", False))
        for kernel in ("mul", "sqr"):
            symbol, montgomery = pattern.format(kernel), "mont" in pattern
            variants = [("s2n-bignum", folder / f"{symbol}.S")]
            if target == "aarch64":
                # Where there is a scalar base version, the main one is its NEON rewrite. `_alt` is the schoolbook.
                base = folder / "unopt" / f"{symbol}_base.S"
                variants = [(NEON, variants[0][1]), ("s2n-bignum", base)] if base.exists() else variants
                variants.append(("s2n-bignum", folder / f"{symbol}_alt.S"))
            found += [Peer(library, spec, kernel, path.stem, path, montgomery) for library, path in variants]
    return found


def whole_sources(library: str, symbol: str, folder: Path) -> list[Path]:
    """The x86-64 assembly behind a whole operation, and its C compiled into `folder` as the library's makers do."""
    fetch()
    if library == "s2n-bignum":
        return list((_S2N / "x86_att").glob(f"*/{symbol}.S"))
    if library == "blst":
        flags = ["-O2", "-fno-builtin", "-D__ADX__", "-mno-avx"]
        sources = [_BLST.parents[1] / "src" / "server.c", _BLST.parent / "assembly.S"]
        return [_compiled(source, folder, flags) for source in sources]
    (folder / "oqs").mkdir(exist_ok=True)
    # Key generation needs none of what liboqs adds.
    stubs = "".join(f"#define OQS_{name}(...) ((void)0)\n" for name in ("randombytes", "SHA3_shake256", "MEM_cleanse"))
    for header in ("rand", "sha3", "common"):
        (folder / "oqs" / f"{header}.h").write_text(f"#include <string.h>\n{stubs}")
    flags = ["-O3", "-D_AMD64_", "-DUSE_SIKEP751_ASM", f"-I{folder}", *compile_flags()]
    return [_compiled(_SIDH / "P751" / "P751.c", folder, flags), _SIDH / "P751" / "AMD64" / "fp_x64_asm.S"]


def _compiled(source: Path, folder: Path, flags: list[str]) -> Path:
    output = folder / f"{source.stem}.o"
    subprocess.run(["gcc", "-fPIC", "-w", *flags, "-c", source, "-o", output], check=True)
    return output


def _limbs(value: int, count: int) -> str:
    return "{" + ", ".join(f"{value >> 64 * index & (1 << 64) - 1:#x}" for index in range(count)) + "}"


def _blst(target: str) -> list[Peer]:
    prime, x = load_spec("bls12_381").prime, "x" if target == "x86_64" else ""
    source = _BLST / ("mulx_mont_384-x86_64.s" if x else "mul_mont_384-armv8.S")
    found = []
    for kernel, function in (
        ("mul", f"mul{x}_mont_384"),
        ("sqr", f"sqr{x}_mont_384"),
        ("fp2_mul", f"mul{x}_mont_384x"),
    ):
        arguments = f"r, a, {'' if kernel == 'sqr' else 'b, '}p, {-pow(prime, -1, 1 << 64) % (1 << 64):#x}"
        glue = (
            f"void {function}(); void blst_{kernel}(void *r, void *a, void *b) {{"
            f" static const unsigned long p[] = {_limbs(prime, 6)}; {function}({arguments}); }}"
        )
        found.append(Peer("blst", "bls12_381", kernel, f"blst_{kernel}", source, True, glue))
    for kernel in ("add", "sub") if x else ():
        glue = (
            f"void {kernel}_mod_384(); void blst_{kernel}(void *r, void *a, void *b) {{"
            f" static const unsigned long p[] = {_limbs(prime, 6)}; {kernel}_mod_384(r, a, b, p); }}"
        )
        found.append(Peer("blst", "bls12_381", kernel, f"blst_{kernel}", _BLST / "add_mod_384-x86_64.s", False, glue))
    return found


def _sidh(target: str) -> list[Peer]:
    found = []
    for size in (434, 503, 610, 751):
        prime, count, prefix = load_spec(f"p{size}").prime, ceil_div(size, 64), "oqs_kem_sike_"
        source = _SIDH / f"P{size}" / ("AMD64/fp_x64_asm.S" if target == "x86_64" else "ARM64/fp_arm64_asm.S")
        constants = {"": prime, "p1": prime + 1, "x2": 2 * prime, "x4": 4 * prime, "p1x64": (prime + 1) >> 250}
        declaration = '__attribute__((weak, visibility("hidden"))) const unsigned long'
        tables = "".join(f"{declaration} {prefix}p{size}{k}[] = {_limbs(v, count)};" for k, v in constants.items())
        multiply, reduce = f"{prefix}mul{size}_asm", f"{prefix}rdc{size}_asm"
        for kernel, second in (("mul", "b"), ("sqr", "a")):
            glue = (
                f"{tables * (kernel == 'mul')} void {multiply}(), {reduce}();"
                f"void sidh{size}_{kernel}(void *r, void *a, void *b) {{"
                f" unsigned long w[{2 * count}]; {multiply}(a, {second}, w); {reduce}(w, r); }}"
            )
            found.append(Peer(SIDH, f"p{size}", kernel, f"sidh{size}_{kernel}", source, True, glue))
        for kernel in ("add", "sub") if target == "x86_64" else ():
            function, symbol = f"{prefix}fp{kernel}{size}_asm", f"sidh{size}_{kernel}"
            glue = f"void {function}(); void {symbol}(void *r, void *a, void *b) {{ {function}(a, b, r); }}"
            found.append(Peer(SIDH, f"p{size}", kernel, symbol, source, False, glue))
    return found


def require_agreement(peer: Peer, call: Callable[[bytes, bytes], bytes]) -> None:
    """Check that the peer computes what the kernel of the same name does, up to its own radix."""
    prime, rng = load_spec(peer.spec).prime, Random(0)
    size = ceil_div(prime.bit_length(), 64) * 8
    unscale = pow(2, -8 * size * peer.is_montgomery, prime)
    for _ in range(20):
        a0, a1, b0, b1 = (rng.randrange(prime) for _ in range(4))
        wanted = {
            "add": [a0 + b0],
            "sub": [a0 - b0],
            "mul": [a0 * b0],
            "sqr": [a0 * a0],
            "fp2_mul": [a0 * b0 - a1 * b1, a0 * b1 + a1 * b0],
        }[peer.kernel]
        result = call(*(x.to_bytes(size, "little") + y.to_bytes(size, "little") for x, y in ((a0, a1), (b0, b1))))
        for index, value in enumerate(wanted):
            if (int.from_bytes(result[index * size : (index + 1) * size], "little") - value * unscale) % prime:
                raise CheckError(f"{peer.symbol} does not compute {peer.kernel} for {peer.spec}")
