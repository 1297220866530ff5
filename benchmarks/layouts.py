"""Reading untidy tables, beside tidy CSV, byte for byte."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import novikoff
from benchmarks import harness


def csv_text(rows, columns):
    X, y = harness.noisy(rows, columns)
    return pl.DataFrame({"label": y}).hstack(pl.DataFrame(X)).write_csv(float_precision=5)


def main():
    tidy = csv_text(200_000, 20)
    lines = tidy.splitlines()
    for row in np.arange(5, len(lines), 7):
        lines[row] = lines[row].rpartition(",")[0] + ","
    texts = {
        "Tidy CSV": tidy,
        "Runs of spaces": tidy.replace(",-", "  -").replace(",", "   "),
        "Gaps in the last column": "\n".join(lines),
        "20,000 columns": csv_text(200, 20_000),
    }
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.txt") for number in range(len(texts))]
        sizes = [path.write_text(text) for path, text in zip(paths, texts.values(), strict=True)]
        speeds = np.array(sizes) / harness.race(*(partial(novikoff.read, path, label="label") for path in paths))
    harness.header("Table", "MB a second", "Share of tidy CSV's")
    for name, speed in zip(texts, speeds, strict=True):
        harness.row(name, f"{speed / 1e6:.0f}", f"{speed / speeds[0]:.2f}")
