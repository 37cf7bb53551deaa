"""`fpgen bundle`, and what `verify` and `prove` make of its folder."""

import json
import re
import shutil

import pytest
from click.testing import CliRunner

from fpgen.cli import main
from fpgen.driver.bundle.crate import least_generator
from fpgen.driver.bundle.jobs import bundle_jobs
from fpgen.spec import load_spec, spec_from_mapping

slow = pytest.mark.slow
SPEC = "name: f\nprime: 2^89 - 1\nradix: 1\nkernels: [add, mul_small]\n"


def fpgen(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    (folder / "f.yaml").write_text(SPEC)
    result = fpgen("bundle", folder / "f.yaml", "--out", folder, "-j1")
    assert result.exit_code == 0, result.output
    return folder


@pytest.fixture
def out(first, tmp_path):
    return shutil.copytree(first, tmp_path / "out")


def edit(path, pattern, new):
    text, count = re.subn(pattern, new, path.read_text(), count=1, flags=re.S)
    assert count
    path.write_text(text)


def test_it_is_one_header_and_two_sources_with_one_size_of_element(first):
    assert {path.name for path in (first / "f").iterdir()} == {"f.h", "f.c", "f_asm.S", "manifest.json"}
    parts = json.loads((first / "f" / "manifest.json").read_text())["parts"]
    assert {"x86_64/any", "aarch64/apple-m1", "arm-thumb2/cortex-m4", "c/64", "c/32"} <= parts.keys()
    assert {part["limbs"] * part["limb_bits"] for part in parts.values()} == {128}


@slow
def test_a_wrong_dispatch_is_neither_passed_nor_proved(out):
    edit(out / "f" / "f_asm.S", r"jle SYMBOL\(f\.base_add\)", "jle SYMBOL(f.base_mul_small)")
    for command in ("prove", "verify"):
        result = fpgen(command, out)
        assert result.exit_code == 1 and "f_add" in result.output, result.output


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("targets: {aarch64: {kernels: [add]}}", "one `kernels` for all targets"),
        ("targets: {aarch64: {radix: 1}, x86_64: {radix: 2^128}}", "one `radix`"),
        ("radix: 2^96", "`radix` cannot be 2^96"),
        ("radix: 1\nkernels: [add]", "a Rust crate needs sub, neg, mul, sqr"),
        ("radix: 1\nconstants: {generator: 4}", "does not have order p - 1; use 3"),
    ],
)
def test_bad_input_is_refused(keys, cause, tmp_path):
    (tmp_path / "f.yaml").write_text(f"prime: 2^89 - 1\n{keys}\n")
    result = fpgen("bundle", tmp_path / "f.yaml", "--rust", "--out", tmp_path / "out")
    assert result.exit_code == 2 and cause in result.output and "f.yaml" in result.output
    assert not (tmp_path / "out").exists()


def test_someone_elses_file_is_kept(first, tmp_path):
    (tmp_path / "f").mkdir()
    (tmp_path / "f" / "f.c").write_text("mine")
    assert fpgen("bundle", first / "f.yaml", "--out", tmp_path).exit_code == 2
    assert (tmp_path / "f" / "f.c").read_text() == "mine"


def test_a_specs_cpu_is_obeyed_and_its_range_is_narrowed():
    spec = {"prime": "2^89 - 1", "radix": 1, "range": "lazy", "targets": {"aarch64": {"cpu": "neoverse-v2"}}}
    jobs = bundle_jobs(spec_from_mapping(spec))
    assert [job.cpu for job in jobs if job.target == "aarch64"] == ["neoverse-v2"]
    assert {job.range for job in jobs} == {"canonical"}


@pytest.mark.parametrize(("name", "known"), [("bn254_scalar", 5), ("bls12_381_scalar", 7)])
def test_the_generators_are_the_usual_ones(name, known):
    assert least_generator(load_spec(name).prime) == known


@slow
def test_verify_prove_and_check(out):
    assert "helpers pass" in fpgen("verify", out).output
    assert "2 kernels proved" in fpgen("prove", out / "f").output
    parts = json.loads((out / "f" / "manifest.json").read_text())["parts"]
    for label, part in parts.items():
        assert {kernel["proved"] for kernel in part["kernels"].values()} == {not label.startswith("c/")}
    assert fpgen("bundle", out / "f.yaml", "--out", out, "--check").exit_code == 0
    # The spec in the banner gives the same files, and proving while building gives the same manifest.
    banner = (out / "f" / "f.h").read_text().partition("*/")[0]
    (out / "again.yaml").write_text("\n".join(re.findall(r"^ \* {5}(.*)", banner, re.M)))
    assert fpgen("bundle", out / "again.yaml", "--out", out, "--check", "--prove").exit_code == 0
    edit(out / "f" / "f.c", "$", "/* a note */\n")
    result = fpgen("bundle", out / "f.yaml", "--out", out, "--check")
    assert result.exit_code == 1 and "f.c" in result.output


@slow
@pytest.mark.parametrize(
    ("file", "pattern", "new", "commands"),
    [
        ("f_asm.S", r"(begin aarch64/apple-m1.*?)adds", r"\1subs", ["verify", "prove"]),
        ("f_asm.S", r"jle (SYMBOL)", r"jl \1", ["verify", "prove"]),
        ("f.c", r"(elif F_LIMB_BITS == 32.*?STORE\(r_\[1\],)", r"\1 1 ^", ["verify"]),
        ("f.h", "#define F_LIMBS 4", "#define F_LIMBS 3", ["verify", "prove"]),
    ],
)
def test_a_seeded_fault_is_seen(file, pattern, new, commands, out):
    edit(out / "f" / file, pattern, new)
    for command in commands:
        result = fpgen(command, out)
        assert result.exit_code == 1 and str(out / "f") in result.output, result.output


@pytest.mark.parametrize("target", ["riscv64", pytest.param("c", marks=slow)])
def test_target_keeps_only_that_assembly(target, tmp_path):
    (tmp_path / "f.yaml").write_text("name: f\nprime: 2^61 - 1\nkernels: [add]\n")
    arguments = ["bundle", tmp_path / "f.yaml", "--out", tmp_path, "--target"]
    assert fpgen(*arguments, target).exit_code == fpgen("verify", tmp_path).exit_code == 0
    parts = json.loads((tmp_path / "f" / "manifest.json").read_text())["parts"]
    assert {part["target"] for part in parts.values()} == {target, "c"}
    assert f"--target {target}" in (tmp_path / "f" / "f.h").read_text()
    assert "no assembly for msp430x" in fpgen(*arguments, "msp430x").output
