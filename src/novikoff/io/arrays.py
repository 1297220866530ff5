"""Arrays in JSON, losslessly. One that is mostly a single value lists only the others."""

import math
from typing import Any

import numpy as np

from novikoff.data import MAX_WEIGHTS, Matrix, as_matrix, is_sparse


def _listed(values: np.ndarray) -> Any:
    """JSON has no NaN or infinity, so they are written as text."""
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        return [value if math.isfinite(value) else str(value) for value in values.tolist()]
    return np.ascontiguousarray(values, np.float64 if values.dtype.kind == "f" else None)


def pack(array: Matrix) -> dict[str, Any]:
    if is_sparse(array):
        return {
            "shape": list(array.shape),
            "data": pack(array.data),
            "indices": pack(array.indices),
            "indptr": pack(array.indptr),
        }
    flat = np.ravel(array)
    if len(flat) > 64:
        sample = np.sort(flat[:: len(flat) // 64])
        fill = sample[len(sample) // 2 :][:1]
        bits = f"u{flat.itemsize}"
        others = np.flatnonzero(flat.view(bits) != fill.view(bits))
        if 2 * len(others) < len(flat):
            return {
                "shape": list(array.shape),
                "fill": _listed(fill)[0],
                "at": others,
                "values": _listed(flat[others]),
            }
    return {"shape": list(array.shape), "values": _listed(flat)}


def unpack(
    packed: dict[str, Any], shape: tuple[int | None, ...], dtype: Any = np.float64, finite: bool = True
) -> np.ndarray:
    """Refuses any shape but the given one, in which None stands for any length: the loops check no bounds."""
    stated = tuple(packed["shape"])
    fits = len(stated) == len(shape) and all(wanted in (None, size) for size, wanted in zip(stated, shape, strict=True))
    if not fits or not all(type(size) is int and size >= 0 for size in stated) or math.prod(stated) > MAX_WEIGHTS:
        raise ValueError(f"an array has the shape {stated}, not {shape}")
    values = np.array(packed["values"], dtype)
    if "fill" in packed:
        array = np.zeros(math.prod(stated), dtype)
        if str(packed["fill"]) not in ("0", "0.0"):  # untouched zeros take no memory
            array[:] = np.array(packed["fill"], dtype)
        array[np.array(packed["at"], np.intp)] = values
        values = array
    if finite and not np.isfinite(values).all():
        raise ValueError("an array holds values that are not finite")
    return values.reshape(stated)


def unpack_rows(packed: dict[str, Any], count: int | None, width: int) -> Matrix:
    if "indptr" not in packed:
        return unpack(packed, (count, width))
    from scipy.sparse import csr_array

    parts = (
        unpack(packed["data"], (None,)),
        *(unpack(packed[name], (None,), np.int64) for name in ("indices", "indptr")),
    )
    rows = csr_array(parts, shape=(len(parts[2]) - 1 if count is None else count, width))
    return as_matrix(rows) if rows.shape[0] else rows


def pack_records(records: np.ndarray) -> dict[str, Any]:
    return {name: pack(records[name]) for name in records.dtype.names or ()}


def unpack_records(packed: dict[str, Any], dtype: np.dtype, count: int | None = None) -> np.ndarray:
    columns = {name: unpack(packed[name], (count,), dtype[name], finite=False) for name in dtype.names or ()}
    records = np.zeros(len(next(iter(columns.values()))), dtype)
    for name, column in columns.items():
        records[name] = column
    return records
