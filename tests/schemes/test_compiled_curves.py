"""What compilers make of a curve's C, and that the judges see a fault in any part of its files."""

import pytest

from fpgen.base.errors import CheckError
from fpgen.contract.manifest import FILE_NAME, Manifest
from fpgen.judge.check import check_directory
from fpgen.judge.check.curve import check_curve
from fpgen.judge.prove import prove_directory
from tests.places import ROOT
from tests.schemes.c_layer_builds import STRICT, need, run, slow_if, write
from tests.schemes.curve_builds import Library, built
from tests.schemes.test_compiled_secrecy import GCC

COMPILERS = [
    (target, toolchain)
    for target in (*GCC, "msp430x", "riscv32")
    for toolchain in ("clang", "gcc")
    if toolchain == "clang" or target in GCC
]
QUICK = [("longer", "arm-thumb2", "gcc", "-Os"), ("edwards", "msp430x", "clang", "-O2")]
OWN_HASH = """
#include <openssl/evp.h>
#include "f.h"
void fpgen_sha256(uint8_t *digest, size_t size, const fpgen_piece *pieces, size_t count)
{
    EVP_MD_CTX *state = EVP_MD_CTX_new();
    EVP_DigestInit(state, EVP_sha256());
    for (size_t i = 0; i < count; i++)
        EVP_DigestUpdate(state, pieces[i].data, pieces[i].size);
    EVP_DigestFinal(state, digest, NULL);
    EVP_MD_CTX_free(state);
    (void)size;
}
"""


@pytest.mark.parametrize(
    ("name", "target", "toolchain", "level"),
    [
        slow_if((name, *compiler, level) not in QUICK, name, *compiler, level)
        for name in ("longer", "edwards", "montgomery")
        for compiler in COMPILERS
        for level in ("-O0", "-O2", "-O3", "-Os")
    ],
)
def test_traces_and_stacks_do_not_depend_on_secrets(name, target, toolchain, level, tmp_path):
    need(*[GCC.get(target)] * (toolchain == "gcc"))
    folder = built(name, target)
    assert "keygen" in check_curve(write(folder.files, tmp_path), folder.manifest, [level, *STRICT], toolchain)


@pytest.mark.slow
@pytest.mark.parametrize("level", ["-O0", "-O2", "-Os"])
@pytest.mark.parametrize("target", ["arm-thumb2", "msp430x", "x86_64"])
@pytest.mark.parametrize("name", ["secp256r1", "ed25519"])
def test_full_sized_curves_leave_nothing_either(name, target, level, tmp_path):
    if (target, level) == ("msp430x", "-O0"):
        pytest.skip("unoptimized, it does not fit")
    folder = built(name, target)
    assert check_curve(write(folder.files, tmp_path), folder.manifest, [level, *STRICT])


def edited(tmp_path, ending, old, new):
    folder = built("longer", "arm-thumb2")
    before, found, after = folder.files[f"f{ending}"].rpartition(old)
    assert found
    return write(folder.files | {f"f{ending}": before + new + after}, tmp_path), folder.manifest


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("failed |= make_affine(p);", "if (k[0] & 1) f_wipe(k, 1);\nfailed |= make_affine(p);", "not constant time"),
        ("f_wipe_stack((bytes) + FRAME_ALLOWANCE)", "f_wipe_stack(8)", "leaves something of its secrets"),
        slow_if(True, "|| validate(p);\n}", "|| (complete_point(p), 0);\n}", "wrong answer"),
        slow_if(True, "output[i] &= keep;", "output[i] |= keep & 0;", "not zeroed"),
    ],
)
def test_a_seeded_fault_in_the_c_is_seen(old, new, complaint, tmp_path):
    with pytest.raises(CheckError, match=complaint):
        check_curve(*edited(tmp_path, ".c", old, new))


def test_both_fields_are_proved_as_the_file_has_them(tmp_path):
    folder = write(built("longer", "arm-thumb2").files, tmp_path)
    prove_directory(folder)
    manifest = Manifest.load(folder / FILE_NAME)
    assert manifest.companion.kernels["mul"].proved and not manifest.has_stale_proof(folder)
    edited(tmp_path, ".S", "    .purgem", "#define mul orr\n#define umull smull\n#define adds subs\n    .purgem")
    with pytest.raises(CheckError, match="another part changes the code of f_scalar_"):
        prove_directory(folder)
    edited(tmp_path, ".S", "    sbc", "    adc")
    for judge in (prove_directory, check_directory):
        with pytest.raises(CheckError, match=rf"{folder}/f\.S\b.*f_scalar_"):
            judge(folder)


@pytest.mark.parametrize("name", ["longer", slow_if(True, "cofactor"), slow_if(True, "edwards")])
def test_sanitizers_find_nothing_in_the_parsers(name, tmp_path):
    need("gcc")
    flags = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-I."]
    run(
        "gcc", *flags, ROOT / "tests" / "schemes" / "curve_fuzzer.c", "f.c", cwd=write(built(name, "c").files, tmp_path)
    )
    run(tmp_path / "a.out")


@pytest.mark.slow
def test_a_user_s_hash(tmp_path):
    (tmp_path / "hash.c").write_text(OWN_HASH)
    f = Library(built("longer", "c"), "-DFPGEN_OWN_HASH", tmp_path / "hash.c", "-Wl,--no-as-needed", "-lcrypto")
    assert f.sign(b"\0\7", b"abc") == f.scheme.sign(b"\0\7", b"abc")


def test_an_ignored_result_warns(tmp_path):
    need("gcc")
    program = '#include "f.h"\nvoid g(const uint8_t *x) { f_verify(x, x, x, 1); }\n'
    write(built("longer", "c").files | {"g.c": program}, tmp_path)
    assert "unused-result" in run("gcc", "-c", "g.c", cwd=tmp_path).stderr
