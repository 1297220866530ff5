"""The entry of a compiled loop: a wrapper that Python can call, written in LLVM IR.

It checks each argument against its `Kind`, so no wrong array can reach the loop. It then frees the interpreter's
lock, unless the loop reads a dict. Packing the same arguments in Python would take ten times as long as a one-row job.
"""

from typing import Any, get_args

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.np.arrayobj import populate_array

from novikoff.compiler import kinds
from novikoff.compiler.dicts import type_of_object
from novikoff.compiler.kinds import Kind
from novikoff.compiler.references import Reference
from novikoff.compiler.simd import call
from novikoff.loops.rows import Rows

_OBJECT = ir.IntType(8).as_pointer()
_INT = ir.IntType(32)
_WORD = ir.IntType(64)
_WORDS = _WORD.as_pointer()
_EQUAL = _INT(2)  # Python's Py_EQ
# NumPy's PyArrayObject, after the header that every object has.
_ARRAY = {
    "data": _OBJECT,
    "ndim": _INT,
    "shape": _WORDS,
    "strides": _WORDS,
    "base": _OBJECT,
    "dtype": _OBJECT,
    "flags": _INT,
}
_SCALARS = {kinds.BOOLS: types.boolean, kinds.INTS: types.int64, kinds.REALS: types.float64, dict: types.voidptr}
_LAYOUTS = {kinds.BY_ROW: "C", kinds.BY_COLUMN: "F", 0: "A"}


def type_of(kind: Kind) -> Any:
    """The type that numba gives to arguments of this kind."""
    if kind.instance_of in _SCALARS:
        return _SCALARS[kind.instance_of]
    if kind.instance_of in get_args(Rows):  # by value, so that LLVM knows that no store can change them
        return types.BaseTuple.from_types([type_of(part) for part in kind.parts], kind.instance_of)
    if kind.instance_of is not np.ndarray:
        return Reference(kind.instance_of, [type_of(part) for part in kind.parts])
    layout = _LAYOUTS[kind.flags & (kinds.BY_ROW | kinds.BY_COLUMN)]
    is_read_only = not kind.flags & kinds.WRITABLE
    return types.Array(
        from_dtype(kind.dtype), kind.ndim, layout, is_read_only, aligned=bool(kind.flags & kinds.ALIGNED)
    )


class EntryWriter:
    def __init__(self, compiled: Any, kind: Kind, name: str) -> None:
        self._context = compiled.target_context
        self.module = self._context.create_module(name)
        function = ir.Function(self.module, ir.FunctionType(_OBJECT, [_OBJECT, _OBJECT]), name)
        self._builder = ir.IRBuilder(function.append_basic_block())
        self._misfit = function.append_basic_block()
        with self._builder.goto_block(self._misfit):
            empty_format = self._context.insert_const_string(self.module, "")
            self._builder.ret(call(self._builder, "Py_BuildValue", _OBJECT, empty_format))  # None
        self._call_loop(compiled, self._take_parts(kind, *function.args))

    def _call_loop(self, compiled: Any, arguments: list[Any]) -> None:
        builder = self._builder
        returns = compiled.signature.return_type
        loop = self._context.declare_function(self.module, compiled.fndesc)
        self._raise_if(cgutils.is_not_null(builder, call(builder, "PyErr_Occurred", _OBJECT)))
        frees_the_lock = types.voidptr not in compiled.signature.args
        thread = call(builder, "PyEval_SaveThread", _OBJECT) if frees_the_lock else None
        status, result = self._context.call_conv.call_function(
            builder, loop, returns, compiled.signature.args, arguments
        )
        if frees_the_lock:
            call(builder, "PyEval_RestoreThread", ir.VoidType(), thread)
        self._raise_if(status.is_error)
        number = _WORD(0) if returns == types.none else self._context.cast(builder, result, returns, types.int64)
        builder.ret(call(builder, "PyLong_FromLongLong", _OBJECT, number))

    def _raise_if(self, has_failed: Any) -> None:
        with self._builder.if_then(has_failed):
            self._builder.ret(_OBJECT(None))

    def _require(self, value: Any, wanted: int) -> None:
        fits = self._builder.append_basic_block()
        self._builder.cbranch(self._builder.icmp_signed("==", value, value.type(wanted)), fits, self._misfit)
        self._builder.position_at_end(fits)

    def _item(self, items: Any, place: int) -> Any:
        first = self._builder.gep(items, [_WORD(tuple.__basicsize__)])
        return self._builder.load(self._builder.gep(self._builder.bitcast(first, _OBJECT.as_pointer()), [_WORD(place)]))

    def _take(self, kind: Kind, expected: Any, given: Any) -> Any:
        """Emit code that checks and unboxes the argument `given`. `expected` is `kind` as an object at run time."""
        builder = self._builder
        instance_of = self._item(expected, Kind._fields.index("instance_of"))
        own_type = type_of_object(builder, given)
        if kind.instance_of is dict:  # a subclass may give other values than it holds
            self._require(builder.icmp_unsigned("==", own_type, instance_of), 1)
        with builder.if_then(builder.icmp_unsigned("!=", own_type, instance_of)):
            self._require(call(builder, "PyObject_IsInstance", _INT, given, instance_of), 1)
        if kind.instance_of == kinds.BOOLS:
            return cgutils.is_not_null(builder, call(builder, "PyObject_IsTrue", _INT, given))
        if kind.instance_of == kinds.INTS:
            return call(builder, "PyLong_AsLongLong", _WORD, given)
        if kind.instance_of == kinds.REALS:
            return call(builder, "PyFloat_AsDouble", ir.DoubleType(), given)
        if kind.instance_of is dict:
            return given
        if kind.instance_of is np.ndarray:
            return self._take_array(kind, expected, given)
        parts = self._take_parts(kind, expected, given)
        if isinstance(type_of(kind), Reference):
            return cgutils.alloca_once_value(builder, cgutils.make_anonymous_struct(builder, parts))
        return self._context.make_tuple(builder, type_of(kind), parts)

    def _take_parts(self, kind: Kind, expected: Any, given: Any) -> list[Any]:
        self._require(call(self._builder, "PyTuple_Size", _WORD, given), len(kind.parts))
        parts = self._item(expected, Kind._fields.index("parts"))
        return [self._take(part, self._item(parts, n), self._item(given, n)) for n, part in enumerate(kind.parts)]

    def _take_array(self, kind: Kind, expected: Any, given: Any) -> Any:
        builder = self._builder
        after_header = builder.gep(given, [_WORD(object.__basicsize__)])
        fields = builder.load(builder.bitcast(after_header, ir.LiteralStructType(_ARRAY.values()).as_pointer()))
        field = {name: builder.extract_value(fields, place) for place, name in enumerate(_ARRAY)}
        dtype = self._item(expected, Kind._fields.index("dtype"))
        self._require(field["ndim"], kind.ndim)
        self._require(builder.and_(field["flags"], _INT(kind.flags)), kind.flags)
        with builder.if_then(builder.icmp_unsigned("!=", field["dtype"], dtype)):
            self._require(call(builder, "PyObject_RichCompareBool", _INT, field["dtype"], dtype, _EQUAL), 1)

        def for_each_axis(name: str) -> list[Any]:
            return [builder.load(builder.gep(field[name], [_WORD(axis)])) for axis in range(kind.ndim)]

        array = self._context.make_array(type_of(kind))(self._context, builder)
        data = builder.bitcast(field["data"], array.data.type)
        shape = for_each_axis("shape")
        populate_array(array, data, shape, for_each_axis("strides"), _WORD(kind.dtype.itemsize), None)
        return array._getvalue()
