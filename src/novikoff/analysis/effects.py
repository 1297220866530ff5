"""What each column of an additive model adds to the score, over the values that it took in training."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Floats
from novikoff.base.errors import InputError
from novikoff.linear.basis import values_of
from novikoff.linear.pairs import CELLS, Pairs
from novikoff.loops.curves import GAP, NO_CURVE
from novikoff.model.cells.calendar import DAY
from novikoff.model.columns.kinds.category import Category
from novikoff.model.columns.kinds.date import CYCLES, Date
from novikoff.model.columns.kinds.words import Words
from novikoff.model.model import Model
from novikoff.model.scorers.curves import Curves

_MISSING = "(missing)"
_HOURS = np.arange(24.0)
_DAYS = np.arange(1.0, 8)
_MONTHS = np.arange(1.0, 13)
_POINTS_OF = {  # each cycle's unit, and some places in it with their seconds since Thursday 1 January 1970
    "day": ("hour", _HOURS, 3600 * _HOURS),
    "week": ("weekday (1 is Monday)", _DAYS, DAY * (_DAYS + 3)),
    "year": ("month", _MONTHS, 365.25 / 12 * DAY * (_MONTHS - 0.5)),
}


class Effect(NamedTuple):
    """`parts` has a row for each weight vector, and a column for each knot and then for each name."""

    column: str
    knots: Floats
    names: list[str]  # of categories, words, or the gap
    parts: Floats  # beside an average row's
    shares: Floats  # of the training rows
    size: float  # the standard deviation of its part of the score
    part_of: str = ""  # the user's column, if that has several effects, as a date has
    sides: tuple[tuple[str, list[str]], ...] = ()  # of a pair's table, which `parts` holds: each one's column and slots


def effects_of(model: Model) -> list[Effect]:
    """The strongest first."""
    curves = model.scorer
    if not isinstance(curves, Curves):
        raise InputError("Curves need an additive model: AdditivePerceptron, or --algorithm additive.")
    return sorted(_effects(model, curves), key=lambda effect: -effect.size)


def _effects(model: Model, curves: Curves) -> Iterator[Effect]:
    basis = curves.basis
    weights, _ = model.decision.as_shown(curves.linear.weights, curves.linear.bias)
    if len(weights) > 1:  # only the differences between the classes count
        weights = weights - weights.mean(axis=0)
    if curves.pairs is not None:
        yield from _of_pairs(model, curves.pairs, weights[:, -curves.pairs.size :])
    encoding = model.columns.encoding
    if encoding is None or not encoding.has_columns:
        for feature, name in enumerate(model.columns.names_of(np.arange(model.columns.width))):
            yield _of_a_number(name, curves, weights, feature)
        return
    for column, start in zip(encoding.columns, encoding.starts, strict=False):
        features = np.arange(start, start + column.width)
        slots = basis.starts[features]
        if isinstance(column, Category):
            names = [category or _MISSING for category in column.categories]
            yield _centred(column.name, np.zeros(0), names, weights[:, slots], basis.average_row[slots])
        elif isinstance(column, Words):
            words = slots[: len(column.words)]
            shares = column.rows_with[: len(words)] / column.rows
            parts = weights[:, words] * basis.average_row[words] / np.maximum(shares, 1e-12)
            yield Effect(column.name, np.zeros(0), column.words, parts, shares, _size(parts, shares))
        elif isinstance(column, Date):
            yield from _of_a_date(column, curves, weights, int(start))
        else:
            for feature, name in zip(features.tolist(), column.feature_names(), strict=True):
                yield _of_a_number(name, curves, weights, feature)._replace(part_of=column.name)


def _of_pairs(model: Model, pairs: Pairs, weights: Floats) -> Iterator[Effect]:
    """Each pair's table, without the slots that no training row took."""
    names = model.columns.sources().names_of_pairs(model.scorer.paired_features)
    for pair, axes in enumerate(pairs.members):
        is_shown = pairs.axis_shares[axes] > 0
        cells = np.flatnonzero(np.outer(*is_shown))
        sides = []
        for axis, column, shown in zip(axes, names[pair], is_shown, strict=True):
            (feature,) = model.columns.names_of(pairs.features[axis, :1])  # of a date, it says which part
            title = column if pairs.categories[axis] or not feature.startswith(f"{column}: ") else feature
            sides.append((title, np.array(_slots_of(model, pairs, axis, column))[shown].tolist()))
        parts = weights[:, CELLS * pair + cells]
        effect = _centred(" × ".join(names[pair]), np.zeros(0), [], parts, pairs.shares[pair, cells])
        yield effect._replace(sides=tuple(sides))


def _slots_of(model: Model, pairs: Pairs, axis: int, column: str) -> list[str]:
    """The name of each slot of an axis: its knot, or its category."""
    if not pairs.categories[axis]:
        return [*(text.number(float(f"{knot:.3g}"), 7) for knot in pairs.knots[axis, :-1]), _MISSING]
    names = model.columns.names_of(pairs.features[axis, :-1])
    return [*(name.removeprefix(f"{column}=") for name in names), "(other)"]


def _of_a_date(column: Date, curves: Curves, weights: Floats, first: int) -> Iterator[Effect]:
    """Its trend, and the sum of each cycle's features, as if the rows were spread evenly over that cycle."""
    yield _of_a_number(column.feature_names()[0], curves, weights, first)._replace(part_of=column.name)
    feature = first
    for cycle in column.cycles:
        unit, places, seconds = _POINTS_OF[cycle]
        if cycle == "week":  # at noon, or at the only time of day that training saw
            seconds = seconds + (DAY / 2 if "day" in column.cycles else column.earliest % DAY)
        parts = np.zeros((len(weights), len(places)))
        for value_at in CYCLES[cycle].values():
            feature += 1
            parts += values_of(curves.basis, weights, np.full(len(places), feature), value_at(seconds, np))
        effect = _centred(f"{column.name}: {unit}", places, [], parts, np.full(len(places), 1 / len(places)))
        yield effect._replace(shares=np.zeros(len(places)), part_of=column.name)


def _of_a_number(name: str, curves: Curves, weights: Floats, feature: int) -> Effect:
    basis = curves.basis
    knots = basis.knots
    curve = knots.curve_of[feature]
    if curve == NO_CURVE:
        ends = np.nan_to_num([knots.lows[feature], knots.highs[feature]], posinf=1.0, neginf=0.0)
        way = (knots.means[feature] - ends[0]) / (ends[1] - ends[0])
        parts = weights[:, [basis.starts[feature]]] * ends
        shares = np.array([1 - way, way])
        if basis.is_a_flag[feature]:
            return _centred(name, np.zeros(0), [text.number(end) for end in ends], parts, shares)
        return _centred(name, ends, [], parts, shares)
    is_knot = np.isfinite(basis.places[curve])
    is_shown = is_knot.copy()
    is_shown[GAP] = basis.shares[curve, GAP] > 0
    parts = weights[:, basis.slots_of_curves[curve][is_shown]]
    names = [_MISSING] if is_shown[GAP] else []
    return _centred(name, basis.places[curve][is_knot], names, parts, basis.shares[curve][is_shown])


def _centred(column: str, knots: Floats, names: list[str], parts: Floats, shares: Floats) -> Effect:
    parts = parts - (parts @ shares)[:, None]
    return Effect(column, knots, names, parts, shares, _size(parts, shares))


def _size(parts: Floats, shares: Floats) -> float:
    return float(np.sqrt((parts**2 @ shares).mean()))
