"""The ways to write a missing value."""

from collections.abc import Iterable

MISSING = ("", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>")


def missing_marks(more: Iterable[str], exact_text: bool) -> tuple[str, ...]:
    return *(MISSING[:1] if exact_text else MISSING), *more
