"""Turn reads of consecutive words into `@Rn+`, which is a cycle faster and a word shorter than `x(Rn)`."""

from collections import defaultdict
from dataclasses import dataclass
from typing import cast

from fpgen.backends.asm.mir.instructions import CALL, LOAD, MOVE_BY, POINT, Address, Insn, Region, Temp, placed
from fpgen.backends.asm.mir.pressure import Pressure

_LONGEST_GAP = 14  # instructions between two reads of one run
_LONGEST_IDLE = 60  # and between two runs of one cursor
_CHEAP_STEPS = (1, 2, 4, 8)


@dataclass
class _Cursor:
    temp: Temp
    offset: int  # in its array, after its last run
    idle_from: int
    is_borrowed: bool  # a spare register, not the array's own pointer


def source_index(insn: Insn) -> int | None:
    return 0 if insn.op is LOAD else insn.op.in_memory


def step_through_memory(insns: list[Insn], limit: int) -> list[Insn]:
    return _Planner(insns, limit).run()


class _Planner:
    def __init__(self, insns: list[Insn], limit: int) -> None:
        self.insns = insns
        self.pressure = Pressure(insns, limit)
        self.cursors: dict[object, list[_Cursor]] = defaultdict(list)
        self.before: dict[int, list[Insn]] = defaultdict(list)
        self.reads: dict[int, Temp] = {}
        # For each position, the last one at or before it where an instruction may change the carry flag.
        self.opening = list(range(len(insns)))
        live, is_live = False, []
        for insn in reversed(insns):
            live = bool(insn.op.reads) or (live and not insn.op.writes)
            is_live.append(live)
        for position, live in enumerate(reversed(is_live)):
            if live:
                self.opening[position] = self.opening[position - 1]

    def run(self) -> list[Insn]:
        runs = self._runs()
        for index, (start, positions) in enumerate(runs):
            ahead = sum(len(later) - 1 for place, later in runs[index : index + 12] if place.base is start.base)
            self._serve(start, positions, is_busy_array=ahead > 4)
        return self._rewrite()

    def _runs(self) -> list[tuple[Address, list[int]]]:
        runs: list[tuple[Address, list[int]]] = []
        open_runs: dict[Address, list[int]] = {}
        for position, insn in enumerate(self.insns):
            if insn.op is CALL:
                open_runs.clear()
            index = source_index(insn)
            place = None if index is None else insn.operands[index]
            if not isinstance(place, Address) or (insn.op is LOAD and getattr(insn.results[0], "points_to", None)):
                continue
            positions = open_runs.pop(place, None)
            if positions is None or position - positions[-1] > _LONGEST_GAP:
                positions = []
                runs.append((place, positions))
            positions.append(position)
            open_runs[Address(place.base, place.offset + 2)] = positions
        return runs

    def _serve(self, start: Address, positions: list[int], is_busy_array: bool) -> None:
        cursors, opening = self.cursors[start.base], self.opening[positions[0]]
        if isinstance(start.base, Temp) and not cursors:
            cursors.append(_Cursor(start.base, 0, self.pressure.first[start.base] + 1, is_borrowed=False))

        def cost(cursor: _Cursor) -> int:
            distance = abs(start.offset - cursor.offset)
            return 0 if not distance else 1 if distance in _CHEAP_STEPS else 2

        for cursor in sorted(cursors, key=cost):
            is_idle = cursor.idle_from <= (opening if cost(cursor) else positions[0])
            is_worthwhile = cost(cursor) < len(positions) or (cost(cursor) == len(positions) > 1 and is_busy_array)
            if is_idle and is_worthwhile and (not cursor.is_borrowed or self._keeps(cursor.idle_from, positions)):
                if cost(cursor):
                    self.before[opening].append(
                        placed(MOVE_BY, [cursor.temp], [cursor.temp, start.offset - cursor.offset])
                    )
                break
        else:
            is_reachable = isinstance(start.base, Region) or self.pressure.first[start.base] < opening  # type: ignore[index]
            if not (
                is_reachable
                and (len(positions) > 3 or (is_busy_array and len(positions) > 1))
                and self._keeps(opening, positions)
            ):
                return
            cursor = _Cursor(Temp(points_to="any"), 0, 0, is_borrowed=True)
            cursors[:] = [
                *(old for old in cursors if not old.is_borrowed or old.idle_from > opening - _LONGEST_IDLE),
                cursor,
            ]
            self.before[opening].append(placed(POINT, [cursor.temp], [start]))
        cursor.offset, cursor.idle_from = start.offset + 2 * len(positions), positions[-1] + 1
        self.reads.update(dict.fromkeys(positions, cursor.temp))

    def _keeps(self, since: int, positions: list[int]) -> bool:
        """Claim a spare register from just before `since` through the run."""
        if positions[0] - since > _LONGEST_IDLE or any(insn.op is CALL for insn in self.insns[since : positions[0]]):
            return False
        return self.pressure.claim(range(since - 1, positions[-1]))

    def _rewrite(self) -> list[Insn]:
        """Put the new instructions in, and make up in each remaining offset for how far its pointer has moved."""
        moved: dict[object, int] = defaultdict(int)
        ordered = []

        def adjusted(operands: list) -> list:
            return [Address(x.base, x.offset - moved[x.base]) if isinstance(x, Address) else x for x in operands]

        for position, insn in enumerate(self.insns):
            for added in self.before.get(position, ()):
                added.operands = adjusted(added.operands)
                if added.op is MOVE_BY and isinstance(distance := added.operands[1], int):
                    moved[added.results[0]] += distance
                ordered.append(added)
            cursor, index = self.reads.get(position), source_index(insn)
            # The step comes before the destination's address is formed.
            moved[cursor] += 2
            insn.operands, insn.results = adjusted(insn.operands), adjusted(insn.results)
            if cursor and index is not None:
                insn.address = cast(Address, insn.operands[index])
                insn.operands[index], insn.steps = Address(cursor, 0), True
            ordered.append(insn)
        return ordered
