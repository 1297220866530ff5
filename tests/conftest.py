import gc
import json
import os
import tempfile
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

from novikoff.cli import main
from novikoff.compiler.running import Loop

os.environ["MPLBACKEND"] = "agg"
os.environ["XDG_DATA_HOME"] = tempfile.mkdtemp()  # where a playground keeps its points
# Two test processes on two cores would each wait for the other's spinning threads.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
threadpool_limits(1, "blas")
ROOT = Path(__file__).parents[1]
import_module("novikoff.cli.train")
import_module("novikoff.cli.online")
LOOPS = [thing for thing in gc.get_objects() if type(thing) is Loop]
LOADED = {loop: loop._entries for loop in LOOPS}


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


@pytest.fixture
def engine(monkeypatch):
    """engine("python") runs the loops as plain Python and engine("always") as machine code, whatever ran before."""

    def choose(choice):
        monkeypatch.setenv("NOVIKOFF_COMPILE", choice)
        for loop in LOOPS:
            monkeypatch.setattr(loop, "_entries", [] if choice == "python" else LOADED[loop])

    return choose


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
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
