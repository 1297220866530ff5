"""X and y as scikit-learn's users pass them, with its checks and messages."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from novikoff.arrays import Labels, Matrix, is_sparse
from novikoff.data import FLOATS, as_matrix
from novikoff.errors import InputError
from novikoff.labels import as_labels
from novikoff.model import Inputs, Model


def first_rows(X: Any) -> tuple[Matrix, Inputs]:
    matrix = _matrix(X)
    if type(X) is np.ndarray:
        return matrix, Inputs()
    scratch = BaseEstimator()
    validate_data(scratch, X, skip_check_array=True)
    names = getattr(scratch, "feature_names_in_", None)
    return matrix, Inputs(None if names is None else list(names))


def later_rows(X: Any, model: Model, estimator: BaseEstimator) -> Matrix:
    if type(X) is np.ndarray and X.ndim == 2 and X.shape[1] == model.width and model.inputs.feature_names is None:
        return X if X.dtype in FLOATS and X.flags.c_contiguous and len(X) else _matrix(X)
    if (encoding := model.inputs.encoding) is not None and not is_sparse(X):
        if hasattr(X, "columns"):
            return encoding.encode_frame(X)
        if hasattr(X[0] if isinstance(X, list) and X else X, "keys"):
            raise InputError("Raw columns must come as a pandas or polars data frame, even for one row.")
    matrix = _matrix(X)
    validate_data(estimator, X, reset=False, skip_check_array=True)
    return matrix


def _matrix(X: Any) -> Matrix:
    if is_sparse(X) and X.ndim == 2:
        return as_matrix(X)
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
