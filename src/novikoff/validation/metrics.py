"""How well predictions match labels."""

from dataclasses import dataclass

import numpy as np

from novikoff.arrays import Integers


@dataclass(frozen=True)
class Confusion:
    """`counts` has true classes down and predicted ones across. Classes that the model does not know come last."""

    counts: Integers

    @classmethod
    def of(cls, labels: Integers, predicted: Integers, classes: int) -> "Confusion":
        cells = labels.astype(np.int64) * classes + predicted
        return cls(np.bincount(cells, minlength=classes**2).reshape(classes, classes))

    def __add__(self, other: "Confusion") -> "Confusion":
        size = max(len(self.counts), len(other.counts))
        ours, theirs = (np.pad(each.counts, (0, size - len(each.counts))) for each in (self, other))
        return Confusion(ours + theirs)

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    @property
    def errors(self) -> int:
        return self.rows - int(self.counts.trace())

    @property
    def accuracy(self) -> float:
        return (self.rows - self.errors) / self.rows

    @property
    def class_sizes(self) -> Integers:
        return self.counts.sum(axis=1)

    @property
    def precision(self) -> list[float | None]:
        return self._right_out_of(self.counts.sum(axis=0))

    @property
    def recall(self) -> list[float | None]:
        return self._right_out_of(self.class_sizes)

    def _right_out_of(self, totals: Integers) -> list[float | None]:
        pairs = zip(self.counts.diagonal().tolist(), totals.tolist(), strict=True)
        return [right / total if total else None for right, total in pairs]
