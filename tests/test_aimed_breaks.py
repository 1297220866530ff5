"""Behaviour that one wrong line would lose while every model still trained and answered."""

import unicodedata

import numpy as np
import pytest
from kinds import sentences
from numpy.testing import assert_allclose

import novikoff
from novikoff import AdditivePerceptron, AveragedPerceptron, OnlinePerceptron, StructuredPerceptron


def overlapping(count, seed=0):
    """Two classes that no line separates, so that every threshold gives other labels."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(count, 2)).round(3)
    return X, np.where(X @ [1.5, -1] + random.logistic(size=count) > 0, "yes", "no")


def as_records(X):
    return [{"up": up, "down": down} for up, down in X.tolist()]


def as_csv(X):
    return "up,down\n" + "".join(f"{up},{down}\n" for up, down in X.tolist())


# Thresholds.


@pytest.fixture(scope="module", params=["no", "yes"])
def online(request):
    """It has learned a stream that began with the given class."""
    X, y = overlapping(600)
    first = y.tolist().index(request.param)
    model = OnlinePerceptron()
    for row, label in zip(as_records(X[first:]), y[first:].tolist(), strict=True):
        model.learn_one(row, label)
    return model


@pytest.mark.parametrize(("positive", "other"), [("yes", "no"), ("no", "yes")])
def test_an_online_model_names_the_positive_class_from_the_threshold_on(online, positive, other, cli, write):
    X, _ = overlapping(60, 1)
    shares = np.array([online.predict_proba_one(row)[positive] for row in as_records(X)])
    assert set(np.digitize(shares, [0.2, 0.5, 0.8])) == {0, 1, 2, 3}
    novikoff.save(online, "m.json")
    result = cli("predict", "m.json", write(as_csv(X)), "--positive", positive, "--threshold", 0.8)
    assert result.out.split() == np.where(shares >= 0.8, positive, other).tolist()


def test_another_positive_class_flips_the_threshold_and_keeps_the_labels():
    X, y = overlapping(200)
    model = AveragedPerceptron(threshold=0.2, positive="yes").fit(X, y).model_
    flipped = model.deciding(positive="no")
    assert (flipped.positive_class, flipped.decision.threshold) == ("no", pytest.approx(0.8))
    assert flipped.predict(X).tolist() == np.where(model.predict_proba(X)[:, 1] >= 0.2, "yes", "no").tolist()
    assert model.deciding(positive="yes").decision.threshold == 0.2


@pytest.mark.parametrize("positive", ["yes", "no"])
def test_class_weights_move_the_threshold_to_where_the_score_is_0(positive):
    X, y = overlapping(600)
    model = AveragedPerceptron(class_weight={"yes": 5, "no": 1}, probability=True, positive=positive).fit(X, y)
    assert model.threshold_ < 0.35 if positive == "yes" else model.threshold_ > 0.65
    assert model.predict(X).tolist() == np.where(X @ model.coef_[0] + model.intercept_ > 0, "yes", "no").tolist()


def test_the_threshold_for_f1_counts_each_row_by_its_weight():
    """By weight, naming x = 1 alone has an F1 of 0.86 and naming all has 0.31. By count they have 0.46 and 0.82."""
    cases = [(1.0, 1, 60, 3.0), (0.0, 1, 140, 0.43), (0.0, 0, 90, 12.0)]  # x, label, rows, and the weight of each
    rows = np.repeat(cases, [count for _, _, count, _ in cases], axis=0)
    x, y, _, weights = np.random.default_rng(0).permutation(rows).T
    model = AveragedPerceptron(threshold="f1", positive=1).fit(x[:, None], y.astype(int), sample_weight=weights)
    assert model.predict([[0.0], [1.0]]).tolist() == [0, 1]


# Taggers.


def test_a_new_tag_keeps_the_weights_of_the_old_ones():
    X = [[{"word": word}] for word in ("cat", "runs", "red")]
    y = [["NOUN"], ["VERB"], ["COLOUR"]]
    model = StructuredPerceptron().fit(X * 5, y * 5)
    model.partial_fit([[{"word": "very"}]], [["ADVERB"]])  # which sorts first, so every old tag moves
    assert model.predict(X) == y


def test_a_tagger_shuffles_by_its_seed_unless_told_not_to():
    X, y = sentences(30, 0)

    def scores(**options):
        model = StructuredPerceptron(max_iter=1, **options).fit(X, y).model_
        return np.vstack(model.decision_function(X)).tolist()

    assert scores(random_state=1) == scores(random_state=1) != scores(random_state=2)
    assert scores(random_state=1) != scores(shuffle=False, random_state=1) == scores(shuffle=False, random_state=2)


@pytest.mark.parametrize(("trained", "asked"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_tagger_takes_both_spellings_of_an_accent_as_one_word(trained, asked):
    def spelled(form):
        return [[unicodedata.normalize(form, word)] for word in ("é", "è", "ê", "ë")]

    y = [["acute"], ["grave"], ["hat"], ["dots"]]
    assert StructuredPerceptron().fit(spelled(trained) * 5, y * 5).predict(spelled(asked)) == y


def test_a_loaded_tagger_counts_one_more_sentence_as_one_among_all(tmp_path):
    """After 99 visits, an update of 1 is in one of the 100 weights that are averaged."""
    X = [[{"word": word}] for word in ("cat", "runs", "dog")]
    novikoff.save(StructuredPerceptron(max_iter=33).fit(X, [["N"], ["V"], ["N"]]), tmp_path / "m.json")
    loaded = novikoff.load(tmp_path / "m.json")
    loaded.set_params(margin=1000).partial_fit([[{"word": "sings"}]], [["V"]])
    new, unknown = loaded.model_.decision_function([[{"word": "sings"}], [{"word": "never seen"}]])
    assert_allclose(new - unknown, [[-0.01, 0.01]], atol=1e-4)


# Explanations of an online model.


def test_online_reasons_are_changes_in_the_log_odds_that_it_serves(online):
    def log_odds(row):
        shares = online.predict_proba_one(row)
        return np.log(shares["yes"] / shares["no"])

    rows = [{"up": 1.0, "down": 0.5}, {"up": -0.5, "down": 0.5}, {"up": 1.0, "down": -1.0}]
    first, *others = map(novikoff.explain(online, rows).row, range(3))
    assert first.favours == "yes"
    assert first.parts["up"] > 0 > first.parts["down"]
    assert first.base + sum(first.parts.values()) == pytest.approx(log_odds(rows[0]))
    for column, row, other in zip(("up", "down"), rows[1:], others, strict=True):
        assert other.parts[column] - first.parts[column] == pytest.approx(log_odds(row) - log_odds(rows[0]))


# The additive model.


def test_the_automatic_margin_of_curves_varies_from_visit_to_visit():
    """Flags get no curve, so the rule is the plain one, under a margin that follows the golden ratio."""
    random = np.random.default_rng(0)
    X = (random.random((80, 4)) < 0.5) * 1.0
    signs = np.where(X @ [2, -1, 1, -2] + random.normal(size=80) > 0, 1, -1)
    model = AdditivePerceptron(margin="auto", shuffle=False, standardize=False, max_iter=3).fit(X, signs)
    rows = np.column_stack([X, np.ones(80)])
    widest = 3 * (X**2).sum(axis=1).mean()
    weights = np.zeros(5)
    visited = []
    for visit in range(240):
        row, sign = rows[visit % 80], signs[visit % 80]
        if sign * (row @ weights) <= widest * (visit * (5**0.5 - 1) / 2 % 1):
            weights = weights + sign * row
        visited.append(weights)
    assert_allclose(model.decision_function(X), rows @ np.mean(visited, axis=0), atol=1e-9)


def test_a_loaded_additive_model_places_its_knots_by_the_rows_that_it_saw(tmp_path):
    """While rows are few, each batch moves the knots to where one batch of them all would put them."""
    X, y = overlapping(300)
    model = AdditivePerceptron().partial_fit(X[:100], y[:100])
    kept = model.partial_fit(X[100:200], y[100:200])
    novikoff.save(kept, tmp_path / "m.json")
    loaded = novikoff.load(tmp_path / "m.json")
    for each in kept, loaded:
        each.partial_fit(X[200:], y[200:])
    assert_allclose(loaded.model_.scorer.basis.places, kept.model_.scorer.basis.places)
    assert_allclose(loaded.decision_function(X), kept.decision_function(X))


# Reading.

SALES = "shop,price,count,sold\n" + "".join(f"{'ab'[n % 2]},{n}.5,{n % 7},{'ny'[n > 9]}\n" for n in range(20))


@pytest.mark.parametrize("word", ["Total", "GRAND TOTAL:", "合计"])
def test_a_row_of_totals_is_refused_or_skipped_on_request(word, cli, write):
    path = write(f"{SALES}{word},200,57,y\n")
    assert cli("train", path).refuses("line 22", "is not a row of the table")
    result = cli("train", path, "--skip-bad-lines")
    assert "Skipped 1 bad line" in result.err
    assert "20 rows" in result.out + result.err


def test_skipped_comments_are_counted_and_their_lines_named(cli, write):
    lines = SALES.splitlines(keepends=True)
    lines.insert(8, "# the till was changed\n")
    lines.insert(15, "// and again\n")
    result = cli("train", write("".join(lines)))
    assert result.code == 0
    assert "Skipped 2 comment lines of" in result.err
    assert "data.csv: 9, 16." in result.err
