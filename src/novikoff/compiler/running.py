"""Running a loop: as machine code, or as plain Python while it has none and the call is too small to wait.

Both ways run the same source and give the same bits, so the choice only ever changes the time.
"""

import math
import os
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from novikoff.base import threads
from novikoff.base.arrays import blocks
from novikoff.base.errors import InputError
from novikoff.compiler import machine_code, missing_code
from novikoff.compiler.kinds import BY_COLUMN, Kind, kind_of
from novikoff.compiler.loading import Entry

_CHOICES = ("auto", "always", "never", "python")
_WORTH_COMPILING = 10_000  # cells in all, on which plain Python spends long enough to be felt in the job's next run
_WORTH_WAITING = 10**6  # cells in one call, on which plain Python spends about as long as the compiler would
_CALL_WORK = 100  # cells; tiny jobs that come by the thousand are a stream, which will go on
_CELLS_PER_THREAD = 500_000
_CELLS_PER_CALL = 100_000_000  # so that Ctrl-C is seen within a moment


class Loop:
    """A function of `loops` that takes arrays, numbers and named tuples, and returns a whole number or nothing."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self._entries: list[Entry] = []
        self._plain_work: Counter[Kind] = Counter()

    def __call__(self, work: float, *arguments: Any) -> int:
        """`work` is about how many cells the call will visit."""
        for entry in self._entries:
            result = entry(*arguments)
            if result is not None:  # or the arguments are of another kind
                return result
        return self._choose(work, arguments)(*arguments)

    def quickest(self, work: float) -> Callable[..., Any]:
        """For many tiny calls to a loop that takes only one kind of arguments: its machine code, if it has any."""
        if len(self._entries) == 1:
            return self._entries[0]
        return partial(self, work)

    def _choose(self, work: float, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        choice = _choice()
        if choice == "python":
            return self._in_plain_python
        kind = kind_of(arguments)
        entry = None
        if kind not in self._plain_work:
            entry = machine_code.find(self.function, kind, kind_of(arguments, BY_COLUMN))
        self._plain_work[kind] += int(work) + _CALL_WORK
        if entry is None and choice != "never":
            missing_code.tell_of_a_failed_build()
            must_wait = choice == "always" or work > _WORTH_WAITING
            if must_wait or self._plain_work[kind] > _WORTH_COMPILING:
                entry = missing_code.compiled(self.function, kind, must_wait)
        if entry is None:
            return self._in_plain_python
        self._entries.append(entry)
        return entry

    @np.errstate(all="ignore")
    def _in_plain_python(self, *arguments: Any) -> int:
        return int(self.function(*arguments) or 0)

    def over_rows(
        self, count: int, work: float, arguments: Callable[[], tuple[Any, ...]], in_threads: bool = True
    ) -> dict[int, int]:
        """Run function(*arguments(), start, stop) on ranges of `count` rows. Gives each result by its start."""
        if work < 2 * _CELLS_PER_THREAD:
            return {0: self(work, *arguments(), 0, count)}

        def run(rows: slice) -> int:
            return self(0, *arguments(), rows.start, rows.stop)

        self(work, *arguments(), 0, 0)  # gets the code once, before the threads all ask for it
        parts = min(threads.count(), work // _CELLS_PER_THREAD) * (1 + work // _CELLS_PER_CALL)
        ranges = list(blocks(count, 1, math.ceil(count / parts)))
        results = threads.map_over(run, ranges) if in_threads else map(run, ranges)
        return {rows.start: result for rows, result in zip(ranges, results, strict=True)}


def _choice() -> str:
    choice = os.environ.get("NOVIKOFF_COMPILE") or "auto"
    if choice not in _CHOICES:
        raise InputError(f"NOVIKOFF_COMPILE must be one of {', '.join(_CHOICES)}, not {choice!r}.")
    if choice != "python" and os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0"):
        return "never"
    return choice
