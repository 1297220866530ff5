"""Arrays in JSON, losslessly. One that is mostly a single value lists only the others."""

import base64
import math
import zlib
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from novikoff.base.arrays import Floats, Integers, Matrix, Records, is_sparse
from novikoff.linear.moments import Moments
from novikoff.linear.samples import MAX_WEIGHTS, as_matrix

Packed = dict[str, Any]
_SHORT = 64  # values, which are simply listed
_LONG = 10_000  # floats, which nobody would read, and which take half the room as bytes


def pack(value: Any) -> Any:
    """Arrays and sparse matrices as JSON can hold them; anything else as it is."""
    if is_sparse(value):
        parts = {name: pack(getattr(value, name)) for name in ("data", "indices", "indptr")}
        return {"shape": list(value.shape), **parts}
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype.names:
        return {name: pack(value[name]) for name in value.dtype.names}
    if value.size > _SHORT:
        sample = np.sort(value.flat[:: value.size // _SHORT])
        fill = sample[len(sample) // 2 :][:1]
        bits = f"u{value.itemsize}"
        is_other = value.view(bits) != fill.view(bits)
        if 2 * np.count_nonzero(is_other) < value.size:
            others = np.flatnonzero(is_other)
            values = _listed(value[np.unravel_index(others, value.shape)])
            return {"shape": list(value.shape), "fill": _listed(fill)[0], "at": others, "values": values}
    return {"shape": list(value.shape), "values": _listed(np.ravel(value))}


def _listed(values: np.ndarray) -> Any:
    """JSON has no NaN or infinity, so they are written as text."""
    if values.dtype.kind != "f":
        return np.ascontiguousarray(values)
    if len(values) > _LONG:
        return base64.b64encode(values.astype("<f8").tobytes()).decode()
    if np.isfinite(values).all():
        return np.ascontiguousarray(values, np.float64)
    return [value if math.isfinite(value) else str(value) for value in values.tolist()]


def deflated(values: Integers) -> str:
    """Many whole numbers below 2³², as base64 of zlib. All their first bytes come first, which packs tighter."""
    planes = np.ascontiguousarray(values, "<u4").reshape(-1, 1).view(np.uint8).T
    return base64.b64encode(zlib.compress(planes.tobytes(), 4)).decode()


def unpack(packed: Packed, shape: tuple[int | None, ...], dtype: DTypeLike = np.float64) -> np.ndarray:
    """Refuses any shape but the given one, in which None stands for any length: the loops check no bounds."""
    stated = tuple(packed["shape"])
    is_a_shape = all(type(size) is int and size >= 0 for size in stated) and math.prod(stated) <= 4 * MAX_WEIGHTS
    fits = len(stated) == len(shape) and all(wanted in (None, size) for size, wanted in zip(stated, shape, strict=True))
    if not (is_a_shape and fits):
        raise ValueError(f"an array has the shape {stated}, not {shape}")
    listed = packed["values"]
    values = np.array(np.frombuffer(base64.b64decode(listed), "<f8") if isinstance(listed, str) else listed, dtype)
    if "fill" not in packed:
        return values.reshape(stated)
    array = np.zeros(math.prod(stated), dtype)
    if str(packed["fill"]) not in ("0", "0.0"):  # untouched zeros take no memory
        array[:] = np.array(packed["fill"], dtype)
    array[np.array(packed["at"], np.intp)] = values
    return array.reshape(stated)


class Parts:
    """Named values of a model file, each checked as it is taken. It is a `SavedParts`."""

    def __init__(self, entries: dict[str, Any]) -> None:
        self._entries = entries

    def floats(self, name: str, *shape: int | None) -> Floats:
        values = unpack(self._entries[name], shape)
        require(np.isfinite(values).all(), name)
        return values

    def integers(self, name: str, below: int, count: int | None = None) -> Integers:
        values = unpack(self._entries[name], (count,), np.int64)
        require(((values >= 0) & (values < below)).all(), name)
        return values

    def inflated(self, name: str, below: int, count: int | None = None) -> Integers:
        """What `deflated` gave."""
        try:
            content = zlib.decompressobj().decompress(base64.b64decode(self.text(name)), 4 * (count or MAX_WEIGHTS) + 4)
        except zlib.error:
            raise ValueError(f"its {name} is not valid") from None
        values = np.frombuffer(content, np.uint8).reshape(4, -1).T.copy().view("<u4").ravel().astype(np.int64)
        require(count in (None, len(values)) and (values < below).all(), name)
        return values

    def rows(self, name: str, count: int | None, width: int) -> Matrix:
        packed = self._entries[name]
        if "indptr" not in packed:
            return self.floats(name, count, width)
        from scipy.sparse import csr_array

        parts = Parts(packed)
        starts = parts.integers("indptr", below=2**62)
        shape = len(starts) - 1 if count is None else count, width
        rows = csr_array((parts.floats("data", None), parts.integers("indices", below=width), starts), shape)
        return as_matrix(rows) if rows.shape[0] else rows

    def records(self, name: str, dtype: DTypeLike, count: int | None = None) -> Records:
        kind = np.dtype(dtype)
        columns = {field: unpack(self._entries[name][field], (count,), kind[field]) for field in kind.names or ()}
        records = np.zeros(max(map(len, columns.values())), kind)
        for field, column in columns.items():
            records[field] = column
        return records

    def whole_number(self, name: str, below: int = 2**31) -> int:
        value = self._entries[name]
        require(type(value) is int and 0 <= value < below, name)
        return value

    def number(self, name: str) -> float:
        value = self._entries[name]
        require(type(value) in (int, float) and math.isfinite(value), name)
        return float(value)

    def flag(self, name: str) -> bool:
        require(type(self._entries[name]) is bool, name)
        return self._entries[name]

    def text(self, name: str) -> str:
        require(type(self._entries[name]) is str, name)
        return self._entries[name]

    def texts(self, name: str) -> list[str]:
        values = self._entries[name]
        require(isinstance(values, list) and all(isinstance(value, str) for value in values), name)
        return values

    def has(self, name: str) -> bool:
        return self._entries.get(name) is not None

    def part(self, name: str) -> "Parts":
        return Parts(self._entries[name])

    def parts(self, name: str) -> list["Parts"]:
        return [Parts(entry) for entry in self._entries[name]]


def saved_moments(saved: Parts, width: int | None) -> Moments:
    origin = saved.floats("origin", width)
    moments = Moments(saved.whole_number("rows", 2**62), origin, saved.floats("sums", 4, len(origin)))
    require(moments.rows, "count of rows")
    return moments


def require(holds: object, part: str) -> None:
    if not holds:
        raise ValueError(f"its {part} is not valid")
