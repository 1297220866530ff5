"""A whole fit, and who decides when it stops: the caller's rule, or else a fixed budget of work."""

from dataclasses import replace
from typing import Any

import numpy as np

from novikoff import text
from novikoff.data import Samples, deal_by_class
from novikoff.errors import InputError
from novikoff.model import Model
from novikoff.settings import Settings
from novikoff.training import verdict
from novikoff.training.recording import AnyRun, close_run, open_run
from novikoff.training.run import ENDLESS, Progress
from novikoff.training.start import set_start, start_on

# Work is counted in cells visited, never in seconds, so a result does not depend on the machine.
TEXTBOOK_WORK = 10**9
_PROBE_WORK = 2 * 10**6
_PROBE_PASSES = 250
_MOST_PASSES = 10**6
_PLATEAU_PASSES = 1000
UNDECIDED_PATIENCE = 30  # max_iter=None gives a run with no proof either way this many budgets


def averaging_passes(rows: int) -> int:
    return int(np.clip(round(500_000 / rows), 3, 20))


def fit(
    settings: Settings,
    samples: Samples,
    classes: np.ndarray,
    *,
    coef_init: Any = None,
    intercept_init: Any = None,
    order: Any = None,
    resume: Model | None = None,
    progress: Progress | None = None,
) -> Model:
    """Train a new model, or go on with `resume`."""
    model = resume or start_on(settings, classes, samples)
    if coef_init is not None or intercept_init is not None:
        set_start(model, coef_init, intercept_init)
    model.proof = None
    if order is not None:
        _follow_script(model, samples, order)
        return model

    samples, held_out = _hold_out(model, samples)
    ran = model.settings
    # The check for NaN rides on the first pass, if that is sure to come first and to visit every row.
    unsure = ran.max_updates or ran.pick == "random" or ran.algorithm == "pocket" or len(samples.importance)
    run = open_run(model, samples, None, progress, bool(unsure or len(held_out)))
    if ran.has_stopping_rule:
        _obey_rule(run, samples, held_out)
        if model.status == "converged" and (ran.averages or model.ballot):
            close_run(run, samples)
            if ran.max_iter is None:
                credit_clean_passes(model, samples)
            elif not _right_on_all(model, samples):
                model.message += " The last weights are right on every row, but those before them still outweigh them."
    elif ran.averages or ran.algorithm == "voted":
        _average(run, samples)
    elif not _within_budget(run, samples) and ran.algorithm != "pocket":
        return stand_in(fit(fallback_settings(ran), samples, model.classes, progress=progress), model)
    close_run(run, samples)
    _ = model.predictor  # refuses weights that overflowed in the last update
    return model


def conclude(model: Model, converged: bool, limit: str) -> None:
    model.status = "converged" if converged else "limit"
    work = f"{text.count(model.count('updates'), 'update')} in {text.count(model.count('passes'), 'pass')}"
    model.message = f"Converged after {work}." if converged else f"Stopped {limit}, after {work}, without converging."


def _follow_script(model: Model, samples: Samples, order: Any) -> None:
    settings, visits = model.settings, np.asarray(order)
    if settings.max_iter != "auto" or settings.plateaus:
        raise InputError("order cannot work with max_iter, tol or early_stopping: it is a single scripted pass.")
    if settings.algorithm in ("classic", "dual") and (settings.shuffle or settings.pick == "random"):
        raise InputError("order cannot work with shuffle or pick='random': each chooses the rows.")
    count = len(samples.labels)
    if visits.ndim != 1 or visits.dtype.kind not in "iu" or not ((visits >= 0) & (visits < count)).all():
        raise InputError(f"order must be a list of row numbers from 0 to {count - 1}.")
    run = open_run(model, samples, visits[np.isin(visits, samples.active)].astype(np.int32))
    run.advance(model.count("passes") + 1, _stop_update(model))
    close_run(run, samples)
    conclude(model, verdict.makes_no_mistake(model, samples), "at the end of the given order")


def _stop_update(model: Model) -> int:
    limit = model.settings.max_updates
    return ENDLESS if limit is None else model.count("updates") + limit


def _hold_out(model: Model, samples: Samples) -> tuple[Samples, np.ndarray]:
    """For early stopping, set a stratified share of the rows aside."""
    if not model.settings.early_stopping:
        return samples, samples.active[:0]
    dealt = samples.active[deal_by_class(samples.labels[samples.active], model.seed)]
    chosen = np.diff(np.floor(np.arange(len(dealt) + 1) * model.settings.validation_fraction + 0.5)) > 0
    if chosen.all() or not chosen.any():
        raise InputError(f"early_stopping needs more than {len(dealt)} rows to set validation_fraction aside.")
    return replace(samples, active=np.sort(dealt[~chosen])), np.sort(dealt[chosen])


def _obey_rule(run: AnyRun, samples: Samples, held_out: np.ndarray) -> None:
    model, settings = run.model, run.model.settings
    first, stop_update = model.count("passes"), _stop_update(model)
    passes = settings.max_iter
    if settings.plateaus and passes in ("auto", None):
        passes = _PLATEAU_PASSES
    elif passes is None:
        if _probe(run, samples, stop_update):
            return conclude(model, True, "")
        if model.count("updates") < stop_update:
            model.proof = verdict.decide(model, samples, verdict.PATIENT_WORK)
            if model.proof.separable is False:
                return verdict.explain(model, samples)
            if model.proof.separable is None and settings.max_updates is None:
                patience = UNDECIDED_PATIENCE * max(_passes_within(run, TEXTBOOK_WORK), 10)
                converged = run.advance(first + patience)
                return conclude(model, True, "") if converged else verdict.explain(model, samples)
    stops = ENDLESS if passes in ("auto", None) else first + passes, stop_update
    ended = _until_plateau(run, samples, held_out, *stops) if settings.plateaus else run.advance(*stops)
    return None if ended is None else conclude(model, ended, limit_met(model, stop_update, passes))


def limit_met(model: Model, stop_update: int, passes: Any) -> str:
    by_updates = model.count("updates") >= stop_update
    return f"at max_updates={model.settings.max_updates}" if by_updates else f"at max_iter={passes}"


def _until_plateau(
    run: AnyRun, samples: Samples, held_out: np.ndarray, stop_pass: int, stop_update: int
) -> bool | None:
    """Whether the run converged, or None if it stopped early."""
    model, settings = run.model, run.model.settings
    X, labels = samples.X[held_out], samples.labels[held_out]
    weights = samples.importance[held_out] if len(samples.importance) else None
    best, stale = np.inf, 0
    while model.count("passes") < stop_pass and model.count("updates") < stop_update:
        if run.advance(model.count("passes") + 1, stop_update):
            return True
        if len(held_out):
            close_run(run, samples)
            badness = np.average(model.predictor.classify(X) != labels, weights=weights)
        else:
            badness = model.history["loss"][-1] / len(samples.active)
        stale = 0 if badness < best - (settings.tol or 0.0) else stale + 1
        best = min(best, badness)
        if stale >= settings.n_iter_no_change:
            watched = "validation error" if len(held_out) else "loss"
            conclude(model, False, f"early, as the {watched} had not improved for {text.count(stale, 'pass')}")
            model.status = "early_stop"
            return None
    return False


def _passes_within(run: AnyRun, work: float) -> int:
    return int(min(work / run.pass_work, _MOST_PASSES))


def _probe(run: AnyRun, samples: Samples, stop_update: int = ENDLESS) -> bool:
    """Try the rule for about as long as a proof would take: easy data needs no proof."""
    passes = min(_passes_within(run, _PROBE_WORK), _PROBE_PASSES)
    passes = max(passes, _passes_within(run, min(verdict.expected_work(run.model, samples), TEXTBOOK_WORK)))
    return run.advance(run.model.count("passes") + passes, stop_update)


def _within_budget(run: AnyRun, samples: Samples) -> bool:
    """Run the textbook's rule until it converges, cannot converge, or has had its budget."""
    model, first = run.model, run.model.count("passes")
    if model.settings.algorithm == "pocket":  # each update costs a count of the errors
        converged = run.advance(ENDLESS, model.count("updates") + int(np.clip(2e8 / run.pass_work, 1000, 20_000)))
    else:
        converged = _probe(run, samples)
    if not converged:
        model.proof = verdict.decide(model, samples, max(TEXTBOOK_WORK, 10 * run.pass_work))
    if not converged and model.proof.separable is not False and model.settings.algorithm != "pocket":
        converged = run.advance(first + max(_passes_within(run, TEXTBOOK_WORK), 2))
        while not converged and updates_dwindle(model):
            converged = run.advance(model.count("passes") + 1)
    if converged:
        conclude(model, True, "")
    else:
        verdict.explain(model, samples)
    return converged


def updates_dwindle(model: Model) -> bool:
    """Large data has few passes in its budget, so a run may go on while this holds."""
    return bool(model.history["updates"][-1] < 0.9 * model.history["updates"][-2])


def _average(run: AnyRun, samples: Samples) -> None:
    model, passes = run.model, averaging_passes(len(samples.active))
    if model.support is not None:
        passes = min(passes, max(_passes_within(run, TEXTBOOK_WORK), 5))
    converged = run.advance(model.count("passes") + passes)
    conclude(model, converged, "")
    if converged:
        close_run(run, samples)
        credit_clean_passes(model, samples)
    else:
        model.message = average_message(model)


def average_message(model: Model) -> str:
    return f"Took the {'vote' if model.ballot else 'average'} of {text.count(model.count('passes'), 'pass')}."


def credit_clean_passes(model: Model, samples: Samples) -> int:
    """The last weights are right on every row, but their average may not be yet. Returns the visits.

    More passes would make no update, so they are simply credited to the clock.
    """
    for _ in range(0 if model.settings.penalty else 40):
        if _right_on_all(model, samples):
            break
        model.state.tally["visits"] *= 2
        model.changed()
    return model.count("visits")


def _right_on_all(model: Model, samples: Samples) -> bool:
    return bool((model.predictor.classify(samples.X) == samples.labels)[samples.active].all())


def fallback_settings(asked: Settings) -> Settings:
    linear = asked.kernel == "linear"
    changes: Any = {"average": True} if asked.algorithm == "dual" else {"algorithm": "averaged"}
    margin = "auto" if linear else asked.margin
    return replace(asked, **changes, shuffle=True, pick="next", standardize=asked.standardize or linear, margin=margin)


def stand_in(model: Model, tried: Model) -> Model:
    model.asked, model.status, model.proof = tried.settings, tried.status, tried.proof
    model.message = f"{tried.message} This model is the averaged perceptron's."
    return model
