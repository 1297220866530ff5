"""What each column of an additive model adds to the score, over the values that it took in training."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from novikoff.base.arrays import Floats
from novikoff.base.errors import InputError
from novikoff.linear.curves import Curves
from novikoff.loops.curves import GAP, NO_CURVE
from novikoff.tables.encoding.columns import Category, Words
from novikoff.training.model import Model

MISSING = "(missing)"


class Effect(NamedTuple):
    """`parts` has a row for each weight vector, and a column for each knot and then for each name."""

    column: str
    knots: Floats
    names: list[str]  # of categories, words, or the gap
    parts: Floats  # beside an average row's
    shares: Floats  # of the training rows
    size: float  # the standard deviation of its part of the score


def effects_of(model: Model) -> list[Effect]:
    """The strongest first."""
    curves = model.predictor
    if not isinstance(curves, Curves):
        raise InputError("Curves need an additive model: AdditivePerceptron, or --algorithm additive.")
    return sorted(_effects(model, curves), key=lambda effect: -effect.size)


def _effects(model: Model, curves: Curves) -> Iterator[Effect]:
    basis = curves.basis
    weights = curves.linear.weights
    if len(weights) > 1:  # only the differences between the classes count
        weights = weights - weights.mean(axis=0)
    is_done = np.zeros(model.width, bool)
    encoding = model.inputs.encoding
    for column, start in zip(encoding.columns, encoding.starts, strict=False) if encoding else ():
        features = np.arange(start, start + column.width)
        slots = basis.starts[features]
        if isinstance(column, Category):
            names = [category or MISSING for category in column.categories]
            yield _centred(column.name, np.zeros(0), names, weights[:, slots], basis.average_row[slots])
        elif isinstance(column, Words):
            words = slots[: len(column.words)]
            shares = column.rows_with[: len(words)] / column.rows
            parts = weights[:, words] * basis.average_row[words] / np.maximum(shares, 1e-12)
            yield Effect(column.name, np.zeros(0), column.words, parts, shares, _size(parts, shares))
        is_done[features] = isinstance(column, Category | Words)
    features = np.flatnonzero(~is_done)
    for feature, name in zip(features.tolist(), model.names_of(features), strict=True):
        yield _of_a_number(name, curves, weights, feature)


def _of_a_number(name: str, curves: Curves, weights: Floats, feature: int) -> Effect:
    basis = curves.basis
    knots = basis.knots
    curve = knots.curve_of[feature]
    if curve == NO_CURVE:
        ends = np.nan_to_num([knots.lows[feature], knots.highs[feature]], posinf=1.0, neginf=0.0)
        way = (knots.means[feature] - ends[0]) / (ends[1] - ends[0])
        return _centred(name, ends, [], weights[:, [basis.starts[feature]]] * ends, np.array([1 - way, way]))
    is_knot = np.isfinite(basis.places[curve])
    is_shown = is_knot.copy()
    is_shown[GAP] = basis.shares[curve, GAP] > 0
    parts = weights[:, basis.slots_of_curves[curve][is_shown]]
    names = [MISSING] if is_shown[GAP] else []
    return _centred(name, basis.places[curve][is_knot], names, parts, basis.shares[curve][is_shown])


def _centred(column: str, knots: Floats, names: list[str], parts: Floats, shares: Floats) -> Effect:
    parts = parts - (parts @ shares)[:, None]
    return Effect(column, knots, names, parts, shares, _size(parts, shares))


def _size(parts: Floats, shares: Floats) -> float:
    return float(np.sqrt((parts**2 @ shares).mean()))
