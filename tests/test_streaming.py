import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from conftest import ROOT
from reference import blobs
from sklearn.datasets import dump_svmlight_file

from novikoff.reading import holding
from novikoff.training.saving import files
from novikoff.training.trained import Trained


@pytest.fixture
def small_sample(monkeypatch):
    """Rows that all fit in the sample would simply be trained on in memory."""
    monkeypatch.setattr(holding, "SAMPLE_CELLS", 200)


SAME = ("rows", "features", "classes", "status", "passes", "updates", "weights", "bias")


def write_rows(name, X, y):
    if name.endswith("svm"):
        dump_svmlight_file(X, y, name)
    else:
        frame = pl.DataFrame(X, orient="row").with_columns(label=y)
        frame.write_csv(name) if name.endswith("csv") else frame.write_parquet(name)
    return name


def assert_same(streamed, whole):
    assert {key: streamed.json[key] for key in SAME} == {key: whole.json[key] for key in SAME}


@pytest.mark.parametrize("kind", ["csv", "svm", "parquet"])
@pytest.mark.parametrize(
    "flags",
    [
        "--max-iter 3",
        "--max-updates 70",
        "--max-iter 2 --standardize --class-weight balanced",
        "--max-iter 2 --penalty l2",
        "--max-iter 2 --algorithm averaged --no-shuffle",
    ],
)
@pytest.mark.usefixtures("small_sample")
def test_streaming_is_bit_identical_for_any_batch_size(cli, kind, flags):
    X, y = blobs(150, 4, classes=2 + (kind == "csv"))
    whole = cli("train", write_rows(f"all.{kind}", X, y), *flags.split(), "--json")
    parts = write_rows(f"a.{kind}", X[:40], y[:40]), write_rows(f"b.{kind}", X[40:], y[40:])
    for size in (60, 1500, 10**6):
        assert_same(cli("train", *parts, *flags.split(), "--json", "--stream", "--batch-bytes", size), whole)


def test_the_default_run_streams_to_the_same_verdict(cli, examples):
    for name, flags in (("hundred_points", []), ("eight_points", ["--max-iter", "none"]), ("xor", [])):
        arguments = "train", examples / f"{name}.txt", "--json", *flags
        assert_same(cli(*arguments, "--checkpoint", "c.json", "--batch-bytes", 300), cli(*arguments))
    assert cli(*arguments, "--checkpoint", "c.json", "--max-iter", "none").json["status"] == "not_separable"


@pytest.mark.usefixtures("small_sample")
def test_a_type_and_a_class_that_show_late(cli, write):
    rows = [f"{n % 7},{n % 5 + 0.5 * (n > 19_000)},{n % 2}\n" for n in range(20_000)]
    path = write("code,x,y\n" + "".join(rows) + "".join(f"{'AB'[n % 2]},1,2\n" for n in range(5000)))
    streamed = cli("train", path, "--max-iter", 2, "--json", "--stream", "--batch-bytes", 20_000)
    assert (streamed.json["features"], streamed.json["classes"]) == (10, [0, 1, 2])
    assert_same(streamed, cli("train", path, "--max-iter", 2, "--json"))


def test_it_streams_by_itself_and_copes_with_sorted_rows(cli, monkeypatch):
    X, y = blobs(30_000, 5)
    order = y[:20_000].argsort(kind="stable")
    arguments = (
        "train",
        write_rows("sorted.csv", X[order], y[order]),
        "--test",
        write_rows("test.csv", X[20_000:], y[20_000:]),
    )
    whole = cli(*arguments, "--json").json
    monkeypatch.setattr(holding, "SAMPLE_CELLS", 30_000)
    monkeypatch.setattr(holding, "cells_that_fit", lambda: 50_000)
    streamed = cli(*arguments, "--json", "--batch-bytes", 200_000)
    assert "do not fit in memory" in streamed.err
    assert (streamed.json["status"], streamed.json["rows"]) == ("not_separable", 20_000)
    assert streamed.json["test_accuracy"] > whole["test_accuracy"] - 0.005
    assert cli(*arguments, "--algorithm", "pocket").refuses("too large for memory")


@pytest.mark.parametrize("flags", ["", "--max-iter 6 --shuffle", "--algorithm averaged --penalty l1"])
@pytest.mark.usefixtures("small_sample")
def test_a_resumed_run_ends_as_it_would_have(cli, monkeypatch, flags):
    arguments = "train", write_rows("rows.csv", *blobs(300, 3, noise=0.3)), "--batch-bytes", 4000, *flags.split()
    cli(*arguments, "--checkpoint", "-o", "whole.json")
    write = files.write

    def write_and_stop(model, path):
        write(model, path)
        if model.learner.passes == 3 and (flags or model.outcome.fell_back):
            raise KeyboardInterrupt

    monkeypatch.setattr(files, "write", write_and_stop)
    with pytest.raises(KeyboardInterrupt):
        cli(*arguments, "--checkpoint", "state.json")
    for _ in range(2):
        assert "Resumed" in cli(*arguments, "--resume", "state.json", "-o", "resumed.json").err
        assert Path("resumed.json").read_text("utf-8") == Path("whole.json").read_text("utf-8")
    assert cli(*arguments, "--resume", "state.json", "--eta", 0.5).refuses("--eta")
    X, y = blobs(300, 3)
    write_rows("rows.csv", X, 1 - y)
    assert cli(*arguments, "--resume", "state.json").refuses("other data")


def test_the_sample_does_not_depend_on_the_batches(write, monkeypatch):
    from novikoff.reading.options import Options
    from novikoff.reading.survey import survey

    monkeypatch.setattr(holding, "SAMPLE_CELLS", 300)
    path, samples = write("".join(f"{n % 9}.5,{n % 2}\n" for n in range(3000))), []
    for size in (100, 10**6):
        survey([path], Options(batch_bytes=size), holder := holding.RowStore(sample_only=True))
        samples.append(holder.row_numbers.tolist())
    assert samples[0] == samples[1]
    assert 0.4 < np.mean(np.array(samples[0]) % 2) < 0.6


@pytest.mark.parametrize("sample_cells", [40, 2**21])
def test_a_clean_pass_under_a_penalty_is_not_yet_convergence(cli, monkeypatch, sample_cells):
    X, y = blobs(42, 2, noise=0, gap=0.2)
    arguments = "train", write_rows("rows.csv", X.round(2), y), "--penalty", "l1", "--alpha", 0.01, "--max-iter", 50
    whole = cli(*arguments, "--json", "-o", "whole.json")
    monkeypatch.setattr(holding, "SAMPLE_CELLS", sample_cells)
    assert_same(cli(*arguments, "--json", "--stream", "--batch-bytes", 100), whole)
    assert (whole.json["status"], whole.json["train_accuracy"]) == ("converged", 1)
    assert 0 in files.read("whole.json", Trained).history["updates"][:-1]


@pytest.mark.usefixtures("small_sample")
@pytest.mark.parametrize("kind", ["csv", "svm"])
def test_a_checkpoint_knows_every_row(cli, kind):
    X, y = blobs(600, 3)
    arguments = "train", write_rows(f"rows.{kind}", X, y), "--max-iter", 2
    cli(*arguments, "--checkpoint", "state.json")
    assert "Resumed" in cli(*arguments, "--resume", "state.json", "--batch-bytes", 999).err
    y[[301, 302]] = y[[302, 301]] if y[301] != y[302] else 1 - y[301]
    write_rows(f"rows.{kind}", X, y)
    assert cli(*arguments, "--resume", "state.json").refuses("other data")


def test_a_raised_limit_on_updates_ends_as_an_unbroken_run(cli):
    arguments = "train", write_rows("rows.csv", *blobs(60, 3)), "--json", "--max-updates"
    cli(*arguments, 5, "--checkpoint", "state.json")
    assert_same(cli(*arguments, 30, "--resume", "state.json"), cli(*arguments, 30))


@pytest.mark.parametrize(
    ("name", "rows", "flags", "updates"),
    [
        ("eight_points", ROOT / "examples" / "eight_points.txt", ["--max-iter", 100], 185),
        ("interrupted", "noisy.csv", [], 274),
        ("finished", "noisy.csv", [], 274),
    ],
)
def test_format_1_checkpoints_resume(cli, write, name, rows, flags, updates):
    folder = ROOT / "tests" / "fixtures" / "more-models-1"
    state = write((folder / f"{name}.json").read_bytes(), "state.json")
    result = cli("train", folder / rows, "--resume", state, "--json", *flags)
    assert "Resumed" in result.err
    assert result.json["updates"] == updates


@pytest.mark.usefixtures("small_sample")
def test_a_file_that_changes_between_passes(cli, monkeypatch):
    X, y = blobs(400, 3, noise=0.5)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=0))  # so each pass reads it again
    monkeypatch.setattr(files, "write", lambda model, path: write_rows("rows.csv", X[:2], y[:2]))
    assert cli("train", write_rows("rows.csv", X, y), "--max-iter", 50, "--checkpoint", "c.json").refuses("changed")
