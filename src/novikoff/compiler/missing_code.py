"""Compiling code that no file has, beside the job that wants it."""

import os
import threading
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from typing import Any

from novikoff.compiler import machine_code
from novikoff.compiler.kinds import Kind
from novikoff.compiler.loading import Entry

# A shell sets this, to tell its user what the wait is for.
before_compiling: ContextVar[Callable[[], None]] = ContextVar("before_compiling", default=lambda: None)

_MOST_COMPILERS = 2


class _Compilation(threading.Thread):
    """Python waits for this thread before it ends, so the job's next run finds the code in the cache."""

    def __init__(self, function: Callable[..., Any], kind: Kind) -> None:
        super().__init__(daemon=False)
        self.request = function, kind
        self.entry: Entry | None = None

    def run(self) -> None:
        with _turns():
            try:
                self.entry = machine_code.make(*self.request)
            except Exception:
                self._leave_it_to_numba()

    def _leave_it_to_numba(self) -> None:
        try:
            from novikoff.compiler.compiling import by_numba_alone

            self.entry = by_numba_alone(*self.request)
        except Exception as error:
            _warn(f"This job runs slowly, as its loop did not compile: {error!r}")


def compiled(function: Callable[..., Any], kind: Kind, must_wait: bool) -> Entry | None:
    """Start to compile the loop, unless that was done. The result is None while that lasts, or if it failed."""
    compilation = _started(function, kind)
    if must_wait:
        compilation.join()
    return compilation.entry


@cache
def _started(function: Callable[..., Any], kind: Kind) -> _Compilation:
    before_compiling.get()()
    compilation = _Compilation(function, kind)
    compilation.start()
    return compilation


@cache
def _turns() -> threading.Semaphore:
    return threading.Semaphore(_MOST_COMPILERS)


@cache
def tell_of_a_failed_build() -> None:
    if machine_code.BUILD_FAILURE.exists():
        cause = machine_code.BUILD_FAILURE.read_text("utf-8")
        _warn(f"novikoff was installed without its compiled loops, so first runs are slow. The build said: {cause}")


def _warn(sentence: str) -> None:
    import logging

    logging.getLogger("novikoff").warning(sentence)


if hasattr(os, "register_at_fork"):  # a forked process has none of the compilers' threads
    os.register_at_fork(after_in_child=_started.cache_clear)
    os.register_at_fork(after_in_child=_turns.cache_clear)
