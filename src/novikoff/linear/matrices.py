"""X as a checked matrix of floats, dense or sparse."""

import copy
from typing import Any, NoReturn

import numpy as np

from novikoff.base.arrays import Floats, Matrix, blocks, cells, is_sparse
from novikoff.base.errors import InputError, Option

MAX_WEIGHTS = 2**28
MAX_ROWS = 2**31 - 1
FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_LARGEST = 1e140


def as_matrix(X: Any) -> Matrix:
    matrix = _as_csr(X) if is_sparse(X) else _as_array(X)
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(f"X must have at least one row and one column, not the shape {matrix.shape}.")
    if matrix.shape[0] > MAX_ROWS or matrix.shape[1] > MAX_WEIGHTS:
        raise InputError(f"X has the shape {matrix.shape}; the limits are {MAX_ROWS:,} rows, {MAX_WEIGHTS:,} columns.")
    return matrix


def _as_array(X: Any) -> Floats:
    try:
        array = np.asarray(X)
        if array.dtype.kind in "mM":
            array = in_seconds(array)
        return np.asarray(array, _float_type(array.dtype), order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be a table of real numbers: {error}") from None


def in_seconds(times: np.ndarray) -> Floats:
    """Durations, or dates since 1970, whatever unit they are stored in. NaT becomes NaN."""
    whole = times.astype(f"{times.dtype.char}8[s]")
    second = np.timedelta64(1, "s")
    return whole.astype(np.int64) + (times - whole) / second


def _float_type(dtype: np.dtype) -> np.dtype:
    if dtype.kind == "c":
        raise InputError("Complex data not supported")
    return np.dtype(np.float32 if np.can_cast(dtype, np.float32) else np.float64)


def _as_csr(X: Any) -> Matrix:
    if X.ndim != 2:
        return X
    try:
        X = copy.copy(_converted(X))
        index_type = np.int32 if X.indices.dtype == X.indptr.dtype == np.int32 else np.int64
        X.data = np.ascontiguousarray(X.data, _float_type(X.dtype))
        X.indices = np.ascontiguousarray(X.indices, index_type)
        X.indptr = np.ascontiguousarray(X.indptr, index_type)
        _check_bounds(X)
    except (TypeError, ValueError) as error:
        raise InputError(f"The sparse matrix is malformed: {error}.") from None
    if len(X.indices) <= MAX_ROWS and X.shape[1] <= MAX_ROWS:  # the type for which the loops come compiled
        X.indices = X.indices.astype(np.int32, copy=False)
        X.indptr = X.indptr.astype(np.int32, copy=False)
    if not _columns_ascend(X):
        X = X.copy()
        X.has_sorted_indices = False
        X.has_canonical_format = False
        X.sum_duplicates()
    return X


def _converted(X: Any) -> Any:
    """SciPy's converters trust the indices, and a bad one would crash the process."""
    if X.format == "coo":
        type(X)((X.data, X.coords), shape=X.shape)
    elif X.format == "dia":
        type(X)((X.data, X.offsets), shape=X.shape)
    elif X.format == "lil":
        if not len(X.rows) == len(X.data) == X.shape[0] or [*map(len, X.rows)] != [*map(len, X.data)]:
            raise ValueError("its lists of columns and of values do not match")
    elif X.format != "csr" and hasattr(X, "check_format"):
        copy.copy(X).check_format(full_check=True)
    return X.tocsr()


def _check_bounds(X: Any) -> None:
    starts = X.indptr
    if len(starts) != X.shape[0] + 1 or starts[0] != 0 or not starts[-1] <= len(X.indices) == len(X.data):
        raise ValueError("its index arrays do not fit its shape")
    columns = X.indices[: starts[-1]].view(f"u{starts.itemsize}")  # a negative index turns into a huge one
    if (starts[1:] < starts[:-1]).any() or columns.max(initial=0) >= max(X.shape[1], 1):
        raise ValueError("a column index is out of range, or indptr decreases")


def _columns_ascend(X: Any) -> bool:
    for rows in blocks(X.shape[0], cells(X) / max(X.shape[0], 1), 2**19):
        starts = X.indptr[rows.start : rows.stop + 1]
        columns = X.indices[starts[0] : starts[-1]]
        descends = np.zeros(len(columns) + 1, bool)
        np.less_equal(columns[1:], columns[:-1], out=descends[1:-1])
        descends[starts - starts[0]] = False  # a new row may start anywhere
        if descends.any():
            return False
    return True


def check_finite(X: Matrix, allows_gaps: bool = False) -> None:
    values = X.reshape(-1) if isinstance(X, np.ndarray) else X.data[: X.nnz]
    for block in blocks(len(values), 1, 2**18):
        finite = ~np.isinf(values[block]) if allows_gaps else np.isfinite(values[block])
        if not finite.all():
            position = block.start + int(finite.argmin())
            kind = "NaN" if np.isnan(values[position]) else "infinity"
            row, column = _place_of(X, position)
            raise InputError(f"X contains {kind} at X[{row}, {column}]. Fill or drop such values first.")


def check_sizes(X: Matrix, peaks: Floats, allows_gaps: bool = False) -> None:
    """Refuse a feature that cannot be squared. `peaks` has the largest size of each, or NaN."""
    is_unsafe = ~(peaks <= _LARGEST) | ((peaks > 0) & (peaks < 1 / _LARGEST))
    if is_unsafe.any():
        check_finite(X, allows_gaps)
        feature = is_unsafe.argmax()
        raise InputError(
            f"Feature {feature + 1} has values of size {peaks[feature]:.0e}, whose squares "
            f"{'overflow' if peaks[feature] > 1 else 'underflow'}. Rescale the data."
        )


def _place_of(X: Matrix, position: int) -> tuple[int, int]:
    if isinstance(X, np.ndarray):
        return divmod(position, X.shape[1])
    return int(np.searchsorted(X.indptr, position, "right")) - 1, X.indices[position]


def refuse_not_finite(X: Matrix) -> NoReturn:
    check_finite(X)
    raise overflow("scores")


def overflow(what: str) -> InputError:
    advice = "Rescale the data or lower ", Option("eta0"), "."
    return InputError(f"The {what} overflow the range of floating-point numbers. ", *advice)


@np.errstate(over="ignore")
def squared_norms(X: Matrix) -> Floats:
    if isinstance(X, np.ndarray):
        return np.einsum("ij,ij->i", X, X, dtype=np.float64)
    parts = blocks(X.shape[0], cells(X) / X.shape[0], 2**17)
    return np.concatenate([np.ravel(X[rows].astype(np.float64, copy=False).power(2).sum(axis=1)) for rows in parts])
