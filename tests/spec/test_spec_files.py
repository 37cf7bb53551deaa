import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from fpgen.base.errors import InputError
from fpgen.base.resources import SPECS
from fpgen.contract.kernels import KERNELS
from fpgen.contract.machines import ISAS
from fpgen.spec import TARGETS, bundled_names, load_spec, spec_from_mapping, spec_from_prime
from fpgen.spec.settings import KEYS, RANGES, REDUCTIONS, TARGET_KEYS

SCHEMA = json.loads((Path(__file__).resolve().parents[2] / "docs" / "spec.schema.json").read_text())
CLEAN = """\
name: mine
prime: 2^x·3^y - 1
where: {x: 216, y: 137}
range: lazy
karatsuba: auto
targets:
  arm-thumb2: {cpu: cortex-m4f}
  msp430x:
    limb_bits: 16
    karatsuba: 1
    multiplier_base: 0x130
"""
BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 9)}]\n" for old, new in zip("abcdefgh", "bcdefghi")
)


def load(tmp_path, content, file="my.yaml"):
    path = tmp_path / file
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_spec(path)


def jobs(spec):
    return [spec.job(target) for target in spec.targets]


def test_targets_override_the_specs_keys(tmp_path):
    spec = load(tmp_path, CLEAN)
    arm, msp = jobs(spec)
    assert (arm.cpu, arm.karatsuba, arm.range, arm.expression) == ("cortex-m4f", None, "lazy", "2^216*3^137 - 1")
    assert (msp.limb_bits, msp.karatsuba, msp.multiplier_base) == (16, 1, 0x130)
    assert (spec.job("x86_64").cpu, spec.job("arm-thumb2", "Cortex-M4").cpu) == ("any", "cortex-m4")
    assert spec.locate("karatsuba", "msp430x").endswith("my.yaml:10")
    assert spec.locate("karatsuba", "aarch64").endswith("my.yaml:5")
    for job in (arm, msp):
        assert jobs(spec_from_mapping(job.as_spec())) == [job]
        jsonschema.validate(job.as_spec(), SCHEMA)


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(codec) for codec in ("utf-8-sig", "utf-16")),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        CLEAN.replace("2^x·3^y", "2^X·3^Y"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("    ", "\t\t").replace("  ", "\t"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace("216", '"216"').replace("16\n", "'16'\n").replace("137", "0137"),
        CLEAN.upper().replace("MINE", "mine"),
        CLEAN.replace("lazy", "“lazy”").replace("limb_bits", "Limb-Bits"),
        CLEAN.replace("2^x·3^y - 1", "|\n  2^x·3^y\n  - 1"),
        CLEAN.replace("y: 137", "y: x - 79").replace("  arm", "- arm").replace("  msp", "- msp").replace("    ", "   "),
        CLEAN.replace("karatsuba: 1", "<<: &shared {karatsuba: 1, limb_bits: 32}"),
        f"# yaml-language-server: $schema=spec.schema.json\n---\n{CLEAN}...\n",
        f"```yaml\n{CLEAN}```\n",
        json.dumps(yaml.safe_load(CLEAN), indent="\t"),
    ],
    ids=range(17),
)
def test_other_ways_to_save_a_spec_give_the_same_jobs(content, tmp_path):
    assert jobs(load(tmp_path, content)) == jobs(load(tmp_path, CLEAN))


@pytest.mark.parametrize(
    ("content", "line", "message"),
    [
        ("prime: 2^250·3^159", 1, "is `- 1` missing"),
        ("name: a\nprime: 2^67 - 1", 2, "composite"),
        ("prime: 3215031751", 1, "151 divides it"),
        ("prime: 2", 1, "odd prime"),
        ("prime: -7", 1, "odd prime"),
        ("prime: 2^4253 - 1", 1, "too large"),
        ("prime: 2^1279 - 1\ntargets: [msp430x]", 1, "72,000 bytes"),
        ("prime: 2^521 - 1\ntargets: {msp430x: {limb_bits: 16}}", 1, "limb_bits: 32"),
        ("prime: 2^2^2^99", 1, "65,536 bits"),
        ("prime: 0755", 1, "5 divides it"),
        ("prime:", 1, "no value"),
        ("prime: [7]", 1, "one value"),
        ("range: lazy", 1, "`prime` is missing"),
        ("prime:7", 1, "a YAML mapping"),
        ("prime: 7\nreducton: auto", 2, "did you mean 'reduction'"),
        ("prime: 7\nPrime: 11", 2, "repeated"),
        ("prime: 7\ntargets:\n  - aarch64\n  - arm-thumbb2", 4, "did you mean 'arm-thumb2'"),
        ("prime: 7\ntargets: [cortex-m4]", 2, "did you mean 'arm-thumb2'"),
        ("prime: 7\ntargets: [x86_64, x86_64]", 2, "repeated"),
        ("prime: 7\ntargets: {x86_64: adx}", 2, "must be a mapping"),
        ("prime: 7\ntargets:\n  x86_64:\n    cpu: cortex-m4", 4, "belongs to the target arm-thumb2"),
        ("prime: 7\ntargets:\n  arm-thumb2:\n    limb_bits: 64", 4, "cannot have 64-bit limbs"),
        ("prime: 7\ntargets: {msp430x: {multiplier_base: 0x130}}", 2, "limb_bits: 16"),
        ("prime: 7\nkaratsuba: 4", 2, "0 to 3"),
        ("prime: 7\nkaratsuba: yes", 2, "0 to 3"),
        ("prime: 7\nreduction: barret", 2, "did you mean 'barrett'"),
        ("prime: 13\nkernels: [fp2_mul]\ntargets: x86_64", 2, "3 mod 4"),
        ("prime: 7\nkernels:\n- add\n- mull", 4, "did you mean 'mul'"),
        ("prime: x\nwhere: {x:7}", 2, "space after the colon"),
        ("prime: x\nwhere:\n  x: 7\n  x: 11", 4, "repeated"),
        ("prime: 7\nname: ../../up", 2, "not a C identifier"),
        ('prime: 7\nname: "a*/\\nb"', 2, "not a C identifier"),
        ("prime: 7\nname: class", 2, "keyword"),
        (f"prime: 7\nname: {'a' * 65}", 2, "longer than 64"),
        ("prime: 7\n range: lazy", 2, "not valid YAML"),
        ("prime: 7\n\x1b[2J", 2, "control character"),
        ("prime: 7\n---\nprime: 11", 3, "second YAML document"),
        ("prime: !!python/object/apply:os.getpid []", 1, "no YAML tags"),
        ("prime: &a [*a]", 1, "alias"),
        (BOMB, 4, "aliases expanded"),
        ("prime: " + "[" * 100_000, 1, "nest"),
        ("prime: 7\n" + "#" * 1_000_000, None, "over 1 MB"),
        ("", None, "`prime` is missing"),
        (CLEAN.encode("cp1252"), 2, "the byte 0xb7 is not UTF-8"),
        ("prime: 7".encode("utf-16-le"), 1, "save it as UTF-8"),
        ("prime: 7".encode("utf-32"), 1, "save it as UTF-8"),
        ("prime: 7 # a\u2028range: lazy", 1, "LINE SEPARATOR, in column 13"),
        ("prime:\n  2^127\n  \u00ad 1", 3, "SOFT HYPHEN, in column 3"),
        ("prime: 2448 − 2224 − 1", 1, "write 2^448 - 2^224 - 1, or else 223"),
        ("prime: 5·2248 − 1", 1, "write 5*2^248 - 1"),
        ("prime: 2372·3239 − 1", 1, "write 2^372*3^239 - 1"),
        ("prime: 2255 − 19", 1, "write 2^255 - 19"),
        ("prime: 7\ncrate: {version: 1.0}", 2, "like 1.0.0"),
        ("prime: 7\ncrate: {license: 'a\"b'}", 2, "SPDX"),
        ("prime: 7\nname: math", 2, "standard header"),
        ("prime: 7\nname: Unistd", 2, "standard header"),
        ("prime: 7\ntargets:\n  aarch64:\n    range: lazy\n\tx86_64:", 5, "line 5 starts with a tab"),
    ],
    ids=range(57),
)
def test_a_bad_spec_gets_one_line_with_its_place(content, line, message, tmp_path):
    with pytest.raises(InputError) as error:
        load(tmp_path, content)
    text = str(error.value)
    assert text.startswith(f"{tmp_path / 'my.yaml'}{f':{line}' if line else ''}: ")
    assert message in text and ";" in text and text.isprintable()


@pytest.mark.parametrize(
    ("file", "name"), [("my-prime.v2.yaml", "my_prime_v2"), ("25519.yml", "p25519"), ("int.yaml", "int_field")]
)
def test_the_default_name_is_the_stem_made_an_identifier(file, name, tmp_path):
    assert load(tmp_path, "prime: 7", file).name == name


def test_a_later_key_is_stored_only_where_it_is_set(tmp_path):
    arm, x86 = jobs(load(tmp_path, "prime: 7\ntargets: {arm-thumb2: {Execute-Only: Yes}, x86_64: {execute_only: off}}"))
    assert (arm.execute_only, x86.execute_only) == (True, False)
    assert list(x86.as_spec()) == ["name", "prime", "range", "karatsuba", "reduction", "targets"]
    assert jobs(spec_from_mapping(arm.as_spec())) == [arm]
    jsonschema.validate(arm.as_spec(), SCHEMA)
    with pytest.raises(InputError, match=r"my\.yaml:2: .*use true or false"):
        load(tmp_path, "prime: 7\nexecute_only: maybe")


def test_a_bare_prime_gets_the_targets_that_it_fits():
    assert spec_from_prime("3").targets == TARGETS
    large = spec_from_prime("2^2203 - 1")
    assert (large.name, large.targets) == ("p2203", ("aarch64", "x86_64"))


def test_a_missing_spec_suggests_a_bundled_one(tmp_path):
    with pytest.raises(InputError, match="did you mean 'p751'"):
        load_spec("p-751")
    with pytest.raises(InputError, match="cannot read"):
        load_spec(tmp_path)


@pytest.mark.parametrize("name", ["p256_n", "secp224r1", "p512", "bn256", "ed25518", "bls12_381_r", "sqisign"])
def test_a_name_of_another_prime_gets_no_suggestion(name):
    with pytest.raises(InputError, match="use one of"):
        load_spec(name)


@pytest.mark.parametrize("line", ["cpu: cortex-m1", "cpu: cortex-a53", "kernels: [sqrt]", "targets: [x86]"])
def test_a_name_of_another_thing_gets_no_suggestion(line, tmp_path):
    with pytest.raises(InputError, match="use one of"):
        load(tmp_path, f"prime: 7\n{line}")


@pytest.mark.parametrize("start", ["prime: ", "Prime: \n    ", "prime: |\n    ", "prime: >-\n    "])
@pytest.mark.parametrize("gap", ["", "\n    ", "\r\n\t", "\n"])
def test_a_prime_as_openssl_prints_it(start, gap, tmp_path):
    spec = load(tmp_path, f"{start}00:7f:{'ff:' * 7}{gap}{'ff:' * 7}{gap}ff\nrange: lazy\n")
    assert spec.prime == 2**127 - 1
    assert spec.locate("range").endswith(f":{2 + (start + 2 * gap).count(chr(10))}")
    assert load(tmp_path, f"{start}00:00:10:03").prime == 0x1003  # 603, to a reader of YAML 1.1


def test_bundled_specs():
    sizes = dict(zip(("sqisign1", "sqisign3", "sqisign5", "p25519", "csidh512"), (251, 383, 505, 255, 511)))
    sizes |= {"secp256k1": 256, "bls12_381": 381, "bn254": 254, "m127": 127}
    canonical = {"p256", "p384", "p521", "secp256k1", "bls12_381", "bn254"}
    sizes |= {"ed25519_scalar": 253, "bn254_scalar": 254, "bls12_381_scalar": 255, "bls12_377": 377}
    sizes |= {"p256_scalar": 256, "p384_scalar": 384, "p521_scalar": 521, "secp256k1_scalar": 256}
    canonical |= {"bls12_377", *(name for name in sizes if name.endswith("_scalar"))}
    assert len(bundled_names(".")) == 27
    for name in bundled_names("."):
        job = load_spec(name).job("msp430x")
        assert (job.name, job.prime.bit_length()) == (name, sizes.get(name) or int(name[1:]))
        assert job.range == ("canonical" if name in canonical else "lazy")
        jsonschema.validate(yaml.safe_load((SPECS / f"{name}.yaml").read_bytes()), SCHEMA)


def test_the_schema_knows_what_the_reader_knows():
    definitions = SCHEMA["properties"] | SCHEMA["definitions"]
    assert tuple(SCHEMA["properties"]) == KEYS and tuple(definitions["overrides"]["properties"]) == TARGET_KEYS
    assert (definitions["range"]["enum"], definitions["reduction"]["enum"]) == (list(RANGES), list(REDUCTIONS))
    assert definitions["kernels"]["items"]["enum"] == list(KERNELS)
    for target, limits in ISAS.items():
        choices = definitions["targets"]["properties"][target]["properties"]
        assert (choices["cpu"]["enum"], choices["limb_bits"]["enum"]) == (list(limits.cpus), list(limits.largest))
    jsonschema.validate(yaml.safe_load(CLEAN), SCHEMA)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(CLEAN.replace("cortex-m4f", "adx")), SCHEMA)
