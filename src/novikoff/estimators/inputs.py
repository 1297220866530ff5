"""X and y as scikit-learn's users pass them, with its checks and messages."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from novikoff.base import text
from novikoff.base.arrays import Floats, Labels, Matrix, is_sparse
from novikoff.base.errors import DataWarning, InputError, worded
from novikoff.linear.labels import as_labels
from novikoff.linear.samples import FLOATS, as_matrix
from novikoff.tables.encoding import frames
from novikoff.tables.encoding.columns import Events
from novikoff.tables.encoding.encoding import Encoding
from novikoff.tables.encoding.notes import mostly_unseen, notes_on
from novikoff.tables.encoding.tables import texts_as_frame
from novikoff.training.model import Inputs, Model

_LONG = 5000  # rows


class FirstRows(NamedTuple):
    X: Matrix
    inputs: Inputs
    notes: list[str]


def first_rows(X: Any) -> FirstRows:
    """The features of a training set, and what a model must know to make them again."""
    if type(X) is np.ndarray and X.ndim == 2:
        return FirstRows(_matrix(X), Inputs(), [])
    X = texts_as_frame(X)
    if not frames.is_frame(X):
        return FirstRows(_matrix(X), Inputs(), [])
    if frames.holds_only_numbers(X):
        matrix = _matrix(X)
        with np.errstate(all="ignore"):
            means = np.ravel(matrix.mean(axis=0, dtype=np.float64))
        if is_sparse(matrix) or np.isfinite(means).all() or not np.isnan(matrix).any():
            scratch = BaseEstimator()
            validate_data(scratch, X, skip_check_array=True)
            names = getattr(scratch, "feature_names_in_", None)
            return FirstRows(matrix, Inputs(None if names is None else list(names), np.nan_to_num(means)), [])
    encoding, batch, notes = frames.learn_frame(X)
    events = Events()
    matrix = as_matrix(encoding.encode(batch, events))
    return FirstRows(matrix, Inputs(encoding=encoding), [worded(note) for note in notes + notes_on(events)])


def later_rows(X: Any, model: Model, estimator: BaseEstimator) -> Matrix:
    known = model.inputs
    if type(X) is np.ndarray and X.ndim == 2 and X.shape[1] == model.width and known.feature_names is None:
        return X if X.dtype in FLOATS and X.flags.c_contiguous and len(X) else _matrix(X)
    if known.encoding is not None:
        return _encoded(X, known.encoding)
    matrix = _matrix(X)
    validate_data(estimator, X, reset=False, skip_check_array=True)
    if known.means is not None and frames.is_frame(X) and isinstance(matrix, np.ndarray):
        return _filled(matrix, known.means)
    return matrix


def stored_by_column(X: Any, model: Model, estimator: BaseEstimator) -> Sequence[np.ndarray] | None:
    """The columns of a long table of plain numbers, if each lies in one piece, as in a data frame."""
    shape: Any = getattr(X, "shape", ())
    if len(shape) != 2 or shape[0] < _LONG or shape[1] != model.width or model.inputs.encoding is not None:
        return None
    if type(X) is not np.ndarray and not (frames.is_frame(X) and frames.holds_only_numbers(X)):
        return None
    columns: Any = X.T if type(X) is np.ndarray else frames.columns_of(X)
    if not all(column.dtype.kind in "biuf" and column.flags.c_contiguous for column in columns):
        return None
    validate_data(estimator, X, reset=False, skip_check_array=True)
    return columns


def _encoded(X: Any, encoding: Encoding) -> Matrix:
    X = texts_as_frame(X, encoding)
    if frames.is_frame(X):
        events = Events()
        matrix = frames.encode_frame(encoding, X, events)
        for sentence in mostly_unseen(events):
            warnings.warn(text.printable(sentence), DataWarning, stacklevel=5)
        return matrix
    try:
        matrix = _matrix(X)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Raw columns must come as a pandas or polars data frame, even for one row ({error})."
        ) from None
    if matrix.shape[1] != encoding.width:
        raise InputError(
            f"X has {matrix.shape[1]} features, but the model is expecting {encoding.width}, "
            "or a data frame of its raw columns."
        )
    return matrix


@np.errstate(all="ignore")
def _filled(matrix: Floats, means: Floats) -> Floats:
    values = matrix.ravel(order="K")
    if not np.isnan(values @ values):
        return matrix
    return np.where(np.isnan(matrix), means, matrix)


def _matrix(X: Any) -> Matrix:
    if is_sparse(X) and X.ndim == 2:
        return as_matrix(X)
    if hasattr(X, "iloc") and X.ndim == 2 and not all(isinstance(kind, np.dtype) for kind in X.dtypes):
        if all(hasattr(kind, "fill_value") for kind in X.dtypes):  # pandas' sparse columns
            return as_matrix(check_array(X, accept_sparse=True, ensure_all_finite=False))
        X = X.to_numpy(np.float64, na_value=np.nan)
    if isinstance(X, list | tuple) or hasattr(X, "columns"):
        array = np.asarray(X)
        X = array if array.dtype.kind in "biufmM" and array.ndim == 2 else X
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.size and X.dtype.kind in "biufmM":
        return as_matrix(X)
    return as_matrix(check_array(X, accept_sparse=True, dtype=list(FLOATS), order="C", ensure_all_finite=False))


def labels(y: Any) -> Labels:
    if type(y) is np.ndarray and y.ndim == 1:
        return y
    if y is None:
        raise InputError("A perceptron requires y to be passed, but the target y is None.")
    array = as_labels(y)
    return array if array.ndim == 1 else column_or_1d(array, warn=True)


def check_comparable(y: Labels, classes: Labels) -> None:
    if isinstance(y[0], str) != isinstance(classes[0], str):
        raise InputError(f"y has labels such as {y.tolist()[0]!r}, but the classes are {classes.tolist()[:8]}.")
