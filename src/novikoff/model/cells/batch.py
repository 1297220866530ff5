"""Rows as every reader hands them on: each column holds numbers, or text."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from novikoff.base.arrays import Flags, Floats, Integers, Matrix
from novikoff.base.errors import InputError
from novikoff.model.cells.gaps import Cell
from novikoff.model.cells.numerals import gaps_that_are_numbers, is_a_code, numbers_in

MAX_COLUMNS = 100_000
EMPTY = -1


@dataclass
class Texts:
    """A column of text as it was typed, less surrounding spaces. Each different cell is held once."""

    values: list[str]  # in the order of their first rows
    codes: Integers  # each row's place among the values, or EMPTY
    decimal: str = "."

    @classmethod
    def of_list(cls, cells: Sequence[str | None], decimal: str = ".") -> "Texts":
        place_of: dict[str, int] = {}
        trimmed = [cell and cell.strip() for cell in cells]
        codes = [place_of.setdefault(cell, len(place_of)) if cell else EMPTY for cell in trimmed]
        return cls(list(place_of), np.array(codes, np.int32), decimal)

    @classmethod
    def of_codes(cls, values: Sequence[str | None], codes: Integers, decimal: str = ".") -> "Texts":
        """Build a column from values and each row's code. The values may be untrimmed, repeated or empty."""
        distinct = cls.of_list(values)
        return cls(distinct.values, np.append(distinct.codes, np.int32(EMPTY))[codes], decimal)

    @classmethod
    def of_numbers(cls, numbers: Floats) -> "Texts":
        cells = [None if number != number else repr(number).removesuffix(".0") for number in numbers.tolist()]
        return cls.of_list(cells)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Flags | Integers) -> "Texts":
        codes = self.codes[rows]
        used, first_rows = np.unique(codes[codes != EMPTY], return_index=True)
        used = used[first_rows.argsort()]
        new_codes = np.full(len(self.values) + 1, EMPTY, np.int32)
        new_codes[used] = np.arange(len(used))
        return Texts([self.values[place] for place in used.tolist()], new_codes[codes], self.decimal)

    def as_list(self) -> list[Any]:
        """Each row's text, or None."""
        return np.array([*self.values, None], object)[self.codes].tolist()

    def by_row(self, by_value: Any, empty: Any) -> np.ndarray:
        """Spread what was worked out for each value over the rows."""
        return np.append(by_value, empty)[self.codes]

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    @cached_property
    def numbers(self) -> Floats:
        """Each value as a number, or NaN."""
        return numbers_in(self.values, self.decimal)

    def among(self, words: frozenset[str]) -> Flags:
        """For each value, whether it is one of the words."""
        if words.isdisjoint(self.values):
            return np.zeros(len(self.values), bool)
        return np.array([value in words for value in self.values])

    def without(self, numbers: Sequence[float]) -> "Texts":
        """The column with empty cells in place of these numbers."""
        values: list[str | None] = [*self.values]
        for place in np.flatnonzero(np.isin(self.numbers, numbers)).tolist():
            if not is_a_code(self.values[place]):
                values[place] = None
        return Texts.of_codes(values, self.codes, self.decimal)

    def first_row_of(self, place: int | np.integer) -> int:
        return int((self.codes == place).argmax())


class Place(NamedTuple):
    """Where a cell stands, for a message."""

    row: str
    column: str
    is_in_a_frame: bool = False

    def __str__(self) -> str:
        return f"{self.row}, column {self.column!r}"


@dataclass
class Batch:
    numbers: Floats  # rows × the columns in `number_names`, with NaN where a value is missing
    number_names: tuple[str, ...]
    texts: dict[str, Texts]
    lines: Integers
    origin: str
    matrix: "Matrix | None" = None  # a LIBSVM file's features, by their own indices
    unit: str = field(default="line", kw_only=True)  # what `lines` counts
    unknown_keys: Sequence[str] = field(default=(), kw_only=True)  # that its records had beside the model's columns
    is_a_frame: bool = field(default=False, kw_only=True)  # whose user has no options for reading it

    def __len__(self) -> int:
        return len(self.lines)

    def filter(self, kept: Flags) -> "Batch":
        if kept.all():
            return self
        texts = {name: cells[kept] for name, cells in self.texts.items()}
        matrix = None if self.matrix is None else self.matrix[kept]
        return replace(self, numbers=self.numbers[kept], texts=texts, lines=self.lines[kept], matrix=matrix)

    def with_gaps_for(self, missing: Sequence[str], decimal: str, besides: Collection[str] = ()) -> "Batch":
        """The batch with gaps for the numbers named as missing, however written, in all columns but `besides`."""
        gaps = gaps_that_are_numbers(tuple(missing), decimal)
        if not gaps:
            return self
        is_gap = np.isin(self.numbers, gaps) & np.array([name not in besides for name in self.number_names], bool)
        texts = {name: cells if name in besides else cells.without(gaps) for name, cells in self.texts.items()}
        return replace(self, numbers=np.where(is_gap, np.nan, self.numbers), texts=texts)

    def renamed(self, sources: dict[str, str]) -> "Batch":
        """The batch with just these columns, each under its new name."""
        place_of = {name: place for place, name in enumerate(self.number_names)}
        texts = {name: self.texts[source] for name, source in sources.items() if source in self.texts}
        names = tuple(name for name in sources if name not in texts)
        places = [place_of[sources[name]] for name in names]
        numbers = self.numbers if places == list(place_of.values()) else self.numbers.take(places, axis=1)
        return replace(self, numbers=numbers, number_names=names, texts=texts)

    def place(self, row: int | np.integer, column: str) -> Place:
        return Place(f"{self.origin}, {self.unit} {self.lines[row]}", column, self.is_a_frame)

    def cells_of(self, name: str, as_text: bool) -> list[Cell]:
        """A column as one plain value for each row."""
        if as_text or name in self.texts:
            return self.as_texts(name).as_list()
        return self.numbers[:, self.number_names.index(name)].tolist()

    def as_texts(self, name: str) -> Texts:
        if name in self.texts:
            return self.texts[name]
        return Texts.of_numbers(self.numbers[:, self.number_names.index(name)])

    def as_numbers(self, names: tuple[str, ...]) -> Floats:
        """These columns as an array, with NaN for all that is not a number. It may be the batch's own array."""
        if names == self.number_names:
            return self.numbers
        values = np.empty((len(self), len(names)))
        place_of = {name: place for place, name in enumerate(self.number_names)}
        held = [column for column, name in enumerate(names) if name in place_of]
        values[:, held] = self.numbers[:, [place_of[names[column]] for column in held]]
        for column, name in enumerate(names):
            if name not in place_of:
                values[:, column] = self.texts[name].by_row(self.texts[name].numbers, np.nan)
        return values

    def refuse_infinity(self, values: Floats, names: Sequence[str]) -> None:
        if np.isinf(values).any():
            row, column = np.argwhere(np.isinf(values))[0]
            raise InputError(f"{self.place(row, names[column])}: the value is infinite, or too large to hold.")


def tidy_name(key: object) -> str:
    return " ".join(str(key).split())


def check_column_count(count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(f"The table has {count:,} columns; the limit is {MAX_COLUMNS:,}. LIBSVM files can be wider.")


def distinct_names(names: Sequence[str]) -> list[str]:
    check_column_count(len(names))
    taken: dict[str, None] = {}
    for position, given in enumerate(names, 1):
        name = tidy_name(given) or f"column {position}"
        while name in taken:
            name = f"{name} ({position})"
        taken[name] = None
    return list(taken)
