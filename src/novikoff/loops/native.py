"""Compiling the loops with numba, and keeping the result on disk."""

import functools
import hashlib
import inspect
import platform
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
from numba import njit, typeof, types
from numba.extending import overload, overload_method, register_jitable

from novikoff.loops import cone, passes, penalty, rows, rule, scoring, simd

# The loops allocate nothing, so they need no reference counts, which would cost more than a short row.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_NOT_INLINED = (passes.plain_sweep, scoring.count_errors, passes.draw_order)
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


def _teach_numba() -> None:
    options = {"jit_options": {**_OPTIONS, "forceinline": True}, "strict": False}
    overload(rows.vector_dots, **options)(lambda *_: lambda a, i, b, k, ahead: simd.vector_dots(a, i, b, k, ahead))
    overload(rows.prefetch, **options)(lambda *_: lambda values, position: simd.prefetch(values, position))
    for name in (name for name, _ in inspect.getmembers(rows.Dense, inspect.isfunction) if name[0] != "_"):
        overload_method(types.BaseNamedTuple, name, **options)(_method_of_storage(name))
    for module in (rows, scoring, penalty, cone, rule, passes):
        for _, helper in inspect.getmembers(module, inspect.isfunction):
            if helper.__module__ == module.__name__ and helper not in (rows.vector_dots, rows.prefetch):
                register_jitable(**_OPTIONS, forceinline=helper not in _NOT_INLINED)(helper)


def _method_of_storage(name: str) -> Callable[..., Any]:
    @functools.wraps(getattr(rows.Dense, name))  # numba reads the signature
    def choose(storage: Any, *_: Any) -> Any:
        return getattr(storage.instance_class, name) if storage.instance_class in (rows.Dense, rows.Sparse) else None

    return choose


def warm_up() -> None:
    """Most of the first call's time goes on numba's own start, which any loop will do for."""
    compile_loop(passes.scramble, (np.uint64(0),))


def compile_loop(loop: Any, arguments: tuple[Any, ...]) -> Callable[..., Any]:
    """Compile for these arguments' types, or load the cached code.

    Numba's cache notices edits to the loop's own file only, and processes that add different signatures
    to one index can corrupt it. A name that holds all sources and types avoids both.
    """
    signature = tuple(typeof(argument) for argument in arguments)
    digest = hashlib.sha256(_SOURCES + repr((signature, platform.machine())).encode()).hexdigest()[:16]
    named = FunctionType(loop.__code__, loop.__globals__, loop.__name__)
    named.__qualname__ = f"{loop.__name__}_{digest}"
    try:
        return njit(signature, cache=True, nogil=True, **_OPTIONS)(named)
    except (RuntimeError, OSError):  # no cache directory is writable
        return njit(signature, nogil=True, **_OPTIONS)(named)


_teach_numba()
