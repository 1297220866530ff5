"""Published runs: Li Hang's Examples 2.1 and 2.2, Harrington's testSet.txt, Hsuan-Tien Lin's homework."""

import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import THREE_POINTS, blobs
from scipy import sparse

import novikoff
from novikoff import DualPerceptron, Perceptron

# file, rows, (w, b), updates, passes, R², γ, bound, margin
RUNS = [
    ("three_points", 3, (1, 1, -3), 7, 6, 26, 0.471405, 117, 1.414214),
    ("five_points_2d", 5, (0, 4, -6), 16, 7, 26, 0.317999, 257.111, 0.5),
    ("five_points_3d", 5, (0, 9, -3, -4), 22, 10, 27, 0.327606, 251.571, 0.670820),
    ("eight_points", 8, (4, 3.3, -11), 185, 87, 11, 0.030151, 12100, 0.07071),
    ("hundred_points", 80, (4.917812, -0.764859, -23), 47, 5, 99.3427, 0.254274, 1536.49, 1.16445),
    ("hundred_points", 100, (4.459868, -3.711405, -23), 47, 5, 99.9708, 0.254274, 1546.21, 1.16445),
]


@pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run[0]}-{run[1]}")
def test_reference_run(run, examples, cli, write):
    name, rows, plane, updates, passes, *figures = run
    path = write("".join((examples / f"{name}.txt").read_text("utf-8").splitlines(keepends=True)[:rows]))
    table = np.loadtxt(path)
    model = Perceptron().fit(table[:, :-1], table[:, -1])
    assert_allclose([*model.coef_[0], *model.intercept_], plane, atol=1e-9)
    assert (model.n_updates_, model.n_iter_, model.status_) == (updates, passes, "converged")
    facts = cli("train", path, "--json", "--bound").json
    assert [*facts["weights"], facts["bias"]] == [*model.coef_[0], *model.intercept_]
    assert (facts["updates"], facts["passes"], facts["algorithm"]) == (updates, passes, "classic")
    assert facts["mistake_bound"] == pytest.approx(figures[2], rel=2e-5)

    proof = novikoff.separability(table[:, :-1], table[:, -1])
    assert proof.verify(table[:, :-1], table[:, -1])
    for found in (vars(proof), cli("separable", path, "--json").json):
        assert_allclose([found["radius"] ** 2, found["gamma"], found["mistake_bound"], found["margin"]], figures, 2e-5)


@pytest.mark.parametrize("kind", [Perceptron, DualPerceptron])
def test_the_books_table(kind):
    trace = kind(trace=True).fit(*THREE_POINTS).trace_
    assert len(trace) == 7
    assert_array_equal(trace.row + 1, [1, 3, 3, 3, 1, 3, 3])
    assert_array_equal(trace.coef[:, 0], [3, 2, 1, 0, 3, 2, 1])
    assert_array_equal(trace.intercept, [1, 0, -1, -2, -1, -2, -3])
    assert_array_equal(trace.loss, [0, 7, 4, 1, 4, 5, 2])
    assert repr(trace).splitlines()[-1].split()[:6] == ["7", "3", "2", "(1,", "1)", "-3"]
    assert "<td>(1, 1)</td>" in trace._repr_html_()


def test_the_dual_form(cli, examples):
    model = DualPerceptron(trace=True).fit(*THREE_POINTS)
    assert_array_equal(model.gram(THREE_POINTS[0]), [[18, 21, 6], [21, 25, 7], [6, 7, 2]])
    assert_array_equal(model.trace_.alpha.T, [[1, 1, 1, 1, 2, 2, 2], [0] * 7, [0, 1, 2, 3, 3, 4, 5]])
    assert_array_equal(model.support_, [0, 2])
    printed = cli("train", examples / "three_points.txt", "--algorithm", "dual", "--trace", "--trace-file", "t.csv").out
    assert "21  25  7" in printed
    assert "α = (2, 0, 5)" in printed
    assert pd.read_csv("t.csv").iloc[-1].tolist() == [7, 3, 2, 1, 1, -3, 2, 0, 5]


def test_scripted_order(cli, examples):
    rows = [1, 3, 3, 3, 2, 3, 3, 3, 1, 3, 3]
    model = Perceptron().fit(*THREE_POINTS, order=np.array(rows) - 1)
    assert [*model.coef_[0], *model.intercept_, model.converged_] == [2, 1, -5, True]
    assert "w = (2, 1), b = -5" in cli("train", examples / "three_points.txt", "--order", ",".join(map(str, rows))).out


def test_zero_counts_as_positive(cli, examples):
    model = Perceptron(eta0=0.9, zero="positive", max_iter=30, trace=True).fit(*THREE_POINTS)
    assert_array_equal(model.trace_.row + 1, [3, 1, 3, 3, 1, 3, 3])
    assert model.predict([[3, 3]]) == [1]
    result = cli("train", examples / "three_points.txt", "--eta", 0.9, "--zero", "positive", "--max-iter", 30)
    assert "w = (0.9, 0.9), b = -2.7" in result.out


@pytest.mark.parametrize(("name", "updates"), [("run1", 115), ("run2", 111)])
def test_published_random_mistake_runs(name, updates, examples):
    published = pd.read_csv(Path(__file__).parent / "fixtures" / f"eight_points_{name}.csv")
    table = np.loadtxt(examples / "eight_points.txt")
    trace = Perceptron(trace=True).fit(table[:, :-1], table[:, -1], order=published["row"]).trace_
    assert len(trace) == updates
    assert_allclose(
        np.column_stack([trace.loss, trace.coef, trace.intercept]),
        published[["loss_before", "w1", "w2", "b"]],
        atol=1e-9,
    )


def test_lins_homework(cli, public):
    facts = cli("train", public / "hw1_15_train.dat", "--json").json
    assert facts["updates"] == 45
    assert_allclose([*facts["weights"], facts["bias"]], [3.0841436, -1.583081, 2.391305, 4.5287635, -3])


def test_sonar_runs_to_the_end_with_its_whole_trace(public):
    sonar = novikoff.read(public / "sonar.csv")
    Perceptron(max_iter=1).fit(sonar.X, sonar.y)
    tracemalloc.start()
    model = Perceptron(max_iter=None, trace=True).fit(sonar.X, sonar.y)
    assert (model.n_iter_, len(model.trace_), model.status_) == (275_227, 2_729_231, "converged")
    assert_array_equal(model.trace_.coef[-1], model.coef_[0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400e6  # the weights after each update would take 1.3 GB


def test_a_random_pick_is_uniform_among_the_mistakes():
    X, y = np.arange(1.0, 9)[:, None], [1, 0, 0, 1, 1, 1, 0, 1]
    models = (Perceptron(pick="random", max_updates=1, trace=True, random_state=seed) for seed in range(900))
    counts = np.bincount([model.fit(X, y, coef_init=[1]).trace_.row[0] for model in models], minlength=8)
    assert counts[[1, 2, 6]].sum() == 900
    assert counts[[1, 2, 6]].min() > 250


def test_shuffling_visits_each_row_once_in_a_new_order():
    X, y = blobs(50, 2)
    first, second = Perceptron(shuffle=True, margin=1e9, max_iter=2, trace=True).fit(X, y).trace_.row.reshape(2, -1)
    assert sorted(first) == sorted(second) == list(range(50))
    assert list(first) != list(second)


def test_a_trace_of_wide_rows_gives_its_biases_without_its_weights():
    X = sparse.random_array((200, 2**20), density=1e-5, rng=np.random.default_rng(0), format="csr")
    model = Perceptron(trace=True).fit(X, np.arange(200) % 4)
    assert len(model.trace_)
    tracemalloc.start()
    assert_array_equal(model.trace_.intercept[-1], model.intercept_)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6
