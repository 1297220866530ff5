import gc
import json
import os
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from unittest import mock

import pytest

from novikoff.cli import main
from novikoff.loops.running import Loop

os.environ["MPLBACKEND"] = "agg"
ROOT = Path(__file__).parents[1]
import_module("novikoff.cli.train")
LOOPS = [thing for thing in gc.get_objects() if type(thing) is Loop]


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    def refuses(self, *causes):
        """Exit 2, with one message that names the cause."""
        assert self.code == 2, self.out
        assert self.err.count("novikoff: error:") == 1
        return all(cause in self.err for cause in causes)


@pytest.fixture(autouse=True, scope="session")
def check_the_types_of_compiled_calls():
    with mock.patch("novikoff.loops.compiling.without_type_checks", lambda dispatcher: dispatcher):
        yield


@pytest.fixture
def engine(monkeypatch):
    """engine("never") runs the loops on NumPy and engine("always") compiled, whatever earlier tests have compiled."""
    for_job = Loop.for_job

    def choose(choice):
        monkeypatch.setenv("NOVIKOFF_COMPILE", choice)
        monkeypatch.setattr(
            Loop, "for_job", lambda loop, kind: for_job(loop, kind if choice == "always" else (choice, kind))
        )

    return choose


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command line in an empty folder, with no loop compiled yet, as in a process of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Loop, "has_started_numba", False)

    def run(*arguments):
        with ExitStack() as stack:
            for loop in LOOPS:
                stack.enter_context(mock.patch.object(loop, "_forms", {}))
            return run_here(arguments)

    def run_here(arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        return Result(code, *capsys.readouterr())

    return run


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def public():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder
