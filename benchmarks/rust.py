"""A bundle's crate beside halo2curves and arkworks, for docs/rust.md, and the `c` target beside fiat-crypto.

python -m benchmarks.rust [FOLDER] needs cargo, GCC, and an x86-64 host with ADX. A FOLDER keeps the build.
"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.markdown import DOCS, processor, rewrite, table
from fpgen.base.output import publish
from fpgen.driver.bundle.folder import build_bundle
from fpgen.driver.bundle.jobs import bundle_jobs
from fpgen.driver.pipeline import Options, build_files
from fpgen.judge.emulate.toolchain import zig
from fpgen.spec import load_spec, spec_from_mapping

# For each spec, the crate's module and what its functions' names start with.
_FIAT = {
    "p25519": "curve25519_64::fiat_25519_carry",
    "p256": "p256_64::fiat_p256",
    "p384": "p384_64::fiat_p384",
    "p434": "p434_64::fiat_p434",
    "p448": "p448_solinas_64::fiat_p448_carry",
    "p521": "p521_64::fiat_p521_carry",
    "secp256k1": "secp256k1_dettman_64::fiat_secp256k1_dettman",
}
_FIAT_SUMS = {"secp256k1": "secp256k1_montgomery_64::fiat_secp256k1_montgomery"}  # its other form has no sums
_CARGO = """
[package]
name = "race"
version = "0.1.0"
edition = "2021"

[dependencies]
ark-bn254 = "0.5"
ark-ff = { version = "0.5", features = ["asm"] } # used only under RUSTFLAGS="-C target-feature=+bmi2,+adx"
fiat-crypto = "0.2.9"
fr = { path = "fr" }
halo2curves = { version = "0.10", features = ["asm"] }

[profile.release]
codegen-units = 1
"""
_RUNS = 5
_UNCHECKED = Options(check=False, rust=True)


def _fiat_call(spec: str, kernel: str) -> str:
    """The last arguments of `race_fiat!`. An unsaturated sum is carried, so that it can be added to again."""
    stem = f"fiat_crypto::{_FIAT[spec]}"
    if kernel in ("mul", "sqr"):
        return f"{stem}_mul, a b" if kernel == "mul" else f"{stem}_square, a"
    if stem.endswith("_carry"):
        return f"{stem.removesuffix('_carry')}_{kernel} => {stem}"
    return f"fiat_crypto::{_FIAT_SUMS.get(spec, _FIAT[spec])}_{kernel}, a b"


def _write_project(folder: Path, with_fiat: bool) -> None:
    spec = {"prime": load_spec("bn254_scalar").expression}
    jobs = bundle_jobs(spec_from_mapping(spec | {"name": "fr", "formulas": {"butterfly": "butterfly"}}))
    crate = build_bundle([job for job in jobs if job.target in ("x86_64", "c")], _UNCHECKED)[1]
    files = {f"fr/{name}": text for name, text in crate.items()}
    compilers = {"clang": [str(zig()), "clang", "-isystem", str(zig().parent / "lib" / "include")], "gcc": ["gcc"]}
    commands, races = [], []
    for name, theirs in _FIAT.items() if with_fiat else ():
        for compiler, command in compilers.items():
            # fiat-crypto's unsaturated results are not fully reduced either.
            is_lazy = "carry" in theirs or "dettman" in theirs
            job = replace(load_spec(name).job("c"), range="lazy" if is_lazy else "canonical")
            job = replace(job, name=f"{name}_{compiler}", kernels=("add", "sub", "mul", "sqr"))
            files |= {f"src/{file}": text for file, text in build_files(job, Options(check=False)).files.items()}
            commands.append([*command, "-ffreestanding", f"src/{job.name}.c"])
            for kernel in job.signatures:
                label = f"{name} `{kernel}`, by {compiler}\\tfiat-crypto"
                races.append(f'race_fiat!("{label}", {job.name}_{kernel}, {_fiat_call(name, kernel)});')
    links = "".join(f'println!("cargo:rustc-link-arg={folder}/{index}.o");' for index in range(len(commands)))
    files |= {"Cargo.toml": _CARGO, "build.rs": f"fn main() {{ {links} }}", "src/fiat.rs": f"{{ {' '.join(races)} }}"}
    files["src/main.rs"] = (Path(__file__).parent / "rust_race" / "main.rs").read_text()
    publish({folder / name: text for name, text in files.items()})
    for index, command in enumerate(commands):
        subprocess.run([*command, "-O2", "-fPIC", "-c", "-o", f"{index}.o"], cwd=folder, check=True)


def measure(folder: Path, with_fiat: bool = True) -> list[list[object]]:
    _write_project(folder, with_fiat)
    (folder / "src" / "main.rs").touch()  # cargo does not watch the objects
    command = ["cargo", "run", "--quiet", "--release"]
    times: dict[tuple[str, str], list[list[float]]] = {}
    for _ in range(_RUNS):
        printed = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout
        for label, peer, *pair in (line.split("\t") for line in printed.splitlines()):
            times.setdefault((label, peer), []).append(list(map(float, pair)))
    rows: list[list[object]] = [["", "peer", "ours", "theirs", "ratio"]]
    for labels, pairs in times.items():
        ours, theirs = map(min, zip(*pairs))
        rows.append([*labels, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}"])
    return rows


def publish_figures(rows: list[list[object]]) -> None:
    own = [row for row in rows if row[1] != "fiat-crypto"]
    rewrite(DOCS / "rust.md", {"rust": f"{table(own)}\n\nOn {processor()}."})
    print(table(rows))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="fpgen-") as scratch:
        publish_figures(measure(Path(sys.argv[1] if sys.argv[1:] else scratch).absolute()))
