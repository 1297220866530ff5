"""What the loops read and write. A feature that is off has an empty array."""

from typing import NamedTuple

import numpy as np

NOTHING = np.zeros(0)


class Rule(NamedTuple):
    eta: float
    margin: float
    forgiven: int  # the class for which a score of exactly 0 is right, or -1
    bias_rate: float  # 1 with an intercept, 0 without
    ordering: int
    seed: int
    two_classes: bool
    dual: bool  # the rows are a Gram matrix, and the weights are α·y
    penalised: bool
    decay: float  # what the L2 penalty multiplies the weights by on each visit
    shrink: float  # what the L1 penalty takes off each weight on each visit


IN_ORDER, SHUFFLED, RANDOM_MISTAKE = range(3)


class Task(NamedTuple):
    """What is known of the rows besides their values.

    Standardising never touches the rows. With z = (x - μ)/σ, gain = 1/σ² and pull(x) = x·(gain·μ),
    the score of z is  weights·x + bias - tilt × pull(x),  and an update changes only x's non-zeros.
    """

    labels: np.ndarray  # class numbers
    importance: np.ndarray  # class weight × sample weight
    active: np.ndarray  # the rows to train on
    gain: np.ndarray
    pull: np.ndarray
    centre: float  # pull(μ)


class Plane(NamedTuple):
    """One weight vector for two classes, or one for each of three or more."""

    weights: np.ndarray
    bias: np.ndarray
    tilt: np.ndarray


class State(NamedTuple):
    """All that training has learned, and all that it needs to go on."""

    live: Plane
    lag: Plane  # for averaging: the sum over updates of each change × the clock at that change
    shrunk: np.ndarray  # what the L1 penalty has taken off each weight
    tally: np.ndarray  # one TALLY


TALLY = np.dtype(
    [
        ("passes", "i8"),
        ("updates", "i8"),
        ("visits", "i8"),
        ("draws", "i8"),  # row orders drawn so far
        ("scale", "f8"),  # the true weights are scale × live.weights, which makes L2 decay cheap
        ("mass", "f8"),  # the sum of scale over visits: the clock for averaging weights
        ("owed", "f8"),  # all that the L1 penalty could have taken off a weight
    ]
)

# Where a run stands within a pass, and where the loop must hand control back.
CURSOR = np.dtype(
    [
        ("position", "i8"),
        ("end", "i8"),  # 0 between passes
        ("pass_updates", "i8"),
        ("pass_loss", "f8"),
        ("radius", "f8"),  # the largest squared norm of a row
        ("measuring", "?"),  # the first pass is still finding the radius
        ("count_until", "i8"),  # passes before this one have their training errors counted
        ("stop_pass", "i8"),
        ("stop_update", "i8"),
        ("quota", "i8"),  # row visits left in this call
        ("logged", "i8"),
    ],
    align=True,
)
PASS = np.dtype([("updates", "i8"), ("loss", "f8"), ("errors", "f8"), ("pocket_errors", "f8")])
MOST_RECORDS = 2**21  # past this, the history's last record is that of the latest pass
UPDATE = np.dtype([("visit", "i8"), ("step", "f8"), ("row", "i4"), ("own", "i2"), ("rival", "i2")])

PAUSED, CONVERGED, LEFT_CONE, NOT_FINITE = range(4)
