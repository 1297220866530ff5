"""Compiling a loop with numba, and keeping the result on disk."""

import functools
import inspect
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

from numba import njit, typeof, types
from numba.core import ir
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.rewrites import Rewrite, register_rewrite
from numba.extending import overload, overload_method

from novikoff.loops import bulk, cone, passes, penalty, rows, rule, scoring, shuffling, simd, stream, votes, walk
from novikoff.loops.twins import COMPILED_FORMS

# The loops allocate nothing, so they need no reference counts, which would cost more than a short row.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER_OPTIONS = {"jit_options": {**_OPTIONS, "forceinline": True}, "strict": False}
_MODULES = (bulk, cone, passes, penalty, rows, rule, scoring, shuffling, stream, votes, walk)


def compile_loop(loop: Any, arguments: Sequence[Any], name: str, cache: bool) -> Callable[..., Any]:
    """Compile for these arguments' types, or load the code that is cached under this name."""
    source: Any = COMPILED_FORMS.get(loop, loop)
    named = FunctionType(source.__code__, source.__globals__, source.__name__)
    named.__qualname__ = name
    signature = tuple(typeof(argument) for argument in arguments)
    return without_type_checks(njit(signature, cache=cache, nogil=True, **_OPTIONS)(named))


def without_type_checks(dispatcher: Any) -> Callable[..., Any]:
    """They cost more than a one-row call, and each kind of job has its own code anyway. The tests keep them on."""
    return dispatcher.get_overload(dispatcher.signatures[0])


@register_rewrite("before-inference")
class _FoldUnusedParts(Rewrite):
    """Turns `state.part` into a constant where its type says that it is None or a switch that is on.

    Numba then drops the branches that this job cannot take, before it spends time on them.
    """

    def __init__(self, state: Any) -> None:
        is_ours = state.func_id.modname.startswith(__package__)
        self.argument_types = dict(zip(state.func_ir.arg_names, state.args, strict=False)) if is_ours else {}

    def match(self, func_ir: Any, block: Any, typemap: Any, calltypes: Any) -> bool:
        self.block = block
        self.constants: list[tuple[Any, bool | None]] = []
        for statement in block.find_insts(ir.Assign):
            part = self._type_of_part(statement.value)
            if part == types.none:
                self.constants.append((statement, None))
            elif part == types.UniTuple(types.boolean, 1):
                self.constants.append((statement, True))
        return bool(self.constants)

    def _type_of_part(self, value: Any) -> Any:
        if not isinstance(value, ir.Expr) or value.op != "getattr":
            return None
        whole = self.argument_types.get(value.value.name)
        if not isinstance(whole, types.BaseNamedTuple) or value.attr not in whole.fields:
            return None
        return whole[whole.fields.index(value.attr)]

    def apply(self) -> Any:
        for statement, constant in self.constants:
            statement.value = ir.Const(constant, statement.loc)
        return self.block


def start() -> None:
    """Do numba's own preparations, which the first loop would otherwise wait for."""
    with global_compiler_lock:
        cpu_target.target_context.refresh()


def _teach_function(function: Callable[..., Any], compiled_form: Callable[..., Any]) -> None:
    @functools.wraps(compiled_form)  # numba reads the signature
    def choose(*_: Any) -> Callable[..., Any]:
        return compiled_form

    overload(function, **_HELPER_OPTIONS)(choose)


def _teach_row_method(name: str) -> None:
    @functools.wraps(getattr(rows.Dense, name))
    def choose(storage: Any, *_: Any) -> Any:
        if storage.instance_class in (rows.Dense, rows.Sparse):
            return getattr(storage.instance_class, name)
        return None

    overload_method(types.BaseNamedTuple, name, **_HELPER_OPTIONS)(choose)


def _teach_numba() -> None:
    special: dict[Any, Any] = {
        rows.vector_dots: lambda left, i, right, others, ahead: simd.vector_dots(left, i, right, others, ahead),
        rows.prefetch: lambda values, position: simd.prefetch(values, position),
        **COMPILED_FORMS,
    }
    for module in _MODULES:
        for _, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == module.__name__:
                _teach_function(function, special.get(function, function))
    for name, _ in inspect.getmembers(rows.Dense, inspect.isfunction):
        if not name.startswith("_"):
            _teach_row_method(name)


_teach_numba()
