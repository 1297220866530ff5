"""Finding a column that gives the label away."""

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Floats, Integers, Matrix, dense
from novikoff.model.columns.encoding import Encoding
from novikoff.model.columns.kinds.category import Category
from novikoff.model.columns.kinds.number import Number

_ENOUGH_ROWS = 20  # to tell a pattern from chance
_FIRST_LOOK_ROWS = 500


def giveaways(encoding: Encoding, X: Matrix, labels: Integers) -> list[str]:
    """A sentence on the columns that each tell every row's class, as a copy of the label would."""
    if len(encoding.columns) < 2 or not encoding.has_header or len(labels) < _ENOUGH_ROWS:
        return []
    some = np.linspace(0, len(labels) - 1, min(len(labels), _FIRST_LOOK_ROWS)).astype(np.intp)
    sample = X[some][:, : encoding.width - encoding.word_features]
    numbers = encoding.starts[[place for place, column in enumerate(encoding.columns) if isinstance(column, Number)]]
    likely = set(numbers[_keep_classes_apart(dense(sample[:, numbers]), labels[some])].tolist())
    found = []
    for column, start, stop in zip(encoding.columns, encoding.starts, encoding.starts[1:], strict=False):
        if isinstance(column, Number):
            tells = start in likely and _keep_classes_apart(dense(X[:, start:stop]), labels)[0]
        else:
            repeats = isinstance(column, Category) and 5 * column.width <= len(labels)
            parts = (sample, labels[some]), (X, labels)
            tells = repeats and all(_each_has_one_class(rows[:, start:stop], own) for rows, own in parts)
        if tells:
            found.append(repr(column.name))
    if not found:
        return []
    return [
        f"The column {text.listing(found)} alone gives the label away. "
        "If it will not be known before the label is, leave it out."
    ]


def _keep_classes_apart(values: Floats, labels: Integers) -> np.ndarray:
    """For each column, whether no two classes' ranges overlap."""
    order = labels.argsort(kind="stable")
    firsts = np.flatnonzero(np.diff(labels[order], prepend=-1))
    lows = np.sort(np.minimum.reduceat(values[order], firsts), axis=0)
    highs = np.sort(np.maximum.reduceat(values[order], firsts), axis=0)
    return np.asarray((highs[:-1] < lows[1:]).all(axis=0))


def _each_has_one_class(one_hot: Matrix, labels: Integers) -> bool:
    categories = (one_hot @ np.arange(one_hot.shape[1])).astype(np.intp)
    class_of = np.zeros(one_hot.shape[1], labels.dtype)
    class_of[categories] = labels
    return bool((class_of[categories] == labels).all())
