"""Numbers, labels and tables as people read them. Users' text stays text in every medium."""

import html
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

TextTable = tuple[list[str], list[list[Any]]]  # a header and rows

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[=+\-@](?![\d.]*(e[+-]?\d+)?$)")


def number(value: float, digits: int = 8, beside: float = 0.0) -> str:
    """A number as text. One that is only a rounding error `beside` others of that size shows as 0."""
    if abs(value) < 1e-13 * beside:
        return "0"
    return f"{value + 0.0:.{digits}g}"


def vector(values: Sequence[float] | Any, digits: int = 8, most: int = 12, beside: float = 0.0) -> str:
    shown = ", ".join(number(value, digits, beside) for value in values[:most])
    return f"({shown}, ... {len(values):,} in all)" if len(values) > most else f"({shown})"


def percent(share: Any) -> str:
    return f"{100 * share:.{4 if share < 0.9999 else 7}g}%"


def count(amount: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{amount:,} {noun}{'' if amount == 1 else plural}"


def listing(items: Iterable[Any], most: int = 8) -> str:
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def shortened(value: Any, width: int) -> str:
    """The value as text, cut to `width` columns of a terminal."""
    shown = printable(value)
    if _columns_taken(shown[: width + 1]) <= width:
        return shown
    shown = shown[: width - 1]
    while _columns_taken(shown) >= width:
        shown = shown[:-1]
    return shown + "…"


def printable(value: Any) -> str:
    """Spell out the control characters that a terminal would obey."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(value))


def json_safe(line: str) -> str:
    """A line of JSON with the control characters that a terminal would obey escaped."""
    return (
        line if line.isascii() and "\x7f" not in line else _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", line)
    )


def inert(value: Any) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    text = printable(value)
    return f"'{text}" if _FORMULA.match(text) else text


def _columns_taken(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def table(header: Sequence[Any], body: Iterable[Sequence[Any]]) -> str:
    rows = [[printable(cell) for cell in row] for row in (header, *body)]
    widths = [max(map(_columns_taken, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(" " * (width - _columns_taken(cell)) + cell for cell, width in zip(row, widths, strict=True))
        for row in rows
    )


def html_table(header: Sequence[Any], body: Iterable[Sequence[Any]]) -> str:
    def row(cells: Sequence[Any], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    # The classes stop a notebook from typesetting text between dollar signs.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><thead>{row(header, "th")}</thead>'
        f"<tbody>{''.join(row(cells, 'td') for cells in body)}</tbody></table>"
    )


def markdown_table(header: Sequence[Any], body: Iterable[Sequence[Any]]) -> str:
    """A Markdown table of figures and fixed names. Nothing is escaped."""
    rows = header, ["---:"] * len(header), *body
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in rows)


def fields(pairs: Iterable[Sequence[Any]]) -> str:
    """Names and values, one pair a line."""
    rows = [(printable(name), printable(value)) for name, value in pairs]
    width = max(_columns_taken(name) for name, _ in rows)
    return "\n".join(f"{name}{' ' * (width - _columns_taken(name))}  {value}" for name, value in rows)
