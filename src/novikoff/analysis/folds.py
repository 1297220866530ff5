"""Scoring each row with a model that did not train on it."""

from dataclasses import replace

import numpy as np

from novikoff.analysis.splits import stratified_folds
from novikoff.base.arrays import Flags, Floats, Labels, Matrix
from novikoff.base.settings import Settings
from novikoff.linear.labels import vectors_for
from novikoff.linear.predictors import Predictor
from novikoff.linear.samples import Samples
from novikoff.tables.encoding.inputs import Inputs
from novikoff.training.fitting import fit_in_memory
from novikoff.training.learner import seed_of

_FOLDS = 5
_ROWS_FOR_A_SCALE = 2000


class HeldOutScores:
    """For the active rows. A perceptron's scores have no fixed scale, so each fold's are scaled when asked for."""

    def __init__(self, settings: Settings, samples: Samples, classes: Labels, inputs: Inputs) -> None:
        settings = replace(settings, trace=False, verbose=0, probability=False)
        inputs = replace(inputs, used=None)
        active = samples.active
        self._scores = np.zeros((len(active), vectors_for(len(classes))))
        self._folds: list[tuple[Flags, Matrix, float]] = []
        for outside in stratified_folds(samples.labels[active], min(_FOLDS, len(active)), seed_of(settings)):
            trained = active[outside]
            predictor = fit_in_memory(settings, replace(samples, active=trained), classes, inputs).predictor
            some = samples.X[trained[:: len(trained) // _ROWS_FOR_A_SCALE + 1]]
            self._folds.append((~outside, some, spread_of(_centred(predictor.scores(some)))))
            self._scores[~outside] = _centred(predictor.scores(samples.X[active[~outside]]))
            del predictor  # it may be large

    def on_the_scale_of(self, model: Predictor | None) -> Floats:
        """Or with a spread of 1."""
        scores = self._scores.copy()
        for inside, some, spread in self._folds:
            wanted = 1.0 if model is None else spread_of(_centred(model.scores(some)))
            scores[inside] *= wanted / spread
        return scores


def _centred(scores: Floats) -> Floats:
    """Among many classes, only the differences count."""
    return scores if scores.shape[1] == 1 else scores - scores.mean(axis=1, keepdims=True)


def spread_of(scores: Floats) -> float:
    """How far nine in ten scores lie from their class's middle one. A wild row does not move it."""
    distances = np.abs(scores - np.median(scores, axis=0))
    return float(np.quantile(distances, 0.9) or distances.max() or 1.0)
