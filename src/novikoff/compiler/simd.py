"""Operations that numba cannot express, as intrinsics. `loops.rows` says in plain Python what they do."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from novikoff.loops.rows import SIDE, SLOTS, SPARE

_LANES = 8
_DOUBLE = ir.DoubleType()
_INT32 = ir.IntType(32)
_BYTES = ir.IntType(8).as_pointer()
_DOUBLES = ir.VectorType(_DOUBLE, _LANES)
_INTEGERS = ir.VectorType(_INT32, _LANES)
_ANY_ORDER = ("reassoc", "contract")


def call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def fetch(builder: Any, base: Any, offset: Any) -> None:
    address = builder.bitcast(builder.gep(base, [offset]), _BYTES)
    for_reading = _INT32(0)
    keep_close = _INT32(3)
    data_cache = _INT32(1)
    call(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, keep_close, data_cache)


def _load(builder: Any, row: tuple[Any, Any], offset: Any, mask: Any = None) -> Any:
    """Eight values as doubles. Lanes that the mask leaves out are 0, and their memory is not touched."""
    base, element = row
    vector = ir.VectorType(element, _LANES)
    pointer = builder.bitcast(builder.gep(base, [offset]), vector.as_pointer())
    if mask is None:
        values = builder.load(pointer, align=1)
    else:
        name = f"llvm.masked.load.v{_LANES}{element.intrinsic_name}.p0"
        values = call(builder, name, vector, pointer, _INT32(1), mask, vector(None))
    return values if element == _DOUBLE else builder.fpext(values, _DOUBLES)


def _lanes_from(builder: Any, first: Any) -> Any:
    return builder.icmp_signed(">=", _INTEGERS(list(range(_LANES))), _repeated(builder, builder.trunc(first, _INT32)))


def _repeated(builder: Any, value: Any, lanes: int = _LANES) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, _INT32(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_INT32, lanes)(None))


def _total(builder: Any, sums: Any) -> Any:
    while half := sums.type.count // 2:
        masks = (ir.VectorType(_INT32, half)(list(range(start, start + half))) for start in (0, half))
        sums = builder.fadd(*(builder.shuffle_vector(sums, sums, mask) for mask in masks))
    return builder.extract_element(sums, _INT32(0))


@contextmanager
def _rolled_loop(builder: Any, stop: Any) -> Iterator[Any]:
    """A loop that LLVM does not unroll, which would slow short rows and compilation for no gain."""
    with cgutils.for_range_slice(builder, stop.type(0), stop, stop.type(_LANES)) as (index, _):
        yield index
        last_block = builder.block
    hint = builder.module.add_metadata(["llvm.loop.unroll.disable"])
    loop_id = ir.MDValue(builder.module, [], name=str(len(builder.module.metadata)))
    loop_id.operands = (loop_id, hint)  # LLVM knows a loop's hints by this self-reference
    last_block.terminator.set_metadata("llvm.loop", loop_id)


@intrinsic
def prefetch(typing: Any, values: Any, position: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        fetch(builder, context.make_array(values)(context, builder, arguments[0]).data, arguments[1])

    return types.void(values, types.intp), generate


@intrinsic
def vector_dots(typing: Any, left: Any, i: Any, right: Any, others: Any, ahead: Any) -> Any:
    """Dot products, eight lanes at a time. Each step prefetches the same columns of the row `ahead`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        width = builder.extract_value(context.make_array(left)(context, builder, arguments[0]).shape, 1)

        def row(kind: Any, value: Any, index: Any) -> tuple[Any, Any]:
            data = context.make_array(kind)(context, builder, value).data
            return builder.gep(data, [builder.mul(index, width)]), context.get_data_type(kind.dtype)

        x = row(left, arguments[0], arguments[1])
        upcoming, _ = row(left, arguments[0], arguments[4])
        vectors = [row(right, arguments[2], index) for index in cgutils.unpack_tuple(builder, arguments[3])]
        sums = [cgutils.alloca_once_value(builder, _DOUBLES(None)) for _ in vectors]

        def accumulate(column: Any, mask: Any = None) -> None:
            values = _load(builder, x, column, mask)
            for vector, running in zip(vectors, sums, strict=True):
                products = builder.fmul(values, _load(builder, vector, column, mask), flags=_ANY_ORDER)
                builder.store(builder.fadd(builder.load(running), products, flags=_ANY_ORDER), running)

        whole = builder.and_(width, width.type(-_LANES))
        with _rolled_loop(builder, whole) as column:
            fetch(builder, upcoming, column)
            accumulate(column)
        # The last eight overlap the others rather than the next row, which may not be in the cache.
        last = builder.sub(width, width.type(_LANES))
        accumulate(last, _lanes_from(builder, builder.sub(whole, last)))
        fetch(builder, upcoming, last)
        fetch(builder, upcoming, builder.sub(width, width.type(1)))
        return context.make_tuple(builder, signature.return_type, [_total(builder, builder.load(s)) for s in sums])

    indices = types.UniTuple(types.intp, len(others))
    return types.UniTuple(types.float64, len(others))(left, types.intp, right, indices, types.intp), generate


def _mixing(width: int) -> Any:
    """`loops.rows.add_mixture`, as one vector operation on so many slots."""

    @intrinsic
    def add_mixture(
        typing: Any, weights: Any, c: Any, first: Any, table: Any, row: Any, share: Any, next_share: Any
    ) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            vector = ir.VectorType(_DOUBLE, width)
            rows = builder.bitcast(context.make_array(table)(context, builder, arguments[3]).data, vector.as_pointer())

            def times(offset: int, factor: Any) -> Any:
                place = builder.add(arguments[4], arguments[4].type(offset))
                return builder.fmul(
                    _repeated(builder, factor, width), builder.load(builder.gep(rows, [place]), align=1)
                )

            def add(pointer: Any, change: Any) -> None:
                builder.store(builder.fadd(builder.load(pointer, align=1), change), pointer, align=1)

            mixture = builder.fadd(times(0, arguments[5]), times(1, arguments[6]))
            array = context.make_array(weights)(context, builder, arguments[0])
            start = cgutils.get_item_pointer(context, builder, weights, array, arguments[1:3])
            stride = builder.extract_value(array.shape, 0) if weights.layout == "F" else arguments[1].type(1)
            with builder.if_else(builder.icmp_signed("==", stride, stride.type(1))) as (side_by_side, apart):
                with side_by_side:
                    add(builder.bitcast(start, vector.as_pointer()), mixture)
                with apart:
                    for slot in range(width):
                        pointer = builder.gep(start, [builder.mul(stride, stride.type(slot))])
                        add(pointer, builder.extract_element(mixture, _INT32(slot)))

        return types.void(weights, types.intp, types.intp, table, types.intp, types.float64, types.float64), generate

    return add_mixture


add_mixture = _mixing(SLOTS)
add_side_mixture = _mixing(SIDE)


def _over_stretches(combine: Callable[[Any, Any, Any, Any], Any]) -> Any:
    """An intrinsic that folds slices of a table into `out`, with up to SPARE values of `out` held in registers."""

    @intrinsic
    def over_stretches(typing: Any, out: Any, table: Any, starts: Any, numbers: Any, count: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            pairs = zip(signature.args[:4], arguments, strict=False)
            arrays = [context.make_array(kind)(context, builder, own) for kind, own in pairs]
            result, source, firsts, values = (array.data for array in arrays)
            size = builder.extract_value(arrays[0].shape, 0)

            def work_on(place: Any, lanes: int) -> None:
                vector = ir.VectorType(_DOUBLE, lanes)
                own = builder.bitcast(builder.gep(result, [place]), vector.as_pointer())
                running = cgutils.alloca_once(builder, vector)
                builder.store(builder.load(own, align=1), running)
                with cgutils.for_range(builder, arguments[4]) as loop:
                    first = builder.zext(builder.load(builder.gep(firsts, [loop.index])), place.type)
                    stretch = builder.bitcast(builder.gep(source, [builder.add(first, place)]), vector.as_pointer())
                    number = _repeated(builder, builder.load(builder.gep(values, [loop.index])), lanes)
                    builder.store(
                        combine(builder, builder.load(running), number, builder.load(stretch, align=1)), running
                    )
                builder.store(builder.load(running), own, align=1)

            with cgutils.for_range_slice(builder, size.type(0), size, size.type(SPARE)) as (place, _):
                left = builder.sub(size, place)
                groups = builder.sdiv(builder.sub(left, left.type(1)), left.type(_LANES))
                for group in range(SPARE // _LANES):
                    is_last = (group + 1) * _LANES == SPARE
                    with builder.if_then(builder.icmp_signed(">=" if is_last else "==", groups, groups.type(group))):
                        work_on(place, (group + 1) * _LANES)

        assert out.layout == table.layout == "C"
        return types.void(out, table, starts, numbers, types.intp), generate

    return over_stretches


def _plus_product(builder: Any, running: Any, factor: Any, stretch: Any) -> Any:
    return builder.fadd(running, builder.fmul(factor, stretch))


def _larger_with_sum(builder: Any, running: Any, term: Any, stretch: Any) -> Any:
    total = builder.fadd(term, stretch)
    return builder.select(builder.fcmp_ordered(">", total, running), total, running)


add_stretches = _over_stretches(_plus_product)
raise_to = _over_stretches(_larger_with_sum)
