"""Groups of features that come with scales of their own."""

from typing import NamedTuple

import numpy as np

from novikoff.base.arrays import Flags, Matrix
from novikoff.linear.matrices import squared_norms

_ROWS_TO_LOOK_AT = 1000
_ROWS_TO_COMPARE = 10  # fewer may be equally long by chance


class Group(NamedTuple):
    """Many rare features, such as the terms of a text. They keep their zeros, and share one scale."""

    start: int
    stop: int
    margin_factor: float = 4.0  # as each is rare, they overfit without a wider update margin
    most_passes: int | None = None  # of an average, where more would only fit the odd rows

    def is_valid(self) -> object:
        return 0 <= self.start <= self.stop

    @property
    def features(self) -> slice:
        return slice(self.start, self.stop)


Groups = tuple[Group, ...]


def outside(groups: Groups, width: int) -> Flags:
    """For each feature, whether it is in no group."""
    is_alone = np.ones(width, bool)
    for group in groups:
        is_alone[group.features] = False
    return is_alone


def groups_shown_by(X: Matrix) -> Groups:
    """One group of all the features if the rows look like vectorised text, and otherwise none.

    Rows that are mostly zeros and all of one length come from a vectoriser, which has chosen their scales.
    """
    sample = X[:: X.shape[0] // _ROWS_TO_LOOK_AT + 1]
    values = sample[sample != 0] if isinstance(sample, np.ndarray) else sample.data[sample.data != 0]
    lengths = squared_norms(sample)
    lengths = lengths[lengths > 0]
    if not 1.5 * len(lengths) < len(values) < 0.1 * X.shape[1] * len(lengths):
        return ()
    usual = np.median(lengths)
    are_about_1 = np.mean(np.abs(lengths - 1) < 0.1) > 0.9 or 0.9 < lengths.mean() < 1.001  # rare terms may be gone
    are_equal = len(lengths) >= _ROWS_TO_COMPARE and np.mean(np.abs(lengths - usual) < 1e-3 * usual) > 0.9
    are_one_hot = np.mean(values == np.median(values)) > 0.5
    return (Group(0, X.shape[1]),) if are_about_1 or (are_equal and not are_one_hot) else ()
