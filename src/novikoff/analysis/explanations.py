"""Why a model scores as it does, told by the user's own columns."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from novikoff.analysis import explanation_text
from novikoff.base import text
from novikoff.base.arrays import Floats, Integers, Matrix, blocks, dense
from novikoff.base.errors import InputError
from novikoff.linear.moments import Moments
from novikoff.linear.narrowing import UsedColumns
from novikoff.model.model import Averages, Model
from novikoff.model.scorers.base import for_each_class

STRONGEST = 8
_VERY_WIDE = 2**20  # weights, of which only those that the rows use are looked at
_FEW_ROWS = 20  # for fewer, the training rows' variances stand in, if the model has them


@dataclass(frozen=True, repr=False)
class RowParts:
    """`base` and all of `parts` add up to `score`.

    `base` is the mean score of the training rows, and a column's part is what this row's value adds to it.
    With two classes, the score is that of the positive one; with more, it is that of `label`. If the model has
    probabilities, all of these are log-odds.
    """

    row: int
    label: Any  # that the model predicts
    favours: Any  # the class that parts above 0 speak for
    score: float
    base: float
    parts: dict[str, float]  # the largest first
    terms: dict[str, float]  # the strongest of the row's own words, with weight × value
    probability: float | None = None  # of the class that the parts speak for
    threshold: float | None = None  # from which that class is predicted

    def __repr__(self) -> str:
        return explanation_text.report_on_row(self)

    def _repr_html_(self) -> str:
        return text.html_table(*explanation_text.table_of_row(self))


class Explanation:
    """A column's importance is the standard deviation, over the rows, of what it adds to the scores."""

    def __init__(self, model: Model, X: Matrix) -> None:
        self._model = model
        self._given = X
        terms = model.scorer.as_a_sum(model.columns.for_the_scorer(X))
        self._sources = model.columns.sources().with_pairs(terms.pairs)
        width = terms.rows.shape[1]
        used = UsedColumns.of(terms.rows) if width > _VERY_WIDE else UsedColumns(np.arange(width), width)
        self._X = used.narrow(terms.rows)
        self._weights, self._bias = model.decision.as_shown(used.narrow(terms.weights), terms.bias)
        self._features = terms.feature_of_weight[used.columns]
        self._columns = self._sources.column[self._features]

        averages = model.averages or Averages(np.zeros(width))
        self._average_row = averages.means[used.columns]
        self._goes_by_training = X.shape[0] < _FEW_ROWS and averages.variances is not None
        if self._goes_by_training and averages.variances is not None:
            self._means = self._average_row
            self._variances = averages.variances[used.columns]
        else:
            moments = Moments.of(self._X, np.arange(X.shape[0], dtype=np.int32))
            self._means = moments.mean
            self._variances = moments.variance

    @cached_property
    def _contrasts(self) -> Floats:
        """The weights, centred across the classes if there are over two, as only their differences count."""
        weights = self._weights
        return weights if len(weights) == 1 else weights - weights.mean(axis=0)

    @cached_property
    def importance(self) -> list[dict[str, Any]]:
        """A {"column", "importance"} for each column, the strongest first."""
        by_column = np.argsort(self._columns, kind="stable")
        by_column = by_column[self._columns[by_column] >= 0]
        if not len(by_column):
            raise InputError("The model has no columns or words yet.")
        columns, firsts, sizes = np.unique(self._columns[by_column], return_index=True, return_counts=True)
        variances = (self._variances * (self._contrasts**2).mean(axis=0))[by_column[firsts]]
        for place in np.flatnonzero(sizes > 1):
            variances[place] = self._variance_of(by_column[firsts[place] :][: sizes[place]])
        order = np.argsort(-variances, kind="stable")
        pairs = zip(self._sources.names(columns[order]), np.sqrt(variances[order]).tolist(), strict=True)
        return [{"column": name, "importance": importance} for name, importance in pairs]

    @cached_property
    def _by_column(self) -> Any:
        return self._X if isinstance(self._X, np.ndarray) else self._X.tocsc()

    def _variance_of(self, places: Integers) -> float:
        """The variance of what the weights in these places add to the scores together."""
        weights = np.ascontiguousarray(self._contrasts[:, places].T)
        means = self._means[places]
        mean = means @ weights
        if self._goes_by_training:  # each row has one of the weights, as with categories, or they count as independent
            has_one = math.isclose(means.sum(), 1)
            return float((means @ (weights - mean) ** 2 if has_one else self._variances[places] @ weights**2).mean())
        rows = self._X.shape[0]
        own = self._by_column[:, places]
        own = own if isinstance(own, np.ndarray) else own.tocsr()
        parts = (own[block] @ weights - mean for block in blocks(rows, 100 + weights.shape[1]))
        return sum(float((part**2).sum()) for part in parts) / rows / weights.shape[1]

    @cached_property
    def strongest(self) -> dict[Any, list[str]]:
        """For each class, the words and categories that speak most for it. Pieces of words are left out."""
        places = np.flatnonzero(np.isin(self._features, np.append(self._sources.categories, self._sources.words)))
        if not len(places):
            return {}
        # By its weight alone a rare term would lead, and by its spread a common one. This lies between.
        effects = for_each_class(self._contrasts[:, places].T).T[:: -1 if self._model.decision.positive == 0 else 1]
        effects = (effects - effects.mean(axis=0)) * self._variances[places] ** 0.25
        best = np.argsort(-effects, axis=1, kind="stable")[:, :STRONGEST]
        names = np.array(self._names_at(places[best.ravel()]), object).reshape(best.shape)
        is_for = np.take_along_axis(effects, best, axis=1) > 0
        return {name: names[c][is_for[c]].tolist() for c, name in enumerate(self._model.classes.tolist())}

    def _names_at(self, places: Integers) -> list[str]:
        return self._model.columns.scored_names(self._features[places], short=True)

    def row(self, row: int) -> RowParts:
        """One row's score in parts. Rows count from 0."""
        if not 0 <= row < self._X.shape[0]:
            raise InputError(f"There is no such row among the {self._X.shape[0]:,}.")
        classes = self._model.classes.tolist()
        scores = self._model.scores(self._given[[row]])
        winner = int(self._model.winners(scores)[0])
        vector = winner if scores.shape[1] > 1 else 0
        weights = self._weights[vector]
        values = dense(self._X[[row]])[0]
        of_the_bias, *parts = np.bincount(self._columns + 1, weights * (values - self._average_row)).tolist()
        columns = np.unique(self._columns[self._columns >= 0])
        columns = columns[np.argsort(-np.abs(np.take(parts, columns)), kind="stable")]

        products = weights * values
        words = np.flatnonzero(np.isin(self._features, self._sources.words) & (values != 0))
        words = words[np.argsort(-np.abs(products[words]), kind="stable")[:STRONGEST]]
        decision = self._model.decision
        favoured = winner if decision.positive is None else decision.positive
        _, shown = decision.as_shown(np.zeros(0), scores[0])
        return RowParts(
            row,
            classes[winner],
            classes[favoured],
            float(shown[vector]),
            float(weights @ self._average_row + self._bias[vector] + of_the_bias),
            dict(zip(self._sources.names(columns), np.take(parts, columns).tolist(), strict=True)),
            dict(zip(self._names_at(words), products[words].tolist(), strict=True)),
            None if decision.calibration is None else float(self._model.probabilities(scores)[0, favoured]),
            decision.stated_threshold,
        )

    def report(self, width: int = 100) -> str:
        return explanation_text.report(self, width)

    def __repr__(self) -> str:
        return self.report()

    def _repr_html_(self) -> str:
        return explanation_text.as_html(self)
