"""Why a model scores as it does, told by the user's own columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from novikoff.analysis import explanation_text
from novikoff.analysis.effects import effects_of
from novikoff.base import text
from novikoff.base.arrays import Floats, Integers, Matrix, blocks, dense
from novikoff.base.errors import InputError
from novikoff.linear.curves import Curves, expanded
from novikoff.linear.moments import Moments
from novikoff.linear.narrowing import UsedColumns
from novikoff.linear.probabilities import for_each_class
from novikoff.tables.encoding.columns import Category, Words
from novikoff.training.model import Model

STRONGEST = 8
_FEW_ROWS = 20  # for fewer, the training rows' variances stand in, if the model has them


@dataclass(frozen=True, repr=False)
class RowParts:
    """`base` and all of `parts` add up to `score`.

    `base` is the mean score of the training rows, and a column's part is what this row's value adds to it.
    With two classes, a score above 0 means the second; with more, it is the score of `label`.
    """

    row: int
    label: Any  # that the model predicts
    favours: Any  # the class that parts above 0 speak for
    score: float
    base: float
    parts: dict[str, float]  # the largest first
    terms: dict[str, float]  # the strongest of the row's own words, with weight × value

    def __repr__(self) -> str:
        return explanation_text.report_on_row(self)

    def _repr_html_(self) -> str:
        return text.html_table(*explanation_text.table_of_row(self))


class Explained:
    """A column's importance is the standard deviation, over the rows, of what it adds to the scores."""

    importance: Any  # a {"column", "importance"} for each column, the strongest first
    strongest: Any  # for each class, the words and categories that speak most for it

    def row(self, row: int) -> RowParts:
        """One row's score in parts. Rows count from 0."""
        raise NotImplementedError

    def report(self, width: int = 100) -> str:
        return explanation_text.report(self, width)

    def __repr__(self) -> str:
        return self.report()

    def _repr_html_(self) -> str:
        return explanation_text.as_html(self)


class Explanation(Explained):
    def __init__(self, model: Model, X: Matrix) -> None:
        if not model.learner.is_a_sum:
            kind = model.learner.combination if model.settings.kernel == "linear" else "kernel"
            raise InputError(f"explain needs a linear or additive model: a {kind}'s score is no sum over the columns.")
        self._model = model
        self._given = X
        encoding = model.inputs.encoding
        self._columns = [] if encoding is None else encoding.columns
        predictor = model.predictor
        is_mostly_unused = model.width > 2**20 and not self._columns and not isinstance(predictor, Curves)
        self._used = UsedColumns.of(X) if is_mostly_unused else UsedColumns(np.arange(model.width), model.width)
        # A feature with a curve has many weights, and any other has one.
        if isinstance(predictor, Curves):
            self._X = expanded(predictor.basis, X)
            self._linear = predictor.linear
            self._first_weights = predictor.basis.starts
        else:
            self._X = self._used.narrow(X)
            self._linear = model.linear
            self._first_weights = np.arange(len(self._used.columns) + 1)
        self._starts = self._first_weights[encoding.starts] if encoding and self._columns else self._first_weights
        self._moments = Moments.of(self._X, np.arange(X.shape[0], dtype=np.int32))
        trained_on = model.learner.fitted.moments
        self._goes_by_the_curves = model.learner.has_curves and X.shape[0] < _FEW_ROWS
        self._has_enough_rows = X.shape[0] >= _FEW_ROWS or trained_on is None or is_mostly_unused
        if not self._has_enough_rows and trained_on is not None:
            self._moments = trained_on

    def _among_the_used(self, by_weight: Floats) -> Floats:
        return by_weight if len(self._used.columns) == self._used.width else by_weight[..., self._used.columns]

    @cached_property
    def _weights(self) -> Floats:
        return self._among_the_used(self._linear.weights)

    @cached_property
    def _contrasts(self) -> Floats:
        """Among many classes, only the differences between their weights count."""
        weights = self._weights
        return weights if len(weights) == 1 else weights - weights.mean(axis=0)

    def _names(self, columns: Integers) -> list[str]:
        if self._columns:
            return [self._columns[column].name for column in columns]
        return self._model.names_of(self._used.columns[columns])

    @cached_property
    def importance(self) -> list[dict[str, Any]]:
        """A {"column", "importance"} for each column, the strongest first."""
        variances = self._variances()
        order = np.argsort(-variances, kind="stable")
        pairs = zip(self._names(order), np.sqrt(variances[order]).tolist(), strict=True)
        return [{"column": name, "importance": importance} for name, importance in pairs]

    def _variances(self) -> Floats:
        """Of what each column adds to the scores."""
        if self._goes_by_the_curves:
            place_of = {name: place for place, name in enumerate(self._names(np.arange(len(self._starts) - 1)))}
            variances = np.zeros(len(place_of))
            for effect in effects_of(self._model):
                variances[place_of[effect.part_of or effect.column]] += effect.size**2
            return variances
        by_weight = self._moments.variance * (self._contrasts**2).mean(axis=0)
        variances = by_weight[self._starts[:-1].clip(max=self._last)]
        for column in np.flatnonzero(np.diff(self._starts) != 1):
            variances[column] = self._variance_of(slice(*self._starts[column : column + 2]))
        return variances

    @property
    def _last(self) -> int:
        return int(self._first_weights[-1]) - 1

    @cached_property
    def _by_column(self) -> Any:
        return self._X if isinstance(self._X, np.ndarray) else self._X.tocsc()

    def _variance_of(self, features: slice) -> float:
        weights = np.ascontiguousarray(self._contrasts[:, features].T)
        if not self._has_enough_rows:  # as if the column's features were independent
            return float((self._moments.variance[features] @ weights**2).mean())
        mean = self._moments.mean[features] @ weights
        rows = self._X.shape[0]
        own = self._by_column[:, features]
        own = own if isinstance(own, np.ndarray) else own.tocsr()
        parts = (own[block] @ weights - mean for block in blocks(rows, 100 + weights.shape[1]))
        return sum(float((part**2).sum()) for part in parts) / rows / weights.shape[1]

    @cached_property
    def strongest(self) -> dict[Any, list[str]]:
        """For each class, the words and categories that speak most for it. Pieces of words are left out."""
        features = np.concatenate([np.zeros(0, np.intp), *self._nameable()])
        if not len(features):
            return {}
        slots = self._first_weights[features]
        # By its weight alone a rare term would lead, and by its spread a common one. This lies between.
        effects = for_each_class(self._contrasts[:, slots].T).T
        # A rare feature's mean is nearly its variance.
        variances = self._model.average_row if self._goes_by_the_curves else self._moments.variance
        effects = (effects - effects.mean(axis=0)) * variances[slots] ** 0.25
        best = np.argsort(-effects, axis=1, kind="stable")[:, :STRONGEST]
        names = np.array(self._model.names_of(features[best.ravel()], short=True), object).reshape(best.shape)
        is_for = np.take_along_axis(effects, best, axis=1) > 0
        return {name: names[c][is_for[c]].tolist() for c, name in enumerate(self._model.classes.tolist())}

    def _nameable(self, kinds: Any = (Category, Words)) -> Iterator[Integers]:
        encoding = self._model.inputs.encoding
        for column, start in zip(self._columns, encoding.starts if encoding else (), strict=False):
            if isinstance(column, kinds):
                yield start + np.arange(column.width - (len(column.pieces) if isinstance(column, Words) else 0))

    def row(self, row: int) -> RowParts:
        """One row's score in parts. Rows count from 0."""
        if not 0 <= row < self._X.shape[0]:
            raise InputError(f"There is no such row among the {self._X.shape[0]:,}.")
        linear = self._linear
        scores = self._model.predictor.scores(self._given[[row]])
        winner = min(int(self._model.decider.winners(scores)[0]), len(self._model.classes) - 1)
        vector = winner if scores.shape[1] > 1 else 0
        weights = self._weights[vector]
        values = dense(self._X[[row]])[0]
        average = self._among_the_used(self._model.average_row)
        columns = len(self._starts) - 1
        column_of_feature = np.repeat(np.arange(columns), np.diff(self._starts))
        parts = np.bincount(column_of_feature, weights * (values - average), columns)
        order = np.argsort(-np.abs(parts), kind="stable")

        words = np.concatenate([np.zeros(0, np.intp), *self._nameable(Words)])
        products = (weights * values)[self._first_weights[:-1].clip(max=self._last)]
        words = words[values[self._first_weights[words]] != 0]
        words = words[np.argsort(-np.abs(products[words]), kind="stable")[:STRONGEST]]
        return RowParts(
            row,
            self._model.classes.tolist()[winner],
            self._model.classes.tolist()[winner if scores.shape[1] > 1 else -1],
            float(scores[0, vector]),
            float(weights @ average + linear.bias[vector]),
            dict(zip(self._names(order), parts[order].tolist(), strict=True)),
            dict(zip(self._model.names_of(words, short=True), products[words].tolist(), strict=True)),
        )
