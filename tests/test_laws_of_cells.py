"""What a cell means depends on its column alone: not on other columns, other rows, the format or the learner."""

import json
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import novikoff
from novikoff import AveragedPerceptron, OnlinePerceptron
from novikoff.base.errors import DataWarning, InputError

SEEDS = range(5)


def lines(*rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def as_json(names, rows):
    return "".join(json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in rows)


def live_accuracy(model, rows):
    right = []
    for row, label in rows:
        right.append(model.predict_one(row) == label)
        model.learn_one(row, label)
    return np.mean(right[len(right) // 2 :])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("mark", "separator", "other"), [(".", ",", '"8,10"'), (",", ";", "1.2")])
def test_an_unused_column_has_no_say_in_the_decimal_mark(write, seed, mark, separator, other):
    random = np.random.default_rng(seed)
    rows = [(f"{price:.1f}".replace(".", mark), "ab"[int(price > 50)]) for price in random.uniform(0, 99, 30)]
    trained = novikoff.read(write(lines(("price", "y"), *rows, separator=separator)))
    thousandths = int(random.integers(1001, 9999))
    later = lines(("price", "y", "other"), (f"{thousandths / 1000:.3f}", "a", other), separator=separator)
    assert novikoff.read(write(later), like=trained).X[0, 0] == (thousandths / 1000 if mark == "." else thousandths)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_point_that_may_group_thousands_is_asked_about(write, seed):
    prices = np.append(np.random.default_rng(seed).integers(100, 9999, 30), [971, 2450])
    rows = [(f"{price:,}".replace(",", "."), "ab"[price % 2]) for price in prices]
    german = write(lines(("preis", "y"), *rows, separator=";"))
    with pytest.raises(InputError, match="decimal"):
        novikoff.read(german)
    assert_array_equal(novikoff.read(german, decimal=",").X[:, 0], prices)

    heights = 1 + prices / 10_000
    rows = [(f"{height:.3f}", f'"{n % 3 + 1},4"', "ab"[n % 2]) for n, height in enumerate(heights)]
    survey = write(lines(("height", "choices", "y"), *rows))
    with pytest.raises(InputError, match="decimal"):
        novikoff.read(survey)
    for way_out in {"ignore": "choices"}, {"text": "choices"}, {"decimal": "."}:
        assert_allclose(novikoff.read(survey, **way_out).X[:, 0], heights, atol=1e-3)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_number_named_as_missing_is_missing_everywhere(cli, write, seed):
    random = np.random.default_rng(seed)
    values = np.append(-1, np.where(random.random(39) < 0.2, -1, random.uniform(1, 9, 39).round(2)))
    rows = [(float(value), n % 7, "ab"[n % 2]) for n, value in enumerate(values)]
    truth = np.where(values == -1, values[values != -1].mean(), values)
    parquet = write(b"", "rows.parquet")
    pd.DataFrame(rows, columns=[*"xzy"]).to_parquet(parquet)
    for path in write(lines("xzy", *rows)), write(as_json("xzy", rows), "rows.jsonl"), parquet:
        assert_allclose(novikoff.read(path, missing="-1").X[:, 0], truth)
    cli("train", parquet, "--missing=-1", "--max-iter", 1, "-o", "m.json")
    model = novikoff.load("m.json")
    for cell in -1, "-1", "-1.0":
        assert_allclose(model.features([{"x": cell, "z": 0}])[0, 0], truth[0])
        assert_allclose(novikoff.read(write(lines("xzy", (cell, 0, "a"))), like=model).X[0, 0], truth[0])


def test_leading_zeros_and_full_width_digits(write):
    depths = np.random.default_rng(0).permutation(999)[:50]
    padded = write(lines("xzy", *((f"{depth:03}", depth % 5, "ab"[depth % 2]) for depth in depths)))
    assert any("numbers=" in note for note in novikoff.read(padded).notes)
    assert_array_equal(novikoff.read(padded, numbers="x").X[:, 0], depths)
    wide = str.maketrans("0123456789", "０１２３４５６７８９")
    typed = write(lines("xy", *((str(depth).translate(wide), "ab"[depth % 2]) for depth in depths)))
    assert_array_equal(novikoff.read(typed).X[:, 0], depths)


def test_partitions_with_leading_zeros_are_codes(tmp_path):
    frame = pd.DataFrame({"store": ["01", "02", "10"] * 8, "year": [2023, 2024] * 12, "y": [*"abb"] * 8})
    frame.to_parquet(tmp_path / "run=07" / "parts", partition_cols=["store", "year"])
    names = novikoff.read(tmp_path / "run=07" / "parts").feature_names
    assert names == ["store=01", "store=02", "store=10", "year"]


def test_names_and_labels_are_found_however_they_are_written(cli, write):
    rows = [(n % 5, n % 7, "ab"[n % 5 > 2]) for n in range(30)]
    cli("train", write(lines(("# of rooms", "z", "y"), *rows)), "-o", "m.json")
    assert novikoff.load("m.json").features([{"z": 1, "# of rooms": Decimal("3.125")}]).tolist() == [[3.125, 1]]
    records = '{"x": 1, "z": 2}\n' + as_json("xzy", rows)
    assert set(novikoff.read(write(records)).y) == {"a", "b"}
    underlined = lines(("colour", "size", "y"), "---", *(("rg"[n % 2], "SML"[n % 3], "ab"[n % 2]) for n in range(30)))
    assert set(novikoff.read(write(underlined)).y) == {"a", "b"}


@pytest.mark.parametrize("form", ["%d.%m.%y %H:%M", "%d%b%Y %H:%M", "%m/%d/%Y, %I:%M:%S\u202f%p", "%I:%M %p"])
def test_more_ways_to_write_a_time(form):
    times = pd.Series(pd.date_range("2024-01-13", periods=60, freq="37h"))
    y = times.dt.hour > 12
    same = times.dt.strftime("%H:%M") if form.startswith("%I") else times
    frames = pd.DataFrame({"when": times.dt.strftime(form)}), pd.DataFrame({"when": same})
    assert_allclose(*(AveragedPerceptron().fit(frame, y).features(frame) for frame in frames))


def test_a_lone_text_that_ends_in_a_class_is_not_cut(cli, write):
    rows = [(f"what a {mood} thing number {n}", mood) for n, mood in enumerate(["good", "bad"] * 20)]
    cli("train", write(lines(("text", "y"), *rows)), "-o", "m.json")
    for text in "it was bad, good", "very good":
        score = novikoff.load("m.json").decision_function([text])[0]
        assert float(cli("predict", "m.json", write(f"{text}\n"), "--scores").out.split(",")[1]) == score


def test_titles_are_text_and_an_id_or_a_new_key_is_named():
    random = np.random.default_rng(0)
    parts = ["Blue", "Red", "Green", "Black"], ["Big", "Slim", "Warm", "Light", "Long"], ["Coat", "Hat", "Lamp", "Desk"]
    titles = [" ".join(map(random.choice, parts)) for _ in range(100)]
    y = [title.endswith("t") for title in titles]
    assert "free text" in AveragedPerceptron().fit(pd.DataFrame({"title": titles}), y).notes_[0]
    with pytest.warns(DataWarning, match="'id' is taken as a number"):
        model = AveragedPerceptron().fit(pd.DataFrame({"id": range(100), "x": random.random(100)}), y)
    with pytest.warns(DataWarning, match="no column 'new'"):
        model.partial_fit([{"id": 1, "x": 0.5, "new": 2}], [True])


@pytest.mark.parametrize("seed", SEEDS)
def test_online_codes_are_categories_whichever_comes_first(seed):
    zips = ["90210", "10001", *np.random.default_rng(seed).choice(["90210", "02139", "10001", "60614"], 400)]
    assert live_accuracy(OnlinePerceptron(), [({"zip": code}, code in ("10001", "90210")) for code in zips]) > 0.98


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("code", [-999.0, 99999.0])
def test_online_gap_codes_do_not_flatten_a_column(seed, code):
    random = np.random.default_rng(seed)
    values = random.normal(50, 10, 1000)
    shown = np.where(random.random(1000) < 0.05, code, values)
    shown[seed] = code
    rows = [({"x": x}, value > 50) for x, value in zip(shown, values, strict=True)]
    assert live_accuracy(OnlinePerceptron(), rows) > 0.9


@pytest.mark.parametrize("hours", [9, -5, 0])
def test_an_online_model_keeps_its_time_zone(tmp_path, hours):
    first = datetime(2024, 3, 1, tzinfo=timezone(timedelta(hours=hours)))
    times = [first + timedelta(hours=7 * n) for n in range(600)]
    model = OnlinePerceptron()
    live_accuracy(model, [({"when": time.isoformat()}, 8 <= time.hour < 18) for time in times])
    novikoff.save(model, tmp_path / "m.json")
    loaded = novikoff.load(tmp_path / "m.json")
    for time in times[-30:]:
        for zone in UTC, timezone(timedelta(hours=3)):
            assert loaded.predict_proba_one({"when": time.astimezone(zone)}) == model.predict_proba_one({"when": time})


def test_an_online_model_reads_later_files_as_it_was_trained(cli, write):
    random = np.random.default_rng(0)
    rows = [
        (f"{price:.1f}".replace(".", ","), price > 900, "ab"[price > 2000])
        for price in random.uniform(0, 4000, 300).tolist()
    ]
    cli("online", write(lines(("preis", "flag", "y"), *rows, separator=";")), "--missing=-1", "-o", "m.json")

    def answer(content):
        return cli("predict", "m.json", write(content), "--probabilities").out

    usual = answer("preis;flag\n3.000;True\n")
    assert usual.startswith("b")
    assert answer('{"Preis": "3.000", "FLAG": true}\n') == answer("preis;flag\n3000;1\n") == usual
    assert answer('{"preis": -1, "flag": true}\n') == answer("preis;flag\n;True\n") != usual


def test_online_takes_the_options_that_settle_a_column(cli, write):
    rows = [(f"{n % 12 + 1:02}/{n % 11 + 1:02}/2024", f"{n * 37 % 100:03}", "ab"[n % 2]) for n in range(40)]
    path = write(lines(("when", "depth", "y"), *rows))
    cli("online", path, "--day-first", "--numbers", "depth", "-o", "m.json")
    memory = novikoff.load("m.json").memory.columns
    assert memory.kinds == {"when": "date dmy"}
    assert memory.rows_with("depth") > 35


@pytest.mark.parametrize("prices", [(99, 999), (5, 7, 9, 99), (9.99, 19.99, 29.99, 99.99)])
def test_online_prices_of_all_nines_still_tell_the_class(prices):
    assert live_accuracy(OnlinePerceptron(), [({"price": price}, price == prices[-1]) for price in prices * 200]) > 0.98


def test_one_short_padded_number_makes_no_online_codes():
    amounts = [*map(str, np.random.default_rng(0).integers(2000, size=600))]
    amounts[50] = "05"
    assert live_accuracy(OnlinePerceptron(), [({"x": amount}, int(amount) > 900) for amount in amounts]) > 0.95


def test_what_only_looks_like_a_label_or_a_gap_is_neither(write):
    rows = [(n % 5, n % 7, "ab"[n % 2]) for n in range(60)]
    seldom_labelled = "".join(as_json("xzy", [row]) + 2 * as_json("xz", [row[:2]]) for row in rows)
    later_key = as_json("xzy", rows[:20]) + as_json("xzyw", [(*row, 1) for row in rows])
    for records in seldom_labelled, later_key:
        assert set(novikoff.read(write(records)).y) == {"a", "b"}
    codes = write(lines("xy", *((f"0{n % 2}", "ab"[n % 2]) for n in range(20))))
    assert novikoff.read(codes, missing="0").feature_names == ["x=00", "x=01"]


def test_a_column_with_the_other_decimal_mark_never_becomes_categories(write):
    rows = [(n if n % 9 == 0 else f"{n}.5", f"{n},25", "ab"[n % 2]) for n in range(60)]
    with pytest.raises(InputError, match="is not a number"):
        novikoff.read(write(lines("xzy", *rows, separator=";")), decimal=",")
