"""Reading Parquet files and xlsx workbooks."""

import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from novikoff import text
from novikoff.encoding.cells import Batch, distinct_names, tidy_frame
from novikoff.errors import InputError
from novikoff.reading.base import Reader
from novikoff.reading.delimited import DelimitedReader
from novikoff.reading.source import Options, Source, refuse_format


@contextmanager
def _intact(source: Source, kind: str, *errors: type[BaseException]) -> Iterator[None]:
    errors += (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
    try:
        yield
    except errors as error:
        raise InputError(f"{source.name} is a damaged {kind} file: {str(error).partition(chr(10))[0]}") from None


class ParquetReader(Reader):
    has_header, description = True, "Parquet"

    def __init__(self, source: Source, options: Options) -> None:
        super().__init__(source.name, options)
        self._source = source
        with source.open() as file, _intact(source, "Parquet"):
            stored = [name for name in pl.read_parquet_schema(file) if not name.startswith("__index_level_")]
        self.names = distinct_names(stored)
        self._stored = dict(zip(self.names, stored, strict=True))

    def jobs(self, wanted: list[str], as_text: set[str]) -> Iterator[Callable[[], Batch]]:
        def tidy(frame: pl.DataFrame, done: int) -> Batch:
            with _intact(self._source, "Parquet"):
                return Batch(
                    tidy_frame(frame, as_text, self.options.marks), done + 1 + np.arange(frame.height), self.name
                )

        size, done = max(1, self.options.batch_bytes // (8 * len(wanted))), 0
        with self._source.open() as file, _intact(self._source, "Parquet"):
            scan = pl.scan_parquet(file.read() if self._source.zipped else file)
            places = scan.collect_schema().names()
            scan = scan.select(pl.nth(places.index(self._stored[name])).alias(name) for name in wanted)
            # Slices of several batches, as each slice decodes its row groups from their start.
            while (part := scan.slice(done, 8 * size).collect()).height:
                for frame in part.iter_slices(size):
                    yield partial(tidy, frame, done)
                    done += frame.height


def read_workbook(source: Source, options: Options) -> Reader:
    """A sheet is read as the text that it would be saved as, so titles and headers are found the same way."""
    import fastexcel

    with (
        source.open() as file,
        _intact(source, "xlsx", zipfile.BadZipFile, NotImplementedError, fastexcel.FastExcelError),
    ):
        data = file.read()
        if "xl/workbook.xml" not in zipfile.ZipFile(io.BytesIO(data)).namelist():
            raise refuse_format(source.name, "a zip archive or a document other than xlsx")
        workbook = fastexcel.read_excel(data)
        sheets = workbook.sheet_names
        if (choice := options.sheet) is not None:
            sheets = [
                name
                for number, name in enumerate(sheets, 1)
                if choice == name or (choice == str(number) and choice not in sheets)
            ]
            if not sheets:
                raise InputError(
                    f"{source.name} has no sheet {choice!r}. Its sheets are {text.listing(workbook.sheet_names)}."
                )
        found = []
        for name in sheets:
            lines, rows_with_numbers = _sheet_as_text(workbook, name)
            if sum(line.count('"') > 2 for line in lines) > (options.sheet is None and not options.known_names):
                found.append((rows_with_numbers > 1 or len(lines) > 20, name, lines))
                if found[-1][0]:  # a cover sheet has neither columns of numbers nor many rows
                    break
    if not found:
        raise InputError(f"No sheet of {source.name} holds a table.")
    _, name, lines = max(found, key=lambda sheet: sheet[0])
    options = replace(options, separator="\t", decimal=options.decimal or ".")
    sample = "".join(lines[options.skip_lines :][:500])
    reader = DelimitedReader(source.name, lambda skip: iter(["".join(lines[skip:]) or "\n"]), sample, "", options)
    reader.description = f"sheet {name!r}{reader.details}"
    return reader


def _sheet_as_text(workbook: Any, name: str) -> tuple[list[str], int]:
    """Its rows as lines, and how many of them hold a number."""
    words, numbers = (
        workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind).to_polars() for kind in ("string", "float")
    )
    columns, has_number = [], np.zeros(words.height, bool)
    for cells, exact in zip(words, numbers, strict=True):
        if cells.null_count() < len(cells):
            rounded = cells.cast(pl.Float64, strict=False)  # the text of a number keeps only nine decimals
            cells = exact.cast(pl.String).zip_with((rounded != exact).fill_null(False), cells)
            columns.append('"' + cells.str.replace_all(r"[\r\n]", " ").str.replace_all('"', '""') + '"')
            has_number |= rounded.is_not_null().to_numpy()
    rows = zip(*(column.fill_null("") for column in columns), strict=True)
    return ["\t".join(row) + "\n" for row in rows], int(has_number.sum())
