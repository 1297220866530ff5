"""A delimited file's layout, worked out from its first lines."""

import re
from dataclasses import dataclass

from novikoff.base.errors import InputError, Option
from novikoff.loops.cells import Dialect
from novikoff.model.cells.batch import MAX_COLUMNS, check_column_count, distinct_names
from novikoff.model.cells.numerals import decimal_evidence
from novikoff.reading.headers import FirstRecords, the_reading, used_cells
from novikoff.reading.options import Options
from novikoff.reading.profiles import Profile, is_a_common_name, numbers_by_cell
from novikoff.reading.separators import body_of, separator_of, tabs_only_align, usual_size
from novikoff.reading.splitting import WHOLE_LINES, Cells, dialect_of, lines_of

_FIRST_LINES = re.compile(r"(?:\s*.*){500}")  # and any blank ones among them
_ROWS_TO_BE_SURE = 12


@dataclass(frozen=True)
class TableLayout:
    separator: str  # a space stands for any run of spaces and tabs
    decimal: str | None  # None if it is left to the cells
    names: list[str]
    has_header: bool
    first_line: int  # of the rows, from 1
    passed_over: int  # titles, comments and units above them
    numeric: list[bool]
    fields: int  # in a line, counting the empty ones that trailing separators make
    profile: Profile | None = None  # of the first rows
    is_aligned: bool = False  # some cells have several tabs between them
    likely_decimal: str | None = None  # if the layout overrules the model's

    def dialect(self, decimal: str) -> Dialect:
        return dialect_of(self.separator, self.is_aligned, decimal, keeps_blank_lines=self.separator == WHOLE_LINES)


def sniff(text: str, lines_above: int, name: str, options: Options) -> TableLayout:
    _refuse_too_many_columns(text)
    separator = options.separator or separator_of(text, options.known)
    if separator == WHOLE_LINES:
        return _lines_of_text(text, lines_above, options)
    text = _FIRST_LINES.match(text).group().removesuffix("\n") + "\n"  # type: ignore[union-attr]
    lines = lines_of(text, dialect_of(separator))
    if not lines:
        raise InputError(f"{name} is empty.")
    is_aligned = separator == "\t" and tabs_only_align([line.cells for line in lines])
    if is_aligned:
        lines = lines_of(text, dialect_of(separator, in_runs=True))
    body = body_of([line.cells for line in lines])
    fields = usual_size(body)
    usual = [row for row in body if len(row) == fields]
    width = max(map(used_cells, usual))
    decimal = options.decimal or decimal_evidence(cell for row in usual for cell in row)[0]
    likely_decimal = "." if separator == "," and '"' not in text else options.usual_decimal
    number_of = numbers_by_cell([line.cells for line in lines], decimal or likely_decimal)
    sample = FirstRecords(lines, width, fields, number_of, options)
    start, names, _ = the_reading(sample, name, lines_above)
    _refuse_a_longer_header(sample, start, names is not None, name, lines_above)

    above = lines[start - 1] if start else None
    first_line = 1 + lines_above + (0 if above is None else above.number + 1 + above.typed.count("\n"))
    profile = Profile(
        [line.cells for line in lines[start:] if sample.is_whole(line.cells)], width, number_of, options.marks
    )
    given = [*(names or ()), *[""] * width][: max(width, used_cells(names or []))]
    numeric = [column.is_numeric for column in profile.columns] + [False] * (len(given) - width)
    has_header = names is not None
    return TableLayout(
        separator,
        options.decimal,
        distinct_names(given),
        has_header,
        first_line,
        passed_over=start - has_header,
        numeric=numeric,
        fields=max(fields, len(given)),
        profile=profile,
        is_aligned=is_aligned,
        likely_decimal=likely_decimal,
    )


def _lines_of_text(text: str, lines_above: int, options: Options) -> TableLayout:
    """The layout for a model of one column of text: each line is a row, a blank one too."""
    assert options.known is not None
    first = lines_of(text.partition("\n")[0] + "\n", dialect_of(WHOLE_LINES))
    names = first[0].cells if first else [""]
    has_header = options.known.is_header(names) if options.header is None else options.header
    first_line = lines_above + 2 if has_header else options.skip_lines + 1
    names = distinct_names(names if has_header else [""])
    return TableLayout(WHOLE_LINES, options.decimal, names, has_header, first_line, 0, [False], 1)


def _refuse_too_many_columns(sample: str) -> None:
    """Refuse a file with too many columns, before any time is spent on splitting them."""
    if len(sample) > MAX_COLUMNS:
        line = sample.rstrip().rpartition("\n")[2]
        marks = max(line.count(separator) for separator in ",;\t|")
        if '"' not in line:
            check_column_count(marks + 1 if marks else len(line.split()))


def _refuse_a_longer_header(sample: FirstRecords, start: int, has_header: bool, name: str, lines_above: int) -> None:
    """Refuse a header that is longer than the rows. Skipping it as a title would hide that they lack a column."""
    if has_header or not start or sample.options.header is False:
        return
    line = sample.lines[start - 1]
    count = used_cells(line.cells)
    if count > sample.width and " " in line.typed.strip() and sample.options.separator in (None, " "):
        return
    if count > sample.width and all(cell.isidentifier() for cell in line.cells[:count]):
        number = lines_above + line.number + 1
        problem = f"{name}, line {number} names {count} columns, but the rows below it have {sample.width}."
        raise InputError(f"{problem} Fix it, or pass over it with ", Option("skip_lines", number))


def is_sure(layout: TableLayout, options: Options) -> bool:
    """Whether more lines of a pipe would leave this layout as it is."""
    profile = layout.profile
    if profile is None or profile.rows >= _ROWS_TO_BE_SURE:
        return True
    if not profile.rows:
        return False
    if options.known is not None:
        return True
    if options.label is None and profile.columns[-1].is_prose:
        return False  # the label may be another column
    if options.header is not None:
        return len(layout.names) > 1
    if layout.has_header:
        return any(layout.numeric) or any(map(is_a_common_name, layout.names))
    first: Cells = [column.cells[0] for column in profile.columns if column.cells]
    numbers = profile.numbers_of(first)
    could_be_names = numbers == sorted(set(numbers)) and all(number.is_integer() for number in numbers)
    return bool(numbers) and (profile.rows > 2 or (len(numbers) >= max(len(first) - 1, 2) and not could_be_names))
