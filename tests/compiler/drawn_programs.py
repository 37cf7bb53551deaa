"""Random programs. Each is drawn as two texts at once: ours, and Python's, which gives its values apart from fpgen."""

import re

import gmpy2

from fpgen.spec import spec_from_mapping
from tests.compiler.drawn_formulas import SPECIAL_PRIMES

CALLEE = {
    "out": {"r": ["u", "v"]},
    "in": {"a": ["s", "t"]},
    "flags": ["h"],
    "body": "u = s*t + select(h, s, 7)\nv = (u - s)^2*t",
}
_ENTRIES = 8


class _Drawer:
    def __init__(self, rng, bits):
        self.rng, self.bits = rng, bits
        self.elements, self.flags, self.counters = ["x", "y", "z"], ["f"], {}
        self.names = iter(f"n{number}" for number in range(1000))

    def count(self, largest):
        """An integer expression from 0 to `largest`, which is the same text in both languages."""
        for _ in range(20 * bool(self.counters)):
            i, j = (self.rng.choice(list(self.counters)) for _ in "ij")
            a, b = self.rng.randint(1, 5), self.rng.randint(0, 9)
            text = self.rng.choice([i, f"{a}*{i} + {b}", f"{b} - {i}", f"{i} + {j}", f"({i}*{j}) % {a}", f"{i} // {a}"])
            values = [eval(text, {j: n, i: m}) for m in self.counters[i] for n in self.counters[j]]
            if min(values) >= 0 and max(values) <= largest:
                return text
        return str(self.rng.randint(0, largest))

    def digit(self, width):
        start, stride = self.count(self.bits + 4), self.rng.choice([1, 1, 3])
        if start.isdigit() and int(start) + width * stride > self.bits:  # it would have fewer bits
            start, stride = "0", 1
        return f"k[{start} : {start} + {width * stride} : {stride}]", f"bits({start}, {width}, {stride})"

    def flag(self, depth=2):
        rng, kind = self.rng, self.rng.randrange(8 if depth else 3)
        if kind < 2:
            return (
                (name := rng.choice(self.flags), name)
                if kind
                else (f"k[{(at := self.count(self.bits + 4))}]", f"bits({at})")
            )
        if kind == 2:
            return rng.choice([("true", "1"), ("false", "0"), (self.flags[-1],) * 2])
        if kind < 5:
            (x, px), (y, py) = self.flag(depth - 1), self.flag(depth - 1)
            ours, theirs = rng.choice([("and", "&"), ("or", "|"), ("xor", "^"), ("and not", "& 1 & ~")])
            return f"({x} {ours} {y})", f"({px} {theirs} {py})"
        (x, px), (y, py) = self.element(1), self.element(0)
        if kind == 5:
            return f"sgn0({x})", f"({px} % p % 2)"
        return rng.choice([(f"({x} == {y})", f"int(({px} - {py}) % p == 0)"), (f"({x} != 0)", f"int({px} % p != 0)")])

    def element(self, depth=2):
        rng, kind = self.rng, self.rng.randrange(14 if depth else 3)
        if kind < 3:
            return (rng.choice(self.elements if kind or rng.random() < 0.5 else ["0", "1", "c"]),) * 2
        table = rng.choice("TG")
        if kind == 3:
            return (f"{table}[{self.count(_ENTRIES - 1)}]",) * 2
        if kind == 4:
            width = rng.randint(1, 3)
            offset, (ours, theirs) = self.count(_ENTRIES - 2**width), self.digit(width)
            return f"{table}[{offset} + {ours}]", f"{table}[{offset} + {theirs}]"
        (x, px), (y, py) = self.element(depth - 1), self.element(depth - 1)
        if kind == 5:
            flag, pflag = self.flag(depth - 1)
            return f"select({flag}, {x}, {y})", f"({px} if {pflag} else {py})"
        if kind == 6 and rng.random() < 0.4:
            return f"({x} / (x + {y}))", f"({px} * pow(x + {py}, p - 2, p))"
        if kind == 7:
            exponent = rng.choice([2, 2, 3, 16, 70001 if rng.random() < 0.5 else 0])
            return f"({x})^{exponent}", f"pow({px}, {exponent}, p)"
        operator = rng.choice("+-**")
        return f"({x} {operator} {y})", f"({px} {operator} {py})"

    def statements(self, count, depth):
        return [line for _ in range(count) for line in self.statement(depth)]

    def statement(self, depth):
        rng, kind = self.rng, self.rng.randrange(10 if depth else 7)
        first, second = rng.sample(self.elements, 2)
        (x, px), (y, py) = self.element(), self.element(rng.randrange(2))
        if kind == 0:
            return [(f"{first}, {second} = {second}, {y}", f"{first}, {second} = {second}, {py} % p")]
        if kind == 1:
            (flag, pflag), name = self.flag(), rng.choice([*self.flags, next(self.names)])
            self.flags += [name] * (name not in self.flags)
            return [(f"{name} = {flag}", f"{name} = {pflag}")]
        if kind == 2:
            index = self.count(_ENTRIES - 1)
            return [(f"T[{index}] = {x}", f"T[{index}] = {px} % p")]
        if kind == 3:
            (flag, pflag), operand = self.flag(0), rng.choice(self.elements)
            call = f"{first}, {second} = g({operand}, {{}}, {{}})"
            return [(call.format(y, flag), call.format(py, pflag))]
        if kind == 4 and self.bits > 12:
            (digit, pdigit), half, sign = self.digit(3), next(self.names), next(self.names)
            ours = [f"{half}, {sign} = signed({digit})", f"{first} = select({sign}, -T[{half}], T[{half}])"]
            return [
                *zip(ours, [f"{half} = 2 * {pdigit} - 7", f"{first} = T[abs({half}) // 2] * {half} // abs({half})"])
            ]
        if kind < 7:
            name = rng.choice([first, next(self.names)])
            self.elements += [name] * (name not in self.elements)
            return [(f"{name} = {x}", f"{name} = {px} % p")]
        return self.loop(depth)

    def loop(self, depth):
        ends, counter = [self.count(4), self.count(4)], next(self.names)
        step = self.rng.choice([1, -1]) if not all(map(str.isdigit, ends)) else 1 if ends[0] <= ends[1] else -1
        known = len(self.elements), len(self.flags)
        self.counters[counter] = range(5)
        body = [(f"  {ours}", f"  {theirs}") for ours, theirs in self.statements(self.rng.randint(1, 3), depth - 1)]
        del self.counters[counter], self.elements[known[0] :], self.flags[known[1] :]
        ours = f"for {counter} = {ends[0]} {'to' if step > 0 else 'downto'} {ends[1]}:"
        return [(ours, f"for {counter} in range({ends[0]}, {ends[1]} + {step}, {step}):"), *body]


def random_program(rng, statements=5):
    """Its keys in a spec, and its Python."""
    drawer = _Drawer(rng, bits := rng.choice([9, 13, 16, 21]))
    start = [
        ("precompute:", "if True:"),
        *[
            ("  w = c",) * 2,
            ("  for e = 0 to 7:", "  for e in range(8):"),
            ("    w = w*w + 1",) * 2,
            ("    G[e] = w",) * 2,
        ],
        *[("for e = 0 to 7:", "for e in range(8):"), ("  T[e] = G[e] + z",) * 2],
    ]
    lines = [*start, *drawer.statements(statements, 2)]
    (flag, pflag), (result, presult) = drawer.flag(), drawer.element()
    lines += [(f"r = {result}", f"r = {presult}"), (f"ok = {flag}", f"ok = {pflag}")]
    keys = {"out": ["r"], "inout": {"v": ["x", "y"]}, "in": ["z"], "scalars": {"k": bits}, "flags": ["f"]}
    keys["public"] = ["k"] * (rng.random() < 0.25)
    return keys | {"returns": "ok", "body": "\n".join(ours for ours, _ in lines)}, "\n".join(one for _, one in lines)


def python_values(source, p, c, bits, x, y, z, k, f):
    def read(start, width=1, stride=1):
        return sum(((k % 2**bits >> (start + index * stride)) & 1) << index for index in range(width))

    def g(s, t, h):
        u = (s * t + (s if h else 7)) % p
        return u, (u - s) ** 2 * t % p

    names = {"p": p, "c": c, "x": x, "y": y, "z": z, "f": f, "bits": read, "g": g, "T": {}, "G": {}}
    exec(source, names)
    return {name: names[name] % p for name in ("r", "x", "y", "ok")}


def random_program_job(rng, machine, statements=5):
    """The job, and the Python of its program."""
    target, settings = machine
    special = [one for primes in SPECIAL_PRIMES.values() for one in primes if one < 2**131]
    prime = rng.choice([rng.choice(special), int(gmpy2.next_prime(rng.getrandbits(rng.randint(20, 130)) + 2**19))])
    keys, source = random_program(rng, statements)
    spec = {
        "name": "f",
        "prime": hex(prime),
        "range": rng.choice(["canonical", "lazy"]),
        "optimize": rng.choice(["speed", "speed", "size"]),
        "targets": {target: settings},
        "constants": {"c": hex(rng.randrange(prime))},
        "kernels": [],
        "formulas": {"program": keys} | ({"g": CALLEE} if re.search(r"\bg\(", source) else {}),
    }
    return spec_from_mapping(spec).job(target), source
