"""Two operations that numba cannot spell, written as numba intrinsics. `rows` holds their plain twins."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_DOUBLE, _INT32, _BYTES = ir.DoubleType(), ir.IntType(32), ir.IntType(8).as_pointer()
_ANY_ORDER = ("reassoc", "contract")
_CACHE_LINE_BITS = 512


def _fetch(builder: Any, base: Any, offset: Any) -> None:
    signature = ir.FunctionType(ir.VoidType(), [_BYTES, _INT32, _INT32, _INT32])
    function = builder.module.declare_intrinsic("llvm.prefetch", [_BYTES], signature)
    for_reading, keep_close, data_cache = _INT32(0), _INT32(3), _INT32(1)
    builder.call(function, [builder.bitcast(builder.gep(base, [offset]), _BYTES), for_reading, keep_close, data_cache])


def _load_doubles(builder: Any, base: Any, element: Any, offset: Any, lanes: int) -> Any:
    pointer = builder.bitcast(builder.gep(base, [offset]), ir.VectorType(element, lanes).as_pointer())
    loaded = builder.load(pointer, align=1)
    return loaded if element == _DOUBLE else builder.fpext(loaded, ir.VectorType(_DOUBLE, lanes))


def _narrow(builder: Any, sums: Any, lanes: int) -> Any:
    """Add a vector's halves until it has `lanes` lanes."""
    while (half := sums.type.count // 2) >= lanes:
        masks = (ir.VectorType(_INT32, half)(list(range(start, start + half))) for start in (0, half))
        sums = builder.fadd(*(builder.shuffle_vector(sums, sums, mask) for mask in masks))
    return sums


@intrinsic
def prefetch(typing: Any, values: Any, position: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _fetch(builder, context.make_array(values)(context, builder, arguments[0]).data, arguments[1])

    return types.void(values, types.intp), generate


@intrinsic
def vector_dot(typing: Any, left: Any, i: Any, right: Any, k: Any, ahead: Any) -> Any:
    """Sum 16 products at a time, then 4, then 1, asking for one line of the row ahead per line used."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def row(matrix: int, index: int) -> tuple[Any, Any]:
            array = context.make_array(signature.args[matrix])(context, builder, arguments[matrix])
            width = builder.extract_value(array.shape, 1)
            return builder.gep(array.data, [builder.mul(arguments[index], width)]), width

        (x, width), (w, _), (upcoming, _) = row(0, 1), row(2, 3), row(0, 4)
        x_type, w_type = context.get_data_type(left.dtype), context.get_data_type(right.dtype)
        index, sums = width.type, ir.VectorType(_DOUBLE, 16)([0.0] * 16)
        start = index(0)
        for lanes in (16, 4, 1):
            running = cgutils.alloca_once_value(builder, _narrow(builder, sums, lanes))
            stop = builder.and_(width, index(-lanes))
            with cgutils.for_range_slice(builder, start, stop, index(lanes)) as (column, _):
                for line in range(0, lanes if lanes > 1 else 0, _CACHE_LINE_BITS // left.dtype.bitwidth):
                    _fetch(builder, upcoming, builder.add(column, index(line)))
                products = builder.fmul(
                    _load_doubles(builder, x, x_type, column, lanes),
                    _load_doubles(builder, w, w_type, column, lanes),
                    flags=_ANY_ORDER,
                )
                builder.store(builder.fadd(builder.load(running), products, flags=_ANY_ORDER), running)
            start, sums = stop, builder.load(running)
        _fetch(builder, upcoming, builder.sub(width, index(1)))
        return builder.extract_element(sums, _INT32(0))

    return types.float64(left, types.intp, right, types.intp, types.intp), generate
