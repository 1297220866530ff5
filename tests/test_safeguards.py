"""Promises that a slip could break in silence, each checked through the public interface against an oracle."""

import json
import re
from dataclasses import replace

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics

import novikoff
from novikoff import AveragedPerceptron, OnlinePerceptron, Perceptron, explain, plot, separability


def overlapping(rows, classes=2, width=3, seed=0):
    """Classes of equal size, each spread around a point of its own."""
    random = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    X = random.normal(size=(rows, width)) + 1.5 * np.eye(classes, width)[y]
    return X, y


def as_csv(X, y):
    return pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(index=False)


def evaluated(cli, write, model, X, y):
    novikoff.save(model, "model.json")
    return cli("evaluate", "model.json", write(as_csv(X, y)), "--json").json


# How good a model is.


def test_auc_of_many_classes_is_the_mean_over_each_classs_lead(cli, write):
    X, y = overlapping(90, classes=3)
    model = AveragedPerceptron().fit(X, y)
    scores = model.decision_function(X)
    leads = [scores[:, own] - np.delete(scores, own, axis=1).max(axis=1) for own in range(3)]
    areas = [metrics.roc_auc_score(y == own, leads[own]) for own in range(3)]
    assert evaluated(cli, write, model, X, y)["auc"] == pytest.approx(np.mean(areas))


def test_auc_counts_a_tie_as_half(cli, write):
    X, y = overlapping(80)
    X = np.sign(X)
    model = Perceptron(max_iter=3).fit(X, y)
    expected = metrics.roc_auc_score(y, model.decision_function(X))
    assert evaluated(cli, write, model, X, y)["auc"] == pytest.approx(expected)


def test_f1_leaves_out_a_class_that_is_neither_met_nor_predicted(cli, write):
    X, y = overlapping(120, classes=4, width=4)
    model = AveragedPerceptron().fit(X, y)
    kept = (y != 3) & (model.predict(X) != 3)
    expected = metrics.f1_score(y[kept], model.predict(X[kept]), average="macro")
    assert evaluated(cli, write, model, X[kept], y[kept])["f1"] == pytest.approx(expected)


def test_the_error_rate_is_the_share_of_wrong_rows(cli, write):
    X, y = overlapping(80)
    model = AveragedPerceptron().fit(X, y)
    expected = metrics.zero_one_loss(y, model.predict(X))
    assert evaluated(cli, write, model, X, y)["error_rate"] == pytest.approx(expected)


def test_score_counts_each_row_by_its_weight():
    X, y = overlapping(80)
    weights = np.random.default_rng(1).random(80)
    model = AveragedPerceptron().fit(X, y)
    expected = metrics.accuracy_score(y, model.predict(X), sample_weight=weights)
    assert model.score(X, y, sample_weight=weights) == pytest.approx(expected)


def test_every_fold_has_the_same_share_of_each_class(cli, write):
    X, y = overlapping(60, classes=3)
    figures = cli("train", write(as_csv(X, y)), "--folds", 5, "--max-iter", 2, "--json").json
    assert figures["cv_baseline"] == pytest.approx(1 / 3)


# Probabilities.


def test_probabilities_of_rows_that_tell_nothing_are_the_weighted_class_shares():
    X = np.random.default_rng(0).normal(size=(300, 2))
    y = np.arange(300) % 2
    model = AveragedPerceptron(probability=True).fit(X, y, sample_weight=np.where(y == 1, 4.0, 1.0))
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(0.8, abs=0.03)


def test_a_few_right_rows_leave_platts_doubt():
    y = np.arange(20) % 2
    X = (2.0 * y - 1)[:, None]
    model = Perceptron(probability=True).fit(X, y)
    assert_allclose(model.predict_proba(X)[np.arange(20), y], (10 + 1) / (10 + 2), atol=0.02)


def test_rows_far_from_the_boundary_have_a_certain_class():
    X, y = overlapping(60)
    model = AveragedPerceptron(probability=True).fit(X, y)
    far = 1e9 * X
    assert_allclose(model.predict_proba(far), np.eye(2)[model.predict(far)])


# Explanations.


def test_importance_among_many_classes_is_the_spread_of_the_parts_about_their_mean():
    X, y = overlapping(90, classes=3)
    frame = pd.DataFrame(X, columns=list("abc"))
    model = AveragedPerceptron().fit(frame, y)
    contrasts = model.coef_ - model.coef_.mean(axis=0)
    parts = (X - X.mean(axis=0))[:, None] * contrasts
    found = {entry["column"]: entry["importance"] for entry in explain(model, frame).importance}
    assert [found[name] for name in frame] == pytest.approx(parts.std(axis=(0, 1)))


def test_importance_of_a_category_is_the_spread_of_its_part():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"shop": random.choice(["north", "south", "west"], 100, p=[0.7, 0.2, 0.1])})
    y = (frame["shop"] == "north") ^ (random.random(100) < 0.2)
    model = AveragedPerceptron().fit(frame, y)
    assert explain(model, frame).importance[0]["importance"] == pytest.approx(model.decision_function(frame).std())


def test_a_rows_largest_parts_come_first_whatever_their_sign():
    X, y = overlapping(60, width=6)
    explained = explain(AveragedPerceptron().fit(X, y), X)
    for row in range(5):
        sizes = [abs(part) for part in explained.row(row).parts.values()]
        assert sizes == sorted(sizes, reverse=True)


# Stopping and going on.


def test_early_stopping_never_trains_on_its_validation_rows():
    model = Perceptron(early_stopping=True, validation_fraction=0.25, fit_intercept=False)
    model.fit(np.eye(40), np.arange(40) % 2)
    assert np.count_nonzero(model.coef_) == 30  # each row that is trained on moves a weight of its own


def passes_until_plateau(losses, tol, patience):
    best = np.inf
    waited = 0
    for number, loss in enumerate(losses, 1):
        waited = 0 if loss < best - tol else waited + 1
        best = min(best, loss)
        if waited == patience:
            return number
    return len(losses)


@pytest.mark.parametrize("tol", [1e-9, 0.05])
def test_training_stops_after_so_many_passes_in_a_row_that_gain_less_than_tol(tol):
    for seed in range(10):
        X, y = overlapping(60, seed=seed)
        losses = Perceptron(max_iter=60, shuffle=True).fit(X, y).history_["loss"] / len(y)
        model = Perceptron(max_iter=60, shuffle=True, tol=tol, n_iter_no_change=4).fit(X, y)
        assert model.n_iter_ == passes_until_plateau(losses, tol, patience=4)


def test_early_stopping_weighs_its_validation_rows():
    """The light rows of zeros never improve. Counted in full, they would keep every gain below `tol`."""
    X, y = overlapping(400, width=10)
    X = np.vstack([X, np.zeros((3600, 10))])
    y = np.append(y, np.arange(3600) % 2)
    weights = np.append(np.ones(400), np.full(3600, 1e-9))
    passes = []
    for seed in range(8):
        model = Perceptron(early_stopping=True, tol=0.04, shuffle=True, fit_intercept=False, random_state=seed)
        passes.append(model.fit(X, y, sample_weight=weights).n_iter_)
    assert max(passes) > 1 + model.n_iter_no_change


def test_a_warm_start_gets_its_own_allowance_of_updates():
    X, y = overlapping(60)
    model = Perceptron(max_updates=7, warm_start=True).fit(X, y)
    assert model.fit(X, y).n_updates_ == 14


def test_a_step_size_that_is_set_between_batches_takes_effect():
    model = Perceptron(fit_intercept=False).partial_fit([[1, 0]], [1], classes=[0, 1])
    model.set_params(eta0=0.25)
    model.partial_fit([[0, 1]], [1])
    assert_array_equal(model.coef_, [[1, 0.25]])


# Proofs.


def test_a_conflict_with_a_negative_weight_proves_nothing():
    X = [[0], [1], [4], [9]]
    y = ["a", "b", "a", "a"]
    proof = separability(X[:3], y[:3])
    honest = replace(proof, conflict_rows=np.array([0, 2, 1]), conflict_weights=np.array([0.75, 0.25, 1]))
    assert honest.verify(X, y)
    weights = np.array([0.75, 0.25, 1, -1]) * 2
    assert not replace(proof, conflict_rows=np.array([0, 2, 1, 3]), conflict_weights=weights).verify(X, y)


# Live streams.


def saved_form(model, path):
    novikoff.save(model, path)
    return json.loads(path.read_text("utf-8"))


def test_a_full_online_model_forgets_the_features_that_have_not_come_for_longest(tmp_path):
    model = OnlinePerceptron(max_features=8)
    for number, name in enumerate("abcdefghai"):
        model.learn_one({name: 1.0}, number % 2)
    kept = saved_form(model, tmp_path / "model.json")["columns"]["numbers"]["keys"]
    assert set(kept) == set("fghai")


def test_an_online_models_means_remember_about_20000_rows(tmp_path):
    model = OnlinePerceptron()
    for value in [0.0] * 20_000 + [1.0] * 5000:
        model.learn_one({"level": value}, "only")
    means = saved_form(model, tmp_path / "model.json")["columns"]["scales"]["mean"]["values"]
    assert means == pytest.approx([1 - np.exp(-5000 / 20_000)], rel=0.03)  # the first steps count as wild values


def test_a_long_text_weighs_no_more_than_a_category_in_a_stream(tmp_path):
    model = OnlinePerceptron()
    model.learn_one({"text": "hello"}, "fine")
    model.learn_one({"text": "win a big prize"}, "spam")
    saved = saved_form(model, tmp_path / "model.json")
    means = saved["columns"]["scales"]["mean"]["values"]
    assert np.linalg.norm(means[1:]) == pytest.approx(means[0])


# Reading and encoding.


def encoded_dates(write, later):
    """The features of later dates, by name, after training on the four weeks from 1 March 2024."""
    days = pd.date_range("2024-03-01", periods=29).strftime("%Y-%m-%d")
    trained = novikoff.read(write(pd.DataFrame({"day": days, "label": np.arange(29) % 2}).to_csv(index=False)))
    table = pd.DataFrame({"day": later, "label": np.arange(len(later)) % 2})
    read = novikoff.read(write(table.to_csv(index=False), "later.csv"), like=trained)
    return pd.DataFrame(read.X, columns=trained.feature_names)


def test_a_dates_trend_stays_within_the_range_that_training_saw(write):
    features = encoded_dates(write, ["1999-01-01", "2024-03-11", "2050-01-01"])
    assert features["day: days since the first"].tolist() == [0, 10, 28]


def test_a_missing_date_has_the_trend_of_the_middle_one(write):
    features = encoded_dates(write, ["2024-03-11", None])
    assert features["day: days since the first"].tolist() == [10, 14]


def test_a_gap_in_a_frame_of_numbers_scores_as_the_training_mean():
    X, y = overlapping(60)
    frame = pd.DataFrame(X + 10, columns=list("abc"))
    model = AveragedPerceptron().fit(frame, y)
    expected = model.decision_function(frame.assign(a=frame["a"].mean()))
    assert_allclose(model.decision_function(frame.assign(a=np.nan)), expected)


def test_an_unseen_category_adds_nothing_to_the_score():
    frame = pd.DataFrame({"shop": ["north", "south"] * 20})
    model = Perceptron().fit(frame, [0, 1] * 20)
    scores = model.decision_function(pd.DataFrame({"shop": ["north", "south", "west"]}))
    assert scores[2] == pytest.approx(model.intercept_[0])


def test_a_batch_never_ends_inside_a_quoted_field(cli, write):
    rows = [f'{row % 7},"first\n{"good" if row % 2 else "bad"}, it says\nlast",{row % 2}\n' for row in range(40)]
    path = write("size,note,label\n" + "".join(rows))
    assert cli("train", path, "-o", "model.json").code == 0
    for size in range(100, 130, 6):
        figures = cli("evaluate", "model.json", path, "--batch-bytes", size, "--json").json
        assert figures["confusion"] == [[20, 0], [0, 20]]


# ONNX.


@pytest.mark.parametrize(("zero", "label"), [("positive", 1), ("negative", -1)])
def test_onnx_gives_a_score_of_zero_the_class_that_was_asked_for(cli, zero, label):
    model = Perceptron(zero=zero, fit_intercept=False).fit([[1, 0], [-1, 0]], [1, -1])
    novikoff.save(model, "model.json")
    assert cli("export", "model.json", "-o", "model.onnx").code == 0
    session = onnxruntime.InferenceSession("model.onnx")
    assert session.run(["label"], {"X": np.array([[0.0, 5.0]])})[0].tolist() == [label]


# Pictures.


def test_the_star_of_a_conflict_lies_in_both_hulls():
    X = [[0, 0], [4, 0], [1, -1], [1, 3]]
    y = [0, 0, 1, 1]
    drawing = plot.separability(separability(X, y), X, y)
    assert_allclose(drawing.artists["meeting"].get_xydata(), [[1, 0]], atol=1e-9)


def test_the_players_line_gives_each_drawn_point_its_rows_score(tmp_path):
    X, y = overlapping(12, width=2)
    X += 5
    model = Perceptron(trace=True, max_updates=5).fit(X, y)
    plot.animate(model, tmp_path / "player.html")
    page = (tmp_path / "player.html").read_text(encoding="utf-8")
    data = re.search(r'type="application/json">(.*?)</script>', page)
    film = json.loads(data[1])["film"]
    *weights, bias = film["slides"][-1]["planes"][0]
    assert_allclose(np.array(film["view"]["points"]) @ weights + bias, model.decision_function(X), atol=0.02)
