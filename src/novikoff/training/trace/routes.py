"""The rows that a run visited, worked out again from its seed and its updates."""

from collections.abc import Iterator
from typing import NamedTuple

from novikoff.base.arrays import Integers
from novikoff.loops.state import Shuffle
from novikoff.runs.orders import shuffled


class Route(NamedTuple):
    """What it takes to repeat the order in which one run visited one batch."""

    batch: int
    script: Integers | None
    shuffle: Shuffle | None
    first_shuffle: int
    first_clock: int
    last_clock: int

    def passes(self, active: Integers, update_clocks: Integers) -> Iterator[Integers]:
        """The rows of each pass."""
        clock = self.first_clock
        number = self.first_shuffle
        while clock < self.last_clock:
            order = self._order(active, number)
            later = update_clocks[update_clocks.searchsorted(clock) :]
            if self.script is None and len(later):  # random picks go past one pass only until they find a mistake
                order = order[: max(len(active), later[0] - clock + 1)]
            yield order[: self.last_clock - clock]
            clock += len(order)
            number += 1

    def _order(self, active: Integers, number: int) -> Integers:
        if self.script is not None:
            return self.script
        if self.shuffle is None:
            return active
        return shuffled(active, self.shuffle, number)
