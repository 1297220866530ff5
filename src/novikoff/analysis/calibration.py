"""Learning a model's probabilities from scores of rows that it did not train on."""

from dataclasses import replace

import numpy as np

from novikoff.analysis.folds import held_out_scores, spread_of
from novikoff.base.arrays import Floats, Integers
from novikoff.base.errors import InputError, Option
from novikoff.base.settings import Settings
from novikoff.linear.probabilities import Calibration
from novikoff.linear.samples import Samples
from novikoff.training.model import Model

_FARTHEST = 10  # spreads; one mistyped value must not flatten all the probabilities


def check_fit(settings: Settings, goes_on: bool, has_order: bool) -> None:
    """The folds must be trained as the model was, and these runs cannot be repeated on them."""
    for name, is_given in ("warm_start", goes_on), ("order", has_order):
        if settings.probability and is_given:
            way_out = ". Train afresh, or set ", Option("probability", False), "."
            raise InputError(Option("probability", True), " cannot work with ", Option(name), *way_out)


def calibrated(model: Model, samples: Samples, sample_weight: Floats | None = None) -> Model:
    """Class weights move the boundary but not the true odds, so only `sample_weight` counts here."""
    if not model.asked.probability:
        return model
    scores = held_out_scores(model.settings, samples, model.classes, model.inputs, like=model.predictor)
    weights = np.ones(len(scores)) if sample_weight is None else sample_weight[samples.active]
    return replace(model, calibration=_best_fit(scores, samples.labels[samples.active], weights / weights.sum()))


def _best_fit(scores: Floats, labels: Integers, weights: Floats) -> Calibration:
    from scipy.optimize import minimize

    vectors = scores.shape[1]
    classes = max(vectors, 2)
    spread = spread_of(scores)
    middle = np.median(scores, axis=0)
    scores = scores.clip(middle - _FARTHEST * spread, middle + _FARTHEST * spread) / spread
    # Platt's targets: n right rows of a class leave a doubt of 1 / (n + 2), and never certainty.
    # With more classes most rivals are far off, and as much doubt would flatten the rest, so it is divided again.
    doubt = 1 / (np.bincount(labels, minlength=classes)[labels] + 2) / (classes - 1)
    targets = np.repeat((doubt / (classes - 1))[:, None], classes, axis=1)
    targets[np.arange(len(labels)), labels] = 1 - doubt
    targets *= weights[:, None]
    restraint = 1 / len(labels) if vectors > 1 else 0.0  # many offsets would fit the noise of few rows

    def log_loss(point: Floats) -> tuple[float, Floats]:
        offsets = point[1:]
        probabilities = Calibration(point[0], offsets).probabilities(scores)
        excess = (probabilities * weights[:, None] - targets)[:, -vectors:]
        loss = -(targets * np.log(probabilities + 1e-300)).sum() + restraint * (offsets @ offsets) / 2
        return loss, np.append((excess * scores).sum(), excess.sum(axis=0) + restraint * offsets)

    bounds = [(0, None)] + [(None, None)] * vectors
    best = minimize(log_loss, np.append(1.0, np.zeros(vectors)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return Calibration(float(best[0]) / spread, best[1:])
