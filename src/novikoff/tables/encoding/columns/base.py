"""What every kind of column offers."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from novikoff.base.arrays import Floats, Integers, Matrix
from novikoff.base.saved import SavedParts
from novikoff.tables.encoding.calendar import DateOrder
from novikoff.tables.encoding.cells import Batch, Texts
from novikoff.tables.encoding.census import Tally


@dataclass
class Events:
    """What encoding met on its way, for the notes."""

    filled: int = 0
    unlabelled: Counter[str] = field(default_factory=Counter)  # rows, by what stood for their label
    looked_up: Counter[str] = field(default_factory=Counter)  # categories or words, by column,
    unseen: Counter[str] = field(default_factory=Counter)  # and those of them that training did not see
    lost: dict[str, None] = field(default_factory=dict)  # the columns in which some row's whole cell was unseen


class Slots(NamedTuple):
    """The same number of entries in each row."""

    features: Integers  # counted from the column's first
    values: Floats


class Evidence(NamedTuple):
    """What a column is learned from."""

    tally: Tally
    cells: Callable[[], Iterable[Texts]]  # reads the training rows again
    numbers: Callable[[], Iterable[Floats]]
    date_order: DateOrder | None  # if the user has said it


class Column:
    kind: ClassVar[str]  # its name in a model file
    note: ClassVar[str] = ""  # with places for the count and the names of such columns
    noun: ClassVar[str] = "column"
    reads_text: ClassVar[bool] = True  # or its cells are numbers
    name: str

    @classmethod
    def claims(cls, tally: Tally) -> bool:
        """Whether a column that came as text is of this kind, by what its cells hold."""
        raise NotImplementedError

    @classmethod
    def learn(cls, evidence: Evidence) -> Self:
        raise NotImplementedError

    def relearn(self, evidence: Evidence) -> Self:
        """From some of the same rows."""
        return self.learn(evidence)

    def grown(self, cells: Texts, marks: frozenset[str]) -> tuple[Self, Integers]:
        """With any new values among these cells; and each old feature's place among the features then."""
        return self, np.arange(self.width)

    def features_of_a_gap(self) -> Floats | None:
        """None if the column has nothing to fill in."""
        return np.zeros(self.width)

    def with_gaps_kept(self) -> Self:
        """The same column, but it encodes a missing number as NaN."""
        return self

    @property
    def width(self) -> int:
        return len(self.feature_names())

    def feature_names(self) -> list[str]:
        raise NotImplementedError

    def encode(self, batch: Batch, marks: frozenset[str], events: Events) -> "Slots | Matrix":
        raise NotImplementedError

    def recognises(self, cell: str) -> bool | None:
        """Whether this could be one of its cells, and not its name. None if the cell does not tell."""
        return None

    def saved_parts(self) -> dict[str, Any]:
        raise NotImplementedError

    @classmethod
    def restore(cls, name: str, saved: SavedParts) -> Self:
        raise NotImplementedError
