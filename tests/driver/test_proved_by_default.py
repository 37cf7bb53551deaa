"""A build proves before it writes, and passes over a candidate that the prover refuses."""

import json

import pytest
from click.testing import CliRunner

import fpgen
from fpgen.backends import asm_compiler
from fpgen.backends.c.compiler import PortableCompiler
from fpgen.cli import main
from fpgen.compiler.algorithms import kernel_program
from fpgen.compiler.ir import Choices
from fpgen.driver.pipeline import Options, build_files
from fpgen.spec import spec_from_mapping

SPEC = {"name": "f", "prime": "0xf3a5c96b1d48e7f28b6c50bb", "kernels": ["add", "mul"], "reduction": "montgomery"}


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def test_no_prove_says_so(tmp_path):
    (tmp_path / "f.yaml").write_text(json.dumps(SPEC | {"kernels": ["add"]}))
    for flags, words in ((["--no-prove"], "not proved"), ([], "tested and proved"), (["--prove"], "tested and proved")):
        arguments = ["build", str(tmp_path / "f.yaml"), "--target", "riscv64", "--out", str(tmp_path), *flags]
        assert words in CliRunner().invoke(main, arguments).stdout
        assert manifest(tmp_path / "f" / "riscv64")["kernels"]["add"]["proved"] == (flags != ["--no-prove"])


def spoil_claims(monkeypatch, name, times):
    """Right code with a false hint, in the first few candidates of a routine that reach the prover."""
    render, seen = asm_compiler.render_assembly, []

    def spoiled(job, field, target, kernels, *rest):
        seen.extend(kernel.choices for kernel in kernels if kernel.name == name)
        text = render(job, field, target, kernels, *rest)
        before, label, after = text.partition(f"\nf_{name}:")
        return text if len(seen) > times else before + label + after.replace("claim: ", "claim: 1 + ", 1)

    monkeypatch.setattr(asm_compiler, "render_assembly", spoiled)
    return seen


def test_the_next_candidate_takes_the_place_of_one_that_is_not_proved(tmp_path, monkeypatch, caplog):
    seen = spoil_claims(monkeypatch, "mul", 2)
    (folder,) = fpgen.build(SPEC, target="riscv32", out=tmp_path, cache=False)
    assert all(kernel["proved"] for kernel in manifest(folder)["kernels"].values())
    assert len({str(choices) for choices in seen}) == 3 and "f's mul for riscv32 is candidate 3" in caplog.text


def test_a_build_fails_if_no_candidate_is_proved(monkeypatch):
    spoil_claims(monkeypatch, "add", 1000)
    with pytest.raises(fpgen.CheckError, match=r"(?s)f_add is not proved.*No other candidate for add"):
        build_files(spec_from_mapping(SPEC | {"kernels": ["add"]}).job("riscv64"), Options(0.05, prove=True))


def test_portable_c_says_that_its_ir_is_proved_and_not_its_kernels(tmp_path):
    (folder,) = fpgen.build(SPEC, target="c", out=tmp_path)
    assert "tested, not proved" in manifest(folder)["ir_proof"] and "riscv64" in manifest(folder)["ir_proof"]
    assert not any(kernel["proved"] for kernel in manifest(folder)["kernels"].values())


@pytest.mark.parametrize("limb_bits", [32, 64])
def test_a_fault_in_the_ir_of_portable_c_is_refused(monkeypatch, limb_bits):
    def adds_in_place_of_subtracting(self, name, choices):
        return None, kernel_program("add" if name == "sub" else name, self.field, self.policy, Choices())

    job = spec_from_mapping(SPEC | {"kernels": ["add", "sub"], "limb_bits": limb_bits, "targets": ["c"]}).job("c")
    assert build_files(job, Options(check=False, prove=True)).manifest.ir_proof
    monkeypatch.setattr(PortableCompiler, "_program", adds_in_place_of_subtracting)
    with pytest.raises(fpgen.CheckError, match="f_sub is not proved"):
        build_files(job, Options(check=False, prove=True))
