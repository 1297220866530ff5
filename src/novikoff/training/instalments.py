"""Going on with a model: one more pass on a new batch, which may bring new classes."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np

from novikoff import text
from novikoff.data import Matrix, Samples, find_classes, importance_of, require_two_classes
from novikoff.errors import InputError
from novikoff.loops.state import Plane, State
from novikoff.model import Model
from novikoff.settings import Settings
from novikoff.training.recording import close_run, open_run
from novikoff.training.run import ENDLESS
from novikoff.training.start import start_on, vector_count

# The state was built under these, so they cannot change once training has begun.
_FIXED = ("algorithm", "standardize", "fit_intercept", "penalty", "kernel", "gamma", "degree", "coef0", "average")


def warm_start(model: Model, settings: Settings) -> dict[str, Any]:
    """How a fit goes on from a model: with all of its state if the settings allow, or else with its weights."""
    same = settings.differences(model.asked).keys().isdisjoint(_FIXED)
    if model.support is None and (not same or (model.fell_back and settings.has_stopping_rule)):
        return {"coef_init": model.linear.weights, "intercept_init": model.linear.bias * settings.fit_intercept}
    resumed = copy.deepcopy(model)  # a failed fit leaves the old model whole
    adopt(resumed, settings)
    return {"resume": resumed}


def adopt(model: Model, settings: Settings) -> None:
    """Let the settings that the caller has changed since the last run take effect."""
    changed = settings.differences(model.asked)
    if fixed := changed.keys() & _FIXED:
        raise InputError(f"{text.listing(sorted(fixed))} cannot change once training has begun. Start a new fit.")
    vector_count(settings, len(model.classes), model.width)
    if changed.get("margin") == "auto":
        raise InputError("margin cannot change to 'auto' once training has begun. Start a new fit.")
    if "alpha" in changed and model.settings.penalty and not (model.settings.alpha and settings.alpha):
        raise InputError("alpha cannot change to or from 0 once training has begun. Start a new fit.")
    model.margin = float(changed.get("margin", model.margin))
    model.asked, model.settings = settings, replace(model.settings, **changed)
    model.trace = model.trace if settings.trace else None
    vars(model).pop("rule", None)
    model.changed()


def check_instalments(settings: Settings) -> None:
    if settings.early_stopping or settings.tol is not None:
        raise InputError("early_stopping and tol cannot work with partial_fit, which makes one pass per call.")
    if isinstance(settings.class_weight, str):
        raise InputError(
            "class_weight='balanced' cannot work with partial_fit, which sees part of the data. Pass a dict."
        )


def partial_fit(
    model: Model | None, settings: Settings, X: Matrix, y: np.ndarray, classes: Any, sample_weight: Any
) -> Model:
    if classes is not None:
        classes = find_classes(np.ravel(classes))[0]
        if model is not None and model.classes_fixed and not np.array_equal(classes, model.classes):
            raise InputError(
                f"classes={text.listing(classes)} differs from the first call's {text.listing(model.classes)}."
            )
    known = model.classes if model is not None else classes if classes is not None else find_classes(y)[0]
    labels = _numbers(known, y) if classes is None or np.array_equal(classes, known) else None
    if labels is None:
        fixed = known if model is not None and model.classes_fixed else classes
        known = _union(known, find_classes(y)[0] if classes is None else classes)
        if fixed is not None and (new := sorted(set(y.tolist() + known.tolist()) - set(fixed.tolist()), key=str)):
            raise InputError(f"The class {text.listing(new)} is not among classes={text.listing(fixed)}.")
        labels = np.searchsorted(known, y).astype(np.int16)
    samples = Samples.of(X, labels, importance_of(known, labels, settings.class_weight, sample_weight))

    if model is None:
        if settings.zero != "mistake":  # otherwise the rule is symmetric, and the second class can wait
            require_two_classes(known)
        if not len(samples.active):
            raise InputError("Every row's weight is zero, so there is nothing to start from.")
        model = start_on(settings, known, samples)
    elif known is not model.classes:
        model = _with_classes(model, known)
    # A batch is checked before it can change the model. The loop itself does that for a single dense row.
    run = open_run(model, samples, check_first=len(y) > 1 or model.pocket is not None)
    if len(samples.active):
        limit = run.tally["updates"] + settings.max_updates if settings.max_updates else ENDLESS
        clean = run.advance(run.tally["passes"] + 1, limit)
        model.status = "converged" if clean else "limit"
        model.message = "The last batch needed no update." if clean else "The last batch still needed updates."
        close_run(run, samples)
    model.classes_fixed |= classes is not None
    return model


def _numbers(classes: np.ndarray, y: np.ndarray) -> np.ndarray | None:
    """Each label's class number, or None if one is new."""
    try:
        if len(y) == 1:
            return np.array([classes.tolist().index(y[0])], np.int16)
        numbers = classes.searchsorted(y)
    except (TypeError, ValueError):
        return None
    return numbers.astype(np.int16) if (classes.take(numbers, mode="clip") == y).all() else None


def _union(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    if isinstance(old[0], str) != isinstance(new[0], str):
        raise InputError(
            f"Labels such as {new.tolist()[0]!r} cannot join the classes {old.tolist()}: text and numbers mix."
        )
    return find_classes(np.concatenate([old, new]))[0]


def _with_classes(model: Model, classes: np.ndarray) -> Model:
    """The same model with weights of zero for the new classes."""
    place = np.searchsorted(classes, model.classes)
    vectors = vector_count(model.settings, len(classes), model.width)
    if len(place) == 1:  # a lone class was trained as the negative one of two
        place = np.array([place[0], 0 if place[0] else 1])

    def spread(values: np.ndarray) -> np.ndarray:
        if not len(values):
            return values
        wider = np.zeros((len(classes), *values.shape[1:]))
        wider[place] = np.concatenate([-values, values]) if len(values) == 1 else values
        return wider[-vectors:] + 0.0

    def renumbered(log: np.ndarray) -> np.ndarray:
        log = log.copy()
        log["own"], log["rival"] = place[log["own"]], place[log["rival"]]
        return log

    live, lag = (Plane(*map(spread, plane)) for plane in model.state[:2])
    model = replace(model, classes=classes, state=State(live, lag, spread(model.state.shrunk), model.state.tally))
    if model.pocket is not None:
        model.pocket = spread(model.pocket)
    if support := model.support:
        model.support = replace(support, labels=place[support.labels].astype(np.int16), last_batch="")
    if ballot := model.ballot:
        logs = list(map(renumbered, ballot.logs))
        model.ballot = replace(ballot, weights=spread(ballot.weights), bias=spread(ballot.bias), logs=logs)
    if (trace := model.trace) is not None:
        batches = [replace(batch, labels=place[batch.labels].astype(np.int16)) for batch in trace.batches]
        logs_by_batch = [(number, renumbered(log)) for number, log in trace.logs]
        model.trace = replace(trace, start=spread(trace.start), batches=batches, logs=logs_by_batch)
    return model
