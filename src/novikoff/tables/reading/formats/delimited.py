"""Delimited text. A tidy block goes straight to polars' CSV parser; any other is first cut into fields."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from novikoff.base import text
from novikoff.base.arrays import Flags, Floats, Integers
from novikoff.tables.encoding.cells import Batch, Texts
from novikoff.tables.encoding.numerals import numbers_in_series
from novikoff.tables.reading.fields import COMMENT, SHEET_ERROR, WHOLE_LINES, split, squeezed, unquoted
from novikoff.tables.reading.layout import SEPARATORS, Layout, sniff
from novikoff.tables.reading.live import LivePipe, TooFewLines
from novikoff.tables.reading.reader import File, Job, Reader, count_of

_FIRST_CHARACTERS = 2**16
_MOST_PADDING = 2**25  # characters
_WIDE = 500  # columns, past which the CSV parser spends more on each column than on its cells


def open_text(file: File) -> Reader:
    lines_above, sample = file.sample
    layout = sniff(sample, lines_above, file.source.name, file.options)
    is_still_coming = isinstance(file.source, LivePipe) and not file.source.has_ended
    blank = f"{layout.separator} \t"
    if is_still_coming and not "".join(sample.split("\n")[layout.first_line - lines_above - 1 :]).strip(blank):
        # Only a row of data can show the decimal mark, and which columns hold numbers.
        raise TooFewLines(f"{file.source.name} has no row of data among its first lines.")
    form = f"{file.encoding} text split by {SEPARATORS.get(layout.separator, repr(layout.separator))}"
    if layout.separator == WHOLE_LINES:
        form = f"{file.encoding} text, one cell to a line"
    return DelimitedReader(file, layout, file.blocks, form + details_of(layout))


def details_of(layout: Layout) -> str:
    details = ", decimal commas" if layout.decimal == "," else ""
    details += ", with a header" if layout.has_header else ", with no header"
    if layout.passed_over:
        details += f", below {text.count(layout.passed_over, 'title or comment line')}"
    return details


class _Request(NamedTuple):
    """The wanted columns, by their places in a line."""

    numbers: list[int]
    texts: list[int]


class DelimitedReader(Reader):
    def __init__(
        self, file: File, layout: Layout, blocks: Callable[[int, int], Iterator[str]], description: str
    ) -> None:
        """`blocks(n, size)` gives the text after its first n lines, about `size` characters at a time."""
        super().__init__(file)
        self.names = layout.names
        self.has_header = layout.has_header
        self.description = description
        is_unnamed_among_named = layout.names[:1] == ["column 1"] and layout.names[1:2] not in ([], ["column 2"])
        self.index = layout.names[:1] if is_unnamed_among_named else ()
        self._layout = layout
        self._blocks = blocks
        self._marks = sorted(self.options.marks)
        self._has_gaps = bool(self.options.missing)  # looking for their marks slows the parser by half

    def jobs(self, wanted: list[str], as_text: set[str]) -> Iterator[Job]:
        return self._jobs(wanted, as_text, self._blocks(self._layout.first_line - 1, self.options.batch_bytes))

    def first_rows(self, names: list[str]) -> Batch | None:
        if self._layout.numeric[self.names.index(names[-1])]:
            return None
        job = next(self._jobs(names, set(), self._blocks(self._layout.first_line - 1, _FIRST_CHARACTERS)), None)
        return job() if job else None

    def _jobs(self, wanted: list[str], as_text: set[str], blocks: Iterator[str]) -> Iterator[Job]:
        layout = self._layout
        place_of = {name: place for place, name in enumerate(self.names)}
        places = [place_of[name] for name in wanted]
        texts = [place for place in places if not layout.numeric[place] or self.names[place] in as_text]
        request = _Request(sorted(set(places) - set(texts)), texts)
        line = layout.first_line
        padding = ""
        for block in blocks:
            block, padding = self._split_off_padding(padding + block)
            data = block.encode()
            count = count_of("\n", data)
            if block.lstrip("\n "):
                yield partial(self._parse, data, line, count, request)
            line += count
        below = enumerate(padding.rstrip("\n ").split("\n"), line)
        self.padding.update(number for number, cells in below if cells.strip(" "))

    def _split_off_padding(self, block: str) -> tuple[str, str]:
        """Spreadsheets leave lines of bare separators below a table. They are rows only if a real row follows."""
        used = len(block.rstrip(f"{self._layout.separator} \t\n"))
        end = block.find("\n", used) + 1 if used else 0
        if len(self.names) == 1 or len(block) - end > _MOST_PADDING or block[end:].count("\n") == len(block) - end:
            return block, ""
        return block[:end], block[end:]

    def _parse(self, data: bytes, first_line: int, count: int, request: _Request) -> Batch:
        layout = self._layout
        tidy = data
        if layout.is_aligned or (layout.separator == " " and b'"' not in data):
            tidy = squeezed(data, layout.separator)
        parse = self._parse_wide if layout.fields > _WIDE else self._parse_tidy
        batch = parse(tidy, np.arange(first_line, first_line + count), request)
        if batch is None:
            batch = self._parse_untidy(tidy.decode(), first_line, request)
        return batch

    def _batch(self, numbers: Floats, places: list[int], texts: dict[int, pl.Series], lines: Integers) -> Batch:
        names = tuple(map(self.names.__getitem__, places))
        cells = {self.names[place]: Texts.of_series(column, self._layout.decimal) for place, column in texts.items()}
        return Batch(numbers, names, cells, lines, self.name)

    def _parse_tidy(self, data: bytes, lines: Integers, request: _Request) -> Batch | None:
        """None unless each line is one whole row of the expected types."""
        layout = self._layout
        if layout.separator == " " and b'"' in data and (b"\t" in data or b"  " in data):
            return None
        is_number = [*layout.numeric, *[False] * (layout.fields - len(self.names))]
        for place in request.texts:
            is_number[place] = False
        columns = self._read_csv(data, is_number)
        if columns is None or len(columns[0]) != len(lines):
            return None
        if any(column.null_count() < len(lines) for column in columns[len(self.names) :]):
            return None
        # A short or blank line leaves the last column null; so may a missing value.
        if columns[-1].null_count() and not self._has_all_separators(data, columns):
            return None
        if self.has_header and not any(is_number) and (columns[len(self.names) - 1] == self.names[-1]).any():
            return None
        numbers = np.empty((len(lines), len(request.numbers)))
        if request.numbers:
            numbers[:] = pl.DataFrame(
                [columns[place] for place in request.numbers]
            ).to_numpy()  # NumPy transposes faster
        return self._batch(numbers, request.numbers, {place: columns[place] for place in request.texts}, lines)

    def _read_csv(self, data: bytes, is_number: list[bool]) -> list[pl.Series] | None:
        layout = self._layout
        if layout.decimal == "," and b"." in data:  # polars would take 1.234 for a little over 1
            return None
        schema = {str(place): pl.Float64 if numeric else pl.String for place, numeric in enumerate(is_number)}
        read = partial(
            pl.read_csv,
            data,
            has_header=False,
            separator=layout.separator,
            schema=schema,
            decimal_comma=layout.decimal == ",",
        )
        try:
            if not self._has_gaps:
                return read().get_columns()
        except pl.exceptions.PolarsError:
            self._has_gaps = True
        # Marks are null only among numbers. Text keeps them, as NA may be a label or an id.
        present = [mark for mark in self._marks if mark and mark.encode() in data]
        numbers = [name for name, kind in schema.items() if kind == pl.Float64]
        try:
            if len(present) == 1 or not present:
                return read(
                    null_values=dict.fromkeys(numbers, present[0]) if present and numbers else None
                ).get_columns()
            columns = read(null_values=present).get_columns()
            texts = [place for place, numeric in enumerate(is_number) if not numeric and columns[place].null_count()]
            as_typed = read(schema=dict.fromkeys(schema, pl.String)).get_columns() if texts else []
        except pl.exceptions.PolarsError:
            return None
        return [as_typed[place] if place in texts else column for place, column in enumerate(columns)]

    def _has_all_separators(self, data: bytes, columns: list[pl.Series]) -> bool:
        separator = self._layout.separator
        in_cells = 0
        if b'"' in data:
            if self._layout.decimal == separator:
                return False
            texts = [column for column in columns if column.dtype == pl.String]
            in_cells = sum(int(column.str.count_matches(separator, literal=True).sum()) for column in texts)
        return len(columns) > 1 and count_of(separator, data) - in_cells == len(columns[0]) * (len(columns) - 1)

    def _parse_wide(self, data: bytes, lines: Integers, request: _Request) -> Batch | None:
        """With one cell to a line, the parser sees a single column."""
        layout = self._layout
        codes = np.frombuffer(data, np.uint8)
        is_separator = codes == ord(layout.separator)
        ends = np.flatnonzero(is_separator | (codes == ord("\n")))
        line_ends = ends[layout.fields - 1 :: layout.fields]
        if len(ends) != len(lines) * layout.fields or is_separator[line_ends].any() or layout.fields > len(self.names):
            return None
        one_to_a_line = b"0\n" + data.replace(layout.separator.encode(), b"\n")
        if layout.decimal == "," and b"." in data:
            return None
        schema = {"cell": pl.Float64}
        options = {"has_header": False, "separator": WHOLE_LINES, "quote_char": None, "ignore_errors": True}
        parsed = pl.read_csv(one_to_a_line, schema=schema, decimal_comma=layout.decimal == ",", **options)  # type: ignore[arg-type]
        if parsed.height != len(ends) + 1:
            return None
        numbers = parsed.to_series().to_numpy()[1:].reshape(len(lines), -1).take(request.numbers, axis=1)
        starts = np.append(0, ends[:-1] + 1)

        def cells_at(places: Integers) -> pl.Series:
            spans = zip(starts[places].tolist(), ends[places].tolist(), strict=True)
            return unquoted(pl.Series([data[start:end].decode() for start, end in spans], dtype=pl.String))

        rows, columns = np.nonzero(np.isnan(numbers))
        gaps = rows * layout.fields + np.array(request.numbers, np.intp)[columns]
        if len(request.texts) > _WIDE or not cells_at(gaps[ends[gaps] > starts[gaps]]).is_in(self._marks).all():
            return None
        texts = {place: cells_at(np.arange(place, len(ends), layout.fields)) for place in request.texts}
        return self._batch(numbers, request.numbers, texts, lines)

    def _parse_untidy(self, block: str, first_line: int, request: _Request) -> Batch:
        layout = self._layout
        width = len(self.names)
        table = self._records(block).with_columns(pl.col("line") + first_line)
        is_ragged = self._is_ragged(table)
        if is_ragged.any() and layout.separator == "\t":
            aligned = self._records(squeezed(block.encode(), "\t").decode()).with_columns(pl.col("line") + first_line)
            if not self._is_ragged(aligned).any() and aligned.height == table.height:
                table = aligned
                is_ragged[:] = False

        whole = table.filter(~is_ragged)
        cells = whole["fields"].list.head(width).explode().head(whole.height * width)
        cells = unquoted(cells) if '"' in block else cells.str.strip_chars()
        is_mark = cells.is_in(self._marks).to_numpy().reshape(-1, width)
        numeric = np.flatnonzero(layout.numeric)
        places = (np.arange(whole.height)[:, None] * width + numeric).ravel()
        numbers = np.full((whole.height, width), np.nan)
        numbers[:, numeric] = numbers_in_series(cells.gather(places), layout.decimal).reshape(
            whole.height, len(numeric)
        )
        numbers[is_mark] = np.nan
        is_word = np.isnan(numbers) & ~is_mark & layout.numeric

        is_bad = is_ragged.copy()
        is_marked = (table["record"].str.contains(COMMENT) & ~table["record"].str.contains(SHEET_ERROR)).to_numpy()
        is_bad[~is_ragged] = self._is_stray(cells, is_mark, is_word) | (is_marked[~is_ragged] & is_word[:, 0])
        self._report(table, is_bad, is_marked)

        kept = np.flatnonzero(~is_bad[~is_ragged])
        has_words = is_word[kept].any(axis=0)
        as_numbers = [place for place in request.numbers if not has_words[place]]
        as_texts = [*request.texts, *(place for place in request.numbers if has_words[place])]
        texts = {place: cells.gather(kept * width + place) for place in as_texts}
        return self._batch(numbers[kept].take(as_numbers, axis=1), as_numbers, texts, whole["line"].to_numpy()[kept])

    def _records(self, block: str) -> pl.DataFrame:
        """A line of bare separators is a row whose values are all missing; any other blank line is no row."""
        separator = self._layout.separator
        table = split(block, separator)
        has_text = table["record"].str.replace_all(separator, "", literal=True).str.contains(r'[^\s"]')
        has_cells = (table["fields"].list.len() >= len(self.names)) & table["record"].str.contains(r"[^ ]")
        return table.filter(has_text | has_cells)

    def _is_ragged(self, table: pl.DataFrame) -> Flags:
        width = len(self.names)
        has_more = table["fields"].list.slice(width).list.join("").str.contains(r'[^\s"]')
        return ((table["fields"].list.len() < width) | has_more).to_numpy(writable=True)

    def _is_stray(self, cells: pl.Series, is_mark: Flags, is_word: Flags) -> Flags:
        """A row of words over all the numbers, or the header again."""
        words = is_word.sum(axis=1)
        is_stray = (words == sum(self._layout.numeric)) & (words > 1)
        if self.has_header and len(self.names) > 1:
            names = pl.Series(self.names).gather(np.tile(np.arange(len(self.names)), len(words)))
            is_name = (cells == names).to_numpy().reshape(is_mark.shape)
            is_stray |= (is_name | is_mark).all(axis=1) & is_name.any(axis=1)
        return is_stray

    def _report(self, table: pl.DataFrame, is_bad: Flags, is_marked: Flags) -> None:
        self.comments.update(table["line"].filter(is_bad & is_marked))
        faults = table.filter(is_bad & ~is_marked)
        if not faults.height:
            return
        size = len(faults["fields"][0])
        problem = "is not a row of the table"
        if size != len(self.names):
            problem = f"has {text.count(size, 'field')} where the table has {len(self.names)}"
        self.reject(faults["line"].to_list(), faults["record"][0], problem)
