"""A column of categories: one feature of 0 or 1 for each. A missing value is a category of its own."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.model.cells.batch import EMPTY, Batch, Texts
from novikoff.model.cells.gaps import Cell, text_in
from novikoff.model.cells.spellings import UNKNOWN, Vocabulary, merge_variants, spelling
from novikoff.model.columns.events import Events
from novikoff.model.columns.kinds.base import Column, Entries, Evidence, FeatureValues

if TYPE_CHECKING:
    from novikoff.survey.census import Tally
MAX_CATEGORIES = 1_000_000
_GAP = ""


@dataclass(frozen=True)
class Category(Column):
    kind = "category"
    note = "One-hot encoded {count}: {names}."
    noun = "text column"
    name: str
    categories: list[str]
    fill: str | None = None  # the category that a missing value counts as, if training saw one

    def is_valid(self) -> object:
        return bool(self.categories) and self.fill in (None, *self.categories)

    @classmethod
    def claims(cls, tally: "Tally") -> bool:
        return True

    @classmethod
    def learn(cls, evidence: Evidence) -> Self:
        tally = evidence.tally
        categories = sorted(tally.categories, key=lambda name: (name.casefold(), name))
        if tally.categories.total() < tally.rows:
            return cls(tally.name, [*categories, _GAP], _GAP)
        return cls(tally.name, categories)

    def grown(self, cells: Texts, marks: frozenset[str]) -> tuple[Self, Integers]:
        new: Counter[str] = Counter()
        has_gaps = bool((cells.codes == EMPTY).any())
        for value, count in zip(cells.values, cells.counts.tolist(), strict=True):
            has_gaps |= value in marks and value not in self.categories
            if value not in marks and self._vocabulary.number(value, cells.decimal) == UNKNOWN:
                new[spelling(value, cells.decimal)] += count
        merge_variants(new)
        column = self
        if new and self.width + len(new) <= MAX_CATEGORIES:
            column = replace(self, categories=[*self.categories, *sorted(new)])
        if has_gaps and self.fill is None:
            column = replace(column, categories=[*column.categories, _GAP], fill=_GAP)
        return column, np.arange(self.width)

    def features_of_a_gap(self) -> Floats:
        return np.array([category == self.fill for category in self.categories], np.float64)

    @property
    def width(self) -> int:
        return len(self.categories)

    category_features = width

    def feature_names(self) -> list[str]:
        return [f"{self.name}={category or '(missing)'}" for category in self.categories]

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.categories)

    def _number_of(self, cell: str | None, decimal: str, marks: frozenset[str]) -> int:
        """The number of a cell's category, or UNKNOWN."""
        number = UNKNOWN if cell is None else self._vocabulary.number(cell, decimal)
        if cell is None or (cell in marks and (number == UNKNOWN or self.categories[number] != cell)):
            return UNKNOWN if self.fill is None else self._vocabulary.number(self.fill)
        return number

    def encode_cell(self, cell: Cell, decimal: str, marks: frozenset[str], events: Events) -> FeatureValues:
        number = self._number_of(text_in(cell, decimal), decimal, marks)
        events.looked_up[self.name] += 1
        if number != UNKNOWN:
            return [(number, 1.0)]
        events.unseen[self.name] += 1
        events.lost[self.name] = None
        return []

    def encode(self, batch: Batch, marks: frozenset[str], events: Events) -> Entries:
        cells = batch.as_texts(self.name)
        numbers = [self._number_of(value, cells.decimal, marks) for value in (*cells.values, None)]
        features = np.array(numbers, np.int32)[cells.codes, None]
        events.looked_up[self.name] += len(features)
        if UNKNOWN not in numbers[:-1] and (numbers[-1] != UNKNOWN or len(features) == len(cells.values)):
            return Entries(features, np.ones(features.shape))
        is_known = features != UNKNOWN
        events.unseen[self.name] += len(features) - int(np.count_nonzero(is_known))
        if not is_known.all():
            events.lost[self.name] = None
        return Entries(features * is_known, is_known.astype(np.float64))

    def recognises(self, cell: str) -> bool | None:
        return True if cell and self._vocabulary.number(cell) != UNKNOWN else None
