"""`partial_fit` for a model that may have probabilities, which must keep up with its weights."""

from dataclasses import replace
from typing import Any

import numpy as np

from novikoff.analysis import calibration
from novikoff.analysis.folds import HeldOutScores
from novikoff.base.arrays import Labels, Matrix
from novikoff.base.settings import Settings
from novikoff.tables.encoding.inputs import Inputs
from novikoff.training import batches
from novikoff.training.batches import LaterBatch
from novikoff.training.model import Model

_ROWS_FOR_FOLDS = 20


def first_batch(settings: Settings, X: Matrix, y: Labels, classes: Any, sample_weight: Any, inputs: Inputs) -> Model:
    model = batches.first_batch(settings, X, y, classes, sample_weight, inputs)
    calibration.check_decision(settings, model.classes)
    if not settings.wants_probabilities:
        return model
    samples = LaterBatch.of(model, settings, X, y, classes, sample_weight).samples
    if len(samples.active) < _ROWS_FOR_FOLDS or len(np.unique(samples.labels)) < 2:
        return calibration.without_evidence(model, samples)
    folds = HeldOutScores(replace(settings, max_iter=1), samples, model.classes, inputs, only_enough=True)
    return calibration.with_probabilities(model, folds, samples, sample_weight)


def next_batch(model: Model, settings: Settings, X: Matrix, y: Labels, classes: Any, sample_weight: Any) -> Model:
    batch = LaterBatch.of(model, settings, X, y, classes, sample_weight)
    if settings.threshold is not None or settings.positive is not None:
        calibration.check_decision(settings, batch.classes)
    if not settings.wants_probabilities:
        return batches.next_batch(model, settings, batch)
    if not len(batch.samples.active):
        return model
    scores = calibration.scores_before_training(model, batch.samples)
    trained = batches.next_batch(model, settings, batch)
    return calibration.carried_on(model, trained, scores, batch.samples, sample_weight)
