"""Whether rounding has made an exercise's run differ from a calculation by hand, which takes 0.1 as exactly 0.1."""

from dataclasses import replace
from typing import Any

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import dense
from novikoff.linear.samples import Samples
from novikoff.training.trained import Trained

_MOST_ROWS = 50
_MOST_FEATURES = 10
_MOST_UPDATES = 1000
_MOST_DECIMALS = 4


def could_round_a_tie(trained: Trained, samples: Samples, coef: Any, intercept: Any) -> bool:
    """Whether this is an exercise of the plain rule, with short decimals that a computer holds only roughly."""
    asked = trained.asked
    if len(samples.labels) > _MOST_ROWS or trained.width > _MOST_FEATURES or trained.outcome.updates > _MOST_UPDATES:
        return False
    if asked.exact or asked.standardize or asked.penalty or asked.kernel != "linear" or not trained.has_weights:
        return False
    starts = [np.ravel(part) for part in (coef, intercept) if part is not None]
    numbers = np.concatenate([[asked.eta0], dense(samples.X).ravel(), *starts]).astype(np.float64)
    is_rough = (numbers * 2**_MOST_DECIMALS % 1).any()
    return bool(is_rough and np.array_equal(numbers, numbers.round(_MOST_DECIMALS)))


def beside_the_hands_run(trained: Trained, exact: Trained) -> Trained:
    """The same result, with a sentence on how the exact run ends if that is in another way."""
    ours = trained.outcome
    theirs = exact.outcome
    table = exact.linear.table
    has_the_same_work = (ours.ending, ours.updates) == (theirs.ending, theirs.updates)
    has_the_same_weights = np.allclose(trained.linear.table, table, rtol=1e-9, atol=1e-12)
    if (has_the_same_work and has_the_same_weights) or (ours.fell_back and theirs.fell_back):
        return trained
    sentence = f"Rounding broke a tie. By hand, the rule makes {text.count(theirs.updates, 'update')}"
    if len(table) == 1 and not theirs.fell_back:
        plane = exact.sign * table[0] + 0.0
        sentence += f" and ends with w = {text.vector(plane[:-1], 7)}, b = {text.number(plane[-1], 7)}"
    return replace(trained, outcome=replace(ours, by_hand=f"{sentence}."))
