"""The kinds of array that the package passes around."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

if TYPE_CHECKING:  # importing SciPy takes longer than a small job
    from scipy.sparse import csr_array

Floats: TypeAlias = NDArray[np.floating]
Integers: TypeAlias = NDArray[np.integer]
Flags: TypeAlias = NDArray[np.bool_]
Labels: TypeAlias = np.ndarray  # the user's own: numbers, booleans or text
Records: TypeAlias = np.ndarray  # with named fields
Matrix: TypeAlias = "Floats | csr_array"  # C-ordered, or canonical CSR, as `samples.as_matrix` returns them

GOLDEN_RATIO = 0.6180339887498949
Array = TypeVar("Array", bound=np.ndarray)


def is_sparse(X: object) -> bool:
    return type(X).__module__.startswith("scipy.sparse")


def cells(X: Matrix) -> int:
    """How many values a pass over the rows reads."""
    if isinstance(X, np.ndarray):
        return X.size
    return X.nnz + X.shape[0]


def dense(X: Matrix, dtype: DTypeLike = np.float64) -> Floats:
    if not isinstance(X, np.ndarray) and is_sparse(X):
        X = X.toarray()
    return np.asarray(X, dtype)


def stack(parts: Sequence[Matrix]) -> Matrix:
    if len(parts) == 1:
        return parts[0]
    if not any(map(is_sparse, parts)):
        return np.concatenate(parts)
    from scipy import sparse

    return sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")


def sparse_rows(values: Floats, columns: Integers, starts: Integers, width: int) -> Matrix:
    """A CSR matrix from parts that are known to be sound. SciPy's own checks would take longer than scoring a row."""
    index_type = np.int32 if len(values) < 2**31 else np.int64
    empty = _empty_rows(len(starts) - 1, width)
    X = object.__new__(type(empty))
    vars(X).update(vars(empty))
    X.data = values
    X.indices = columns.astype(index_type, copy=False)
    X.indptr = starts.astype(index_type, copy=False)
    return X


@lru_cache(4)
def _empty_rows(count: int, width: int) -> "csr_array":
    from scipy.sparse import csr_array

    return csr_array((count, width))


def side_by_side(parts: Sequence["csr_array"]) -> Matrix:
    if len(parts) == 1:
        return parts[0]
    if parts[0].shape[0] > 1:
        from scipy.sparse import hstack

        return hstack(parts, format="csr")
    firsts = list(accumulate((part.shape[1] for part in parts), initial=0))
    columns = np.concatenate([part.indices + first for part, first in zip(parts, firsts, strict=False)])
    return sparse_rows(np.concatenate([part.data for part in parts]), columns, np.array([0, len(columns)]), firsts[-1])


def blocks(count: int, cells_each: float, most_cells: int = 2**22) -> Iterator[slice]:
    """Slices of `count` items, for work that would take too much memory on all of them at once."""
    size = max(1, int(most_cells / max(cells_each, 1)))
    for start in range(0, count, size):
        yield slice(start, min(start + size, count))


def read_only(array: Array) -> Array:
    view = array.view()
    view.setflags(write=False)
    return view


def even_fractions(numbers: Integers) -> Floats:
    """A number from 0 to 1 for each row number. Multiples of the golden ratio spread evenly, with no period."""
    multiples = numbers * GOLDEN_RATIO
    return multiples - np.floor(multiples)


class FewRows:
    """Sparse rows with just the attributes of a CSR matrix that scoring needs. Importing SciPy would take longer."""

    def __init__(self, values: Any, columns: Any, starts: list[int], width: int) -> None:
        self.data = np.array(values, np.float64)
        self.indices = np.array(columns, np.int32)
        self.indptr = np.array(starts, np.int32)
        self.shape = len(starts) - 1, width
        self.nnz = len(values)

    def as_csr(self) -> Matrix:
        return sparse_rows(self.data, self.indices, self.indptr, self.shape[1])
