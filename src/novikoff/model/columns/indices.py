"""The encoding of a LIBSVM file, whose rows have numbered features and no columns."""

from dataclasses import dataclass, replace
from typing import Self

from novikoff.base.arrays import Integers, Matrix
from novikoff.model.cells.batch import Batch
from novikoff.model.columns.encoding import Encoding
from novikoff.model.columns.events import Events

_INDICES = "new indices"  # what its unseen values are counted under


@dataclass(frozen=True)
class ByIndex(Encoding):
    first_index: int = 1
    index_count: int = 0

    has_columns = False
    kind = "indices"

    @property
    def width(self) -> int:
        return self.index_count

    def is_valid(self) -> object:
        return super().is_valid() and self.first_index < 2

    def covering(self, least_index: int, greatest_index: int) -> Self:
        return replace(self, first_index=least_index, index_count=max(greatest_index - least_index + 1, 1))

    def names_of(self, features: Integers) -> list[str]:
        return [f"feature {self.first_index + index}" for index in features.tolist()]

    def encode(self, batch: Batch, events: Events | None = None) -> Matrix:
        assert batch.matrix is not None
        matrix = batch.matrix[:, self.first_index : self.first_index + self.index_count]
        if events is not None:
            events.looked_up[_INDICES] += batch.matrix.size
            events.unseen[_INDICES] += batch.matrix.size - matrix.size
        return matrix
