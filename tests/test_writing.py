"""No output is lost, whatever the shell does with the streams."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")


@pytest.fixture
def shell(cli, write):
    write("x,y\n1,猫\n2,狗\n")
    cli("train", "data.csv", "-o", "m.json")

    def run(line, **environment):
        command = line.replace("novikoff", f"{sys.executable} -m novikoff")
        return subprocess.run(command, shell=True, env=os.environ | environment, capture_output=True, encoding="utf-8")

    return run


def test_a_stream_named_as_a_file_is_appended_to(shell):
    Path("all.csv").write_text("before\n")
    Path("link").symlink_to("/dev/fd/1")
    shell("(novikoff predict m.json data.csv -o /dev/stdout; novikoff train data.csv --trace-file link) >> all.csv")
    lines = Path("all.csv").read_text(encoding="utf-8").splitlines()
    assert lines[:4] == ["before", "猫", "狗", "update,row,loss_before,w1,b"]
    assert lines[-1].startswith("time")


def test_files_are_written_though_nobody_reads_the_report(shell):
    shell(
        "novikoff train data.csv -o new.json --plot p.png --trace-file /dev/stdout 2>&1 | true",
        MPLBACKEND="module://matplotlib_inline.nowhere",
    )
    assert Path("new.json").exists()
    assert Path("p.png").stat().st_size > 3000
