"""Linking object code into this process, and making a Python function of its entry."""

import ctypes
import os
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from novikoff.compiler.kinds import Kind

MachineCode = Callable[..., int | None]  # gives None, and does nothing, if the arguments are not of its kind

ENTRY = "novikoff_entry"
# LLVM's older linker maps code and constants apart, and ends the process if a large array lies between them. JITLink
# keeps them together, but does not serve Windows. So code for Windows holds whole addresses, which reach anywhere.
HAS_JITLINK = sys.platform != "win32"

_TAKES_A_TUPLE = 1  # Python's METH_VARARGS


def link(code: bytes, kind: Kind) -> MachineCode:
    """Link object code and return its entry. Raises RuntimeError if that fails, as when a symbol is missing."""
    from llvmlite import binding

    builder = binding.JITLibraryBuilder().add_object_img(code).add_current_process().export_symbol(ENTRY)
    library = builder.link(_linker(), os.urandom(8).hex())
    library.detach()  # a thread may still run the code when the program ends
    return entry_at(library[ENTRY], kind)


class _Definition(ctypes.Structure):
    """Python's PyMethodDef."""

    _fields_ = (("name", ctypes.c_char_p), ("code", ctypes.c_void_p), ("flags", ctypes.c_int), ("doc", ctypes.c_char_p))


def entry_at(address: int, kind: Kind) -> MachineCode:
    """A built-in function for the code at this address. It holds the kind, to check each call's arguments against."""
    definition = _Definition(b"loop", address, _TAKES_A_TUPLE, None)
    keep_for_ever(definition)
    signature = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
    return signature(("PyCFunction_NewEx", ctypes.pythonapi))(ctypes.addressof(definition), kind, None)


def keep_for_ever(owner: object) -> None:
    """Stop Python from freeing an object that machine code depends on, even while the program ends."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(owner))


@cache
def _linker() -> Any:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    linker = binding.create_lljit_compiler(use_jit_link=HAS_JITLINK, suppress_errors=True)
    keep_for_ever(linker)
    return linker
