"""Delimited text: each line is a row, the header, or a line that a note counts."""

import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress, islice

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Flags, Integers
from novikoff.model.cells.batch import Batch
from novikoff.model.cells.matching import name_key
from novikoff.model.cells.numerals import decimal_evidence, is_a_code, number_in, numbers_in
from novikoff.reading.decimal_marks import mark_shown_by, two_marks_fit
from novikoff.reading.layout import TableLayout, is_sure, sniff
from novikoff.reading.live import LivePipe, TooFewLines
from novikoff.reading.profiles import names_a_summary
from novikoff.reading.reader import File, Job, Reader
from novikoff.reading.rewriting import rewriting_for
from novikoff.reading.separators import SEPARATORS
from novikoff.reading.splitting import WHOLE_LINES, Block, count_of, is_comment, lines_of, whole_records

_FIRST_CHARACTERS = 2**16
_MOST_PADDING = 2**25  # bytes
_MARKED_LINE = re.compile(rb"(?m)^.*?\d[.,]\d.*\n")
_DOUBTFUL_LINES = {mark: re.compile(rb"(?m)^.*?(?<!\d)[1-9]\d?\d?[%b]\d{3}(?!\d).*\n" % mark.encode()) for mark in ".,"}
_MOST_SUMMARIES = 1000  # in a block; with more, the word is a category


def open_text(file: File) -> Reader:
    lines_above, sample = file.sample
    rewriting = rewriting_for(sample, file.options)
    options = replace(file.options, separator=rewriting.separator)
    layout = sniff(rewriting.apply(sample), lines_above, file.source.name, options)
    if isinstance(file.source, LivePipe) and file.source.may_wait and not is_sure(layout, file.options):
        raise TooFewLines(f"The first lines of {file.source.name} do not show its layout.")
    form = f"{file.encoding} text split by {SEPARATORS.get(layout.separator, repr(layout.separator))}"
    if layout.separator == WHOLE_LINES:
        form = f"{file.encoding} text, one cell to a line"
    if rewriting.description:
        form = f"{file.encoding} text {rewriting.description}"
    reader = DelimitedReader(file, layout, lambda *where: map(rewriting.apply, file.blocks(*where)), form)
    reader.description += (", decimal commas" if reader.decimal == "," else "") + details_of(layout)
    return reader


def details_of(layout: TableLayout) -> str:
    details = ", with a header" if layout.has_header else ", with no header"
    if layout.passed_over:
        details += f", after skipping {text.count(layout.passed_over, 'title or comment line')}"
    return details


class DelimitedReader(Reader):
    def __init__(
        self, file: File, layout: TableLayout, blocks: Callable[[int, int], Iterator[str]], description: str
    ) -> None:
        """`blocks(n, size)` gives the lines after the first n, about `size` characters at a time."""
        super().__init__(file)
        self.names = layout.names
        self.has_header = layout.has_header
        self.description = description
        is_unnamed_among_named = layout.names[:1] == ["column 1"] and layout.names[1:2] not in ([], ["column 2"])
        self.index = layout.names[:1] if is_unnamed_among_named else ()
        self._layout = layout
        self._blocks = blocks
        shown = layout.decimal or self._mark_of_the_first_rows()
        self.decimal = shown or layout.likely_decimal or self.options.usual_decimal
        self._is_decimal_shown = shown is not None
        self._doubtful_number: str | None = None  # that was read before any cell showed the decimal mark

    @cached_property
    def _can_show_the_mark(self) -> list[bool]:
        """For each column, whether it has a say in the decimal mark. With a model, only its numeric columns do."""
        options = self.options
        known = options.known
        names = set(self.names if known is None else known.columns_of_numbers(self.names, self.has_header))
        if known is None and self._layout.separator == ",":  # there a quoted "1,2" is as likely a list as a number
            names -= set(map(self.column, (*options.ignore, *options.text, *options.words)))
        return [name in names for name in self.names]

    def _mark_of_the_first_rows(self) -> str | None:
        profile = self._layout.profile
        columns = compress(() if profile is None else profile.columns, self._can_show_the_mark)
        return mark_shown_by([column.cells for column in columns], self._layout.separator, self.name, self.options)

    def jobs(self, wanted: list[str], as_text: set[str]) -> Iterator[Job]:
        return self._jobs(wanted, as_text, self.options.batch_bytes)

    def first_rows(self, names: list[str]) -> Batch | None:
        if self._layout.numeric[self.names.index(names[-1])]:
            return None
        job = next(self._jobs(names, set(), _FIRST_CHARACTERS), None)
        return job() if job else None

    def _jobs(self, wanted: list[str], as_text: set[str], size: int) -> Iterator[Job]:
        layout = self._layout
        place_of = {name: place for place, name in enumerate(self.names)}
        # The first cell can show a comment or a total, and it takes two cells to show the header again.
        places = sorted({0, *map(place_of.__getitem__, wanted)})
        places = sorted({0, len(self.names) - 1}) if len(places) == 1 else places
        texts = [place for place in places if not layout.numeric[place] or self.names[place] in as_text]
        numbers = sorted(set(places) - set(texts))
        blocks: Iterator[bytes] = (block.encode() for block in self._blocks(layout.first_line - 1, size))
        if layout.has_header or layout.separator != WHOLE_LINES:
            blocks = whole_records(blocks, layout.dialect("."), layout.fields)
        line = layout.first_line
        padding = b""
        for block in blocks:
            data, padding = self._split_off_padding(padding + block)
            self._follow_decimal_mark(data)
            count = count_of("\n", data)
            if data:
                yield partial(self._parse, data, line, count, numbers, texts, set(wanted), self.decimal)
            line += count + (count_of("\r", data) if b"\r" in data else 0)
        below = enumerate(padding.rstrip(b"\n ").split(b"\n"), line)
        self.padding.add([number for number, cells in below if cells.strip(b" ")])

    def _split_off_padding(self, block: bytes) -> tuple[bytes, bytes]:
        """Split off the trailing lines of bare separators that spreadsheets leave. They are rows if a row follows."""
        blank = f"{self._layout.separator} \t\n".encode()
        if len(self.names) == 1 or block[block.rfind(b"\n", 0, -1) + 1 :].strip(blank):
            return block, b""
        used = len(block.rstrip(blank))
        end = block.find(b"\n", used) + 1 if used else 0
        if len(block) - end > _MOST_PADDING or block.count(b"\n", end) == len(block) - end:
            return block, b""
        return block[:end], block[end:]

    def _follow_decimal_mark(self, data: bytes) -> None:
        """Take the decimal mark from the first cell that shows it. It must not change what an earlier row meant."""
        has_commas = b"," in data and (self._layout.separator != "," or b'"' in data)
        if not self._is_decimal_shown and (has_commas or b"." in data):
            mark, doubtful = self._evidence_in(_MARKED_LINE, data)
            if mark not in (None, self.decimal) and self._doubtful_number:
                raise two_marks_fit(self.name, self._doubtful_number)
            self._doubtful_number = self._doubtful_number or doubtful
            self._is_decimal_shown = mark is not None
            self.decimal = mark or self.decimal
        if self.options.known and not self.options.decimal:
            for mark in self._marks_in_doubt():
                if doubtful := self._evidence_in(_DOUBTFUL_LINES[mark], data, mark)[1]:
                    raise two_marks_fit(self.name, doubtful)

    def _marks_in_doubt(self) -> str:
        """The marks with which a number such as 3.000 could mean one thing alone, and another among these rows."""
        expected = self._layout.likely_decimal
        usual = "," if self._layout.separator == ";" else "."
        is_overruled = expected not in (None, self.decimal)
        if expected in (None, usual):
            return ".," if is_overruled else ""
        # The model's mark is unusual with this separator. So only the file itself can tell what the usual one means.
        if is_overruled:
            return expected or ""
        return "" if self._is_decimal_shown else usual

    def _evidence_in(self, pattern: re.Pattern[bytes], data: bytes, mark: str = "") -> tuple[str | None, str | None]:
        """What the first lines of this pattern tell of the decimal mark; see `decimal_evidence`."""
        marked = b"".join(found[0] for found in islice(pattern.finditer(data), 200))
        rows = [line.cells for line in lines_of(marked.replace(b"\r", b" ").decode(), self._layout.dialect("."))]
        counts = [*map(operator.and_, self._layout.numeric, self._can_show_the_mark)]
        return decimal_evidence(cell for row in rows for cell in compress(row, counts) if mark in cell)

    def _parse(
        self,
        data: bytes,
        first_line: int,
        count: int,
        numbers: list[int],
        texts: list[int],
        wanted: set[str],
        decimal: str,
    ) -> Batch:
        block = Block(data, self._layout.dialect(decimal), numbers, texts, count)
        is_word, is_code = self._fill_in_other_numbers(block, len(numbers), decimal)
        lines = block.lines + np.int64(first_line)
        kept = self._rows_among(block, lines, [*numbers, *texts], is_word)
        odd_slots = sorted(set(block.slots[is_word | is_code].tolist()))
        with_words = [numbers[slot] for slot in odd_slots if (is_word | is_code)[block.codes[slot, kept]].any()]
        if with_words:
            numbers = [place for place in numbers if place not in with_words]
            return self._parse(data, first_line, count, numbers, [*texts, *with_words], wanted, decimal)
        if block.has_a_stray_quote.any() and self._layout.separator != WHOLE_LINES:
            self.stray_quotes.add(lines[kept][block.has_a_stray_quote[block.codes[:, kept]].any(axis=0)])
        cells = {
            self.names[place]: block.texts(slot, kept, decimal)
            for slot, place in enumerate(texts, len(numbers))
            if self.names[place] in wanted
        }
        return Batch(block.numbers[kept], tuple(map(self.names.__getitem__, numbers)), cells, lines[kept], self.name)

    def _fill_in_other_numbers(self, block: Block, slots: int, decimal: str) -> tuple[Flags, Flags]:
        """Read the numbers that the loop left as not plain, and flag which other values are words and which codes."""
        odd = np.flatnonzero((block.slots >= 0) & (block.slots < slots))
        typed = [block.values[code] for code in odd.tolist()]
        marks = self.options.marks
        is_gap = np.array([cell in marks for cell in typed], bool)
        by_code = np.full(len(block.values), np.nan)
        by_code[odd[~is_gap]] = numbers_in(typed, decimal)[~is_gap]
        for slot in sorted(set(block.slots[~np.isnan(by_code)].tolist())):
            rows = np.flatnonzero(block.codes[slot])
            block.numbers[rows, slot] = by_code[block.codes[slot, rows]]
        is_word = np.zeros(len(by_code), bool)
        is_word[odd] = np.isnan(by_code[odd]) & ~is_gap
        is_code = np.zeros(len(by_code), bool)
        is_code[odd] = [cell.startswith("0") and is_a_code(cell) for cell in typed]
        return is_word, is_code

    def _rows_among(self, block: Block, lines: Integers, places: list[int], is_word: Flags) -> Integers | slice:
        """The positions of the records that are rows of the table. The other records are counted, or refused."""
        width = len(self.names)
        is_ragged = (block.fields < width) | (block.used > width)
        is_blank = is_ragged & (block.used == 0)
        is_header, is_other_header = self._repeats_the_header(block, places)
        is_stray = self._is_stray(block, places, is_word) | is_other_header
        first_cells = block.codes[places.index(0)]
        is_comment_value = np.zeros(len(block.values), bool)
        for code in np.flatnonzero(block.slots == places.index(0)).tolist():
            is_comment_value[code] = block.values[code][:1] in "#%/" and is_comment(block.values[code])
        is_marked = is_comment_value[first_cells]
        if self._layout.numeric[0]:
            is_stray |= is_marked
        is_header = is_header & ~is_ragged
        is_bad = is_ragged | is_stray | is_header
        if not is_bad.any():
            return slice(None)
        self.headers.add(lines[is_header])
        self.comments.add(lines[is_bad & is_marked & ~is_header])
        faults = np.flatnonzero(is_bad & ~is_marked & ~is_blank & ~is_header)
        if len(faults):
            problem = "is not a row of the table"
            if is_other_header[faults[0]]:
                problem = "names the columns again, in another order"
            if is_ragged[faults[0]]:
                problem = f"has {text.count(int(block.fields[faults[0]]), 'field')} where the table has {width}"
            self.reject(lines[faults], block.record(faults[0]), problem)
        return np.flatnonzero(~is_bad)

    def _is_stray(self, block: Block, places: list[int], is_word: Flags) -> Flags:
        """For each record, whether it has words in place of all the numbers, or sums up the others."""
        is_stray = np.zeros(len(block.lines), bool)
        numeric = block.numbers.shape[1]
        if numeric > 1 and len(set(block.slots[is_word].tolist())) == numeric:
            for row in np.flatnonzero(is_word[block.codes[:numeric]].all(axis=0)):
                words = {block.values[code] for code in block.codes[:numeric, row]}
                is_stray[row] = len(words) > 1  # one word throughout is a way to write gaps
        profile = self._layout.profile
        if profile is not None and any(self._layout.numeric) and not self.options.exact_text:
            for code, value in enumerate(block.values):
                slot = block.slots[code]
                if len(value) < 13 and names_a_summary(value):
                    for row in np.flatnonzero(block.codes[slot] == code)[:_MOST_SUMMARIES]:
                        (line,) = lines_of(block.record(row) + "\n", self._layout.dialect("."))[:1]
                        is_known = self.options.known is not None and self.options.known.has_value(value)
                        is_stray[row] |= not is_known and profile.is_a_summary(line.cells, places[slot], self.decimal)
        return is_stray

    def _repeats_the_header(self, block: Block, places: list[int]) -> tuple[Flags, Flags]:
        """For each record, whether it is the header again, as in joined files; and whether its order is another."""
        nowhere = np.zeros(len(block.lines), bool)
        place_of = self._place_of_name
        if not self.has_header or len(places) < 2:
            return nowhere, nowhere
        longest = max(map(len, place_of)) + 2
        named = [place_of.get(name_key(value), -1) if len(value) <= longest else -1 for value in block.values[1:]]
        if max(named, default=-1) < 0:
            return nowhere, nowhere
        found = np.array([-1, *named])[block.codes]
        for slot, place in enumerate(places):  # a name may be absent, or a number
            name = self.names[place]
            if name == f"column {place + 1}":
                found[slot, block.codes[slot] == 0] = place
            elif slot < block.numbers.shape[1]:
                found[slot, block.numbers[:, slot] == number_in(name)] = place
        are_names = (np.diff(np.sort(found, axis=0), axis=0, prepend=-1) > 0).all(axis=0) & (
            len(places) > 2 or any(self._layout.numeric)
        )
        is_in_order = (found == np.array(places)[:, None]).all(axis=0)
        return is_in_order, are_names & ~is_in_order

    @cached_property
    def _place_of_name(self) -> dict[str, int]:
        return {name_key(name): place for place, name in enumerate(self.names)}
