"""Plain numbers in bytes, rounded as Python's `float` rounds them. Each text ends with a line feed."""

import numpy as np

from novikoff.base.arrays import Integers
from novikoff.loops.rows import index, unsigned

_ZERO = ord("0")
_MINUS = ord("-")
_PLUS = ord("+")
_SMALL_E = ord("e")
_CAPITAL_E = ord("E")
_MOST_DIGITS = 18  # that a whole number holds
_POWERS = np.array([float(10**power) for power in range(23)])  # all that floating-point numbers hold exactly


def whole_number_at(text: Integers, start: int, so_far: int) -> tuple[int, int]:
    """The digits from `start`, put behind `so_far`, and where they end. Too many give -1."""
    position = start
    while True:
        digit = index(text[unsigned(position)]) - _ZERO
        if digit < 0 or digit > 9:
            return so_far, position
        so_far = 10 * so_far + digit if 0 <= so_far < 10 ** (_MOST_DIGITS - 1) else index(-1)
        position += 1


def number_at(text: Integers, start: int, point: int) -> tuple[float, int]:
    """The number that starts here, and where it ends. It is NaN if there is none, or if Python must work it out."""
    sign, first = _sign_at(text, start)
    digits, position = whole_number_at(text, first, index(0))
    count = position - first
    exponent = index(0)
    if text[unsigned(position)] == point:
        first = position + 1
        digits, position = whole_number_at(text, first, digits)
        count += position - first
        exponent = first - position
    if text[unsigned(position)] == _SMALL_E or text[unsigned(position)] == _CAPITAL_E:
        direction, first = _sign_at(text, position + 1)
        power, position = whole_number_at(text, first, index(0))
        if position == first or power < 0:
            return np.nan, position
        exponent += direction * power
    if count == 0 or digits < 0 or abs(exponent) >= len(_POWERS):
        return np.nan, position
    return sign * _scaled(digits, exponent), position


def _sign_at(text: Integers, position: int) -> tuple[int, int]:
    is_minus = index(text[unsigned(position)] == _MINUS)
    return 1 - 2 * is_minus, position + is_minus + index(text[unsigned(position)] == _PLUS)


def _scaled(digits: int, exponent: int) -> float:
    """digits × 10^exponent. One operation on exact numbers is rounded rightly (Clinger, 1990)."""
    power = _POWERS[abs(exponent)]
    near = float(digits)
    if digits <= 2**53:
        return near / power if exponent <= 0 else near * power
    if exponent > 0:
        return np.nan
    quotient = near / power
    product = quotient * power
    remainder = near - product - _rounding_of_product(quotient, power) + (digits - index(near))
    correction = remainder / power
    rounded = quotient + correction * (1 + 1e-9)
    return rounded if rounded == quotient + correction * (1 - 1e-9) else np.nan


def _rounding_of_product(a: float, b: float) -> float:
    """What a × b loses, from the products of their halves, which lose nothing (Dekker, 1971)."""
    a_high = a * (2**27 + 1) - (a * (2**27 + 1) - a)
    b_high = b * (2**27 + 1) - (b * (2**27 + 1) - b)
    a_low = a - a_high
    b_low = b - b_high
    return a_high * b_high - a * b + a_high * b_low + a_low * b_high + a_low * b_low
