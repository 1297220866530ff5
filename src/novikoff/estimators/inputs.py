"""X and y as scikit-learn's users pass them, with its checks and messages."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_array, column_or_1d

from novikoff.base.arrays import Labels, Matrix, is_sparse
from novikoff.base.errors import InputError
from novikoff.linear.labels import as_labels
from novikoff.linear.matrices import FLOATS, as_matrix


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
