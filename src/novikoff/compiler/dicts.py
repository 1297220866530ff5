"""Reading a Python dict from machine code. `loops.online.read_numbers` says in plain Python what this does."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from novikoff.compiler.simd import call, fetch
from novikoff.loops.online import UNKNOWN_FEATURE

_OBJECT = ir.IntType(8).as_pointer()
_INT = ir.IntType(32)
_WORD = ir.IntType(64)
_DOUBLE = ir.DoubleType()
_TYPE_OFFSET = object.__basicsize__ - 8  # an object's header ends with its type


def type_of_object(builder: Any, thing: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(thing, [_WORD(_TYPE_OFFSET)]), _OBJECT.as_pointer()))


def _has_type(builder: Any, thing: Any, name: str) -> Any:
    module = builder.module
    wanted = module.globals.get(name) or ir.GlobalVariable(module, ir.IntType(8), name)
    return builder.icmp_unsigned("==", type_of_object(builder, thing), wanted)


@intrinsic
def read_numbers(typing: Any, row: Any, places: Any, others: Any, columns: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        own_row, own_places, own_others = arguments[:3]
        own_columns = context.make_array(columns)(context, builder, arguments[3])
        own_values = context.make_array(values)(context, builder, arguments[4])
        spare_row = builder.gep(own_values.data, [builder.extract_value(own_values.shape, 1)])
        found = builder.bitcast(spare_row, _OBJECT.as_pointer())
        count = call(builder, "PyDict_Size", _WORD, own_row)
        fits = builder.icmp_signed("<=", count, builder.extract_value(own_values.shape, 1))
        size = cgutils.alloca_once_value(builder, builder.select(fits, count, _WORD(0)))
        cursor = cgutils.alloca_once_value(builder, _WORD(0))
        key = cgutils.alloca_once(builder, _OBJECT)
        value = cgutils.alloca_once(builder, _OBJECT)
        overflow = cgutils.alloca_once(builder, _INT)
        has_others = cgutils.is_not_null(builder, call(builder, "PyDict_Size", _WORD, own_others))

        with cgutils.for_range(builder, builder.load(size)) as loop:

            def give_up_if(condition: Any) -> None:
                with builder.if_then(condition, likely=False):
                    builder.store(_WORD(0), size)
                    loop.do_break()

            give_up_if(cgutils.is_null(builder, call(builder, "PyDict_Next", _INT, own_row, cursor, key, value)))
            number = builder.load(value)
            target = builder.gep(own_values.data, [loop.index])
            with builder.if_else(_has_type(builder, number, "PyFloat_Type")) as (is_a_float, is_none):
                with is_a_float:
                    after_header = builder.gep(number, [_WORD(object.__basicsize__)])
                    builder.store(builder.load(builder.bitcast(after_header, target.type)), target)
                with is_none:
                    is_whole = [_has_type(builder, number, name) for name in ("PyLong_Type", "PyBool_Type")]
                    give_up_if(builder.not_(builder.or_(*is_whole)))
                    whole = call(builder, "PyLong_AsLongLongAndOverflow", _WORD, number, overflow)
                    give_up_if(cgutils.is_not_null(builder, builder.load(overflow)))
                    builder.store(builder.sitofp(whole, _DOUBLE), target)
            name = builder.load(key)
            with builder.if_then(has_others):
                give_up_if(
                    cgutils.is_not_null(builder, call(builder, "PyDict_GetItemWithError", _OBJECT, own_others, name))
                )
            place = call(builder, "PyDict_GetItemWithError", _OBJECT, own_places, name)
            fetch(builder, place, _WORD(0))
            builder.store(place, builder.gep(found, [loop.index]))

        # By now the places have come from memory. Reading each at once would make the next look-up wait for it.
        with cgutils.for_range(builder, builder.load(size)) as loop:
            place = builder.load(builder.gep(found, [loop.index]))
            column = builder.gep(own_columns.data, [loop.index])
            builder.store(_INT(UNKNOWN_FEATURE), column)
            with builder.if_then(cgutils.is_not_null(builder, place)):
                builder.store(builder.trunc(call(builder, "PyLong_AsLongLong", _WORD, place), _INT), column)
        return builder.load(size)

    return types.intp(row, places, others, columns, values), generate
