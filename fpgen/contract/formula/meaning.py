"""What a definition means in one field. Each function raises FormulaError if it means nothing."""

from functools import lru_cache
from typing import NamedTuple

from fpgen.contract.formula.definition import Definition, FormulaError
from fpgen.contract.formula.graph import Formula
from fpgen.contract.formula.procedure import Procedure
from fpgen.contract.formula.straight_line import straight_line
from fpgen.contract.formula.survey import Survey, survey
from fpgen.contract.formula.translation import translate


class Meaning(NamedTuple):
    procedure: Procedure
    survey: Survey
    formula: Formula | None  # unless it is a program

    @property
    def is_program(self) -> bool:
        return self.formula is None


@lru_cache(maxsize=256)
def meaning_of(definition: Definition, prime: int, nonresidue: int | None) -> Meaning:
    """`nonresidue` is i^2, where the prime has been given an F_p^2."""
    definition.validate()
    if definition.over == "fp2" and nonresidue is None:
        raise FormulaError("it is over fp2, and -1 is a square mod p; set `nonresidue` to a number that is not")
    try:
        procedure = translate(definition, prime, nonresidue or 0)
    except RecursionError:
        raise FormulaError("brackets and formulas are nested over the limit; name the inner parts") from None
    return Meaning(procedure, survey(procedure), straight_line(procedure))


def parse(definition: Definition, prime: int, nonresidue: int | None) -> Formula:
    """For what takes only straight-line formulas."""
    if (formula := meaning_of(definition, prime, nonresidue).formula) is None:
        raise FormulaError(
            "it is a program: it loops, reads a scalar, computes a flag, or has a long power or a division"
        )
    return formula
