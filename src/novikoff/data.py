"""The door: users' arrays become the few checked forms that the loops take. Nothing of theirs is changed."""

import copy
import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from novikoff import text
from novikoff.errors import InputError
from novikoff.loops import survey
from novikoff.loops.rows import Dense, Rows, Sparse
from novikoff.loops.runner import split_call
from novikoff.loops.state import NOTHING

Matrix = Any  # a C-ordered float array or a canonical CSR matrix, as `as_matrix` returns them
MAX_CLASSES = 10_000
MAX_WEIGHTS = 2**28
MAX_ROWS = 2**31 - 1
SAMPLE_CELLS = 2**21  # the size of the sample that stands for rows too many to hold
FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_BLOCK_CELLS = 2**22


def is_sparse(X: Any) -> bool:
    return type(X).__module__.startswith("scipy.sparse")


def cells(X: Matrix) -> int:
    return X.size if isinstance(X, np.ndarray) else X.nnz + X.shape[0]


def dense(X: Matrix, dtype: Any = np.float64) -> np.ndarray:
    return np.asarray(X.toarray() if is_sparse(X) else X, dtype)


def stack(parts: list[Matrix]) -> Matrix:
    if len(parts) == 1:
        return parts[0]
    if not any(map(is_sparse, parts)):
        return np.concatenate(parts)
    from scipy import sparse

    return sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")


def blocks(count: int, cells_each: float, most: int = _BLOCK_CELLS) -> Iterator[slice]:
    size = max(1, int(most / max(cells_each, 1)))
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def as_matrix(X: Any) -> Matrix:
    if is_sparse(X):
        X = _as_csr(X)
    else:
        try:
            X = np.asarray(X)
            X = np.asarray(X, _float_type(X.dtype), order="C")
        except (TypeError, ValueError) as error:
            raise InputError(f"X must be a table of real numbers: {error}") from None
    if X.ndim != 2 or 0 in X.shape:
        raise InputError(f"X must have at least one row and one column, not the shape {X.shape}.")
    if X.shape[0] > MAX_ROWS or X.shape[1] > MAX_WEIGHTS:
        raise InputError(f"X has the shape {X.shape}; the limits are {MAX_ROWS:,} rows, {MAX_WEIGHTS:,} columns.")
    return X


def _float_type(dtype: np.dtype) -> np.dtype:
    if dtype.kind == "c":
        raise InputError("Complex data not supported")
    return FLOATS[np.can_cast(dtype, np.float32)]


def _as_csr(X: Any) -> Matrix:
    if X.ndim != 2:
        return X
    try:
        if X.format != "csr":
            # SciPy's converters trust the indices, and a bad one would crash the process.
            if X.format == "coo":
                type(X)((X.data, X.coords), shape=X.shape)
            elif hasattr(X, "check_format"):
                copy.copy(X).check_format(full_check=True)
            X = X.tocsr()
        if len(X.indptr) != X.shape[0] + 1 or X.indptr[0] != 0 or len(X.indices) != len(X.data):
            raise ValueError("its index arrays do not fit its shape")
        X = copy.copy(X)
        X.data = np.ascontiguousarray(X.data, _float_type(X.dtype))
        index_type = np.int32 if X.indices.dtype == X.indptr.dtype == np.int32 else np.int64
        X.indices, X.indptr = (np.ascontiguousarray(part, index_type) for part in (X.indices, X.indptr))
        results = split_call(survey.check_structure, X.shape[0], len(X.data), None, rows_of(X), X.shape[1])
        if survey.MALFORMED in results.values():
            raise ValueError("a column index is out of range, or indptr decreases")
    except ValueError as error:
        raise InputError(f"The sparse matrix is malformed: {error}.") from None
    if survey.UNSORTED in results.values():
        X = X.copy()
        X.has_sorted_indices = X.has_canonical_format = False
        X.sum_duplicates()
    return X


def _read_only(array: np.ndarray, dtype: Any = None) -> np.ndarray:
    view = array.view() if dtype is None else array.view(dtype)
    view.setflags(write=False)  # writable and read-only input then share one compiled loop
    return view


def rows_of(X: Matrix) -> Rows:
    if isinstance(X, np.ndarray):
        return Dense(_read_only(X))
    unsigned = f"u{X.indices.itemsize}"
    return Sparse(_read_only(X.data), _read_only(X.indices, unsigned), _read_only(X.indptr, unsigned))


def checked_radius(X: Matrix, n_jobs: int | None = None) -> float:
    """Refuse NaN and infinity, and return what the loops' rounding bound needs: the largest squared norm."""
    values = X if isinstance(X, np.ndarray) else X.data.reshape(1, -1)
    parts = split_call(survey.largest_squared_norm, len(values), values.size, n_jobs, rows_of(values)).values()
    if not sum(parts) < np.inf:
        refuse_not_finite(X)
    return max(parts) if values is X else 0.0


def check_finite(X: Matrix) -> None:
    values = X.data if is_sparse(X) else X.reshape(-1)
    for block in blocks(len(values), 1):
        for position in block.start + np.flatnonzero(~np.isfinite(values[block]))[:1]:
            if is_sparse(X):
                row, column = np.searchsorted(X.indptr, position, "right") - 1, X.indices[position]
            else:
                row, column = divmod(position, X.shape[1])
            kind = "NaN" if np.isnan(values[position]) else "infinity"
            raise InputError(f"X contains {kind} at X[{row}, {column}]. Fill or drop such values first.")


def refuse_not_finite(X: Matrix) -> NoReturn:
    check_finite(X)
    raise InputError("The scores overflow the range of floating-point numbers. Rescale the data or lower eta0.")


def as_labels(y: Any, rows: int) -> np.ndarray:
    y = np.asarray(y)
    if y.shape != (rows,):
        raise InputError(f"y must hold one label for each of the {rows:,} rows of X, but its shape is {y.shape}.")
    return y


def find_classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's class number."""
    if y.dtype.kind in "biuf":
        ends = np.array([y.min(), y.max()])
        if not np.isfinite(ends).all():
            raise InputError("y contains NaN or infinity. Drop the rows that have no label.")
        is_high = y == ends[1]
        if np.count_nonzero(is_high) + np.count_nonzero(y == ends[0]) == len(y):
            return ends, is_high.astype(np.int16)
    try:
        classes, labels = np.unique(y, return_inverse=True)
    except TypeError:
        raise InputError("Unknown label type: y mixes kinds of label, or has missing ones.") from None
    if y.dtype == object and any(label is None or label != label for label in classes):
        raise InputError("y contains NaN or None. Drop the rows that have no label.")
    if len(classes) > 2 and any(isinstance(label, float) and label % 1 for label in classes.tolist()):
        raise InputError(
            f"Unknown label type: continuous. Labels such as {text.listing(classes[:3])} look like measurements. "
            "If they are classes, pass them as text."
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(f"y has {len(classes):,} classes; the limit is {MAX_CLASSES:,}.")
    return classes, labels.astype(np.int16)


def require_two_classes(classes: np.ndarray) -> None:
    if len(classes) < 2:
        raise InputError(f"The rows hold only one class ({classes[0]}); at least two are needed.")


@dataclass(slots=True)
class Samples:
    """Checked rows with their class numbers and weights."""

    X: Matrix
    labels: np.ndarray
    importance: np.ndarray
    active: np.ndarray

    @classmethod
    def of(cls, X: Matrix, labels: np.ndarray, importance: np.ndarray = NOTHING) -> "Samples":
        """Rows of weight 0 take no part at all."""
        if not len(importance):
            return cls(X, labels, importance, np.arange(len(labels), dtype=np.int32))
        return cls(X, labels, importance, np.flatnonzero(importance).astype(np.int32))


def fingerprint(samples: Samples) -> str:
    """Recognises a batch that is fed again."""
    digest = hashlib.sha256(samples.labels.data)
    for array in rows_of(samples.X):
        digest.update(array.data)
    return digest.hexdigest()


def importance_of(classes: np.ndarray, labels: np.ndarray, class_weight: Any, sample_weight: Any) -> np.ndarray:
    if class_weight is None and sample_weight is None:
        return NOTHING
    weights = np.array(1.0 if sample_weight is None else sample_weight, dtype=np.float64)
    if weights.shape not in ((), labels.shape) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(f"sample_weight must be {len(labels):,} finite numbers from 0, one for each row.")
    weights = weights + np.zeros(len(labels))
    if class_weight is None:
        return weights
    if isinstance(class_weight, Mapping):
        names = classes.tolist()
        if (unknown := class_weight.keys() - names) and set(names) - class_weight.keys():
            raise InputError(f"class_weight names {text.listing(unknown)}; the classes are {text.listing(names)}.")
        return weights * np.array([class_weight.get(name, 1.0) for name in names])[labels]
    sizes = np.bincount(labels[weights > 0], minlength=len(classes))
    return weights * (sizes.sum() / (len(classes) * np.maximum(sizes, 1)))[labels]


def samples_from(X: Any, y: Any, class_weight: Any = None, sample_weight: Any = None) -> tuple[Samples, np.ndarray]:
    """A whole training set and its classes."""
    X = as_matrix(X)
    classes, labels = find_classes(as_labels(y, X.shape[0]))
    return training_set(X, labels, classes, class_weight, sample_weight), classes


def training_set(X: Matrix, labels: np.ndarray, classes: np.ndarray, class_weight: Any, sample_weight: Any) -> Samples:
    require_two_classes(classes)
    samples = Samples.of(X, labels, importance_of(classes, labels, class_weight, sample_weight))
    if not len(samples.active):
        raise InputError("Every row's weight is zero, so there is nothing to learn from.")
    return samples


def deal_by_class(labels: np.ndarray, seed: int) -> np.ndarray:
    """Row numbers grouped by class and shuffled within it; every k-th of them is a stratified sample."""
    shuffled = np.random.RandomState(seed % 2**32).permutation(len(labels))
    return shuffled[np.argsort(labels[shuffled], kind="stable")]


def lots(numbers: np.ndarray) -> np.ndarray:
    """A number from 0 to 1 for each row number. Multiples of the golden ratio spread evenly, with no period."""
    multiples = numbers * 0.6180339887498949
    return multiples - np.floor(multiples)
