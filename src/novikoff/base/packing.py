"""Arrays in JSON, with no loss. An array that is mostly a single value lists only the others."""

import base64
import math
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import orjson
from numpy.typing import DTypeLike

from novikoff.base.arrays import Integers, Matrix, is_sparse, sparse_rows

Packed = dict[str, Any]
_SHORT = 64  # values, which are simply listed
_LONG = 10_000  # values, which nobody would read, and which take less room as bytes
_MOST_VALUES = 2**30


def pack(array: Any) -> Packed:
    """A dense, sparse or record array as JSON can hold it."""
    if is_sparse(array):
        parts = {name: pack(getattr(array, name)) for name in ("data", "indices", "indptr")}
        return {"shape": list(array.shape), **parts}
    if array.dtype.names:
        return {name: pack(array[name]) for name in array.dtype.names}
    if array.size > _SHORT:
        sample = np.sort(array.flat[:: array.size // _SHORT])
        fill = sample[len(sample) // 2 :][:1]
        bits = f"u{array.itemsize}"
        is_other = array.view(bits) != fill.view(bits)
        if 2 * np.count_nonzero(is_other) < array.size:
            others = np.flatnonzero(is_other)
            places = {"steps": _listed(np.diff(others, prepend=0))} if len(others) > _LONG else {"at": others}
            return {"shape": list(array.shape), "fill": _listed(fill)[0], **places, "values": _listed(array[is_other])}
    return {"shape": list(array.shape), "values": _listed(array)}


def _listed(array: np.ndarray) -> Any:
    """An array as a flat list, or as base64 if it is long. JSON has no NaN or infinity, so they become strings."""
    values = np.ravel(array)
    if values.dtype.kind != "f":
        fits = len(values) > _LONG and values.min() >= 0 and values.max() < 2**32
        return _deflated(array.T) if fits else np.ascontiguousarray(values)
    if len(values) > _LONG:
        return base64.b64encode(values.astype("<f8").tobytes()).decode()
    if np.isfinite(values).all():
        return np.ascontiguousarray(values, np.float64)
    return [value if math.isfinite(value) else str(value) for value in values.tolist()]


def _deflated(values: Integers) -> str:
    """Integers of 32 bits as base64 of zlib. They go column by column, and byte-shuffled, to compress better."""
    planes = np.ascontiguousarray(values, "<u4").reshape(-1, 1).view(np.uint8).T
    return base64.b64encode(zlib.compress(planes.tobytes(), 4)).decode()


def unlisted(listed: Any, dtype: DTypeLike, most: int = _MOST_VALUES) -> np.ndarray:
    """The flat array that a list or a base64 string of up to `most` values stands for."""
    if not isinstance(listed, str):
        return np.array(listed, dtype)
    content = base64.b64decode(listed)
    if np.dtype(dtype).kind == "f":
        return np.frombuffer(content, "<f8").astype(dtype)
    try:
        planes = np.frombuffer(zlib.decompressobj().decompress(content, 4 * most + 4), np.uint8)
    except zlib.error:
        raise ValueError("an array cannot be unpacked") from None
    return planes.reshape(4, -1).T.copy().view("<u4").ravel().astype(dtype)


def unpack(packed: Packed, dtype: DTypeLike = np.float64) -> np.ndarray:
    """The dense or record array that `pack` was given."""
    kind = np.dtype(dtype)
    if kind.names:
        columns = [unpack(packed[name], kind[name]) for name in kind.names]
        return np.array(np.rec.fromarrays(columns, dtype=kind), kind).view(kind, np.ndarray)
    shape = packed["shape"]
    if not all(type(size) is int and size >= 0 for size in shape) or math.prod(shape) > _MOST_VALUES:
        raise ValueError(f"an array has the shape {shape}")
    size = math.prod(shape)
    values = unlisted(packed["values"], kind, size)
    if "fill" not in packed:
        is_deflated = isinstance(packed["values"], str) and kind.kind != "f"
        return values.reshape(shape, order="F" if is_deflated else "C")
    places = np.array(packed["at"], np.int64) if "at" in packed else unlisted(packed["steps"], np.int64, size).cumsum()
    if places.shape != values.shape or (np.diff(places, prepend=-1, append=size) <= 0).any():
        raise ValueError("an array's places do not fit its values")
    array = np.zeros(size, kind)
    if str(packed["fill"]) not in ("0", "0.0"):  # untouched zeros take no memory
        array[:] = np.array(packed["fill"], kind)
    array[places] = values
    return array.reshape(shape)


def unpack_rows(packed: Packed) -> Matrix:
    """The dense or sparse rows that `pack` was given."""
    if "indptr" not in packed:
        return unpack(packed)
    from scipy.sparse import csr_array

    indices, starts = (unpack(packed[name], np.int64) for name in ("indices", "indptr"))
    rows = csr_array((unpack(packed["data"]), indices, starts), tuple(packed["shape"]))
    rows.check_format(full_check=True)
    rows.sum_duplicates()
    return sparse_rows(rows.data, rows.indices, rows.indptr, rows.shape[1])


def as_json(value: Any, default: Callable[[Any], Any] | None = None) -> bytes:
    """JSON for plain values and arrays. orjson refuses half an emoji, which Python's own library escapes."""
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_DATETIME
    try:
        return orjson.dumps(value, default, options)
    except TypeError:
        import json

        return json.dumps(value, default=lambda own: orjson.loads(orjson.dumps(own, default, options))).encode()


def from_json(content: bytes | str) -> Any:
    """The value of some JSON, which may hold half an emoji, or the NaN that Python's own library writes."""
    try:
        return orjson.loads(content)
    except orjson.JSONDecodeError:
        import json

        return json.loads(content)
