"""How many threads a job may use. A shell sets the limit once, and all that it calls obeys."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

Part = TypeVar("Part")
Result = TypeVar("Result")

_MOST_BY_DEFAULT = 8
_n_jobs: ContextVar[int | None] = ContextVar("n_jobs", default=None)


@contextmanager
def limited_to(n_jobs: int | None) -> Iterator[None]:
    """Limit our own threads and those of the matrix library. Negative numbers count back from all cores."""
    with own_limited_to(n_jobs):
        if n_jobs is None:
            yield
        else:
            with _libraries().limit(limits=count(), user_api="blas"):
                yield


@cache
def _libraries() -> "ThreadpoolController":
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def count() -> int:
    n_jobs = _n_jobs.get()
    if n_jobs is None:
        return min(_cores(), _MOST_BY_DEFAULT)
    if n_jobs < 0:
        return max(1, _cores() + 1 + n_jobs)
    return n_jobs


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_over(work: Callable[[Part], Result], parts: Sequence[Part]) -> list[Result]:
    if count() == 1 or len(parts) == 1:
        return [work(part) for part in parts]
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(count())
    try:
        return list(pool.map(work, parts))
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def own_limited_to(n_jobs: int | None) -> Iterator[None]:
    token = _n_jobs.set(n_jobs)
    try:
        yield
    finally:
        _n_jobs.reset(token)
