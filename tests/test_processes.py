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

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")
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
    checkpoint = state.read_text()
    assert json.loads(checkpoint)["passes"] < 150

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    starved = subprocess.run([*COMMAND, *arguments, "--resume", state], preexec_fn=fill_disk, **PIPES)
    assert (starved.returncode, state.read_text()) == (2, checkpoint)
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
