"""Which labels may be wrong: those that models trained on the other rows doubt most."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from novikoff.analysis.folds import HeldOutScores
from novikoff.base import text
from novikoff.base.arrays import Floats, Integers, Labels
from novikoff.linear.labels import require_two_classes
from novikoff.linear.samples import Samples
from novikoff.model.columns.table import TableColumns
from novikoff.model.scorers.base import leads_of
from novikoff.training.variants.averaged import Averaged

SHOWN = 20
_FEW_ROWS = 2000  # the luck of one split matters below this, so three are averaged


@dataclass(frozen=True, repr=False, eq=False)
class Suspects:
    """All row numbers, from 0, with the most doubtful label first. Index, slice or iterate it as those numbers.

    In the same order, `labels` holds each row's label, `likelier` the best other class, and `scores` the label's
    lead over that class, on a scale where most scores lie within ±1. Below 0, the other class is the likelier.
    """

    rows: Integers
    labels: Labels
    likelier: Labels
    scores: Floats

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, places: Any) -> Any:
        return self.rows[places]

    def __iter__(self) -> Iterator[int]:
        return iter(self.rows.tolist())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Integers:
        return np.array(self.rows, dtype)

    def table(self, count: int = SHOWN, lines: Integers | None = None) -> tuple[list[str], list[Any]]:
        """The header and body of a table of the top suspects. With `lines`, rows count from 1 and show their line."""
        rows = self.rows[:count]
        columns: dict[str, Any] = {"row": rows} if lines is None else {"row": rows + 1, "line": lines[rows]}
        scores = self.scores[:count]
        columns["label"] = [text.shortened(name, 36) for name in self.labels[:count]]
        others = zip(self.likelier, scores, strict=False)
        columns["likelier"] = [text.shortened(name, 36) if score < 0 else "-" for name, score in others]
        columns["score"] = [f"{score:.2f}" for score in scores]
        return list(columns), list(zip(*columns.values(), strict=True))

    def __repr__(self) -> str:
        return text.table(*self.table())

    def _repr_html_(self) -> str:
        return text.html_table(*self.table())


def find_suspects(samples: Samples, classes: Labels, columns: TableColumns, seed: int) -> Suspects:
    require_two_classes(classes)
    seeds = range(seed, seed + (3 if len(samples.labels) < _FEW_ROWS else 1))
    runs = (HeldOutScores(Averaged.settings_with(random_state=each), samples, classes, columns) for each in seeds)
    scores = np.mean([run.on_the_scale_of(None) for run in runs], axis=0)
    leads, rivals = leads_of(scores, samples.labels)
    rows = np.argsort(leads, kind="stable")
    return Suspects(rows, classes[samples.labels[rows]], classes[rivals[rows]], leads[rows])
