"""Reading delimited text. A tidy block goes straight to polars' CSV parser; any other is first cut into fields."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, pairwise

import numpy as np
import polars as pl

from novikoff import text
from novikoff.encoding.cells import Batch, numbers_in, trimmed
from novikoff.reading.base import Reader, line_count
from novikoff.reading.layout import COMMENT, SEPARATORS, SHEET_ERROR, sniff, split, unquoted
from novikoff.reading.source import Options


class DelimitedReader(Reader):
    def __init__(
        self, name: str, blocks: Callable[[int], Iterator[str]], sample: str, encoding: str, options: Options
    ) -> None:
        """`blocks(n)` gives the text after its first n lines."""
        super().__init__(name, options)
        self._blocks, self.layout = blocks, sniff(sample, name, options)
        layout = self.layout
        self.names, self.has_header = layout.names, layout.has_header
        form = f"{encoding} text split by {SEPARATORS.get(layout.separator, repr(layout.separator))}"
        self.details = ", decimal commas" * (layout.decimal == ",") + (
            ", with a header" if self.has_header else ", with no header"
        )
        if layout.passed_over:
            self.details += f", below {text.count(layout.passed_over, 'title or comment line')}"
        self.description = form + self.details
        self._has_gaps = bool(options.missing or options.exact_text)  # looking for their marks slows the parser by half

    def jobs(self, wanted: list[str], as_text: set[str]) -> Iterator[Callable[[], Batch]]:
        def parse(data: bytes, first: int, count: int) -> Batch:
            frame, lines = self._parse_tidy(data, count, as_text, self._has_gaps), np.arange(first, first + count)
            if frame is None:
                frame, lines = self._parse_untidy(data.decode(), first, as_text)
            return Batch(pl.DataFrame([frame[name] for name in wanted]), lines, self.name, self.layout.decimal)

        line = self.layout.first_line
        for block, following in pairwise(chain(self._blocks(line - 1), [""])):
            if not following and len(self.names) > 1:
                block = self._without_padding(block, line)
            count = line_count(data := block.removeprefix("\ufeff").encode())
            yield partial(parse, data, line, count)
            line += count

    def _without_padding(self, block: str, first_line: int) -> str:
        """Spreadsheets leave lines of bare separators below a table."""
        used = len(block.rstrip(f"{self.layout.separator} \t\n"))
        end = used and block.find("\n", used) + 1
        below = enumerate(block[end:].split("\n"), first_line + block.count("\n", 0, end))
        self.padding.update(number for number, line in below if line.strip(" "))
        return block[:end]

    def _parse_tidy(self, data: bytes, count: int, as_text: set[str], has_gaps: bool) -> pl.DataFrame | None:
        """None unless each line is one whole row of the expected types."""
        layout, missing = self.layout, self.options.marks
        if (layout.decimal == "," and b"." in data) or (layout.separator == " " and (b"\t" in data or b"  " in data)):
            return None
        kinds = [numeric and name not in as_text for name, numeric in zip(self.names, layout.numeric, strict=True)]
        kinds += [False] * (layout.padded - len(kinds))
        schema = {str(place): pl.Float64 if numeric else pl.String for place, numeric in enumerate(kinds)}
        try:
            frame = pl.read_csv(
                data,
                has_header=False,
                separator=layout.separator,
                schema=schema,
                null_values=list(missing) if has_gaps else None,
                decimal_comma=layout.decimal == ",",
            )
        except pl.exceptions.PolarsError:
            self._has_gaps = True
            return None if has_gaps else self._parse_tidy(data, count, as_text, True)
        columns = [
            column if numeric else trimmed(column, missing) for column, numeric in zip(frame, kinds, strict=True)
        ]
        columns, spare = columns[: len(self.names)], columns[len(self.names) :]
        if frame.height != count or any(column.null_count() < count for column in spare):
            return None
        # A short or blank line leaves the last column null; so may a missing value.
        if columns[-1].null_count() or (layout.separator == " " and any(column.null_count() for column in columns)):
            return None
        if not any(kinds) and self.has_header and (columns[-1] == self.names[-1]).any():
            return None
        return pl.DataFrame([column.alias(name) for column, name in zip(columns, self.names, strict=True)])

    def _parse_untidy(self, block: str, first_line: int, as_text: set[str]) -> tuple[pl.DataFrame, np.ndarray]:
        layout, width = self.layout, len(self.names)
        table = split(block, layout.separator).with_columns(pl.col("line") + first_line)
        # A line of bare separators is a row whose values are all missing; any other blank line is no row.
        blank = ~table["record"].str.replace_all(layout.separator, "", literal=True).str.contains(r'[^\s"]')
        has_cells = (table["fields"].list.len() >= width) & table["record"].str.contains(r"[^ ]")
        table = table.filter(~blank | has_cells)
        sizes = table["fields"].list.len()
        beyond = table["fields"].list.slice(width).list.join("").str.contains(r'[^\s"]')
        ragged = ((sizes < width) | beyond).to_numpy()

        whole = table.filter(~ragged)
        cells = whole["fields"].list.head(width).explode().head(whole.height * width)
        cells = trimmed(unquoted(cells) if '"' in block else cells, self.options.marks)
        columns, words, stray = [], np.zeros(whole.height, np.int64), np.full(whole.height, self.has_header)
        filled = np.zeros(whole.height, bool)
        for place, name in enumerate(self.names):
            column = cells.gather_every(width, place).alias(name)
            stray &= (column.fill_null(name) == name).to_numpy()
            filled |= column.is_not_null().to_numpy()
            if layout.numeric[place]:
                numbers = numbers_in(column, layout.decimal)
                words += (numbers.is_null() & column.is_not_null()).to_numpy()
                column = numbers if numbers.null_count() == column.null_count() and name not in as_text else column
            columns.append(column)
        stray = (stray & filled) | ((words == sum(layout.numeric)) & (words > 1))

        marked = (table["record"].str.contains(COMMENT) & ~table["record"].str.contains(SHEET_ERROR)).to_numpy()
        bad = ragged.copy()
        bad[~ragged] = stray | (marked[~ragged] & (words > 0) & layout.numeric[0])
        self.comments.update(table["line"].filter(bad & marked))
        if (faults := table.filter(bad & ~marked)).height:
            size = len(faults["fields"][0])
            problem = (
                f"has {text.count(size, 'field')} where the table has {width}"
                if size != width
                else "is not a row of the table"
            )
            self.reject(faults["line"].to_list(), faults["record"][0], problem)
        return pl.DataFrame(columns).filter(~bad[~ragged]), table["line"].filter(~bad).to_numpy()
