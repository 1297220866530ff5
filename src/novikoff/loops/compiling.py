"""The compiler's process. It reads a list of loops and kinds, and writes their object code."""

import functools
import gc
import inspect
import os
import pickle
import sys
from collections.abc import Callable
from typing import Any

os.environ["NUMBA_OPT"] = "0"  # numba would optimise each helper again; `_optimise` does the whole loop once

from llvmlite import binding
from numba import njit, types
from numba.extending import overload, overload_method

from novikoff.loops import machine_code, rows, simd
from novikoff.loops.entry import EntryWriter, type_of
from novikoff.loops.kinds import Kind

# The loops allocate nothing, so they need no reference counts and none of numba's own libraries.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "no_cpython_wrapper": True}
_HELPER_OPTIONS = {"jit_options": _OPTIONS, "strict": False}
# All other functions become part of their callers. These are the hottest loops, and need the registers to themselves.
_KEPT_APART = ("_skip_among_two", "_skip_among_many", "_shrink_row")
_INTRINSICS: dict[Any, Any] = {
    rows.vector_dots: lambda left, i, right, others, ahead: simd.vector_dots(left, i, right, others, ahead),
    rows.add_mixture: lambda weights, c, first, table, row, share, next_share: simd.add_mixture(
        weights, c, first, table, row, share, next_share
    ),
    rows.add_stretches: lambda out, table, starts, factors, count: simd.add_stretches(
        out, table, starts, factors, count
    ),
    rows.raise_to_stretches: lambda out, table, starts, terms, count: simd.raise_to(out, table, starts, terms, count),
    rows.prefetch: lambda values, position: simd.prefetch(values, position),
}


def main() -> None:
    gc.disable()  # it would go through numba's many objects again and again
    requests = pickle.load(sys.stdin.buffer)  # which imports the loops' modules
    _teach_numba()
    files = {}
    for function, kind in requests:
        name = machine_code.name_of(function, kind)
        code = _object_code(function, kind)
        files[name] = machine_code.seal_of(name, code) + code
        machine_code.load(name, files[name], kind)  # if loading can crash on this system, it does so here
    pickle.dump(files, sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)  # tidying up after numba takes a while


def _object_code(function: Callable[..., Any], kind: Kind) -> bytes:
    signature = tuple(map(type_of, kind.parts))
    compiled = njit(signature, **_OPTIONS)(function).overloads[signature]
    module = binding.parse_assembly(compiled.library.get_llvm_str())
    module.link_in(binding.parse_assembly(str(EntryWriter(compiled, kind).module)))
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and symbol.name != machine_code.ENTRY:
            symbol.linkage = "internal"
    for compiled_function in module.functions:
        if not compiled_function.is_declaration:
            is_apart = any(name in compiled_function.name for name in _KEPT_APART)
            compiled_function.add_function_attribute("noinline" if is_apart else "alwaysinline")
    system, processor, features = machine_code.processor()
    target = binding.Target.from_triple(system)
    machine = target.create_target_machine(processor, features, opt=3, reloc="pic", codemodel="small")
    _optimise(module, machine)
    return machine.emit_object(module)


def _optimise(module: Any, machine: Any) -> None:
    options = binding.create_pipeline_tuning_options(speed_level=3)
    options.loop_vectorization = True
    options.loop_unrolling = True
    passes = binding.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)


def _teach_numba() -> None:
    """Let compiled code call each function of the loops' modules, and each method of the rows."""
    for name, module in list(sys.modules.items()):
        if name.startswith("novikoff.loops."):
            for _, function in inspect.getmembers(module, inspect.isfunction):
                if function.__module__ == name:
                    _teach_function(function, _INTRINSICS.get(function, function))
    for name, _ in inspect.getmembers(rows.Dense, inspect.isfunction):
        if not name.startswith("_"):
            _teach_row_method(name)


def _teach_function(function: Callable[..., Any], compiled_form: Callable[..., Any]) -> None:
    @functools.wraps(compiled_form)  # numba reads the signature
    def choose(*_: Any) -> Callable[..., Any]:
        return compiled_form

    overload(function, **_HELPER_OPTIONS)(choose)


def _teach_row_method(name: str) -> None:
    @functools.wraps(getattr(rows.Dense, name))
    def choose(storage: Any, *_: Any) -> Any:
        return getattr(storage.instance_class, name)

    overload_method(types.BaseNamedTuple, name, **_HELPER_OPTIONS)(choose)


if __name__ == "__main__":
    main()
