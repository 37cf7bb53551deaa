"""The targets are found by their records, so that adding one needs no list here."""

import re

from fpgen.base.resources import PACKAGE
from fpgen.contract.machines import ISAS, c


def test_no_target_knows_another():
    families = {isa.family.replace("-", "_") for isa in ISAS.values()} - {c.NAME}
    for family in families:
        text = "".join(path.read_text() for path in (PACKAGE / "backends" / "asm" / family).glob("*.py"))
        assert set(re.findall(r"fpgen\.backends\.asm\.(\w+)", text)) & families == {family}
