"""The rows by class, and a model's boundary among them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Flags, Integers
from novikoff.base.errors import InputError
from novikoff.linear.labels import as_labels
from novikoff.linear.matrices import check_finite
from novikoff.linear.products import row_keys
from novikoff.model.scorers.linear import Linear
from novikoff.plot.geometry import unit
from novikoff.plot.models import Drawable, drawable
from novikoff.plot.placing import is_plane
from novikoff.plot.scene import Scene
from novikoff.plot.style import ALERT, GREY, Drawing, caption, plain_text
from novikoff.training.trained import Trained


def boundary(
    model: Any,
    X: Any,
    y: Any,
    ax: Any = None,
    *,
    held_out: Any = None,
    feature_names: list[str] | None = None,
    label: str | None = None,
) -> Drawing:
    """Draw the rows and the boundary, with w, the errors, support rows and the margin band marked.

    `model` is one of novikoff's, a pair (w, b), or a fitted scikit-learn classifier or pipeline. To compare
    several, give a list or a dict of them by name, or draw each on the same `ax` with a `label`.

    One to three features are drawn as they are. Past that, each row's signed distance from the boundary is
    drawn against the main remaining direction. `held_out` gives the rows that training did not see, as a mask
    or as row numbers.
    """
    named = list(model.items()) if isinstance(model, Mapping) else [(label, model)]
    if isinstance(model, list):
        named = [(None, each) for each in model]
    if not named:
        raise InputError("There is no model to draw.")
    y = as_labels(y)
    models = [(name, drawable(each, X, y)) for name, each in named]
    first_name, first = models[0]
    check_finite(first.X)
    labels, classes = class_numbers(first.classes, as_labels(y, first.X.shape[0]))
    names = feature_names or first.feature_names
    with plain_text([*classes, *(names or ()), *(name for name, _ in named)]):
        scene = Scene.on(ax, first.X, labels)
        if scene is None:
            scene = Scene(ax, first.X, labels, classes, names, first.scorer)
            scene.look_along(first.scorer)
            scene.model_name = caption(first_name or first.name)
            if len(models) == 1:
                _draw_alone(scene, first, labels, held_out, first_name)
                return Drawing([scene.ax], scene.artists)
        for name, each in models:
            scene.compare_with(each.scorer, caption(name or each.name))
        scene.finish("")
    return Drawing([scene.ax], scene.artists)


def _draw_alone(scene: Scene, model: Drawable, labels: Integers, held_out: Any, name: str | None) -> None:
    scorer = model.scorer
    trained = model.trained
    unseen = np.zeros(len(labels), bool)
    if held_out is not None and len(held_out):
        unseen[np.asarray(held_out)] = True
    scene.draw_boundary(scorer, label=caption(name or "boundary"))
    if isinstance(scorer, Linear):
        wrong = scorer.classify(model.X) != labels
        drawn_wrong = wrong[scene.rows]
    else:  # kernels and votes are slow on many rows, so they are judged on those drawn
        wrong = scorer.classify(scene.X) != scene.labels
        drawn_wrong = wrong
    if isinstance(scorer, Linear) and is_plane(scorer):
        scene.draw_weights(Linear.of(model.sign * scorer.table))
        _draw_margin(scene, model, scorer, labels, ~unseen)
    scene.mark("held out", unseen[scene.rows], "held out", "s", GREY, 1.45)
    if trained is not None and trained.learner.support is not None and trained.settings.kernel != "precomputed":
        scene.mark("support", _among_support(scene, trained), "support row", "o", grow=2.1)
    scene.mark("errors", drawn_wrong, "error", "x", ALERT, 1.4)
    scene.finish(_title(model, int(wrong.sum()), len(wrong)))


def class_numbers(classes: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's class number, and the classes. Labels that the model does not know follow its own classes."""
    found, inverse = np.unique(y, return_inverse=True)
    known = {name: number for number, name in enumerate(classes.tolist())}
    if not known.keys() & found.tolist():
        raise InputError(f"y has labels such as {text.listing(found, 3)}; the classes are {text.listing(classes)}.")
    numbers = np.array([known.setdefault(name, len(known)) for name in found.tolist()])
    return numbers[inverse], np.array(list(known), dtype=object)


def _draw_margin(scene: Scene, model: Drawable, linear: Linear, labels: Integers, is_trained: Flags) -> None:
    """Draw the empty band around a separator, or else the band within which the rule updates."""
    leads = np.where(labels == 1, 1, -1) * linear.scores(model.X)[:, 0]
    nearest = leads[is_trained].min() if is_trained.any() else 0
    length = unit(linear.weights[0]) @ linear.weights[0]
    update_margin = (
        model.trained.learner.rule.margin if model.trained and not model.trained.decision.goes_by_probability else 0.0
    )
    if nearest > 0 and length:
        scene.draw_band(linear, nearest, f"margin {text.number(nearest / length, 3)}")
    elif update_margin and (leads > update_margin).mean() > 0.1:  # or it would only grey the whole picture
        scene.draw_band(linear, update_margin, "update margin")


def _among_support(scene: Scene, trained: Trained) -> Flags:
    """For each row, whether it is a support row. Rows are matched by value, as X need not be the training set."""
    assert trained.learner.support is not None
    if not len(trained.learner.support.index):
        return np.zeros(len(scene.rows), bool)
    return np.isin(row_keys(scene.X), row_keys(trained.learner.support.rows))


def _title(model: Drawable, errors: int, rows: int) -> str:
    title = f"{model.name}: {text.count(errors, 'error') if errors else 'no error'} in {text.count(rows, 'row')}"
    linear = model.scorer
    if isinstance(linear, Linear) and is_plane(linear) and model.X.shape[1] <= 3:
        size = np.abs(linear.table).max()
        plane = model.sign * linear.table[0]
        title += f"\nw = {text.vector(plane[:-1], 4, beside=size)}, b = {text.number(plane[-1], 4, size)}"
    return title
