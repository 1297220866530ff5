"""Opening a run on a model, and keeping what the run logged."""

from typing import Any

import numpy as np

from novikoff.data import Samples
from novikoff.errors import InputError
from novikoff.model import Model
from novikoff.trace import Trace
from novikoff.training.dual import DualRun
from novikoff.training.run import Progress, Run

AnyRun = Run | DualRun


def open_run(
    model: Model, samples: Samples, order: Any = None, progress: Progress | None = None, check_first: bool = True
) -> AnyRun:
    if model.settings.trace and model.trace is None:
        model.trace = _new_trace(model)
    model.textbook_steps &= not len(samples.importance)
    X = model.scaling.apply(samples.X)
    if model.support is not None:
        return DualRun(model, X, samples, order, progress)
    return Run(model, X, samples, order, progress, check_first)


def close_run(run: AnyRun, samples: Samples) -> None:
    model = run.model
    if model.trace is None and model.ballot is None:
        return
    log = run.take_log()
    if model.trace is not None:
        model.trace = model.trace.extend(samples, log)
    if model.ballot is not None and len(log):
        log = log.copy()
        rows, log["row"] = np.unique(log["row"], return_inverse=True)
        model.ballot.rows.append(run.X[rows])
        model.ballot.logs.append(log)
        model.changed()


def _new_trace(model: Model) -> Trace:
    if model.support is not None and model.count("updates"):
        raise InputError("trace cannot start midway through a dual run. Set trace=False to go on.")
    start = model.state.live.bias[:, None].copy()
    if model.settings.kernel == "linear":
        start = model.weights_of(model.final_plane(last=True)).plane
    return Trace(model.kernel, model.support is not None, model.rule.bias_rate, start, [], [])
