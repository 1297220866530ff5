"""What the loops read and write. A part that a job does not use is None, and the compiler leaves its code out."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from novikoff.arrays import Floats, Integers, Records

# A yes or no that shows in its type, so that the compiler can leave out the other branch.
Switch = tuple[bool] | None


def switch(on: bool) -> Switch:
    return (True,) if on else None


class Penalty(NamedTuple):
    decay: float  # L2 multiplies the weights by this on each visit
    shrink: float  # L1 takes this off each weight on each visit


class Rule(NamedTuple):
    eta: float
    margin: float
    class_at_zero: int  # the class for which a score of exactly 0 is right, or NO_CLASS
    bias_rate: float  # 1 with an intercept, 0 without
    two_classes: Switch
    dual: Switch  # the rows are those of a Gram matrix, and the weights are α·y
    penalty: Penalty | None
    grid: float | None = None  # with decimal inputs, each true score × this is a whole number


NO_CLASS = -1


class Centring(NamedTuple):
    """Standardising never touches the rows. With z = (x - μ)/σ and gain = 1/σ², the score of z is

        weights·x + bias - step_sum × (x·gain·μ)

    and an update changes only the weights of x's non-zeros.
    """

    row_dot_mean: Floats  # x·gain·μ for each row
    mean_dot_mean: float  # μ·gain·μ


class Task(NamedTuple):
    """What is known of the rows besides their values."""

    labels: Integers  # class numbers
    active: Integers  # the rows to train on
    row_weights: Floats | None  # class weight × sample weight
    gain: Floats | None  # 1/σ² for each column
    centring: Centring | None


class Plane(NamedTuple):
    """One weight vector for two classes, or one for each of three or more."""

    weights: Floats
    bias: Floats
    step_sum: Floats  # of η·y over the updates; see `Centring`


class TrainingState(NamedTuple):
    """The weights and counters: all that the rule changes."""

    live: Plane
    timed_changes: Plane | None  # for averaging: the sum of each change × the clock when it was made
    l1_taken: Floats | None  # what the L1 penalty has taken off each weight
    counters: Records  # one COUNTERS


COUNTERS = np.dtype(
    [
        ("updates", "i8"),
        ("visits", "i8"),  # the clock
        ("shuffles", "i8"),
        ("scale", "f8"),  # the true weights are scale × live.weights, which makes L2 decay cheap
        ("scale_sum", "f8"),  # over the visits: the weights' clock under a penalty
        ("l1_owed", "f8"),  # all that the L1 penalty could have taken off a weight
    ]
)


class Shuffle(NamedTuple):
    seed: int
    picks_at_random: bool


class Walk(NamedTuple):
    """The way through the rows, and the records kept along it."""

    order: Integers  # the rows to visit in this pass
    cursor: Records  # one CURSOR
    history: Records  # a PASS for each pass
    shuffle: Shuffle | None
    log: Records | None  # an UPDATE for each update
    cone: Floats | None  # see `cone`
    scores: Floats  # room for one row's scores
    counts_errors: Switch
    judge: Plane | None  # for one step on all of a pass's mistakes: the weights as they were when it began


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
