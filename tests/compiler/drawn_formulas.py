"""Random formulas, each with a value that is worked out apart from the product's parser."""

from fpgen.backends.asm_compiler import Compilation, layouts, machine_for
from fpgen.backends.jobs import applicable_reductions
from fpgen.spec import spec_from_mapping
from tests.backends.drawn import RandomScheduler, random_job


def random_formula(rng, over="fp", lines=6, constants=("c",)):
    arguments = rng.randint(2, 8)
    flags = [f"f{index}" for index in range(rng.randint(0, min(2, arguments - 2)))]
    formula = {"out": {}, "inout": {}, "in": {}, "flags": flags, "over": over}
    longest = rng.choice([1, 2, 3]) if arguments < 6 else 1
    for index in range(arguments - len(flags)):
        key = rng.choice(["out", "inout"]) if index == 0 else "in" if index == 1 else rng.choice(["out", "inout", "in"])
        formula[key][f"v{index}"] = [f"t{index}{part}" for part in range(rng.randint(1, longest))]
    names = [name for key in ("inout", "in") for array in formula[key].values() for name in array]

    def expression(depth):
        if not depth or rng.random() < 0.15:
            return rng.choice(names[-3:] + names + [rng.choice([*constants, "1", "3", "i" if over == "fp2" else "0"])])
        x, y = expression(depth - 1), expression(rng.randrange(depth))
        forms = [f"({x} + {y})", f"({x} - {y})", f"{x}*{y}"] * 3 + [f"({x})^2"] * 2
        forms += [f"{rng.choice([2, 3, 4, 8, 12, 121666, 2**31 + 1])}*{x}", f"(-{x})", f"({x}/{rng.choice([2, 2, 4])})"]
        forms += [f"select({flag}, {x}, {y})" for flag in flags] + [f"conj({x})"] * (over == "fp2")
        return rng.choice(forms)

    body = []
    for index in range(rng.randint(0, lines)):
        if flags and len(names) > 1 and rng.random() < 0.2:
            body.append("cswap({}, {}, {})".format(*rng.sample(names, 2), rng.choice(flags)))
        else:
            name = rng.choice([f"t{index}", f"t{index}", rng.choice(names)])
            body.append(f"{name} = {expression(2)}")
            names += [name] * (name not in names)
    for name in (name for key in ("out", "inout") for array in formula[key].values() for name in array):
        body.append(f"{name} = {expression(rng.choice([0, 1, 2, 2]))}")
    return formula | {"body": "\n".join(body)}


def random_formula_job(rng, machine, most_limbs=5):
    plain = random_job(rng, machine, most_limbs)
    p, over = plain.prime, rng.choice(["fp", "fp", "fp2"])
    nonresidues = [n for n in (-1, -1, -2, 2, 3, -5, 7, *range(8, 60)) if pow(n, (p - 1) // 2, p) == p - 1]
    constant = [hex(rng.randrange(p)), hex(rng.randrange(p))]
    keys = {
        "nonresidue": str(rng.choice(nonresidues[:3])),
        "constants": {"c": constant if over == "fp2" else constant[0]},
        "kernels": [],
        "formulas": {"g": random_formula(rng, over, lines=3 if over == "fp2" else 6)},
    }
    return spec_from_mapping(plain.as_spec() | keys).job(plain.target)


def random_formula_compilation(job, rng):
    """From a plan and a schedule that the search might or might not have kept."""
    target, policy = machine_for(job)
    field = rng.choice(layouts(job, target, job.reduction))
    scheduler = RandomScheduler(field, target, policy, rng, formulas=job.formula_signatures)
    return Compilation(job, scheduler, scheduler.with_callees(job.signatures), set(job.signatures))


SPECIAL_PRIMES = {
    "Mersenne": [2**31 - 1, 2**61 - 1, 2**89 - 1, 2**107 - 1, 2**127 - 1],
    "pseudo-Mersenne": [2**32 - 5, 2**63 - 25, 2**64 - 59, 2**128 - 159, 2**130 - 5, 2**255 - 19],
    "Solinas": [2**64 - 2**32 + 1, 2**96 - 2**32 + 1, 2**192 - 2**64 - 1, 2**224 - 2**96 + 1],
    "Montgomery-friendly": [3 * 2**64 - 1, 3 * 2**66 + 1, 3 * 2**94 - 1, 3 * 2**143 - 1, 5 * 2**127 + 1],
}


def long_formula_job(rng, machine, lines=60):
    """Plain + - * on four elements in place, over a prime of a special shape. Long runs of sums let bounds grow."""
    target, settings = machine
    body = []
    for _ in range(lines):
        result, other = rng.sample("xyzw", 2)
        body.append(f"{result} = {result} {rng.choice('++--*')} {rng.choice(['', '', '', '2*', '3*'])}{other}")
    spec = {
        "name": "f",
        "prime": hex(rng.choice(rng.choice(list(SPECIAL_PRIMES.values())))),
        "range": rng.choice(["canonical", "lazy"]),
        "targets": {target: settings},
        "kernels": [],
        "formulas": {"g": {"inout": {"a": list("xyzw")}, "body": "\n".join(body)}},
    }
    spec["reduction"] = rng.choice(applicable_reductions(spec_from_mapping(spec).job(target)))
    return spec_from_mapping(spec).job(target)


def value_of_long_formula(job, values):
    names = dict(zip("xyzw", values))
    for line in job.formulas[0].definition.body.split("\n"):
        result, _, expression = line.partition(" = ")
        names[result] = eval(expression, {}, names) % job.prime
    return list(names.values())
