"""The rows by class, and the model's boundary among them."""

from typing import Any

import numpy as np

from novikoff import text
from novikoff.arrays import Matrix
from novikoff.data import as_matrix, check_finite
from novikoff.errors import InputError
from novikoff.labels import as_labels
from novikoff.model import Model
from novikoff.plot.geometry import unit
from novikoff.plot.scene import Scene, is_plane
from novikoff.plot.style import ALERT, GREY, Drawing, core_of, plain_text
from novikoff.predictors import Linear
from novikoff.products import row_keys


def boundary(
    model: Any, X: Any, y: Any, ax: Any = None, *, held_out: Any = None, feature_names: list[str] | None = None
) -> Drawing:
    """Draw the rows and the boundary, with errors, support rows and the margin band marked.

    One to three features are drawn as they are. Past that, each row's signed distance from the boundary is
    drawn against the main remaining direction. `held_out` gives the rows that training did not see, as a mask
    or as row numbers.
    """
    core = core_of(model)
    X = as_matrix(X) if model is core else model.features(X)
    check_finite(X)
    labels, classes = class_numbers(core.classes, as_labels(y, X.shape[0]))
    unseen = np.zeros(len(labels), bool)
    unseen[[] if held_out is None else np.asarray(held_out)] = True
    predictor = core.linear if core.learner.is_linear else core.predictor
    with plain_text():
        scene = Scene(ax, X, labels, classes, feature_names or names_of(core), predictor)
        scene.draw_boundary(predictor)
        scene.look_along(predictor)
        # Kernels and votes are slow on many rows, so they are judged on those drawn.
        wrong = (
            predictor.classify(X) != labels if core.learner.is_linear else predictor.classify(scene.X) != scene.labels
        )
        if isinstance(predictor, Linear) and is_plane(predictor):
            _draw_margin(scene, predictor, X, labels, ~unseen, core)
        scene.mark("held out", unseen[scene.rows], "held out", "s", GREY, 1.45)
        if core.learner.support is not None and core.settings.kernel != "precomputed":
            scene.mark("support", _among(scene, core), "support row", "o", grow=2.1)
        scene.mark("errors", wrong[scene.rows] if core.learner.is_linear else wrong, "error", "x", ALERT, 1.4)
        scene.finish(_title(core, int(wrong.sum()), len(wrong)))
    return Drawing([scene.ax], scene.artists)


def class_numbers(classes: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Labels that the model does not know follow its own classes."""
    found, inverse = np.unique(y, return_inverse=True)
    known = {name: number for number, name in enumerate(classes.tolist())}
    if not known.keys() & found.tolist():
        raise InputError(f"y has labels such as {text.listing(found, 3)}; the classes are {text.listing(classes)}.")
    numbers = np.array([known.setdefault(name, len(known)) for name in found.tolist()])
    return numbers[inverse], np.array(list(known), dtype=object)


def names_of(core: Model) -> list[str] | None:
    if core.width <= 3 and core.inputs.encoding is not None and core.inputs.encoding.has_header:
        return core.inputs.encoding.feature_names()
    return core.inputs.feature_names and core.inputs.feature_names[:3]


def _draw_margin(scene: Scene, linear: Linear, X: Matrix, labels: np.ndarray, trained: np.ndarray, core: Model) -> None:
    """The empty band around a separator, or else the band within which the rule updates."""
    leads = np.where(labels == 1, 1, -1) * linear.scores(X)[:, 0]
    nearest = leads[trained].min() if trained.any() else 0
    if nearest > 0 and (length := unit(linear.weights[0]) @ linear.weights[0]):
        scene.draw_band(linear, nearest, f"margin {text.number(nearest / length, 3)}")
    elif (
        core.learner.rule.margin and (leads > core.learner.rule.margin).mean() > 0.1
    ):  # or it would only grey the whole picture
        scene.draw_band(linear, core.learner.rule.margin, "update margin")


def _among(scene: Scene, core: Model) -> np.ndarray:
    """Support rows are known by their values, as X need not be the training set."""
    assert core.learner.support is not None
    if not len(core.learner.support.index):
        return np.zeros(len(scene.rows), bool)
    used = core.inputs.used
    return np.isin(row_keys(scene.X if used is None else used.narrow(scene.X)), row_keys(core.learner.support.rows))


def _title(core: Model, errors: int, rows: int) -> str:
    settings = core.settings
    name = f"{settings.algorithm.capitalize()} perceptron"
    if settings.kernel in ("rbf", "poly"):
        name += f", {settings.kernel} kernel"
    title = f"{name}: {text.count(errors, 'error') if errors else 'no error'} in {text.count(rows, 'row')}"
    if core.learner.is_linear and len(core.classes) == 2 and core.width <= 3:
        title += f"\nw = {text.vector(core.linear.weights[0], 4)}, b = {text.number(core.linear.bias[0], 4)}"
    return title
