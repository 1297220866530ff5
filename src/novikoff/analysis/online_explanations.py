"""Why an online perceptron scores some rows as it does now."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from novikoff.analysis.explanations import STRONGEST, Explained, RowParts
from novikoff.base.arrays import Floats
from novikoff.base.errors import InputError
from novikoff.training.online.perceptron import OnlinePerceptron, Row
from novikoff.training.online.rows import column_of


class OnlineExplanation(Explained):
    """An average row has each number at its running mean, and no words."""

    def __init__(self, model: OnlinePerceptron, rows: Sequence[Row]) -> None:
        if not len(rows):
            raise InputError("There are no rows to explain.")
        self._memory = model.memory
        self._classes = model.classes_
        self._rows = [model.score_parts(row) for row in rows]

    def _by_column(self, row: int) -> dict[str, Floats]:
        scored = self._rows[row]
        parts: dict[str, Floats] = defaultdict(lambda: np.zeros(len(self._classes)))
        for place, (name, part) in enumerate(zip(scored.features, scored.parts, strict=True)):
            parts[str(column_of(name, self._memory) if place < scored.numbers else name[0])] += part
        return parts

    @cached_property
    def importance(self) -> list[dict[str, Any]]:
        sums: dict[str, Any] = defaultdict(float)
        squares: dict[str, Any] = defaultdict(float)
        for row in range(len(self._rows)):
            for column, part in self._by_column(row).items():
                contrast = np.diff(part) if len(part) == 2 else part - part.mean()
                sums[column] += contrast / len(self._rows)
                squares[column] += contrast**2 / len(self._rows)
        sizes = {column: float(np.sqrt(max((squares[column] - sums[column] ** 2).mean(), 0))) for column in sums}
        if not sizes:
            raise InputError("The rows have none of the model's columns or words.")
        return [
            {"column": column, "importance": sizes[column]} for column in sorted(sizes, key=lambda name: -sizes[name])
        ]

    @cached_property
    def strongest(self) -> dict[Any, list[str]]:
        totals: dict[Any, Any] = defaultdict(float)
        counts: Counter[Any] = Counter()
        for scored in self._rows:
            for term, part in zip(scored.features[scored.numbers :], scored.parts[scored.numbers :], strict=True):
                totals[term] += part - part.mean()
                counts[term] += 1
        if not totals:
            return {}
        names = np.array([f"{column}: {term.removeprefix('=') or term}" for column, term in totals], object)
        effects = np.array([total / counts[term] ** 0.75 for term, total in totals.items()]).T
        best = np.argsort(-effects, axis=1, kind="stable")[:, :STRONGEST]
        return {name: names[best[c][effects[c, best[c]] > 0]].tolist() for c, name in enumerate(self._classes)}

    def row(self, row: int) -> RowParts:
        if not 0 <= row < len(self._rows):
            raise InputError(f"There is no such row among the {len(self._rows):,}.")
        scored = self._rows[row]
        favours = scored.predicted
        signs = np.eye(len(self._classes))[favours]
        if len(self._classes) == 2:
            favours = self._classes.index(in_order(self._classes)[1])
            signs = 2 * np.eye(2)[favours] - 1
        parts = {column: float(part @ signs) for column, part in self._by_column(row).items()}
        pairs = zip(scored.features[scored.numbers :], (scored.parts[scored.numbers :] @ signs).tolist(), strict=True)
        terms = {f"{column}: {term}": part for (column, term), part in pairs}
        base = float(scored.bias @ signs)
        label = self._classes[scored.predicted]
        strongest = dict(_largest_first(terms)[:STRONGEST])
        return RowParts(
            row, label, self._classes[favours], base + sum(parts.values()), base, dict(_largest_first(parts)), strongest
        )


def in_order(classes: Sequence[Any]) -> list[Any]:
    """Sorted, as a batch model has them."""
    return sorted(classes, key=lambda name: (isinstance(name, str), name))


def _largest_first(parts: dict[str, float]) -> list[tuple[str, float]]:
    return sorted(parts.items(), key=lambda item: -abs(item[1]))
