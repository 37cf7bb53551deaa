"""A class's name has one meaning in the whole package."""

import re
from collections import Counter

from tests.places import ROOT


def test_no_two_public_classes_share_a_name():
    texts = (path.read_text() for path in (ROOT / "fpgen").rglob("*.py"))
    counts = Counter(name for text in texts for name in re.findall(r"^class ([A-Z]\w*)", text, re.M))
    assert len(counts) > 100 and [name for name, count in counts.items() if count > 1] == []
