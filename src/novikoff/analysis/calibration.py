"""Learning a model's probabilities from scores of rows that it did not train on."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from novikoff.analysis.folds import HeldOutScores, spread_of
from novikoff.base.arrays import Floats, Integers, Labels, blocks
from novikoff.base.errors import InputError, Option
from novikoff.base.settings import Settings
from novikoff.linear.probabilities import Calibration
from novikoff.linear.samples import Samples, row_weights
from novikoff.tables.encoding.inputs import Inputs
from novikoff.training.fitting import Progress, Start, fit_in_memory
from novikoff.training.model import Model

_FARTHEST = 10  # spreads; one mistyped value must not flatten all the probabilities


def fit_with_any_probabilities(
    settings: Settings,
    samples: Samples,
    classes: Labels,
    inputs: Inputs,
    start: Start,
    order: Any,
    progress: Progress | None,
    sample_weight: Any,
) -> Model:
    """Class weights move the boundary but not the true odds, so only `sample_weight` counts towards those."""
    fit = partial(fit_in_memory, settings, samples, classes, inputs, start, order, progress)
    if not settings.probability:
        return fit()
    for name, is_given in ("warm_start", start.model is not None), ("order", order is not None):
        if is_given:  # the folds must be trained as the model was, and these runs cannot be repeated on them
            way_out = ". Train afresh, or set ", Option("probability", False), "."
            raise InputError(Option("probability", True), " cannot work with ", Option(name), *way_out)
    if inputs.groups:  # the weights may be large, and no fallback can change the settings: so one model at a time
        held_out = HeldOutScores(settings, samples, classes, inputs)
        model = fit()
    else:
        model = fit()
        held_out = HeldOutScores(model.settings, samples, classes, inputs)
    scores = held_out.on_the_scale_of(model.predictor)
    given = row_weights(classes, samples.labels, None, sample_weight)
    weights = np.ones(len(scores)) if given is None else given[samples.active]
    return replace(model, calibration=_best_fit(scores, samples.labels[samples.active], weights / weights.sum()))


def _best_fit(scores: Floats, labels: Integers, weights: Floats) -> Calibration:
    from scipy.optimize import minimize

    vectors = scores.shape[1]
    classes = max(vectors, 2)
    spread = spread_of(scores)
    middle = np.median(scores, axis=0)
    scores.clip(middle - _FARTHEST * spread, middle + _FARTHEST * spread, out=scores)
    scores /= spread
    # Platt's targets: n right rows of a class leave a doubt of 1 / (n + 2), and never certainty.
    # With more classes most rivals are far off, and as much doubt would flatten the rest, so it is divided again.
    doubt = 1 / (np.bincount(labels, minlength=classes)[labels] + 2) / (classes - 1)
    restraint = 1 / len(labels) if vectors > 1 else 0.0  # many offsets would fit the noise of few rows

    def loss_and_slopes(point: Floats, rows: slice) -> Floats:
        targets = np.repeat((doubt[rows] / (classes - 1))[:, None], classes, axis=1)
        targets[np.arange(len(targets)), labels[rows]] = 1 - doubt[rows]
        targets *= weights[rows, None]
        probabilities = Calibration(point[0], point[1:]).probabilities(scores[rows])
        excess = (probabilities * weights[rows, None] - targets)[:, -vectors:]
        loss = -(targets * np.log(probabilities + 1e-300)).sum()
        return np.array([loss, (excess * scores[rows]).sum(), *excess.sum(axis=0)])

    def log_loss(point: Floats) -> tuple[float, Floats]:
        totals = np.sum([loss_and_slopes(point, rows) for rows in blocks(len(labels), classes, 2**20)], axis=0)
        offsets = point[1:]
        totals[2:] += restraint * offsets
        return totals[0] + restraint * (offsets @ offsets) / 2, totals[1:]

    bounds = [(0, None)] + [(None, None)] * vectors
    best = minimize(log_loss, np.append(1.0, np.zeros(vectors)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return Calibration(float(best[0]) / spread, best[1:])
