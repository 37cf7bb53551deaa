"""`fpgen verify` and `fpgen prove` as a user meets them, and what hints may and may not do."""

import pytest
from click.testing import CliRunner

from fpgen.base.errors import CheckError
from fpgen.cli import main
from fpgen.judge.prove import prove_directory
from tests.judge.judged import TARGETS, edit, generate, insert_first, keep_only, manifest_of


def fpgen(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def unproved(folder):
    return [name for name, record in manifest_of(folder).kernels.items() if not record.proved]


def test_prove_records_each_kernel_and_takes_a_proof_back(tmp_path):
    folder = generate(tmp_path, "aarch64")
    assert fpgen("prove", tmp_path).exit_code == 0
    assert unproved(folder) == []
    edit(folder, "sub", r"\bsbcs", "subs")
    result = fpgen("prove", tmp_path)
    assert result.exit_code == 1
    assert "f_sub is not proved" in result.stderr
    assert "\n  a = 0x" in result.stderr
    assert "sub" in unproved(folder)
    assert "add" not in unproved(folder)
    edit(folder, "sub", r"\bsubs", "frobnicate")
    assert fpgen("prove", tmp_path).exit_code == 1
    assert unproved(folder) == list(manifest_of(folder).kernels)


@pytest.mark.sampled(1)
@pytest.mark.slow
def test_verify_reports_on_every_folder(tmp_path):
    broken, whole = generate(tmp_path, "aarch64"), generate(tmp_path, "x86_64")
    edit(broken, "sub", r"\bsbcs", "subs")
    result = fpgen("verify", tmp_path)
    assert result.exit_code == 1
    assert result.stdout == f"{broken}: FAILED\n{whole}: 19 kernels and 32 helpers pass\n"
    assert "f_sub: wrong result" in result.stderr


@pytest.mark.parametrize("command", ["verify", "prove"])
def test_missing_files_are_bad_input(tmp_path, command):
    (generate(tmp_path, "aarch64") / "f.S").unlink()
    for directory, message in ((tmp_path / "nowhere", "no such folder"), (tmp_path, "f.S: no such file")):
        result = fpgen(command, directory)
        assert result.exit_code == 2
        assert message in result.stderr


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.sampled(2)
def test_a_harmless_edit_is_still_proved(tmp_path, target):
    folder = generate(tmp_path, target)
    keep_only(folder, "mul")
    insert_first(folder, "mul", "nop", "", "/* a remark */")
    edit(folder, "mul", r"^.*\] \*/$", "\\g<0>\n    nop /* pause */\n", occurrence=3)
    source = folder / "f.S"
    source.write_bytes(source.read_bytes().replace(b"\n", b"\r\n"))
    assert prove_directory(folder) == ["mul"]


@pytest.mark.parametrize(
    "claim",
    [
        "0 = 1",
        "a[0:3] <= 5",
        "a[0] = b[0] mod 2^64",
        "(a[0] ? 1 : 0) <= 1",
        "a[0] <= z[0]",
        "a[0] = ((",
        "1 = 1 mod 0",
        "",
    ],
)
@pytest.mark.sampled(2)
def test_a_false_claim_is_refused_with_its_line(tmp_path, claim):
    folder = generate(tmp_path, "aarch64")
    keep_only(folder, "add")
    line = insert_first(folder, "add", f"/* claim: {claim} */")
    with pytest.raises(CheckError, match=rf"f\.S:{line}: f_add is not proved: the claim"):
        prove_directory(folder)


def test_true_claims_about_the_wrong_function_prove_nothing(tmp_path):
    folder = generate(tmp_path, "aarch64")
    keep_only(folder, "add")
    source = folder / "f.S"
    source.write_text(source.read_text().replace("f_add", "f_other").replace("f_sub", "f_add"))
    source.write_text(source.read_text().replace("SYMBOL(f_other)\n", "SYMBOL(f_add)\n"))
    with pytest.raises(CheckError, match="what it leaves in r is not shown to be its result"):
        prove_directory(folder)


@pytest.mark.parametrize("instruction", ["udiv x9, x9, x9", "svc #0", "rbit x9, x9"])
def test_an_unknown_instruction_is_never_a_pass(tmp_path, instruction):
    folder = generate(tmp_path, "aarch64")
    keep_only(folder, "neg")
    line = insert_first(folder, "neg", instruction)
    with pytest.raises(CheckError, match=rf"f\.S:{line}: .*does not know `{instruction.split()[0]} "):
        prove_directory(folder)
