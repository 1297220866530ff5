"""The encoding of a LIBSVM file, whose rows have numbered features and no columns."""

from dataclasses import dataclass, replace
from typing import Self

from novikoff.base.arrays import Integers, Matrix
from novikoff.tables.encoding.cells import Batch
from novikoff.tables.encoding.census import Census
from novikoff.tables.encoding.columns import Events
from novikoff.tables.encoding.encoding import Encoding

_INDICES = "new indices"  # what its unseen values are counted under


@dataclass(frozen=True)
class ByIndex(Encoding):
    first_index: int = 1
    index_count: int = 0

    has_columns = False

    @property
    def width(self) -> int:
        return self.index_count

    def covering(self, census: Census) -> Self:
        count = max(census.greatest_index - census.least_index + 1, 1)
        return replace(self, first_index=census.least_index, index_count=count)

    def names_of(self, features: Integers) -> list[str]:
        return [f"feature {self.first_index + index}" for index in features.tolist()]

    def encode(self, batch: Batch, events: Events | None = None) -> Matrix:
        assert batch.matrix is not None
        matrix = batch.matrix[:, self.first_index : self.first_index + self.index_count]
        if events is not None:
            events.looked_up[_INDICES] += batch.matrix.size
            events.unseen[_INDICES] += batch.matrix.size - matrix.size
        return matrix
