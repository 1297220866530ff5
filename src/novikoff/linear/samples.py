"""Training rows with their labels and weights, in the form that the loops take. Nothing of theirs is changed."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from novikoff.base.arrays import Floats, Integers, Labels, Matrix, even_fractions
from novikoff.base.errors import InputError, Option
from novikoff.linear.labels import as_labels, class_weights, find_classes, named_classes, numbers_among_named
from novikoff.linear.matrices import as_matrix
from novikoff.loops.rows import rows_of

SAMPLE_CELLS = 2**21  # the size of the sample that stands for rows too many to hold


@dataclass(slots=True)
class Samples:
    """Checked rows, with their class numbers and weights."""

    X: Matrix
    labels: Integers
    weights: Floats | None
    active: Integers  # the rows to train on

    @classmethod
    def of(cls, X: Matrix, labels: Integers, weights: Floats | None = None) -> "Samples":
        """Rows of weight 0 take no part at all."""
        if weights is None:
            return cls(X, labels, None, np.arange(len(labels), dtype=np.int32))
        return cls(X, labels, weights, np.flatnonzero(weights).astype(np.int32))

    def take(self, rows: Integers) -> "Samples":
        return Samples.of(self.X[rows], self.labels[rows], None if self.weights is None else self.weights[rows])

    @property
    def mean_weight(self) -> float:
        return 1.0 if self.weights is None else float(self.weights[self.active].mean())

    def only_active(self) -> "Samples":
        return self if len(self.active) == len(self.labels) else self.take(self.active)

    def spread_evenly(self, count: int) -> Integers:
        """So many of the active rows, in their order."""
        if count == len(self.active):
            return self.active
        places = even_fractions(np.arange(count)) * len(self.active)
        return self.active[np.sort(places.astype(np.intp))]

    def thinned_to(self, most: int) -> "Samples":
        """Up to so many of the active rows, which are spread evenly, and no others."""
        rows = self.spread_evenly(min(most, len(self.active)))
        X = self.X if len(rows) == self.X.shape[0] else self.X[rows]
        weights = None if self.weights is None else self.weights[rows]
        return Samples(X, self.labels[rows], weights, np.arange(len(rows), dtype=np.int32))

    def with_rows(self, X: Matrix) -> "Samples":
        return self if X is self.X else replace(self, X=X)

    def fingerprint(self) -> str:
        """Recognises a batch that is fed again."""
        digest = hashlib.sha256(self.labels.data)
        for array in rows_of(self.X):
            digest.update(array.data)
        return digest.hexdigest()


def row_weights(
    classes: Labels, labels: Integers, class_weight: Any, sample_weight: Any, more_may_come: bool = False
) -> Floats | None:
    """Class weight × sample weight."""
    if class_weight is None and sample_weight is None:
        return None
    given = np.array(1.0 if sample_weight is None else sample_weight, dtype=np.float64)
    if given.shape not in ((), labels.shape) or not (np.isfinite(given) & (given >= 0)).all():
        raise InputError(Option("sample_weight"), f" must be {len(labels):,} finite numbers from 0, one for each row.")
    weights = given + np.zeros(len(labels))
    if class_weight is None:
        return weights
    sizes = np.bincount(labels[weights > 0], minlength=len(classes))
    return weights * class_weights(class_weight, classes, sizes, more_may_come)[labels]


def samples_from(
    X: Any, y: Any, class_weight: Any = None, sample_weight: Any = None, classes: Any = None
) -> tuple[Samples, Labels]:
    """A whole set of rows and its classes, which are those of y unless `classes` names them."""
    matrix = as_matrix(X)
    y = as_labels(y, matrix.shape[0])
    if classes is None:
        classes, labels = find_classes(y)
    else:
        classes = named_classes(classes)
        labels = numbers_among_named(classes, y)
    return weighted_samples(matrix, labels, classes, class_weight, sample_weight), classes


def weighted_samples(X: Matrix, labels: Integers, classes: Labels, class_weight: Any, sample_weight: Any) -> Samples:
    samples = Samples.of(X, labels, row_weights(classes, labels, class_weight, sample_weight))
    if not len(samples.active):
        raise InputError("Every row's weight is zero, so there is nothing to learn from.")
    return samples
