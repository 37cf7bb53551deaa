"""The cache changes nothing but the time."""

import os
import random
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import fpgen
from fpgen.backends import asm_compiler
from fpgen.backends.search.chooser import Chooser
from fpgen.base import cache, status
from fpgen.cli import main


def spec(body="r = a*b - a"):
    formulas = {
        "g": {"out": ["r"], "in": ["a", "b"], "body": body},
        "h": {"out": ["r"], "in": ["a"], "body": "r = a^2 + a"},
    }
    return {"name": "f", "prime": "2^61 - 1", "kernels": ["add"], "formulas": formulas, "reduction": "montgomery"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FPGEN_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def build(of=None, target="riscv64", **options):
    """The files, and the work that was done for them."""
    asm_compiler._recent_scheduler.cache_clear()
    work, ranked = set(), Chooser._ranked
    with pytest.MonkeyPatch.context() as patch, status.listening(lambda text: work.add(" ".join(text.split()[3:5]))):
        patch.setattr(Chooser, "_ranked", lambda self, name: work.add(f"searching {name}") or ranked(self, name))
        (out,) = fpgen.build(of or spec(), target=target, **options)
    files = {path.name: path.read_bytes() for path in out.iterdir()}
    return files, {one for one in work if one.split()[0] in ("searching", "testing", "proving")}


@pytest.mark.parametrize(
    "target", ["riscv64", *(pytest.param(one, marks=pytest.mark.slow) for one in ("c", "msp430x"))]
)
def test_only_an_edited_formula_is_searched_for_tested_and_proved(target):
    files, work = build(target=target)
    assert {"searching h", "testing add", "proving g"} <= work
    assert build(target=target) == (files, set())
    edited, work = build(spec("r = a*b - b"), target)
    assert work == {"searching g", "testing g", "proving g"}
    assert edited != files and edited == build(spec("r = a*b - b"), target, cache=False, out="other")[0]


def test_no_cache_and_the_judging_commands_leave_it_alone(folder):
    _, work = build(cache=False)
    assert not folder.exists()
    build()
    assert build(check=True)[1] == work
    for command, action in (("verify", "testing g"), ("prove", "proving g")):
        heard = []
        with status.listening(heard.append):
            assert CliRunner().invoke(main, [command, "generated"]).exit_code == 0
        assert any(action in text for text in heard)


def remembered(value):
    with cache.keeping(True):
        return cache.kept("key", lambda: value)


def test_damage_is_a_miss_and_is_mended(folder):
    rng, database = random.Random(1), folder / "results" / "cache.db"
    assert remembered("first") == remembered("second") == "first"
    with sqlite3.connect(database) as connection:
        connection.execute("UPDATE Cache SET value = CAST(substr(value, 2) AS BLOB), mode = 4")
    connection.close()
    assert remembered("third") == remembered("fourth") == "third"
    whole = database.read_bytes()
    for _ in range(20):
        start = rng.randrange(len(whole))
        database.write_bytes(whole[:start] + rng.randbytes(300) + whole[start + 300 :])
        assert remembered("third") == "third"
    database.write_bytes(b"no database" * 500)
    assert [remembered(1), remembered(2), remembered(3)] == [1, 2, 2]


def test_a_folder_that_cannot_be_made_is_no_failure(folder):
    folder.write_text("a file")
    assert [remembered(1), remembered(2)] == [1, 2]


def test_other_sources_have_other_results(monkeypatch):
    assert remembered(1) == 1
    monkeypatch.setattr(cache, "_sources", lambda: "edited")
    assert remembered(2) == 2


def test_it_is_bounded(folder, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 1 << 20)
    with cache.keeping(True):
        for key in range(100):
            cache.remember(key, os.urandom(50_000).hex())
    assert sum(path.stat().st_size for path in Path(folder, "results").iterdir()) < 2 << 20


def test_writers_that_race_and_are_killed_leave_only_right_values():
    script = (
        "from fpgen.base import cache\nwith cache.keeping(True):\n  for n in range(10**9):\n"
        "    cache.remember(n, str(n) * 999)\n    n == 99 and print(flush=True)"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) for _ in range(2)]
    for writer in writers:
        assert writer.stdout.readline() == b"\n"
    for writer in writers:
        writer.kill()
        writer.communicate()
    with cache.keeping(True):
        assert [cache.recall(n) for n in range(100)] == [str(n) * 999 for n in range(100)]
