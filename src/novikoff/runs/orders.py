"""The order in which a pass visits the rows."""

import numpy as np

from novikoff.base.arrays import Integers
from novikoff.compiler.running import Loop
from novikoff.loops.shuffling import draw_order
from novikoff.loops.state import Shuffle

_DRAW_ORDER = Loop(draw_order)
_DRAW_WORK = 10  # cells, for each row


def room_for_order(active: Integers, shuffle: Shuffle) -> Integers:
    """An empty array for a pass's order. Random picks need twice the room, for a shuffle that proves the pass clean."""
    return np.empty(len(active) * (2 if shuffle.picks_at_random else 1), np.int32)


def shuffled(active: Integers, shuffle: Shuffle, number: int) -> Integers:
    """The order of the pass with this number."""
    order = room_for_order(active, shuffle)
    _DRAW_ORDER(_DRAW_WORK * len(order), active, order, shuffle.seed, number)
    return order
