"""Which character stands between the cells."""

import math
import re
from collections import Counter

from novikoff.model.cells.matching import name_key
from novikoff.model.cells.numerals import measurement_in
from novikoff.reading.headers import used_cells
from novikoff.reading.options import Known
from novikoff.reading.splitting import WHOLE_LINES, Cells, dialect_of, is_comment, lines_of

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}  # the likeliest first
_NUMBER = r"[+-]?\d[\d.]*(?:[eE][+-]?\d+)?"
_NUMBERS_APART = re.compile(rf"(?:^|\s){_NUMBER}\s+{_NUMBER}(?:\s|$)|^\d+\s+\w+$")
_MARK = re.compile(r"[\t;|,]")
_MOST_LINES = 150
_ROWS_TO_SHOW_LABELS = 3
_NEARLY_AS_EVEN = 0.15


def separator_of(sample: str, known: Known | None) -> str:
    """The separator that makes an even table and leaves the fewest cells with another separator in them."""
    head = "\n".join(sample.split("\n", _MOST_LINES)[:_MOST_LINES]).rstrip("\n") + "\n"
    tried = {
        mark: body_of([line.cells for line in lines_of(head, dialect_of(mark))]) for mark in SEPARATORS if mark in head
    }
    tried = {mark: rows for mark, rows in tried.items() if rows}
    if known is not None:
        fitting = {mark: rows for mark, rows in tried.items() if _fits_model(head, rows, mark, known)}
        fitting = fitting or {mark: rows for mark, rows in tried.items() if _names_only_its_columns(head, mark, known)}
        is_a_bare_table = " " not in head and any(len(rows) > 1 and _evenness(rows) == 1 for rows in tried.values())
        is_a_bare_table &= not any(map(known.has_value, head.splitlines()))
        if not fitting and not is_a_bare_table and len(known.encoding.text_columns) == len(known.encoding.columns) == 1:
            return WHOLE_LINES
        if not fitting and len(known.encoding.columns) == 1 and " " not in head.strip():
            return "\t"  # a lone column of numbers, whose commas are no separators
        tried = fitting or tried
    evenness = {mark: _evenness(rows[len(rows) // 4 :]) for mark, rows in tried.items()}
    best = max(evenness.values(), default=0.0)
    if best <= 1 / 3:
        return next((mark for mark, rows in tried.items() if known and _fits_model(head, rows, mark, known)), ",")
    even = [mark for mark in tried if evenness[mark] >= best - _NEARLY_AS_EVEN]
    return min(even, key=lambda mark: (_glued_cells(tried[mark]), -_evenness(tried[mark]) if mark != " " else 0))


def _names_only_its_columns(head: str, mark: str, known: Known) -> bool:
    """Whether the header names only the model's columns. It may name no feature, as in a file of ids and labels."""
    first = lines_of(head, dialect_of(mark))[0].cells
    return len(first) > 1 and set(map(name_key, first)) <= set(map(name_key, known.encoding.names))


def body_of(rows: list[Cells]) -> list[Cells]:
    return [row for row in rows if not is_comment(row[0])] or rows


def usual_size(rows: list[Cells]) -> int:
    """The commonest number of cells in a row. Later rows count a little more, as titles come first."""
    votes: Counter[int] = Counter()
    for position, row in enumerate(rows):
        votes[len(row)] += len(rows) + position
    return votes.most_common(1)[0][0]


def _evenness(rows: list[Cells]) -> float:
    """The share of the rows that have the usual number of cells, if that makes a table."""
    size = usual_size(rows)
    if size == 1:
        return 0.0
    in_runs = len({sum(map(bool, row)) for row in rows}) == 1 < sum(map(bool, rows[0]))
    return (
        1.0 if in_runs else sum(len(row) == size or 1 < used_cells(row) <= size < len(row) for row in rows) / len(rows)
    )


def _glued_cells(rows: list[Cells]) -> int:
    """How many cells of a usual row hold a separator. The commas of 1,5 and of a sentence do not count."""
    rows = rows[len(rows) // 4 :][:20]
    cells = [cell for row in rows for cell in row[:50] if ", " not in cell]
    marked = [cell for cell in cells if _MARK.search(cell)]
    glued = sum(math.isnan(measurement_in(cell, ".")) for cell in marked)
    return round((glued + sum(_NUMBERS_APART.search(cell) is not None for cell in cells)) / len(rows))


def _fits_model(head: str, rows: list[Cells], mark: str, known: Known) -> bool:
    """Whether the rows, so split, have the model's column names, or as many cells as it needs."""
    encoding = known.encoding
    size = usual_size(rows)
    usual = [row for row in rows if len(row) == size]
    if any(known.has_all_names(row) for row in rows[:30]):
        return size > 1 and (2 * len(usual) > len(rows) or known.has_all_names(usual[0]))
    if len(encoding.columns) != 1:
        return size in map(len, encoding.widths())
    if not encoding.text_columns:
        are_lone_numbers = all(math.isfinite(measurement_in(mark.join(row), ".")) for row in usual)
        return size in map(len, encoding.widths()) and (not are_lone_numbers or _has_labels(usual, rows, known))
    could_be_prose = mark == " " or (mark == "," and all(", " in line and line[0] != '"' for line in head.splitlines()))
    if could_be_prose and len(rows) < _ROWS_TO_SHOW_LABELS:  # a text may end in the name of a class
        return False
    return size == len(encoding.names) > 1 and _has_labels(usual, rows, known)


def _has_labels(usual: list[Cells], rows: list[Cells], known: Known) -> bool:
    """Whether most rows, so split, have a known label. Only that can show the separator beside a lone column."""
    encoding = known.encoding
    if len(usual[0]) != len(encoding.names):
        return True
    place = encoding.names.index(encoding.label) if encoding.label else -1
    return 2 * sum(not row[place] or known.classes.number(row[place]) >= 0 for row in usual) > len(rows)


def tabs_only_align(rows: list[Cells]) -> bool:
    """Whether the rows differ in length, but not in their number of filled cells."""
    body = [row for row in body_of(rows) if sum(map(bool, row)) > 1]
    differ = len({used_cells(row) for row in body}) > 1 and len(set(map(len, body))) > 1
    return differ and len({sum(map(bool, row)) for row in body}) == 1
