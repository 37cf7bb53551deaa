"""Fields and protocols built once for each process, and the tools that tests need."""

import json
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

from fpgen.cli.measure.session import EmulatedSession, NativeSession
from fpgen.driver.pipeline import Options, build_files
from fpgen.driver.protocol_folder import Folder, build_folder, render_protocol
from fpgen.explore.sidh_params import find_parameters
from fpgen.judge.emulate.native import runs_natively
from fpgen.schemes.catalogue import find_protocol
from fpgen.schemes.csidh import csidh_protocol, ctidh_protocol
from fpgen.schemes.sidh import sidh_protocol
from fpgen.spec import parse_prime, spec_from_mapping

ROOT = Path(__file__).resolve().parents[2]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
EFFORT = 0.05  # these tests need right kernels, not the fastest
CLANG = next((name for name in ("clang", "clang-19") if shutil.which(name)), "clang")

# Small instances run the same C as the real ones, in a thousandth of the time.
TOY_SIDH = {"sidh_odd": "2^13*3^7 - 1", "sidh_even": "2^32*3^15 - 1", "sidh_least": "11"}
TOY_CSIDH = {
    "csidh_toy": csidh_protocol("csidh_toy", [3, 5, 7, 11, 17]),
    "ctidh_toy": ctidh_protocol("ctidh_toy", [3, 5, 7, 11, 13, 59, 71, 89, 107], (2, 3, 3, 1), (3, 2, 3, 1)),
}

needs_host = pytest.mark.skipif(not runs_natively("x86_64", "adx"), reason="needs an x86-64 host with ADX")


def need(*tools):
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        pytest.skip(f"needs {' and '.join(missing)}")


def slow_if(is_slow, *values):
    return pytest.param(*values, marks=[pytest.mark.slow] if is_slow else [])


def vectors(name):
    path = ROOT.parent / "shared" / "vectors" / f"{name}.json"
    if not path.is_file():
        pytest.skip("the outside vectors are not in ../shared")
    return json.loads(path.read_text())


@cache
def toy_parameters(name):
    return find_parameters(*parse_prime(TOY_SIDH[name]))


@cache
def folder(name, target):
    if name == "ctidh512":  # the same field under another name would take as long again
        other, protocol = folder("csidh512", target), find_protocol(name)
        return Folder(protocol, other.field, other.files | render_protocol(protocol, other.field))
    if name in TOY_SIDH:
        protocol = sidh_protocol(name, toy_parameters(name))
    else:
        protocol = TOY_CSIDH.get(name) or find_protocol(name)
    return build_folder(protocol, target, options=Options(effort=EFFORT, check=False, cache=True))


@cache
def session(name, target="host"):
    """`host` is x86-64, run natively where this machine can."""
    if target == "host" and runs_natively("x86_64", "adx"):
        return NativeSession(folder(name, "x86_64"), ["-O2", "-std=c99", *STRICT])
    built = folder(name, "x86_64" if target == "host" else target)
    return EmulatedSession(built, ["-O2", *STRICT], watch_memory=False)


@cache
def field(name, prime, target, cpu=None):
    job = spec_from_mapping({"name": name, "prime": prime, "range": "lazy"}).job(target, cpu)
    return build_files(job, Options(effort=EFFORT, check=False, cache=True, selftest=True, rust=True))


def write(files, directory):
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (directory / name).write_text(text)
    return directory


def run(*command, cwd=None, **options):
    done = subprocess.run([*map(str, command)], cwd=cwd, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done
