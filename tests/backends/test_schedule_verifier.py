"""The pass that follows a finished routine refuses each kind of scheduling fault."""

import pytest

from fpgen.backends.asm.mir.instructions import CARRY, LOAD, STORE, Address
from fpgen.backends.asm.schedule.verify import verify
from fpgen.backends.asm_compiler import scheduler_for
from fpgen.base.errors import CheckError
from fpgen.compiler.ir import Choices
from fpgen.spec import spec_from_mapping


def first(insns, test):
    return next(index for index, insn in enumerate(insns) if test(insn))


def drop_a_load(insns):
    del insns[first(insns, lambda insn: insn.op is LOAD)]


def drop_a_result(insns):
    del insns[first(insns, lambda insn: insn.op is STORE and insn.address)]


def break_a_carry_chain(insns):
    index = first(insns, lambda insn: insn.op.reads & CARRY and insn.op.writes)
    insns.insert(index, insns[index])


def store_too_soon(insns):
    """To the top word, which the inputs still need."""
    store = insns[first(insns, lambda insn: insn.op is STORE and insn.address)]
    load = insns[first(insns, lambda insn: insn.op is LOAD and isinstance(insn.operands[0], Address))]
    pointer = insns[0].results[0]
    insns.insert(1, type(store)(STORE, operands=[pointer, Address(pointer, load.operands[0].offset)]))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (drop_a_load, "wrong word"),
        (drop_a_result, "does not get its result"),
        (break_a_carry_chain, "stale flags"),
        (store_too_soon, "wrong word"),
    ],
)
@pytest.mark.parametrize("target", ["arm-thumb2", "x86_64"])
def test_a_seeded_fault_is_found(target, fault, message):
    scheduler = scheduler_for(spec_from_mapping({"prime": "2^192 - 237", "reduction": "montgomery"}).job(target))
    routine, word_bytes = scheduler.candidate("sub", Choices()).routine, scheduler.field.word_bits // 8
    verify(routine.insns, routine.lowered, word_bytes)
    fault(routine.insns)
    with pytest.raises(CheckError, match=message):
        verify(routine.insns, routine.lowered, word_bytes)
