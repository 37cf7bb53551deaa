"""Curves built once for each process, and called on this machine."""

import ctypes
import tempfile
from functools import cache
from pathlib import Path

from fpgen.backends.jobs import checked_job
from fpgen.contract import curve_api as api
from fpgen.contract.curve_schemes import scheme_of
from fpgen.driver.pipeline import Options, build_files
from fpgen.judge.emulate.native import runs_natively
from fpgen.spec import load_spec, spec_from_mapping
from tests.schemes.c_layer_builds import EFFORT, STRICT, need, run, write
from tests.schemes.small_curves import TINY

FILL = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)


def build(spec, target, rust=False):
    return build_files(checked_job(spec, target), Options(effort=EFFORT, check=False, cache=True, rust=rust))


@cache
def built(name, target, rust=False, **keys):
    if name in TINY:
        curve = TINY[name]["curve"] | {key: keys.pop(key) for key in ("hash",) if key in keys}
        return build(spec_from_mapping(TINY[name] | {"name": "f", "kernels": [], "curve": curve, **keys}), target, rust)
    return build(load_spec(name), target)


@cache
def native(name, **keys):
    """Tiny curves are portable C, which builds soonest."""
    return Library(built(name, "x86_64" if name not in TINY and runs_natively("x86_64", "adx") else "c", **keys))


class Library:
    """Each function of the curve takes bytes, and gives its outputs, or True if it has none, or None if it fails."""

    def __init__(self, folder, *extra):
        need("cc")
        field = folder.manifest
        self.name, self.curve, self.scheme = field.name, field.curve, scheme_of(field.curve)
        self.sizes = api.sizes(self.curve) | {api.POINT: 4 * field.element_bytes, api.LENGTH_OUT: 8}
        with tempfile.TemporaryDirectory() as scratch:
            flags = ["-O1", "-std=c99", "-shared", "-fPIC", "-I.", *STRICT, *extra]
            run("cc", *flags, *field.sources, "-o", "f.so", cwd=write(folder.files, Path(scratch)))
            self._library = ctypes.CDLL(f"{scratch}/f.so")

    def __getattr__(self, function):
        parameters = api.FUNCTIONS[function].parameters

        def call(*inputs, rng=None):
            """`rng` takes a count, and gives so many bytes."""
            fill = FILL(lambda _, out, n: not ctypes.memmove(out, rng(n), n))
            source = (ctypes.c_void_p * 2)(ctypes.cast(fill, ctypes.c_void_p)) if rng else None
            outputs = [
                ctypes.create_string_buffer(b"\xa5" * self.sizes[one.form], self.sizes[one.form])
                for one in parameters
                if one.written
            ]
            others = {api.RNG: source, api.LENGTH: ctypes.c_size_t(len(inputs[-1]) if inputs else 0)}
            last = [others[one.form] for one in parameters if one.form in others]
            failed = self._library[f"{self.name}_{function}"](*outputs, *inputs, *last)
            results = [output.raw for output in outputs]
            if failed:
                assert not any(any(one[: 3 * len(one) // 4]) for one in results)
                return None
            if function == "to_der":
                return results[0][: int.from_bytes(results[1], "little")]
            return results[0] if len(results) == 1 else results or True

        return call
