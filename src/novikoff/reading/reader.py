"""What every format's reader offers."""

import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TypeVar

from novikoff.base import text
from novikoff.base.arrays import Integers
from novikoff.base.errors import InputError, Option
from novikoff.model.cells.batch import Batch, tidy_name
from novikoff.model.cells.matching import name_key
from novikoff.reading.options import ColumnName, Options
from novikoff.reading.source import Source

Result = TypeVar("Result")
Job = Callable[[], Batch]
_SAMPLE_CHARACTERS = 2**16
_SAMPLE_LINES = 5
_LINES_NAMED = 8
_FILLED_LINE = re.compile(r"(?m)^[ \t]*[^\s#]")


class File:
    """A source with the user's options, and its first lines for a format to recognise."""

    def __init__(self, source: Source, options: Options) -> None:
        self.source = source
        self.options = options

    @cached_property
    def encoding(self) -> str:
        return self.options.encoding or self.source.detect_encoding()

    def blocks(self, skip_lines: int, size: int | None = None) -> Iterator[str]:
        return self.source.blocks(self.encoding, size or self.options.batch_bytes, skip_lines)

    @cached_property
    def sample(self) -> tuple[int, str]:
        """The number of lines above the sample, and its text. Long stretches of blank or comment lines are left out."""
        above = self.options.skip_lines
        parts: list[str] = []
        lines = 0
        for block in self.source.blocks(self.encoding, _SAMPLE_CHARACTERS, above):
            filled = len(list(islice(_FILLED_LINE.finditer(block), _SAMPLE_LINES)))
            if not filled and not lines:
                above += sum(part.count("\n") for part in parts)
                parts = []
            if filled or not lines:
                parts.append(block)
            lines += filled
            if lines >= _SAMPLE_LINES or (lines > 1 and len(block) > 2**20):
                break
        return above, "".join(parts)


class NotedLines:
    """A count of lines to report. There may be millions, so only the first few are kept."""

    def __init__(self, kind: str, verb: str = "Skipped") -> None:
        self._kind = kind
        self._verb = verb
        self._parts: dict[int, tuple[int, list[int]]] = {}  # a block may be parsed twice

    def add(self, lines: Sequence[int] | Integers) -> None:
        if len(lines):
            self._parts[int(lines[0])] = len(lines), [int(line) for line in lines[:_LINES_NAMED]]

    def clear(self) -> None:
        self._parts.clear()

    def notes(self, name: str) -> list[str]:
        count = sum(count for count, _ in self._parts.values())
        first = sorted(line for _, lines in self._parts.values() for line in lines)[:_LINES_NAMED]
        more = f" and {count - len(first):,} more" if count > len(first) else ""
        return (
            [f"{self._verb} {text.count(count, self._kind)} of {name}: {text.listing(first)}{more}."] if count else []
        )


class Reader:
    names: list[str]
    description: str
    has_header = False
    has_columns = True  # a LIBSVM file has numbered features instead
    decimal = "."
    typed_decimal: str | None = None  # of the numbers that a workbook holds as text; its batches have points
    weights: str | None = None  # a column in which the file itself weights its rows
    index: Collection[str] = ()  # columns that only name the rows
    categories: Collection[str] = ()  # columns that the file itself declares so,
    texts: Collection[str] = ()  # or as free text

    def __init__(self, file: File) -> None:
        self.name = file.source.name
        self.size = file.source.size
        self.is_live = file.source.is_live
        self.options = file.options
        self.bad_lines = NotedLines("bad line")
        self.comments = NotedLines("comment line")
        self.padding = NotedLines("empty last row")
        self.headers = NotedLines("repeated header")
        self.stray_quotes = NotedLines("line", "Took a quotation mark as text, since it closes no field, in")
        self._noted = self.bad_lines, self.comments, self.padding, self.headers, self.stray_quotes

    def batches(self, wanted: list[str], as_text: set[str]) -> Iterator[Batch]:
        """Batches with at least the wanted columns, from the file's start. Columns `as_text` keep their spelling."""
        for skipped in self._noted:
            skipped.clear()
        first, step = self.options.share
        jobs = islice(self.jobs(wanted, as_text), first, None, step)
        in_turn = self.is_live or self.size < _SAMPLE_CHARACTERS  # no answer may wait for more, or for threads to start
        return filter(len, (job() for job in jobs) if in_turn else ahead(jobs))

    def first_rows(self, names: list[str]) -> Batch | None:
        """Some rows from the start, whatever the size of a batch. None if the last column holds numbers."""
        return None

    def jobs(self, wanted: list[str], as_text: set[str]) -> Iterator[Job]:
        """One job for each block, which parses it and may run on any thread."""
        raise NotImplementedError

    def column(self, reference: ColumnName) -> str:
        """A column by its name, or by its number from 1."""
        wanted = tidy_name(reference)
        if isinstance(reference, str) and wanted in self.names:
            return wanted
        if wanted.isdecimal() and len(wanted) < 9 and 1 <= int(wanted) <= len(self.names):
            return self.names[int(wanted) - 1]
        for key in str.casefold, name_key:
            alike = [name for name in self.names if key(name) == key(wanted)]
            if len(alike) == 1:
                return alike[0]
        choices = text.listing(self.names, 30) if self.has_header else f"numbered 1 to {len(self.names)}"
        raise InputError(f"{self.name} has no column {wanted!r}. Its columns are {choices}.")

    def reject(self, lines: Sequence[int] | Integers, first: str, problem: str) -> None:
        if not self.options.skip_bad_lines:
            advice = "Fix it, or skip such lines with ", Option("skip_bad_lines", True), "."
            raise InputError(f"{self.name}, line {lines[0]} {problem}: {first[:80]!r}. ", *advice)
        self.bad_lines.add(lines)

    def notes(self) -> list[str]:
        skipped = (note for lines in self._noted for note in lines.notes(self.name))
        return [f"Read {self.name} as {self.description}.", *skipped]


def ahead(jobs: Iterable[Callable[[], Result]], threads: int = 2) -> Iterator[Result]:
    """The jobs' results in order, with the next few under way."""
    from concurrent.futures import Future, ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        coming: deque[Future[Result]] = deque()
        for job in jobs:
            coming.append(pool.submit(job))
            if len(coming) > threads:
                yield coming.popleft().result()
        yield from (future.result() for future in coming)
