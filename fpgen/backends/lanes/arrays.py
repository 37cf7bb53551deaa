"""A lane kernel's arguments: numbers from its inputs, and results to its outputs."""

from collections.abc import Sequence

from fpgen.backends.lanes import packing, words
from fpgen.backends.lanes.numbers import LaneNumber, LaneNumbers
from fpgen.backends.lanes.words import WORD_BITS, LanePlace, LaneWord
from fpgen.compiler.field import Field
from fpgen.contract.lanes import LIMB_BITS, VECTOR_BYTES, LaneForm, LaneKernel


class Arrays:
    def __init__(self, numbers: LaneNumbers, kernel: LaneKernel, field: Field) -> None:
        self._numbers, self._program, self._field = numbers, numbers.program, field
        self._form = LaneForm.of(field.prime)
        self._rows = {
            array.name: packing.Rows(self._program, array.name, array.elements * field.limbs)
            for array in kernel.signature.arrays
            if kernel.is_ordinary(array)
        }
        self._masks: dict[str, LaneWord] = {}

    def mask(self, flag: str) -> LaneWord:
        if flag not in self._masks:
            self._masks[flag] = self._program.emit(LaneWord(words.FLAG, (), -1, 0, place=LanePlace(flag)))
        return self._masks[flag]

    def load(self, array: str, element: int, shift: int) -> LaneNumber:
        if array not in self._rows:
            most = self._form.bound - 1
            ranges = _largest_words(most, self._form.limbs, LIMB_BITS)
            limbs = [
                LaneWord(words.INPUT, most=largest, place=place) if largest else self._program.zero
                for largest, place in zip(ranges, self._places(array, element))
            ]
            return LaneNumber(tuple(limbs), 0, most)
        length, most = self._field.limbs, self._field.bound - 1
        ranges = _largest_words(most, length, WORD_BITS)
        columns = [self._rows[array].load(*one) for one in enumerate(ranges, element * length)]
        return self._numbers.named(packing.unpack(self._program, columns, most, shift))

    def store(self, array: str, results: Sequence[LaneNumber]) -> None:
        """Each result is carried, and below 2p."""
        program, field = self._program, self._field
        if array in self._rows:
            bounded = [self._numbers.below(result, field.bound) for result in results]
            self._rows[array].store([word for one in bounded for word in packing.pack(program, one, field.limbs)])
            return
        for element, result in enumerate(results):
            for place, limb in zip(self._places(array, element), [*result.words, *[program.zero] * self._form.limbs]):
                program.store(words.STORE, limb, place)

    def _places(self, array: str, element: int) -> list[LanePlace]:
        limbs = self._form.limbs
        return [LanePlace(array, VECTOR_BYTES * (element * limbs + index)) for index in range(limbs)]


def _largest_words(most: int, length: int, bits: int) -> list[int]:
    return [min(most >> (bits * index), (1 << bits) - 1) for index in range(length)]
