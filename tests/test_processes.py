"""What only a process of its own can show: imports, signals, a full disk."""

import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from reference import blobs

from novikoff import datasets
from novikoff.player import playground
from novikoff.player.server import Server

needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")
COMMAND = [sys.executable, "-m", "novikoff"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


@pytest.fixture
def rows(tmp_path):
    np.savetxt(tmp_path / "rows.txt", np.column_stack(blobs(3000, 5)))
    return tmp_path / "rows.txt"


def test_a_small_job_loads_no_heavy_library(examples):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "train", examples / "hundred_points.txt"], **PIPES
    )
    loaded = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "47 updates" in run.stdout
    assert not loaded & {"numba", "sklearn", "scipy", "matplotlib", "pandas"}


@needs_posix
@pytest.mark.parametrize("flags", [[], ["--algorithm", "pocket"], ["--kernel", "poly", "--degree", "1"]])
def test_ctrl_c_ends_an_endless_run(rows, flags):
    import pty

    screen, terminal = pty.openpty()
    endless = subprocess.Popen(
        [*COMMAND, "train", rows, "--max-iter", str(10**12), "-o", rows.with_suffix(".json"), *flags], stderr=terminal
    )
    os.close(terminal)
    try:
        shown = b""
        while b"passes" not in shown:  # the progress bar
            shown += os.read(screen, 1000)
        endless.send_signal(signal.SIGINT)
        assert endless.wait(30) == 130
    finally:
        endless.kill()
        os.close(screen)
    assert not rows.with_suffix(".json").exists()


@needs_posix
def test_sigkill_and_a_full_disk_leave_a_checkpoint_to_resume(rows, cli):
    import resource

    state, arguments = (
        rows.with_suffix(".json"),
        ["train", rows, "--algorithm", "averaged", "--max-iter", "150", "--batch-bytes", "100000"],
    )
    victim = subprocess.Popen([*COMMAND, *arguments, "--checkpoint", state], **PIPES)
    while not state.exists() and victim.poll() is None:
        time.sleep(0.005)
    victim.kill()
    victim.communicate()
    checkpoint = state.read_text("utf-8")
    assert json.loads(checkpoint)["training"]["passes"] < 150

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    starved = subprocess.run([*COMMAND, *arguments, "--resume", state], preexec_fn=fill_disk, **PIPES)
    assert (starved.returncode, state.read_text("utf-8")) == (2, checkpoint)
    assert str(state) in starved.stderr
    assert (
        cli(*arguments, "--resume", state, "--json").json["weights"]
        == cli(*arguments, "--stream", "--json").json["weights"]
    )


PEAK = """
import numpy, novikoff
from novikoff.cli import main
{}
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
MANY_CLASSES = (
    "r = numpy.random.default_rng(0); novikoff.Perceptron().fit(r.normal(size=(10**4, 10)), numpy.arange(10**4) % 2000)"
)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize(
    "job",
    [
        MANY_CLASSES,
        "assert main(['train', 'wide.svm', '-o', 'm.json']) == main(['predict', 'm.json', 'wide.svm']) == 0",
        "assert main(['train', 'wide.svm', '--algorithm', 'voted']) == main(['separable', 'wide.svm']) == 0",
        "assert main(['train', 'conflict.svm', '-o', 'm.json']) == main(['separable', 'conflict.svm']) == 0",
    ],
    ids=range(4),
)
def test_memory_is_in_step_with_the_data(job, write, tmp_path):
    write(f"+1 1:1\n-1 {2**26}:1\n+1 7:1\n", "wide.svm")
    write(f"+1 1:1\n-1 {2**26}:1\n+1 {2**26}:1\n", "conflict.svm")
    run = subprocess.run([sys.executable, "-c", PEAK.format(job)], cwd=tmp_path, **PIPES)
    assert run.returncode == 0, run.stderr
    assert int(run.stdout.split()[-1]) < 500_000  # kilobytes


def test_output_has_the_same_bytes_on_every_system(cli, write):
    cli("train", write("x,y\n1,猫\n2,狗\n"), "-o", "m.json")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert subprocess.check_output([*COMMAND, "predict", "m.json", "data.csv"], env=environment) == "猫\n狗\n".encode()


def test_a_reader_that_leaves_early_is_no_error(cli, write):
    cli("train", write("x,y\n" + "1,no\n2,yes\n" * 100_000), "-o", "m.json")
    with subprocess.Popen([*COMMAND, "predict", "m.json", "data.csv", "-q"], **PIPES) as process:
        assert process.stdout.readline() == "no\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 0)


def test_wildcards_are_expanded_where_the_shell_has_not(cli, write):
    for name, rows in {"b[1].csv": "3,yes\n", "a[1].csv": "1,no\n2,no\n", "a1.csv": "4,maybe\n"}.items():
        write(f"x,y\n{rows}", name)
    assert cli("train", "?[1].csv", "--json").json["classes"] == ["no", "yes"]
    assert cli("train", "*.csv", "-o", "a1.csv").refuses("is an input")
    assert cli("train", "*.tsv").refuses("*.tsv")


def test_pictures_are_saved_though_the_toolkit_for_windows_is_broken(examples, tmp_path):
    (tmp_path / "broken.py").write_text("raise RuntimeError('no usable init.tcl')")
    script = "import novikoff; X = [[1, 2], [3, 4]]; model = novikoff.Perceptron().fit(X, [0, 1])\n"
    script += "novikoff.plot.boundary(model, X, [0, 1]).save('a.png'); novikoff.plot.history(model).save('b.png')"
    environment = os.environ | {"MPLBACKEND": "module://broken"}
    for command in [sys.executable, "-c", script], [*COMMAND, "train", examples / "xor.txt", "--plot", "c.png"]:
        subprocess.run(command, cwd=tmp_path, env=environment, check=True, **PIPES)
    assert len(list(tmp_path.glob("*.png"))) == 3


def test_a_second_playground_cannot_take_the_port_of_the_first():
    points = playground.point_set("xor", *datasets.gate("xor"))
    with Server(points) as first, pytest.raises(OSError, match=r"in use|10048"):
        Server(points, first.server_port)
