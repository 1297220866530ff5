"""Timing, made-up data and the printed tables."""

import gzip
import os
import statistics
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
from scipy import sparse

SEED = 0
ROOT = Path(__file__).parents[1]
SHARED = Path(os.environ.get("NOVIKOFF_PUBLIC_FILES", ROOT.parent / "shared"))
PUBLIC = SHARED / "data"
NOVIKOFF = Path(sys.executable).with_name("novikoff")


def race(*jobs, calls=1):
    """Each job's best time. They take turns, so that a busy spell of the machine falls on all alike."""
    best, started = [np.inf] * len(jobs), time.perf_counter()
    for turn in range(5):
        for number, job in enumerate(jobs):
            time.sleep(0.15)  # BLAS threads spin for a while after their last job
            start = time.perf_counter()
            for _ in range(calls):
                job()
            best[number] = min(best[number], (time.perf_counter() - start) / calls)
        if turn and time.perf_counter() - started > 4:
            break
    return best


def added_memory(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


# A child inherits the peak of the process that forked it, so a small go-between does the forking.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def race_processes(*commands, turns=5):
    """Each command's best seconds as a whole process, and its peak megabytes."""
    measure = sys.executable, "-c", _MEASURE
    runs = [
        [subprocess.check_output([*measure, *map(str, command)]).split() for command in commands] for _ in range(turns)
    ]
    figures = np.array(runs, dtype=float)
    return list(zip(figures[:, :, 0].min(axis=0), figures[:, :, 1].max(axis=0), strict=True))


def duration(value):
    return f"{value:.3g} s" if value >= 1 else f"{value * 1e3:.3g} ms" if value >= 1e-3 else f"{value * 1e6:.3g} µs"


def header(*names):
    print("\n| " + " | ".join(names) + " |\n|" + "---|" * len(names))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def ratio(peer, ours):
    return f"{peer / ours:.1f}x"


def mean_ratio(ratios, of=""):
    print(f"\nGeometric mean{of}: {ratio(statistics.geometric_mean(ratios), 1)}.")


def noisy(rows, columns, dtype=np.float64, noise=0.05, classes=2):
    random = np.random.default_rng(SEED)
    X = random.standard_normal((rows, columns), dtype=dtype)
    y = (X @ random.standard_normal((columns, classes), dtype=dtype)).argmax(axis=1)
    return X, np.where(random.random(rows) < noise, (y + 1) % classes, y)


def noisy_sparse(rows, columns, per_row):
    random = np.random.default_rng(SEED)
    size = rows * per_row
    indices, starts = (random.integers(columns, size=size, dtype=np.int32), np.arange(0, size + 1, per_row, np.int32))
    X = sparse.csr_array((random.standard_normal(size), indices, starts), shape=(rows, columns))
    X.sum_duplicates()
    return X, ((X @ random.standard_normal(columns) > 0) ^ (random.random(rows) < 0.05)).astype(int)


def separable(rows, columns, gap):
    """Gaussian rows, less those within `gap` of a plane."""
    random = np.random.default_rng(SEED)
    X, normal = random.standard_normal((rows + rows // 5, columns)), random.standard_normal(columns)
    distance = X @ normal / np.linalg.norm(normal) + 0.1
    kept = np.flatnonzero(np.abs(distance) > gap)[:rows]
    return X[kept], (distance[kept] > 0).astype(int)


def has_public_data():
    if not PUBLIC.is_dir():
        print(f"\nSkipped the jobs on public data, which are read from {PUBLIC}.")
    return PUBLIC.is_dir()


def mnist():
    """The 10,000 test digits, split 8,000 to 2,000."""
    images, labels = (
        gzip.decompress((PUBLIC / f"t10k-{name}-ubyte.gz").read_bytes()) for name in ("images-idx3", "labels-idx1")
    )
    X, y = (
        np.frombuffer(images, np.uint8, offset=16).reshape(-1, 784) / 255,
        np.frombuffer(labels, np.uint8, offset=8),
    )
    return X[:8000], y[:8000], X[8000:], y[8000:]
