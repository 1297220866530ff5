"""A model before its first update."""

from typing import Any

import numpy as np

from novikoff.data import MAX_WEIGHTS, Samples
from novikoff.errors import InputError
from novikoff.loops.state import PASS, TALLY, UPDATE, Plane, State
from novikoff.model import Ballot, Model, Support
from novikoff.scaling import UNSCALED, Moments, Scaling
from novikoff.settings import Settings

# margin="auto" is this share of what one update adds to a typical standardised row's own score.
# benchmarks/accuracy.py measures the alternatives.
AUTO_MARGIN = 1.0


def zero_plane(vectors: int, width: int) -> Plane:
    room = np.zeros(vectors * width + 8)
    weights = room[-room.ctypes.data % 64 // 8 :][: vectors * width]  # vector loads are faster on a cache line's edge
    return Plane(weights.reshape(vectors, width), np.zeros(vectors), np.zeros(vectors))


def vector_count(settings: Settings, classes: int, width: int) -> int:
    if classes > 2 and settings.zero != "mistake":
        raise InputError(f"zero={settings.zero!r} needs two classes; with more, a tie is always a mistake.")
    if classes > 2 and classes * width > MAX_WEIGHTS:
        raise InputError(f"{classes:,} classes × {width:,} features is past the limit of {MAX_WEIGHTS:,} weights.")
    return classes if classes > 2 else 1


def needs_moments(settings: Settings) -> bool:
    return settings.standardize or settings.kernel in ("rbf", "poly")


def start_on(settings: Settings, classes: np.ndarray, samples: Samples) -> Model:
    width = samples.X.shape[1]
    moments = Moments(width).add(samples.X, samples.active) if needs_moments(settings) else None
    return start(settings, classes, width, moments)


def start(settings: Settings, classes: np.ndarray, width: int, moments: Moments | None) -> Model:
    vectors, dual = vector_count(settings, len(classes), width), settings.algorithm == "dual"
    stored = 0 if dual else width
    state = State(
        live=zero_plane(vectors, stored),
        lag=zero_plane(vectors * settings.averages, stored),
        shrunk=np.zeros((vectors * (settings.penalty in ("l1", "elasticnet")), stored)),
        tally=np.zeros(1, TALLY),
    )
    state.tally["scale"] = 1.0
    scaling, margin, gamma = _measured(settings, width, moments)
    model = Model(
        settings, settings, classes, width, scaling, state, np.zeros(16, PASS), _seed(settings), margin, gamma
    )
    if dual:
        model.support = Support(np.zeros((0, width)), np.zeros(0, np.int64), np.zeros(0, np.int16), 0, "")
    if settings.algorithm == "pocket":
        model.pocket = np.zeros((vectors, width + 1))
    if settings.algorithm == "voted":
        model.ballot = Ballot(*zero_plane(vectors, width)[:2], [np.zeros((0, width))], [np.zeros(0, UPDATE)])
    return model


def _seed(settings: Settings) -> int:
    source = settings.random_state
    if source is None or isinstance(source, np.random.RandomState):
        return int((source or np.random).randint(2**31 - 1))
    return int(source)


def _measured(settings: Settings, width: int, moments: Moments | None) -> tuple[Scaling, float, float]:
    """The scaling, margin and kernel width that the settings leave to the data."""
    scaling, varying, spread = UNSCALED, 0, 1.0
    if moments is not None:
        mean, variance, _ = moments.summary()
        if settings.standardize:
            scaling = Scaling.standard(moments, settings.fit_intercept, settings.penalty is not None)
            varying = int(np.count_nonzero(variance))
            spread = varying / width
        else:
            scaling = Scaling.near_zero(moments) if settings.kernel == "rbf" else UNSCALED
            spread = variance.mean() + mean.var()
    margin = AUTO_MARGIN * settings.eta0 * varying if settings.margin == "auto" else settings.margin
    gamma = {"scale": 1 / (width * (spread or 1.0)), "auto": 1 / width}.get(settings.gamma, settings.gamma)
    return scaling, float(margin), float(gamma)


def set_start(model: Model, coef: Any, intercept: Any) -> None:
    """Start from the caller's weights."""
    live = model.state.live
    if coef is not None and model.support is not None:
        raise InputError("coef_init cannot work with the dual form, whose weights are a sum of rows.")
    weights = _shaped(coef, live.weights.shape, "coef_init")
    bias = _shaped(intercept, live.bias.shape, "intercept_init")
    if bias.any() and not model.settings.fit_intercept:
        raise InputError("intercept_init cannot work with fit_intercept=False.")
    plane = live._replace(bias=bias) if model.support is not None else model.scaling.from_user(weights, bias)
    live.weights[:], live.bias[:] = plane.weights, plane.bias
    model.textbook_steps &= not (weights.any() or bias.any())
    if model.pocket is not None:
        model.pocket = np.column_stack([weights, bias])
    if model.ballot is not None:
        model.ballot.weights, model.ballot.bias = weights, bias


def _shaped(values: Any, shape: tuple[int, ...], name: str) -> np.ndarray:
    array = np.zeros(shape) if values is None else np.array(values, dtype=np.float64, order="C")
    if np.squeeze(array).shape != np.squeeze(np.empty(shape)).shape or not np.isfinite(array).all():
        raise InputError(f"{name} must be finite numbers of the shape {shape}, not {array.shape}.")
    return array.reshape(shape)
