"""Working out a delimited file's layout from its first lines."""

import re
from collections import Counter
from dataclasses import dataclass

import polars as pl

from novikoff.encoding.cells import distinct_names, numbers_in
from novikoff.encoding.gaps import MISSING
from novikoff.encoding.spellings import spelling
from novikoff.errors import InputError
from novikoff.reading.source import Options

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
COMMENT = r"^\s*(?:#|%|//)"
SHEET_ERROR = r"^\s*#(?:N/A|[A-Z]+(?:/0)?[!?])"  # such as #DIV/0!, which is a cell and no comment
_QUOTED = r'"(?:[^"]|"")*"'
_NUMBER = r"[+-]?\d[\d.]*(?:[eE][+-]?\d+)?"
_GLUED = re.compile(rf"(?:^|\s){_NUMBER}\s+{_NUMBER}(?:\s|$)|\d[;|\t]|[;|\t][-\d]")
_GROUPED = re.compile(r"[+-]?[$€£¥]?[1-9]\d{0,2}(,\d{3})+")


@dataclass(frozen=True)
class Layout:
    separator: str  # a space stands for any run of spaces and tabs
    decimal: str
    names: list[str]
    has_header: bool
    first_line: int  # of the data, from 1
    passed_over: int  # title and comment lines above it
    numeric: list[bool]
    padded: int  # fields in a line, counting the empty ones that trailing separators make


def split(text: str, separator: str) -> pl.DataFrame:
    """The records of some lines: each one's `record` text, untrimmed `fields`, and `line` from 0."""
    gap = r" \t" if separator == " " else re.escape(separator).replace("\\\t", r"\t")
    block = pl.Series("record", [text])
    if '"' in text:  # a quoted field may hold separators and line ends
        field = rf"(?: *{_QUOTED} *|[^{gap}\n]*)"
        records = block.str.extract_all(rf"{field}(?:[{gap}]{field})*\n")[0].str.strip_suffix("\n")
        spans = records.str.count_matches("\n", literal=True) + 1
        lines = spans.cum_sum() - spans
    else:
        records = block.str.split("\n")[0][:-1]
        lines = pl.int_range(len(records), eager=True)
    if separator == " ":
        fields = records.str.extract_all(rf"{_QUOTED}|\S+")
    elif '"' in text:
        fields = (
            (records + separator)
            .str.extract_all(rf"{field}[{gap}]")
            .list.eval(pl.element().str.strip_suffix(separator))
        )
    else:
        fields = records.str.split(separator)
    return pl.DataFrame({"record": records, "fields": fields, "line": lines.cast(pl.Int64)})


def unquoted(cells: pl.Series) -> pl.Series:
    cells = cells.str.strip_chars()
    inner = cells.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"', literal=True)
    return inner.zip_with(cells.str.contains(f"^{_QUOTED}$"), cells)


def _rows(text: str, separator: str) -> dict[int, list[str]]:
    """The lines that are not blank, by number from 0."""
    table = split(text, separator)
    cells = iter(unquoted(table["fields"].explode().drop_nulls()).str.strip_chars())
    rows = {
        line: [next(cells) for _ in range(size)]
        for line, size in zip(table["line"], table["fields"].list.len(), strict=True)
    }
    return {line: row for line, row in rows.items() if any(row)}


def _used(row: list[str]) -> int:
    return max(position for position, cell in enumerate(row, 1) if cell)


def _is_comment(row: list[str]) -> bool:
    return re.match(COMMENT, row[0]) is not None and not re.match(SHEET_ERROR, row[0])


def _body(rows: dict[int, list[str]]) -> list[list[str]]:
    return [row for row in rows.values() if not _is_comment(row)] or list(rows.values())


def _usual_size(rows: list[list[str]]) -> int:
    """Later rows count a little more, as titles come first."""
    votes: Counter[int] = Counter()
    for position, row in enumerate(rows):
        votes[len(row)] += len(rows) + position
    return votes.most_common(1)[0][0]


def _choose_separator(text: str) -> tuple[str, dict[int, list[str]]]:
    def merit(separator: str) -> tuple[float, ...]:
        rows = _body(tried[separator]) or [["?"]]
        rows = rows[len(rows) // 4 :]
        size = _usual_size(rows)
        usual = [row for row in rows if len(row) == size or (len(row) > 1 and _used(row) <= size < len(row))]
        cells = [cell for row in usual[:20] for cell in row[:50]]
        sound = len(usual) / len(rows) * (1 - sum(_GLUED.search(cell) is not None for cell in cells) / len(cells) / 2)
        # In 1,5 2,5 the commas are decimal, and in 1, 2 the spaces are padding.
        padding = separator == " " and any(cell[-1:] in ",;|" for cell in cells)
        return size > 1 and not padding and len(usual) > len(rows) / 3, round(sound, 2), size == 1

    tried = {separator: _rows(text, separator) for separator in SEPARATORS if separator in text or separator == ","}
    if "\t" in text and " " in text:
        tried[" "] = _rows(text, " ")
    separator = max(tried, key=merit)
    return separator, tried[separator]


def _choose_decimal(rows: list[list[str]], name: str) -> str:
    cells = [
        cell
        for row in rows
        for cell in row
        if re.fullmatch(r"[-+−$€£¥\s]*\d[\d.,'’\s]*([eE][+-]?\d+)?[%$€£¥\s]*", cell)
    ]
    commas = [cell for cell in cells if re.search(r",\d+([eE][+-]?\d+)?\D*$", cell)]
    points = [cell for cell in cells if re.search(r"\.\d+([eE][+-]?\d+)?\D*$", cell)]
    sure_commas = sum(not _GROUPED.fullmatch(cell.rstrip("%$€£¥ ")) for cell in commas)
    sure_points = sum(not re.fullmatch(r"[+-]?[1-9]\d{0,2}(\.\d{3})+", cell) for cell in points)
    if sure_commas > sure_points:
        return ","
    if commas and not sure_points and all(cell.count(",") == 1 for cell in commas):
        raise InputError(
            f"{name}: {commas[0]!r} could have a decimal comma or a thousands comma. "
            "Say which mark is the decimal one with --decimal , or --decimal ."
        )
    return "."


def sniff(text: str, name: str, options: Options) -> Layout:
    separator, rows = (
        (options.separator, _rows(text, options.separator)) if options.separator else _choose_separator(text)
    )
    if not rows:
        raise InputError(f"{name} is empty.")
    padded = _usual_size(_body(rows))
    usual = [row for row in _body(rows) if len(row) == padded]
    width = max(map(_used, usual))
    decimal = options.decimal or _choose_decimal(usual, name)

    distinct = pl.Series(list({cell for row in rows.values() for cell in row}), dtype=pl.String)
    numbers = set(distinct.filter(numbers_in(distinct, decimal).is_not_null())) - set(MISSING)
    absent = set(options.marks)
    below = usual[max(1, len(usual) // 4) :] or usual
    columns = [[row[position] for row in below if row[position] not in absent] for position in range(width)]
    numeric = [2 * sum(cell in numbers for cell in column) > len(column) for column in columns]

    def words_over_numbers(row: list[str]) -> int:
        return sum(
            wanted and cell not in numbers and cell not in absent for cell, wanted in zip(row, numeric, strict=False)
        )

    def is_title(row: list[str]) -> bool:
        if _is_comment(row) and (separator == " " or len(row) != padded or sum(map(bool, row)) == 1):
            return True
        filled = [cell for cell in row if cell]
        if 2 * sum(cell in numbers for cell in filled) >= len(filled):
            return False  # a ragged row of data must be reported, not passed over
        fits = len(row) >= width and (_used(row) <= width or len(row) == padded)
        return not fits or (len(filled) == 1 < width - 1)

    # Above the data, titles come first. Of several lines of words that fit the table, the last is its header.
    lines = list(rows)
    start = next((place for place, line in enumerate(lines) if not is_title(rows[line])), 0)
    for place in range(start + 1, min(len(lines) - 1, 30) * any(numeric)):
        all_words = words_over_numbers(rows[lines[place]]) == sum(numeric) and not is_title(rows[lines[place]])
        if all_words and all(is_title(rows[line]) or words_over_numbers(rows[line]) for line in lines[:place]):
            start = place
    first, rest = rows[lines[start]], [rows[line] for line in lines[start + 1 :] if len(rows[line]) >= width]
    has_header = options.header
    if has_header is None:
        known = {name.casefold() for name in options.known_names}
        named = len(known & {cell.casefold() for cell in first})
        has_header = 2 * named >= min(len(known), len(first)) > 0
        has_header = has_header or _is_header(first[:width], rest, numeric, words_over_numbers(first), options)
    if has_header is None:
        raise InputError(
            f"{name}, line {options.skip_lines + lines[start] + 1}: {separator.join(first)[:80]!r} could be column "
            "names or a row with a mistyped number. Fix the cell, or say which with --header or --no-header."
        )

    names = [""] * width
    if has_header:
        names = [first[0].removeprefix("#"), *first[1:], *names][: max(width, _used(first))]
    elif start and len(above := rows[lines[start - 1]]) == width - 1 and first[0] == "1" and not _is_comment(above):
        names, has_header, start = ["", *above], True, start - 1  # R leaves its column of row names unnamed
    numeric += [False] * (len(names) - width)
    first_line = options.skip_lines + lines[start] + 1
    if has_header:
        first_line += 1 + sum(cell.count("\n") for cell in rows[lines[start]])
    return Layout(
        separator, decimal, distinct_names(names), has_header, first_line, start, numeric, max(padded, len(names))
    )


def _is_header(
    first: list[str], rest: list[list[str]], numeric: list[bool], words: int, options: Options
) -> bool | None:
    """None if it could be either."""
    has_model = bool(options.known_names)
    if not rest:
        return not has_model and not any(re.fullmatch(_NUMBER, cell) for cell in first)
    novel = [
        cell not in MISSING and spelling(cell) not in {spelling(row[place]) for row in rest}
        for place, cell in enumerate(first)
    ]
    if not any(numeric):
        if has_model:  # a row would share some category with the training rows
            return len(first) > 1 and all(novel) and not options.known_values & set(map(spelling, first))
        return 2 * sum(novel) > len(novel)
    if words:
        counted = [cell for cell, wanted in zip(first, numeric, strict=False) if wanted and cell.isdigit()]
        named = words + first.count("") + (len(counted) if _counts_up(counted) else 0)
        typo = (
            words == 1 and len(first) > 1 and not all(novel[place] for place in range(len(first)) if not numeric[place])
        )
        return True if 3 * named > 2 * sum(numeric) and not typo else None
    # Columns named 0, 1, 2, as pandas writes them, show in the label that never comes again.
    digits = [cell for cell, wanted in zip(first, numeric, strict=False) if wanted and cell]
    labels = [place for place in range(len(first)) if 2 < 2 * len({row[place] for row in rest}) <= len(rest)]
    return _counts_up(digits) and bool(labels) and novel[labels[-1]]


def _counts_up(cells: list[str]) -> bool:
    return (
        len(cells) > 1
        and all(map(str.isdecimal, cells))
        and cells == [str(int(cells[0][:9]) + step) for step in range(len(cells))]
    )
