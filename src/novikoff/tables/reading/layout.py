"""Working out a delimited file's layout from its first lines. Each step answers one question."""

import re
from collections import Counter
from dataclasses import dataclass

from novikoff.base.errors import InputError, Option
from novikoff.tables.encoding.cells import MAX_COLUMNS, check_column_count, distinct_names
from novikoff.tables.reading import headers
from novikoff.tables.reading.fields import WHOLE_LINES, is_comment, rows_of, squeezed
from novikoff.tables.reading.headers import Row, Shape, used_cells
from novikoff.tables.reading.options import Known, Options

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_NUMBER = r"[+-]?\d[\d.]*(?:[eE][+-]?\d+)?"
_GLUED = re.compile(rf"(?:^|\s){_NUMBER}\s+{_NUMBER}(?:\s|$)|\d[;|\t]|[;|\t][-\d]")
_NUMBER_LIKE = re.compile(r"[-+−$€£¥\s]*\d[\d.,'’\s]*([eE][+-]?\d+)?[%$€£¥\s]*")
_MOST_CELLS = 5000  # that a step needs to look at

Rows = dict[int, Row]


@dataclass(frozen=True)
class Layout:
    separator: str  # a space stands for any run of spaces and tabs
    decimal: str
    names: list[str]
    has_header: bool
    first_line: int  # of the data, from 1
    passed_over: int  # title and comment lines above it
    numeric: list[bool]
    fields: int  # in a line, counting the empty ones that trailing separators make
    is_aligned: bool = False  # some cells have several tabs between them


def sniff(sample: str, lines_above: int, name: str, options: Options) -> Layout:
    _refuse_too_many_columns(sample)
    separator, rows = _separator(sample, options)
    if not rows:
        raise InputError(f"{name} is empty.")
    is_aligned = separator == "\t" and _tabs_only_align(rows)
    if is_aligned:
        rows = rows_of(squeezed(sample.encode(), separator).decode(), separator)
    fields = _usual_size(_body(rows))
    usual = [row for row in _body(rows) if len(row) == fields]
    decimal = options.decimal or decimal_mark([cell for row in usual for cell in row], name)
    shape = Shape.of(usual, list(rows.values()), separator, decimal, options.marks)

    lines = list(rows)
    start = headers.first_table_row(shape, list(rows.values()))
    place = f"{name}, line {lines_above + lines[start] + 1}"
    header, start = headers.header_of(shape, list(rows.values()), start, options, place)
    names = [""] * shape.width if header is None else header
    first_line = lines_above + lines[start] + 1
    if header is not None:
        first_line += 1 + sum(cell.count("\n") for cell in rows[lines[start]])
    numeric = shape.numeric + [False] * (len(names) - shape.width)
    fields = max(fields, len(names))
    return Layout(
        separator, decimal, distinct_names(names), header is not None, first_line, start, numeric, fields, is_aligned
    )


def _refuse_too_many_columns(sample: str) -> None:
    """Before any time goes on splitting them."""
    if len(sample) > MAX_COLUMNS:
        line = sample.rstrip().rpartition("\n")[2]
        marks = max(line.count(separator) for separator in ",;\t|")
        if '"' not in line:
            check_column_count(marks + 1 if marks else len(line.split()))


def _body(rows: Rows) -> list[Row]:
    return [row for row in rows.values() if not is_comment(row)] or list(rows.values())


def _usual_size(rows: list[Row]) -> int:
    """Later rows count a little more, as titles come first."""
    votes: Counter[int] = Counter()
    for position, row in enumerate(rows):
        votes[len(row)] += len(rows) + position
    return votes.most_common(1)[0][0]


def _separator(sample: str, options: Options) -> tuple[str, Rows]:
    """Which character stands between the cells?"""
    if options.separator:
        return options.separator, rows_of(sample, options.separator)
    tried = {mark: rows_of(sample, mark) for mark in SEPARATORS if mark in sample or mark == ","}
    merits = {mark: _merit(_body(rows), mark) for mark, rows in tried.items()}
    if options.known is not None:
        fitting = [mark for mark, rows in tried.items() if rows and _fits_model(_body(rows), options.known)]
        if not fitting and len(options.known.encoding.text_columns) == len(options.known.encoding.columns) == 1:
            return WHOLE_LINES, rows_of(sample, WHOLE_LINES)
        merits = {mark: merits[mark] for mark in fitting} or merits
    separator = max(merits, key=merits.__getitem__)
    return separator, tried[separator]


def _merit(body: list[Row], separator: str) -> tuple[bool, float, bool]:
    """Whether the separator makes a table, how even and sound its rows are, and whether it leaves them whole."""
    rows = body[len(body) // 4 :] or [["?"]]
    size = _usual_size(rows)
    usual = [row for row in rows if len(row) == size or (len(row) > 1 and used_cells(row) <= size < len(row))]
    cells = [cell for row in usual[:20] for cell in row[:50]]
    glued_share = sum(_GLUED.search(cell) is not None for cell in cells) / len(cells)
    soundness = len(usual) / len(rows) * (1 - glued_share / 2)
    # In 1,5 2,5 the commas are decimal, and in 1, 2 the spaces are padding.
    is_padding = separator == " " and any(cell.endswith((",", ";", "|")) for cell in cells)
    makes_a_table = size > 1 and not is_padding and len(usual) > len(rows) / 3
    return makes_a_table, round(soundness, 2), size == 1


def _fits_model(body: list[Row], known: Known) -> bool:
    """Whether the rows, so split, have the model's column names, or as many cells as it needs."""
    encoding = known.encoding
    needed = {column.name.casefold() for column in encoding.columns}
    size = _usual_size(body)
    usual = [row for row in body if len(row) == size]
    if any(needed <= {" ".join(cell.casefold().split()) for cell in row} for row in body[:30]):
        return size > 1 and 2 * len(usual) > len(body)
    if len(needed) > 1 or not encoding.text_columns:
        return size in map(len, encoding.widths())
    # A lone column of text may hold any separator, so only the labels beside it can show one.
    if size != len(encoding.names) or size == 1:
        return False
    place = encoding.names.index(encoding.label) if encoding.label else -1
    return 2 * sum(not row[place] or known.classes.number(row[place]) >= 0 for row in usual) > len(body)


def _tabs_only_align(rows: Rows) -> bool:
    """Do the rows differ in length, but not in their number of filled cells?"""
    body = [row for row in _body(rows) if sum(map(bool, row)) > 1]
    differ = len({used_cells(row) for row in body}) > 1 and len(set(map(len, body))) > 1
    return differ and len({sum(map(bool, row)) for row in body}) == 1


def decimal_mark(cells: list[str], name: str) -> str:
    """Is it a point or a comma?"""
    with_commas = [cell for cell in cells if "," in cell][:_MOST_CELLS]
    commas = [cell for cell in with_commas if _ends_in_fraction(cell, ",")]
    if not commas:
        return "."
    points = [cell for cell in cells if "." in cell and _ends_in_fraction(cell, ".")]
    sure_commas = sum(not _could_be_thousands(cell, ",") for cell in commas)
    sure_points = sum(not _could_be_thousands(cell, ".") for cell in points[:_MOST_CELLS])
    if sure_commas > sure_points:
        return ","
    if not sure_points and all(cell.count(",") == 1 for cell in commas):
        raise InputError(
            f"{name}: {commas[0]!r} could have a decimal comma or a thousands comma. "
            "Say which mark is the decimal one: ",
            Option("decimal", ","),
            " or ",
            Option("decimal", "."),
        )
    return "."


def _ends_in_fraction(cell: str, mark: str) -> bool:
    return bool(_NUMBER_LIKE.fullmatch(cell) and re.search(rf"[{mark}]\d+([eE][+-]?\d+)?\D*$", cell))


def _could_be_thousands(cell: str, mark: str) -> bool:
    return re.fullmatch(rf"[+-]?[$€£¥]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+[%$€£¥ ]*", cell) is not None
