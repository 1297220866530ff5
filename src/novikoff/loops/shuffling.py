"""Row orders that depend on a seed and the pass's number alone, which makes runs resumable."""

from typing import Any

from novikoff.base.arrays import Integers
from novikoff.loops.rows import index, unsigned


def scramble(value: Any) -> Any:
    """The SplitMix64 mixer (Steele, Lea and Flood, 2014). Counting through it gives random bits."""
    value = value * unsigned(0x9E3779B97F4A7C15)
    value = (value ^ (value >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return value ^ (value >> unsigned(31))


def _stream(seed: int, number: int) -> Any:
    return scramble(scramble(unsigned(seed + 1)) + unsigned(number))


def _random_below(limit: Any, stream: Any, counter: Any) -> Any:
    fraction = index(scramble(stream + unsigned(counter)) >> unsigned(11)) * 2.0**-53
    return unsigned(index(fraction * limit))


def draw_order(active: Integers, order: Integers, seed: int, number: int) -> None:
    """End `order` with a shuffle of the active rows, and fill any room before it with random picks.

    The first mistake among random picks is uniform among all mistakes, so `pick="random"` needs no rescan.
    """
    stream = _stream(seed, number)
    picks = len(order) - len(active)
    for position in range(picks):
        order[position] = active[_random_below(len(active), stream, len(active) + position)]
    for position in range(len(active)):
        other = unsigned(picks) + _random_below(position + 1, stream, position)
        order[unsigned(picks + position)] = order[other]
        order[other] = active[position]
