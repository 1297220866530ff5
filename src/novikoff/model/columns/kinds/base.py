"""What every kind of column offers."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from novikoff.base.arrays import Floats, Integers, Matrix
from novikoff.base.parts import imported
from novikoff.model.cells.batch import Batch, Texts
from novikoff.model.cells.gaps import Cell
from novikoff.model.columns.events import Events

if TYPE_CHECKING:
    from novikoff.model.cells.calendar import DateOrder
    from novikoff.survey.census import Tally

KINDS = {  # each kind's name in a file, with its module and class. The first that claims a column gets it.
    "date": "date.Date",
    "number": "number.Number",
    "number with gap codes": "gap_codes.NumberWithGapCodes",
    "words": "words.Words",
    "category": "category.Category",
}
FeatureValues = list[tuple[int, float]]  # of one cell: features that count from the column's first, ascending


class Entries(NamedTuple):
    """A column's sparse features and their values, with the same number of entries in each row."""

    features: Integers  # counted from the column's first
    values: Floats


class Evidence(NamedTuple):
    """What a column is learned from."""

    tally: "Tally"
    cells: Callable[[], Iterable[Texts]]  # reads the training rows again
    numbers: Callable[[], Iterable[Floats]]
    date_order: "DateOrder | None"  # if the user has said it


class Column:
    kind: ClassVar[str]  # its name in a model file
    note: ClassVar[str] = ""  # with places for the count and the names of such columns
    noun: ClassVar[str] = "column"
    reads_text: ClassVar[bool] = True  # or its cells are numbers
    is_free_text: ClassVar[bool] = False
    category_features: ClassVar[Any] = 0  # how many of its first features stand for a category,
    word_features: ClassVar[Any] = 0  # or for a word or a pair of words
    name: str

    @staticmethod
    def of_kind(kind: str) -> type["Column"]:
        return imported("model.columns.kinds", KINDS[kind])

    @classmethod
    def claims(cls, tally: "Tally") -> bool:
        """Whether a column that came as text is of this kind, by what its cells hold."""
        return False

    @classmethod
    def learn(cls, evidence: Evidence) -> Self:
        raise NotImplementedError

    def relearn(self, evidence: Evidence) -> Self:
        """Learn the column again from some of the same rows."""
        return self.learn(evidence)

    def grown(self, cells: Texts, marks: frozenset[str]) -> tuple[Self, Integers]:
        """The column with any new values among these cells, and each old feature's position in it."""
        return self, np.arange(self.width)

    def features_of_a_gap(self) -> Floats | None:
        """The features of a missing cell, or None if the column has nothing to fill in."""
        return np.zeros(self.width)

    def with_gaps_kept(self) -> Self:
        """A version of the column that encodes a missing number as NaN."""
        return self

    @property
    def width(self) -> int:
        return len(self.feature_names())

    def feature_names(self) -> list[str]:
        raise NotImplementedError

    def encode(self, batch: Batch, marks: frozenset[str], events: Events) -> "Entries | Matrix":
        """The features of the column's cells in a batch. `marks` are the ways to write a gap."""
        raise NotImplementedError

    def encode_cell(self, cell: Cell, decimal: str, marks: frozenset[str], events: Events) -> FeatureValues:
        """The features of one cell, in plain Python. It raises ValueError for a cell that `encode` would refuse."""
        raise NotImplementedError

    def recognises(self, cell: str) -> bool | None:
        """Whether the cell could be one of the column's values, and not its name. None if the cell does not tell."""
        return None
