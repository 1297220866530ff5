"""Training that goes on from a model: what follows the rows, and what a fitted model never lets change."""

import copy
import pickle
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import LINE, THREE_POINTS, blobs, plane_of
from scipy import sparse
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import StandardScaler

import novikoff
from novikoff import AveragedPerceptron, DualPerceptron, Perceptron, VotedPerceptron
from novikoff.estimators import FAMILY

each_kind = pytest.mark.parametrize("kind", [kind for kind in FAMILY.values() if not kind.variant.takes_gaps])


@each_kind
def test_fitted_arrays_are_read_only(kind):
    model = kind(trace=True).fit(*THREE_POINTS)
    for each in (model, pickle.loads(pickle.dumps(model))):
        arrays = [
            value
            for name in dir(each)
            if name.endswith("_") and isinstance(value := getattr(each, name, 0), np.ndarray)
        ]
        assert len(arrays) >= 4
        assert not any(array.flags.writeable for array in (*arrays, each.trace_.coef, each.trace_.loss))


@each_kind
def test_what_was_handed_out_does_not_change(kind):
    model = kind(trace=True).partial_fit(*LINE)
    trace, weights, history = model.trace_, model.coef_, model.history_
    before = model.n_updates_, weights.copy(), history.tobytes()
    model.partial_fit(*LINE).partial_fit([[9.0]], [-1])
    assert (len(trace), weights, history.tobytes()) == before
    assert len(model.trace_) == model.n_updates_ > len(trace)


@pytest.mark.parametrize("kind", [AveragedPerceptron, VotedPerceptron])
def test_one_row_at_a_time_is_about_as_good_as_fit(kind):
    X, y = load_breast_cancer(return_X_y=True)
    model = kind()
    for row in np.random.default_rng(0).permutation(len(y)):
        model.partial_fit(X[[row]], y[[row]])
    assert model.score(X, y) > kind().fit(X, y).score(X, y) - 0.02


@pytest.mark.parametrize(
    "model",
    [
        AveragedPerceptron(),
        VotedPerceptron(),
        AveragedPerceptron(penalty="l2"),
        DualPerceptron(standardize=True, average=True),
    ],
    ids=repr,
)
def test_a_column_that_is_constant_in_the_first_batch(model):
    X, y = blobs(1500, 4, noise=0.02)
    X = X * [1e3, 1, 1e-3, 1] + [5e7, 0, 0, 3]
    X[:50, [0, 2]] = X[0, [0, 2]]
    whole = copy.deepcopy(model).fit(X, y)
    for rows in np.split(np.arange(1500), 30):
        model.partial_fit(X[rows], y[rows])
    assert model.score(X[50:], y[50:]) > whole.score(X[50:], y[50:]) - 0.02


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_weights_are_the_sum_of_the_updates_under_the_latest_scales(store):
    X, y = blobs(90, 3, noise=0.2)
    X = X * [1, 50, 1] + [1e6, 0, 2]
    model = Perceptron(standardize=True)
    signed = np.zeros(len(y))
    for row in range(len(y)):
        before = model.n_updates_ if row else 0
        model.partial_fit(store(X[[row]]), y[[row]], classes=[0, 1])
        signed[row] = (model.n_updates_ - before) * (2 * y[row] - 1)
    Z = StandardScaler().fit_transform(X)
    assert_allclose(model.decision_function(X), Z @ (signed @ Z) + signed.sum(), atol=1e-6)


@each_kind
@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_a_refused_call_changes_nothing(kind, store, tmp_path):
    X, y = blobs(40, 3, noise=0.2)
    model, untouched = (kind(shuffle=True).partial_fit(store(X), y) for _ in range(2))
    overflowing = np.vstack([X, [[1e308, -1e308, 1e308]] * 3])
    for rows, labels, extras in (
        ([[np.nan, 1, 1]], [0], {}),
        (np.vstack([X, [np.inf, 1, 1]]), [*y, 7], {"classes": [0, 1, 7]}),
        (overflowing, [*y, 0, 1, 0], {}),
        (X, y + 5, {"sample_weight": -np.ones(40)}),
    ):
        with pytest.raises(ValueError, match=r"NaN|infinity|overflow|sample_weight"):
            model.partial_fit(store(np.array(rows)), labels, **extras)
    for name, each in (("a.json", model), ("b.json", untouched)):
        novikoff.save(each.partial_fit(store(X), y), tmp_path / name)
    assert (tmp_path / "a.json").read_text("utf-8") == (tmp_path / "b.json").read_text("utf-8")


def test_a_class_weight_may_name_a_class_that_is_still_to_come():
    model = Perceptron(class_weight={1: 5}).partial_fit([[1]], [0]).partial_fit([[3]], [1])
    assert plane_of(model).tolist() == [[14, 4]]


def test_a_new_random_state_is_obeyed():
    X, y = blobs(50, 3, noise=0.2)
    first = Perceptron(shuffle=True, max_iter=1, warm_start=True).fit(X, y)
    same, again, other = (plane_of(copy.deepcopy(first).set_params(random_state=seed).fit(X, y)) for seed in (0, 0, 1))
    assert_array_equal(same, again)
    assert not np.array_equal(same, other)


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_n_jobs_is_obeyed_whenever_it_is_set(store, monkeypatch, engine):
    engine("always")
    X, y = blobs(60_000, 20)
    rows, started, start = store(X), [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda thread: started.append(thread) or start(thread))
    model = AveragedPerceptron(max_iter=1, n_jobs=2).fit(rows, y)
    assert started
    started.clear()
    model.set_params(n_jobs=1).predict(rows)
    model.decision_function(rows)
    model.partial_fit(rows, y).fit(rows, y)
    assert not started


@each_kind
def test_a_model_of_very_wide_rows_is_that_of_their_used_columns(kind, tmp_path):
    X, y = blobs(40, 4, noise=0.2, classes=3)
    wide = sparse.hstack([sparse.csr_array((40, 2**20)), X], format="csr")
    options = {"max_iter": 3, "standardize": True}
    novikoff.save(
        kind(**options).fit(wide[:30].multiply(np.arange(2**20 + 4) != 2**20).tocsr(), y[:30]), tmp_path / "m.json"
    )
    narrow, spread = kind(**options).fit(X[:30] * [0, 1, 1, 1], y[:30]), novikoff.load(tmp_path / "m.json")
    for _ in range(2):
        assert_allclose(plane_of(spread)[:, -5:], plane_of(narrow), atol=1e-9)
        assert_allclose(spread.decision_function(wide), narrow.decision_function(X), atol=1e-9)
        spread.partial_fit(wide, y)
        narrow.partial_fit(X, y)
