"""Whatever can be drawn as a boundary: our own models, a pair (w, b), or any scikit-learn classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Floats, Labels, Matrix, dense
from novikoff.base.errors import InputError
from novikoff.linear.labels import positive_among, sign_for
from novikoff.linear.matrices import as_matrix
from novikoff.model.model import Model, model_of
from novikoff.model.scorers.base import Scorer
from novikoff.model.scorers.linear import Linear
from novikoff.plot.style import training_behind
from novikoff.training.trained import Trained


@dataclass
class Drawable:
    name: str
    scorer: Scorer
    classes: Labels
    X: Matrix  # as the predictor takes it
    feature_names: list[str] | None = None
    trained: Trained | None = None  # if it is ours, and came with its training
    sign: int = 1  # by which w and b are multiplied where they are shown, so that the positive class is y = +1


def drawable(model: Any, X: Any, y: Labels) -> Drawable:
    if isinstance(model, Trained | Model) or hasattr(type(model), "model_"):
        return _ours(model_of(model), X, training_behind(model))
    rows = as_matrix(X)
    names = [str(name) for name in X.columns] if hasattr(X, "columns") else None
    if isinstance(model, tuple) and len(model) == 2:
        classes = _classes_for(model[1], y)
        sign = sign_for(positive_among(classes, None))
        plane = Linear.of(sign * _plane(*model, rows.shape[1]).table)
        return Drawable("The given plane", plane, classes, rows, names, sign=sign)
    if not hasattr(model, "classes_"):
        raise InputError(f"A boundary needs a fitted classifier or a pair (w, b), not this {type(model).__name__}.")
    name = type(model[-1] if hasattr(model, "steps") else model).__name__
    is_one_against_one = hasattr(model, "support_") and len(model.classes_) > 2
    if hasattr(model, "coef_") and hasattr(model, "intercept_") and not is_one_against_one:
        plane = _plane(dense(model.coef_), model.intercept_, rows.shape[1])
        return Drawable(name, plane, model.classes_, rows, names)
    return Drawable(name, _Foreign(model, X), model.classes_, rows, names)


def _ours(model: Model, X: Any, trained: Trained | None) -> Drawable:
    columns = model.columns
    if columns.kind != "table":
        raise InputError(f"A boundary needs a model of a table, and this one is {model.algorithm}.")
    name = f"{model.algorithm.capitalize()} perceptron"
    if trained is not None and trained.settings.kernel in ("rbf", "poly"):
        name += f", {trained.settings.kernel} kernel"
    if model.decision.goes_by_probability:
        name += ", with b moved to its decision"
    X = model.scorer.without_gaps(columns.for_the_scorer(model.features_of(X)))  # as each row needs a place
    names = columns.scored_names(np.arange(X.shape[1])) if columns.has_names and X.shape[1] <= 3 else None
    sign = sign_for(model.decision.positive)
    return Drawable(name, model.decision.boundary_of(model.scorer), model.classes, X, names, trained, sign)


def _plane(w: Any, b: Any, width: int) -> Linear:
    weights = np.array(w, np.float64, ndmin=2)
    if weights.shape[1] != width or np.size(b) not in (1, len(weights)):
        raise InputError(f"w has the shape {np.shape(w)}, but X has {text.count(width, 'column')}.")
    return Linear(weights, np.zeros(len(weights)) + np.ravel(b))


def _classes_for(bias: Any, y: Labels) -> Labels:
    """The classes that a plane with this bias decides among."""
    classes = np.unique(y)
    if len(classes) == 1 and classes[0] in (-1, 1):
        return np.array([-1, 1])
    if len(classes) != max(np.size(bias), 2):
        raise InputError(f"(w, b) is for {max(np.size(bias), 2)} classes, but y has {len(classes)}.")
    return classes


class _Foreign(Scorer):
    cost = 1000  # unknown, so its regions get a coarser grid

    def __init__(self, model: Any, X: Any) -> None:
        self._model = model
        self._frame = X if hasattr(X, "columns") else None

    def scores(self, X: Matrix) -> Floats:
        model = self._model
        rows = X if self._frame is None else type(self._frame)(dict(zip(self._frame.columns, dense(X).T, strict=True)))
        if hasattr(model, "decision_function"):
            return model.decision_function(rows).reshape(X.shape[0], -1)
        if hasattr(model, "predict_proba"):
            shares = model.predict_proba(rows)
        else:
            shares = (model.predict(rows)[:, None] == model.classes_).astype(np.float64)
        return np.diff(shares) if shares.shape[1] == 2 else shares
