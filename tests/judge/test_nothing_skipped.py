"""`verify` and `prove` pass over nothing in silence, and `proved` speaks of particular bytes."""

import os
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from fpgen.base.errors import CheckError
from fpgen.cli import main
from fpgen.contract.manifest import FILE_NAME
from fpgen.judge.check import check_helpers
from tests.judge.judged import generate, insert_first, manifest_of

both = pytest.mark.parametrize("command", ["verify", "prove"])


def fpgen(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def small(parent):
    return generate(parent, "aarch64", kernels=("add", "mul"))


def broken(parent):
    folder = small(parent)
    insert_first(folder, "add", "mov x1, x0")
    return folder


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def fails(command, directory, message, status=1):
    result = fpgen(command, directory)
    assert (result.exit_code, message in result.stderr) == (status, True), result.output


@both
def test_a_kernel_that_the_manifest_omits(tmp_path, command):
    manifest = manifest_of(folder := broken(tmp_path))
    del manifest.kernels["add"]
    manifest.save(folder / FILE_NAME)
    fails(command, tmp_path, "it exports f_add, which the manifest does not list")


def test_assembly_with_no_manifest(tmp_path):
    folder = small(tmp_path)
    (folder / "startup.S").write_text("nop\n")
    result = fpgen("prove", tmp_path)
    assert (result.exit_code, "startup.S: passed over" in result.stdout) == (0, True)
    shutil.copy(folder / "f.S", tmp_path / "g.S")
    fails("prove", tmp_path, "g.S: no manifest describes this file")


@both
def test_a_second_field_in_one_folder(tmp_path, command):
    folder = small(tmp_path / "out")
    for path in broken(tmp_path).iterdir():
        text = (
            path.read_text()
            .replace("f_", "g_")
            .replace(" F_", " G_")
            .replace("[F_", "[G_")
            .replace('"f"', '"g"')
            .replace('"f.', '"g.')
        )
        (folder / f"g.{path.name.removeprefix('f.')}").write_text(text)
    fails(command, folder, "g_add")


def test_a_linked_folder(tmp_path):
    small(tmp_path / "out")
    (tmp_path / "out" / "linked").symlink_to(broken(tmp_path / "elsewhere"))
    (tmp_path / "out" / "loop").symlink_to(tmp_path / "out")
    result = fpgen("prove", tmp_path / "out")
    assert (result.exit_code, len(result.stdout.splitlines())) == (1, 2)


@pytest.mark.parametrize(
    ("command", "old", "new", "fact"),
    [
        ("verify", "#define F_LIMBS 3", "#define F_LIMBS 2", "F_LIMBS is 3"),
        ("prove", "#define F_LIMBS 3", "#define F_LIMBS 2", "F_LIMBS is 3"),
        ("prove", "typedef uint64_t f_limb", "typedef uint32_t f_limb", "f_limb is uint64_t"),
        ("prove", "void f_add(f_limb r", "void f_add(const f_limb r", "f_add is void("),
        ("prove", "/* The helpers", "#define f_add f_mul\n/* The helpers", "f_add is a function"),
        ("prove", "radix = 2^192.", "radix = 1.", "the radix is"),
        ("prove", "value below p.", "value below 2p.", "the bound is"),
    ],
)
@pytest.mark.sampled(2)
def test_a_header_that_disagrees(tmp_path, command, old, new, fact):
    replace(small(tmp_path) / "f.h", old, new)
    fails(command, tmp_path, f"f.h: it disagrees with the manifest, by which {fact}")


def test_proved_is_tied_to_the_bytes(tmp_path):
    folder = small(tmp_path)
    assert fpgen("prove", tmp_path).exit_code == 0
    for name, old, new in [("f.S", "    ret\n", "    nop\n    ret\n"), (FILE_NAME, '"version": "', '"version": "1')]:
        assert not manifest_of(folder).has_stale_proof(folder)
        original = (folder / name).read_text()
        replace(folder / name, old, new)
        assert manifest_of(folder).has_stale_proof(folder)
        (folder / name).write_text(original)
    insert_first(folder, "add", "nop")
    assert "`proved` is stale" in fpgen("verify", tmp_path).stdout


def test_check_notices_a_proof_of_an_edit_that_was_undone(tmp_path):
    (tmp_path / "f.yaml").write_text("prime: 2^61 - 1\nkernels: [add]\ntargets: [aarch64]\n")
    build, folder = ["build", tmp_path / "f.yaml", "--out", tmp_path, "--jobs", 1], tmp_path / "f" / "aarch64"
    assert [fpgen(*build, option).exit_code for option in ("--prove", "--check")] == [0, 0]
    original = (folder / "f.S").read_text()
    insert_first(folder, "add", "nop")
    assert fpgen("prove", folder).exit_code == 0
    (folder / "f.S").write_text(original)
    assert fpgen(*build, "--check").exit_code == 1


@both
def test_a_failure_through_a_closed_pipe(tmp_path, command):
    broken(tmp_path)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-m", "fpgen", command, tmp_path], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, b"f_add" in done.stderr) == (1, True)


def test_helpers_that_are_not_there(tmp_path):
    source = small(tmp_path) / "f.c"
    source.write_text("")
    fails("verify", tmp_path, "f.c: it does not define f_from_bytes")
    source.unlink()
    fails("verify", tmp_path, "f.c: no such file", status=2)


@pytest.mark.parametrize(
    ("helper", "operand", "body", "message"),
    [
        ("from_bytes", "uint8_t", "int failed = real(r, a); r[0] |= failed & 1; return failed;", "r is not 0"),
        ("from_be_bytes", "uint8_t", "int failed = real(r, a); r[0] |= failed & 1; return failed;", "r is not 0"),
        ("from_be_bytes", "uint8_t", "for (;;) *(volatile f_limb *)r = *a;", "does not return"),
    ],
)
def test_a_helper_that_fails_badly(tmp_path, helper, operand, body, message):
    source = small(tmp_path) / "f.c"
    replace(source, f"int f_{helper}(", "int real(")
    source.write_text(f"{source.read_text()}\nint f_{helper}(f_limb *r, const {operand} *a) {{ {body} }}\n")
    with pytest.raises(CheckError, match=f"f_{helper}: .*{message}"):
        check_helpers(source.parent)
