"""YAML and expressions to a validated, frozen `Spec`."""

from fpgen.spec.expression import is_prime
from fpgen.spec.job import Job
from fpgen.spec.loader import bundled_names, load_spec, parse_spec, spec_from_mapping, spec_from_prime
from fpgen.spec.model import Spec
from fpgen.spec.modulus import parse_prime
from fpgen.spec.targets import TARGETS, parse_cpu, parse_target, target_of_cpu

__all__ = [
    "TARGETS",
    "Job",
    "Spec",
    "bundled_names",
    "is_prime",
    "load_spec",
    "parse_cpu",
    "parse_prime",
    "parse_spec",
    "parse_target",
    "spec_from_mapping",
    "spec_from_prime",
    "target_of_cpu",
]
