"""Compiling code that no file has, beside the job that wants it."""

import os
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

from novikoff.base.errors import log
from novikoff.compiler import machine_code
from novikoff.compiler.kinds import Kind
from novikoff.compiler.loading import MachineCode

_MOST_COMPILERS = 2


class _Compilation(threading.Thread):
    """A thread that compiles one loop. Python waits for it at exit, so the next run finds the code in the cache."""

    def __init__(self, function: Callable[..., Any], kind: Kind) -> None:
        super().__init__(daemon=False)
        self.request = function, kind
        self.entry: MachineCode | None = None
        self.is_new = threading.Lock()  # the first thread that wants the code takes this, and never lets go
        self.has_ended = threading.Event()

    def run(self) -> None:
        with _turns():
            try:
                self.entry = machine_code.make(*self.request)
            except Exception:
                self._leave_it_to_numba()
            finally:
                self.has_ended.set()

    def _leave_it_to_numba(self) -> None:
        try:
            from novikoff.compiler.compiling import by_numba_alone

            self.entry = by_numba_alone(*self.request)
        except Exception as error:
            log(f"This job runs slowly, as its loop did not compile: {error!r}")


def compiled(
    function: Callable[..., Any], kind: Kind, must_wait: bool, announce: Callable[[], None]
) -> MachineCode | None:
    """Start to compile the loop, unless that was done. The result is None while that lasts, or if it failed."""
    compilation = _compilation_of(function, kind)
    if compilation.is_new.acquire(blocking=False):
        announce()
        try:
            compilation.start()
        except RuntimeError:  # the system gives no more threads, so this one does the work
            compilation.run()
    if must_wait:
        compilation.has_ended.wait()
    return compilation.entry


@cache
def _compilation_of(function: Callable[..., Any], kind: Kind) -> _Compilation:
    return _Compilation(function, kind)


@cache
def _turns() -> threading.Semaphore:
    return threading.Semaphore(_MOST_COMPILERS)


if hasattr(os, "register_at_fork"):  # a forked process has none of the compilers' threads
    os.register_at_fork(after_in_child=_compilation_of.cache_clear)
    os.register_at_fork(after_in_child=_turns.cache_clear)
