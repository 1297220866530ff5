"""A column of categories: one feature of 0 or 1 for each. A missing value is a category of its own."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.base.saved import SavedParts
from novikoff.tables.encoding.cells import EMPTY, Batch, Texts
from novikoff.tables.encoding.census import MAX_CATEGORIES, Tally
from novikoff.tables.encoding.columns.base import Column, Events, Evidence, Slots
from novikoff.tables.encoding.spellings import UNKNOWN, Vocabulary, merge_variants, spelling

_GAP = ""


@dataclass(frozen=True)
class Category(Column):
    kind = "category"
    note = "One-hot encoded {count}: {names}."
    noun = "text column"
    name: str
    categories: list[str]
    fill: str | None = None  # the category that a missing value counts as, if training saw one

    @classmethod
    def claims(cls, tally: Tally) -> bool:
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

    def feature_names(self) -> list[str]:
        return [f"{self.name}={category or '(missing)'}" for category in self.categories]

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.categories)

    def encode(self, batch: Batch, marks: frozenset[str], events: Events) -> Slots:
        cells = batch.as_texts(self.name)
        gap = UNKNOWN if self.fill is None else self._vocabulary.number(self.fill)
        numbers = []
        for value in cells.values:
            number = self._vocabulary.number(value, cells.decimal)
            is_gap = value in marks and (number == UNKNOWN or self.categories[number] != value)
            numbers.append(gap if is_gap else number)
        numbers.append(gap)
        features = np.array(numbers, np.int32)[cells.codes, None]
        events.looked_up[self.name] += len(features)
        if UNKNOWN not in numbers[:-1] and (gap != UNKNOWN or len(features) == len(cells.values)):
            return Slots(features, np.ones(features.shape))
        is_known = features != UNKNOWN
        events.unseen[self.name] += len(features) - int(np.count_nonzero(is_known))
        if not is_known.all():
            events.lost[self.name] = None
        return Slots(features * is_known, is_known.astype(np.float64))

    def recognises(self, cell: str) -> bool | None:
        return True if cell and self._vocabulary.number(cell) != UNKNOWN else None

    def saved_parts(self) -> dict[str, Any]:
        return {"categories": self.categories, "fill": self.fill}

    @classmethod
    def restore(cls, name: str, saved: SavedParts) -> Self:
        column = cls(name, saved.texts("categories"), saved.text("fill") if saved.has("fill") else None)
        if not column.categories or column.fill not in (None, *column.categories):
            raise ValueError(f"its column {name!r} is not valid")
        return column
