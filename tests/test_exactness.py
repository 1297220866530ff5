"""Bit-for-bit agreement with plain loops, whatever the storage, screening or thread count."""

import numpy as np
import pytest
import reference
from numpy.testing import assert_array_equal
from reference import blobs, plane_of, small_data
from scipy import sparse
from sklearn import linear_model

from novikoff import AveragedPerceptron, DualPerceptron, Perceptron, PocketPerceptron, VotedPerceptron
from novikoff.runs.screening import Screen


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
def test_options_equal_the_plain_loop(classes):
    for seed in range(60):
        random, (X, y) = np.random.default_rng(seed), small_data(seed, classes)
        weights = random.choice([0, 0.5, 1, 3], len(y)) + (np.arange(len(y)) < classes) if seed % 2 else None
        zero = random.choice(["mistake", "positive", "negative"]) if classes == 2 else "mistake"
        margin, bias = random.choice([0, 0, 0.1, 1]), bool(seed % 3)
        states, updates = reference.perceptron(X, y, 6, 0.5, margin, zero, weights, bias)
        for rows in (X, sparse.csr_array(X)):
            model = Perceptron(max_iter=6, eta0=0.5, margin=margin, zero=str(zero), fit_intercept=bias)
            assert_array_equal(plane_of(model.fit(rows, y, sample_weight=weights)), states[-1])
            if zero != "positive":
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
def test_screening_changes_nothing(seed, monkeypatch, engine):
    engine("always")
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
    monkeypatch.setattr(Screen, "applies", lambda *_: False)
    plain = Perceptron(**options).fit(X, y)
    assert_array_equal(plane_of(screened), plane_of(plain))
    assert_array_equal(screened.trace_.row, plain.trace_.row)
    assert_array_equal(screened.history_.updates, plain.history_.updates)
    assert_array_equal(screened.history_.errors, plain.history_.errors)
    assert_array_equal(screened.trace_.log, plain.trace_.log)


def test_screening_notices_when_the_weights_leave_their_cone(monkeypatch, engine):
    """A heavy row near the boundary turns the weights in one step, and rows that were safe become mistakes."""
    engine("always")
    X, y = blobs(4000, 2, noise=0, gap=0.001, seed=1)
    weights = np.ones(len(y))
    weights[np.abs(Perceptron(max_iter=None).fit(X, y).decision_function(X)).argmin()] = 30
    model = Perceptron(max_iter=300, trace=True)
    screened = model.fit(X, y, sample_weight=weights).trace_.row
    select = Screen._select

    def select_and_never_leave(screen, cone):
        select(screen, cone)
        screen._bounds[0, -1] = -2  # a cosine that any weights exceed

    monkeypatch.setattr(Screen, "_select", select_and_never_leave)
    assert not np.array_equal(screened, model.fit(X, y, sample_weight=weights).trace_.row)
    monkeypatch.setattr(Screen, "applies", lambda *_: False)
    assert_array_equal(screened, model.fit(X, y, sample_weight=weights).trace_.row)


ENGINE_JOBS = [
    (Perceptron(max_iter=6), 2, np.array),
    (Perceptron(max_iter=6), 7, np.float32),
    (Perceptron(max_iter=6, pick="random", trace=True), 3, sparse.csr_array),
    (AveragedPerceptron(), 2, sparse.csr_array),
    (AveragedPerceptron(class_weight={0: 2.5}), 3, np.array),
    (AveragedPerceptron(penalty="elasticnet", alpha=0.4, l1_ratio=0.1, max_iter=6), 2, np.array),
    (Perceptron(penalty="l1", alpha=0.01, max_iter=6), 3, sparse.csr_array),
    (VotedPerceptron(max_iter=3), 2, np.array),
    (VotedPerceptron(max_iter=3), 3, np.array),
    (DualPerceptron(kernel="rbf", average=True, cache_size=0.001, pick="random", max_iter=3), 2, np.array),
]


@pytest.mark.parametrize(("model", "classes", "store"), ENGINE_JOBS, ids=range(len(ENGINE_JOBS)))
def test_plain_and_compiled_loops_give_the_same_bits(model, classes, store, engine):
    for seed in range(30):
        X, y = small_data(seed, classes, decimals=(0, 1, None)[seed % 3])
        results = []
        for choice in ("python", "always"):
            engine(choice)
            model.fit(store(X), y)
            results.append([model.decision_function(store(X)), model.predict(store(X)), model.history_, model.message_])
        for plain, compiled in zip(*results, strict=True):
            assert np.asarray(plain).tobytes() == np.asarray(compiled).tobytes()


@pytest.mark.parametrize("choice", ["python", "always"])
@pytest.mark.parametrize("classes", [2, 6])
def test_both_engines_equal_the_plain_loop(choice, classes, engine):
    engine(choice)
    for seed in range(40):
        X, y = small_data(seed, classes)
        states, _ = reference.perceptron(X, y, 6, 0.1)
        model = Perceptron(max_iter=6, eta0=0.1).fit(X, y)
        assert_array_equal(plane_of(model), states[-1])
        assert_array_equal(model.predict(X), [reference.predict(states[-1], x) for x in X])
        pass_ends = states[len(X) - 1 :: len(X)]
        errors = [sum(reference.predict(end, x) != own for x, own in zip(X, y, strict=True)) for end in pass_ends]
        assert_array_equal(model.history_.errors, errors)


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
