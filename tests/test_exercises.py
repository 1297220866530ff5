"""Handouts and exercises: tables of a trace, decimals as typed, the step on the whole loss, and ready-made points."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import THREE_POINTS, XOR, blobs
from scipy import sparse

from novikoff import DualPerceptron, Perceptron, PocketPerceptron, datasets, load, save, separability


def by_hand(X, y, eta, passes, zero="mistake", all_at_once=False):
    """The rule in fractions, with one weight vector for each class if there are more than two."""
    rows = np.array([[Fraction(str(value)) for value in [*row, 1]] for row in X])
    classes = max(y) + 1
    weights = np.zeros((classes, rows.shape[1]), object)
    for _ in range(passes):
        judge = weights.copy() if all_at_once else weights
        for row, own in zip(rows, y, strict=True):
            scores = judge @ row
            rival = max((c for c in range(classes) if c != own), key=scores.__getitem__)
            is_a_tie_won = zero == "positive" and own == 1
            if scores[own] < scores[rival] or (scores[own] == scores[rival] and not is_a_tie_won):
                weights[own] += Fraction(str(eta)) * row
                weights[rival] -= Fraction(str(eta)) * row
    return (weights[1:] if classes == 2 else weights).astype(float)


def table_of(model):
    return np.column_stack([model.coef_, model.intercept_])


def test_the_and_gate_by_hand(tmp_path):
    X, y = datasets.gate("and")
    model = Perceptron(eta0=0.1, exact=True, trace=True).fit(X, y)
    assert (table_of(model).tolist(), model.n_updates_) == ([[0.3, 0.2, -0.4]], 18)
    assert model.trace_.coef[-1].tolist() == [0.3, 0.2]
    assert "Rounding" not in repr(model.trace_)
    assert "By hand, the rule makes 18 updates" in repr(Perceptron(eta0=0.1, trace=True).fit(X, y).trace_)
    save(model, tmp_path / "and.json")
    assert load(tmp_path / "and.json").decision_function([[1, 0.5]]) == 0


@pytest.mark.parametrize("choice", ["python", "always"])
@pytest.mark.parametrize("seed", range(12))
def test_decimals_match_fractions(engine, choice, seed):
    engine(choice)
    random = np.random.default_rng(seed)
    X = random.integers(-4, 5, (9, 2)) / 10
    y = np.arange(9) % (2 + seed % 2)
    zero = "positive" if seed % 4 == 0 else "mistake"
    kind = DualPerceptron if seed > 8 else Perceptron
    model = kind(eta0=0.3, exact=True, max_iter=40, zero=zero).fit(X, y)
    assert_array_equal(table_of(model), by_hand(X, y.tolist(), 0.3, 40, zero))


def test_exact_refuses_what_it_cannot_keep_exact():
    with pytest.raises(ValueError, match="few digits"):
        Perceptron(exact=True).fit(*blobs(10, 2))
    with pytest.raises(ValueError, match="standardize"):
        Perceptron(exact=True, standardize=True).fit(*XOR)


def test_the_whole_loss_on_three_points():
    model = Perceptron(pick="all", trace=True).fit(*THREE_POINTS)
    assert (table_of(model).tolist(), model.n_updates_, len(model.trace_)) == ([[3, 1, -7]], 12, 12)
    assert model.trace_.rows_of(0).tolist() == [0, 1, 2]
    assert model.trace_.to_frame(visits=True)["lead"][1:5].to_list() == [0, 0, 0, 34]
    assert table_of(Perceptron(pick="all", max_updates=1).fit(*THREE_POINTS)).tolist() == [[6, 5, 1]]
    with pytest.raises(ValueError, match="pocket"):
        PocketPerceptron(pick="all").fit(*THREE_POINTS)


@pytest.mark.parametrize("choice", ["python", "always"])
@pytest.mark.parametrize(("classes", "storage", "rows"), [(2, np.array, 5000), (3, sparse.csr_array, 40)])
def test_the_whole_loss_matches_a_plain_loop(engine, choice, classes, storage, rows):
    engine(choice)
    X, y = blobs(rows, 2, classes=classes)
    X = np.round(5 * X)
    model = Perceptron(pick="all", max_iter=3, trace=True).fit(storage(X), y)
    assert_array_equal(table_of(model), by_hand(X, y.tolist(), 1, 3, all_at_once=True))
    assert_array_equal(np.atleast_2d(model.trace_.coef[-1]), model.coef_)


def test_tables_have_step_0_and_the_errors():
    trace = DualPerceptron(trace=True).fit(*THREE_POINTS).trace_
    frame = trace.to_frame()
    assert frame["errors"].to_list() == [2, 1, 1, 1, 2, 1, 1, 0]
    assert frame.row(0) == (0, None, None, 2, 0, 0, 0, 0, 0, 0)
    assert trace.to_markdown().splitlines()[-1] == "| 7 | 3 | 2 | (1, 1) | -3 | (2, 0, 5) | 0 |"
    assert r"$7$ & $3$ & $2$ & $(1, 1)$ & $-3$ & $(2, 0, 5)$ & $0$ \\" in trace.to_latex()
    assert "(0.33, 0.33)" in Perceptron(eta0=1 / 9, trace=True).fit(*THREE_POINTS).trace_.to_markdown(digits=2)


@pytest.mark.parametrize("options", [{}, {"shuffle": True}, {"pick": "random"}, {"max_updates": 5}], ids=str)
def test_replaying_the_listed_visits_gives_the_model(options):
    X, y = blobs(12, 2, noise=0, gap=0.05)
    model = Perceptron(trace=True, **options).fit(X, y)
    plane = np.zeros(3)
    for visit in model.trace_.to_frame(visits=True)[1:].iter_rows(named=True):
        signed = (2 * y[visit["row"] - 1] - 1) * np.append(X[visit["row"] - 1], 1)
        assert visit["mistake"] == (plane @ signed <= 0)
        plane += visit["mistake"] * signed
        assert_allclose([visit["w1"], visit["w2"], visit["b"]], plane, atol=1e-12)
    assert_allclose(plane, table_of(model)[0])
    assert visit["pass"] == model.n_iter_


def test_xor_shows_the_textbooks_cycle_then_the_proof_then_the_average(cli, examples):
    out = cli("train", examples / "xor.txt", "--trace").out
    landmarks = [
        "1    1            0  (0, 0)  -1",
        "repeats 4 updates for ever",
        "not separable",
        "algorithm  averaged",
    ]
    assert sorted(landmarks, key=out.index) == landmarks


def test_the_command_line_writes_each_kind_and_names_real_causes(cli, examples):
    three = examples / "three_points.txt"
    for name, start in ("t.md", "| visit |"), ("t.tex", r"\begin{tabular}"), ("t.csv", "visit,pass,row,lead"):
        assert cli("train", three, "--trace-file", name, "--visits").code == 0
        assert Path(name).read_text("utf-8").startswith(start)
    assert cli("train", three, "--penalty", "l2", "--animate", "a.html").refuses("--animate", "penalty")
    assert cli("train", three, "--init", "1,1,-3", "--animate", "a.html").code == 0
    assert "Converged after 0 updates" in Path("a.html").read_text("utf-8")


def test_ready_made_points():
    points = datasets.random_target(200, features=3, margin=0.1, noise=0.1, random_state=4)
    distances = points.X @ points.w + points.b
    assert np.abs(distances).min() > 0.1
    assert (np.sign(distances) != points.y).sum() == 20
    assert_array_equal(datasets.three_points().X, THREE_POINTS[0])
    assert [name for name in ("and", "or", "nand", "xor") if not separability(*datasets.gate(name))] == ["xor"]
    assert separability(*datasets.semicircles(500, separation=0.1))
    assert not separability(*datasets.semicircles(500, separation=-5))
