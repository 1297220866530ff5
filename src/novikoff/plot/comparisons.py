"""The errors of one or more runs after each pass, on the same rows."""

from typing import Any

import numpy as np
from matplotlib import ticker

from novikoff.analysis.learning_curves import held_out_errors
from novikoff.base.errors import InputError
from novikoff.linear.labels import as_labels
from novikoff.linear.samples import Samples, samples_from
from novikoff.plot.style import Drawing, caption, colour, marker, new_axes, plain_text, run_of
from novikoff.training.trained import Trained


def compare_runs(models: Any, X: Any, y: Any, ax: Any, held_out: Any) -> Drawing:
    """Draw each model's error curve, on the held-out rows if there are any, or else on the training rows."""
    if held_out is not None and (not isinstance(held_out, tuple | list) or len(held_out) != 2):
        raise InputError("held_out must be a pair (X, y).")
    by_name = _by_name(models)
    curves = {name: _curve(model, X, y, held_out) for name, model in by_name.items()}
    ax = new_axes(ax)
    drawing = Drawing([ax])
    names = [caption(name) for name in curves]
    with plain_text(names):
        for number, (name, curve) in enumerate(curves.items()):
            style = {"color": colour(number), "linestyle": ("-", "--", "-.", ":")[number % 4], "markersize": 5}
            (drawing.artists[name],) = ax.plot(*curve, marker=marker(number) if len(curve[0]) <= 40 else "", **style)
        rows = "training" if held_out is None else "held-out"
        label = f"error on the {rows} rows"
        if any(
            model.decision.goes_by_probability for model in by_name.values()
        ):  # which are learned after the last pass
            label += "\nby the scores, before any threshold"
        ax.set(xlabel="pass", ylabel=label, ylim=(0, 1.3 * ax.get_ylim()[1]))
        ax.xaxis.set_major_locator(ticker.MaxNLocator(6, integer=True, min_n_ticks=1))
        ax.yaxis.set_major_formatter(ticker.PercentFormatter(1))
        ax.spines[["top", "right"]].set_visible(False)
        ax.legend(drawing.artists.values(), names, frameon=False, fontsize="small")
    return drawing


def _by_name(models: Any) -> dict[str, Trained]:
    if isinstance(models, dict):
        return {str(name): run_of(model) for name, model in models.items()}
    cores = list(map(run_of, models if isinstance(models, list | tuple) else [models]))
    names = [trained.settings.algorithm for trained in cores]
    if len(set(names)) < len(names):
        names = [f"{number}: {name}" for number, name in enumerate(names, 1)]
    return dict(zip(names, cores, strict=True))


def _curve(model: Trained, X: Any, y: Any, held_out: Any) -> tuple[np.ndarray, np.ndarray]:
    samples = _training_rows(model, X, y)
    if held_out is None:
        rows = samples.only_active()
        return held_out_errors(model, samples, rows.X, model.classes[rows.labels])
    features = model.columns.features_of(held_out[0])
    labels = as_labels(held_out[1], features.shape[0])
    if not np.isin(labels, model.classes).any():
        raise InputError("None of the held-out labels is one of the model's classes.")
    return held_out_errors(model, samples, features, labels)


def _training_rows(model: Trained, X: Any, y: Any) -> Samples:
    if model.trace is not None:
        return model.trace.batches[0]
    if X is None:
        raise InputError("The error after each pass needs a model trained with trace=True, or the training X and y.")
    return samples_from(model.columns.features_of(X), y, model.settings.class_weight)[0]
