"""A bundle's crate, built by plain cargo."""

from pathlib import Path

import pytest

from tests.driver.bundles import bundle_in
from tests.schemes.c_layer_builds import need, run

CARGO = """
[package]
name = "user"
version = "0.1.0"
edition = "2021"

[[bin]]
name = "user"
path = "main.rs"

[dependencies]
f = { path = "f" }
rand_core = "0.6"
zeroize = "1"
"""


@pytest.mark.slow
def test_the_crate_keeps_the_laws_of_ff_in_assembly_and_in_c(tmp_path):
    need("cargo", "cc")
    prime = bundle_in(tmp_path / "f", "whole").public("c/64").prime
    (tmp_path / "Cargo.toml").write_text(CARGO)
    (tmp_path / "main.rs").write_text(Path(__file__).with_name("crate_user.rs").read_text())
    for flags in ([], ["--release"], ["--features", "f/portable"]):
        done = run("cargo", "run", *flags, cwd=tmp_path)
        assert int(done.stdout, 16) == pow(3, 1000, prime) and "warning" not in done.stderr, done.stderr
