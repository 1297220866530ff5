"""What every reader offers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

import numpy as np

from novikoff import text
from novikoff.encoding.cells import Batch
from novikoff.errors import InputError
from novikoff.reading.source import Options

Result = TypeVar("Result")


class Reader:
    names: list[str]
    has_header = False
    is_libsvm = False
    description = ""
    size = 0  # of the file, in bytes

    def __init__(self, name: str, options: Options) -> None:
        self.name, self.options = name, options
        self.bad_lines: set[int] = set()
        self.comments: set[int] = set()
        self.padding: set[int] = set()

    def batches(self, wanted: list[str], as_text: set[str]) -> Iterator[Batch]:
        """The wanted columns, from the start of the file. Those `as_text` keep their spelling."""
        first, step = self.options.share
        return (batch for batch in ahead(islice(self.jobs(wanted, as_text), first, None, step)) if len(batch.lines))

    def jobs(self, wanted: list[str], as_text: set[str]) -> Iterator[Callable[[], Batch]]:
        """The parsing of each block, to be done on any thread."""
        raise NotImplementedError

    def column(self, reference: str | int) -> str:
        """A column by its name, or by its number from 1."""
        wanted = " ".join(str(reference).split())
        if isinstance(reference, str) and wanted in self.names:
            return wanted
        if wanted.isdecimal() and len(wanted) < 9 and 1 <= int(wanted) <= len(self.names):
            return self.names[int(wanted) - 1]
        alike = [name for name in self.names if name.casefold() == wanted.casefold()]
        if len(alike) == 1:
            return alike[0]
        choices = text.listing(self.names, 30) if self.has_header else f"numbered 1 to {len(self.names)}"
        raise InputError(f"{self.name} has no column {wanted!r}. Its columns are {choices}.")

    def reject(self, lines: list[int], first: str, problem: str) -> None:
        if not self.options.skip_bad_lines:
            raise InputError(
                f"{self.name}, line {lines[0]} {problem}: {first[:80]!r}. Fix it, "
                "or skip such lines with --skip-bad-lines."
            )
        self.bad_lines.update(lines)

    def notes(self) -> list[str]:
        skipped = (self.bad_lines, "bad line"), (self.comments, "comment line"), (self.padding, "empty last row")
        return [
            f"Skipped {text.count(len(lines), kind)} of {self.name}: {text.listing(sorted(lines))}."
            for lines, kind in skipped
            if lines
        ]


def ahead(jobs: Iterable[Callable[[], Result]], threads: int = 2) -> Iterator[Result]:
    """The jobs' results in order, with the next few under way."""
    with ThreadPoolExecutor(threads) as pool:
        coming: deque[Future[Result]] = deque()
        for job in jobs:
            coming.append(pool.submit(job))
            if len(coming) > threads:
                yield coming.popleft().result()
        yield from (future.result() for future in coming)


def line_count(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))  # faster than bytes.count
