"""Frames, free text and dates, with default settings."""

import re
import subprocess
import sys
import warnings
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import blobs
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline

import novikoff
from novikoff import AveragedPerceptron, Perceptron
from novikoff.base.errors import DataWarning
from novikoff.estimators import FAMILY
from novikoff.model.cells.calendar import seconds_of
from novikoff.reading import holding

GOOD, BAD = ["fine", "lovely", "superb", "好吃"], ["awful", "dull", "broken", "难吃"]
FILLER = ["the", "a", "film", "was", "meal", "quite", "so", "very", "and", "it", "service"]


def reviews(rows, seed=0):
    random = np.random.default_rng(seed)
    y = random.integers(2, size=rows)
    texts = [" ".join(random.permutation([random.choice((BAD, GOOD)[c]), *random.choice(FILLER, 5)])) for c in y]
    return texts, y


def raw_frame(rows=120):
    texts, y = reviews(rows)
    random = np.random.default_rng(1)
    columns = {
        "id": np.arange(rows),
        "review": texts,
        "price": np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows)),
        "shop": [[None, "north", "south"][n] for n in random.integers(3, size=rows)],
        "day": np.datetime64("2024-01-01") + random.integers(400, size=rows).astype("timedelta64[D]"),
        "customer": [f"C-{n * 7919}" for n in range(rows)],
    }
    return columns, np.array(["bad", "good"])[y]


@pytest.mark.parametrize("kind", [kind for kind in FAMILY.values() if not kind.variant.takes_gaps])
@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame])
def test_every_estimator_takes_a_raw_frame(kind, library, tmp_path):
    columns, y = raw_frame()
    frame = library(columns)
    model = kind().fit(frame, y)
    assert (list(model.feature_names_in_), model.n_features_in_) == (list(columns), 6)
    assert (model.encoded_names_[0], len(model.encoded_names_)) == ("id", model.coef_.shape[1])
    assert "Left out customer" in " ".join(model.notes_)
    novikoff.save(model, tmp_path / "m.json")
    loaded = novikoff.load(tmp_path / "m.json")
    scores = model.decision_function(frame)
    assert_array_equal(loaded.decision_function(frame[list(columns)[::-1]]), scores)
    assert_allclose([loaded.decision_function(frame[row : row + 1])[0] for row in range(12)], scores[:12], atol=1e-9)
    assert loaded.partial_fit(frame, y).n_iter_ == model.n_iter_ + 1


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame])
def test_frames_work_in_a_search(library):
    columns, y = raw_frame(200)
    search = GridSearchCV(Pipeline([("model", Perceptron())]), {"model__eta0": [0.5, 1]}, cv=2, error_score="raise")
    assert search.fit(library(columns), y).best_score_ > 0.95


def test_a_frame_and_its_file_give_one_model(cli):
    columns, y = raw_frame()
    frame = pd.DataFrame(columns).drop(columns="id")
    frame.assign(y=y).to_csv("rows.csv", index=False)
    model = Perceptron().fit(frame, y)
    facts = cli("train", "rows.csv", "--json").json
    assert_allclose(facts["weights"], model.coef_[0], atol=1e-9)
    assert facts["message"] == model.message_
    assert "poor model of text" in model.message_
    novikoff.save(model, "m.json")
    assert cli("evaluate", "m.json", "rows.csv", "--json").json["accuracy"] == model.score(frame, y)


def test_frames_need_no_pyarrow():
    job = """
import sys
sys.modules["pyarrow"] = None
import novikoff, pandas as pd
frame = pd.DataFrame({"c": ["a", None, "b"] * 30, "n": pd.array([1, None, 3] * 30)})
frame["d"] = pd.date_range("2024", periods=90)
print(novikoff.Perceptron().fit(frame, [0, 1, 1] * 30).score(frame, [0, 1, 1] * 30))
"""
    assert subprocess.run([sys.executable, "-c", job], capture_output=True, text=True).stdout == "1.0\n"


def test_a_gap_that_only_a_test_fold_has():
    X, y = blobs(90, 3, noise=0)
    X[4, 1] = np.nan
    assert (
        cross_val_score(Perceptron(), pd.DataFrame(X, columns=list("abc")), y, cv=3, error_score="raise").mean() > 0.85
    )


def test_terms_are_weighted_as_a_plain_count_would():
    texts = ["The cat sat, the CAT!", "cats 好吃", "a catalogue", "a cat sat", None]

    def terms(text):
        tokens = re.findall(r"[a-z]+|\S", (text or "").lower())
        pairs = [f"{a} {b}" if (a + b).isascii() else a + b for a, b in pairwise(tokens)]
        pieces = [f" {word} "[at : at + 4] for word in tokens for at in range(len(word) - 1)]
        return Counter([("word", term) for term in tokens + pairs] + [("piece", piece) for piece in pieces])

    counts = [terms(text) for text in texts]
    rows_with = Counter(term for row in counts for term in row)
    model = Perceptron().fit(pd.DataFrame({"t": texts}), [0, 1, 0, 1, 0])
    for row, found in zip(counts, model.features(pd.DataFrame({"t": texts})).toarray(), strict=True):
        weights = np.array(
            [
                (1 + np.log(n)) * (1 + np.log(6 / (1 + rows_with[t]))) * (0.5 if t[0] == "piece" else 1)
                for t, n in row.items()
            ]
        )
        assert_allclose(np.sort(found[found > 0]), np.sort(weights / np.linalg.norm(weights)))
    assert {"t: cat sat", "t: 好吃", "t: …talo…", "t: cat…"} <= set(model.encoded_names_)


@pytest.mark.parametrize(
    ("cells", "decision"),
    [
        (lambda n: f"my card number {n} has not come yet", "free text"),
        (lambda n: f"送餐很快味道也好{n}", "free text"),
        (lambda n: f"Braund{'abcdefghij'[n % 10]}, Mr. Owen{'abcdefghij'[n // 10]}", "Left out"),
        (lambda n: f"{n * 7919:x}-ab{n}-4c", "Left out"),
        (lambda n: f"user{n}@example.org", "Left out"),
        (lambda n: "王李张刘陈杨赵黄周吴"[n % 10] + "伟芳娜敏静丽强磊军洋"[n // 10], "Left out"),
        (lambda n: f"Bank transfer (automatic) {n % 4}", "One-hot"),
    ],
)
def test_free_text_is_told_from_ids_names_and_categories(cells, decision):
    frame = pd.DataFrame({"x": np.arange(100.0) % 7, "c": [cells(n) for n in range(100)]})
    assert decision in Perceptron(max_iter=1).fit(frame, np.arange(100) % 3).notes_[0]


def test_a_text_file_from_training_to_raw_lines(cli, write):
    texts, y = reviews(200)
    path = write("".join(f"{('bad', 'good')[c]}\t{text}\n" for text, c in zip(texts, y, strict=True)))
    result = cli("train", path, "-o", "m.json", "--folds", 3, "--json")
    assert (result.json["cv_accuracy"], "as the label" in result.err) == (1, True)
    lines = 'so, so awful\n"lovely" meal, quite; fine\n# dull\n难吃\n'
    assert cli("predict", "m.json", write(lines)).out.split() == ["bad", "good", "bad", "bad"]
    assert novikoff.load("m.json").predict(["superb", "broken it"]).tolist() == ["good", "bad"]


def test_the_vocabulary_comes_from_the_training_rows_and_has_a_cap(cli, write, monkeypatch):
    texts, y = reviews(60)
    path = write("t,y\n" + "".join(f"{text},{c}\n" for text, c in zip([*texts[:-1], "a leaked word"], y, strict=True)))
    cli("train", path, "--holdout", 1, "-o", "m.json")
    assert "t: leaked" not in novikoff.load("m.json").encoded_names_
    monkeypatch.setattr("novikoff.model.cells.terms.MAX_TERMS", 30)
    assert 20 < cli("train", path, "--json").json["features"] <= 30


def test_streamed_text_gives_the_model_of_text_in_memory(cli, write, monkeypatch):
    texts, y = reviews(300)
    path = write("t,y\n" + "".join(f"{text},{c}\n" for text, c in zip(texts, y, strict=True)))
    arguments = "train", path, "--algorithm", "averaged", "--no-shuffle", "--json"
    whole = cli(*arguments).json
    monkeypatch.setattr(holding, "SAMPLE_CELLS", 1000)
    assert cli(*arguments, "--stream", "--batch-bytes", 700).json["weights"] == whole["weights"]


def test_words_can_be_asked_for(write):
    path = write("code,y\nab-1,p\nab-2,p\ncd-1,q\n")
    assert "code: ab" in novikoff.read(path, words=["code"]).feature_names


@pytest.mark.parametrize(
    "cell",
    ["2024-03-25 14:30", "2024-03-25T14:30:00.000+05:30", "25/03/2024 2:30 PM", "3/25/24 14:30", "25.03.2024 14:30:00",
     "Mon, 25 Mar 2024 14:30:00 GMT", "March 25th, 2024 2:30pm", "2024年3月25日 14:30"],
)  # fmt: skip
def test_dates_as_people_write_them(cell):
    assert seconds_of([cell], None)[0] == np.datetime64("2024-03-25T14:30:00").astype(int)


def test_dates_carry_over_to_later_dates(cli):
    moments = pd.date_range("2023-01-01", periods=3000, freq="5h")
    is_busy = (moments.hour >= 8) & (moments.hour < 18) & (moments.dayofweek < 5)
    pd.DataFrame({"at": moments.strftime("%d/%m/%Y %H:%M"), "busy": is_busy}).to_csv("rows.csv", index=False)
    facts = cli("train", "rows.csv", "--holdout", 0.3, "--json").json
    assert facts["features"] < 12
    assert facts["test_accuracy"] > 0.99


def test_a_frame_of_dates_means_the_same_in_any_unit():
    days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=30, unit="s")})
    model = Perceptron().fit(days, np.arange(30) > 11)
    assert model.predict(days.astype("datetime64[ns]")).tolist() == (np.arange(30) > 11).tolist()


def test_rare_categories_do_not_swamp_the_rest(public):
    frame = pd.read_csv(public / "telco.csv", na_values=" ")
    y = frame.pop("Churn")
    noisy = frame.assign(code=[f"P{n}" for n in np.random.default_rng(0).integers(1600, size=len(y))])
    with_codes, without = (
        AveragedPerceptron().fit(rows[:5000], y[:5000]).score(rows[5000:], y[5000:]) for rows in (noisy, frame)
    )
    assert with_codes > without - 0.02


def test_an_automatic_margin_needs_no_standardising():
    X, y = blobs(200, 4)
    given = Perceptron(margin=(3 * X * 3 * X).sum(axis=1).mean(), max_iter=3).fit(3 * X, y)
    assert_allclose(Perceptron(margin="auto", max_iter=3).fit(3 * X, y).coef_, given.coef_)


def test_it_says_when_a_test_set_is_mostly_unseen(cli, write):
    frame = pd.DataFrame({"shop": ["north", "south", "east"] * 10})
    model = Perceptron().fit(frame, [0, 1, 1] * 10)
    with pytest.warns(DataWarning, match="'shop' .* never saw"):
        model.predict(frame + "ern")
    novikoff.save(model, "m.json")
    assert "never saw" in cli("predict", "m.json", write((frame + "ern").to_csv(index=False))).err


@pytest.mark.parametrize("copy", [lambda y: y * 3.5 + np.linspace(0, 1, 60), lambda y: np.array(["p", "q", "r"])[y]])
def test_it_says_when_one_column_gives_the_label_away(copy, cli):
    X, y = blobs(60, 2, classes=3, noise=0.2)
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(c=["u", "v"] * 30)
    with warnings.catch_warnings():
        warnings.simplefilter("error", DataWarning)
        Perceptron(max_iter=1).fit(frame, y)
    with pytest.warns(DataWarning, match="'result' alone"):
        Perceptron(max_iter=1).fit(frame.assign(result=copy(y)), y)
    frame.assign(result=copy(y), y=y).to_csv("rows.csv", index=False)
    assert "'result' alone gives the label away" in cli("train", "rows.csv", "--max-iter", 1).err


def test_banking77(cli, public):
    train, test = public / "banking77_train.csv", public / "banking77_test.csv"
    assert cli("train", train, "--test", test, "--json").json["test_accuracy"] > 0.894
    train, test = pd.read_csv(train), pd.read_csv(test)
    vectors = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit(train["text"])
    model = AveragedPerceptron().fit(vectors.transform(train["text"]), train["category"])
    assert model.score(vectors.transform(test["text"]), test["category"]) > 0.885
