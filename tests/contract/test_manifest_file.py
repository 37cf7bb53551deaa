import json

import pytest

from fpgen.base.errors import InputError
from fpgen.contract.manifest import Manifest
from fpgen.judge.check.survey import survey

DOCUMENT = {
    **{"format": 1, "name": "f", "target": "arm-thumb2", "prime": "0x7", "limb_bits": 32, "limbs": 1},
    **{"radix": "0x100000000", "bound": "0xe", "wide_bound": "0x700000000", "spec": {}, "files": {}},
    "kernels": {"mul": {"symbol": "f_mul", "bytes": 2, "stack": 0, "cycles": 3, "proved": False}},
}


def written(tmp_path, document):
    path = tmp_path / "manifest.json"
    path.write_text(document if isinstance(document, str) else json.dumps(document))
    return path


def test_unknown_keys_survive_a_rewrite(tmp_path):
    path = written(tmp_path, DOCUMENT | {"note": [1], "kernels": {"mul": DOCUMENT["kernels"]["mul"] | {"by": "me"}}})
    manifest = Manifest.load(path)
    manifest.kernels["mul"].proved = True
    manifest.save(path)
    again = json.loads(path.read_text())
    assert (again["note"], again["bound"]) == ([1], "0xe")
    assert again["kernels"]["mul"] == DOCUMENT["kernels"]["mul"] | {"by": "me", "proved": True}
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "format 1, not 2"),
        ({"name": "../f"}, "not a C identifier"),
        ({"target": "z80"}, "not one of"),
        ({"limbs": "1"}, "Expected `int`, got `str` - at `..limbs`"),
        ({"limbs": 10**9}, "number of limbs"),
        ({"prime": "7"}, "0x"),
        ({"bound": "0x0"}, "at least the prime"),
        ({"wide_bound": "0xa9"}, "must exceed"),
        ({"radix": "0x7"}, "power of two"),
        ({"kernels": {}}, "no kernel"),
        ({"kernels": {"add": DOCUMENT["kernels"]["mul"]}}, "must be f_add"),
        ({"kernels": {"cube": DOCUMENT["kernels"]["mul"]}}, "not a kernel"),
    ],
)
def test_a_manifest_that_promises_nothing_is_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=f"manifest.json: .*{message}"):
        Manifest.load(written(tmp_path, DOCUMENT | change))


@pytest.mark.parametrize(
    ("text", "message"), [("{\n,", ":2: not JSON"), ("[]", "Expected `object`"), ("{}", "missing")]
)
def test_a_damaged_file_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        Manifest.load(written(tmp_path, text))


def test_the_manifest_of_another_tool_is_passed_over(tmp_path):
    written(tmp_path, "{}")
    with pytest.raises(InputError, match="no generated manifest"):
        survey(tmp_path)
