"""`partial_fit` for a model that may have probabilities, which must keep up with its weights."""

from dataclasses import replace
from typing import Any

import numpy as np

from novikoff.analysis import calibration
from novikoff.analysis.folds import HeldOutScores
from novikoff.base.arrays import Labels, Matrix
from novikoff.base.settings import Settings
from novikoff.model.columns.table import TableColumns
from novikoff.training import batches
from novikoff.training.batches import LaterBatch
from novikoff.training.trained import Trained

_ROWS_FOR_FOLDS = 20


def first_batch(
    settings: Settings, X: Matrix, y: Labels, classes: Any, sample_weight: Any, columns: TableColumns
) -> Trained:
    trained = batches.first_batch(settings, X, y, classes, sample_weight, columns)
    calibration.check_decision(settings, trained.classes)
    if not settings.wants_probabilities:
        return trained
    samples = LaterBatch.of(trained, settings, X, y, classes, sample_weight).samples
    if len(samples.active) < _ROWS_FOR_FOLDS or len(np.unique(samples.labels)) < 2:
        return calibration.without_evidence(trained, samples)
    folds = HeldOutScores(replace(settings, max_iter=1), samples, trained.classes, columns, only_enough=True)
    return calibration.with_probabilities(trained, folds, samples, sample_weight)


def next_batch(trained: Trained, settings: Settings, X: Matrix, y: Labels, classes: Any, sample_weight: Any) -> Trained:
    batch = LaterBatch.of(trained, settings, X, y, classes, sample_weight)
    if settings.threshold is not None or settings.positive is not None:
        calibration.check_decision(settings, batch.classes)
    if not settings.wants_probabilities:
        return batches.next_batch(trained, settings, batch)
    if not len(batch.samples.active):
        return trained
    scores = calibration.scores_before_training(trained, batch.samples)
    later = batches.next_batch(trained, settings, batch)
    return calibration.carried_on(trained, later, scores, batch.samples, sample_weight)
