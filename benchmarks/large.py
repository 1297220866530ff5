"""Streaming a 3 GB file, a Dask cluster of two workers, and a kernel on 100,000 rows."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import dask
import dask.array as da
from dask_ml.wrappers import Incremental
from distributed import Client, LocalCluster, wait
from sklearn.linear_model import SGDClassifier

import novikoff
from benchmarks import files, harness
from benchmarks.harness import duration, race, ratio

KERNEL_JOB = """
import novikoff
from benchmarks.harness import noisy
novikoff.DualPerceptron(kernel="rbf", average=True, max_iter=3).fit(*noisy(100_000, 20))
"""


def streaming():
    harness.header(*files.COLUMNS)
    with tempfile.TemporaryDirectory() as folder:
        path, model = Path(folder, "rows.csv"), Path(folder, "model")
        files.write_csv(path, 10**6)
        body = path.read_bytes().partition(b"\n")[2]
        with path.open("ab") as file:
            while file.tell() < 3e9:
                file.write(body)
        for passes in (1, 3):
            ours = ["train", path, "--stream", "--max-iter", passes, "-o", model]
            name = f"`train --stream --max-iter {passes}`, {path.stat().st_size / 1e9:.1f} GB CSV"
            files.compare(name, ours, ["stream", path, model, passes], turns=1)


def cluster():
    harness.header("Job", "Time", "dask-ml `Incremental`", "Accuracy, ours / one machine / peer")
    X, y = harness.noisy(2_200_000, 50)
    train, test = slice(2_000_000), slice(2_000_000, None)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as local, Client(local):
        collections = dask.persist(da.from_array(X[train], (250_000, -1)), da.from_array(y[train], 250_000))
        wait(collections)
        for standardize in (False, True):
            ours = novikoff.AveragedPerceptron(max_iter=5, standardize=standardize)
            sgd = SGDClassifier(loss="perceptron", penalty=None, learning_rate="constant", eta0=1, average=True)
            theirs = Incremental(sgd, random_state=0)

            def five_passes(model=theirs):
                for _ in range(5):
                    model.partial_fit(*collections, classes=[0, 1])

            our_time, their_time = race(partial(novikoff.distributed.fit, ours, *collections), five_passes)
            scores = [ours.score(X[test], y[test]), ours.fit(X[train], y[train]).score(X[test], y[test])]
            scores.append(theirs.estimator_.score(X[test], y[test]))
            name = f"Averaged, five passes, 2,000,000 × 50{', standardising too' * standardize}"
            shown = " / ".join(f"{score:.3f}" for score in scores)
            harness.row(name, duration(our_time), ratio(their_time, our_time), shown)


def main():
    streaming()
    cluster()
    ((time, peak),) = harness.race_processes([sys.executable, "-c", KERNEL_JOB], turns=1)
    print(f"\nThree RBF passes over 100,000 × 20 noisy rows take {duration(time)} and {peak:.0f} MB.")
