"""On a real cluster of two worker processes, on loopback."""

import os

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
import reference
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from reference import blobs, plane_of
from scipy import sparse

from novikoff import AveragedPerceptron, Perceptron, PocketPerceptron
from novikoff.distributed import fit
from novikoff.training.sources.cluster import Cluster


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        yield client


def chunked(X, y, rows):
    return da.from_array(X, (rows, -1)), da.from_array(y, (rows,))


@pytest.mark.parametrize("classes", [2, 3])
def test_a_pass_mixes_the_partitions_own_passes(client, classes):
    X, y = blobs(120, 3)[0], np.arange(120) % classes
    runs = [reference.perceptron(X[rows], y[rows], 1) for rows in np.split(np.arange(120), 10)]
    mixed = np.average([states[-1] for states, _ in runs], axis=0, weights=[len(updates) for _, updates in runs])
    assert_allclose(plane_of(fit(Perceptron(max_iter=1), *chunked(X, y, 12))), mixed)
    model = fit(AveragedPerceptron(max_iter=1, shuffle=False, standardize=False), *chunked(X, y, 12))
    assert_allclose(plane_of(model), np.mean([states for states, _ in runs], axis=(0, 1)))


def test_one_partition_is_the_sequential_run(client):
    X, y = blobs(200, 3)
    options = {"max_iter": 4, "shuffle": False, "class_weight": "balanced"}
    assert_allclose(
        plane_of(fit(AveragedPerceptron(**options), *chunked(X, y, 200))),
        plane_of(AveragedPerceptron(**options).fit(X, y)),
    )


@pytest.mark.parametrize("layout", ["mixed", "sorted", "empty", "sparse", "frame"])
@pytest.mark.parametrize(("kind", "classes"), [(Perceptron, 2), (AveragedPerceptron, 4)])
def test_accuracy_is_that_of_one_machine(client, layout, kind, classes):
    X, y = blobs(60_000, 10, classes=classes)
    X, test = X * np.arange(1, 11) + 3, slice(40_000, None)
    order = y[:40_000].argsort(kind="stable") if layout == "sorted" else np.arange(40_000)
    rows, labels = chunked(X[order], y[order], (0, 15_000, 0, 24_999, 1) if layout == "empty" else 5000)
    if layout == "sparse":
        rows = rows.map_blocks(sparse.csr_array)
    if layout == "frame":
        frame = dd.from_pandas(pd.DataFrame(X[order]).assign(y=y[order]), npartitions=5)
        rows, labels = frame.drop(columns="y"), frame["y"]
    model = fit(kind(), rows, labels)
    assert model.score(X[test], y[test]) > kind().fit(X[order], y[order]).score(X[test], y[test]) - 0.005
    assert model.partial_fit(X[:9], y[:9]).algorithm_ == "averaged"


@pytest.mark.parametrize("is_sorted", [False, True])
def test_it_converges_on_separable_data(client, is_sorted):
    X, y = blobs(4000, 5, noise=0, gap=0.1)
    order = y.argsort() if is_sorted else slice(None)
    model = fit(Perceptron(), *chunked(X[order], y[order], 700))
    assert (model.status_, model.score(X, y)) == ("converged", 1)


def test_a_killed_worker_changes_nothing(client, monkeypatch):
    collections = chunked(*blobs(8000, 5), 1000)
    expected, make_pass = (plane_of(fit(AveragedPerceptron(max_iter=6), *collections)), Cluster.make_pass)

    def kill_one_midway(cluster, model, stop_update):
        if model.passes == 3:
            psutil.Process(min(client.run(os.getpid).values())).kill()
        return make_pass(cluster, model, stop_update)

    before = set(client.run(os.getpid).values())
    monkeypatch.setattr(Cluster, "make_pass", kill_one_midway)
    assert_array_equal(plane_of(fit(AveragedPerceptron(max_iter=6), *collections)), expected)
    client.wait_for_workers(2)
    assert set(client.run(os.getpid).values()) != before


def test_refusals(client):
    X, y = blobs(50, 2)
    for model, collections, cause in (
        (PocketPerceptron(), chunked(X, y, 25), "pocket"),
        (Perceptron(penalty="l2"), chunked(X, y, 25), "penalty"),
        (Perceptron(), (X, y), "Dask"),
        (Perceptron(), chunked(X * np.nan, y, 25), "NaN"),
        (Perceptron(), chunked(X, 0 * y, 25), "one class"),
    ):
        with pytest.raises(ValueError, match=cause):
            fit(model, *collections)


def test_the_command_line_joins_or_starts_a_cluster(client, cli):
    np.savetxt("rows.txt", np.column_stack(blobs(3000, 4)))
    joined, started = (
        cli("train", "rows.txt", "--json", *flags)
        for flags in (["--scheduler", client.scheduler.address], ["--workers", 2])
    )
    assert joined.json["weights"] == started.json["weights"]
    assert joined.json["train_accuracy"] > cli("train", "rows.txt", "--json").json["train_accuracy"] - 0.005
    assert "not those of a sequential run" in joined.err


@pytest.mark.parametrize("step", ["shuffle", "merge", "sort_values"])
def test_rows_keep_their_labels_through_a_shuffle(step):
    X, y = blobs(4000, 3, noise=0, gap=0.1)
    table = pd.DataFrame(X, columns=["a", "b", "c"]).assign(y=y, k=np.arange(len(y)) % 37)
    frame = dd.from_pandas(table, npartitions=8)
    keys = dd.from_pandas(pd.DataFrame({"k": range(37), "extra": 1}), npartitions=8)
    with dask.config.set({"scheduler": "threads", "dataframe.shuffle.method": "disk"}):
        moved = frame.merge(keys, on="k") if step == "merge" else getattr(frame, step)("k")
        model = fit(AveragedPerceptron(), moved[["a", "b", "c"]], moved["y"])
    assert model.score(table[["a", "b", "c"]], y) > 0.99
