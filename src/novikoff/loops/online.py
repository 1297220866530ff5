"""One row of a live stream: scale it, predict its class, and learn from it by the rule.

The fading average is the live weights less a share of each past change, and that share shrinks by the same factor
with each row. So `timed_changes` keeps each change × a clock that grows by that factor, as for the plain average.
"""

from typing import NamedTuple

import numpy as np

from novikoff.base.arrays import Floats, Integers, Records
from novikoff.loops.rows import Sparse, dots, index, unsigned
from novikoff.loops.rule import is_mistake
from novikoff.loops.state import NO_CLASS
from novikoff.loops.weights import Plane, Weights, plain_example, update

NO_LABEL = -1
REFUSED = -2
LARGEST = 1e150
_FARTHEST = 6.0  # in standard deviations: one wild value must not undo all that was learned
_SCALE_ROWS = 20_000  # that a mean or a variance remembers
_CONTEST_ROWS = 200.0  # over which the live weights and their average are compared
_LATEST_CLOCK = 1e100

FEATURE = np.dtype(
    [("count", "f8"), ("mean", "f8"), ("variance", "f8"), ("first_row", "f8"), ("last_row", "f8")], align=True
)
PROGRESS = np.dtype(
    [
        ("rows", "f8"),
        ("updates", "f8"),
        ("clock", "f8"),
        ("clock_growth", "f8"),
        ("live_advantage", "f8"),  # how much more often than the average the live weights have lately been right
    ],
    align=True,
)
# The rows of `by_class`.
BIAS, TIMED_BIAS, LIVE_SCORES, AVERAGE_SCORES = range(4)


class OnlineState(NamedTuple):
    """Few arrays, as each adds to the cost of a call."""

    columns: Integers  # the row's features: numbers first, then terms; and last, where the row begins and ends
    values: Floats  # its values as given, and then as scaled
    features: Records  # a FEATURE for each
    weights: Floats  # features × (each class's live weight, then each class's timed changes)
    by_class: Floats
    progress: Records  # one PROGRESS


def step(state: OnlineState, numbers: int, size: int, label: int) -> int:
    """Predict the class of the row, and then learn its label if it has one. A refused row changes nothing."""
    progress = state.progress[0]
    classes = state.by_class.shape[1]
    scaled = state.values[1]
    margin = 0.0
    for place in range(size):
        value = state.values[0, place]
        if abs(value) > LARGEST:
            return REFUSED
        if value != value:
            scaled[place] = 0.0
        elif place < numbers:
            scaled[place] = _standardised(state.features, state.columns[place], value, progress["rows"])
            margin += 2.0
        else:
            scaled[place] = value
            margin += 2.0 * value * value

    state.columns[-1] = size
    row = Sparse(scaled, state.columns, state.columns[-2:])
    live = Plane(state.weights[:, :classes].T, state.by_class[BIAS], state.by_class[BIAS])
    timed = Plane(state.weights[:, classes:].T, state.by_class[TIMED_BIAS], state.by_class[TIMED_BIAS])
    scores = state.by_class[LIVE_SCORES]
    averages = state.by_class[AVERAGE_SCORES]
    dots(row, index(0), live.weights, scores)
    dots(row, index(0), timed.weights, averages)
    for c in range(classes):
        scores[c] += live.bias[c]
        averages[c] = scores[c] - (averages[c] + timed.bias[c]) / progress["clock"]
    by_live = _best(scores, NO_CLASS)
    by_average = _best(averages, NO_CLASS)
    predicted = by_live if progress["live_advantage"] > 0 else by_average
    if label == NO_LABEL:
        return predicted

    advantage = int(by_live == label) - int(by_average == label)
    progress["live_advantage"] += (advantage - progress["live_advantage"]) / _CONTEST_ROWS
    if classes > 1:
        rival = _best(scores, label)
        if is_mistake(scores[label] - scores[rival], margin, False):
            weights = Weights(live, timed, progress["clock"], 1.0, progress["clock"])
            example = plain_example(row, index(0))
            update(weights, example, label, 1.0)
            update(weights, example, rival, -1.0)
            progress["updates"] += 1
    _follow_scales(state, size)
    _advance_clock(state)
    return predicted


def _standardised(features: Records, column: int, value: float, rows: float) -> float:
    """A feature that most rows lack counts as 0 in them, so it is not centred. Nor is one that has never varied."""
    feature = features[unsigned(column)]
    if feature["variance"] > 0 and 2 * feature["count"] > rows - feature["first_row"]:
        distance = (value - feature["mean"]) / np.sqrt(feature["variance"])
    else:
        mean_square = feature["variance"] + feature["mean"] * feature["mean"]
        size = max(np.sqrt(mean_square), abs(value))
        distance = value / size if size > 0 else 0.0
    return min(max(distance, -_FARTHEST), _FARTHEST)


def _best(scores: Floats, besides: int) -> int:
    """A tie goes to the earlier class."""
    best = index(besides == 0)
    for c in range(len(scores)):
        if c != besides and scores[c] > scores[best]:
            best = index(c)
    return best


def _follow_scales(state: OnlineState, size: int) -> None:
    """Welford's running mean and variance."""
    rows = state.progress[0]["rows"]
    for place in range(size):
        value = state.values[0, place]
        feature = state.features[state.columns[place]]
        if value == value:
            if feature["count"] == 0:
                feature["first_row"] = rows
            feature["last_row"] = rows
            feature["count"] += 1
            share = 1 / min(feature["count"], _SCALE_ROWS)
            gap = value - feature["mean"]
            feature["mean"] += share * gap
            feature["variance"] = (1 - share) * (feature["variance"] + share * gap * gap)


def _advance_clock(state: OnlineState) -> None:
    progress = state.progress[0]
    classes = state.by_class.shape[1]
    progress["rows"] += 1
    progress["clock"] *= progress["clock_growth"]
    if progress["clock"] > _LATEST_CLOCK:  # set it back before it can overflow
        for column in range(len(state.weights)):
            for c in range(classes):
                state.weights[column, classes + c] /= progress["clock"]
        for c in range(classes):
            state.by_class[TIMED_BIAS, c] /= progress["clock"]
        progress["clock"] = 1.0
