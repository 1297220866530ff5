"""Plain numbers in bytes, rounded as Python's `float` rounds them. Each text ends with a line feed."""

import numpy as np

from novikoff.base.arrays import Integers
from novikoff.loops.rows import index, unsigned

ZERO = ord("0")
MINUS = ord("-")
PLUS = ord("+")
_SMALL_E = ord("e")
_CAPITAL_E = ord("E")
_FULL = 10**17  # a whole number has no room for another digit from here on
_EXACT_POWER = 22  # the last power of ten that a floating-point number holds
_FARTHEST_POWER = 80


def _power_of_ten(exponent: int) -> tuple[float, float]:
    """The floating-point number nearest to 10^exponent, and its rounding error."""
    near = float(f"1e{exponent}")
    top, bottom = near.as_integer_ratio()
    above = 10 ** max(exponent, 0)
    below = 10 ** max(-exponent, 0)
    return near, (above * bottom - top * below) / (below * bottom)


_POWERS = np.array([_power_of_ten(exponent) for exponent in range(-_FARTHEST_POWER, _FARTHEST_POWER + 1)])


def digits_at(text: Integers, start: int, so_far: int) -> tuple[int, int, int]:
    """Append the digits at `start` to `so_far`. Returns the number, how many digits did not fit, and where they end."""
    position = start
    dropped = index(0)
    while True:
        digit = index(text[unsigned(position)]) - ZERO
        if digit < 0 or digit > 9:
            return so_far, dropped, position
        if so_far < _FULL:
            so_far = 10 * so_far + digit
        else:
            dropped += 1
        position += 1


def number_at(text: Integers, start: int, point: int) -> tuple[float, int]:
    """The number that starts here, and where it ends. It is NaN if there is none, or if Python must work it out."""
    sign, first = _sign_at(text, start)
    digits, exponent, position = digits_at(text, first, index(0))
    count = position - first
    if text[unsigned(position)] == point:
        first = position + 1
        digits, dropped, position = digits_at(text, first, digits)
        count += position - first
        exponent -= position - first - dropped
    if text[unsigned(position)] == _SMALL_E or text[unsigned(position)] == _CAPITAL_E:
        direction, first = _sign_at(text, position + 1)
        power, _, position = digits_at(text, first, index(0))
        if position == first:
            return np.nan, position
        exponent += direction * power
    return sign * scaled(digits, exponent) if count else np.nan, position


def _sign_at(text: Integers, position: int) -> tuple[int, int]:
    is_minus = index(text[unsigned(position)] == MINUS)
    return 1 - 2 * is_minus, position + is_minus + index(text[unsigned(position)] == PLUS)


def scaled(digits: int, exponent: int) -> float:
    """digits × 10^exponent, or NaN if it lies too near the middle of two floating-point numbers to tell."""
    near = float(digits)
    if digits <= 2**53 and abs(exponent) <= _EXACT_POWER:  # one operation on exact numbers is rounded rightly
        power = _POWERS[unsigned(_FARTHEST_POWER + abs(exponent)), 0]
        return near / power if exponent <= 0 else near * power
    if abs(exponent) > _FARTHEST_POWER:
        return np.nan
    power = _POWERS[_FARTHEST_POWER + exponent, 0]
    product = near * power
    rest = _rounding_of_product(near, power) + near * _POWERS[_FARTHEST_POWER + exponent, 1]
    rest += (digits - index(near)) * power
    doubt = 1e-28 * product
    for_dropped_digits = power if digits >= _FULL else 0.0
    rounded = product + (rest - doubt)
    return rounded if rounded == product + (rest + doubt + for_dropped_digits) else np.nan


def _rounding_of_product(a: float, b: float) -> float:
    """The rounding error of a × b, by Dekker's (1971) exact product."""
    a_high = a * (2**27 + 1) - (a * (2**27 + 1) - a)
    b_high = b * (2**27 + 1) - (b * (2**27 + 1) - b)
    a_low = a - a_high
    b_low = b - b_high
    return a_high * b_high - a * b + a_high * b_low + a_low * b_high + a_low * b_low
