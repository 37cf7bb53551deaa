"""What a program's driver leaves must be what its text gives, as the same expressions."""

from collections.abc import Callable

from fpgen.contract.formula.interpreter import after_prelude
from fpgen.contract.kernels import ArgumentKind
from fpgen.contract.manifest import Manifest
from fpgen.judge.prove.programs.bits import FALSE, Booleans, Literal
from fpgen.judge.prove.programs.calls import Calls
from fpgen.judge.prove.programs.contracts import Contract
from fpgen.judge.prove.programs.elements import Expressions, Value
from fpgen.judge.prove.symbolic.memory import Content, MemoryArray, Pointer
from fpgen.judge.prove.symbolic.run import Runner, place_arguments, run_to_return
from fpgen.judge.prove.symbolic.terms import Terms, Unproved

_WIDEST = 64  # more than the bits of a flag argument, and few enough that a long loop stays quick


def prove_program(
    name: str, manifest: Manifest, runner: Runner, contract_at: Callable[[int], Contract | None]
) -> list[tuple[str, int, bool]]:
    """With its arrays apart. It gives the accesses to them, in order."""
    signature, procedure, terms = manifest.signature(name), manifest.meaning(name).procedure, Terms()
    definition, bits = procedure.definition, Booleans(_WIDEST)
    ring = Expressions(manifest.prime, procedure.nonresidue, definition.degree, terms, bits)
    calls, (cpu, entry) = Calls(manifest, signature, ring, contract_at), runner.start(name, terms)
    cpu.leave_peripherals_to_callees()
    inputs: dict[str, Value | Literal] = {one: ring.expression("input", one) for one in definition.input_names}
    layouts = {array.name: array.elements for array in (*definition.outs, *definition.inouts, *definition.ins)}
    values: list[Content] = []
    for argument in signature.arguments:
        if argument.kind is ArgumentKind.FLAG:
            width = min(cpu.word_bits, 32)
            values.append(terms.free(("flag argument", argument.name), cpu.register_bits))
            inputs[argument.name] = bits.any_of(bits.of(cpu.data(values[-1], width), width))
            continue
        if argument.kind is ArgumentKind.SCALAR:
            array = MemoryArray(argument.scalar_bytes, writable=False, is_bytes=True)
            array.cells.update(
                {offset: terms.free(("scalar", argument.name, offset), 8) for offset in range(array.size)}
            )
        else:
            array = MemoryArray(argument.elements * manifest.element_bytes, argument.written)
            elements = [ring.expression("input", one) for one in layouts[argument.name] if argument.read]
            words = [word for element in elements for word in calls.words(cpu, element)]
            array.cells.update(zip(range(0, array.size, cpu.word_bytes), words))
        cpu.memory.arrays[argument.name] = array
        values.append(Pointer(argument.name))
    place_arguments(cpu, values)
    run_to_return(cpu, entry, calls)
    due = after_prelude(procedure, ring).call(inputs)
    size = definition.degree * manifest.element_bytes
    for layout in (*definition.outs, *definition.inouts):
        cells = cpu.memory.arrays[layout.name].cells
        for index, element in enumerate(layout.elements):
            left = [cells.get(offset) for offset in range(index * size, (index + 1) * size, cpu.word_bytes)]
            if calls.value_of(cpu, left) != due[element]:
                raise Unproved(f"{element} is not shown to be what the program gives")
    if definition.returns:
        returned = bits.of(cpu.data(cpu.registers[cpu.convention.result], cpu.word_bits), cpu.word_bits)
        if returned != [due[definition.returns], *[FALSE] * (cpu.word_bits - 1)]:
            raise Unproved(f"what it returns is not shown to be {definition.returns}")
    return cpu.memory.accesses
