"""Files as people save them."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_svmlight_file

import novikoff

TABLE = [
    ["größe", "weight", "colour", "ripe"],
    ["1.5", "-20", "grün", "no"],
    ["2.25", "10", "red", "yes"],
    ["0.5", "30.5", "grün", "no"],
    ["3", "12", "blue", "yes"],
    ["1.75", "0", "red", "no"],
]
FEATURES = [[1.5, -20, 0, 1, 0], [2.25, 10, 0, 0, 1], [0.5, 30.5, 0, 1, 0], [3, 12, 1, 0, 0], [1.75, 0, 0, 0, 1]]


def saved(separator=",", end="\n", cell="{}", rows=TABLE):
    return "".join(separator.join(map(cell.format, row)) + end for row in rows)


def workbook():
    with xlsxwriter.Workbook(content := io.BytesIO(), {"strings_to_numbers": True}) as book:
        book.add_worksheet("Cover").write(0, 0, "Fruit survey")
        sheet = book.add_worksheet("Rows")
        for number, row in enumerate([["Fruit"], [], *TABLE]):
            sheet.write_row(number, 1, row)
    return content.getvalue()


def parquet():
    pl.read_csv(saved().encode()).write_parquet(content := io.BytesIO())
    return content.getvalue()


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


FORMS = {
    **{f"split by {mark!r}": saved(mark) for mark in (",", ";", "\t", "|", " ", "   ", " \t", ", ")},
    **{f"ending in {end!r}": saved(end=end) for end in ("\r\n", "\r", "\n\n", ",\n", ",,\r\n", " \n")},
    **{name: saved().encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")},
    "no header": saved(rows=TABLE[1:]),
    "no last line end": saved()[:-1],
    "quoted": saved(cell='"{}"'),
    "decimal commas": saved(";").replace(".", ","),
    "quoted decimal commas": saved(cell='"{}"').replace(".", ","),
    "titles": "Fruit survey, 2024\n\n# by the market\n" + saved(),
    "padded title": "Fruit survey,,,\n,,,\n" + saved() + ",,,\n",
    "an id": saved(rows=[[("id", 7, 3, 9, 4, 5)[n], *row] for n, row in enumerate(TABLE)]),
    "a pandas index": pd.read_csv(io.StringIO(saved())).to_csv(),
    "gzip": gzip.compress(saved().encode()),
    "bzip2": bz2.compress(saved().encode()),
    "xz": lzma.compress(saved().encode()),
    "zip": zipped({"rows.csv": saved(), "__MACOSX/._rows.csv": "x"}),
    "zipped xlsx": zipped({"rows.xlsx": workbook()}),
    "aligned tabs": saved("\t").replace("red\t", "red\t\t").replace("3\t", "3\t\t\t"),
    "R": "".join(
        f"{name}{line}\n"
        for name, line in zip(
            ["", '"91",', '"7",', '"8",', '"3",', '"x",'], saved(cell='"{}"').splitlines(), strict=True
        )
    ),
    "arff": "% fruit\n@RELATION r\n@attribute 'größe' real\n@attribute weight NUMERIC\n"
    "@attribute colour {red, 'grün', blue}\n"
    "@attribute ripe {no,yes}\n@data\n1.5,-20,'grün',no\n% a note\n{0 2.25, 1 10, 3 yes}\n"
    + saved(", ", rows=TABLE[3:]),
    "xlsx": workbook(),
    "parquet": parquet(),
}


@pytest.mark.parametrize("form", FORMS)
def test_one_table_saved_in_every_ordinary_way(form, write, cli):
    path = write(FORMS[form])
    for batch_bytes in (2**22, 1):
        rows = novikoff.read(path, batch_bytes=batch_bytes)
        assert_array_equal(rows.X, FEATURES)
        assert rows.y.tolist() == [row[-1] for row in TABLE[1:]]
    cli("train", write(saved(), "clean.csv"), "-o", "m.json")
    assert cli("predict", "m.json", path).out.split() == rows.y.tolist()
    assert cli("train", path, "--json").json["weights"] == novikoff.load("m.json").coef_[0].tolist()


def test_standard_input(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS["gzip"])))
    assert cli("train", "-", "--json").json["rows"] == 5


PUBLIC = {
    "wdbc_kaggle.csv": ["--label", "diagnosis"],
    "agaricus-lepiota.data": ["--label", 1],
    "Rice.xlsx": ["--label", "Class"],
    "penguins_raw.csv": ["--label", "Species"],
    "breast-cancer-wisconsin.data": ["--ignore", 1],
}


def test_public_files(cli, public):
    refusals = {"data_banknote_authentication.txt": ("line 2685", "--skip-bad-lines")}
    weights = {}
    for name, rows in pd.read_csv(public / "SOURCES.tsv", sep="\t")[["file", "rows"]].to_numpy():
        result = cli("train", public / name, "--json", *PUBLIC.get(name, ()))
        if name in refusals or "idx" in name:
            assert result.refuses(*refusals.get(name, ["IDX"]))
        else:
            assert result.json["rows"] == rows
            weights[name] = result.json["weights"]
    assert weights["watermelon3.0_gbk.txt"] == weights["watermelon3.0_utf8.txt"]
    skipping = cli("train", public / "data_banknote_authentication.txt", "--skip-bad-lines", "--json")
    assert (skipping.json["weights"], "2685" in skipping.err) == (weights["banknote_authentication.csv"], True)


def test_libsvm_equals_scikit_learns_reader(public):
    for name in ("a1a", "heart_scale"):
        ours, (X, y) = novikoff.read(public / name), load_svmlight_file(str(public / name))
        assert_array_equal(ours.X.toarray(), X.toarray())
        assert_array_equal(ours.y, y)


def test_libsvm_base_and_width_come_from_training(cli, write):
    cli("train", write("+1 0:1\n-1 2:1\n"), "-o", "m.json")
    assert cli("predict", "m.json", write("-1 2:1\n+1 0:1 7:1\n")).out == "-1\n1\n"


def test_missing_values_come_from_the_training_rows(cli, write):
    path = write("x,c,y\n1,a,0\n?,a,0\n5,NA,1\n6,b,\n3,b,1\n1000,z,1\n,z,0\n")
    result = cli("train", path, "--holdout", 2, "-o", "m.json")
    assert "Filled 2 missing values" in result.err
    assert "Skipped 1 row with no label" in result.err
    model = novikoff.load("m.json")
    assert model.encoded_names_ == ["x", "c=a", "c=b", "c=(missing)"]
    assert model.features(pd.DataFrame({"x": [None], "c": [None]})).tolist() == [[3, 0, 0, 1]]
    assert len(cli("predict", "m.json", path).out.split()) == 7


def test_each_fold_fills_from_its_own_training_rows(cli, write, monkeypatch):
    from novikoff.analysis import trials

    seen, fit = [], trials.fit_with_any_probabilities
    monkeypatch.setattr(
        trials,
        "fit_with_any_probabilities",
        lambda *given, **more: seen.append(given[1].X[:, 0]) or fit(*given, **more),
    )
    cli(
        "train",
        write("".join(f"{'?' if n in (3, 4, 5) else n**3},{n % 2}\n" for n in range(12))),
        "--folds",
        3,
        "--max-iter",
        1,
    )
    for column in seen:
        known = np.isin(column, np.arange(12) ** 3)
        assert_allclose(column[~known], column[known].mean())
    assert len(seen) == 4


def test_columns_that_are_left_out(write):
    rows = [["n", "ID", "name", "x", "y"], *([n + 1, 50 - n * n, f"person {n}", n % 4, n % 2] for n in range(12))]
    found = novikoff.read(write(saved(rows=rows)))
    assert found.feature_names == ["x"]
    assert (
        "n (it counts the rows), ID (it only identifies the rows), name (text that is nearly all distinct)"
        in found.notes[-1]
    )
    assert novikoff.read(write(saved(rows=rows)), keep="n").feature_names == ["n", "x"]


def test_wide_categories_are_sparse(write):
    assert novikoff.read(write("c,y\n" + "".join(f"v{n % 100},{n % 2}\n" for n in range(400)))).X.nnz == 400


def test_label_spellings_are_one_class(cli, write):
    assert cli("train", write("1, 1\n2,1.0\n3,+1 \n-4,-1\n-5,-1.00\n"), "-o", "m.json", "--json").json["classes"] == [
        -1,
        1,
    ]
    assert cli("evaluate", "m.json", write("1,+1.0\n-4,-1e0\n"), "--json").json["accuracy"] == 1


def test_typed_variants_are_one_value(write):
    path = write("colour,gene,y\nrosé,Aa,yes\nRose\u0301,AA,Yes\nred.,aa,no\nred,Aa,NO\nred,AA,no\nrosé,aa,yes\n")
    rows = novikoff.read(path)
    assert rows.feature_names == ["colour=red", "colour=rosé", "gene=AA", "gene=Aa", "gene=aa"]
    assert rows.y.tolist() == ["yes", "yes", "no", "no", "no", "yes"]
    assert "'Yes' as 'yes'" in rows.notes[-1]
    assert len(set(novikoff.read(path, exact_text=True).y)) == 4


def test_columns_are_matched_by_name(cli, write):
    cli("train", write(saved()), "-o", "m.json")
    frame, expected = pd.read_csv("data.csv")[["colour", "weight", "größe"]], [row[-1] for row in TABLE[1:]]
    assert cli("predict", "m.json", write(frame.to_csv(index=False))).out.split() == expected
    for rows in (frame, pl.read_csv("data.csv")):
        assert novikoff.load("m.json").predict(rows).tolist() == expected
    assert len(cli("predict", "m.json", write(saved().replace("red", "pink"))).out.split()) == 5
    assert cli("predict", "m.json", write(frame.iloc[:, 1:].to_csv(index=False))).refuses("lacks the column 'colour'")
    assert cli("evaluate", "m.json", write(frame.to_csv(index=False))).refuses("'ripe'")


def test_a_model_fitted_in_python_reads_files(cli, write):
    frame = pd.DataFrame({"a": [1.0, 2], "b": [5.0, 0]})
    novikoff.save(novikoff.Perceptron().fit(frame, ["no", "yes"]), "m.json")
    assert (
        cli("predict", "m.json", write("b,a\n5,1\n0,2\n")).out
        == cli("predict", "m.json", write("1 5\n2 0\n")).out
        == "no\nyes\n"
    )


@pytest.mark.parametrize(
    ("content", "causes"),
    [
        (saved().replace("30.5", "3O.5"), ["line 4", "'weight'", "'3O.5'"]),
        (saved().replace("2.25", "#DIV/0!"), ["line 3", "'#DIV/0!'"]),
        (saved().replace(",12,", ","), ["line 5", "--skip-bad-lines"]),
        (saved().replace("blue", "blue,1"), ["line 5", "--skip-bad-lines"]),
        (saved() + "Source: the market\n", ["line 7", "--skip-bad-lines"]),
        ("a;y\n1,234;0\n2,500;1\n", ["--decimal"]),
        ("kind,x\n" + "".join(f"{n % 2},{n * 1.37}\n" for n in range(30)), ["continuous", "'kind'", "--label"]),
        ("1 1000000000000:1\n", ["limit"]),
        ("1 1:1\n-1 2:x\n", ["line 2"]),
        (",".join(["1"] * 100_002) + "\n", ["limit is 100,000"]),
        ("@relation r\n@attribute a numeric\n1,2\n", ["ARFF", "@data"]),
        ("1,2 1:1 3:1\n2,1 2:1\n", ["multi-label"]),
        ("day,y\n01/02/2024,a\n03/02/2024,b\n", ["line 2", "--day-first"]),
        ('[{"a": 1}]', ["JSON"]),
        (b"\x89PNG\r\n\x1a\n" + bytes(50), ["PNG"]),
        (FORMS["gzip"][:-12], ["damaged"]),
    ],
    ids=range(16),
)
def test_what_cannot_be_read_is_named(cli, write, content, causes):
    assert cli("train", write(content), "-o", "m.json").refuses(*causes)
    assert not Path("m.json").exists()


def test_a_row_of_missing_values_gets_its_prediction(cli, write):
    cli("train", write("x,y,c\n1,2,a\n2,3,a\n5,1,b\n6,0,b\n"), "-o", "m.json")
    result = cli("predict", "m.json", write("x,y\n1,2\n,\n\n6,0\n,\n,\n"))
    assert (result.out.split()[::2], "2 empty last rows" in result.err) == (["a", "b"], True)


def test_headers_of_tables_that_are_all_text(cli, write):
    rows = "sunny,weak,no\nrain,weak,yes\nsunny,strong,no\nrain,strong,yes\n"
    for training in (rows, "outlook,wind,play\n" + rows):
        cli("train", write(training), "-o", "m.json")
        assert cli("predict", "m.json", write("rain,strong\nsunny,weak\n")).out.split() == ["yes", "no"]
        named = cli("predict", "m.json", write("Outlook,Wind\nrain,weak\nsunny,weak\n"))
        assert named.refuses("--header", "--no-header") if training == rows else named.out.split() == ["yes", "no"]


@pytest.mark.parametrize("header", ["0,1,2", "2021,2022,class"])
def test_a_header_of_numbers(write, header):
    assert len(novikoff.read(write(header + "\n1.5,2,1\n2,3,1\n5,1,-1\n6,0,-1\n")).y) == 4


def test_frames_spell_dates_and_booleans_their_own_way(cli, write):
    path = write(
        "day,on,y\n2023-01-01,TRUE,True\n2023-01-02,TRUE,False\n2023-01-01,FALSE,False\n2023-01-01,TRUE,True\n"
    )
    cli("train", path, "-o", "m.json")
    model = novikoff.load("m.json")
    for frame in (pd.read_csv(path, parse_dates=["day"]), pl.read_csv(path, try_parse_dates=True)):
        assert model.score(frame, frame["y"]) == 1
    assert_array_equal(novikoff.read(path, like=model).X, novikoff.read(path).X)


def test_na_can_be_a_category(cli, write):
    path = write("region,y\nNA,a\nEU,b\nEU,b\nAS,b\nNA,a\n")
    assert cli("train", path, "--exact-text", "-o", "m.json", "--json").json["features"] == 3
    assert cli("evaluate", "m.json", path, "--json").json["accuracy"] == 1


def test_money(write):
    assert novikoff.read(write("amount,y\n(120.50),a\n-$20.00,a\n$80.00,b\n")).X.ravel().tolist() == [-120.5, -20, 80]


def test_predictions_with_their_ids(cli, write):
    cli("train", write("id,x,y\n007,1,no\n=1+1,2,yes\n"), "-o", "m.json")
    cli("predict", "m.json", "data.csv", "--copy", "id", "-o", "out.csv")
    assert Path("out.csv").read_text("utf-8") == "id,y\n007,no\n'=1+1,yes\n"


@pytest.mark.parametrize("batch_bytes", [1, 2**20])
def test_libsvm_as_people_type_it(write, batch_bytes):
    path = write("# rows\n\n+1  3:2\t1:0.5 \n-1 qid:7 2:1e-1 # note\n \n1\n1 2:1:1\n-1 1:1 1:2\n2:5\n-1 1:-3")
    rows = novikoff.read(path, skip_bad_lines=True, batch_bytes=batch_bytes)
    assert rows.X.toarray().tolist() == [[0.5, 0, 2], [0, 0.1, 0], [0, 0, 0], [-3, 0, 0]]
    assert (rows.y.tolist(), rows.lines.tolist()) == ([1, -1, 1, -1], [3, 4, 6, 10])
