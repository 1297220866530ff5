"""Pairs of columns are found where they help, and are terms like any other. Monotone columns hold for every row."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

import novikoff
from novikoff import AdditivePerceptron
from novikoff.base.errors import InputError
from novikoff.training import pair_search

TRUTHS = {
    ("a", "b"): lambda frame: frame.a * frame.b.fillna(1) > 0,
    ("a", "city"): lambda frame: (frame.a > 0) ^ frame.city.isin(["Oslo", "Lima"]),
    ("city", "plan"): lambda frame: frame.city.isin(["Oslo", "Lima"]) ^ (frame.plan == "gold"),
}


def table(rows, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 4)).round(3), columns=["a", "b", "c", "d"])
    frame.loc[random.random(rows) < 0.1, "b"] = np.nan
    return frame.assign(
        city=random.choice(["Oslo", "Lima", "Pune", "Kobe"], rows), plan=random.choice(["gold", "free", "team"], rows)
    )


def three_classes(frame):
    return np.where(
        frame.c > 1,
        "far",
        np.where(TRUTHS["a", "b"](frame) ^ TRUTHS["city", "plan"](frame) & (frame.d > 1), "yes", "no"),
    )


@pytest.mark.parametrize("pair", TRUTHS)
def test_the_pair_that_decides_is_found(pair):
    X = table(1500)
    model = AdditivePerceptron().fit(X, TRUTHS[pair](X))
    assert tuple(sorted(model.pairs_[0])) == pair
    new = table(1000, 1)
    assert model.score(new, TRUTHS[pair](new)) > 0.95
    assert set(X.columns[np.argsort(model.feature_importances_)[-2:]]) == set(pair)
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert AdditivePerceptron(pairs=0).fit(X, TRUTHS[pair](X)).score(new, TRUTHS[pair](new)) < 0.75


def test_a_sum_over_the_columns_seldom_gets_a_pair():
    found = 0
    for seed in range(10):
        X = table(1000, seed)
        y = X.a + X.c**2 + (X.plan == "gold") + np.random.default_rng(seed + 50).logistic(size=1000) > 1.3
        model = AdditivePerceptron().fit(X, y)
        found += len(model.pairs_)
        if not model.pairs_:
            assert_array_equal(model.decision_function(X), AdditivePerceptron(pairs=0).fit(X, y).decision_function(X))
    assert found <= 1


@pytest.mark.parametrize("seed", range(3))
def test_sharp_steps_get_knots(seed):
    random = np.random.default_rng(seed)
    X = random.uniform(size=(12_000, 2))
    truth = np.digitize(X[:, 0], [0.43, 0.46, 0.55, 0.58]) % 2
    y = truth ^ (random.random(12_000) < 0.05)
    closer, plain = (AdditivePerceptron(pairs=pairs).fit(X[:8000], y[:8000]) for pairs in ("auto", 0))
    assert closer.score(X[8000:], truth[8000:]) > 0.99 > plain.score(X[8000:], truth[8000:])


def test_pairs_can_be_counted_or_named(cli, write):
    X = table(300)
    y = TRUTHS["a", "b"](X)
    assert len(AdditivePerceptron(pairs=4).fit(X, y).pairs_) == 4
    assert AdditivePerceptron(pairs=[("d", "city"), (0, 1)]).fit(X, y).pairs_ == [("d", "city"), ("a", "b")]
    path = write(X.assign(y=y).to_csv(index=False))
    assert "a × b" in [entry["column"] for entry in cli("train", path, "--pairs", "a:2", "--json").json["importance"]]
    assert cli("train", path, "--pairs", "a:e").refuses("--pairs", "'e'")
    assert cli("train", path, "--increasing", "city").refuses("numbers")
    for wrong in (-1, "all", [("a",)]):
        with pytest.raises(InputError, match="pairs"):
            AdditivePerceptron(pairs=wrong).fit(X, y)


@pytest.mark.parametrize("truth", [TRUTHS["a", "city"], three_classes])
@pytest.mark.filterwarnings("ignore")
def test_a_pair_scores_alike_in_every_way_and_its_parts_add_up(cli, truth, tmp_path):
    X = table(800)
    model = AdditivePerceptron(pairs=[("a", "b"), ("a", "city"), ("city", "plan")], probability=True).fit(X, truth(X))
    new = table(40, 1).replace("Kobe", "Rome").assign(a=lambda frame: 3 * frame.a.mask(frame.index % 7 == 0))
    scores = model.decision_function(new)
    assert_array_equal(np.concatenate([model.decision_function([row]) for row in new.to_dict("records")]), scores)
    novikoff.save(model, tmp_path / "m.json")
    assert_array_equal(novikoff.Model.load(tmp_path / "m.json").decision_function(new), scores)
    assert cli("export", "m.json", "-o", "m.onnx").code == 0
    features = sp.csr_array(model.features(new)).toarray()
    (exported,) = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(["scores"], {"X": features})
    assert_allclose(exported.reshape(scores.shape), scores, atol=1e-8)
    explained = novikoff.explain(model, new)
    for row in map(explained.row, range(40)):
        assert "a × city" in row.parts
        assert row.base + sum(row.parts.values()) == pytest.approx(row.score)
    (image,) = novikoff.plot.curves(model).artists["a × city"]
    assert image.get_array().shape == (7, 4)


def test_sparse_rows_give_the_same_pairs():
    X = table(600)[["a", "c", "d"]].to_numpy() * (np.random.default_rng(1).random((600, 3)) < 0.8)
    dense, sparse = (AdditivePerceptron().fit(rows, X[:, 0] * X[:, 1] > 0) for rows in (X, sp.csr_array(X)))
    assert dense.pairs_
    assert_array_equal(dense.decision_function(X), sparse.decision_function(sp.csr_array(X)))


def test_pairs_go_on_learning_through_a_file_and_a_new_category(tmp_path):
    truth = TRUTHS["city", "plan"]
    novikoff.save(AdditivePerceptron().fit(table(600), truth(table(600))), tmp_path / "m.json")
    model = novikoff.load(tmp_path / "m.json")
    more = table(600, 1).replace("Pune", "Agra").assign(a=lambda frame: 5 * frame.a)
    model.partial_fit(more, truth(more))
    assert model.score(table(500, 2), truth(table(500, 2))) > 0.97


@pytest.mark.parametrize("positive", [True, False])
@pytest.mark.parametrize("pairs", ["auto", [("a", "b"), ("c", "a"), ("a", "city")]])
def test_monotone_holds_for_every_row_even_where_the_data_disagrees(pairs, positive):
    X = table(1000)
    y = np.sin(3 * X.a) + X.a * X.c + X.c * X.d > 0
    model = AdditivePerceptron(pairs=pairs, monotone={"a": 1, "c": -1}, positive=positive).fit(X, y)
    rows = table(30, 1)
    for column, direction in (("a", 1), ("c", -1)):
        scores = [model.decision_function(rows.assign(**{column: value})) for value in np.linspace(-5, 5, 81)]
        assert (np.diff(scores, axis=0) * direction * (1 if positive else -1) >= 0).all()


def test_a_true_direction_costs_little():
    from sklearn.metrics import roc_auc_score

    X = table(3000)
    y = X.a**3 - X.c + X.d**2 + np.random.default_rng(5).logistic(size=3000) > 1
    free, held = (
        roc_auc_score(
            y[1500:], AdditivePerceptron(monotone=monotone).fit(X[:1500], y[:1500]).decision_function(X[1500:])
        )
        for monotone in (None, {"a": 1, "c": -1})
    )
    assert held > free - 0.005


@pytest.mark.parametrize(("other", "positive"), [("a", "a"), ("a", "b"), ("c", "b"), ("c", "c")])
def test_monotone_keeps_its_direction_when_the_second_class_comes_later(other, positive):
    X = table(500)[["a", "c"]]
    y = np.where(X.a > 0, positive, other if positive == "b" else "b")
    model = AdditivePerceptron(monotone={"a": 1}, positive=positive).partial_fit(X[y == "b"][:5], ["b"] * 5)
    assert model.partial_fit(X, y).score(X, y) > 0.95


def test_a_named_date_is_paired_through_the_part_that_matters():
    X = table(900)[["a", "c", "city"]]
    X["when"] = pd.Timestamp("2020") + pd.to_timedelta(np.random.default_rng(2).integers(20_000, size=900), "h")
    y = X.when.dt.hour.between(6, 17) ^ (X.a > 0)
    model = AdditivePerceptron(pairs=[("c", "city"), ("when", "a")]).fit(X, y)
    assert model.pairs_ == [("c", "city"), ("when", "a")]
    assert model.score(X, y) > 0.93
    (image,) = novikoff.plot.curves(model).artists["when × a"]
    assert image.axes.get_ylabel().startswith("when: ")
    assert image.axes.get_xlabel() == "a"


def test_a_label_that_is_a_number_names_its_own_column():
    X = table(300)[["a", "c", "d"]].set_axis([1, 2, 2020], axis=1)
    assert AdditivePerceptron(pairs=[(1, 2020)]).fit(X, X[1] > 0).pairs_ == [("1", "2020")]


def test_a_pair_needs_two_columns_and_counts_once():
    X = table(300)
    y = TRUTHS["a", "b"](X)
    once, twice = (AdditivePerceptron(pairs=pairs).fit(X, y) for pairs in ([("a", "b")], [("a", "b"), ("b", "a")]))
    assert_array_equal(once.decision_function(X), twice.decision_function(X))
    with pytest.raises(InputError, match="two different columns"):
        AdditivePerceptron(pairs=[("a", 0)]).fit(X, y)


def test_the_parts_of_a_date_give_one_name_with_another_column():
    pairs = pair_search.all_pairs(np.array([5, 2, 5, 3]))
    assert pairs.tolist() == [[0, 1], [0, 3], [2, 1], [1, 3], [2, 3]]


def test_a_column_with_few_values_is_too_short_for_a_step():
    X = table(600)[["a", "c"]]
    X.loc[20:, "c"] = np.nan
    assert AdditivePerceptron().fit(X, X.a > 0).score(X, X.a > 0) > 0.97


def test_the_search_tries_fewer_columns_when_it_has_more_to_do(monkeypatch):
    monkeypatch.setattr(pair_search, "_MOST_SEARCH_WORK", 300 * 10**2 / 2)
    X = np.random.default_rng(0).normal(size=(300, 14))
    assert len(AdditivePerceptron(pairs=100).fit(X, X[:, 0] > 0).pairs_) == 10 * 9 / 2


def test_noise_with_many_classes_gets_no_pair():
    for seed in range(4):
        random = np.random.default_rng(seed)
        assert not AdditivePerceptron().fit(random.normal(size=(4000, 20)), random.integers(3, size=4000)).pairs_
