"""Compiling the loops with numba and LLVM."""

import functools
import gc
import inspect
import os
import pickle
import pkgutil
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any, get_args

from llvmlite import binding
from numba import njit, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typing.templates import make_overload_method_template
from numba.extending import infer_getattr, overload

from novikoff import loops
from novikoff.compiler import dicts, machine_code, simd
from novikoff.compiler.entry import EntryWriter, type_of
from novikoff.compiler.kinds import Kind
from novikoff.compiler.loading import ENTRY, HAS_JITLINK, MachineCode, entry_at, keep_for_ever, link
from novikoff.loops import online, rows

# The loops allocate nothing, so they need no reference counts and none of numba's own libraries.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "no_cpython_wrapper": True}
_HELPER_OPTIONS = {"jit_options": _OPTIONS, "strict": False}
# All other functions become part of their callers. These are the hottest loops, and need the registers to themselves.
_KEPT_APART = ("_skip_among_two", "_skip_among_many", "_shrink_row")
_INTRINSICS: dict[Any, Any] = {
    rows.vector_dots: lambda left, i, right, others, ahead: simd.vector_dots(left, i, right, others, ahead),
    rows.add_side_mixture: lambda weights, c, first, table, row, share, next_share: simd.add_side_mixture(
        weights, c, first, table, row, share, next_share
    ),
    rows.add_mixture: lambda weights, c, first, table, row, share, next_share: simd.add_mixture(
        weights, c, first, table, row, share, next_share
    ),
    rows.add_stretches: lambda out, table, starts, factors, count: simd.add_stretches(
        out, table, starts, factors, count
    ),
    rows.raise_to_stretches: lambda out, table, starts, terms, count: simd.raise_to(out, table, starts, terms, count),
    online.read_numbers: lambda row, places, others, columns, values: dicts.read_numbers(
        row, places, others, columns, values
    ),
    rows.prefetch: lambda values, position: simd.prefetch(values, position),
}


def main() -> None:
    """The compiler's process reads a list of loops and kinds, and writes their files for each level of processor."""
    gc.disable()  # it would go through numba's many objects again and again
    JITCodeLibrary._finalize_specific = lambda library: None  # numba need not make machine code of its own
    JITCodeLibrary.get_pointer_to_function = lambda library, name: library._ensure_finalized() or 0
    requests, levels = pickle.load(sys.stdin.buffer)
    files = {}
    for function, kind in requests:
        module = _whole_module(function, kind)
        for level in levels:
            code = _object_code(module.clone(), level)
            link(code, kind)  # if linking can crash on this system, it does so here
            name = machine_code.name_of(function, kind, level)
            files[name] = machine_code.sealed(name, code)
    pickle.dump(files, sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)  # tidying up after numba takes a while


def by_numba_alone(function: Callable[..., Any], kind: Kind) -> MachineCode:
    """Compile and load a loop in this process, for a system on which our own linking fails. Nothing is cached."""
    with global_compiler_lock:
        compiled = _compiled(function, kind)
        name = f"{ENTRY}_{os.urandom(8).hex()}"  # all of numba's code shares one set of names
        library = compiled.target_context.codegen().create_library(name)
        library.add_ir_module(EntryWriter(compiled, kind, name).module)
        library.add_linking_library(compiled.library)
        keep_for_ever(library)
        return entry_at(library.get_pointer_to_function(name), kind)


def _compiled(function: Callable[..., Any], kind: Kind) -> Any:
    _teach_numba()
    signature = tuple(map(type_of, kind.parts))
    return njit(signature, **_OPTIONS)(function).overloads[signature]


def _whole_module(function: Callable[..., Any], kind: Kind) -> Any:
    """The loop, its helpers and its entry as one module of LLVM IR, for any level of processor."""
    compiled = _compiled(function, kind)
    module = binding.parse_assembly(compiled.library.get_llvm_str())
    module.link_in(binding.parse_assembly(str(EntryWriter(compiled, kind, ENTRY).module)))
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and symbol.name != ENTRY:
            symbol.linkage = "internal"
    for compiled_function in module.functions:
        if not compiled_function.is_declaration:
            is_apart = any(name in compiled_function.name for name in _KEPT_APART)
            compiled_function.add_function_attribute("noinline" if is_apart else "alwaysinline")
    return module


def _object_code(module: Any, level: str) -> bytes:
    target = binding.Target.from_triple(binding.get_process_triple())
    if HAS_JITLINK:
        machine = target.create_target_machine(level, opt=3, reloc="pic", codemodel="small")
    else:
        machine = target.create_target_machine(level, opt=3, reloc="static", codemodel="jitdefault", jit=True)
    _optimise(module, machine)
    return machine.emit_object(module)


def _optimise(module: Any, machine: Any) -> None:
    options = binding.create_pipeline_tuning_options(speed_level=3)
    options.loop_vectorization = True
    options.loop_unrolling = True
    passes = binding.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)


@functools.cache
def _teach_numba() -> None:
    """Let compiled code call each function of the loops' modules, and each method of the rows."""
    for found in pkgutil.iter_modules(loops.__path__, "novikoff.loops."):
        for _, function in inspect.getmembers(import_module(found.name), inspect.isfunction):
            if function.__module__ == found.name:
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

    overload(choose, **_HELPER_OPTIONS)(choose)
    template: Any = make_overload_method_template(types.BaseNamedTuple, name, choose, "never", **_HELPER_OPTIONS)

    @infer_getattr
    class OnlyForRows(template):  # the user's own named tuples may have a field of this name
        def resolve(self, storage: Any, attribute: str) -> Any:
            return super().resolve(storage, attribute) if storage.instance_class in get_args(rows.Rows) else None


if __name__ == "__main__":
    main()
