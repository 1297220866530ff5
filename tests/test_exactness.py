"""Bit-for-bit agreement with plain loops, whatever the storage, screening or thread count."""

import numpy as np
import pytest
import reference
from numpy.testing import assert_array_equal
from reference import blobs, plane_of, small_data
from scipy import sparse
from sklearn import linear_model

from novikoff import AveragedPerceptron, DualPerceptron, Perceptron, PocketPerceptron
from novikoff.loops import runner
from novikoff.training.screening import Screen


@pytest.mark.parametrize("decimals", [0, 1, None])
def test_weights_equal_the_plain_loops_and_scikit_learns(decimals):
    for seed in range(150):
        X, y = small_data(seed, decimals=decimals)
        eta = (1.0, 0.1, 0.7)[seed % 3]
        states, updates = reference.perceptron(X, y, 12, eta)
        theirs = linear_model.Perceptron(shuffle=False, tol=None, max_iter=12, eta0=eta).fit(X, y)
        for rows in (X, sparse.csr_array(X)):
            model = Perceptron(max_iter=12, eta0=eta, trace=True).fit(rows, y)
            assert_array_equal(plane_of(model), states[-1])
            assert_array_equal(plane_of(model), plane_of(theirs))
            assert_array_equal(model.trace_.coef, states[updates, 0, :-1])
            assert_array_equal(model.predict(rows), [reference.predict(states[-1], x) for x in X])
            assert_array_equal(model.decision_function(rows), [reference.score(states[-1, 0], x) for x in X])


@pytest.mark.parametrize("classes", [2, 3, 6])
@pytest.mark.parametrize("compiled", [True, False])
def test_options_equal_the_plain_loop(classes, compiled, monkeypatch):
    for seed in range(120 if compiled else 15):
        monkeypatch.setattr(runner, "_allowance", 0 if compiled else 1e7)
        random, (X, y) = np.random.default_rng(seed), small_data(seed, classes)
        weights = random.choice([0, 0.5, 1, 3], len(y)) + (np.arange(len(y)) < classes) if seed % 2 else None
        zero = random.choice(["mistake", "positive", "negative"]) if classes == 2 else "mistake"
        margin, bias = random.choice([0, 0, 0.1, 1]), bool(seed % 3)
        states, updates = reference.perceptron(X, y, 6, 0.5, margin, zero, weights, bias)
        for rows in (X, sparse.csr_array(X)):
            model = Perceptron(max_iter=6, eta0=0.5, margin=margin, zero=str(zero), fit_intercept=bias)
            assert_array_equal(plane_of(model.fit(rows, y, sample_weight=weights)), states[-1])
            if zero != "positive":  # uncompiled, prediction goes through a matrix product
                assert_array_equal(model.predict(rows), [reference.predict(states[-1], x) for x in X])
            assert model.n_updates_ == len(updates) == model.history_.updates.sum()


def test_float32_rows_train_as_their_float64_values():
    for seed in range(40):
        X, y = small_data(seed, 2 + seed % 2)
        X = X.astype(np.float32)
        assert_array_equal(plane_of(Perceptron(max_iter=8).fit(X, y)), reference.perceptron(X, y, 8)[0][-1])


def test_max_updates_stops_at_that_update():
    for seed in range(40):
        X, y = small_data(seed)
        states, updates = reference.perceptron(X, y, 5)
        limit = 1 + seed % len(updates)
        assert_array_equal(plane_of(Perceptron(max_updates=limit).fit(X, y)), states[updates[limit - 1]])


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("options", [{}, {"shuffle": True}, {"pick": "random"}, {"max_updates": 9}])
@pytest.mark.parametrize("cache_size", [200, 0.001])
def test_the_linear_dual_makes_the_primals_updates(classes, options, cache_size):
    for seed in range(12):
        X, y = small_data(seed, classes, decimals=0)
        primal = Perceptron(max_iter=5, trace=True, **options).fit(X, y)
        dual = DualPerceptron(max_iter=5, trace=True, cache_size=cache_size, **options).fit(X, y)
        assert_array_equal(dual.trace_.row, primal.trace_.row)
        assert_array_equal(plane_of(dual), plane_of(primal))
        assert_array_equal(dual.alpha_, np.bincount(primal.trace_.row, minlength=len(y)))
        assert (dual.n_iter_, dual.status_) == (primal.n_iter_, primal.status_)


@pytest.mark.parametrize("seed", range(12))
def test_screening_changes_nothing(seed, monkeypatch):
    X, y = blobs(6000, (2, 5, 20)[seed % 3], noise=0, seed=seed, gap=1e-3)
    if seed % 2:  # a grid, where scores tie exactly or miss by a rounding error
        X = X.round(1)
        sums = (10 * X).round() @ np.arange(1, X.shape[1] + 1)
        y = sums > 3
    options = {
        "max_iter": 400,
        "trace": True,
        "zero": ("mistake", "positive")[seed // 6],
        "max_updates": (None, 700)[seed % 4 == 3],
    }
    cuts, select = [], Screen._select
    monkeypatch.setattr(Screen, "_select", lambda self, cone: cuts.append(select(self, cone)))
    screened = Perceptron(**options).fit(X, y)
    assert cuts or screened.n_iter_ < 40 or X.shape[1] == 20
    monkeypatch.setattr(Screen, "applies", lambda run: False)
    plain = Perceptron(**options).fit(X, y)
    assert_array_equal(plane_of(screened), plane_of(plain))
    assert_array_equal(screened.trace_.row, plain.trace_.row)
    assert_array_equal(screened.history_.updates, plain.history_.updates)
    assert_array_equal(screened.history_.errors, plain.history_.errors)


@pytest.mark.parametrize("kind", [Perceptron, AveragedPerceptron, PocketPerceptron])
def test_threads_change_nothing(kind):
    X, y = blobs(120_000, 12, noise=0, gap=0.01)
    X = X.round(1)
    one, four = (
        kind(max_iter=20, max_updates=300 if kind is PocketPerceptron else None, trace=True, n_jobs=n).fit(X, y)
        for n in (1, 4)
    )
    assert_array_equal(plane_of(one), plane_of(four))
    assert_array_equal(one.trace_.row, four.trace_.row)
    assert_array_equal(one.decision_function(X), four.decision_function(X))
    assert_array_equal(one.predict(X), four.predict(X))
