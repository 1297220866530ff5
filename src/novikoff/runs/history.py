"""One record for each pass."""

import numpy as np

from novikoff.base.arrays import Floats, Records
from novikoff.loops.state import PASS

MOST_RECORDS = 2**21  # past this, the last record is that of the latest pass
ENDLESS = 2**62


class History:
    def __init__(self, passes: int = 0, records: Records | None = None) -> None:
        self.passes = passes
        self.room = np.zeros(16, PASS) if records is None else records

    def make_room(self) -> int:
        """Let the history take at least one more pass, and return how many it can take in all."""
        size = len(self.room)
        if self.passes < size < MOST_RECORDS:
            return size
        if size < MOST_RECORDS:
            more = min(size + 16, MOST_RECORDS - size)
            self.room = np.concatenate([self.room, np.zeros(more, PASS)])
        return len(self.room) if len(self.room) < MOST_RECORDS else ENDLESS

    def add(self, updates: int, loss: float, errors: float = np.nan) -> None:
        self.make_room()
        self.passes += 1
        self.room[self._place(self.passes)] = updates, loss, errors, np.nan

    def _place(self, number: int) -> int:
        return min(number, MOST_RECORDS) - 1

    def of_pass(self, number: int) -> np.void:
        """The record of a pass, counted from 1."""
        return self.room[self._place(number)]

    @property
    def last(self) -> np.void:
        return self.room[min(self.passes, MOST_RECORDS) - 1]

    def records(self) -> Records:
        records = self.room[: self.passes].copy()
        records["loss"] = settled(records["loss"])
        return records


def settled(loss: Floats) -> Floats:
    """The loss rounded to ten digits. Its last bits come from quick sums, and depend on the processor and storage."""
    fraction, exponent = np.frexp(loss)
    return np.ldexp(np.round(fraction * 2.0**34), exponent - 34)
