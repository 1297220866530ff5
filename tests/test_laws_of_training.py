"""Scales are decided once, views show what the learner gives them, and a refused batch changes nothing."""

import pickle
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import blobs
from scipy import sparse

import novikoff
from novikoff import AveragedPerceptron, DualPerceptron, Perceptron, PocketPerceptron, VotedPerceptron
from novikoff.estimators import FAMILY
from novikoff.training.variants import VARIANTS


def vectorised(rows, seed=0):
    """Like TF-IDF: few entries, of unequal sizes, in rows of length 1."""
    random = np.random.default_rng(seed)
    X = random.random((rows, 300)) * (random.random((rows, 300)) < 0.04)
    X[:, 0] += 0.1
    return X / np.linalg.norm(X, axis=1, keepdims=True), (X @ random.normal(size=300) > 0).astype(int)


@pytest.mark.parametrize("factor", [1, 1.001, 0.3, 40])
@pytest.mark.parametrize("empty_rows", [0, 3, 20])
def test_a_vectorisers_rows_keep_their_scales_in_any_batches(factor, empty_rows, tmp_path):
    X, y = vectorised(200)
    X[:empty_rows] = 0
    X = sparse.csr_array(X * factor)
    model = AveragedPerceptron()
    for start in range(0, 200, 20):
        model.partial_fit(X[start : start + 20], y[start : start + 20], classes=[0, 1])
        novikoff.save(model, tmp_path / "model.json")
        model = novikoff.load(tmp_path / "model.json")
        if start >= empty_rows:
            assert model.training_.learner.fitted.scaling.gain is None
    model.partial_fit(sparse.csr_array(np.ones((50, 300))), np.arange(50) % 2)
    assert model.training_.learner.fitted.scaling.gain is None


def test_one_hot_rows_beside_a_number_are_standardised():
    random = np.random.default_rng(0)
    one_hot = np.hstack([np.eye(30)[random.integers(30, size=400)] for _ in range(8)])
    small = random.normal(size=400) * 1e-3
    assert AveragedPerceptron().fit(np.column_stack([one_hot, small]), small > 0).score(
        np.column_stack([one_hot, small]), small > 0
    ) == pytest.approx(1, abs=0.03)


MODELS = [
    Perceptron(),
    Perceptron(trace=True),
    Perceptron(penalty="elasticnet"),
    AveragedPerceptron(),
    AveragedPerceptron(standardize=False, margin=0),
    PocketPerceptron(trace=True),
    VotedPerceptron(),
    DualPerceptron(kernel="poly"),
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_a_refused_batch_leaves_every_byte_as_it_was(model, store):
    X, y = vectorised(60)
    model = pickle.loads(pickle.dumps(model)).partial_fit(store(X[:40]), y[:40])
    refusals = 0
    for row in range(40, 60):
        wrong = 1 - model.predict(store(X[[row]]))
        batches = [
            (X[[row]] * 1e3, wrong, {"sample_weight": [1e308]}),
            (X[[row, row]] * [[1], [np.nan]], [*wrong, 7], {}),
            (X[[row, row]] * 1e200, [*wrong, *wrong], {}),
            (X[[row]], ["text"], {}),
        ]
        rows, labels, options = batches[row % 4]
        twin = pickle.loads(pickle.dumps(model))
        with suppress(ValueError):
            model.partial_fit(store(rows), labels, **options)
            model = twin
            continue
        refusals += 1
        for each in model, twin:
            each.partial_fit(store(X[[row]]), wrong)
        assert_array_equal(model.decision_function(store(X)), twin.decision_function(store(X)))
        assert model.history_.tobytes() == twin.history_.tobytes()
        assert repr(model.trace_) == repr(twin.trace_)
    assert refusals >= 15


@pytest.mark.parametrize("seed", range(12))
def test_the_replayed_pocket_is_the_best_so_far_and_ends_as_the_model(seed):
    X, y = blobs(40, 2, noise=0.2, classes=2 + seed % 2, seed=seed)
    weights = np.random.default_rng(seed).integers(1, 6, 40)
    model = PocketPerceptron(trace=True, max_updates=60).fit(X, y, sample_weight=weights)
    trace = model.trace_
    errors = [weights @ (trace.scorer_at(state).classify(X) != y) for state in range(len(trace) + 1)]
    replay = list(model.training_.learner.replay(trace))
    assert_array_equal([kept.errors for kept in replay], np.minimum.accumulate(errors)[1:])
    assert_array_equal(replay[-1].table, np.column_stack([model.coef_, model.intercept_]))
    assert_array_equal(model.coef_, model.set_params(trace=False).fit(X, y, sample_weight=weights).coef_)


@pytest.mark.parametrize("model", [AveragedPerceptron(), DualPerceptron(average=True)], ids=repr)
def test_the_replayed_average_is_the_model_of_a_run_that_stops_there(model):
    X, y = blobs(40, 3, noise=0.2)
    model.set_params(trace=True, max_updates=30).fit(X, y)
    replay = list(model.training_.learner.replay(model.trace_))
    for updates in 1, 7, 30:
        model.set_params(max_updates=updates).fit(X, y)
        assert_allclose(replay[updates - 1].table, np.column_stack([model.coef_, model.intercept_]), atol=1e-9)


def test_a_new_variant_is_one_module_and_one_line(cli, monkeypatch, examples):
    page = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text("utf-8")
    module = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], module)
    monkeypatch.setitem(VARIANTS, "widest", module["Widest"])
    monkeypatch.setitem(FAMILY, "widest", None)
    del FAMILY["widest"]
    points = examples / "three_points.txt"
    trained = cli("train", points, "--algorithm", "widest", "-o", "m.json", "--animate", "m.html", "--json").json
    assert trained["status"] == "converged"
    model = novikoff.load("m.json")
    assert type(model) is novikoff.WidestPerceptron
    assert pickle.loads(pickle.dumps(type(model))) is type(model)
    assert model.partial_fit([[0, 0]], [-1]).predict([[4, 4]]).shape == (1,)


def test_only_a_vectorisers_rows_share_one_scale():
    from scipy import sparse
    from sklearn.preprocessing import normalize

    from novikoff.linear.groups import groups_shown_by

    table = sparse.random(500, 300, 0.03, format="csr", random_state=0) * 7
    assert not any(groups_shown_by(table[row : row + 1]) for row in range(20))
    assert groups_shown_by(normalize(table))
    assert groups_shown_by(normalize(table)[:, 20:])
