"""The bundled curves on x86-64, beside AWS-LC, wolfSSL and libsecp256k1. Rewrites their table in docs/curves.md.

python -m benchmarks.curves [FOLDER] needs cargo, GCC, an x86-64 host, and for wolfSSL autoconf, automake, libtool and
libclang. A FOLDER keeps the peers' build.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from benchmarks.markdown import DOCS, processor, rewrite, table
from fpgen.backends.jobs import checked_job
from fpgen.base.output import publish
from fpgen.base.workers import run_all
from fpgen.driver.pipeline import Options, build_files
from fpgen.driver.protocol_folder import build_folder
from fpgen.schemes.key_exchanges import X25519
from fpgen.spec import load_spec

_CURVES = ("secp256r1", "secp384r1", "secp521r1", "k256", "brainpoolP256r1", "ed25519")
_UNTUNED = "brainpoolP256r1"  # by any peer, so it is left out of the mean
_SOURCES = [*(f"{name}{end}" for name in (*_CURVES, "x25519_fp") for end in (".c", ".S")), "x25519.c"]
_OPERATIONS = ("public", "shared", "sign", "verify")
_CARGO = """
[package]
name = "race"
version = "0.1.0"
edition = "2021"

[dependencies]
aws-lc-sys = "=0.48.0"
secp256k1 = "0.31"
wolfssl-sys = { version = "=5.3.0", default-features = false }
"""
_RUNS = 3


def write_project(folder: Path) -> None:
    calls = [(checked_job(load_spec(name), "x86_64"), Options(check=False, rust=True, cache=True)) for name in _CURVES]
    files = {f"src/{file}": text for built in run_all(build_files, calls, None) for file, text in built.files.items()}
    x25519 = build_folder(X25519, "x86_64", options=Options(check=False, cache=True))
    files |= {f"src/{file}": text for file, text in x25519.files.items()}
    curve = load_spec(_UNTUNED).curve
    assert curve
    numbers = ", ".join(f'"{one:x}"' for one in (curve.prime, curve.a, curve.b, *curve.generator, curve.order))
    modules = "".join(f'#[allow(warnings)]\nmod {name} {{ include!("{name}.rs"); }}\n' for name in _CURVES)
    links = "".join(f'println!("cargo:rustc-link-arg={folder}/{source}.o");' for source in _SOURCES)
    files |= {"Cargo.toml": _CARGO, "build.rs": f"fn main() {{ {links} }}"}
    files["src/curves.rs"] = f"{modules}const BRAINPOOL: [&str; 6] = [{numbers}];\n"
    files["src/main.rs"] = (Path(__file__).parent / "curve_race" / "main.rs").read_text()
    publish({folder / name: text for name, text in files.items()})


def measure(folder: Path) -> str:
    for source in _SOURCES:
        subprocess.run(["gcc", "-O2", "-fPIE", "-c", f"src/{source}", "-o", f"{source}.o"], cwd=folder, check=True)
    (folder / "src" / "main.rs").touch()  # cargo does not watch the objects
    times: dict[tuple[str, str], list[tuple[float, float, str]]] = {}
    for _ in range(_RUNS):
        command = ["cargo", "run", "--quiet", "--release"]
        printed = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout
        for name, operation, peer, ours, theirs in (line.split("\t") for line in printed.splitlines()):
            times.setdefault((name, operation), []).append((float(ours), float(theirs), peer))
    best = {key: (min(runs)[0], *min(run[1:] for run in runs)) for key, runs in times.items()}
    cells = {
        key: f"{ours:.1f} / {theirs:.1f} = {ours / theirs:.2f}, {peer}" for key, (ours, theirs, peer) in best.items()
    }
    rows = [[name, *(cells.get((name, one), "") for one in _OPERATIONS)] for name in (*_CURVES, "x25519")]
    mean = geometric_mean(ours / theirs for (name, _), (ours, theirs, _) in best.items() if name != _UNTUNED)
    figures = table([["curve", "key generation", "key exchange", "signing", "verification"], *rows])
    return f"{figures}\n\nThe geometric mean without {_UNTUNED} is {mean:.2f}, on {processor()}."


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="fpgen-") as scratch:
        write_project(project := Path(sys.argv[1] if sys.argv[1:] else scratch).absolute())
        rewrite(DOCS / "curves.md", {"x86-64": measure(project)})
