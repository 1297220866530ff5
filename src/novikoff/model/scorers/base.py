"""What every scorer offers. Scores have one column for two classes, and else one for each class."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from novikoff.base.arrays import FewRows, Floats, Integers, Matrix
from novikoff.base.errors import InputError
from novikoff.base.parts import imported

SCORERS = {  # each kind's name in a file, with its module and class
    "linear": "linear.Linear",
    "exact linear": "linear.DecimalLinear",
    "curves": "curves.Curves",
    "kernel": "kernel.KernelSum",
    "vote": "votes.Votes",
    "chain": "chain.Chain",
}


class SumOfTerms(NamedTuple):
    """Rows in the form in which their scores are linear."""

    rows: Matrix  # with a column for each weight
    weights: Floats
    bias: Floats
    feature_of_weight: Integers  # ascending; past the last feature, it counts the pairs
    pairs: Sequence[tuple[int, int]] = ()  # a feature of each of their two columns


class Scorer:
    kind: ClassVar[str]
    unit: ClassVar[str] = "rows"  # what it scores
    is_a_sum: ClassVar[bool] = False  # over the features, so that `as_a_sum` works
    class_at_zero: Any = -1  # of two classes, the one that a score of exactly 0 means; -1 counts as the first
    paired_features: Any = ()  # see `SumOfTerms.pairs`
    cost = 1  # how many inner products a score takes

    @staticmethod
    def of_kind(kind: str) -> type["Scorer"]:
        return imported("model.scorers", SCORERS[kind])

    def scores(self, X: Matrix) -> Floats:
        raise NotImplementedError

    def scores_of_few(self, rows: FewRows) -> Floats:
        """The scores of rows that were encoded one cell at a time."""
        X: Any = rows if self.is_a_sum else rows.as_csr()
        return self.scores(X)

    def scores_by_column(self, columns: Sequence[np.ndarray]) -> Floats | None:
        """The scores of a table that is given as its columns, or None if it must first be copied into rows."""
        return None

    def classify(self, X: Matrix) -> Integers:
        return self.winners(self.scores(X))

    def winners(self, scores: Floats) -> Integers:
        if scores.shape[1] > 1:
            return scores.argmax(axis=1)
        is_second = scores[:, 0] >= 0 if self.class_at_zero == 1 else scores[:, 0] > 0
        return is_second.astype(np.intp)

    def as_a_sum(self, X: Matrix) -> SumOfTerms:
        raise InputError(f"This needs a linear or additive model: a {self.kind}'s score is no sum over the columns.")

    def without_gaps(self, X: Matrix) -> Matrix:
        """The rows with the training mean in place of each gap, if this scorer takes gaps."""
        return X

    def shifted(self, shift: Floats) -> "Scorer":
        """A scorer whose scores are these plus the shift."""
        return _Shifted(self, shift)

    def fits(self, features: int, vectors: int) -> bool:
        """Whether the scorer takes this many features and gives this many scores."""
        return True


class _Shifted(Scorer):
    def __init__(self, scorer: Scorer, shift: Floats) -> None:
        self._scorer = scorer
        self._shift = shift
        self.cost = scorer.cost

    def scores(self, X: Matrix) -> Floats:
        return self._scorer.scores(X) + self._shift


def leads_of(scores: Floats, labels: Integers) -> tuple[Floats, Integers]:
    """How far each row's own class is ahead of its best rival, and that rival."""
    if scores.shape[1] == 1:
        return (2 * labels - 1) * scores[:, 0], 1 - labels
    rows = np.arange(len(labels))
    others = scores.copy()
    others[rows, labels] = -np.inf
    rivals = others.argmax(axis=1)
    return scores[rows, labels] - others[rows, rivals], rivals


def for_each_class(scores: Floats) -> Floats:
    """Scores with a column for each class. Of two classes, the first scores 0."""
    return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores
