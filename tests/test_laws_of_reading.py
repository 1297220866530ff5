"""A row's answer depends on that row alone, each line is accounted for, and what training decided is kept."""

import csv
import io
import json
import os
import sys
import threading
import time
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import novikoff
from novikoff.base.errors import InputError

WORDS = ["good", "bad", "price", "late", "parcel", "thanks", "broken", "again", "never", "lovely", "refund", "box"]


def made_up(random):
    """The names and the rows, all as text."""
    count = int(random.choice([6, 15, 60]))
    makers = {
        "size": lambda: f"{random.normal(50, 20):.2f}",
        "depth": lambda: f"{random.normal():.1f}",
        "visits": lambda: str(random.integers(40)),
        "colour": lambda: str(random.choice(["red", "blue", "dark green"])),
        "message": lambda: " ".join(random.choice(WORDS, 5)) + str(random.choice(["", ", sir", "!"])),
    }
    names = [str(name) for name in random.choice([*makers], random.integers(1, 6), replace=False)]
    classes = [["yes", "no"], ["0", "1"], ["a", "b"]][random.integers(3)]
    return [*names, "label"], [[*(makers[name]() for name in names), classes[n % 2]] for n in range(count)]


def slice_of(table, random):
    columns = [*random.choice(table.columns[:-1], random.integers(2, 6), replace=False), table.columns[-1]]
    rows = table[columns].sample(int(random.choice([12, 40, 150])), random_state=random.integers(2**31))
    return [str(name) for name in columns], rows.to_numpy().tolist()


def written(rows, separator=",", **options):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator="\n", **options).writerows(rows)
    return out.getvalue()


def is_number(cell):
    return cell.lstrip("-").replace(".", "", 1).isdigit()


def as_r_writes(names, rows, separator):
    lines = [[f'"{name}"' for name in names]]
    lines += [[f'"{n + 1}"', *(cell if is_number(cell) else f'"{cell}"' for cell in row)] for n, row in enumerate(rows)]
    return "".join(separator.join(line) + "\n" for line in lines)


def german(rows):
    return [[cell.replace(".", ",") if is_number(cell) else cell for cell in row] for row in rows]


LAYOUTS = {
    "commas": lambda names, rows: written([names, *rows]),
    "tabs": lambda names, rows: written([names, *rows], "\t"),
    "german": lambda names, rows: written([names, *german(rows)], ";"),
    "quoted": lambda names, rows: written([names, *rows], quoting=csv.QUOTE_ALL).replace("\n", "\r\n"),
    "no header": lambda _, rows: written(rows),
    "title": lambda names, rows: "Survey of the spring\n\n" + written([names, *rows]),
    "padded title": lambda names, rows: written([["Report"] + [""] * (len(names) - 1), names, *rows]),
    "facts above": lambda names, rows: written([["Place"] + [""] * (len(names) - 1)] * 2 + [names, *rows]),
    "numbered": lambda names, rows: written([["#", *names], *([n + 1, *row] for n, row in enumerate(rows))]),
    "comments": lambda names, rows: "# made by a script\n# second, and last\n" + written([names, *rows]),
    "pandas": lambda names, rows: written([["", *names], *([n, *row] for n, row in enumerate(rows))]),
    "R commas": lambda names, rows: as_r_writes(names, rows, ","),
    "R spaces": lambda names, rows: as_r_writes(names, rows, " "),
    "joined": lambda names, rows: written([names, *rows[:4], names, *rows[4:]]),
    "joined exports": lambda names, rows: (
        written([names, *rows[:4]]) + "\ufeff" + written([[name.upper() for name in names], *rows[4:]])
    ),
    "junk among the rows": lambda names, rows: written([names, *rows[:3]]) + "\n# page two\n\n" + written(rows[3:]),
}


def check_layouts(tables, write):
    refused = Counter()
    for names, rows in tables:
        options = {"label": names[-1]}
        truth = novikoff.read(write(written([names, *rows])), header=True, separator=",", **options)
        assert len(truth.y) == len(rows)
        for layout, make in LAYOUTS.items():
            path = write(make(names, rows))
            try:
                found = novikoff.read(path)
            except InputError as error:
                if "header=" not in str(error) and "decimal=" not in str(error):
                    raise
                refused[layout] += 1
                found = novikoff.read(path, header=layout != "no header", decimal="," if layout == "german" else ".")
            assert found.y.tolist() == truth.y.tolist(), (layout, make(names, rows))
            assert_array_equal(*(pd.DataFrame(as_dense(each.X)) for each in (found, truth)), make(names, rows))
    print({layout: 1 - refused[layout] / len(tables) for layout in LAYOUTS})
    assert max(refused.values(), default=0) <= len(tables) // 10, refused


def as_dense(X):
    return X.toarray() if hasattr(X, "toarray") else X


def test_a_made_up_table_reads_back_in_every_layout(write):
    random = np.random.default_rng(24)
    check_layouts([made_up(random) for _ in range(40)], write)


def test_a_slice_of_a_real_table_reads_back_in_every_layout(public, write):
    random = np.random.default_rng(24)
    files = ("bank.csv", "telco.csv", "winequality-red.csv", "weather.csv.gz")
    tables = [pd.read_csv(public / name, dtype=str, sep=None, engine="python", nrows=2000) for name in files]
    check_layouts([slice_of(table, random) for table in tables for _ in range(8)], write)


@pytest.fixture
def orders():
    random = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "price": random.choice([0.5, 3000.0, 12.25, 950.0, 1200.5], 90) + random.integers(3, size=90),
            "rating": random.choice([1.5, 2.5, 4.0, np.nan], 90),
            "zip": random.choice(["02139", "10001", "00501"], 90),
            "member": random.choice([True, False], 90),
            "day": [f"{random.integers(1, 29):02}/{random.integers(1, 13):02}/2024" for _ in range(90)],
            "note": [" ".join(random.choice(WORDS, 6)) + ', "sic"' for _ in range(90)],
        }
    )
    return frame, np.where((frame.price > 900) ^ (frame.zip == "00501"), "ok", "no")


def test_a_row_scores_alike_in_every_container_and_company(orders):
    frame, y = orders
    model = novikoff.AveragedPerceptron(random_state=0).fit(frame, y)
    scores = model.decision_function(frame)
    reordered = frame[frame.columns[::-1]]
    records = reordered.to_dict("records")
    polars = pl.DataFrame(records)
    for other in (reordered, polars, polars.lazy(), pa.Table.from_pandas(reordered), records):
        assert_array_equal(model.decision_function(other), scores)
    assert_array_equal(model.decision_function(frame[::-1]), scores[::-1])
    assert_array_equal([model.decision_function([record])[0] for record in records], scores)
    assert_array_equal([model.decision_function(frame[n : n + 1])[0] for n in range(30)], scores[:30])
    for other in (pl.from_pandas(frame), frame.to_dict("records")):
        assert_array_equal(novikoff.AveragedPerceptron(random_state=0).fit(other, y).decision_function(frame), scores)


def through_a_pipe(cli, monkeypatch, data, cut, *arguments):
    reading, writing = os.pipe()

    def feed():
        with open(writing, "wb", buffering=0) as pipe:
            pipe.write(data[:cut])
            time.sleep(0.12)
            pipe.write(data[cut:])

    feeder = threading.Thread(target=feed)
    feeder.start()
    with open(reading) as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        result = cli(*arguments)
    feeder.join()
    return result


def test_a_row_of_a_file_scores_alike_alone_and_through_a_cut_pipe(cli, write, monkeypatch, orders):
    frame, y = orders
    frame["price"] = [f"{price:,g}".translate(str.maketrans(",.", ".,")) for price in frame.price]
    text = frame.assign(label=y).to_csv(sep=";", decimal=",", index=False)
    cli("train", write(text), "-o", "m.json", "--probability")
    answers = cli("predict", "m.json", write(text), "--probabilities").out
    header, *lines = text.splitlines(keepends=True)
    assert len(answers.splitlines()) == len(lines)
    for line, answer in zip(lines[:20], answers.splitlines(), strict=False):
        for start in (header, ""):
            assert cli("predict", "m.json", write(start + line), "--probabilities").out.splitlines() == [answer]
    learned = cli("online", write(text), "--json").json
    for cut in np.random.default_rng(0).integers(1, 400, 6):
        data = text.encode()
        assert through_a_pipe(cli, monkeypatch, data, cut, "predict", "m.json", "-", "--probabilities").out == answers
        piped = through_a_pipe(cli, monkeypatch, data, cut, "online", "-", "--json").json
        assert (piped["rows"], piped["accuracy"]) == (learned["rows"], learned["accuracy"])


def test_json_lines_are_the_same_rows_as_a_table(cli, write, orders):
    frame, y = orders
    table = frame.assign(label=y).rename(columns={"zip": "to.zip"})
    records = json.loads(table.to_json(orient="records"))
    nested = [
        {("to" if key == "to.zip" else key): {"zip": value} if key == "to.zip" else value for key, value in row.items()}
        for row in records
    ]
    paths = write(table.to_csv(index=False)), write("\n".join(map(json.dumps, nested)), "data.jsonl")
    answers = set()
    for trained_on in paths:
        assert cli("train", trained_on, "-o", "m.json").code == 0
        answers |= {cli("predict", "m.json", path, "--scores").out for path in paths}
    assert len(answers) == 1
    assert len({cli("online", path, "--json").json["accuracy"] for path in paths}) == 1


def test_bad_json_and_deep_nesting_are_refused_with_their_line(cli, write):
    good = '{"x": 1, "y": "a"}\n{"x": 2, "y": "b"}\n'
    for bad in ('{"x": 3, "y"', "[1, 2]", '{"x":' * 5000 + "1" + "}" * 5000):
        assert cli("train", write(good + bad + "\n", "data.jsonl")).refuses("line 3")


def test_fasttext_lines_have_one_label_each(cli, write):
    lines = "".join(f"__label__{word} it was {word}, {'very ' * n}much so\n" for n in range(9) for word in WORDS[:2])
    assert novikoff.read(write(lines)).y.tolist() == WORDS[:2] * 9
    assert cli("train", write(lines + "__label__good __label__bad both\n")).refuses("line 19", "label")


def test_a_model_keeps_its_time_zone_and_its_codes_for_gaps(tmp_path):
    random = np.random.default_rng(0)
    moments = pd.Timestamp("2024-01-01", tz="Europe/Berlin") + pd.to_timedelta(random.integers(5000, size=300), "h")
    depth = random.normal(size=300)
    y = (moments.hour < 12) & (depth > -1)
    frame = pd.DataFrame({"at": moments, "depth": np.where(np.arange(300) % 9, depth, -999)})
    novikoff.save(novikoff.AveragedPerceptron(random_state=0).fit(frame, y), tmp_path / "m.json")
    model = novikoff.load(tmp_path / "m.json")
    assert model.score(frame, y) > 0.9
    elsewhere = frame.assign(at=moments.tz_convert("Europe/London"), depth=frame.depth.replace(-999, np.nan))
    assert_array_equal(model.decision_function(elsewhere), model.decision_function(frame))


@pytest.mark.parametrize("take", [lambda part: part.persist(), lambda part: part.to_dask_array(lengths=True)])
@pytest.mark.parametrize("step", ["merge", "sort", "none"])
def test_dask_rows_keep_their_labels_or_are_refused(step, take):
    import dask.dataframe as dd

    from novikoff import distributed

    random = np.random.default_rng(0)
    table = pd.DataFrame({"key": random.integers(9, size=600), "x": random.choice([-1.0, 1.0], 600)})
    table["y"] = table.x > 0
    frame = dd.from_pandas(table, 6)
    if step == "merge":
        frame = frame.merge(dd.from_pandas(pd.DataFrame({"key": range(9)}), 3), on="key", broadcast=False)
    if step == "sort":
        frame = frame.sort_values("key")
    try:
        model = distributed.fit(novikoff.Perceptron(), take(frame[["x"]]), take(frame.y))
    except InputError as error:
        if step == "none" or "frame.persist()" not in str(error):
            raise
        frame = frame.persist()
        model = distributed.fit(novikoff.Perceptron(), take(frame[["x"]]), take(frame.y))
    assert model.converged_


@pytest.mark.parametrize("every", [1, 2, 30])
def test_quoted_line_breaks_stay_in_their_row(write, every):
    rows = [
        [["yes", "no"][n % 2], f"Hi {n} how are you" + "\nwell, I cannot come" * (n % every == 0)] for n in range(30)
    ]
    assert novikoff.read(write(written([["y", "text"], *rows]))).y.tolist() == ["yes", "no"] * 15


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_valid_csv_has_the_rows_that_pythons_csv_module_finds(cli, write, separator, quoting):
    random = np.random.default_rng(35)
    pieces = [*WORDS, ",", ";", "\n", "\n\n", '"', '""', "\n7,yes,so\n", "\n7;no;so\n", "\n# note\n", "\\", "'"]
    for _ in range(25):
        texts = [f"text {' '.join(random.choice(pieces, random.integers(1, 7)))} end" for _ in range(14)]
        rows = [[f"{random.normal():.2f}", ["yes", "no"][n % 2], text] for n, text in enumerate(texts)]
        content = written([["size", "label", "message"], *rows], separator, quoting=quoting)
        truth = list(csv.reader(io.StringIO(content), delimiter=separator))[1:]
        found = novikoff.read(write(content), label="label", ignore=["message"])
        assert found.y.tolist() == [row[1] for row in truth], content
        assert found.X[:, 0].tolist() == [float(row[0]) for row in truth], content
    cli("train", write(content), "--label", "label", "-o", "m.json")
    assert len(cli("predict", "m.json", write(content)).out.splitlines()) == len(truth)


def test_commas_between_cells_overrule_a_models_decimal_comma(cli, write):
    cli("train", write("p;q;y\n1.200,5;1;high\n3,5;1;low\n2.000,5;2;high\n"), "-o", "m.json")
    assert cli("predict", "m.json", write("p,q\n3.125,1\n")).out == "low\n"
    assert cli("predict", "m.json", write("p;q\n3.125;1\n")).out == "high\n"


def test_a_misspelt_key_is_no_gap():
    model = novikoff.Perceptron().fit([{"amount": 1, "age": 2}, {"amount": -1, "age": 2}], [1, 0])
    assert model.predict([{"amount": 3, "age": 2, "id": 7}]).tolist() == [1]
    with pytest.raises(InputError, match="amont"):
        model.predict([{"amont": 3, "age": 2}])
