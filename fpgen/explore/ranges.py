"""Sets of integers as the command line gives them: `3,5,7`, `384..449`, `64..512:64`."""

import re
from dataclasses import dataclass

from fpgen.base.errors import InputError
from fpgen.spec.expression import evaluate
from fpgen.spec.parser import parse_expression
from fpgen.spec.pasted import plain_text


def _length(span: range) -> int:
    return (span.stop - 1 - span.start) // span.step + 1  # len() stops at 2^63


@dataclass(frozen=True)
class Axis:
    spans: tuple[range, ...]

    @property
    def size(self) -> int:
        return sum(map(_length, self.spans))

    def at(self, position: int) -> int:
        for span in self.spans:
            value = span.start + position * span.step
            if value < span.stop:
                return value
            position -= _length(span)
        raise IndexError(position)

    def __contains__(self, value: int) -> bool:
        return any(value in span for span in self.spans)


def parse_integer(text: str) -> int:
    return evaluate(parse_expression(text), {})


def parse_axis(text: str) -> Axis:
    return Axis(tuple(_span(part) for part in text.replace("…", "..").split(",")))


def _span(text: str) -> range:
    low, dots, rest = text.partition("..")
    if not dots and re.fullmatch(r"\s*\d+\s*[-–]\s*\d+\s*", text):
        raise InputError("this would be a subtraction; write a range with two dots, like 384..449")
    high, colon, step = rest.lstrip(".").partition(":")
    first, last = parse_integer(low), parse_integer(high if dots else low)
    stride = parse_integer(step) if colon else 1
    if first > last or stride < 1:
        raise InputError("the range is empty; put the lower end first, and any step after a colon, like 64..512:64")
    return range(first, last + 1, stride)


def parse_variable(text: str) -> tuple[str, Axis]:
    name, equals, values = text.partition("=")
    name = plain_text(name)
    if not (equals and name.isascii() and name.isidentifier()):
        raise InputError("this is not NAME=VALUES; write it like x=384..449 or l=3,5,7")
    return name, parse_axis(values)
