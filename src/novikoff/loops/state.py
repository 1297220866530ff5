"""What the loops read and write. An array that a job does not use is empty, so one compiled loop serves all jobs."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from novikoff.base.arrays import GOLDEN_RATIO, Floats, Integers, Records
from novikoff.loops.rows import Rows
from novikoff.loops.weights import NOTHING, Example, Plane, Weights

NO_CLASS = -1
NO_SHUFFLE = -1


class Rule(NamedTuple):
    eta: float = 1.0
    margin: float = 0.0
    margin_varies: bool = False  # from visit to visit, evenly between 0 and `margin`
    class_at_zero: int = NO_CLASS  # the class for which a score of exactly 0 is right
    bias_rate: float = 1.0  # 1 with an intercept, 0 without
    two_classes: bool = True
    dual: bool = False  # the rows are those of a Gram matrix, and the weights are α·y
    is_penalised: bool = False
    decay: float = 1.0  # L2 multiplies the weights by this on each visit
    shrink: float = 0.0  # L1 takes this off each weight on each visit
    grid: float = 0.0  # with decimal inputs, each true score × this is a whole number


class Centring(NamedTuple):
    """The terms that centre the rows by algebra.

    Standardising never touches the rows. With z = (x - μ)/σ and gain = 1/σ², the score of z is

        weights·x + bias - step_sum × (x·gain·μ)

    and an update changes only the weights of x's non-zeros.
    """

    row_dot_mean: Floats  # x·gain·μ for each row
    mean_dot_mean: float  # μ·gain·μ


NOT_CENTRED = Centring(NOTHING, 0.0)


class Task(NamedTuple):
    """What is known of the rows besides their values."""

    labels: Integers  # class numbers
    active: Integers  # the rows to train on
    row_weights: Floats = NOTHING  # class weight × sample weight
    gain: Floats = NOTHING  # 1/σ² for each column
    centring: Centring = NOT_CENTRED


def margin_at(rule: Rule, clock: int) -> float:
    """The margin at this visit. If it varies, rows near the boundary update most, which ranks rare classes better."""
    if not rule.margin_varies:
        return rule.margin
    return rule.margin * even_fraction(float(clock))


def even_fraction(number: float) -> float:
    turns = number * GOLDEN_RATIO
    return turns - np.floor(turns)


def example_of(rows: Rows, task: Task, rule: Rule, i: int) -> Example:
    is_centred = len(task.centring.row_dot_mean) > 0
    centring = task.centring.mean_dot_mean - task.centring.row_dot_mean[i] if is_centred else 0.0
    return Example(rows, i, rule.bias_rate, rule.dual, task.gain, is_centred, centring)


NO_WEIGHTS: Floats = np.zeros((0, 0))
NO_PLANE = Plane(NO_WEIGHTS, NOTHING, NOTHING)


class TrainingState(NamedTuple):
    """The weights and counters: all that the rule changes."""

    live: Plane
    timed_changes: Plane  # for averaging: the sum of each change × the clock when it was made
    l1_taken: Floats  # what the L1 penalty has taken off each weight
    counters: Records  # one COUNTERS

    @property
    def has_average(self) -> bool:
        return len(self.timed_changes.bias) > 0


def weights_at(state: TrainingState, rule: Rule, visits: int) -> Weights:
    counters = state.counters[0]
    clock = float(visits)
    scaled_clock = counters["scale_sum"] if rule.is_penalised else clock
    return Weights(state.live, state.timed_changes, clock, counters["scale"], scaled_clock)


COUNTERS = np.dtype(
    [
        ("updates", "i8"),
        ("visits", "i8"),  # the clock
        ("shuffles", "i8"),
        ("scale", "f8"),  # see `Weights`
        ("scale_sum", "f8"),  # over the visits, under a penalty
        ("l1_owed", "f8"),  # all that the L1 penalty could have taken off a weight
    ]
)


class Shuffle(NamedTuple):
    seed: int
    picks_at_random: bool


class Walk(NamedTuple):
    """The order of the visits, the position in it, and the records of the run."""

    order: Integers  # the rows to visit in this pass
    cursor: Records  # one CURSOR
    history: Records  # a PASS for each pass
    seed: int  # of the row orders, or NO_SHUFFLE
    log: Records  # an UPDATE for each update
    cone: Floats  # see `loops.cone`
    scores: Floats  # room for one row's scores
    steps_on_all: bool  # whether a pass is one step on all its mistakes
    judge: Plane  # the weights that find the mistakes: the live ones, or with `steps_on_all` those of the pass's start


class Visit(NamedTuple):
    """A row that may be a mistake."""

    row: int  # NO_ROW once the walk must stop
    own: int  # its class
    rival: int  # the best other class
    y: float  # with two classes: -1 for the first and +1 for the second
    lead: float  # y(w·x + b); with more classes, own's score less the rival's
    clock: int  # the visits made before this one


NO_ROW = -1

CURSOR = np.dtype(
    [
        # Where the run stands.
        ("passes", "i8"),
        ("position", "i8"),  # in the order
        ("end", "i8"),  # of this pass; 0 between passes
        ("pass_updates", "i8"),
        ("pass_loss", "f8"),
        ("logged", "i8"),
        ("clock_at_start", "i8"),  # the clock, less the position
        # When the loop must hand control back.
        ("stop", "i8"),  # a position
        ("stop_pass", "i8"),
        ("stop_update", "i8"),
        ("visits_left", "i8"),
        ("halt", "i8"),
        ("count_errors_until", "i8"),  # a pass
        ("in_cone", "?"),
        # How far rounding can move a quick score.
        ("measuring_rows", "?"),  # the first pass is still looking for the longest row
        ("longest_row", "f8"),  # lengths are squared
        ("longest_weights", "f8"),  # that `rounding` allows for
        ("rounding", "f8"),
    ],
    align=True,
)
PASS = np.dtype([("updates", "i8"), ("loss", "f8"), ("errors", "f8"), ("pocket_errors", "f8")])
UPDATE = np.dtype([("visit", "i8"), ("step", "f8"), ("row", "i4"), ("own", "i2"), ("rival", "i2")])


class Halt(IntEnum):
    """Why the loop handed control back."""

    AT_A_LIMIT = 0
    CLEAN_PASS = 1
    LEFT_CONE = 2
    NOT_FINITE = 3
