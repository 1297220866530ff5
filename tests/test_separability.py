"""Verdicts, their proofs, and the default run that uses them."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import LINE, THREE_POINTS, XOR, blobs, exactly_separable, plane_of
from scipy import sparse
from scipy.optimize import linprog
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

import novikoff
from novikoff import AveragedPerceptron, DualPerceptron, Perceptron, separability
from novikoff.proofs import Separability
from novikoff.training import verdict


def checked(X, y, **options):
    proof = separability(X, y, **options)
    assert proof.verify(X, y, options.get("sample_weight")), proof
    return proof


def grid_data(seed):
    random = np.random.default_rng(seed)
    X = random.integers(-2, 3, (random.integers(2, 8), random.integers(1, 4))).astype(float)
    return X, np.append([0, 1], random.integers(2, size=len(X) - 2)), random


def test_the_verdict_equals_an_exact_oracles():
    verdicts = []
    for seed in range(300):
        X, y, random = grid_data(seed)
        proof, truth = checked(X, y), exactly_separable(X, y)
        moved = (X + random.choice([0, 7, 1.7e9], X.shape[1])) * 2.0 ** random.integers(-40, 40, X.shape[1])
        assert proof.separable is checked(moved, y).separable is checked(sparse.csr_array(X), y).separable is truth
        if truth:
            assert Perceptron(max_iter=None, shuffle=bool(seed % 2)).fit(X, y).n_updates_ <= proof.mistake_bound
        else:
            rows, weights = proof.conflict_rows, proof.conflict_weights
            first, second = (weights * (y[rows] == c) for c in (0, 1))
            assert len(rows) <= X.shape[1] + 2
            assert_allclose([first.sum(), second.sum(), *(first @ X[rows])], [1, 1, *(second @ X[rows])], atol=1e-12)
        verdicts.append(truth)
    assert 100 < sum(verdicts) < 250


def test_the_widest_separator_equals_a_hard_margin_svms():
    for seed in range(10):
        X, y = blobs(80, 4, noise=0, seed=seed, gap=0.2)
        proof, svm = checked(X + 5, y), SVC(kernel="linear", C=1e9, tol=1e-8).fit(X + 5, y)
        assert proof.optimal
        assert_allclose([*proof.coef, proof.intercept], plane_of(svm)[0], rtol=1e-2, atol=1e-2)


@pytest.mark.parametrize(
    ("X", "y", "separable"),
    [
        (1.7e9 + np.arange(4.0)[:, None], LINE[1], True),
        (THREE_POINTS[0] * 1e-10, THREE_POINTS[1], True),
        ([[0], [0.5], [0.5 + 1e-9], [1]], LINE[1], True),
        (*XOR, False),
        ([[1, 2], [1, 2]], [0, 1], False),
        ([[0, 0], [1, 1], [2, 2]], [0, 1, 0], False),
        ([[0, 0], [1, 1], [2, 2]], [0, 0, 1], True),
        ([[5, 1], [5, 2]], [0, 1], True),
        ([[0, 0], [0, 0]], [0, 1], False),
    ],
)
def test_hard_small_cases(X, y, separable):
    assert checked(X, y).separable is separable


def test_verify_rejects_a_tampered_proof():
    good, bad = checked(*THREE_POINTS), checked(*XOR)
    for change in (
        {"coef": -good.coef},
        {"intercept": 0.0},
        {"margin": 2.0},
        {"gamma": 0.5},
        {"mistake_bound": 6.0},
        {"separable": False},
    ):
        assert not replace(good, **change).verify(*THREE_POINTS)
    for change in (
        {"conflict_weights": [0.4, 0.6, 0.5, 0.5]},
        {"conflict_weights": [0] * 4},
        {"conflict_rows": [0, 0, 1, 2]},
        {"separable": True},
    ):
        assert not replace(bad, **change).verify(*XOR)
    assert not bad.verify(XOR[0], [1, 1, 1, -1])


def test_many_classes_equal_a_linear_program():
    for seed in range(60):
        X, _, random = grid_data(seed)
        X, y = np.vstack([X, X[0] + 1]), np.append([0, 1, 2], random.integers(3, size=len(X) - 2))
        rows = [
            np.kron(np.eye(3)[c] - np.eye(3)[own], [*x, 1])
            for x, own in zip(X, y, strict=True)
            for c in range(3)
            if c != own
        ]
        proof = checked(X, y)
        assert proof.separable is (linprog(0 * rows[0], rows, -np.ones(len(rows)), bounds=(None, None)).status == 0)
        assert [each.separable for each in proof.against_rest.values()] == [
            exactly_separable(X, y == c) for c in range(3)
        ]
        assert not proof.separable or Perceptron(max_iter=None).fit(X, y).n_updates_ <= proof.mistake_bound


@pytest.mark.parametrize("conflict", [False, True])
def test_wide_sparse_data(conflict):
    random = np.random.default_rng(0)
    X, y = (sparse.random_array((5000, 100_000), density=5e-4, rng=random, format="csr"), random.integers(2, size=5000))
    if conflict:
        first, second = np.flatnonzero(y)[:2]
        X, y = sparse.vstack([X, (X[[first]] + X[[second]]) / 2], format="csr"), np.append(y, 0)
    assert checked(X, y).separable is not conflict


def test_it_says_when_it_cannot_decide():
    proof = separability(*blobs(500, 20), budget=10)
    assert proof.separable is None
    assert "budget" in proof.reason


def test_public_data(public, cli):
    def facts(name, *options):
        return cli("separable", public / name, "--json", *options).json

    sonar = facts("sonar.csv")
    assert_allclose([sonar["gamma"], sonar["mistake_bound"]], [0.00107931, 1.41045e7], rtol=1e-5)
    assert facts("wdbc_kaggle.csv", "--label", "diagnosis")["separable"] is True
    assert facts("iris.data")["against_rest"] == {
        "Iris-setosa": True,
        "Iris-versicolor": False,
        "Iris-virginica": False,
    }
    assert facts("iris.data", "--positive", "Iris-setosa")["separable"] is True
    assert facts("banknote_authentication.csv")["separable"] is facts("testSetRBF.txt")["separable"] is False
    a1a = novikoff.read(public / "a1a")
    test = novikoff.read(public / "a1a.t", like=a1a)
    assert AveragedPerceptron().fit(a1a.X, a1a.y).score(test.X, test.y) >= 0.83


@pytest.mark.parametrize(
    ("data", "status", "sentence"),
    [
        (blobs(300, 4), "not_separable", "not separable: rows"),
        (([[1e6], [1e6 + 1]], [0, 1]), "limit", "separable, but the rule needs.*max_iter=None"),
    ],
)
def test_the_default_falls_back_on_averaging(data, status, sentence):
    with pytest.warns(ConvergenceWarning, match=sentence):
        model = Perceptron().fit(*data)
    assert (model.algorithm_, model.status_, model.converged_) == ("averaged", status, False)
    assert_array_equal(plane_of(model), plane_of(AveragedPerceptron().fit(*data)))
    assert model.separability_.verify(*data)


def test_the_check_respects_the_runs_settings():
    assert Perceptron(fit_intercept=False, max_iter=None).fit(*LINE).status_ == "not_separable"
    assert checked(*LINE, fit_intercept=False).separable is False
    assert Perceptron(max_iter=None).fit(*XOR, sample_weight=[1, 1, 1, 0]).status_ == "converged"
    assert checked(*XOR, sample_weight=[1, 1, 1, 0]).separable is True
    assert DualPerceptron(kernel="poly", degree=2, coef0=1, max_iter=None).fit(*XOR).status_ == "converged"
    assert DualPerceptron(kernel="rbf", max_iter=None).fit([[1], [1], [2]], [0, 1, 1]).status_ == "not_separable"
    undecided = DualPerceptron(kernel="poly", degree=1).fit(*XOR)
    assert (undecided.status_, "undecided" in undecided.message_) == ("limit", True)


def test_many_classes_with_many_columns():
    X, y = np.random.default_rng(0).normal(size=(160, 2000)), np.arange(160) % 40
    assert checked(X, y).separable is True


def test_rows_of_one_class_are_separable():
    for label in (1, -1, "yes"):
        proof = checked([[1, 2], [3, -1]], [label, label])
        assert proof.separable
        assert (np.array([[1, 2], [3, -1]]) @ proof.coef + proof.intercept > 0).all() == (label != -1)
    assert checked([[1], [-1]], [1, 1], fit_intercept=False).separable is False


@pytest.mark.parametrize(("classes", "rows"), [(300, 5), (60, 2)])
def test_many_classes_that_the_rule_separates(classes, rows, monkeypatch):
    random = np.random.default_rng(0)
    y = np.repeat(np.arange(classes), rows)
    X = random.normal(size=(classes, 10))[y] + random.normal(size=(len(y), 10)) * (0.001 if rows == 5 else 0.5)
    assert Perceptron(max_iter=1000).fit(X, y).converged_
    assert checked(X, y, budget=2e10).separable is True


def test_values_that_overflow_the_solver_get_an_answer():
    X, y = [[0, 0, 0], [-1e120, -1e42, -1e91], [0, 1e42, 1e91]], [0, 1, 0]
    proof = separability(X, y)
    assert proof.separable is None or proof.verify(X, y)


def test_a_model_with_no_error_is_a_proof(monkeypatch):
    monkeypatch.setattr(verdict, "decide", lambda *_: Separability(None, "no budget"))
    X, y = [[1e6], [1e6 + 1]], [0, 1]
    model = Perceptron().fit(X, y)
    assert "separable, but the rule needs" in model.message_
    assert model.separability_.verify(X, y)


def test_penguins_are_not_undecided(cli, public):
    facts = cli("train", public / "penguins_raw.csv", "--label", "Species", "--json").json
    assert facts["train_accuracy"] == 1
    assert "undecided" not in facts["message"]
