"""Calling a loop: as plain Python while the job is small, compiled otherwise, on several threads if it pays."""

import os
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from novikoff.loops.rows import Sparse

_CELLS_PER_THREAD = 500_000
_CELLS_PER_CALL = 100_000_000  # so that Ctrl-C is seen within a moment
_compiled: dict[Any, Callable[..., Any]] = {}
_allowance = 0.0


def interpret_first(cells: float) -> None:
    """Let this many cell visits run uncompiled: a small job then ends before numba would have loaded."""
    global _allowance
    _allowance = cells


def allowance() -> float:
    return _allowance


def load_compiler_early() -> None:
    sys.setswitchinterval(0.0005)  # or the import would keep the reader waiting for the GIL
    threading.Thread(target=lambda: import_module("novikoff.loops.native").warm_up()).start()


def call(loop: Callable[..., Any], cells: float, first: Any, *others: Any) -> Any:
    """Run a loop that visits about `cells` cells. Only the type of its first argument may vary."""
    global _allowance
    if cells < _allowance:
        _allowance -= cells
        with np.errstate(all="ignore"):
            return loop(first, *others)
    _allowance = 0.0
    if type(first) is Sparse:
        key: Any = (loop, first.values.dtype, first.columns.dtype)
    else:
        key = (loop, first[0].dtype if isinstance(first, tuple) else first.dtype)
    if key not in _compiled:
        from novikoff.loops.native import compile_loop

        _compiled[key] = compile_loop(loop, (first, *others))
    return _compiled[key](first, *others)


def thread_count(n_jobs: int | None) -> int:
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, 8) if n_jobs is None else max(1, cores + 1 + n_jobs)


def in_threads(work: Callable[[Any], Any], parts: list[Any], n_jobs: int | None) -> list[Any]:
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(thread_count(n_jobs))
    try:
        return list(pool.map(work, parts))
    finally:
        pool.shutdown(cancel_futures=True)


def split_call(loop: Callable[..., Any], count: int, cells: int, n_jobs: int | None, *arguments: Any) -> dict[int, Any]:
    """Run loop(*arguments, start, stop) over ranges of `count` rows. Returns each range's result by its start."""
    if cells < 2 * _CELLS_PER_THREAD:
        return {0: call(loop, cells, *arguments, 0, count)}
    parts = min(thread_count(n_jobs), cells // _CELLS_PER_THREAD) * (1 + cells // _CELLS_PER_CALL)
    size = -(-count // parts)
    starts = list(range(0, count, size))
    call(loop, cells, *arguments, 0, 0)  # compile here, where Ctrl-C reaches
    results = in_threads(lambda start: call(loop, cells, *arguments, start, min(start + size, count)), starts, n_jobs)
    return dict(zip(starts, results, strict=True))
