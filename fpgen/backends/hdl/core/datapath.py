"""A whole core as one circuit: units, registers and selections, under the program's control signals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from fpgen.backends.hdl import netlist
from fpgen.backends.hdl.core.ladder import BLIND_BITS, SECRET_BITS, Ladder
from fpgen.backends.hdl.core.overlap import Pool
from fpgen.backends.hdl.core.routines import Routines, routines_of
from fpgen.backends.hdl.core.routing import Inlet, Origin, Register, Routing, name_of, route
from fpgen.backends.hdl.core.sequencer import build_sequencer
from fpgen.backends.hdl.core.tasks import Constant, FlagTree, UnitKind
from fpgen.backends.hdl.core.timetable import Given, Timetable, Unit, plan
from fpgen.backends.hdl.linear import Factors, build_linear, build_reducer
from fpgen.backends.hdl.multiplier import Multiplier, build_multiplier
from fpgen.backends.hdl.netlist import Circuit, Signal, bitwise, inverted, masked
from fpgen.backends.hdl.reduction import Modulus
from fpgen.backends.hdl.tiling import DspBlock

_CONTROL_DELAY = 2  # edges: one takes `start`, and one moves a word from the table to the control signals


@dataclass(frozen=True)
class LadderCore:
    ladder: Ladder
    has_fault_check: bool
    circuit: Circuit
    cycles: int  # edges, from the one that takes `start` to the one that raises `done`, both counted
    multiplier: Multiplier
    units: Mapping[UnitKind, Circuit]
    modes: Mapping[UnitKind, list[Factors]]
    timetable: Timetable


def build_core(
    ladder: Ladder, block: DspBlock, karatsuba: int | None = None, has_fault_check: bool = False
) -> LadderCore:
    routines, modulus = routines_of(ladder), Modulus(ladder.prime)
    name, width = f"{ladder.name}_core", modulus.k + ladder.spare_bits
    multiplier = build_multiplier(f"{name}_multiply", modulus, block, karatsuba, width)
    units: dict[UnitKind, Circuit] = {"multiply": multiplier.circuit}
    modes: dict[UnitKind, list[Factors]] = {}
    for task in (task for task in routines.tasks if task.factors):
        modes[task.unit] = sorted({*modes.get(task.unit, ()), task.factors}, reverse=True)
    units |= {kind: build_linear(f"{name}_{kind}", modulus, width, each) for kind, each in modes.items()}
    units["reduce"] = build_reducer(f"{name}_reduce", modulus, width)
    pools = {kind: Pool(ladder.sum_units if kind == "sum" else 1, unit.latency) for kind, unit in units.items()}

    timetable = plan(routines, ladder.jobs, pools)
    routing = route(timetable, modes)
    wiring = _Wiring(ladder, routines, has_fault_check, units, routing, timetable.period)
    circuit = Circuit(name, ladder.title, wiring.inputs, wiring.outputs())
    cycles = len(routing.words) + _CONTROL_DELAY
    return LadderCore(ladder, has_fault_check, circuit, cycles, multiplier, units, modes, timetable)


class _Wiring:
    def __init__(
        self,
        ladder: Ladder,
        routines: Routines,
        has_fault_check: bool,
        units: Mapping[UnitKind, Circuit],
        routing: Routing,
        period: int,
    ) -> None:
        self._ladder, self._routines, self._has_fault_check, self._routing = ladder, routines, has_fault_check, routing
        widths = {"secret": ladder.jobs * SECRET_BITS, "peer": ladder.jobs * ladder.key_bits, "blind": BLIND_BITS}
        self.inputs = [netlist.port(name, width) for name, width in ({"rst": 1, "start": 1} | widths).items()]
        reset, start, secret, peer, blind = self.inputs
        self._clear = bitwise("or", reset, start)
        self._runs = inverted(self._clear)
        self._fields = build_sequencer(routing.words, period, start, reset).fields
        places = [0 if has_fault_check else job for job in range(ladder.jobs)]
        keys = [peer.part(place * ladder.key_bits, ladder.key_bits) for place in places]
        self._jobs = [ladder.decode(job, key, blind) for job, key in enumerate(keys)]
        self._flags = [
            self._flag(job, secret.part(place * SECRET_BITS, SECRET_BITS)) for job, place in enumerate(places)
        ]

        used = sorted({inlet.unit for inlet in routing.fetched})
        self._results = {unit: netlist.open_instance(units[unit.kind], name_of(unit)) for unit in used}
        self._kept = {
            register: netlist.register(
                self._results[register.unit], name_of(register), self._control(f"{name_of(register)}_write")
            )
            for register in routing.registers
        }
        for unit, result in self._results.items():
            operands = [
                self._control(f"{name_of(unit)}_mode") if port.label == "mode" else self._inlet(Inlet(unit, number))
                for number, port in enumerate(units[unit.kind].inputs)
            ]
            ports = units[unit.kind].inputs
            netlist.connect(result, *(netlist.widened(signal, port.width) for signal, port in zip(operands, ports)))

    def outputs(self) -> dict[str, Signal]:
        """A result shows only once its job is known to be good."""
        ladder, finish = self._ladder, self._action("finish")
        reduced = self._results[Unit("reduce", 0)]
        is_zero = netlist.is_zero(reduced)
        keys, refusals = [], []
        for job, decoded in enumerate(self._jobs):
            writes = [self._control(f"job{job}_result{index}") for index in range(ladder.elements)]
            elements = [netlist.register(reduced, f"job{job}_element", write) for write in writes]
            keys.append(netlist.joined(*(netlist.widened(element, ladder.element_bits) for element in elements)))
            refusals.append(bitwise("or", self._condition(job, self._routines.is_refused, is_zero), *decoded.malformed))
        if self._has_fault_check:
            refusals = [bitwise("or", *refusals, inverted(netlist.is_zero(bitwise("xor", *keys))))]
        shown = [
            masked(key, self._latch(bitwise("and", finish, inverted(refused)), "accepted"))
            for key, refused in zip(keys, refusals)
        ]
        return {
            "done": netlist.register(masked(finish, self._runs), "done"),
            "failed": self._latch(bitwise("and", finish, bitwise("or", *refusals)), "failed"),
            "result": netlist.widened(netlist.joined(*shown), ladder.jobs * ladder.key_bits),
        }

    def _condition(self, job: int, flag: FlagTree, is_zero: Signal) -> Signal:
        if flag.operands:
            operands = [self._condition(job, operand, is_zero) for operand in flag.operands]
            return bitwise(flag.kind, *operands)  # type: ignore[arg-type]
        if flag.kind == "truth":
            return netlist.constant(flag.number)
        name = f"job{job}_is_zero{flag.number}"
        return netlist.register(is_zero, f"{name}_kept", self._control(name))

    def _flag(self, job: int, secret: Signal) -> Signal:
        swaps, advance = _side_by_side(self._routines.flags, secret), self._action(f"job{job}_next_flag")
        step = netlist.open_register(netlist.width_of(swaps.width - 1), f"job{job}_step")
        following = netlist.add(step, netlist.constant(1), width=step.width)
        netlist.connect(step, masked(following, self._runs), bitwise("or", advance, self._clear))
        return netlist.register(netlist.bit_at(swaps, step), f"job{job}_flag", advance)

    def _inlet(self, inlet: Inlet) -> Signal:
        name = name_of(inlet)
        origins = [self._origin(origin) for origin in self._routing.fetched[inlet]]
        fetched = netlist.register(netlist.choice(self._control(f"{name}_fetch"), origins), f"{name}_fetched")
        forwarded = [self._origin(origin) if origin else fetched for origin in self._routing.forwarded[inlet]]
        return netlist.choice(self._control(f"{name}_forward"), forwarded, name)

    def _origin(self, origin: Origin) -> Signal:
        if isinstance(origin, Constant):
            return netlist.constant(origin.value)
        if isinstance(origin, Given):
            return self._jobs[origin.job].elements[origin.argument.name]
        return self._kept[origin] if isinstance(origin, Register) else self._results[origin]

    def _control(self, name: str) -> Signal:
        value = self._fields.get(name, netlist.constant(0))
        if toggle := self._fields.get(f"{name}_toggle"):
            job = self._fields.get(f"{name}_job")
            flag = netlist.choice(job, self._flags) if job else self._flags[0]
            width = max(value.width, toggle.width)
            value = bitwise("xor", netlist.widened(value, width), netlist.widened(masked(toggle, flag), width))
        return netlist.register(value, name)

    def _action(self, name: str) -> Signal:
        """A control signal that a run which was cut short must not leave behind."""
        return netlist.register(masked(self._fields[name], self._runs), name)

    def _latch(self, event: Signal, label: str) -> Signal:
        """1 from the event until the next start or reset."""
        latch = netlist.open_register(1, label)
        netlist.connect(latch, masked(bitwise("or", latch, event), self._runs))
        return latch


def _side_by_side(flags: Sequence[FlagTree], secret: Signal) -> Signal:
    """One bit for each flag, the first lowest. Each is an exclusive or of bits, so one wide gate gives all."""

    def leaves(flag: FlagTree) -> list[netlist.SignalPart]:
        if flag.kind == "xor":
            return [leaf for operand in flag.operands for leaf in leaves(operand)]
        assert flag.kind in ("bit", "truth")
        return [
            netlist.SignalPart(secret, flag.number, 1)
            if flag.kind == "bit"
            else netlist.whole(netlist.constant(flag.number))
        ]

    rows = zip_longest(*map(leaves, flags), fillvalue=netlist.zeros(1))
    return bitwise("xor", *map(netlist.wires, rows))
