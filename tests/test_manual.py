"""The manual's examples work, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from fpgen.spec import load_spec, spec_from_mapping
from tests.judge.judged import needs
from tests.places import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", (ROOT / "docs" / page).read_text(), re.M | re.S)


def as_shell(kind, text):
    """A file is saved under the name in its first line, and a console's commands must print what follows them."""
    if kind == "sh":
        return text
    if kind == "console":
        steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.M)
        return "".join(f"printed=$({command})\ntest \"$printed\" = '{due.rstrip()}'\n" for command, due in steps)
    name, is_continued = re.match(r"\W+([\w.]+)(, continued)?", text).groups()
    return f"cat {'>>' if is_continued else '>'} {name} <<'END'\n{text}END\n"


@needs("qemu-system-arm")
@needs("arm-none-eabi-gcc")
@pytest.mark.parametrize("last_word", ["equal", pytest.param("verified", marks=pytest.mark.slow)])
def test_the_tutorial_runs_as_it_is_printed(tmp_path, last_word):
    """As far as the console that ends in that word. The curve comes last, and takes longest."""
    steps = blocks("tutorial.md")
    count = next(number for number, (_, text) in enumerate(steps, 1) if text.endswith(f"\n{last_word}\n"))
    script = "".join(as_shell(*block) for block in steps[:count])
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "FPGEN_SOURCE": str(ROOT)}
    done = subprocess.run(["sh", "-exc", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0 and last_word in done.stderr, done.stderr[-2000:]


@pytest.mark.parametrize("page", ["programs.md", "formulas.md"])
def test_its_specs_are_valid(page):
    specs = [spec_from_mapping(yaml.safe_load(text)) for kind, text in blocks(page) if kind == "yaml"]
    assert specs and all(spec.job("x86_64").formulas for spec in specs)


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_readme_s_curve_is_valid():
    (text,) = re.findall(r"^```yaml\n(.*?)^```$", (ROOT / "README.md").read_text(), re.M | re.S)
    assert spec_from_mapping(yaml.safe_load(text), "mine").curve == load_spec("k256").curve


def test_each_figure_in_the_readme_stands_on_the_page_that_it_links_to():
    speed = (ROOT / "README.md").read_text().partition("## Speed")[2].partition("## Limits")[0]
    rows = re.findall(r"^\| \[.*?\]\(([\w./-]+).*?\|(.*)$", speed, re.M)
    figures = r"\d+(?:[.,]\d+)+|\d{3}"
    for page, cells in rows:
        assert set() < set(re.findall(figures, cells)) <= set(re.findall(figures, (ROOT / page).read_text())), cells
    assert len(rows) > 10
