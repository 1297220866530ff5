"""Learning a model's probabilities, and its decision, from scores of rows that it did not train on."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from novikoff.analysis.folds import HeldOutScores, centred, spread_of
from novikoff.analysis.thresholds import PrecisionRecall
from novikoff.base.arrays import Flags, Floats, Integers, Labels, blocks
from novikoff.base.errors import InputError, Option
from novikoff.base.settings import Settings
from novikoff.linear.labels import positive_among, require_just_two
from novikoff.linear.products import row_keys
from novikoff.linear.samples import Samples, row_weights
from novikoff.loops.shuffling import scramble
from novikoff.model.columns.table import TableColumns
from novikoff.model.decision import Calibration, Decision
from novikoff.training.fitting import OnEachPass, Start, fit_in_memory
from novikoff.training.held_out import KEYS_KEPT, HeldOut
from novikoff.training.outcome import Ending
from novikoff.training.sources import is_right_on
from novikoff.training.trained import Trained

_FARTHEST = 10  # spreads; one mistyped value must not flatten all the probabilities
_LEAST_SLOPE = 1e-6  # for each spread, so that the probabilities keep the order of the scores
_ROWS_KEPT = 5000
_SCORES_KEPT = 2**18
_ROWS_FOR_A_SCALE = 20
_WORTH_A_NEW_FIT = 0.05  # of the rows kept


def check_decision(settings: Settings, classes: Labels) -> None:
    positive_among(classes, settings.positive)
    if settings.threshold is not None:
        require_just_two(classes, "threshold")


def fit_with_any_probabilities(
    settings: Settings,
    samples: Samples,
    classes: Labels,
    columns: TableColumns,
    start: Start,
    order: Any,
    progress: OnEachPass | None,
    sample_weight: Any,
) -> Trained:
    check_decision(settings, classes)
    fit = partial(fit_in_memory, settings, samples, classes, columns, start, order, progress)
    if not settings.wants_probabilities:
        return fit()
    if order is not None:  # the folds must be trained as the model was
        raise InputError(Option("probability", True), " cannot work with ", Option("order"), ".")
    if start.trained is not None:
        scores = scores_before_training(start.trained, samples)
        return carried_on(start.trained, fit(), scores, samples, sample_weight)
    if columns.groups:  # the weights may be large, and no fallback can change the settings: so one model at a time
        folds = HeldOutScores(settings, samples, classes, columns, only_enough=True)
        trained = fit()
    else:
        trained = fit()
        has_a_plan = trained.learner.combination and not trained.settings.has_stopping_rule
        alike = replace(trained.settings, max_iter=trained.learner.passes) if has_a_plan else trained.settings
        alike = alike if len(samples.active) > _ROWS_KEPT else trained.settings
        folds = HeldOutScores(alike, samples, classes, columns, only_enough=True)
    return with_probabilities(trained, folds, samples, sample_weight)


def with_probabilities(trained: Trained, folds: HeldOutScores, samples: Samples, sample_weight: Any) -> Trained:
    weights = _weights(trained, samples, sample_weight)[folds.rows]
    scores = folds.on_the_scale_of(trained.model)
    held_out = HeldOut(scores, samples.labels[folds.rows], weights, _smallest(_keys_of(samples)))
    decided = _decided(trained, _best_fit(held_out), held_out)
    has_converged = trained.outcome.ending is Ending.CONVERGED
    if has_converged and trained.asked.threshold is None and not is_right_on(samples, decided.model):
        return _decided(trained, _best_fit(held_out, moves_the_boundary=False), held_out)
    return decided


def _weights(trained: Trained, samples: Samples, sample_weight: Any) -> Floats:
    """The row weights for calibration. Class weights count only with over two classes, which have no threshold."""
    given = samples.weights
    if len(trained.classes) <= 2:
        given = row_weights(trained.classes, samples.labels, None, sample_weight)
    return np.ones(len(samples.labels)) if given is None else given


def _decided(trained: Trained, calibration: Calibration, held_out: HeldOut) -> Trained:
    asked = trained.asked.threshold
    positive = trained.positive
    if positive is None:
        threshold = None
    elif asked == "f1" and (held_out.labels == positive).any():
        shares = calibration.probabilities(held_out.scores)[:, positive]
        threshold = PrecisionRecall.of(shares, held_out.labels == positive, held_out.weights).best_for_f1
    elif asked is not None and asked != "f1":
        threshold = float(asked)
    elif trained.asked.class_weight is not None:  # they have moved the boundary on purpose
        threshold = calibration.at_zero(positive)
    else:
        threshold = 0.5
    kept = slice(-min(_ROWS_KEPT, _SCORES_KEPT // held_out.scores.shape[1]), None)
    held_out = held_out.only(kept)
    return replace(trained, decision=Decision(positive, calibration, True, threshold), held_out=held_out)


def _keys_of(samples: Samples) -> Integers:
    """A 32-bit hash of each active row."""
    keys = row_keys(samples.X)[samples.active]
    return (scramble(keys.view(np.uint64)) >> 32).astype(np.int64)


def _smallest(keys: Integers) -> Integers:
    return np.unique(np.partition(keys, KEYS_KEPT)[:KEYS_KEPT] if len(keys) > KEYS_KEPT else keys)


def _are_new(keys: Integers, seen: Integers) -> Flags:
    """For each row's hash, whether it is new to the bottom-k sketch `seen`. Those past its range go by the majority."""
    is_old = np.isin(keys, seen)
    can_tell = keys <= seen[-1] if len(seen) > KEYS_KEPT // 2 else np.ones(len(keys), bool)
    return ~is_old & (can_tell | (2 * is_old.sum() <= can_tell.sum()))


def scores_before_training(trained: Trained, samples: Samples) -> Floats:
    """The model's scores on rows that it is about to learn, and which are thus still held out."""
    if trained.decision.calibration is None:
        way_out = ". Train afresh, or set ", Option("probability", False), "."
        raise InputError(Option("probability", True), " cannot begin in a warm start or a later batch", *way_out)
    return centred(trained.model.scores(samples.only_active().X))


def without_evidence(trained: Trained, samples: Samples, slope: float | None = None) -> Trained:
    """The run with probabilities that only follow the scores, until new rows can calibrate them."""
    scores = centred(trained.model.scores(samples.X))
    calibration = Calibration(slope or 1 / (float(np.abs(scores).mean()) or 1.0), np.zeros(scores.shape[1]))
    return _decided(
        trained, calibration, HeldOut(scores[:0], samples.labels[:0], np.zeros(0), _smallest(_keys_of(samples)))
    )


def carried_on(earlier: Trained, trained: Trained, scores: Floats, samples: Samples, sample_weight: Any) -> Trained:
    """Bring the probabilities up to date. `scores` are those that the earlier model gave the rows."""
    calibration = earlier.decision.require_probabilities()
    if len(earlier.classes) != len(trained.classes):
        return without_evidence(trained, samples, calibration.slope if len(earlier.classes) > 2 else None)
    held_out = earlier.held_out or HeldOut(scores[:0], samples.labels[:0], np.zeros(0), np.zeros(0, np.int64))
    keys = _keys_of(samples)
    is_new = _are_new(keys, held_out.seen)
    new = samples.active[is_new]
    weights = _weights(trained, samples, sample_weight)[new]
    held_out = held_out.then(HeldOut(scores[is_new], samples.labels[new], weights, _smallest(keys), len(new)))
    if len(scores) >= _ROWS_FOR_A_SCALE and scores.any():
        growth = spread_of(centred(trained.model.scores(samples.only_active().X))) / spread_of(scores)
        held_out = held_out._replace(scores=held_out.scores * growth)
        calibration = calibration._replace(slope=calibration.slope / growth)
    has_enough = len(held_out.labels) >= _ROWS_FOR_A_SCALE and len(trained.classes) > 1
    if has_enough and held_out.waiting >= _WORTH_A_NEW_FIT * len(held_out.labels):
        held_out = held_out._replace(waiting=0)
        calibration = _best_fit(held_out)
    return _decided(trained, calibration, held_out)


def _best_fit(held_out: HeldOut, moves_the_boundary: bool = True) -> Calibration:
    from scipy.optimize import minimize

    scores, labels, weights = held_out[:3]
    weights = weights / weights.sum()
    vectors = scores.shape[1]
    classes = max(vectors, 2)
    spread = spread_of(scores)
    middle = np.median(scores, axis=0)
    scores = scores.clip(middle - _FARTHEST * spread, middle + _FARTHEST * spread)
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

    bounds = [(_LEAST_SLOPE, None)] + [(None, None) if moves_the_boundary else (0, 0)] * vectors
    best = minimize(log_loss, np.append(1.0, np.zeros(vectors)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return Calibration(float(best[0]) / spread, best[1:])
