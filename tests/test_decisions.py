"""One rule turns scores into labels, and every door gives the same ones."""

import multiprocessing
import os
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from test_after_training import with_known_odds

import novikoff
from novikoff import AdditivePerceptron, AveragedPerceptron, Perceptron
from novikoff.analysis import folds


def churn(rows=800, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"calls": random.normal(size=rows), "spend": random.normal(size=rows)})
    frame["plan"] = random.choice(["basic", "gold"], rows)
    leaves = 1.5 * frame["calls"] - (frame["plan"] == "gold") + random.logistic(size=rows) > 1.5
    frame.loc[::9, "spend"] = np.nan
    return frame, np.where(leaves, "Churned", "Stayed")


@pytest.mark.parametrize("algorithm", ["classic", "additive"])
@pytest.mark.parametrize(
    "options",
    [
        ["--probability"],
        ["--probability", "--class-weight", "balanced", "--positive", "churned"],
        ["--threshold", "0.2", "--positive", "Churned"],
        ["--threshold", "f1", "--positive", "Churned"],
        ["--threshold", "0.9"],
    ],
    ids=" ".join,
)
def test_labels_probabilities_figures_and_onnx_agree(cli, algorithm, options):
    frame, y = churn()
    frame.assign(status=y).to_csv("rows.csv", index=False)
    trained = cli("train", "rows.csv", "--algorithm", algorithm, *options, "-o", "m.json", "--json").json
    model = novikoff.load("m.json")
    positive = "Churned" if "--positive" in options else "Stayed"
    assert (model.positive_, model.threshold_) == (positive, trained["threshold"])
    shares = model.predict_proba(frame)[:, model.classes_.tolist().index(positive)]
    labels = model.predict(frame)
    assert_array_equal(labels == positive, shares >= model.threshold_)
    assert cli("predict", "m.json", "rows.csv").out.split() == labels.tolist()
    assert trained["train_accuracy"] == np.mean(labels == y)

    cli("export", "m.json", "-o", "m.onnx")
    rows = model.features(frame)
    rows[::9, 1] = np.nan
    assert_array_equal(onnxruntime.InferenceSession("m.onnx").run(["label"], {"X": rows})[0], labels)

    figures = cli("evaluate", "m.json", "rows.csv", "--thresholds", "--json").json
    assert figures["positive"] == positive
    assert figures["f1"] == pytest.approx(metrics.f1_score(y, labels, pos_label=positive))
    assert figures["average_precision"] == pytest.approx(metrics.average_precision_score(y == positive, shares))
    for row in figures["thresholds"]:
        is_flagged = shares >= row["threshold"]
        assert row["flagged"] == is_flagged.sum()
        assert row["recall"] == pytest.approx(is_flagged[y == positive].mean())
    assert f"for {positive}" in cli("evaluate", "m.json", "rows.csv", "--thresholds").out


def test_the_threshold_for_f1_is_near_the_best_on_new_rows():
    model = AveragedPerceptron(positive="Churned", threshold="f1").fit(*churn(3000))
    frame, y = churn(5000, seed=1)
    shares = model.predict_proba(frame)[:, 0]
    best = max(metrics.f1_score(y == "Churned", shares >= cut) for cut in np.linspace(0.05, 0.95, 19))
    assert metrics.f1_score(y, model.predict(frame), pos_label="Churned") > best - 0.015
    assert model.threshold_ < 0.45


@pytest.mark.parametrize("weights", [None, "balanced"])
def test_of_many_classes_the_label_is_the_likeliest(cli, weights):
    X, y, _ = with_known_odds(600, 4)
    model = AveragedPerceptron(probability=True, class_weight=weights).fit(X, y)
    shares = model.predict_proba(X)
    assert_array_equal(model.predict(X), shares.argmax(axis=1))
    novikoff.save(model, "m.json")
    np.savetxt("rows.txt", X)
    top = np.loadtxt(cli("predict", "m.json", "rows.txt", "--top", 2).out.splitlines(), delimiter=",")
    assert_array_equal(top[:, ::2], np.argsort(-shares)[:, :2])
    assert_allclose(top[:, 1::2], -np.sort(-shares)[:, :2])
    answers = cli("predict", "m.json", "rows.txt", "--unsure", 0.7).out.splitlines()
    assert answers == [str(row.argmax()) if row.max() >= 0.7 else "" for row in shares]
    with pytest.raises(ValueError, match="two classes"):
        model.set_params(threshold=0.3).fit(X, y)


def test_a_converged_model_stays_right_on_every_row():
    X = np.r_[np.linspace(-1, 0.4, 40), 0.6][:, None]
    model = Perceptron(probability=True).fit(X, X[:, 0] > 0.5)
    assert model.converged_
    assert model.score(X, X[:, 0] > 0.5) == 1
    assert_array_equal(model.predict(X), model.predict_proba(X).argmax(axis=1))


def test_on_large_data_one_more_fit_gives_the_true_odds(monkeypatch):
    fits = []
    fit = folds.fit_in_memory
    monkeypatch.setattr(folds, "fit_in_memory", lambda *arguments: fits.append(1) or fit(*arguments))
    X, y, odds = with_known_odds(40_000, 2)
    assert np.abs(AveragedPerceptron(probability=True).fit(X, y).predict_proba(X) - odds).mean() < 0.015
    assert len(fits) == 1


@pytest.mark.parametrize(("size", "classes"), [(1, 2), (100, 2), (300, 4)])
@pytest.mark.parametrize("kind", [AveragedPerceptron, AdditivePerceptron])
def test_batches_keep_the_probabilities_current(tmp_path, kind, size, classes):
    X, y, odds = with_known_odds(6000, classes)
    model = kind(probability=True)
    for start in range(0, min(500 * size, 6000), size):
        model.partial_fit(X[start : start + size], y[start : start + size])
    assert np.abs(model.predict_proba(X) - odds).mean() < (0.08 if size == 1 else 0.04)
    novikoff.save(model, tmp_path / "m.json")
    loaded = novikoff.load(tmp_path / "m.json")
    assert_array_equal(*(each.partial_fit(-X[:900], y[:900]).predict_proba(X) for each in (model, loaded)))


@pytest.mark.parametrize("model", [Perceptron(max_iter=2), AveragedPerceptron(), AdditivePerceptron()], ids=repr)
def test_a_rows_reasons_and_warnings_are_its_own(tmp_path, model):
    frame, y = churn()
    novikoff.save(model.fit(frame, y), tmp_path / "m.json")
    model = novikoff.load(tmp_path / "m.json")
    reasons = [novikoff.explain(model, frame[:rows]).row(0) for rows in (1, 19, 20, 500)]
    assert all(each == reasons[0] for each in reasons)
    assert reasons[0].base == pytest.approx(model.decision_function(frame).mean())
    odd = frame.copy()
    odd.loc[0, "plan"] = "platinum"
    said = []
    for rows in 1, 500:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model.predict(odd[:rows])
        said.append([str(warning.message) for warning in caught])
    assert said[0] == said[1] != []


def test_a_dollar_sign_in_a_column_stays_text(cli):
    frame, y = churn(100)
    frame.rename(columns={"spend": "Spend ($) as % of budget ($)"}).assign(status=y).to_csv("rows.csv", index=False)
    cli("train", "rows.csv", "--algorithm", "additive", "-o", "m.json")
    assert cli("explain", "m.json", "rows.csv", "--plot", "bars.png").code == 0
    assert cli("plot", "m.json", "rows.csv", "--curves", "-o", "curves.png").code == 0


def answer(record):
    return SERVED.predict_proba([record]).tolist(), novikoff.explain(SERVED, [record]).row(0).parts


SERVED = AdditivePerceptron(positive="Churned", threshold="f1")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forked_workers_give_the_same_answers():
    frame, y = churn()
    SERVED.fit(frame, y)
    records = frame[:60].to_dict("records")
    with ThreadPoolExecutor(8) as threads:
        by_threads = list(threads.map(answer, records))
    with multiprocessing.get_context("fork").Pool(2) as workers:
        assert workers.map_async(answer, records).get(60) == by_threads == list(map(answer, records))


def test_rows_that_come_again_earn_no_confidence():
    random = np.random.default_rng(0)
    X = random.normal(size=(1400, 200))
    y = X[:, 0] + 1.2 * random.normal(size=1400) > 0
    model = AveragedPerceptron(probability=True)
    for rows in np.concatenate([random.permutation(400) for _ in range(8)]).reshape(-1, 100):
        model.partial_fit(X[rows], y[rows])
    assert metrics.log_loss(y[400:], model.predict_proba(X[400:])) < 0.7
