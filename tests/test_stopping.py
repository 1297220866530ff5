"""How runs end: the same wherever the rows live, and "converged" only if that is true of the model."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import THREE_POINTS, blobs, plane_of
from scipy import sparse
from sklearn.datasets import load_breast_cancer

import novikoff
from novikoff import AveragedPerceptron, DualPerceptron, Perceptron, VotedPerceptron
from novikoff.linear.samples import Samples
from novikoff.training import fitting, stopping
from novikoff.training.outcome import Ending
from novikoff.training.saving import files
from novikoff.training.sources.memory import InMemory
from novikoff.training.sources.stream import Stream
from novikoff.training.trained import Trained
from novikoff.training.variants import VARIANTS

PLAIN = {"shuffle": False, "standardize": False}


def random_job(seed):
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    classes = pick(2, 2, 3)
    X, y = blobs(pick(12, 30), pick(2, 4), noise=pick(0, 0, 0.2), classes=classes, seed=seed, gap=pick(0.02, 0.3))
    X, y = np.vstack([X, 3 * np.eye(X.shape[1])[:2]]).round(2), np.append(y, [0, 1])
    options = {
        "shuffle": False,
        "eta0": pick(1.0, 0.3),
        "margin": pick(0.0, 0.0, 0.5, "auto"),
        "standardize": pick(False, True),
        "fit_intercept": pick(True, True, False),
        "class_weight": pick(None, None, "balanced", {0: 2.0}),
        "zero": pick("mistake", "positive") if y.max() == 1 else "mistake",
        "penalty": pick(None, None, None, "l1", "l2", "elasticnet"),
        "alpha": pick(0.001, 0.05),
    }
    rules = [{}, {"max_iter": 3}, {"max_iter": 40}, {"max_updates": 25, "max_iter": 30}, {"tol": 0.01}]
    options |= pick(*rules, *([] if options["penalty"] else [{"max_iter": None}] * 2))
    settings = VARIANTS[pick("classic", "averaged")].settings_with(**options)
    classes, labels = np.unique(y, return_inverse=True)
    return settings, Samples.of(pick(np.array, sparse.csr_array)(X), labels.astype(np.int16)), classes, pick(1, 5, 11)


def stream_of(settings, samples, classes, batch_rows):
    rows = np.arange(len(samples.labels))
    # The fallback shuffles within each batch, so only a single batch can give it the order that it has in memory.
    may_fall_back = settings.algorithm == "classic" and not settings.has_stopping_rule
    batches = [samples] if may_fall_back else [samples.take(rows[at : at + batch_rows]) for at in rows[::batch_rows]]
    return Stream(settings, lambda: batches, classes, np.bincount(samples.labels), samples, rows)


def facts_of(model):
    history = model.history[["updates", "loss"]].tolist()
    return model.linear.table.tolist(), model.outcome, model.learner.visits, history


def test_memory_streamed_and_resumed_runs_end_alike(tmp_path, monkeypatch):
    monkeypatch.setattr(stopping, "TEXTBOOK_WORK", 30_000)
    monkeypatch.setattr(stopping, "SIDE_WORK", 30_000)
    monkeypatch.setattr(stopping, "_PASS_COST", 0)
    monkeypatch.setattr(stopping, "_PROBE_PASSES", 5)
    monkeypatch.setattr(stopping, "_UNDECIDED_BUDGETS", 1)
    endings = set()
    for seed in range(150):
        settings, samples, classes, batch_rows = random_job(seed)
        whole = fitting.fit(settings, InMemory.weighted_by_class(settings, samples, classes))
        if whole.learner.passes > 200:
            continue
        endings.add(whole.outcome.ending)
        if whole.outcome.status == "converged":
            assert_array_equal(whole.model.classify(samples.X), samples.labels)

        saves = []

        def save(model, saves=saves, keep=1 + seed % 7):
            if len(saves) < keep:
                saves.append(files.write(model, tmp_path / "checkpoint.json"))

        stream = stream_of(settings, samples, classes, batch_rows)
        assert facts_of(fitting.fit(settings, stream, save=save)) == facts_of(whole), seed
        files.write(whole, tmp_path / "finished.json")
        for name in ["checkpoint.json"] * bool(saves) + ["finished.json"]:
            resumed = fitting.fit(settings, stream, resume=files.read(tmp_path / name, Trained))
            assert facts_of(resumed) == facts_of(whole), (seed, name)
    rare = {Ending.ROUNDED, Ending.END_OF_ORDER, Ending.CHECKPOINT, Ending.BATCH, Ending.CLEAN_BATCH}
    assert len(set(Ending) - rare - endings) <= 2, endings


def test_a_stream_that_loses_rows_is_an_error():
    settings, samples, classes, _ = random_job(0)
    rows = np.arange(len(samples.labels))
    stream = Stream(settings, lambda: [samples.take(rows[:3])], classes, np.bincount(samples.labels), samples, rows)
    with pytest.raises(ValueError, match="changed"):
        fitting.fit(settings, stream)


def test_an_average_is_over_all_its_passes():
    model = AveragedPerceptron(max_iter=100, **PLAIN).fit(*THREE_POINTS)
    assert_allclose(plane_of(model), [[1.043333, 1.043333, -2.896667]], atol=1e-6)
    assert (model.status_, model.n_iter_, model.score(*THREE_POINTS)) == ("converged", 6, 1)
    assert AveragedPerceptron(max_iter=10**18, **PLAIN).fit(*THREE_POINTS).intercept_ == pytest.approx(-3)


@pytest.mark.parametrize(
    "model", [AveragedPerceptron(**PLAIN), VotedPerceptron(**PLAIN), DualPerceptron(average=True)], ids=repr
)
def test_counted_clean_passes_equal_those_that_are_made(model):
    X, y = THREE_POINTS
    counted = model.set_params(max_iter=40).fit(X, y).decision_function(X)
    model.set_params(max_iter=20).fit(X, y)
    for _ in range(20):
        model.partial_fit(X, y)
    assert_allclose(model.decision_function(X), counted)


def test_an_average_that_no_number_of_clean_passes_can_mend(tmp_path):
    X, y = [[2, 3], [3, 0], [3, 3], [3, -3], [0, 1]], [1, 1, 1, 0, 1]
    model = AveragedPerceptron(zero="positive", standardize=False, warm_start=True)
    for _ in range(3):
        model.fit(X, y)
        assert model.converged_ == (model.score(X, y) == 1)
        assert model.converged_ or "outweigh" in model.message_
        novikoff.save(model, tmp_path / "m.json")
        assert novikoff.load(tmp_path / "m.json").message_ == model.message_


@pytest.mark.parametrize("kind", [Perceptron, DualPerceptron, novikoff.PocketPerceptron, AveragedPerceptron])
def test_converged_is_true_of_columns_far_from_zero(kind):
    statuses = []
    for seed in range(8):
        X, y = blobs(100, 2, noise=0, seed=seed, gap=0.02)
        X[:, 0] = 1.7e18 + X[:, 0] * (1e6, 1e3)[seed % 2]
        model = kind(standardize=True, max_iter=2000, margin=0.0).fit(X, y)
        assert not model.converged_ or model.score(X, y) == 1
        statuses.append("rounding" in model.message_)
    assert any(statuses)


def test_converged_is_true_of_a_batch():
    model = AveragedPerceptron(**PLAIN)
    for _ in range(30):
        model.partial_fit(*THREE_POINTS)
        assert not model.converged_ or model.score(*THREE_POINTS) == 1
    assert model.converged_


@pytest.mark.parametrize("how", ["warm_start", "coef_init", "dual"])
def test_the_fallback_goes_on_from_the_weights_that_it_was_given(how):
    X, y = blobs(2000, 10, noise=0, gap=0.05)
    few = np.vstack([X[:10], X[:1]]), np.append(y[:10], 1 - y[0])
    model = (DualPerceptron if how == "dual" else Perceptron)(warm_start=True).fit(X, y)
    if how == "coef_init":
        model = Perceptron().fit(*few, coef_init=model.coef_, intercept_init=model.intercept_)
    else:
        model.fit(*few)
    assert model.status_ == "not_separable"
    assert model.score(X, y) > 0.9


def test_a_budget_that_cannot_suffice_is_not_spent():
    model = Perceptron().fit(*load_breast_cancer(return_X_y=True))
    assert model.separability_.mistake_bound > 1e15
    assert model.training_.outcome.passes <= 250
    assert model.algorithm_ == "averaged"


def test_many_rows_converge_far_below_their_bound_and_are_left_to():
    X, y = blobs(50_000, 5, noise=0, gap=0.001)
    model = Perceptron().fit(X, y)
    assert model.converged_
    assert model.n_iter_ > 20


@pytest.mark.parametrize(("choice", "rows"), [("python", 6000), ("always", 6000), ("always", 200_001)])
@pytest.mark.parametrize(("classes", "dtype"), [(2, np.float64), (3, np.float32)])
def test_a_long_frame_is_scored_in_place_with_the_same_bits(engine, choice, rows, classes, dtype):
    engine(choice)
    X, y = blobs(rows, 7, noise=0.1, classes=classes)
    X = X.astype(dtype)
    X[:, 4] = X[:, 4].round()
    frame = pd.DataFrame(np.asfortranarray(X)).astype({4: int})
    model = Perceptron(max_iter=1).fit(frame, y)
    assert np.array_equal(model.decision_function(frame), model.decision_function(X))
    assert np.array_equal(model.predict(np.asfortranarray(X)), model.predict(X))
    frame.iloc[5, 2] = np.nan
    assert np.isfinite(model.decision_function(frame)).all()
