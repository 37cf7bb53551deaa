"""Every test shares one cache, which is never the user's."""

import os
import tempfile


def pytest_configure(config):
    if not hasattr(config, "workerinput"):  # xdist's workers inherit it
        folder = tempfile.TemporaryDirectory(prefix="fpgen-tests-")
        config.add_cleanup(folder.cleanup)
        os.environ["FPGEN_CACHE_DIR"] = folder.name
