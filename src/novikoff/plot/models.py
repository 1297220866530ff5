"""Whatever can be drawn as a boundary: our own models, a pair (w, b), or any scikit-learn classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Floats, Labels, Matrix, dense
from novikoff.base.errors import InputError
from novikoff.linear.curves import Curves
from novikoff.linear.predictors import Linear, Predictor
from novikoff.linear.samples import as_matrix
from novikoff.loops.state import NO_CLASS
from novikoff.training.model import Model


@dataclass
class Drawable:
    name: str
    predictor: Predictor
    classes: Labels
    X: Matrix  # as the predictor takes it
    feature_names: list[str] | None = None
    core: Model | None = None  # if it is ours


def drawable(model: Any, X: Any, y: Labels) -> Drawable:
    if isinstance(model, Model):
        return _ours(model, as_matrix(X))
    if hasattr(type(model), "model_"):
        return _ours(model.model_, model.features(X))
    rows = as_matrix(X)
    names = [str(name) for name in X.columns] if hasattr(X, "columns") else None
    if isinstance(model, tuple) and len(model) == 2:
        return Drawable("The given plane", _plane(*model, rows.shape[1]), _classes_for(model[1], y), rows, names)
    if not hasattr(model, "classes_"):
        raise InputError(f"A boundary needs a fitted classifier or a pair (w, b), not this {type(model).__name__}.")
    name = type(model[-1] if hasattr(model, "steps") else model).__name__
    is_one_against_one = hasattr(model, "support_") and len(model.classes_) > 2
    if hasattr(model, "coef_") and hasattr(model, "intercept_") and not is_one_against_one:
        plane = _plane(dense(model.coef_), model.intercept_, rows.shape[1])
        return Drawable(name, plane, model.classes_, rows, names)
    return Drawable(name, _Foreign(model, X), model.classes_, rows, names)


def _ours(core: Model, X: Matrix) -> Drawable:
    settings = core.settings
    name = f"{settings.algorithm.capitalize()} perceptron"
    if settings.kernel in ("rbf", "poly"):
        name += f", {settings.kernel} kernel"
    if core.goes_by_probability:
        name += ", with b moved to its decision"
    if isinstance(core.predictor, Curves):  # a row needs a place, so a gap is drawn at the mean
        means = core.predictor.basis.knots.means
        X = X.copy()
        values, features = (X, np.arange(X.shape[1])) if isinstance(X, np.ndarray) else (X.data, X.indices)
        np.copyto(values, means[features], where=np.isnan(values))
    names = core.names_of(np.arange(core.width)) if core.inputs.has_names and core.width <= 3 else None
    return Drawable(name, core.as_it_decides, core.classes, X, names, core)


def _plane(w: Any, b: Any, width: int) -> Linear:
    weights = np.array(w, np.float64, ndmin=2)
    if weights.shape[1] != width or np.size(b) not in (1, len(weights)):
        raise InputError(f"w has the shape {np.shape(w)}, but X has {text.count(width, 'column')}.")
    return Linear(weights, np.zeros(len(weights)) + np.ravel(b))


def _classes_for(bias: Any, y: Labels) -> Labels:
    """The later of two labels is on the positive side."""
    classes = np.unique(y)
    if len(classes) == 1 and classes[0] in (-1, 1):
        return np.array([-1, 1])
    if len(classes) != max(np.size(bias), 2):
        raise InputError(f"(w, b) is for {max(np.size(bias), 2)} classes, but y has {len(classes)}.")
    return classes


class _Foreign(Predictor):
    class_at_zero = NO_CLASS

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

    @property
    def terms(self) -> int:
        return 1000  # unknown, so its regions get a coarser grid
