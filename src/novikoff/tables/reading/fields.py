"""Cutting lines of delimited text into fields."""

import re

import numpy as np
import polars as pl

WHOLE_LINES = "\x1f"  # a separator that no text holds
COMMENT = r"^\s*(?:#|%|//)"
SHEET_ERROR = r"^\s*#(?:N/A|[A-Z_]+(?:/0)?[!?]|GETTING_DATA)"  # such as #DIV/0!, which is a cell and no comment
_QUOTED = r'"(?:[^"]|"")*"'


def split(text: str, separator: str) -> pl.DataFrame:
    """The records that are not empty: each one's `record` text, untrimmed `fields`, and `line` from 0.

    A space for a separator stands for any run of spaces and tabs.
    """
    gap = r" \t" if separator == " " else rf"\x{ord(separator):02x}"
    field = rf"(?: *{_QUOTED} *|[^{gap}\n]*)"
    block = pl.Series("record", [text])
    has_quotes = '"' in text
    if has_quotes:  # a quoted field may hold separators and line ends
        records = block.str.extract_all(rf"{field}(?:[{gap}]{field})*\n")[0].str.strip_suffix("\n")
        spans = records.str.count_matches("\n", literal=True) + 1
        lines = spans.cum_sum() - spans
    else:
        records = block.str.split("\n")[0][:-1]
        lines = pl.int_range(len(records), eager=True)
    is_filled = records != ""
    records = records.filter(is_filled)
    if separator == " ":
        fields = records.str.extract_all(rf"{_QUOTED}|\S+")
    elif has_quotes:
        with_separators = (records + separator).str.extract_all(rf"{field}[{gap}]")
        fields = with_separators.list.eval(pl.element().str.strip_suffix(separator))
    else:
        fields = records.str.split(separator)
    return pl.DataFrame({"record": records, "fields": fields, "line": lines.filter(is_filled).cast(pl.Int64)})


def unquoted(cells: pl.Series) -> pl.Series:
    cells = cells.str.strip_chars()
    inner = cells.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"', literal=True)
    return inner.zip_with(cells.str.contains(f"^{_QUOTED}$"), cells).str.strip_chars()


def rows_of(text: str, separator: str) -> dict[int, list[str]]:
    """The cells of the lines that are not blank, by number from 0."""
    table = split(text, separator)
    sizes = table["fields"].list.len()
    cells = unquoted(table["fields"].filter(sizes > 0).explode()).to_list()
    ends = sizes.cum_sum().to_list()
    rows = {line: cells[end - size : end] for line, size, end in zip(table["line"], sizes, ends, strict=True)}
    return {line: row for line, row in rows.items() if any(row)}


def is_comment(row: list[str]) -> bool:
    return re.match(COMMENT, row[0]) is not None and not re.match(SHEET_ERROR, row[0])


def squeezed(data: bytes, separator: str) -> bytes:
    """With each run of separators as one, and none at the start or end of a line."""
    codes = np.frombuffer(data.replace(b"\t", b" ") if separator == " " else data, np.uint8)
    is_gap = codes == ord(separator)
    ends_its_run = np.ones(len(codes), bool)
    np.logical_not(is_gap[:-1] & is_gap[1:], out=ends_its_run[:-1])
    single = codes[ends_its_run].tobytes()
    gap = separator.encode()
    return single.replace(b"\n" + gap, b"\n").replace(gap + b"\n", b"\n").removeprefix(gap)
