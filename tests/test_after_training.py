"""How sure, how good, why, and which rows are at fault."""

import json
import pickle
from itertools import combinations

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import XOR, blobs
from scipy.optimize import linprog
from scipy.special import softmax
from sklearn import metrics
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression

import novikoff
from novikoff import AveragedPerceptron, DualPerceptron, Perceptron, VotedPerceptron, explain, plot, separability


def with_known_odds(rows, classes):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 4))
    odds = softmax(X @ random.normal(size=(4, classes)) + np.arange(classes), axis=1)
    return X, (random.random((rows, 1)) > odds.cumsum(axis=1)).sum(axis=1), odds


@pytest.fixture
def reviews():
    random = np.random.default_rng(0)
    is_good = random.random(300) < 0.5
    filler = [" ".join(random.choice([f"word{letter}" for letter in "abcdefghijkl"], 5)) for _ in is_good]
    words = [f"{'lovely' if good else 'awful'} {rest}" for good, rest in zip(is_good, filler, strict=True)]
    shop = np.where(is_good ^ (random.random(300) < 0.3), "north", "south")
    frame = pd.DataFrame({"price": random.normal(1e4, 1e3, 300), "shop": shop, "review": words})
    return frame, np.where(is_good, "good", "bad")


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "model", [Perceptron(), VotedPerceptron(), AveragedPerceptron(class_weight="balanced")], ids=repr
)
def test_probabilities_are_near_the_true_odds(model, classes):
    X, y, odds = with_known_odds(3000, classes)
    probabilities = model.set_params(probability=True).fit(X, y).predict_proba(X)
    assert_allclose(probabilities.sum(axis=1), 1)
    if classes > 2 and model.class_weight:  # Bayes' rule, for classes of equal size
        odds = odds / np.bincount(y)
        odds /= odds.sum(axis=1, keepdims=True)
    assert np.abs(probabilities - odds).mean() < (0.07 if isinstance(model, VotedPerceptron) else 0.03)


def test_probabilities_do_not_undo_the_weights_of_many_classes():
    X, y, _ = with_known_odds(3000, 4)
    plain = AveragedPerceptron(class_weight="balanced").fit(X, y)
    model = AveragedPerceptron(class_weight="balanced", probability=True).fit(X, y)
    assert (model.predict(X) == model.predict_proba(X).argmax(axis=1)).all()
    plain_recall, recall = (metrics.recall_score(y, each.predict(X), average=None)[0] for each in (plain, model))
    assert recall > plain_recall - 0.1


def test_one_wild_value_does_not_flatten_the_probabilities():
    X, y, odds = with_known_odds(3000, 2)
    X = np.column_stack([X, np.random.default_rng(1).random(3000)])
    X[5, -1] = 1e12
    assert np.abs(Perceptron(probability=True).fit(X, y).predict_proba(X) - odds).mean() < 0.03


def test_rows_that_were_learned_by_heart_earn_no_confidence():
    random = np.random.default_rng(0)
    X = random.normal(size=(100, 300))
    model = Perceptron(probability=True).fit(X, random.integers(2, size=100))
    assert model.converged_
    assert np.abs(model.predict_proba(X) - 0.5).mean() < 0.25


def test_probabilities_are_refused_by_name():
    assert not hasattr(Perceptron().fit(*XOR), "predict_proba")
    with pytest.raises(ValueError, match="cannot begin"):
        Perceptron().partial_fit(*XOR).set_params(probability=True).partial_fit(*XOR)
    assert Perceptron(probability=True).fit([[0], [1]], [0, 1]).predict_proba([[0]]).shape == (1, 2)


@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_and_figures_through_files_and_onnx(cli, classes):
    X, y, _ = with_known_odds(400, classes)
    frame = pd.DataFrame(X, columns=list("abcd"))
    frame.assign(label=y).to_csv("rows.csv", index=False)
    trained = cli("train", "rows.csv", "--probability", "-o", "m.json", "--test", "rows.csv", "--json").json
    model = novikoff.load("m.json")
    expected = model.predict_proba(frame)
    printed = np.loadtxt(cli("predict", "m.json", "rows.csv", "--probabilities").out.splitlines(), delimiter=",")
    assert_allclose(printed[:, 1:], expected)
    assert cli("export", "m.json", "-o", "m.onnx").code == 0
    session = onnxruntime.InferenceSession("m.onnx")
    assert_allclose(session.run(["probabilities"], {"X": X})[0], expected)
    assert json.loads(session.get_modelmeta().custom_metadata_map["feature_names"]) == list("abcd")

    figures = cli("evaluate", "m.json", "rows.csv", "--json", "--batch-bytes", 5000).json
    average = "binary" if classes == 2 else "macro"
    assert figures["f1"] == pytest.approx(metrics.f1_score(y, model.predict(frame), average=average))
    assert figures["baseline"] == np.bincount(y).max() / 400 == trained["test_baseline"]
    assert figures["auc"] == trained["test_auc"]
    assert cli("train", "rows.csv", "--folds", 3, "--json").json["cv_auc"] == pytest.approx(figures["auc"], abs=0.03)
    cut = cli("predict", "m.json", "rows.csv", "--threshold", 0.2)
    if classes == 2:
        assert figures["auc"] == pytest.approx(metrics.roc_auc_score(y, model.decision_function(frame)))
        assert_array_equal(np.loadtxt(cut.out.splitlines()), expected[:, 1] >= 0.2)
    else:
        assert cut.refuses("two classes")
    assert cli("train", "rows.csv", "--probability", "--stream").refuses("--probability")
    assert cli("train", "rows.csv", "-o", "m.json").code == 0
    assert cli("predict", "m.json", "rows.csv", "--probabilities").refuses("--probability")


def test_a_model_no_better_than_the_commonest_class_says_so(cli, public):
    assert "--algorithm averaged" in cli("train", public / "bank.csv", "--max-iter", 1000).err
    assert "no better" not in cli("train", public / "bank.csv").err


def test_importance_is_the_spread_of_a_columns_part_whatever_its_unit():
    X, y = blobs(300, 3)
    frame = pd.DataFrame(X * [1e-3, 1, 1e4], columns=list("abc"))
    model = AveragedPerceptron().fit(frame, y)
    found = {entry["column"]: entry["importance"] for entry in explain(model, frame).importance}
    assert found == pytest.approx(dict((frame * model.coef_[0]).std(ddof=0)))
    assert list(found.values()) == sorted(found.values(), reverse=True)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_raw_frame_is_explained_by_its_own_columns(reviews, classes, tmp_path):
    frame, y = reviews
    y = np.where((classes == 3) & (frame["price"] > 11_000), "dear", y)
    model = Perceptron().fit(frame, y)
    explained = explain(model, frame)
    assert {entry["column"] for entry in explained.importance} == set(frame)
    assert "review: lovely" in explained.strongest["good"][:2]
    parts = explained.row(7)
    assert parts.base + sum(parts.parts.values()) == pytest.approx(model.decision_function(frame)[7].max())
    assert "<table" in explained._repr_html_()
    drawing = plot.explanation(explained, row=7)
    drawing.save(tmp_path / "bars.png")
    assert [bar.get_width() for bar in drawing.artists["bars"]] == list(parts.parts.values())


def test_one_new_row_is_set_against_the_training_rows(reviews):
    frame, y = reviews
    model = Perceptron().fit(frame, y)
    alone = explain(model, frame[7:8])
    assert alone.row(0).parts == pytest.approx(explain(model, frame).row(7).parts)
    assert alone.importance[0]["column"] == "review"


def test_explain_refuses_what_is_no_sum_over_columns():
    for model, name in (DualPerceptron(kernel="rbf"), "kernel"), (VotedPerceptron(), "vote"):
        with pytest.raises(ValueError, match=name):
            explain(model.fit(*XOR), XOR[0])


def test_tenure_leads_on_telco(cli, public):
    assert "tenure" in cli("train", public / "telco.csv", "-o", "m.json").out.partition("importance")[2]
    found = cli("explain", "m.json", public / "telco.csv", "--json", "--rows", 1, "--plot", "bars.svg").json
    assert "tenure" in [entry["column"] for entry in found["importance"][:3]]
    assert found["rows"][0]["row"] == 1
    assert cli("explain", "m.json", public / "telco.csv", "--rows", 0).refuses("from 1")


def test_flipped_labels_come_first():
    X, y = load_breast_cancer(return_X_y=True)
    found = []
    for seed in range(5):
        flipped = np.random.default_rng(seed).choice(len(y), 20, replace=False)
        found.append(np.isin(novikoff.suspects(X, y ^ np.isin(np.arange(len(y)), flipped))[:20], flipped).sum())
    assert np.mean(found) >= 17


def test_suspects_in_a_raw_frame_and_its_file(cli, reviews):
    frame, y = reviews
    y[40] = "bad" if y[40] == "good" else "good"
    assert novikoff.suspects(frame, y)[0] == 40
    frame.assign(label=y).to_csv("reviews.csv", index=False)
    found = cli("suspects", "reviews.csv", "--json", "--top", 1).json
    assert (found["rows"], found["lines"], found["labels"]) == ([41], [42], [y[40]])
    assert found["likelier"] != found["labels"]


def certain_by_a_linear_program(X, y, fit_intercept):
    """Maximise the sum of t, with 0 ≤ t ≤ 1 and each row's lead over each rival at least its t."""
    rows = np.column_stack([X, np.full(len(X), fit_intercept)])
    unit = np.eye(y.max() + 1)
    A = np.array(
        [np.kron(unit[own] - rival, row) for row, own in zip(rows, y, strict=True) for rival in np.delete(unit, own, 0)]
    )
    count, size = A.shape
    bounds = [(None, None)] * size + [(0, 1)] * count
    answer = linprog(
        np.r_[np.zeros(size), -np.ones(count)], np.hstack([-A, np.eye(count)]), np.zeros(count), bounds=bounds
    )
    return np.flatnonzero((answer.x[size:] > 0.5).reshape(len(X), -1).all(axis=1))


@pytest.mark.parametrize("seed", range(60))
def test_certain_rows_match_a_linear_program(seed):
    random = np.random.default_rng(seed)
    width = random.integers(2, 7)
    X = random.integers(-2, 3, (random.integers(8, 40), width)) * (random.random(width) < 0.7)
    X = X * (random.random(X.shape) < 0.4) @ (np.eye(width) + np.eye(width, k=1) * (seed % 2))
    y = np.arange(len(X)) % (3 if seed % 5 == 0 else 2)
    y[(X[:, 0] > 0) & (np.arange(len(X)) > 2)] = 1
    fit_intercept = seed % 7 > 0
    proof = separability(X * 10.0 ** random.integers(-3, 4, width), y, fit_intercept=fit_intercept)
    assert_array_equal(proof.certain_rows, certain_by_a_linear_program(X, y, fit_intercept))


def test_quasi_complete_separation_in_public_data(cli, public):
    found = cli("separable", public / "endometrial.csv", "--json").json
    frame = pd.read_csv(public / "endometrial.csv")
    assert found["certain_rows"] == list(frame.index[frame["NV"] == 1] + 1)
    assert (found["certain_columns"], found["certain_weights"], found["certain_bias"]) == (["NV"], [1, 0, 0], 0)
    for name, count in ("a1a", 187), ("heart_scale", 0), ("bank.csv", 0):
        assert len(cli("separable", public / name, "--json").json["certain_rows"]) == count


def test_a_rare_category_of_one_class_is_named_and_does_blow_up_logistic_regression():
    X, y = blobs(80, 2, noise=0.3)
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(kind=np.where((y == 1) & (np.arange(80) < 12), "rare", "usual"))
    proof = separability(frame, y)
    assert proof.verify(frame, y)
    assert_array_equal(proof.certain_rows, frame.index[frame["kind"] == "rare"])
    assert proof.certain_columns == ["kind=rare", "kind=usual"]
    assert np.ptp(LogisticRegression(C=1e12, tol=1e-12).fit(pd.get_dummies(frame), y).coef_) > 10
    assert b"usual" not in pickle.dumps(separability(frame, y))


@pytest.mark.parametrize("seed", range(8))
def test_the_fewest_to_remove_match_trying_all(seed):
    X, y = blobs(11, 2, noise=0.3, seed=seed, classes=2 + seed % 2)
    removal = separability(X, y).fewest_to_remove()
    assert removal.proved
    assert separability(np.delete(X, removal.rows, 0), np.delete(y, removal.rows))
    for rows in combinations(range(len(y)), len(removal.rows) - 1) if len(removal.rows) else ():
        rest = np.setdiff1d(np.arange(len(y)), rows)
        assert len(certain_by_a_linear_program(X[rest], y[rest], True)) < len(rest)


def test_the_fewest_to_remove_in_public_data(cli, public):
    found = cli("separable", public / "banknote_authentication.csv", "--remove", "--json").json["remove"]
    assert (len(found["rows"]), found["proved"]) == (7, True)
    iris = novikoff.read(public / "iris.data")
    assert len(separability(iris.X[50:], iris.y[50:]).fewest_to_remove().rows) == 1


def test_a_small_budget_still_gives_a_checked_answer_and_a_bound():
    X, y = blobs(2000, 5, noise=0.05)
    removal = separability(X, y).fewest_to_remove(budget=1e7)
    assert 1 <= removal.lower_bound < len(removal.rows) < 150
    assert not removal.proved
    assert_array_equal(np.flatnonzero((X @ removal.coef + removal.intercept) * (2 * y - 1) <= 0), removal.rows)
