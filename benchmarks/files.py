"""From a file to a model, or to predictions, as whole processes."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import dump_svmlight_file

from benchmarks import harness
from benchmarks.harness import NOVIKOFF, duration, race_processes, ratio

PEER = sys.executable, Path(__file__).with_name("peer_script.py")
COLUMNS = "Job", "Time", "pandas + scikit-learn", "Vowpal Wabbit", "Peak MB, ours / script"
VOWPAL = "import sys, vowpalwabbit; vowpalwabbit.Workspace(arg_list=sys.argv[1:]).finish()"


def write_csv(path, rows, columns=20):
    X, y = harness.noisy(rows, columns)
    pl.DataFrame(X).with_columns(label=y).write_csv(path, float_precision=5)
    return X, y


def vowpal_time(X, y, folder):
    """Ten passes in file order, from a copy in its own format. Its cache file counts in its time."""
    dump_svmlight_file(X, 2 * y - 1, str(path := folder / "rows.vw"))
    path.write_bytes(b"".join(line.replace(b" ", b" | ", 1) for line in path.read_bytes().splitlines(keepends=True)))
    options = "--passes", 10, "-c", "-k", "--holdout_off", "--sgd", "--loss_function", "hinge", "--quiet"
    command = sys.executable, "-c", VOWPAL, "-d", path, "-f", folder / "vw.model", *options
    return race_processes(command, turns=2)[0][0]


def compare(name, ours, theirs, vowpal=None, turns=5):
    (our_time, our_peak), (their_time, their_peak) = race_processes([NOVIKOFF, *ours], [*PEER, *theirs], turns=turns)
    cells = ratio(their_time, our_time), ratio(vowpal, our_time) if vowpal else ""
    harness.row(name, duration(our_time), *cells, f"{our_peak:.0f} / {their_peak:.0f}")


def main():
    harness.header(*COLUMNS)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ours, theirs = folder / "model.json", folder / "model.pickle"
        points = harness.ROOT / "examples" / "hundred_points.txt"
        compare("`train`, the hundred points", ["train", points, "-o", ours], ["train", points, theirs, 5], turns=9)

        table, pairs = folder / "rows.csv", folder / "rows.svm"
        X, y = harness.noisy_sparse(85_000, 2**18, 40)
        X.data = X.data.round(4)
        dump_svmlight_file(X, y, str(pairs))
        jobs = [("1,000,000 × 20 CSV", table, write_csv(table, 10**6))]
        jobs.append((f"{pairs.stat().st_size / 1e6:.0f} MB LIBSVM", pairs, (X, y)))
        for title, path, (X, y) in jobs:
            train = ["train", path, "--max-iter", 10, "--shuffle", "-o", ours]
            vowpal = vowpal_time(X.round(5) if isinstance(X, np.ndarray) else X, y, folder)
            compare(f"`train`, ten shuffled passes, {title}", train, ["train", path, theirs, 10], vowpal)
            compare(f"`predict`, {title}", ["predict", ours, path], ["predict", path, theirs])

        times = []
        for rows in (500_000, 5_000_000):
            write_csv(table, rows)
            times.append(race_processes([NOVIKOFF, "train", table, "--max-iter", 10, "--shuffle"], turns=2)[0][0])
        print(f"\nTen times the rows (5,000,000 × 20) takes {times[1] / times[0]:.1f} times as long.")
