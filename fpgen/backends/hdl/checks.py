"""Run circuits in the model against big integers."""

from collections.abc import Sequence
from random import Random

from fpgen.backends.hdl.model import CircuitModel
from fpgen.backends.hdl.netlist import Circuit, ones
from fpgen.base.errors import CheckError

Test = tuple[int, ...]
"""A pipeline's inputs, and then its result below p."""


def hard_numbers(bound: int, prime: int, count: int) -> list[int]:
    """Below the bound, and with long runs of ones, which make long carries."""
    width, random = (bound - 1).bit_length(), Random(bound)
    numbers = [0, 1, 2, prime - 1, prime - 2, prime // 2 + 1, prime, prime + 1, bound - 1, ones(width - 1)]
    numbers = list(dict.fromkeys(number for number in numbers if number < bound))
    while len(numbers) < count:
        number = 0
        for _ in range(random.choice((1, 2, 3, 8, width))):
            number ^= ones(random.randint(0, width))
        numbers.append(random.choice((number, bound - 1 - number)) % bound)
    return numbers[:count]


def product_tests(prime: int, bound: int, count: int) -> list[Test]:
    """Half aim at hard operands. The rest aim at results beside 0 and p, where the last stages decide."""
    random = Random(prime)
    edges, numbers = hard_numbers(bound, prime, 6), hard_numbers(bound, prime, count)
    pairs = [(a, b) for a in [*edges, bound - 1] for b in [*edges, bound - 1]]
    c = (1 << prime.bit_length()) - prime
    while len(pairs) < count:
        a, b = random.choices(numbers, k=2)
        if len(pairs) % 2 and a % prime:
            b = random.choice((1, -1, c - 1, c, -c, random.randint(-4 * c, 4 * c))) * pow(a, -1, prime) % prime
        pairs.append((a, b))
    return [(a, b, a * b % prime) for a, b in pairs]


def linear_tests(prime: int, width: int, modes: Sequence[tuple[int, ...]], count: int) -> list[Test]:
    random, tests = Random(prime), []
    numbers = hard_numbers(1 << width, prime, count)
    for number in range(count):
        mode = number % len(modes)
        operands = random.choices(random.choice((numbers, numbers[:10], [0, ones(width)])), k=len(modes[mode]))
        tests.append((*operands, mode, sum(factor * x for factor, x in zip(modes[mode], operands)) % prime))
    return tests


def check_pipeline(circuit: Circuit, tests: Sequence[Test], modulo: int | None = None) -> None:
    """One test on every cycle. With `modulo`, the results need not be fully reduced."""
    model = CircuitModel(circuit)
    results = [model.cycle(*test[:-1])[0] for test in [*tests, *[tests[0]] * circuit.latency]]
    for (*inputs, wanted), result in zip(tests, results[circuit.latency :]):
        if (result % modulo if modulo else result) != wanted:
            raise CheckError(
                f"{circuit.name} is wrong: {', '.join(map(hex, inputs))} give {result:#x}, not {wanted:#x}"
            )
