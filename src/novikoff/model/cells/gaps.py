"""The ways to write a missing value."""

from collections.abc import Iterable

Cell = str | float | None  # text, a number or a gap

MISSING = frozenset(("", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "<NA>"))


def missing_marks(more: Iterable[str], exact_text: bool) -> frozenset[str]:
    return frozenset(("", *more)) if exact_text else MISSING.union(more)


def na_is_a_code(values: Iterable[str]) -> bool:
    """Whether NA is a value, as it is North America or Namibia among codes such as EU and AS."""
    others = set(values) - MISSING
    codes = {value for value in others if len(value) == 2 and value.isascii() and value.isalpha() and value.isupper()}
    return bool(codes) and 2 * len(codes) >= len(others) and "YES" not in others


def is_missing(value: object) -> bool:
    """Whether the value is None, NaN, or pandas' NA or NaT. The test does not import pandas."""
    return value is None or type(value).__name__ in ("NAType", "NaTType") or value != value


def text_in(cell: Cell, decimal: str) -> str | None:
    """A cell of a column of text. A number means what it would mean if it were saved as text."""
    return cell if cell is None or isinstance(cell, str) else str(cell).replace(".", decimal)
