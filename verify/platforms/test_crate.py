"""A bundle's crate, built by plain cargo, alone and under libraries from crates.io."""

import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from fpgen.driver.pipeline import Options, build_files
from fpgen.spec import load_spec, spec_from_mapping
from tests.driver.bundles import SPECS, bundle_in, crate_in
from tests.schemes.c_layer_builds import EFFORT, need, needs_host, run, write
from tests.schemes.curve_builds import built

slow = pytest.mark.slow
PROGRAMS = Path(__file__).with_name("rust")
RING = ["add", "sub", "neg", "mul", "sqr"]
TESTING = 'ff-group-tests = "0.13"\nrand_core = { version = "0.6", features = ["getrandom"] }\n'
CONSUMERS = """
f = { path = "f" }
fr = { path = "fr", features = ["serde", "halo2"] }
bellman = { version = "0.15", default-features = false }
halo2_old = { package = "halo2_proofs", version = "0.3", default-features = false }
halo2_proofs = { version = "0.4", default-features = false }
halo2curves = "0.10"
postcard = { version = "1", default-features = false }
serde_json = "1"
"""
BN254_ZETA = "0x30644e72e131a029048b6e193fd84104cc37a73fec2bc5e9b8ca0b2d36636f23"


@pytest.fixture
def cargo(tmp_path, tmp_path_factory):
    """Runs a program with these dependencies, and gives what it prints."""
    need("cargo", "cc")
    environment = {"CARGO_TARGET_DIR": str(tmp_path_factory.getbasetemp() / "cargo")} | dict(os.environ)

    def run_program(program, dependencies, *flags):
        package = f'[package]\nname = "user"\nversion = "0.1.0"\nedition = "2021"\n\n[dependencies]\n{dependencies}\n'
        write({"main.rs": program}, write({"Cargo.toml": package}, tmp_path) / "src")
        done = run("cargo", "run", "--quiet", *flags, cwd=tmp_path, env=environment)
        assert "warning" not in done.stderr, done.stderr
        return done.stdout

    return run_program


def program(name):
    return (PROGRAMS / f"{name}.rs").read_text()


def field(name, prime, **keys):
    return spec_from_mapping({"name": name, "prime": prime, "kernels": RING, **keys})


@slow
def test_the_crate_keeps_the_laws_of_ff_in_assembly_and_in_c(cargo, tmp_path):
    prime = bundle_in(tmp_path / "f", "whole").public("c/64").prime
    for flags in ([], ["--release"], ["--features", "f/portable"]):
        printed = cargo(program("laws"), 'f = { path = "f" }\nrand_core = "0.6"\nzeroize = "1"', *flags)
        assert int(printed, 16) == pow(3, 1000, prime)


@slow
def test_real_consumers_take_it(cargo, tmp_path):
    bundle_in(tmp_path / "f", "whole")
    constants = {"generator": 7, "zeta": BN254_ZETA}
    crate_in(tmp_path / "fr", field("fr", load_spec("bn254_scalar").expression, constants=constants))
    cargo(program("consumers"), TESTING + CONSUMERS)


@slow
@needs_host
def test_a_crate_and_plain_bindings_have_one_api(cargo, tmp_path):
    bundle_in(tmp_path / "f", "whole")
    for features in ("", '"ff-013"', '"ff-014"'):
        cargo(program("either"), f'f = {{ path = "f", default-features = false, features = [{features}] }}')
    job = spec_from_mapping(SPECS["whole"] | {"name": "f"}).job("x86_64")
    files = build_files(job, Options(EFFORT, check=False, rust=True)).files
    assert (
        linked(write(files, tmp_path / "plain"), '#[allow(unused)] mod f { include!("f.rs"); }\n' + program("either"))
        == ""
    )


def linked(folder, main, fields=(".",)):
    """Links Rust with each field's archive, and runs it. Gives the linker's complaint, if it has one."""
    need("rustc", "cc", "ar")
    for index, own in enumerate(fields):
        for source in ("f.c", "f.S"):
            run("cc", "-O1", "-fPIC", "-c", source, "-o", f"{source}.o", cwd=folder / own)
        run("ar", "rc", folder / f"libfield{index}.a", "f.c.o", "f.S.o", cwd=folder / own)
    command = ["rustc", "--edition=2021", "-L.", *(f"-lstatic=field{index}" for index in range(len(fields))), "main.rs"]
    done = subprocess.run(command, cwd=write({"main.rs": main}, folder), capture_output=True, text=True)
    return done.stderr if done.returncode else run(folder / "main").stdout


@needs_host
def test_two_plain_fields_of_one_name_do_not_link(tmp_path):
    for folder, prime in (("a", "2^61 - 1"), ("b", "2^64 - 59")):
        job = field("f", prime, kernels=["add"]).job("x86_64")
        write(build_files(job, Options(EFFORT, check=False, rust=True)).files, tmp_path / folder)
    modules = "".join(f'#[allow(unused)] mod {one} {{ include!("{one}/f.rs"); }}\n' for one in "ab")
    main = (
        modules + "fn main() { assert!(a::Element::ONE != a::Element::ZERO && b::Element::ONE != b::Element::ZERO); }"
    )
    assert re.search("duplicate symbol|multiple definition", linked(tmp_path, main, "ab"))


@slow
def test_two_versions_with_two_primes_and_a_user_s_own_code(cargo, tmp_path):
    old = crate_in(tmp_path / "old", field("f", "2^61 - 1", crate={"version": "1.0.0", "license": "MIT"}))
    crate_in(tmp_path / "new", field("f", "2^64 - 59", crate={"version": "2.0.0"}))
    (old / "src" / "extra.rs").write_text(
        "impl Element { pub fn cube(self) -> Self { self * self * self } }\npub const OWN: u8 = 7;\n"
    )
    main = """fn main() {
        println!("{:?} {:?} {}", old::Element::from(1 << 40).cube(), new::Element::from(1 << 40).square(), old::OWN);
    }"""
    printed = cargo(main, 'old = { package = "f", path = "old" }\nnew = { package = "f", path = "new" }')
    assert [int(word, 0) for word in printed.split()] == [2**120 % (2**61 - 1), 2**80 % (2**64 - 59), 7]
    assert 'license = "MIT"' in (old / "Cargo.toml").read_text()


@slow
@needs_host
def test_inline_sums_agree_with_the_kernels(cargo, tmp_path):
    primes = {"a": "2^61 - 1", "b": "2^64 - 59", "c": "2^256 - 2^32 - 977", "d": "2^320 - 197", "e": "2^383 - 187"}
    for name, prime in primes.items():
        assert "asm!" in (crate_in(tmp_path / name, field(name, prime)) / "src" / "lib.rs").read_text()
    calls = "".join(f"compare!({name}, {name}_add, {name}_sub, {name}_modulus_bytes);" for name in primes)
    for flags in ([], ["--release"]):
        dependencies = "\n".join(f'{name} = {{ path = "{name}", default-features = false }}' for name in primes)
        cargo(f"{program('sums')}\nfn main() {{ {calls} }}", dependencies, *flags)


@slow
def test_a_curve_s_types_and_traits(cargo, tmp_path):
    for name, bundled in (("w", "secp256r1"), ("e", "ed25519")):
        crate_in(
            tmp_path / name,
            replace(
                load_spec(bundled),
                name=name,
                settings={key: one for key, one in load_spec(bundled).settings.items() if key != "name"},
            ),
        )
    cargo(program("curves"), TESTING + 'w = { path = "w" }\ne = { path = "e" }')


@pytest.mark.parametrize(
    "name", ["longer", pytest.param("edwards", marks=slow), pytest.param("montgomery", marks=slow)]
)
def test_a_curve_s_plain_bindings_compile(name, tmp_path):
    need("rustc")
    write(built(name, "c", rust=True).files | {"lib.rs": '#![no_std]\npub mod f { include!("f.rs"); }\n'}, tmp_path)
    assert not run(
        "rustc", "--edition=2021", "--crate-type=lib", "--emit=metadata", "-Dwarnings", "lib.rs", cwd=tmp_path
    ).stderr


def test_an_argument_may_have_any_name(tmp_path):
    need("rustc", "cc")
    names = [
        "I",
        "linux",
        "None",
        "X8",
        "Element",
        "Ok",
        "fn",
        "self",
        "errno",
        "NULL",
        "size_t",
        "f_limb",
        "LIMBS",
    ]
    formulas = {"g": {"out": ["r"], "in": names[:7], "body": "r = " + " + ".join(names[:7])}}
    formulas["match"] = {"out": ["r"], "in": names[7:], "body": "r = " + " + ".join(names[7:])}
    job = field("f", "2^61 - 1", kernels=["mul"], lanes=8, formulas=formulas).job("x86_64")
    write(build_files(job, Options(EFFORT, check=False, rust=True, selftest=True)).files, tmp_path)
    run("rustc", "--edition=2021", "--crate-type=lib", "--emit=metadata", "-Dwarnings", "f.rs", cwd=tmp_path)
    run("cc", "-fsyntax-only", "-include", "complex.h", "-include", "errno.h", "f.c", "f_selftest.c", cwd=tmp_path)
