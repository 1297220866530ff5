"""X and y as scikit-learn's users pass them, with its checks and messages."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, column_or_1d

from novikoff.base import text, threads
from novikoff.base.arrays import Labels, Matrix, is_sparse
from novikoff.base.errors import DataWarning, InputError
from novikoff.linear.labels import as_labels
from novikoff.linear.samples import FLOATS, as_matrix
from novikoff.tables.encoding.columns import Events
from novikoff.tables.encoding.notes import unseen_in_any_row
from novikoff.training.model import Model

_LONG = 5000  # rows


def later_rows(X: Any, model: Model, estimator: BaseEstimator) -> Matrix:
    known = model.inputs
    if type(X) is np.ndarray and X.ndim == 2 and X.shape[1] == model.width and known.feature_names is None:
        return X if X.dtype in FLOATS and X.flags.c_contiguous and len(X) else checked(X)
    events = Events()
    check = checked if known.encoding is None else _checked_features
    with threads.own_limited_to(estimator.n_jobs):
        matrix = known.features_of(X, check, events)
    name = type(estimator).__name__
    if matrix.shape[1] != model.width:
        raw = "" if known.encoding is None else " It also takes a data frame, or records, of its raw columns."
        raise InputError(
            f"X has {matrix.shape[1]} features, but {name} is expecting {model.width} features as input.{raw}"
        )
    if known.feature_names is not None and isinstance(X, np.ndarray) and X.ndim == 2:
        warnings.warn(f"X does not have valid feature names, but {name} was fitted with feature names", stacklevel=4)
    for sentence in unseen_in_any_row(events):
        warnings.warn(text.printable(sentence), DataWarning, stacklevel=4)
    return matrix


def stored_by_column(X: Any, model: Model) -> Sequence[np.ndarray] | None:
    """The columns of a long table of plain numbers, if each lies in one piece, as in a data frame."""
    shape: Any = getattr(X, "shape", ())
    if len(shape) != 2 or not isinstance(shape[0], int) or shape[0] < _LONG or shape[1] != model.width:
        return None
    columns: Any = X.T if type(X) is np.ndarray and model.inputs.feature_names is None else None
    if columns is None and (frame := model.inputs.frame_of(X)) and model.inputs.takes_as_it_stands(frame):
        columns = frame.as_columns()
    if columns is None or not all(column.dtype.kind in "biuf" and column.flags.c_contiguous for column in columns):
        return None
    return columns


def _checked_features(X: Any) -> Matrix:
    try:
        return checked(X)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Raw columns must come as a data frame or a list of dicts, even for one row ({error})."
        ) from None


def checked(X: Any) -> Matrix:
    if is_sparse(X) and X.ndim == 2:
        return as_matrix(X)
    if isinstance(X, list | tuple):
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
