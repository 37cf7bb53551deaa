"""The `.S` file: each kernel's instructions and comments, inside its target's template."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import jinja2

from fpgen.backends.asm import Target
from fpgen.backends.asm.mir.instructions import NOTE, Insn, Value
from fpgen.backends.asm.mir.notes import ClaimNote, Loaded, Remark, StepTitle
from fpgen.backends.asm.target import WrittenRoutine, address_of
from fpgen.backends.asm.x86_64.listing import frame_values
from fpgen.backends.emit.claims import claim_texts, value_text
from fpgen.backends.lanes import LaneRoutine
from fpgen.backends.search import Kernel
from fpgen.base.resources import TEMPLATES
from fpgen.compiler.field import Field
from fpgen.compiler.ir import ops
from fpgen.contract.kernels import ArgumentKind
from fpgen.contract.machines.x86_64 import FALLBACK
from fpgen.spec import Job

_COMMENT_COLUMN = 40
_INDENT = "    "


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def render_assembly(
    job: Job,
    field: Field,
    target: Target,
    kernels: list[Kernel],
    public: set[str],
    banner: str,
    lanes: Sequence[LaneRoutine] = (),
    fallback: tuple[Target, list[Kernel]] | None = None,
) -> str:
    """Kernels that are not `public` are there only because others call them. `fallback` has them all again."""
    described = _described(job.name, field, target, kernels, public)
    other_prefix = fallback and job.name + FALLBACK
    if fallback:
        others = _described(job.name + FALLBACK, field, *fallback, set())
        by_symbol = {kernel["symbol"]: kernel for kernel in (*described, *others)}
        for own, other in ((f"{job.name}_{name}", f"{other_prefix}_{name}") for name in public):
            by_symbol[own]["falls_back_on"], by_symbol[other]["stands_in_for"] = other, own
        described += others
    described += [_lane_kernel(job.name, routine) for routine in lanes]
    template = _templates().get_template(f"{target.chip.isa.family}/field.S.j2")
    drivers = [one.routine for one in kernels if isinstance(one.routine, WrittenRoutine)]
    values = {"job": job, "field": field, "has_drivers": bool(drivers)}
    text = template.render(banner=banner, kernels=described, fallback=other_prefix, **values)
    for one in dict.fromkeys(one for driver in drivers for one in driver.tables):
        template = _templates().get_template(f"{target.chip.isa.family}/table.S.j2")
        text += "\n" + template.render(table=one, symbol=f"{job.name}_{one.name}", **values)
    return text


def _described(
    prefix: str, field: Field, target: Target, kernels: list[Kernel], public: set[str]
) -> list[dict[str, Any]]:
    """What the template needs of each kernel."""
    called = {callee for kernel in kernels for callee in kernel.routine.calls}
    described = []
    for kernel in kernels:
        symbol = f"{prefix}_{kernel.name}"
        routine = kernel.routine
        if isinstance(routine, WrittenRoutine):
            body, frame = routine.lines, routine.framing
        else:
            listing = target.listing(routine, prefix, symbol)
            body = [line for insn, text in zip(routine.insns, listing.lines) for line in _lines(insn, text, field)]
            frame = listing.frame
        described.append(
            {
                "symbol": symbol,
                "is_public": kernel.name in public,
                "is_called": kernel.name in called,
                "heading": _heading(symbol, kernel, field, target),
                "body": "\n".join(body),
                **frame,
            }
        )
    return described


def _lane_kernel(prefix: str, routine: LaneRoutine) -> dict[str, Any]:
    symbol, signature, frame = f"{prefix}_{routine.name}", routine.kernel.signature, routine.frame
    heading = [
        f"{symbol}({', '.join(argument.name for argument in signature.arguments)}): {signature.summary}",
        "In eight lanes, with AVX-512 IFMA. The words that share a name are the limbs of one number, of 52 bits each.",
        f"{routine.products} multiplications, {routine.cycles} modelled cycles, {frame.stack} bytes of stack.",
    ]
    body = [_named(_INDENT + text, [name] if name else []) for text, name in routine.lines]
    return {
        "symbol": symbol,
        "is_public": True,
        "is_called": False,
        "heading": heading,
        "body": "\n".join(body),
        "vector_saves": frame.saves,
        **frame_values(frame.registers, [], frame.size, routine.constants),
    }


def _heading(symbol: str, kernel: Kernel, field: Field, target: Target) -> list[str]:
    signature, bound = kernel.signature, "2p" if field.is_lazy else "p"
    meanings = {
        ArgumentKind.WIDE: f"{2 * field.words} words, below wide_bound",
        ArgumentKind.FLAG: "an unsigned",
        ArgumentKind.SCALAR: "little-endian bytes",
        ArgumentKind.SMALL: "a uint32_t",
    }
    places = target.chip.isa.abi.places(argument.is_pointer for argument in signature.arguments)
    arguments = []
    for argument, place in zip(signature.arguments, places):
        several = f"{argument.parts} elements of {field.words} words, each below {bound}"
        meaning = meanings.get(argument.kind, several if argument.parts > 1 else f"{field.words} words, below {bound}")
        meaning = f"{argument.limbs} limbs" if argument.limbs else meaning
        arguments.append(f"  {argument.name} {f'in {place}' if isinstance(place, str) else 'on the stack'}: {meaning}")
    return [
        f"{symbol}({', '.join(argument.name for argument in signature.arguments)}): {signature.summary}",
        *arguments,
        f"{kernel.products} limb products, {kernel.cycles} modelled cycles, {kernel.stack} bytes of stack.",
        *(f"  {choice}: {option}" for choice, option in kernel.choices.items()),
    ]


def _lines(insn: Insn, text: str, field: Field) -> list[str]:
    if insn.op is NOTE:
        return _note(insn.note, field)
    lines = [line if line.startswith("#") else _INDENT + line for line in text.split("\n") if line]
    if lines and any(value.name for value in insn.values):
        lines[-1] = _named(lines[-1], list(map(_name, insn.values)))
    return lines


def _named(line: str, names: list[str]) -> str:
    return f"{line:{_COMMENT_COLUMN - 1}} /* {', '.join(names)} */" if names else line


def _name(value: Value) -> str:
    return "{}[{}]".format(*value.name) if value.name else "_"


def _note(note: object, field: Field) -> list[str]:
    if isinstance(note, ClaimNote) and isinstance(note.op, ops.Result):
        return [f"{_INDENT}/* value: {value_text(note, field)} */"]
    if isinstance(note, ClaimNote):
        return [f"{_INDENT}/* claim: {text} */" for text in claim_texts(note, field)]
    if isinstance(note, Loaded):
        base, offset = note.place
        place = f"&{base.points_to}+{offset}" if isinstance(base, Value) else f"sp+{address_of(note.place, 'sp')[1]}"
        return [f"{_INDENT}/* load: {note.name}[0:{note.length}] = {place} */"]
    if isinstance(note, StepTitle):
        return ["", f"{_INDENT}/* step: {note.text} */"]
    if isinstance(note, Remark):
        return [f"{_INDENT}/* {note.text}. */"]
    return ["", f"{_INDENT}/* {note}. */"]
