"""Excel workbooks. A sheet is read as the text that it would be saved as, so titles and headers are found alike."""

import io
import re
import zipfile
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from novikoff.base import text
from novikoff.base.errors import InputError
from novikoff.model.cells.numerals import numbers_in
from novikoff.reading.decimal_marks import mark_shown_by
from novikoff.reading.formats.delimited import DelimitedReader, details_of
from novikoff.reading.layout import sniff
from novikoff.reading.reader import File, Reader
from novikoff.reading.source import WORKBOOK, errors_of_damage, refuse_format

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

SIGNATURE = b"PK\x03\x04"
MAX_EMPTY_CELLS = 2**20  # between a sheet's corners, all of which the library holds in memory
_SAMPLE_LINES = 500
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d+)"[^>/]*>')
_ERROR_CELL = re.compile(rb'(<(?:\w+:)?c [^>]*?\bt=)"e"')

Grid = list[list[Any]]


def open_if_its_own(file: File) -> Reader | None:
    if not file.source.start.startswith(SIGNATURE):
        return None
    import python_calamine

    name = file.source.name
    with file.source.open() as stream:
        content = stream.read()
    damage: tuple[type[Exception], ...] = (*errors_of_damage(), ValueError, python_calamine.CalamineError)
    try:
        content = _made_safe(content, name)
        sheet, cells = _chosen_sheet(python_calamine.load_workbook(io.BytesIO(content)), file)
    except InputError:
        raise
    except damage as error:
        raise InputError(f"{name} is a damaged xlsx file: {error}") from None
    columns = [column for column in zip(*cells, strict=True) if column.count("") < len(column)]
    decimal = file.options.decimal or _decimal_mark_of(columns, file)
    lines = _as_lines(columns, decimal)
    skipped = file.options.skip_lines
    options = replace(file.options, separator="\t", decimal=".")
    layout = sniff("".join(lines[skipped:][:_SAMPLE_LINES]), skipped, name, options)
    layout = replace(layout, likely_decimal=".")  # whatever the model's mark, as these lines are our own
    description = f"sheet {sheet!r}{details_of(layout)}"
    reader = DelimitedReader(file, layout, lambda skip, _: iter(["".join(lines[skip:]) or "\n"]), description)
    reader.typed_decimal = decimal
    return reader


def _made_safe(content: bytes, name: str) -> bytes:
    """The workbook with error cells as text, which the library would lose. A far cell is refused, to spare memory."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    if WORKBOOK not in archive.namelist():
        raise refuse_format(name, "a zip archive inside another")
    changed = {}
    for member in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
            sheet = archive.read(member)
            _refuse_far_cells(sheet, name)
            if b't="e"' in sheet:
                changed[member] = _ERROR_CELL.sub(rb'\1"str"', sheet)
    if not changed:
        return content
    with zipfile.ZipFile(mended := io.BytesIO(), "w") as copy:
        for member in archive.namelist():
            copy.writestr(member, changed.get(member) or archive.read(member))
    return mended.getvalue()


def _refuse_far_cells(sheet: bytes, name: str) -> None:
    last_row = re.match(rb'row [^>]*?\br="(\d+)"', sheet[sheet.rfind(b"row ") :])
    has_few_gaps = last_row and int(last_row[1]) < 1000 + 2 * sheet.count(b"row ")
    if has_few_gaps and not re.search(rb'r="[A-Z]{3}', sheet):
        return
    cells = _FILLED_CELL.findall(sheet)
    if not cells:
        return
    rightmost = max(cells, key=lambda cell: (len(cell[0]), cell[0]))
    lowest = max(cells, key=lambda cell: int(cell[1]))
    columns = sum(26**power * (letter - ord("@")) for power, letter in enumerate(reversed(rightmost[0])))
    if columns * int(lowest[1]) > MAX_EMPTY_CELLS + 20 * len(cells):
        far = " and ".join(dict.fromkeys(b"".join(cell).decode() for cell in (rightmost, lowest)))
        raise InputError(f"{name} has a stray cell far from its table, at {far}. Clear it, and save the file again.")


def _chosen_sheet(workbook: "CalamineWorkbook", file: File) -> tuple[str, Grid]:
    """The sheet asked for, or the first visible one with a table. A cover has few rows, and none of numbers."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    choice = file.options.sheet
    if choice is not None:
        by_reference = {str(number): name for number, name in enumerate(names, 1)}
        by_reference |= {sheet.name: sheet.name for sheet in sheets}
        if str(choice) not in by_reference:
            raise InputError(f"{file.source.name} has no sheet {choice!r}. Its sheets are {text.listing(names)}.")
        names = [by_reference[str(choice)]]
    least_rows = 2 if choice is None and file.options.known is None else 1
    least_cells = 1 if file.options.known and len(file.options.known.encoding.columns) == 1 else 2
    small_tables = []
    for name in names:
        cells = _cells_of(workbook, name)
        if sum(len(row) - row.count("") >= least_cells for row in cells) >= least_rows:
            if len(cells) > 20 or sum(any(type(cell) in (int, float) for cell in row) for row in cells) > 1:
                return name, cells
            small_tables.append((name, cells))
    if not small_tables:
        raise InputError(f"No visible sheet of {file.source.name} holds a table.")
    return small_tables[0]


def _cells_of(workbook: "CalamineWorkbook", name: str) -> Grid:
    """The cells of a sheet. A cell that is merged down a column is repeated in each of its rows."""
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
    cells: Grid = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if left == right and top < len(cells) and left < len(cells[top]):
            for row in cells[top + 1 : bottom + 1]:
                row[left] = cells[top][left]
    return cells


def _as_lines(columns: list[tuple[Any, ...]], decimal: str) -> list[str]:
    typed = list({cell for column in columns for cell in column if isinstance(cell, str) and cell})
    spelled = {cell: '"' + " ".join(cell.splitlines()).replace('"', '""') + '"' for cell in typed} | {"": ""}
    # Only numbers that were typed as text can have decimal commas.
    if decimal == ",":
        numbers = zip(typed, numbers_in(typed, ",").tolist(), strict=True)
        spelled |= {cell: repr(number) for cell, number in numbers if np.isfinite(number) and re.search("[.,]", cell)}
    texts = [[spelled[cell] if type(cell) is str else _spelled(cell) for cell in column] for column in columns]
    return ["\t".join(row) + "\n" for row in zip(*texts, strict=True)]


def _decimal_mark_of(columns: list[tuple[Any, ...]], file: File) -> str:
    typed = (cell.strip() for column in columns for cell in column if type(cell) is str)
    return mark_shown_by([list(typed)], None, file.source.name, file.options) or file.options.usual_decimal


def _spelled(cell: Any) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
