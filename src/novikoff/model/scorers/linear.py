"""A weight for each feature: the score is w·x + b."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np

from novikoff.base.arrays import Floats, Integers, Matrix, blocks, cells, read_only
from novikoff.base.parts import Shape
from novikoff.compiler.running import Loop
from novikoff.linear.matrices import refuse_not_finite
from novikoff.linear.products import scores_of, scores_of_columns, tidied
from novikoff.loops.bulk import UNSURE, sure_classes
from novikoff.loops.rows import rows_of
from novikoff.model.scorers.base import Scorer, SumOfTerms

_SURE_CLASSES = Loop(sure_classes, starts_plain=True)


@dataclass(eq=False)
class Linear(Scorer):
    kind = "linear"
    is_a_sum = True
    weights: Annotated[Floats, Shape("vectors", "weights")]
    bias: Annotated[Floats, Shape("vectors")]
    class_at_zero: Any = -1

    def __post_init__(self) -> None:
        self.weights = read_only(self.weights)
        self.bias = read_only(self.bias)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.weights, self.bias, self.class_at_zero)

    @classmethod
    def of(cls, table: Floats, class_at_zero: Any = -1) -> "Linear":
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

    def scores_by_column(self, columns: Sequence[np.ndarray]) -> Floats | None:
        scores = scores_of_columns(columns, self.weights, self.bias)
        return scores if np.isfinite(scores).all() else None

    def as_a_sum(self, X: Matrix) -> SumOfTerms:
        return SumOfTerms(X, self.weights, self.bias, np.arange(self.weights.shape[1]))

    def shifted(self, shift: Floats) -> "Linear":
        return Linear(self.weights, self.bias + shift)

    def fits(self, features: int, vectors: int) -> bool:
        return self.weights.shape == (vectors, features)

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
    """A linear scorer that rounds as a calculation by hand does, so a row on the boundary scores exactly 0."""

    kind = "exact linear"
    classify = Scorer.classify
    scores_by_column = Scorer.scores_by_column

    def __post_init__(self) -> None:
        self.weights = read_only(tidied(self.weights))
        self.bias = read_only(tidied(self.bias))

    def scores(self, X: Matrix) -> Floats:
        return tidied(super().scores(X))
