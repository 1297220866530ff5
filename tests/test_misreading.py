"""Ordinary files that are easy to misread in silence."""

import datetime as dt
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from numpy.testing import assert_allclose, assert_array_equal

import novikoff
from novikoff.reading import memory


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", ("男", "女")),
        ("gbk", ("是", "否")),
        ("cp1252", ("été", "hiver")),
        ("cp1252", ("£5 note", "coin")),
        ("big5", ("臺北", "高雄")),
        ("shift_jis", ("はい", "いいえ")),
        ("cp1251", ("мужской", "женский")),
    ],
)
def test_a_few_words_among_many_digits_tell_the_encoding(write, encoding, words):
    random = np.random.default_rng(0)
    for rows in (200, 4):
        body = "".join(f"{random.normal():.6f},{words[n % 2]},{n % 2}\n" for n in range(rows))
        names = novikoff.read(write("x,kind,y\n" + body, encoding=encoding)).feature_names
        assert sorted(names[1:]) == sorted(f"kind={word}" for word in words)


@pytest.mark.parametrize("separator", [",", " ", "\t"])
@pytest.mark.parametrize("names", [("91", "7", "3"), ("Mazda RX4", "Fiat", "Volvo")])
def test_rs_header_is_one_name_short(write, separator, names):
    rows = [['"size"', '"kind"'], *([f'"{name}"', f"{n}.5", f'"{"ba"[n % 2]}"'] for n, name in enumerate(names))]
    found = novikoff.read(write("".join(separator.join(row) + "\n" for row in rows)))
    assert (found.feature_names, found.X.ravel().tolist(), found.y.tolist()) == (["size"], [0.5, 1.5, 2.5], list("bab"))


def test_a_first_row_with_a_new_category_is_still_a_row(cli, write):
    cli("train", write("red,yes\nblue,no\n"), "-o", "m.json")
    for rows in ("green,yes\nblue,no\nblue,no\n", "green\nblue\nblue\n"):
        assert len(cli("predict", "m.json", write(rows)).out.split()) == 3


@pytest.mark.parametrize("labels", [["1.1", "1.10", "2.1"], ["01", "02"], ["1.0", "1.10", "1.1"], ["NA", "EU", "AS"]])
def test_labels_are_kept_as_typed(cli, write, labels):
    path = write("".join(f"{n % len(labels)},{labels[n % len(labels)]}\n" for n in range(12)))
    cli("train", path, "-o", "m.json")
    assert cli("predict", "m.json", path).out.split() == labels * (12 // len(labels))
    assert cli("evaluate", "m.json", path, "--json").json["accuracy"] == 1


def test_codes_are_kept_apart(write):
    found = novikoff.read(write("code,region,y\n01,NA,a\n1,EU,b\n001,,a\n1.0,AS,b\n"), text="code")
    assert found.feature_names[:3] == ["code=001", "code=01", "code=1"]
    assert found.feature_names[3:] == ["region=AS", "region=EU", "region=NA", "region=(missing)"]
    assert found.X[:, 3:].argmax(axis=1).tolist() == [2, 1, 3, 0]


def test_a_label_that_is_taken_as_missing_is_named(cli, write):
    result = cli("train", write("x,y\n1,yes\n2,NA\n3,no\n"), "--json")
    assert result.json["rows"] == 2
    assert "'NA'" in result.err
    assert "--exact-text" in result.err


def test_copies_are_as_typed(cli, write):
    cli("train", write("id,x,y\nNA,1,no\nnull,?,no\n1.50,NA,no\n?,9,yes\n"), "-o", "m.json")
    copied = cli("predict", "m.json", "data.csv", "--copy", "id,x").out.splitlines()
    assert [line.rpartition(",")[0] for line in copied] == ["id,x", "NA,1", "null,?", "1.50,NA", "?,9"]


def book(fill):
    with xlsxwriter.Workbook(content := io.BytesIO()) as workbook:
        fill(workbook)
    return content.getvalue()


def with_rows(workbook, rows, name=None):
    sheet = workbook.add_worksheet(name)
    for number, row in enumerate(rows):
        sheet.write_row(number, 0, row)
    return sheet


ROWS = [["x", "site", "y"], [1.5, "a", "no"], [2, "a", "yes"], [3.25, "b", "no"], [4, "b", "yes"]]


def test_a_hidden_sheet_is_passed_over(write):
    def fill(workbook):
        hidden = with_rows(workbook, [["old", "y"], *([n, n % 2] for n in range(30))], "Old")
        with_rows(workbook, ROWS, "New").activate()
        hidden.hide()

    path = write(book(fill))
    assert (len(novikoff.read(path).y), len(novikoff.read(path, sheet="Old").y)) == (4, 30)


def test_merged_cells_are_filled_down(write):
    def fill(workbook):
        sheet = with_rows(workbook, ROWS)
        sheet.merge_range(1, 1, 2, 1, "a")
        sheet.merge_range(3, 1, 4, 1, "b")

    assert novikoff.read(write(book(fill))).X[:, 1:].tolist() == [[1, 0], [1, 0], [0, 1], [0, 1]]


def test_numbers_typed_as_text_in_a_sheet(write, cli):
    def sheet_with(cell):
        return write(book(lambda workbook: with_rows(workbook, [*ROWS, [cell, "a", "no"]])))

    assert novikoff.read(sheet_with("2,7")).X[:, 0].tolist() == [1.5, 2, 3.25, 4, 2.7]
    assert cli("train", sheet_with("2,700")).refuses("--decimal")


@pytest.mark.parametrize("error", ["#SPILL!", "#DIV/0!"])
def test_an_error_cell_is_named(write, cli, error):
    content = book(lambda workbook: with_rows(workbook, ROWS).write_formula(2, 0, "=1/0", None, "#DIV/0!"))
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(changed := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"#DIV/0!", error.encode()))
    assert cli("train", write(changed.getvalue())).refuses("line 3", error)


def test_a_stray_cell_and_numbers_typed_as_text(cli, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "stray.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["x", 1, 2])
        sheet.write_column("B1", ["y", "a", "b"])
        sheet.write("XFD1048576", "note")
    assert cli("train", "stray.xlsx").refuses("XFD1048576")
    with xlsxwriter.Workbook(tmp_path / "commas.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["x", "1,25", "3,37"])
        sheet.write_column("B1", ["y", "a", "b"])
    assert novikoff.read("commas.xlsx").X.tolist() == [[1.25], [3.37]]


def test_parquet_as_pandas_writes_it(tmp_path):
    frame = pd.DataFrame(
        {
            "^c$": [1.0, 2, 3, 4],
            "at": pd.date_range("2020-01-01 09:00", periods=4, freq="h", tz="+05:30"),
            "month": pd.period_range("2020-01", periods=4, freq="M"),
            "y": [True, False, True, False],
        },
        index=pd.Index([5, 9, 7, 2], name="key"),
    )
    frame.to_parquet(tmp_path / "rows.parquet")
    frame.to_csv(tmp_path / "rows.csv", index=False)
    found, as_text = (novikoff.read(tmp_path / name) for name in ("rows.parquet", "rows.csv"))
    assert (found.y.dtype, found.feature_names[0]) == (bool, "^c$")
    assert_array_equal(found.X, as_text.X)
    assert_array_equal(novikoff.Perceptron().fit(frame.iloc[:, :3], frame["y"]).features(frame), found.X)


def test_a_folder_of_parquet_parts(tmp_path, cli):
    frame = pd.DataFrame({"x": np.arange(24) * 1.5, "site": ["a", "b"] * 12, "y": np.arange(24) > 11})
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "_SUCCESS").touch()
    for part in range(12):
        frame[2 * part : 2 * part + 2].to_parquet(tmp_path / "parts" / f"part.{part}.parquet")
    assert novikoff.read("parts").X[:, 0].tolist() == frame["x"].tolist()
    frame.to_parquet("hive", partition_cols=["site"])
    assert novikoff.read("hive", label="y").feature_names == ["x", "site=a", "site=b"]
    assert cli("train", "parts", "-o", "parts/part.0.parquet").refuses("will not be overwritten")


def random_table(seed):
    random = np.random.default_rng(seed)
    rows = int(random.integers(12, 40))
    start = dt.datetime(2023, 1, 1)
    makers = {
        "number": lambda: float(round(random.normal() * 10, 3)),
        "count": lambda: int(random.integers(-5, 500)),
        "kind": lambda: str(random.choice(["red", "sea green", "größe", "猫", 'a "b"', "x,y;z"])),
        "flag": lambda: bool(random.integers(2)),
        "day": lambda: start.date() + dt.timedelta(days=int(random.integers(700))),
        "moment": lambda: start + dt.timedelta(minutes=int(random.integers(10**5))),
        "wait": lambda: dt.timedelta(seconds=int(random.integers(200_000))),
    }
    chosen = ["number", *random.permutation(list(makers)[1:])[: random.integers(1, 7)].tolist()]
    table = {
        name: [None if row > 2 and random.random() < 0.1 else makers[name]() for row in range(rows)] for name in chosen
    }
    classes = [(False, True), (3, 7), ("no", "yes", "maybe")][seed % 3]
    return table | {"y": [classes[row % len(classes)] for row in range(rows)]}


def saved_forms(table, seed):
    frame = pd.DataFrame(table).convert_dtypes(convert_integer=False, convert_floating=False)
    yield "plain.csv", frame.to_csv(index=False).encode()
    yield "german.csv", frame.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n").encode("utf-8-sig")
    yield "tabs.gz", gzip.compress(frame.to_csv(sep="\t", na_rep="NA", quoting=1).encode("utf-16"))

    def fill(workbook):
        sheet = with_rows(workbook, [list(table)])
        styles = {"day": "yyyy-mm-dd", "moment": "yyyy-mm-dd hh:mm", "wait": "[h]:mm:ss"}
        for place, (name, cells) in enumerate(table.items()):
            sheet.write_column(1, place, cells, workbook.add_format({"num_format": styles.get(name, "General")}))

    yield "book.xlsx", book(fill)
    unit = ("ns", "us", "ms")[seed % 3]
    typed = pl.DataFrame(table).cast({pl.Duration("us"): pl.Duration(unit), pl.Datetime("us"): pl.Datetime(unit)})
    typed.write_parquet(content := io.BytesIO())
    yield "rows.parquet", content.getvalue()


@pytest.mark.parametrize("seed", range(12))
def test_a_typed_table_gives_one_model_however_it_is_saved(seed, cli, write):
    table = random_table(seed)
    features = {name: cells for name, cells in table.items() if name != "y"}
    expected = novikoff.AveragedPerceptron(max_iter=3).fit(pl.DataFrame(features), table["y"])
    labels = [str(label) for label in expected.predict(pd.DataFrame(features))]
    paths = [write(content, name) for name, content in saved_forms(table, seed)]
    for path, other in zip(paths, paths[1:] + paths[:1], strict=True):
        facts = cli("train", path, "--algorithm", "averaged", "--max-iter", 3, "-o", "m.json", "--json").json
        assert facts["classes"] == expected.classes_.tolist()
        assert_allclose(np.ravel(facts["weights"]), expected.coef_.ravel(), rtol=1e-9, atol=1e-12)
        answers = cli("predict", "m.json", other)
        assert answers.out.split() == labels, answers.err
        assert novikoff.load("m.json").predict(pd.DataFrame(features)).astype(str).tolist() == labels


@pytest.mark.parametrize("separator", [",", "  "])
def test_wide_tables_with_gaps(write, separator):
    values = np.random.default_rng(0).normal(size=(9, 700)).round(3)
    cells = values.astype(str).astype(object)
    cells[2, 5], cells[3, -1] = "NA", "?"
    found = novikoff.read(
        write("".join(separator.join([*row, '"ab"' if n % 2 else "c"]) + "\n" for n, row in enumerate(cells)))
    )
    values[2, 5], values[3, -1] = np.delete(values[:, 5], 2).mean(), np.delete(values[:, -1], 3).mean()
    assert_allclose(found.X, values)
    assert found.y[:2].tolist() == ["c", "ab"]


def test_a_gap_in_the_last_column_is_not_a_short_line(cli, write):
    rows = 'y,note,x\na,"p,q",1\nb,r,\na,r,3\nb,"p,q",4\n'
    assert novikoff.read(write(rows), label="y").X[:, -1].tolist() == [1, 8 / 3, 3, 4]
    assert cli("train", write(rows.replace("r,\n", "r\n")), "--label", "y").refuses("line 3")


def test_what_is_past_a_limit_or_blank_costs_little(cli, write):
    assert cli("train", write((",".join(["1"] * 10**6) + "\n") * 3)).refuses("1,000,000 columns")
    blank = b"\n" * 10**7
    assert cli("train", write(gzip.compress(blank))).refuses("empty")
    assert novikoff.read(write(gzip.compress(blank + b"x,y\n1,a\n" + blank + b"2,b\n" + blank))).lines.tolist() == [
        10**7 + 2,
        2 * 10**7 + 3,
    ]


@pytest.mark.parametrize(
    ("own", "file"),
    [("0::/slurm/job/step", "slurm/job/memory.max"), ("4:memory:/job/step", "memory/job/memory.limit_in_bytes")],
)
def test_a_limit_on_a_nested_control_group(tmp_path, monkeypatch, own, file):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text("1000000\n")
    (tmp_path / "own").write_text(f"2:cpu:/other\n{own}\n")
    monkeypatch.setattr(memory, "_CONTROL_GROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    assert memory.available_bytes.__wrapped__() == 10**6


def test_python_is_advised_in_its_own_words(write):
    with pytest.raises(ValueError, match="skip_bad_lines=True") as refusal:
        novikoff.read(write("1,2,a\n3,4,b\n5,a\n6,7,b\n"))
    assert "--" not in str(refusal.value)
    assert "--" not in " ".join(novikoff.read(write("id,x,y\n1,2,Yes\n2,3,yes\n3,4,NA\n4,5,no\n")).notes)


def test_classes_that_a_file_does_not_show(cli, write):
    path = write("1,2,1\n3,-1,1\n")
    assert cli("train", path, "--ignore", 2).refuses("one class", "--classes")
    assert cli("train", path, "--classes", "-1,1", "--json").json["weights"] == [1, 2]
    assert cli("separable", path, "--json").json["separable"] is True


@pytest.mark.parametrize("units", [",kg,cm,", ",-,-,", "-,kg,kg,-"])
def test_a_row_of_units_is_not_the_header(write, units):
    rows = "".join(f"{'ab'[n % 2]},{n}.5,{n * n}.1,{'xy'[n > 5]}\n" for n in range(12))
    read = novikoff.read(write(f"kind,weight,height,label\n{units}\n{rows}"))
    assert (read.feature_names, len(read.y)) == (["kind=a", "kind=b", "weight", "height"], 12)
