"""The additive perceptron, against a plain loop over the ramps that it never builds."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import novikoff
from novikoff import AdditivePerceptron, AveragedPerceptron


def bent(rows, seed=0, classes=2, gaps=False):
    """A hump, a long tail, a count, a flag and noise."""
    random = np.random.default_rng(seed)
    X = np.column_stack(
        [
            random.normal(size=rows),
            random.lognormal(0, 3, rows),
            random.poisson(0.7, rows),
            random.random(rows) < 0.3,
            random.random(rows),
        ]
    )
    score = 2 * np.abs(X[:, 0]) + np.log(X[:, 1]) / 3 + X[:, 3] + random.normal(size=rows) / 5
    if gaps:
        X[random.random(rows) < 0.1, 0] = np.nan
        score[np.isnan(X[:, 0])] = 100
    return X, np.digitize(score, np.quantile(score, np.arange(1, classes) / classes))


def shop(rows, seed=0):
    X, y = bent(rows, seed, gaps=True)
    frame = pd.DataFrame({"hump": X[:, 0], "spend": X[:, 1], "plan": np.where(X[:, 3], "gold", "basic")})
    frame["joined"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.round(X[:, 4] * 400), "D")
    frame["note"] = [
        f"order {number % 7} came {'late' if count else 'early'} today" for number, count in enumerate(X[:, 2])
    ]
    return frame, np.array(["stay", "go"])[y]


def first_layer(values, knots, bend):
    """The ramps, the straight line and the gap's own feature, as the manual describes them."""
    known = values[~np.isnan(values)]
    hats = np.column_stack([np.interp(known, knots, row) for row in np.eye(len(knots))]).mean(axis=0)
    deviation = np.sqrt(hats @ (knots - hats @ knots) ** 2)
    line = np.interp(values, knots, ((knots - hats @ knots) / deviation).clip(-4, 4)) * np.sqrt(0.5)
    ramps = ((values[:, None] - knots[:-1]) / np.diff(knots)).clip(0, 1)
    ramps = (ramps - np.nanmean(ramps, axis=0)) * np.sqrt(bend / (len(knots) - 1))
    return np.nan_to_num(np.column_stack([ramps, line, np.isnan(values)]))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("code", ["python", "always"])
def test_it_is_the_averaged_rule_on_ramps(engine, code, classes):
    engine(code)
    random = np.random.default_rng(classes)
    X = random.integers(0, 9, (60, 3)) ** 2.0  # each value is a knot, so training rounds none
    X[::7, 0] = np.nan
    y = random.integers(classes, size=60)
    model = AdditivePerceptron(shuffle=False, margin=0.731, max_iter=4).fit(X, y)
    basis = model.training_.learner.survey
    knots = [places[np.isfinite(places)] for places in basis.places]
    assert all(
        np.array_equal(own, np.unique(column[~np.isnan(column)])) for own, column in zip(knots, X.T, strict=True)
    )
    ramps = np.hstack([first_layer(column, own, basis.bend) for column, own in zip(X.T, knots, strict=True)])
    plain = AveragedPerceptron(shuffle=False, standardize=False, margin=0.731, max_iter=4).fit(ramps, y)
    assert model.n_updates_ == plain.n_updates_
    assert np.allclose(model.decision_function(X), plain.decision_function(ramps))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.filterwarnings("error")
def test_it_learns_humps_tails_and_gaps_without_a_warning(classes):
    X, y = bent(3000, classes=classes, gaps=True)
    model = AdditivePerceptron(max_iter=10).fit(X[:2000], y[:2000])
    assert model.score(X[2000:], y[2000:]) > (0.92 if classes == 2 else 0.75)
    assert (model.predict(X[np.isnan(X[:, 0])]) == classes - 1).mean() > 0.97
    assert model.separability_ is None
    assert not hasattr(model, "coef_")


@pytest.mark.parametrize("classes", [2, 3])
def test_storage_and_neighbours_change_no_bit(classes):
    X, y = bent(400, classes=classes, gaps=True)
    X = X.astype(np.float32).astype(float)
    model = AdditivePerceptron().fit(X, y)
    scores = model.decision_function(X)
    for stored in sparse.csr_array(X), X.astype(np.float32), np.asfortranarray(X), pd.DataFrame(X):
        assert np.array_equal(AdditivePerceptron().fit(stored, y).decision_function(stored), scores)
    assert np.array_equal([model.decision_function(X[[row]])[0] for row in range(20)], scores[:20])


def test_scores_are_a_sum_of_curves_that_are_flat_beyond_the_training_range():
    X, y = bent(500)
    model = AdditivePerceptron(pairs=0).fit(X, y)
    wild = np.random.default_rng(1).normal(size=X.shape) * 1e6
    assert np.array_equal(model.decision_function(wild), model.decision_function(wild.clip(X.min(0), X.max(0))))
    swapped = X.copy()
    swapped[:, 0] = X[::-1, 0]
    both = model.decision_function(X) + model.decision_function(X[::-1])
    assert np.allclose(both, model.decision_function(swapped) + model.decision_function(swapped[::-1]))
    with pytest.raises(ValueError, match="infinity"):
        model.predict([[np.inf, 0, 0, 0, 0]])


@pytest.mark.parametrize("size", [1, 50])
def test_batches_move_the_knots_when_they_leave_their_range(size):
    X, y = bent(1500)
    model = AdditivePerceptron().partial_fit(X[:1] / 100, y[:1])
    for start in range(0, 1000, size):
        model.partial_fit(X[start : start + size], y[start : start + size])
    assert model.score(X[1000:], y[1000:]) > 0.84


def test_three_calls_are_three_passes_and_a_file_goes_on_alike(tmp_path):
    frame, y = shop(300)
    model = AdditivePerceptron().partial_fit(frame, y)
    novikoff.save(model, tmp_path / "model.json")
    loaded = novikoff.load(tmp_path / "model.json").partial_fit(frame, y).partial_fit(frame, y)
    whole = AdditivePerceptron(max_iter=3).fit(frame, y)
    assert np.array_equal(loaded.decision_function(frame), whole.decision_function(frame))


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_a_penalty_flattens_the_curves(penalty):
    X, y = bent(300)
    free = AdditivePerceptron().fit(X[:, :2], y).decision_function(X[:, :2])
    held = AdditivePerceptron(penalty=penalty, alpha=0.2).fit(X[:, :2], y).decision_function(X[:, :2])
    assert held.std() < free.std() / 2


@pytest.mark.parametrize("classes", [2, 3])
def test_onnx_and_explain_give_the_scores(cli, classes):
    onnxruntime = pytest.importorskip("onnxruntime")
    frame, _ = shop(300)
    y = bent(300, classes=classes, gaps=True)[1]
    model = AdditivePerceptron().fit(frame, y)
    new = shop(50, seed=1)[0]
    new.loc[::5, "spend"] = np.nan
    novikoff.save(model, "model.json")
    assert cli("export", "model.json", "-o", "model.onnx").code == 0
    rows = {"X": sparse.csr_array(model.features(new)).toarray()}
    labels, scores = onnxruntime.InferenceSession("model.onnx").run(["label", "scores"], rows)
    assert np.allclose(scores.squeeze(), model.decision_function(new))
    assert np.array_equal(labels, model.predict(new))
    explained = novikoff.explain(model, new)
    assert explained.importance[0]["column"] in ("hump", "spend")
    for row in range(10):
        parts = explained.row(row)
        assert parts.base + sum(parts.parts.values()) == pytest.approx(parts.score)


def test_the_command_line_leads_with_held_out_figures(cli):
    frame, y = shop(600)
    frame.drop(columns="note").assign(label=y).to_csv("shop.csv", index=False)
    assert "--algorithm additive" in cli("train", "shop.csv").err
    result = cli("train", "shop.csv", "--algorithm", "additive", "-o", "model.json")
    assert result.out.startswith("5 folds")
    assert "Filled" not in result.err
    assert cli("predict", "model.json", "shop.csv").out.split() == novikoff.load("model.json").predict(frame).tolist()
    streamed = cli("train", "shop.csv", "--algorithm", "additive", "--stream", "--batch-bytes", 4000, "--json").json
    assert streamed["train_accuracy"] > 0.9
    assert cli("plot", "model.json", "shop.csv", "--curves", "-o", "curves.png").code == 0
    assert cli("plot", "model.json", "shop.csv", "-o", "boundary.png").code == 0
    assert cli("train", "shop.csv", "--algorithm", "additive", "--trace").refuses("--trace")


def test_dask():
    array = pytest.importorskip("dask.array")
    X, y = bent(3000, gaps=True)
    model = novikoff.distributed.fit(AdditivePerceptron(), array.from_array(X, (1000, 5)), array.from_array(y, 1000))
    assert model.score(*bent(1000, seed=1, gaps=True)) > 0.9


def test_the_picture_draws_the_models_own_curve():
    frame, y = shop(400)
    model = AdditivePerceptron().fit(frame, y)
    drawing = novikoff.plot.curves(model)
    knots, parts = drawing.artists["hump"][0].get_data()
    scores = model.decision_function(frame.iloc[[0] * len(knots)].assign(hump=knots))
    assert np.allclose(np.diff(parts), np.diff(scores))
    assert len(drawing.artists["plan"][0]) == 2
    with pytest.raises(ValueError, match="additive"):
        novikoff.plot.curves(AveragedPerceptron().fit(frame, y))


def test_a_rare_tail_a_large_offset_and_a_column_that_fills_late():
    random = np.random.default_rng(0)
    X = random.random((50_000, 2))
    X[1:41:2, 0] += 100
    assert AdditivePerceptron().fit(X, X[:, 0] > 50).score(X, X[:, 0] > 50) == 1
    X = random.normal(size=(4000, 1))
    y = np.abs(X[:, 0]) < 0.67
    assert AdditivePerceptron().fit(X + 1e12, y).score(X + 1e12, y) > 0.97
    X[:2000] = 0
    X[:2, 0] = -9, 9
    model = AdditivePerceptron().partial_fit(X[:2000], y[:2000])
    for start in range(2000, 4000, 50):
        model.partial_fit(X[start : start + 50], y[start : start + 50])
    assert model.score(X[2000:], y[2000:]) > 0.85


def test_a_refused_batch_changes_nothing():
    X, y = bent(100)
    model = AdditivePerceptron().partial_fit(X, y)
    before = model.decision_function(X)
    with pytest.raises(ValueError, match="infinity"):
        model.partial_fit(np.r_[X * 3, [[np.inf] * 5]], [*y, 7])
    assert np.array_equal(model.decision_function(X), before)


def test_a_date_is_drawn_by_its_hour_and_one_row_is_enough_for_importance():
    random = np.random.default_rng(0)
    when = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(9000, size=2000), "h")
    frame = pd.DataFrame({"noise": random.normal(size=2000), "when": when})
    model = AdditivePerceptron().fit(frame, (when.hour >= 9) & (when.hour < 17))
    lines = novikoff.plot.curves(model, columns=["when"]).artists
    hours, parts = lines["when: hour"][0].get_data()
    assert len(lines) == 4
    assert parts[(hours >= 9) & (hours < 17)].min() > parts[(hours < 8) | (hours > 17)].max()
    of_all, of_one = (novikoff.explain(model, rows).importance[0] for rows in (frame, frame[:1]))
    assert of_one == {"column": "when", "importance": pytest.approx(of_all["importance"], rel=0.1)}


def test_the_weekday_curve_of_plain_dates_peaks_on_the_models_day():
    frame = pd.DataFrame({"day": pd.date_range("2022-01-03", periods=700)})
    model = AdditivePerceptron().fit(frame, frame["day"].dt.day_name() == "Wednesday")
    days, parts = novikoff.plot.curves(model).artists["day: weekday (1 is Monday)"][0].get_data()
    assert days[parts.argmax()] == 3
