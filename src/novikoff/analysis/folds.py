"""Scoring each row with a model that did not train on it."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from novikoff.analysis.splits import USUAL_FOLDS, stratified_folds
from novikoff.base.arrays import Flags, Floats, Integers, Labels, Matrix, even_fractions
from novikoff.base.settings import Settings
from novikoff.linear.labels import rows_of_a_rarer_class
from novikoff.linear.samples import Samples
from novikoff.model.columns.table import TableColumns
from novikoff.model.model import Model
from novikoff.training.fitting import fit_in_memory
from novikoff.training.learner import seed_of

_ENOUGH_ROWS = 3000  # held out, for the same log loss as five folds give
_ENOUGH_OF_A_CLASS = 40
_ROWS_TO_TRAIN = 15_000  # or a third of the rows, which calibrate as well as all of them
_ROWS_FOR_A_SCALE = 2000


class HeldOutScores:
    """Out-of-fold scores. A perceptron's scores have no fixed scale, so each fold's are scaled when asked for."""

    def __init__(
        self, settings: Settings, samples: Samples, classes: Labels, columns: TableColumns, only_enough: bool = False
    ) -> None:
        """Score all the active rows, or `only_enough` of them to learn probabilities from."""
        settings = replace(settings, trace=False, verbose=0, probability=False, threshold=None)
        active = samples.active
        labels = samples.labels[active]
        if only_enough and (share := _share_that_is_enough(labels)) < 1 / 3:
            draws = even_fractions(np.arange(len(active)) + seed_of(settings) % 2**31)
            trained_share = 1.0 if columns.groups else max(1 / 3, _ROWS_TO_TRAIN / len(active))  # text needs all
            trained_share = min(1 - share, trained_share)
            splits: Iterable[tuple[Flags, Flags]] = [(draws >= 1 - trained_share, draws < share)]
        else:
            outsides = stratified_folds(labels, min(USUAL_FOLDS, len(active)), seed_of(settings))
            splits = ((outside, ~outside) for outside in outsides)
        self._folds: list[tuple[Integers, Floats, Matrix, float]] = []
        for is_trained, is_held in splits:
            trained = active[is_trained]
            fold_model = fit_in_memory(settings, replace(samples, active=trained), classes, columns).model
            some = samples.X[trained[:: len(trained) // _ROWS_FOR_A_SCALE + 1]]
            scores = centred(fold_model.scores(samples.X[active[is_held]]))
            self._folds.append((active[is_held], scores, some, spread_of(centred(fold_model.scores(some)))))
            del fold_model  # it may be large
        rows = np.concatenate([fold[0] for fold in self._folds])
        self._order = even_fractions(rows * np.int64(1009)).argsort() if only_enough else rows.argsort()
        self.rows: Integers = rows[self._order]  # with `only_enough`, any stretch of them is a fair sample

    def on_the_scale_of(self, model: Model | None) -> Floats:
        """The held-out scores with the spread that this model gives the same rows, or else with a spread of 1."""
        parts = []
        for _, scores, some, spread in self._folds:
            wanted = 1.0 if model is None else spread_of(centred(model.scores(some)))
            parts.append(scores * (wanted / spread))
        return np.concatenate(parts)[self._order]


def _share_that_is_enough(labels: Integers) -> float:
    rarer = rows_of_a_rarer_class(labels)
    least = max(_ENOUGH_ROWS / len(labels), _ENOUGH_OF_A_CLASS / max(rarer, 1))
    return float(max(least, min(0.1, 3 * least)))


def centred(scores: Floats) -> Floats:
    """The scores less each row's mean, if there are over two classes, as only their differences count."""
    return scores if scores.shape[1] == 1 else scores - scores.mean(axis=1, keepdims=True)


def spread_of(scores: Floats) -> float:
    """A robust spread of the scores: the 90th percentile of their distances from their class's median."""
    distances = np.abs(scores - np.median(scores, axis=0))
    return float(np.quantile(distances, 0.9) or distances.max() or 1.0)
