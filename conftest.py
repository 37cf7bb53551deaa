"""Every test shares one cache, which is never the user's. A `sampled` test runs only some of its cases quickly."""

import gc
import os
import tempfile
from collections import Counter

import pytest


def pytest_configure(config):
    gc.set_threshold(100_000)  # a build makes millions of small objects, and few cycles
    for name in ("MAKEFLAGS", "MFLAGS"):  # under `make --jobs`, they name a job server that no test's tool can reach
        os.environ.pop(name, None)
    if not hasattr(config, "workerinput"):  # xdist's workers inherit it
        folder = tempfile.TemporaryDirectory(prefix="fpgen-tests-")
        config.add_cleanup(folder.cleanup)
        os.environ["FPGEN_CACHE_DIR"] = folder.name


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    seen = Counter()
    for item in items:
        if (marker := item.get_closest_marker("sampled")) and not item.get_closest_marker("slow"):
            if seen[item.function] % marker.args[0]:
                item.add_marker(pytest.mark.slow)
            seen[item.function] += 1
