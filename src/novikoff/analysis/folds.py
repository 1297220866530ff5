"""Scoring each row with a model that did not train on it."""

from dataclasses import replace

import numpy as np

from novikoff.analysis.splits import stratified_folds
from novikoff.base.arrays import Floats, Labels
from novikoff.base.settings import Settings
from novikoff.linear.labels import vectors_for
from novikoff.linear.predictors import Predictor
from novikoff.linear.samples import Samples
from novikoff.training.fitting import fit_in_memory
from novikoff.training.learner import seed_of
from novikoff.training.model import Inputs

_FOLDS = 5
_ROWS_FOR_A_SCALE = 2000


def held_out_scores(
    settings: Settings, samples: Samples, classes: Labels, inputs: Inputs, like: Predictor | None = None
) -> Floats:
    """For the active rows. A perceptron's scores have no fixed scale, so each fold's get that of `like`, or 1."""
    settings = replace(settings, trace=False, verbose=0, probability=False)
    inputs = replace(inputs, used=None)
    active = samples.active
    scores = np.zeros((len(active), vectors_for(len(classes))))
    for outside in stratified_folds(samples.labels[active], min(_FOLDS, len(active)), seed_of(settings)):
        trained = active[outside]
        predictor = fit_in_memory(settings, replace(samples, active=trained), classes, inputs).predictor
        some = samples.X[trained[:: len(trained) // _ROWS_FOR_A_SCALE + 1]]
        scale = 1.0 if like is None else spread_of(_centred(like.scores(some)))
        scale /= spread_of(_centred(predictor.scores(some)))
        scores[~outside] = scale * _centred(predictor.scores(samples.X[active[~outside]]))
        del predictor  # it may be large
    return scores


def _centred(scores: Floats) -> Floats:
    """Among many classes, only the differences count."""
    return scores if scores.shape[1] == 1 else scores - scores.mean(axis=1, keepdims=True)


def spread_of(scores: Floats) -> float:
    """How far nine in ten scores lie from their class's middle one. A wild row does not move it."""
    distances = np.abs(scores - np.median(scores, axis=0))
    return float(np.quantile(distances, 0.9) or distances.max() or 1.0)
