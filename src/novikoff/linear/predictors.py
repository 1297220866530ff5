"""Turning rows into scores and classes. Scores have one column for two classes, and else one for each class."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from novikoff.base.arrays import Floats, Integers, Matrix, blocks, cells, read_only
from novikoff.compiler.running import Loop
from novikoff.linear.decimals import tidied
from novikoff.linear.kernels import Kernel
from novikoff.linear.narrowing import UsedColumns
from novikoff.linear.products import scores_of, scores_of_columns
from novikoff.linear.samples import check_finite, refuse_not_finite
from novikoff.loops.bulk import UNSURE, sure_classes
from novikoff.loops.rows import rows_of
from novikoff.loops.state import NO_CLASS

_SURE_CLASSES = Loop(sure_classes)


class Predictor:
    class_at_zero: int  # with two classes, 1 if a score of exactly 0 means the second

    def scores(self, X: Matrix) -> Floats:
        raise NotImplementedError

    def classify(self, X: Matrix) -> Integers:
        return self.winners(self.scores(X))

    def winners(self, scores: Floats) -> Integers:
        if scores.shape[1] > 1:
            return scores.argmax(axis=1)
        is_second = scores[:, 0] >= 0 if self.class_at_zero == 1 else scores[:, 0] > 0
        return is_second.astype(np.intp)

    @property
    def terms(self) -> int:
        """How many inner products a score takes."""
        return 1


class Linear(Predictor):
    def __init__(self, weights: Floats, bias: Floats, class_at_zero: int = NO_CLASS) -> None:
        self.weights = read_only(weights)
        self.bias = read_only(bias)
        self.class_at_zero = class_at_zero

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.weights, self.bias, self.class_at_zero)

    @classmethod
    def of(cls, table: Floats, class_at_zero: int = NO_CLASS) -> "Linear":
        return cls(table[:, :-1].copy(), table[:, -1].copy(), class_at_zero)

    @property
    def table(self) -> Floats:
        """The weights, with the bias in a last column."""
        return np.column_stack([self.weights, self.bias])

    @cached_property
    def _by_class(self) -> Floats:
        return read_only(np.ascontiguousarray(self.weights))

    @cached_property
    def _by_feature(self) -> Floats:
        return read_only(np.asfortranarray(self.weights))

    def scores(self, X: Matrix) -> Floats:
        scores = scores_of(X, self._by_feature, self.bias)
        if not np.isfinite(scores).all():
            refuse_not_finite(X)
        return scores

    def scores_by_column(self, columns: Sequence[np.ndarray]) -> Floats:
        """The same scores for a table that is stored as frames are, with no copy, and no check that they are finite."""
        return scores_of_columns(columns, self.weights, self.bias)

    def classify(self, X: Matrix) -> Integers:
        rows = rows_of(X)
        vectors = len(self.bias)
        weights = self._by_class if isinstance(X, np.ndarray) else self._by_feature
        out = np.empty(X.shape[0], np.intp)
        unsure_counts = _SURE_CLASSES.over_rows(
            len(out),
            cells(X) * vectors,
            lambda: (rows, weights, self.bias, np.empty(vectors), out),
        )
        if any(unsure_counts.values()):
            unsure = np.flatnonzero(out == UNSURE)
            for block in blocks(len(unsure), cells(X) / len(out) + vectors):
                scores = scores_of(X[unsure[block]], self._by_feature, self.bias)
                if not np.isfinite(scores).all():
                    refuse_not_finite(X)
                out[unsure[block]] = self.winners(scores)
        return out


class DecimalLinear(Linear):
    """Its weights and scores are those of a calculation by hand, so a row on the boundary scores exactly 0."""

    def __init__(self, weights: Floats, bias: Floats, class_at_zero: int = NO_CLASS) -> None:
        super().__init__(tidied(weights), tidied(bias), class_at_zero)

    def scores(self, X: Matrix) -> Floats:
        return tidied(super().scores(X))

    classify = Predictor.classify


@dataclass
class KernelSum(Predictor):
    kernel: Kernel
    rows: Matrix  # through the kernel's `scaling.apply`
    index: Integers
    weights: Floats
    bias: Floats
    class_at_zero: int

    def scores(self, X: Matrix) -> Floats:
        check_finite(X)
        return self.kernel.weighted_sum(self.kernel.scaling.apply(X), self.rows, self.index, self.weights) + self.bias

    @property
    def terms(self) -> int:
        return len(self.index)


class OnUsedColumns(Predictor):
    """A predictor that was trained without the columns that no row used."""

    def __init__(self, narrow: Predictor, used: UsedColumns) -> None:
        self._narrow = narrow
        self._used = used
        self.class_at_zero = narrow.class_at_zero

    def scores(self, X: Matrix) -> Floats:
        check_finite(X)
        return self._narrow.scores(self._used.narrow(X))


@dataclass
class Shifted(Predictor):
    scorer: Predictor
    shift: Floats
    class_at_zero = NO_CLASS

    def scores(self, X: Matrix) -> Floats:
        return self.scorer.scores(X) + self.shift

    @property
    def terms(self) -> int:
        return self.scorer.terms


def leads_of(scores: Floats, labels: Integers) -> tuple[Floats, Integers]:
    """How far each row's own class is ahead of its best rival, and that rival."""
    if scores.shape[1] == 1:
        return (2 * labels - 1) * scores[:, 0], 1 - labels
    rows = np.arange(len(labels))
    others = scores.copy()
    others[rows, labels] = -np.inf
    rivals = others.argmax(axis=1)
    return scores[rows, labels] - others[rows, rivals], rivals
