"""Running a loop: on NumPy until compiling would have paid for itself, and compiled from then on.

Both ways run the same source and give the same bits, so the choice only ever changes the time.
"""

import hashlib
import math
import os
import platform
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from novikoff import threads
from novikoff.arrays import blocks
from novikoff.errors import InputError
from novikoff.loops.rows import Dense, Rows

_START_SECONDS = 0.4  # numba's own
_LOAD_SECONDS = 0.02  # for one loop that is in its cache
_REPEATS = 5  # a loop that earlier jobs have used is expected to be used this many times as much again
_LEAST_JOB_SECONDS = 2e-4  # tiny jobs that come by the thousand are a stream, which will go on
_NUMPY_CELLS = 2**17  # at a time, which the processor's cache holds
_CELLS_PER_THREAD = 500_000
_CELLS_PER_CALL = 100_000_000  # so that Ctrl-C is seen within a moment
_FOLDER = Path(__file__).parent

_notice: ContextVar[Callable[[], None]] = ContextVar("notice", default=lambda: None)


@contextmanager
def while_compiling(notice: Callable[[], None]) -> Iterator[None]:
    """Lets a shell tell its user what a wait is for."""
    token = _notice.set(notice)
    try:
        yield
    finally:
        _notice.reset(token)


def start_numba_early() -> None:
    """For a job that will surely need it: numba starts while other threads read the rows."""
    if os.environ.get("NOVIKOFF_COMPILE") != "never":
        threading.Thread(target=_start_numba).start()


@cache
def _start_numba() -> None:
    from novikoff.loops import compiling

    compiling.start()


class Loop:
    """A function of `loops`, with the seconds that it takes to compile, and for each unit of work on NumPy."""

    has_started_numba = False

    def __init__(self, function: Callable[..., Any], compile_seconds: float, numpy_seconds: float) -> None:
        self.function = function
        self.compile_seconds = compile_seconds
        self.numpy_seconds = numpy_seconds
        self._forms: dict[Hashable, Form] = {}

    def for_job(self, kind: Hashable) -> "Form":
        """`kind` must tell apart all arguments whose types differ."""
        form = self._forms.get(kind)
        if form is None:
            form = self._forms[kind] = Form(self, kind)
        elif form.compiled is None:
            form.begin_job()
        return form

    def __call__(self, kind: Hashable, work: float, *arguments: Any) -> Any:
        form = self.for_job(kind)
        form.prepare(work, arguments)
        return form.run(*arguments)

    def over_rows(
        self, kind: Hashable, count: int, work: float, arguments: Callable[[], tuple[Any, ...]], in_threads: bool = True
    ) -> dict[int, Any]:
        """Run function(*arguments(), start, stop) on ranges of `count` rows. Gives each result by its start."""
        form = self.for_job(kind)
        if form.compiled is not None and work < 2 * _CELLS_PER_THREAD:
            return {0: form.compiled(*arguments(), 0, count)}

        def run(rows: slice) -> Any:
            return form.run(*arguments(), rows.start, rows.stop)

        if form.prepare(work, (*arguments(), 0, 0)):
            parts = max(1, min(threads.count(), work // _CELLS_PER_THREAD)) * (1 + work // _CELLS_PER_CALL)
            ranges = list(blocks(count, 1, math.ceil(count / parts)))
        else:
            ranges = list(blocks(count, work / max(count, 1), _NUMPY_CELLS))
        results = threads.map_over(run, ranges) if in_threads and form.compiled else map(run, ranges)
        return {rows.start: result for rows, result in zip(ranges, results, strict=True)}


def kind_of(rows: Rows) -> tuple[str, ...]:
    if isinstance(rows, Dense):
        return (rows.values.dtype.char,)
    return rows.values.dtype.char, rows.columns.dtype.char


class Form:
    """A loop for one kind of arguments."""

    def __init__(self, loop: Loop, kind: Hashable) -> None:
        self.compiled: Callable[..., Any] | None = None
        self._loop = loop
        self._kind = kind
        self._earlier_seconds = 0.0
        self._seconds = 0.0  # on NumPy, in the job at hand
        self.work_done = 0.0  # in those seconds, if the job tells
        self._is_cached: bool | None = None

    def begin_job(self) -> None:
        self._earlier_seconds += max(self._seconds, _LEAST_JOB_SECONDS)
        self._seconds = 0.0
        self.work_done = 0.0

    def prepare(self, work_ahead: float, arguments: tuple[Any, ...]) -> bool:
        """Compile if that now pays, and say whether the loop is compiled."""
        if self.compiled is None and self._pays_to_compile(work_ahead):
            if not self._in_cache():
                _notice.get()()
            self.compiled = self._compile(arguments)
            Loop.has_started_numba = True
        return self.compiled is not None

    def run(self, *arguments: Any) -> Any:
        if self.compiled is not None:
            return self.compiled(*arguments)
        started = time.perf_counter()
        with np.errstate(all="ignore"):
            result = self._loop.function(*arguments)
        self._seconds += time.perf_counter() - started
        return result

    def _pays_to_compile(self, work_ahead: float) -> bool:
        choice = os.environ.get("NOVIKOFF_COMPILE") or "auto"
        if choice not in ("auto", "always", "never"):
            raise InputError(f"NOVIKOFF_COMPILE must be auto, always or never, not {choice!r}.")
        if choice != "auto":
            return choice == "always"
        rate = self._seconds / self.work_done if self.work_done else self._loop.numpy_seconds
        on_numpy = _REPEATS * self._earlier_seconds + self._seconds + rate * work_ahead
        on_numpy -= 0 if Loop.has_started_numba else _START_SECONDS
        if on_numpy < _LOAD_SECONDS:
            return False
        return on_numpy > self._loop.compile_seconds or self._in_cache()

    def _in_cache(self) -> bool:
        if self._is_cached is None:
            self._is_cached = any(self._cache_files())
        return self._is_cached

    @property
    def _name(self) -> str:
        """Numba's cache notices edits to a loop's own file only, and processes that add different types to one
        index can corrupt it. A name that stands for all sources and the kind of arguments avoids both."""
        facts = repr((self._kind, platform.machine(), platform.python_version())).encode()
        return f"{self._loop.function.__name__}_{hashlib.sha256(_sources() + facts).hexdigest()[:16]}"

    def _cache_files(self) -> Iterator[Path]:
        pattern = f"*{self._name}*.nb?"
        if chosen := os.environ.get("NUMBA_CACHE_DIR"):
            yield from Path(chosen).glob(f"*/{pattern}")
        else:
            yield from (_FOLDER / "__pycache__").glob(pattern)
            yield from Path(os.path.expanduser(os.environ.get("XDG_CACHE_HOME", "~/.cache"))).glob(f"numba/*/{pattern}")

    def _compile(self, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        from novikoff.loops.compiling import compile_loop

        compile_it = partial(compile_loop, self._loop.function, arguments, self._name)
        with suppress(Exception):  # any error but the cache's will come again
            return compile_it(cache=True)
        with suppress(OSError, RuntimeError):  # nowhere to write
            for damaged in list(self._cache_files()):
                damaged.unlink(missing_ok=True)
            return compile_it(cache=True)
        return compile_it(cache=False)


@cache
def _sources() -> bytes:
    return b"".join(path.read_bytes() for path in sorted(_FOLDER.glob("*.py")))
