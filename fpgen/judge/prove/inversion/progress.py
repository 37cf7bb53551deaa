"""Follow an inversion through a driver's calls. Each word in its frame is tagged with what the routines made it.

This is where the facts of `contract.inversion` are used, and the bound on the number of divsteps.
"""

from collections.abc import Mapping
from itertools import combinations
from math import inf
from typing import NamedTuple

from fpgen.contract.formula import Pair
from fpgen.contract.inversion import UPDATES, BatchSlot, Kind, RunSlot, Sizes, divsteps_needed
from fpgen.contract.manifest import Manifest
from fpgen.contract.reference import may_be_same
from fpgen.judge.prove.programs.elements import Expressions, Value
from fpgen.judge.prove.symbolic.cpu import Cpu
from fpgen.judge.prove.symbolic.layout import LinkedAddress
from fpgen.judge.prove.symbolic.memory import STACK, Content, Pointer, Token
from fpgen.judge.prove.symbolic.terms import Unproved, ones

_TAG = "inversion"


class _Fact(NamedTuple):
    """What some words are, after this many divsteps."""

    role: str
    steps: int
    since: int = 0  # the steps before its batch, or before its run
    bits: float = inf  # how many of the lowest are right


class Progress:
    """d and e are within 2p of zero. Times the stored a, they are f and g times `_factor` and a power of 1/2."""

    def __init__(self, manifest: Manifest, ring: Expressions) -> None:
        self._manifest, self._ring, self._sizes = manifest, ring, Sizes(manifest.prime, manifest.limb_bits)
        self._operand: Value | None = None
        self._factor: int | None = None
        self._limb = manifest.limb_bits // 8

    def enter(self, cpu: Cpu, given: Mapping[str, Content], operand: Value) -> None:
        if self._operand is not None:
            raise Unproved("it starts a second inversion")
        self._require_apart("enter", given)
        self._operand = operand
        self._set(cpu, given["g"], 0, self._sizes.limbs, _Fact("g", 0))

    def call(self, cpu: Cpu, kind: Kind, given: Mapping[str, Content]) -> None:
        self._require_apart(kind, given)
        if kind == "pack":
            self._pack(cpu, given)
        elif kind == "divsteps":
            self._divsteps(cpu, given["run"])
        elif kind == "batch":
            self._batch(cpu, given["state"])
        elif kind in UPDATES:
            self._combine(cpu, given, kind)
        elif kind == "sign_row":
            self._set(cpu, given["row"], 0, 2, _Fact("sign", self._steps_of_low_bits(cpu, given["f"], 0, "f", 2)))
        else:
            self._merge(cpu, given["run"], kind)

    def reduced(self, cpu: Cpu, wide: Content, result: Content) -> Value:
        """What `redc` gives. Where a is 0 no step swaps, so d stays 0 mod p."""
        manifest, sizes, prime = self._manifest, self._sizes, self._manifest.prime
        if not (isinstance(wide, Pointer) and isinstance(result, Pointer) and wide.array == STACK != result.array):
            raise Unproved("it reduces something other than its own number, or to its own frame")
        steps = self._fact(cpu, wide, 0, sizes.limbs, "w").steps
        rest = self._words(cpu, wide, sizes.limbs, 2 * manifest.limbs - sizes.limbs)
        if sizes.limbs > 2 * manifest.limbs or any(word != 0 for word in rest):
            raise Unproved("the high words of w may not be zero")
        if self._operand is None or self._factor is None or 4 * prime > manifest.wide_bound:
            raise Unproved("w may not be below wide_bound")
        dropped = sizes.dropped(steps // sizes.batch_steps)
        factor = (self._factor * pow(manifest.radix**3 << dropped, -1, prime)) % prime
        return self._ring.arithmetic("multiply", Pair(factor, 0), self._ring.arithmetic("inverse", self._operand))

    def _require_apart(self, kind: Kind, given: Mapping[str, Content]) -> None:
        spans = []
        for argument in self._sizes.signature(kind).arguments:
            pointer, size = given[argument.name], self._manifest.array_bytes(argument)
            if isinstance(pointer, Pointer) and pointer.array == STACK:
                spans.append((argument, pointer.offset, pointer.offset + size))
            elif argument.name != "a" and (argument.written or not isinstance(pointer, LinkedAddress)):
                raise Unproved(f"{argument.name} is not in the driver's frame, nor a constant")
        for (one, start, stop), (other, first, last) in combinations(spans, 2):
            is_one = start == first and may_be_same(one, other)
            if (one.written or other.written) and start < last and first < stop and not is_one:
                raise Unproved(f"{one.name} and {other.name} overlap")

    def _offsets(self, cpu: Cpu, start: int, limbs: int) -> range:
        return range(start * self._limb, (start + limbs) * self._limb, cpu.word_bytes)

    def _set(self, cpu: Cpu, pointer: Content, start: int, limbs: int, fact: _Fact) -> None:
        for index, offset in enumerate(self._offsets(cpu, start, limbs)):
            cpu.memory.store(cpu.offset(pointer, offset), Token(_TAG, (fact, index)))

    def _words(self, cpu: Cpu, pointer: Content, start: int, limbs: int) -> list[Content]:
        return [cpu.memory.load(cpu.offset(pointer, offset)) for offset in self._offsets(cpu, start, limbs)]

    def _fact(self, cpu: Cpu, pointer: Content, start: int, limbs: int, *roles: str) -> _Fact:
        """Of words that have one of these roles."""
        words = self._words(cpu, pointer, start, limbs)
        fact: _Fact | None = None
        if isinstance(first := words[0], Token) and first.kind == _TAG and isinstance(first.content, tuple):
            fact = first.content[0]
            fact = fact if words == [Token(_TAG, (fact, index)) for index in range(len(words))] else None
        elif len(numbers := [word for word in words if isinstance(word, int)]) == len(words):
            fact = self._at_first(sum(word << (at * cpu.word_bits) for at, word in enumerate(numbers)), roles)
        if not fact or fact.role not in roles:
            raise Unproved(f"it is not given the inversion's {' or '.join(roles)} where that is due")
        return fact

    def _at_first(self, stored: int, roles: tuple[str, ...]) -> _Fact | None:
        number, prime = stored - self._sizes.bias, self._manifest.prime
        if roles == ("e",) and 0 <= number < prime and self._factor in (None, number):
            self._factor = number
            return _Fact("e", 0)
        due = {"f": prime, "d": prime, "2p less the bias": 2 * prime - self._sizes.bias}
        return next((_Fact(role, 0) for role in roles if due.get(role) == number), None)

    @staticmethod
    def _require(holds: bool) -> None:
        if not holds:
            raise Unproved("its operands are not of the same step")

    def _steps_of_low_bits(self, cpu: Cpu, pointer: Content, start: int, role: str, bits: int) -> int:
        """Of the lowest limb of f or g, in which this many bits must be right."""
        self._require(self._sizes.limbs > 1)  # so the bias is not in it
        lowest = [(self._manifest.prime >> (8 * at)) & ones(cpu.word_bits) for at in self._offsets(cpu, 0, 1)]
        if role == "f" and self._words(cpu, pointer, start, 1) == lowest:
            return 0
        if (fact := self._fact(cpu, pointer, start, 1, role)).bits < bits:
            raise Unproved(f"too few bits of {role} are left")
        return fact.steps

    def _pack(self, cpu: Cpu, given: Mapping[str, Content]) -> None:
        f, g = (self._steps_of_low_bits(cpu, given[name], 0, name, self._sizes.batch_steps) for name in "fg")
        self._require(f == g)
        self._keep(cpu, given["run"], f, f, has_next=True)

    def _keep(self, cpu: Cpu, run: Content, steps: int, since: int, has_next: bool) -> None:
        """All of `run` but the balance."""
        self._set(cpu, run, RunSlot.HALF_F, 2, _Fact("packed numbers" if has_next else "", steps, steps))
        self._set(cpu, run, RunSlot.LOW_F, 2, _Fact("low limbs" if has_next else "", steps, since))
        self._set(cpu, run, RunSlot.FF, 2, _Fact("first row", steps, since))
        self._set(cpu, run, RunSlot.GF, 2, _Fact("second row", steps, since))

    def _step_balance(self, cpu: Cpu, place: Content, since: int, steps: int) -> None:
        due = Token(_TAG, (_Fact("balance", since), 0)) if since else ones(cpu.word_bits)
        self._require(cpu.memory.load(place) == due)
        if steps + 1 >= 1 << (cpu.word_bits - 1):
            raise Unproved("the balance may outgrow its word")
        cpu.memory.store(place, Token(_TAG, (_Fact("balance", steps), 0)))

    def _divsteps(self, cpu: Cpu, run: Content) -> None:
        packed = self._fact(cpu, run, RunSlot.HALF_F, 2, "packed numbers")
        self._require(packed.steps == packed.since)
        self._words(cpu, run, 0, len(RunSlot))  # it may read them all
        self._step_balance(cpu, run, packed.steps, steps := packed.steps + self._sizes.run_steps)
        self._set(cpu, run, RunSlot.HALF_F, 2, packed._replace(steps=steps))

    def _batch(self, cpu: Cpu, state: Content) -> None:
        slots = (BatchSlot.F, "f"), (BatchSlot.G, "g")
        since, other = (self._steps_of_low_bits(cpu, state, *slot, self._sizes.batch_steps) for slot in slots)
        self._require(since == other)
        if self._words(cpu, state, BatchSlot.FF, 4) != [1, 0, 0, 1]:
            raise Unproved("its matrix does not start as the identity")
        self._step_balance(cpu, state, since, steps := since + self._sizes.batch_steps)
        for slot, role in ((BatchSlot.F, ""), (BatchSlot.FF, "first row"), (BatchSlot.GF, "second row")):
            self._set(cpu, state, slot, 2, _Fact(role, steps, since))

    def _merge(self, cpu: Cpu, run: Content, kind: Kind) -> None:
        """The low limbs start right in as many bits as a batch has steps."""
        roles = {
            RunSlot.HALF_F: "packed numbers",
            RunSlot.LOW_F: "low limbs",
            RunSlot.FF: "first row",
            RunSlot.GF: "second row",
        }
        packed, *others = (self._fact(cpu, run, slot, 2, role) for slot, role in roles.items())
        start, since = packed.since, packed.since if kind == "first_merge" else others[0].since
        self._require(packed.steps == start + self._sizes.run_steps and packed.steps <= since + self._sizes.batch_steps)
        self._require(all((one.steps, one.since) == (start, since) for one in others))
        cpu.memory.store(run, cpu.memory.load(run))  # it may write the balance back
        self._keep(cpu, run, packed.steps, since, has_next=kind != "last_merge")

    def _combine(self, cpu: Cpu, given: Mapping[str, Content], kind: Kind) -> None:
        """A number that is cut short is right below where its bias would be. The division then costs as many bits."""
        sizes, roles = self._sizes.of(kind), "de" if kind == "combine_mod_p" else "fg"
        row = self._fact(cpu, given["row"], 0, 2, "first row", "second row", *["sign"] * (kind == "combine"))
        if row.role == "sign":
            self._apply_sign(cpu, given, row.steps)
            return
        x, y = (self._fact(cpu, given[name], 0, sizes.limbs, role) for name, role in zip("xy", roles))
        self._require(x.steps == y.steps == row.since and row.steps == row.since + sizes.batch_steps)
        bits = min(x.bits, y.bits, sizes.limbs * sizes.limb_bits - 1 if sizes.is_low else inf) - sizes.batch_steps
        self._set(cpu, given["r"], 0, sizes.limbs, _Fact(roles[row.role == "second row"], row.steps, bits=bits))

    def _apply_sign(self, cpu: Cpu, given: Mapping[str, Content], steps: int) -> None:
        """The result's own bias cancels the one that y lacks. So its words are 2p + d or 2p - d, as a plain number."""
        limbs = self._sizes.limbs
        self._require(self._fact(cpu, given["x"], 0, limbs, "d").steps == steps)
        self._fact(cpu, given["y"], 0, limbs, "2p less the bias")
        if steps < (needed := divsteps_needed(self._manifest.prime.bit_length())):
            raise Unproved(f"it has taken {steps} divsteps, and {needed} may be needed")
        self._set(cpu, given["r"], 0, limbs, _Fact("w", steps))
