"""Every example in the manual runs, in order, and prints what the page says."""

import doctest
import os
import re
import shlex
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


def without_a_shell(command):
    words = shlex.split(command)
    given = ""
    if "|" in words:
        *feeder, _ = words[: words.index("|") + 1]
        words = words[len(feeder) + 1 :]
        given = printed_by(feeder)
    target = words[-1] if ">" in words else None
    if target:
        words = words[:-2]
    if words[0] in ("novikoff", "python"):
        start = [sys.executable] if words[0] == "python" else [sys.executable, "-m", "novikoff"]
        done = subprocess.run(start + words[1:], input=given, capture_output=True, encoding="utf-8")
    else:
        done = subprocess.CompletedProcess(words, 0, printed_by(words), "")
    if target:
        Path(target).write_text(done.stdout, "utf-8")
    return done


def printed_by(words):
    if words[0] == "echo":
        return " ".join(words[1:]) + "\n"
    if words[0] == "printf":
        return words[1].replace("\\n", "\n")
    pytest.skip(f"needs {words[0]}")


def run(command):
    """The manual's commands are for a POSIX shell. Without one, pipes between plain commands still run."""
    if os.name == "posix":
        done = subprocess.run(command, shell=True, capture_output=True, encoding="utf-8")
    else:
        done = without_a_shell(command)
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
