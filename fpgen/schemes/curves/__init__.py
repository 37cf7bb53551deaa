"""A curve's addition and scalar multiplication, as programs of its field."""

from dataclasses import replace
from typing import Any

from fpgen.contract.curve import EDWARDS, MONTGOMERY, Curve
from fpgen.spec import Job, spec_from_mapping


def with_curve_programs(job: Job) -> Job:
    assert job.curve
    keys = _ladder(job.curve) if job.curve.model == MONTGOMERY else _double_and_add(job.curve)
    own = spec_from_mapping({"prime": hex(job.prime), **keys}).job(job.target)
    inlined = [
        formula._replace(name={"plus": "curve_add", "times": "curve_mul"}[formula.name]) for formula in own.formulas
    ]
    return replace(job, formulas=(*job.formulas, *inlined))


def _ladder(curve: Curve) -> dict[str, Any]:
    bits = curve.prime.bit_length()
    body = f"""X, Z, X3, Z3 = 1, 0, u, 1
swap = false
for i = {bits - 1} downto 0:
  X, Z, X3, Z3 = montgomery_step(X, Z, X3, Z3, u, swap xor k[i])
  swap = k[i]
X, Z = select(swap, X3, X), select(swap, Z3, Z)"""
    ladder = {"out": {"r": ["X", "Z"]}, "in": ["u"], "scalars": {"k": bits}, "body": body}
    return {"constants": {"a24": f"({curve.a} + 2)/4"}, "formulas": {"times": ladder}}


def _double_and_add(curve: Curve) -> dict[str, Any]:
    is_edwards, bits = curve.model == EDWARDS, curve.order.bit_length()
    bits += -bits % 8 if is_edwards else 0
    letters, add = ("XYZT", "edwards_add") if is_edwards else ("XYZ", "complete_add")
    r, p, s = (", ".join(letter + index for letter in letters) for index in "012")
    body = f"""{r} = {"0, 1, 1, 0" if is_edwards else "0, 1, 0"}
for i = {bits - 1} downto 0:
  {r} = {add}({r}, {r})
  {s} = {add}({r}, {p})
  {r} = {", ".join(f"select(k[i], {letter}2, {letter}0)" for letter in letters)}"""
    times = {"out": {"r": r.split(", ")}, "in": {"p": p.split(", ")}, "scalars": {"k": bits}, "body": body}
    return {"constants": {"a": curve.a, "b": curve.b, "d": curve.d}, "formulas": {"plus": add, "times": times}}
