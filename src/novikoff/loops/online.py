"""One row of a live stream: scale it, predict its class, and learn from it by the rule.

The live weights and three fading averages of them compete to predict, and each is judged by the predictions that it
really made, however late their labels come. A fading average is the live weights less a share of each past change,
and that share shrinks by the same factor with each row. So it keeps each change × a clock that grows by that factor.
"""

import math  # its exp is the compiled one; NumPy's differs in the last bit on some processors
from typing import Any, NamedTuple

import numpy as np

from novikoff.base.arrays import GOLDEN_RATIO, Floats, Integers, Records
from novikoff.base.gap_codes import GAP_CODE_SIZES
from novikoff.loops.rows import Sparse, dots, index, prefetch, unsigned
from novikoff.loops.rule import is_mistake
from novikoff.loops.shuffling import scramble
from novikoff.loops.state import NO_CLASS, even_fraction
from novikoff.loops.weights import Plane, Weights, note_the_time, plain_example, update

NO_LABEL = -1
WITH_PROBABILITIES = -2  # in place of a label
REFUSED = -2
NEW_KEYS = -3  # a refusal of a row that is sound, but has features that need a place first
UNKNOWN_FEATURE = 2**32 - 1
LARGEST = 1e150
HALF_LIVES = (0.0, 1.0, 0.1, 10.0)  # of each contestant, as a multiple of the user's; the first is the live weights
CONTESTANTS = len(HALF_LIVES)
_FARTHEST = 6.0  # in standard deviations: one wild value must not undo all that was learned
_WILDEST = 20.0  # standard deviations, by which one value may move a settled mean and variance
_ROWS_TO_SETTLE = 100
_ROWS_TO_TELL_A_GAP_CODE = 10
_SCALE_ROWS = 20_000  # that a mean or a variance remembers
_CONTEST_ROWS = 200.0  # over which the contestants are compared
_LATE_CONTEST_ROWS = 1500.0  # while labels come late, as a short lead is then over before it is seen
_LATEST_CLOCK = 1e100
_LEAST_RATE = 0.01  # at which the probabilities follow the stream
SHARPEST = 5.0

FEATURE = np.dtype(
    [("count", "f8"), ("mean", "f8"), ("variance", "f8"), ("first_row", "f8"), ("last_row", "f8")], align=True
)
PROGRESS = np.dtype(
    [("rows", "f8"), ("updates", "f8"), ("late_until", "f8"), ("mean_weight", "f8"), ("waiting", "f8")], align=True
)
CONTESTANT = np.dtype(
    [
        ("clock", "f8"),
        ("clock_growth", "f8"),
        ("skill", "f8"),  # how often it has lately been right
        ("sharpness", "f8"),  # the logarithm of what turns its scores into logits
        ("rows", "f8"),  # from which that was learned
    ],
    align=True,
)
WAITING = np.dtype(
    [
        ("key", "f8"),  # of the row that was answered, or 0 if the entry is free
        ("row", "f8"),  # how many had been learned by then
        ("predictions", "i8"),  # 15 bits for each contestant
        ("leader", "i8"),  # the contestant whose prediction was served,
        ("lead", "f8"),  # and how far that class was ahead of the next, in update margins
    ],
    align=True,
)
MOST_WAITING = 2**18
BIAS, SCORES, PROBABILITIES = range(3)  # the rows of `by_class`


class OnlineState(NamedTuple):
    """Few arrays, as each adds to the cost of a call."""

    columns: Integers  # the row's features, numbers first; then those that are known; and last, their count
    values: Floats  # its values as given, and then those of the known features, scaled
    features: Records  # a FEATURE for each
    weights: Floats  # features × (each class's live weight, then each class's timed changes for each average)
    by_class: Floats  # laid out like one feature's weights
    progress: Records  # one PROGRESS
    contestants: Records
    waiting: Records  # the predictions whose labels have not come: a hash table, and after it the latest one


def read_numbers(
    row: dict[Any, Any], places: dict[Any, int], others: dict[Any, Any], columns: Integers, values: Floats
) -> int:
    """Fill in each key's place and value, and count them. Gives 0 if a key is in `others`, or has no number."""
    if len(row) > values.shape[1]:
        return 0
    for position, (key, value) in enumerate(row.items()):
        if key in others or type(value) not in (float, int, bool) or (type(value) is int and abs(value) >= 2**63):
            return 0
        columns[0, position] = places.get(key, UNKNOWN_FEATURE)
        values[0, position] = value
    return len(row)


def step_on_dict(
    state: OnlineState, row: dict[Any, Any], places: dict[Any, int], others: dict[Any, Any], label: int, weight: float
) -> int:
    """The same as `step`, straight from a dict of plain numbers. Any other row is refused."""
    size = read_numbers(row, places, others, state.columns, state.values)
    has_new_keys = False
    for place in range(size):
        column = state.columns[0, place]
        value = state.values[0, place]
        has_new_keys |= column == UNKNOWN_FEATURE
        if abs(value) > LARGEST or (column != UNKNOWN_FEATURE and is_a_gap_code(state.features, column, value)):
            return REFUSED
    if not size:
        return REFUSED
    if label < 0 and needs_room_to_wait(state):
        return REFUSED
    if has_new_keys and label >= 0:
        return NEW_KEYS
    return step(state, index(size), index(size), label, weight)


def step(state: OnlineState, numbers: int, size: int, label: int, weight: float) -> int:
    """Predict the class of the row, and then learn its label if it has one."""
    progress = state.progress[0]
    columns = state.columns[1]
    scaled = state.values[1]
    known = 0
    margin = 0.0
    key = 1.0  # tells this row from others
    is_all_known = True
    for place in range(size):
        prefetch(state.features, index(state.columns[0, place]))
        prefetch(state.weights, index(state.columns[0, place]) * state.weights.shape[1])
    for place in range(size):
        column = state.columns[0, place]
        value = state.values[0, place]
        is_all_known &= column != UNKNOWN_FEATURE
        if value == value and column != UNKNOWN_FEATURE:
            is_a_number = place < numbers
            columns[known] = column
            scaled[known] = _standardised(state.features, column, value, progress["rows"]) if is_a_number else value
            margin += 2.0 if is_a_number else 2.0 * value * value
            key += (value + GOLDEN_RATIO) * np.sqrt(column + GOLDEN_RATIO)
            known += 1
    columns[-1] = known
    row = Sparse(scaled, columns, columns[-2:])
    predictions = _score(state, row)
    leader = leader_among(state.contestants)
    predicted = _prediction(predictions, leader)
    if label != NO_LABEL:
        _find_probabilities(state, leader, margin)
    if label < 0:
        if is_all_known:
            _remember(state, key, predictions, leader, _lead_of(state, leader, predicted) / max(margin, 2.0))
        return predicted

    _judge(state, key, predictions, leader, margin, label)
    progress["mean_weight"] += (weight - progress["mean_weight"]) / (progress["rows"] + 1)
    _learn(state, row, margin, label, weight / progress["mean_weight"])  # as the margin is that of a weight of 1
    _follow_scales(state, size)
    _advance_clocks(state)
    return predicted


def _part(state: OnlineState, contestant: int) -> slice:
    """Of a feature's weights."""
    classes = state.by_class.shape[1] // CONTESTANTS
    return slice(contestant * classes, (contestant + 1) * classes)


def _score(state: OnlineState, row: Sparse) -> int:
    """Fill in the scores, and give each contestant's prediction."""
    scores = state.by_class[SCORES]
    dots(row, index(0), state.weights.T, scores)
    for place in range(len(scores)):
        scores[place] += state.by_class[BIAS, place]
    predictions = 0
    for contestant in range(CONTESTANTS):
        own = state.by_class[SCORES, _part(state, contestant)]
        for c in range(len(own) if contestant else 0):
            own[c] = scores[c] - own[c] / state.contestants[contestant]["clock"]
        predictions += int(_best(own, NO_CLASS)) << (15 * contestant)
    return predictions


def _prediction(predictions: int, contestant: int) -> int:
    return (predictions >> (15 * contestant)) % 2**15


def leader_among(contestants: Records) -> int:
    """A tie goes to the average with the user's half-life."""
    leader = index(1)
    for contestant in range(CONTESTANTS):
        if contestants[contestant]["skill"] > contestants[leader]["skill"]:
            leader = index(contestant)
    return leader


def needs_room_to_wait(state: OnlineState) -> bool:
    return len(state.waiting) < MOST_WAITING and 4 * state.progress[0]["waiting"] > len(state.waiting)


def _place_of(waiting: Records, key: float) -> int:
    return scramble(np.float64(key).view(np.uint64)) % unsigned(len(waiting) - 1)


def _lead_of(state: OnlineState, leader: int, predicted: int) -> float:
    scores = state.by_class[SCORES, _part(state, leader)]
    return scores[predicted] - scores[_best(scores, predicted)] if len(scores) > 1 else 0.0


def _remember(state: OnlineState, key: float, predictions: int, leader: int, lead: float) -> None:
    """Most labels come at once, so a prediction goes to the table only if another row is answered first."""
    progress = state.progress[0]
    latest = state.waiting[-1]
    if latest["key"] != 0 and latest["key"] != key:
        place = _place_of(state.waiting, latest["key"])
        entry = state.waiting[place]
        progress["waiting"] += entry["key"] == 0
        if entry["key"] != latest["key"] or progress["rows"] - entry["row"] > MOST_WAITING:  # of equal rows, the first
            state.waiting[place] = latest
    latest["key"] = key
    latest["row"] = progress["rows"]
    latest["predictions"] = predictions
    latest["leader"] = leader
    latest["lead"] = lead


def _judge(state: OnlineState, key: float, predictions: int, leader: int, margin: float, label: int) -> None:
    """Score the contestants and the probabilities by what was served. While labels come late, the model has just
    learned this row's neighbours, so what it would predict now would flatter it."""
    progress = state.progress[0]
    latest = state.waiting[-1]
    was_just_answered = latest["key"] == key
    entry = state.waiting[_place_of(state.waiting, key)] if progress["waiting"] else latest
    has_waited = progress["waiting"] > 0 and entry["key"] == key
    if has_waited:
        progress["waiting"] -= 1
        entry["key"] = 0.0
        predictions = int(entry["predictions"])
    if was_just_answered:
        latest["key"] = 0.0
    if has_waited and entry["row"] < progress["rows"]:
        progress["late_until"] = progress["rows"] + _CONTEST_ROWS
        served = index(entry["leader"])
        _sharpen_late(state, served, entry["lead"], _prediction(predictions, served) == label)
    elif progress["rows"] >= progress["late_until"] and (has_waited or was_just_answered or not _may_be_late(state)):
        _sharpen(state, leader, margin, label)
    else:
        return
    rows = _LATE_CONTEST_ROWS if progress["rows"] < progress["late_until"] else _CONTEST_ROWS
    for number in range(CONTESTANTS):
        contestant = state.contestants[number]
        contestant["skill"] += (int(_prediction(predictions, number) == label) - contestant["skill"]) / rows


def _may_be_late(state: OnlineState) -> bool:
    """The first late labels are of rows that came before anything was learned. Meanwhile predictions pile up."""
    return 2 * state.progress[0]["waiting"] > state.progress[0]["rows"]


def _slope(state: OnlineState, leader: int, margin: float) -> float:
    return math.exp(state.contestants[leader]["sharpness"]) / max(margin, 2.0)


def _find_probabilities(state: OnlineState, leader: int, margin: float) -> None:
    """The softmax of the leader's scores, so that the predicted class is always the likeliest."""
    scores = state.by_class[SCORES, _part(state, leader)]
    probabilities = state.by_class[PROBABILITIES]
    slope = _slope(state, leader, margin)
    best = scores[_best(scores, NO_CLASS)]
    total = 0.0
    for c in range(len(scores)):
        probabilities[c] = math.exp(slope * (scores[c] - best))
        total += probabilities[c]
    for c in range(len(scores)):
        probabilities[c] /= total


def _sharpen(state: OnlineState, leader: int, margin: float, label: int) -> None:
    """One step down the slope of the log loss."""
    scores = state.by_class[SCORES, _part(state, leader)]
    surprise = scores[label]
    for c in range(len(scores)):
        surprise -= state.by_class[PROBABILITIES, c] * scores[c]
    _step_sharpness(state, leader, surprise * _slope(state, leader, margin))


def _sharpen_late(state: OnlineState, leader: int, lead: float, was_right: bool) -> None:
    """The same step for a prediction of which only its lead over the next class was kept."""
    logit = lead * math.exp(state.contestants[leader]["sharpness"])
    _step_sharpness(state, leader, logit * (was_right - 1 / (1 + math.exp(-logit))))


def _step_sharpness(state: OnlineState, leader: int, descent: float) -> None:
    contestant = state.contestants[leader]
    contestant["rows"] += 1
    rate = max(_LEAST_RATE, 10 / (contestant["rows"] + 50))
    change = rate * max(descent, -10.0)
    contestant["sharpness"] = min(max(contestant["sharpness"] + change, -SHARPEST), SHARPEST)


def _plane(state: OnlineState, contestant: int) -> Plane:
    bias = state.by_class[BIAS, _part(state, contestant)]
    return Plane(state.weights[:, _part(state, contestant)].T, bias, bias)


def _learn(state: OnlineState, row: Sparse, margin: float, label: int, weight: float) -> None:
    scores = state.by_class[SCORES, _part(state, index(0))]
    if len(scores) < 2:
        return
    rival = _best(scores, label)
    if not is_mistake(scores[label] - scores[rival], 2 * margin * even_fraction(state.progress[0]["rows"]), False):
        return
    state.progress[0]["updates"] += 1
    example = plain_example(row, index(0))
    for average in range(1, CONTESTANTS):
        clock = state.contestants[average]["clock"]
        weights = Weights(_plane(state, index(0)), _plane(state, average), clock, 1.0, clock)
        for c, size in (label, weight), (rival, -weight):
            if average == 1:
                update(weights, example, c, size)
            else:
                note_the_time(weights, example, c, size)


def standardise(features: Records, columns: Integers, values: Floats, rows: float) -> None:
    """Put each of these numbers on the scale of its feature."""
    for place in range(len(values)):
        values[place] = _standardised(features, columns[place], values[place], rows)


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


def is_a_gap_code(features: Records, column: int, value: float) -> bool:
    """Whether the value is a code such as -999 or -32768, and lies far from the feature's other values."""
    if abs(value) < GAP_CODE_SIZES[0]:
        return False
    feature = features[unsigned(column)]
    distance = value - feature["mean"]
    is_far = feature["variance"] > 0 and distance * distance > _WILDEST * _WILDEST * feature["variance"]
    return is_far and _has_the_size_of_a_gap_code(value)


def _may_be_a_gap_code(features: Records, column: int, value: float, rows: float) -> bool:
    """Such a value would flatten the others, if it counted in their scale."""
    return is_a_gap_code(features, column, value) or (
        rows < _ROWS_TO_TELL_A_GAP_CODE and _has_the_size_of_a_gap_code(value)
    )


def _has_the_size_of_a_gap_code(value: float) -> bool:
    for size in GAP_CODE_SIZES:  # which ascend
        if size >= abs(value):
            return size == abs(value)
    return False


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
        column = state.columns[0, place]
        feature = state.features[column]
        if value == value and not _may_be_a_gap_code(state.features, column, value, rows):
            if feature["count"] == 0:
                feature["first_row"] = rows
            feature["last_row"] = rows
            feature["count"] += 1
            share = 1 / min(feature["count"], _SCALE_ROWS)
            gap = value - feature["mean"]
            if feature["count"] > _ROWS_TO_SETTLE and feature["variance"] > 0:
                widest = _WILDEST * np.sqrt(feature["variance"])
                gap = min(max(gap, -widest), widest)
            feature["mean"] += share * gap
            feature["variance"] = (1 - share) * (feature["variance"] + share * gap * gap)


def _advance_clocks(state: OnlineState) -> None:
    state.progress[0]["rows"] += 1
    for number in range(1, CONTESTANTS):
        average = state.contestants[number]
        average["clock"] *= average["clock_growth"]
        if average["clock"] > _LATEST_CLOCK:  # set it back before it can overflow
            part = _part(state, index(number))
            for c in range(part.start, part.stop):
                for column in range(len(state.weights)):
                    state.weights[column, c] /= average["clock"]
                state.by_class[BIAS, c] /= average["clock"]
            average["clock"] = 1.0
