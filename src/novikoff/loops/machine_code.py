"""A loop's machine code: look in the package, then in the user's cache, and else compile it and keep it.

The compiler runs in a process of its own, so this one never imports numba and outlives any failure of it.
"""

import ctypes
import hashlib
import operator
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from novikoff.base import arrays
from novikoff.base.atomic import replacing
from novikoff.loops.kinds import Kind, layouts_of, with_layouts

Entry = Callable[..., int | None]  # gives None, and does nothing, if the arguments are not of its kind
Request = tuple[Callable[..., Any], Kind]

IN_THE_PACKAGE = Path(__file__).with_name("ready")
ENTRY = "novikoff_entry"
# A shell sets this, to tell its user what the wait is for.
before_compiling: ContextVar[Callable[[], None]] = ContextVar("before_compiling", default=lambda: None)

_SEAL_BYTES = 32
_TAKES_A_TUPLE = 1  # Python's METH_VARARGS
_compiling = threading.Lock()


def find(function: Callable[..., Any], *kinds: Kind) -> Entry | None:
    """The kinds differ only in their matrices' layouts, and each matrix may have that of any of them."""
    allowed = list(zip(*map(layouts_of, kinds), strict=True))
    with suppress(Exception):  # a system that LLVM does not know
        stem = _stem_of(function, kinds[0])
        for path in (path for folder in folders() for path in folder.glob(f"{stem}-*.bin")):
            layouts = path.stem.removeprefix(f"{stem}-")
            if len(layouts) == len(allowed) and all(map(operator.contains, allowed, layouts)):
                entry = load_file(path, with_layouts(kinds[0], iter(layouts)))
                if entry is not None:
                    return entry
    return None


def load_file(path: Path, kind: Kind) -> Entry | None:
    with suppress(OSError, ValueError, RuntimeError):  # missing, damaged, or refused by the linker
        return load(path.name, path.read_bytes(), kind)
    return None


def make(function: Callable[..., Any], kind: Kind) -> Entry | None:
    with _compiling:
        if entry := find(function, kind):  # another thread or process has just made it
            return entry
        before_compiling.get()()
        try:
            name = name_of(function, kind)
            code = compile_all([(function, kind)])[name]
            entry = load(name, code, kind)
        except Exception as error:
            import logging

            logging.getLogger("novikoff").warning("This job runs slowly, as its loop did not compile: %r", error)
            return None
        with suppress(OSError):
            _cache().mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(_cache() / name) as draft:
                draft.write_bytes(code)
        return entry


def compile_all(requests: Sequence[Request]) -> dict[str, bytes]:
    """The code for each, by name. The compiler has shown that it loads."""
    import subprocess

    # The code is kept for later runs, so the user's settings for numba must not shape it.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment["NUMBA_DISABLE_JIT"] = os.environ.get("NUMBA_DISABLE_JIT", "0")
    environment["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parents[2]), *filter(None, sys.path)])
    command = [sys.executable, "-P", "-m", "novikoff.loops.compiling"]
    done = subprocess.run(command, input=pickle.dumps(requests), env=environment, capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr.decode(errors="replace")[-1000:] or f"exit status {done.returncode}")
    return pickle.loads(done.stdout)


def folders() -> Iterator[Path]:
    yield IN_THE_PACKAGE
    yield _cache()


def _cache() -> Path:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen, "novikoff")
    from platformdirs import user_cache_path

    return user_cache_path("novikoff", appauthor=False)


def name_of(function: Callable[..., Any], kind: Kind) -> str:
    """It stands for all that the code depends on, so code with the right name is safe to run."""
    return f"{_stem_of(function, kind)}-{layouts_of(kind)}.bin"


def _stem_of(function: Callable[..., Any], kind: Kind) -> str:
    kind = with_layouts(kind, repeat("0"))
    facts = repr((_sources(), processor(), sys.implementation.cache_tag, object.__basicsize__, np.__version__[0], kind))
    return f"{function.__name__}-{hashlib.sha256(facts.encode()).hexdigest()[:24]}"


@cache
def _sources() -> str:
    paths = [*sorted(Path(__file__).parent.glob("*.py")), Path(arrays.__file__)]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


@cache
def processor() -> tuple[str, str, str]:
    """Its system, its name and its features."""
    from llvmlite import binding

    features = ",".join(sorted(binding.get_host_cpu_features().flatten().split(",")))
    return binding.get_process_triple(), binding.get_host_cpu_name(), features


def seal_of(name: str, code: bytes) -> bytes:
    """A file begins with this, so that one that is damaged or misnamed never runs."""
    return hashlib.sha256(name.encode() + code).digest()


class _Definition(ctypes.Structure):
    """Python's PyMethodDef."""

    _fields_ = (("name", ctypes.c_char_p), ("code", ctypes.c_void_p), ("flags", ctypes.c_int), ("doc", ctypes.c_char_p))


def load(name: str, content: bytes, kind: Kind) -> Entry:
    """As a built-in function, which holds its kind to check each call's arguments against."""
    from llvmlite import binding

    code = content[_SEAL_BYTES:]
    if content[:_SEAL_BYTES] != seal_of(name, code):
        raise ValueError(f"{name} is damaged.")
    linker = _linker()
    builder = binding.JITLibraryBuilder().add_object_img(code).add_current_process().export_symbol(ENTRY)
    library = builder.link(linker, os.urandom(8).hex())
    library.detach()  # a thread may still run the code when the program ends
    definition = _Definition(b"loop", library[ENTRY], _TAKES_A_TUPLE, None)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(definition))
    signature = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
    return signature(("PyCFunction_NewEx", ctypes.pythonapi))(ctypes.addressof(definition), kind, None)


@cache
def _linker() -> Any:
    """It reports a symbol that it cannot find as an error, where LLVM's older one ends the process."""
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    linker = binding.create_lljit_compiler(suppress_errors=True)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(linker))
    return linker


def _forget_other_threads() -> None:
    global _compiling
    _compiling = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
