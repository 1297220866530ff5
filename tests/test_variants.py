"""Each member of the family against its plain definition."""

import gzip
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from reference import LINE, XOR, blobs, plane_of, small_data
from scipy import sparse
from sklearn import linear_model
from sklearn.preprocessing import scale

import novikoff
from novikoff import AveragedPerceptron, DualPerceptron, Perceptron, PocketPerceptron, VotedPerceptron

FAMILY = [Perceptron, DualPerceptron, PocketPerceptron, AveragedPerceptron, VotedPerceptron]
PLAIN = {"shuffle": False, "standardize": False, "pick": "next", "margin": 0.0}
each_case = pytest.mark.parametrize(
    ("classes", "store"), [(2, np.array), (2, sparse.csr_array), (4, np.array), (4, sparse.csr_array)]
)


@each_case
def test_averaged_is_the_mean_over_visits(classes, store):
    for seed in range(40):
        X, y = small_data(seed, classes)
        model = AveragedPerceptron(max_iter=5, **PLAIN).fit(store(X), y)
        assert_allclose(plane_of(model), reference.perceptron(X, y, 5, stops=False)[0].mean(axis=0), atol=1e-12)


@each_case
def test_the_pocket_holds_the_first_best_weights(classes, store):
    for seed in range(60):
        X, y = small_data(seed, classes, decimals=seed % 2)
        states, updates = reference.perceptron(X, y, 5)
        candidates = [0 * states[0], *states[updates]]
        errors = [sum(reference.predict(c, x) != own for x, own in zip(X, y, strict=True)) for c in candidates]
        model = PocketPerceptron(max_iter=5, **PLAIN).fit(store(X), y)
        assert_array_equal(plane_of(model), states[-1] if model.converged_ else candidates[np.argmin(errors)])
        assert_array_equal(model.history_.pocket_errors, np.minimum.accumulate(errors)[model.history_.updates.cumsum()])


@each_case
def test_voted_counts_a_vote_for_each_visit(classes, store):
    for seed in range(25):
        X, y = small_data(seed, classes, decimals=0)
        states, _ = reference.perceptron(X, y, 3, stops=False)
        votes = np.array([np.bincount([reference.predict(s, x) for s in states], minlength=classes) for x in X])
        model = VotedPerceptron(max_iter=3, **PLAIN).fit(store(X), y)
        assert_allclose(
            model.decision_function(store(X)) * len(states), votes if classes > 2 else np.diff(votes)[:, 0], atol=1e-9
        )
        assert_array_equal(model.predict(store(X)), votes.argmax(axis=1))


@each_case
@pytest.mark.parametrize(("penalty", "share"), [("l1", 1), ("l2", 0), ("elasticnet", 0.4)])
def test_penalties(classes, store, penalty, share):
    for seed in range(12):
        X, y = small_data(seed, classes, decimals=None)
        X[:, 0] += 3
        alpha = (0.01, 0.3)[seed % 2]
        for kind in (Perceptron, AveragedPerceptron):
            model = kind(max_iter=5, penalty=penalty, alpha=alpha, l1_ratio=0.4, **PLAIN).fit(store(X), y)
            states, _ = reference.perceptron(X, y, model.n_iter_, penalty=(alpha * share, alpha * (1 - share)))
            assert_allclose(plane_of(model), states[-1] if kind is Perceptron else states.mean(axis=0), atol=1e-8)


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_penalties_equal_scikit_learns(penalty):
    X, y = blobs(200, 5)
    options = {"penalty": penalty, "alpha": 0.01, "max_iter": 5, "shuffle": False, "tol": None}
    assert_allclose(plane_of(Perceptron(**options).fit(X, y)), plane_of(linear_model.Perceptron(**options).fit(X, y)))


@each_case
@pytest.mark.parametrize("kind", FAMILY)
def test_standardize_trains_as_on_standardised_columns(kind, classes, store):
    X, y = blobs(80, 5, classes=classes)
    X = np.column_stack([X * [1, 1e3, 1e-3, 1, 1] + [0, 5, 0, 1.7e9, -4], np.full(len(X), 7.0), X[:, 0] > 1])
    options = {"max_iter": 4, "margin": 0.37}
    folded = kind(standardize=True, **options).fit(store(X), y)
    standard = scale(X - X[0])
    standard[:, -1] *= X[:, -1].std()  # a column of mostly zeros has the size of its non-zeros as its unit
    direct = kind(standardize=False, **options).fit(standard, y)
    assert_allclose(folded.decision_function(store(X)), direct.decision_function(standard), atol=1e-4)


@pytest.mark.parametrize("kernel", ["rbf", "poly", "precomputed", "callable"])
@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize("cache_size", [200, 0.01])
def test_kernels(kernel, average, cache_size):
    (X, y), new = blobs(70, 3, noise=0.2), blobs(20, 3, seed=1)[0]
    shape = {"gamma": 0.7, "degree": 2, "coef0": 1.0}

    def values(A, B):
        A, B = (rows.toarray() if sparse.issparse(rows) else rows for rows in (A, B))
        if kernel == "poly":
            return (0.7 * A @ B.T + 1) ** 2
        return np.exp(-0.7 * ((A[:, None] - B) ** 2).sum(axis=2))

    states = reference.kernel_perceptron(values(X, X), y, 6, stops=not average)
    final = states.mean(axis=0) if average else states[-1]
    model = DualPerceptron(
        kernel=values if kernel == "callable" else kernel, max_iter=6, average=average, cache_size=cache_size, **shape
    )
    for store in (np.array, sparse.csr_array):
        rows, fresh = (values(X, X), values(new, X)) if kernel == "precomputed" else (X, new)
        model.fit(store(rows), y)
        assert_array_equal(model.alpha_, np.abs(states[-1, :-1]))
        assert_allclose(model.decision_function(store(fresh)), values(new, X) @ final[:-1] + final[-1], atol=1e-9)
    assert model.training_.learner.support.rows.shape[0] == len(model.support_) < len(X)


def test_kernels_on_public_data(public):
    assert DualPerceptron(kernel="rbf").fit(*XOR).score(*XOR) == 1
    train, test = (novikoff.read(public / name) for name in ("testSetRBF.txt", "testSetRBF2.txt"))
    assert DualPerceptron(kernel="rbf").fit(train.X, train.y).score(test.X, test.y) >= 0.88
    images, digits = (
        gzip.decompress((public / f"t10k-{name}-ubyte.gz").read_bytes()) for name in ("images-idx3", "labels-idx1")
    )
    X, y = (
        np.frombuffer(images, np.uint8, offset=16).reshape(-1, 784) / 255,
        np.frombuffer(digits, np.uint8, offset=8),
    )
    assert DualPerceptron(kernel="rbf", average=True).fit(X[:8000], y[:8000]).score(X[8000:], y[8000:]) >= 0.955


@pytest.mark.parametrize("kind", FAMILY)
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("how", ["partial_fit", "warm_start", "file"])
def test_batches_equal_one_run(kind, classes, how, tmp_path):
    X, y = blobs(60, 3, noise=0.2, classes=classes)
    model = kind(max_iter=1, warm_start=how != "partial_fit")
    for _ in range(3):
        (model.partial_fit if how == "partial_fit" else model.fit)(X, y)
        if how == "file":
            novikoff.save(model, tmp_path / "model.json")
            model = novikoff.load(tmp_path / "model.json")
    whole = kind(max_iter=3).fit(X, y)
    assert_allclose(model.decision_function(X), whole.decision_function(X), atol=1e-11)
    assert model.n_updates_ == whole.n_updates_


@pytest.mark.parametrize("kind", [Perceptron, DualPerceptron, AveragedPerceptron, VotedPerceptron])
def test_batches_equal_one_pass(kind):
    X, y = blobs(60, 3, noise=0.2, classes=3)
    model = kind(**PLAIN)
    for rows in np.split(np.arange(60), [1, 2, 20, 45]):
        model.partial_fit(X[rows], y[rows], classes=[0, 1, 2])
    assert_allclose(model.decision_function(X), kind(max_iter=1, **PLAIN).fit(X, y).decision_function(X), atol=1e-11)


@pytest.mark.parametrize("kind", FAMILY)
def test_a_class_first_seen_mid_stream(kind):
    X, y = np.array([[2.0, 0], [0, 2], [-2, -2]]), np.array(["b", "c", "a"])
    model = kind(trace=True).partial_fit(X[:1], y[:1]).partial_fit(X[:2], y[:2])
    for _ in range(30):
        model.partial_fit(X, y)
    assert_array_equal(model.predict(X), y)
    assert len(model.trace_.loss) == model.n_updates_
    with pytest.raises(ValueError, match="class a is not among"):
        kind().partial_fit(X[:2], y[:2], classes=["b", "c"]).partial_fit(X, y)


def test_class_weights_are_sample_weights():
    X, y = blobs(90, 3, noise=0.2)
    for named, per_class in (({0: 3}, np.array([3, 1])), ("balanced", 45 / np.bincount(y))):
        model = Perceptron(max_iter=4, class_weight=named).fit(X, y)
        assert_allclose(plane_of(model), reference.perceptron(X, y, 4, weights=per_class[y])[0][-1])


@pytest.mark.parametrize("kind", FAMILY)
@pytest.mark.parametrize("rule", [{"early_stopping": True}, {"tol": 1e-3}])
def test_early_stopping(kind, rule):
    X, y = blobs(400, 4, noise=0.1)
    model = kind(**rule).fit(X, y)
    assert model.status_ == "early_stop"
    assert 5 < model.n_iter_ < 100


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_keep_their_column_names(frame):
    X, y = blobs(50, 2)
    table = frame({"a": X[:, 0], "b": X[:, 1]})
    model = Perceptron(max_iter=3).fit(table, frame({"y": y})["y"])
    assert list(model.feature_names_in_) == ["a", "b"]
    assert_array_equal(plane_of(model), reference.perceptron(X, y, 3)[0][-1])
    assert_array_equal(model.decision_function(table[["b", "a"]]), model.decision_function(table))


@pytest.mark.parametrize("kind", [Perceptron, AveragedPerceptron])
@pytest.mark.parametrize("form", ["float64", "float32", "mapped", "csr"])
def test_fit_makes_no_copy(engine, kind, form, tmp_path):
    X, y = blobs(60_000, 50)
    np.save(tmp_path / "X.npy", X)
    rows = (
        sparse.csr_array(X)
        if form == "csr"
        else np.load(tmp_path / "X.npy", mmap_mode="r")
        if form == "mapped"
        else X.astype(form)
    )
    engine("always")
    kind().fit(rows, y)
    tracemalloc.start()
    kind().fit(rows, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.25 * X.size * rows.dtype.itemsize


@pytest.mark.parametrize("kind", FAMILY)
def test_a_column_that_was_constant_can_be_learned_later(kind):
    X, y = LINE
    model = kind(standardize=True, warm_start=True, max_iter=None).fit(np.hstack([X, 0 * X + 1]), y)
    later = np.hstack([0 * X + 1, X])
    assert model.fit(later, y).score(later, y) == 1


def test_a_stopping_rule_after_a_fallback_gives_the_last_weights():
    model = Perceptron(warm_start=True).fit(LINE[0], [-1, 1, -1, 1])
    assert (model.algorithm_, model.set_params(max_iter=100).fit(*LINE).algorithm_) == ("averaged", "classic")


@pytest.mark.parametrize(
    "model", [AveragedPerceptron(**PLAIN), VotedPerceptron(**PLAIN), DualPerceptron(average=True)], ids=repr
)
def test_an_average_that_lags_its_converged_run(model):
    rows = [[10], [11]], [0, 1]
    assert model.set_params(max_iter=None).fit(*rows).score(*rows) == 1
    assert "outweigh" in model.set_params(max_iter=240).fit(*rows).message_
    assert (model.status_, model.score(*rows)) == ("limit", 0.5)


def test_the_history_of_a_very_long_run_is_capped():
    model = Perceptron(max_iter=2**21 + 50).fit(*XOR)
    assert (model.n_iter_, len(model.history_), model.history_[-1].updates) == (2**21 + 50, 2**21, 4)


def test_the_pocket_on_wide_sparse_rows():
    X, y = blobs(60, 4, noise=0.2, classes=3)
    wide = sparse.hstack([sparse.csr_array((60, 2**18)), X], format="csr")
    for standardize in (False, True):
        narrow, spread = (PocketPerceptron(max_updates=500, standardize=standardize).fit(rows, y) for rows in (X, wide))
        assert_allclose(plane_of(spread)[:, -5:], plane_of(narrow))
