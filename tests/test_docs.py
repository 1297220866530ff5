"""Every example in the manual runs, in order, and prints what the page says."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import novikoff

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def run(command):
    done = subprocess.run(command, shell=True, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, clone):
    content, names = page.read_text(encoding="utf-8"), {}
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", content):
        linked = page.parent / (target or page.name)
        assert linked.exists()
        if anchor:
            assert anchor in re.sub(r"[^\w\s#-]", "", linked.read_text(encoding="utf-8").lower()).replace(" ", "-")
    for kind, block in re.findall(r"```(console|pycon)\n(.*?)```", content, re.DOTALL):
        if kind == "pycon":
            example = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example, clear_globs=False).failed
            names = example.globs
            continue
        for command, *shown in map(str.splitlines, re.split(r"(?m)^\$ ", block)[1:]):
            assert set(shown) - {"...", ""} <= set(run(command).splitlines())


def test_the_readmes_first_command(clone):
    command = re.search(r"pip install \. && (.*)", PAGES[0].read_text(encoding="utf-8"))[1]
    assert "w = (4.917812, -0.764859), b = -23" in run(command)


def test_the_tutorial(clone):
    assert "7 updates, of the 117 allowed" in run("python examples/tutorial.py")
    assert Path("kernel.png").exists()


@pytest.mark.parametrize("name", ["Perceptron", "DualPerceptron", "OnlinePerceptron", "separability"])
def test_docstrings(name):
    (example, *_) = doctest.DocTestFinder(recurse=False).find(
        getattr(novikoff, name), globs={name: getattr(novikoff, name)}
    )
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted > outcome.failed == 0
