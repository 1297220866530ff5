"""Running a loop: as machine code, or as plain Python while it has none and the call is too small to wait.

Both run the same source and give the same bits, so the choice only ever changes the time.
"""

import math
import os
import sys
from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from typing import Any

import numpy as np

from novikoff.base import threads
from novikoff.base.arrays import blocks
from novikoff.base.errors import InputError, log
from novikoff.compiler.kinds import BY_COLUMN, Kind, kind_of

BUILD_FAILURE = os.path.join(os.path.dirname(__file__), "ready", "failure.txt")  # says why a build had no code
# A shell sets this, to tell its user what the wait is for.
before_compiling: ContextVar[Callable[[], None]] = ContextVar("before_compiling", default=lambda: None)

_CHOICES = ("auto", "always", "never", "python")
_WORTH_LOADING = 10_000  # cells, on which plain Python spends about as long as loading LLVM takes
_WORTH_COMPILING = 10_000  # cells in all, on which plain Python spends long enough to be felt in the job's next run
_WORTH_WAITING = 10**6  # cells in one call, on which plain Python spends about as long as the compiler would
_CALL_WORK = 100  # cells; tiny jobs that come by the thousand are a stream, which will go on
_CELLS_PER_THREAD = 500_000
_CELLS_PER_CALL = 100_000_000  # so that Ctrl-C is seen within a moment


class Loop:
    """A function of `loops` that takes arrays, numbers and named tuples, and returns a whole number or nothing."""

    def __init__(self, function: Callable[..., Any], starts_plain: bool = False) -> None:
        # A loop that `starts_plain` serves a program's first rows as plain Python, as LLVM is slow to load.
        self.function = function
        self._free_work = _WORTH_LOADING if starts_plain else 0
        self._entries: list[Callable[..., int | None]] = []
        self._plain_work: Counter[Kind] = Counter()

    def __call__(self, work: float, *arguments: Any) -> int:
        """Run the loop on the arguments. `work` is about how many cells the call will visit."""
        for entry in self._entries:
            result = entry(*arguments)
            if result is not None:  # or the arguments are of another kind
                return result
        return self._choose(work, arguments)(*arguments)

    @property
    def only_machine_code(self) -> Callable[..., Any] | None:
        """The code of a loop that takes one kind of arguments, if it has any. Many tiny calls are quicker on this."""
        return self._entries[0] if len(self._entries) == 1 else None

    def _choose(self, work: float, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        choice = _choice()
        _tell_of_a_failed_build()
        self._free_work -= int(work) + _CALL_WORK
        may_stay_plain = choice == "auto" and self._free_work >= 0 and "llvmlite.binding" not in sys.modules
        if choice == "python" or may_stay_plain:
            return self._in_plain_python
        from novikoff.compiler import machine_code, missing_code

        kind = kind_of(arguments)
        entry = None
        if kind not in self._plain_work:
            entry = machine_code.find(self.function, kind, kind_of(arguments, BY_COLUMN))
        self._plain_work[kind] += int(work) + _CALL_WORK
        if entry is None and choice != "never":
            must_wait = choice == "always" or work > _WORTH_WAITING
            if must_wait or self._plain_work[kind] > _WORTH_COMPILING:
                entry = missing_code.compiled(self.function, kind, must_wait, before_compiling.get())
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


@cache
def _tell_of_a_failed_build() -> None:
    if os.path.exists(BUILD_FAILURE):
        with open(BUILD_FAILURE, encoding="utf-8") as cause:
            said = cause.read()
        log(f"novikoff was installed without its compiled loops, so first runs are slow. The build said: {said}")
