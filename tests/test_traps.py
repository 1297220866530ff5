"""Small inputs that break other perceptrons, and input that must be refused."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from reference import LINE, THREE_POINTS, XOR, plane_of
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from novikoff import AveragedPerceptron, DualPerceptron, Perceptron, PocketPerceptron, VotedPerceptron

X, y = LINE
each_kind = pytest.mark.parametrize(
    "kind", [Perceptron, DualPerceptron, PocketPerceptron, AveragedPerceptron, VotedPerceptron]
)


def summary(model):
    return [*plane_of(model)[0], model.n_updates_, model.n_iter_, model.status_]


def test_it_does_not_quit_early():
    assert summary(Perceptron().fit(X, y)) == [3, -7, 25, 11, "converged"]


def test_a_limit_is_not_success():
    with pytest.warns(ConvergenceWarning, match="max_iter=100"):
        assert Perceptron(max_iter=100).fit([[10], [11]], [-1, 1]).status_ == "limit"
    for max_iter in ("auto", None):
        assert summary(Perceptron(max_iter=max_iter).fit([[10], [11]], [-1, 1])) == [2, -21, 445, 234, "converged"]


def test_it_always_ends():
    assert_array_equal(plane_of(Perceptron().fit(XOR[0], [1, 1, 1, -1])), [[-3, -2, 4]])
    for kind in (Perceptron, DualPerceptron, PocketPerceptron):
        for max_iter in ("auto", None):
            assert kind(max_iter=max_iter).fit(*XOR).status_ == "not_separable"


def stored_forms():
    wide = sparse.csr_array(np.hstack([X, 0 * X]))
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    repeated = sparse.csr_array(([0, 0.5, 0.5, 2, 3, 4], [1, 0, 0, 0, 0, 0], [0, 3, 4, 5, 6]), shape=(4, 2))
    frozen = wide.toarray()
    frozen.setflags(write=False)
    formats = [wide.asformat(name) for name in ("csc", "coo", "lil", "dok", "bsr", "dia")]
    return [
        wide,
        repeated,
        sparse.csr_matrix(wide),
        *formats,
        frozen,
        np.asfortranarray(frozen),
        frozen.astype(np.float32),
        frozen.astype(int),
        frozen.tolist(),
    ]


@each_kind
def test_storage_does_not_change_the_model(kind):
    first, *others = (plane_of(kind().fit(rows, y)) for rows in stored_forms())
    for other in others:
        assert_array_equal(other, first)


@pytest.mark.parametrize("names", [(0, 1), (2, 4), ("no", "yes"), (False, True), (0.5, 1.5)])
def test_label_spelling_does_not_change_the_model(names):
    labels = [names[0]] * 2 + [names[1]] * 2
    model = Perceptron().fit(X, labels)
    assert summary(model)[:2] == [3, -7]
    assert model.predict(X).tolist() == labels


def test_three_instalments():
    model = Perceptron().partial_fit(X, y).partial_fit(X, y).partial_fit(X, y)
    assert summary(model)[:2] == [2, -2]


def test_updates_are_not_errors():
    (record,) = Perceptron(max_iter=1).fit([[1], [2], [3], [4], [9]], [0, 0, 0, 0, 1]).history_
    assert (record.updates, record.errors) == (2, 4)


def test_the_pocket_is_not_the_live_weights():
    rows = [[1], [2], [-1], [-2], [3]], [1, 1, -1, -1, -1]
    assert PocketPerceptron(pick="next", max_iter=1).fit(*rows).score(*rows) == 0.8
    assert Perceptron(max_iter=1).fit(*rows).score(*rows) == 0.4


@each_kind
@pytest.mark.parametrize("factor", [1e200, 1e-300, 1e154, 1e-160])
@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_extreme_sizes_are_right_or_refused(kind, factor, store):
    rows = store(THREE_POINTS[0] * factor)
    try:
        outcome = kind().fit(rows, THREE_POINTS[1])
    except ValueError as error:
        outcome = str(error)
    if isinstance(outcome, str):
        assert "Rescale" in outcome
    else:
        assert outcome.status_ != "not_separable"
        assert not outcome.converged_ or outcome.score(rows, THREE_POINTS[1]) == 1


@each_kind
@pytest.mark.parametrize(
    ("part", "place", "value"), [("indices", 1, 10**9), ("indices", 1, -1), ("indptr", 2, 0), ("indptr", 4, 99)]
)
@pytest.mark.parametrize("store", [sparse.csr_array, sparse.csc_array])
def test_a_malformed_sparse_matrix(kind, part, place, value, store):
    rows = store(np.eye(4))
    model = kind().fit(rows, y)
    getattr(rows, part)[place] = value
    for call in (lambda: kind().fit(rows, y), lambda: model.predict(rows), lambda: model.partial_fit(rows, y)):
        with pytest.raises(ValueError, match="malformed"):
            call()


@each_kind
@pytest.mark.parametrize(
    ("rows", "labels", "cause"),
    [
        ([[1], [np.nan], [3], [4]], y, "NaN"),
        ([[1], [2], [3], [np.inf]], y, "infinity"),
        (sparse.csr_array([[1], [2], [3], [np.nan]]), y, "NaN"),
        (X, [1, 1, 1, 1], "one class"),
        (X[:0], y[:0], "0 sample"),
        (X, y[:3], "one label for each"),
        (X, [0.13, 0.58, 0.91, 1.47], "continuous"),
        (X, [0, 1, np.nan, 1], "NaN"),
    ],
)
def test_bad_data_is_refused_by_name(kind, rows, labels, cause):
    with pytest.raises(ValueError, match=cause):
        kind().fit(rows, labels)


@pytest.mark.parametrize(
    ("model", "extras", "cause"),
    [
        (Perceptron(eta0=0), {}, "eta0"),
        (Perceptron(max_iter=0), {}, "max_iter"),
        (Perceptron(pick="last"), {}, "pick"),
        (Perceptron(trace=True, penalty="l2"), {}, "trace.*penalty"),
        (Perceptron(max_iter=None, penalty="l1"), {}, "max_iter.*penalty"),
        (Perceptron(shuffle=True), {"order": [0]}, "order.*shuffle"),
        (Perceptron(), {"order": [4]}, "order"),
        (Perceptron(), {"coef_init": [1, 2]}, "coef_init"),
        (Perceptron(), {"sample_weight": [1, 1, -1, 1]}, "sample_weight"),
        (Perceptron(fit_intercept=False), {"intercept_init": 1}, "intercept_init"),
        (DualPerceptron(), {"coef_init": [1]}, "coef_init.*dual"),
        (DualPerceptron(kernel="precomputed"), {}, "square"),
        (DualPerceptron(kernel="precomputed", standardize=True), {}, "standardize"),
    ],
)
def test_bad_options_are_refused_by_name(model, extras, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(X, y, **extras)


@each_kind
def test_the_callers_arrays_are_untouched(kind):
    given = {"X": X.copy(), "y": y.copy(), "intercept_init": np.ones(1), "sample_weight": np.ones(4)}
    given |= {} if kind is DualPerceptron else {"coef_init": np.ones((1, 1))}
    before = {name: array.copy() for name, array in given.items()}
    kind(class_weight="balanced").fit(**given)
    for name, array in given.items():
        assert_array_equal(array, before[name])
        assert array.flags.writeable
    unsorted = stored_forms()[1]
    kind().fit(unsorted, y)
    assert_array_equal(unsorted.indices, [1, 0, 0, 0, 0, 0])


@each_kind
def test_a_bad_batch_leaves_the_model_as_it_was(kind):
    model = kind().partial_fit(X, y)
    before = model.decision_function(X)
    for rows, labels in (([[9], [np.nan]], [-1, 1]), ([[np.nan]], [7])):
        with pytest.raises(ValueError, match="NaN"):
            model.partial_fit(np.array(rows), labels)
    model = copy.deepcopy(model)  # which works its predictor out again
    assert_array_equal(model.decision_function(X), before)


def test_classes_that_contradict_the_model():
    with pytest.raises(ValueError, match="not among classes"):
        Perceptron().partial_fit(X, y).partial_fit(X, y, classes=[5, 6])
