"""Rows as every reader hands them on, and what a cell's text means."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from novikoff.errors import InputError

MAX_COLUMNS = 100_000


@dataclass
class Batch:
    """Each column of `frame` is Float64 or trimmed text, with null for a missing value."""

    frame: pl.DataFrame
    lines: np.ndarray
    origin: str
    decimal: str = "."
    matrix: Any = None  # a LIBSVM file's features, by their own indices

    def filter(self, kept: np.ndarray) -> "Batch":
        if kept.all():
            return self
        matrix = None if self.matrix is None else self.matrix[kept]
        return replace(self, frame=self.frame[np.flatnonzero(kept)], lines=self.lines[kept], matrix=matrix)

    def place(self, row: int | np.integer, column: str) -> str:
        return f"{self.origin}, line {self.lines[row]}, column {column!r}"

    def numbers(self, names: list[str]) -> np.ndarray:
        """These columns as a C-ordered array, with NaN for all that is not a number."""
        if not names:
            return np.zeros((len(self.lines), 0))
        chosen = pl.DataFrame([numbers_in(self.frame[name], self.decimal) for name in names])
        values = np.array(chosen.to_numpy(), order="C")  # NumPy transposes faster than polars
        if np.isinf(values).any():
            row, column = np.argwhere(np.isinf(values))[0]
            raise InputError(f"{self.place(row, names[column])}: the value is infinite, or too large to hold.")
        return values


def numbers_in(cells: pl.Series, decimal: str = ".") -> pl.Series:
    """Numbers as people write them, such as 1,234.5, −3, (3), $4 or 12%; null for any other text."""
    if cells.dtype == pl.Float64:
        return cells
    if decimal == "." and (plain := cells.cast(pl.Float64, strict=False)).null_count() == cells.null_count():
        return plain
    group, mark = (r"[,'’\s]", r"\.") if decimal == "." else (r"[.'’\s]", ",")
    bare = cells.str.replace(r"^\((.*)\)$", "-${1}").str.replace_all("−", "-")
    bare = bare.str.replace(r"^([+-]?)[$€£¥]\s?|\s?[$€£¥]$", "${1}")
    grouped = bare.str.contains(rf"^[+-]?[1-9]\d{{0,2}}({group}\d{{3}})+({mark}\d*)?\s?%?$")
    bare = bare.str.replace_all(group, "").zip_with(grouped, bare).str.replace(r"\s?%$", "e-2")
    if decimal == ",":
        bare = bare.str.replace(".", "_", literal=True).str.replace(",", ".")
    return bare.cast(pl.Float64, strict=False)


def trimmed(cells: pl.Series, marks: tuple[str, ...]) -> pl.Series:
    distinct = cells.unique().drop_nulls()
    if len(distinct) < 100 and all(cell == cell.strip() and cell not in marks for cell in distinct):
        return cells
    cells = cells.str.strip_chars()
    return cells.set(cells.is_in(marks).fill_null(False), None)


def tidy_frame(frame: pl.DataFrame, as_text: set[str], marks: tuple[str, ...]) -> pl.DataFrame:
    """A typed frame, from Parquet or from Python, in a batch's two types."""
    columns = []
    for column in frame:
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
            raise InputError(
                f"Column {column.name!r} holds {column.dtype}, not numbers or text. Leave it out with --ignore."
            )
        if (column.dtype.is_numeric() or column.dtype == pl.Duration) and column.name not in as_text:
            columns.append(column.cast(pl.Float64).fill_nan(None))
        else:
            columns.append(trimmed(column.cast(pl.String), marks))
    return pl.DataFrame(columns)


def distinct_names(names: list[str]) -> list[str]:
    if len(names) > MAX_COLUMNS:
        raise InputError(
            f"The table has {len(names):,} columns; the limit is {MAX_COLUMNS:,}. LIBSVM files can be wider."
        )
    taken: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        name = " ".join(name.split()) or f"column {position}"
        while name in taken:
            name = f"{name} ({position})"
        taken[name] = None
    return list(taken)
