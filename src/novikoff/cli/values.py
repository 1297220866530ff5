"""Turning the text of an option into its value."""

from argparse import ArgumentTypeError
from collections.abc import Callable
from typing import Any

Convert = Callable[[str], Any]


def _expecting(wanted: str, convert: Convert, accepts: Callable[[Any], bool] = lambda value: True) -> Convert:
    def checked(given: str) -> Any:
        try:
            if accepts(value := convert(given)):
                return value
        except ValueError:
            pass
        raise ArgumentTypeError(f"expected {wanted}, not {given!r}")

    return checked


def at_least(least: int) -> Convert:
    return _expecting(f"a whole number from {least}", int, lambda value: least <= value < 2**40)


def number_or(*words: str) -> Convert:
    return _expecting(" or ".join(["a number", *words]), lambda given: given if given in words else float(given))


def listed(kind: type) -> Convert:
    return _expecting("a list split by commas", lambda given: [kind(item) for item in given.split(",")])


def ending_in(*suffixes: str) -> Convert:
    return _expecting(f"a name that ends in {' or '.join(suffixes)}", str, lambda name: name.lower().endswith(suffixes))


def _class_weights(given: str) -> Any:
    if given == "balanced":
        return given
    return {name: float(weight) for name, weight in (item.rsplit("=", 1) for item in given.split(","))}


def _pairs(given: str) -> Any:
    if given == "auto" or given.isdecimal():
        return given if given == "auto" else int(given)
    return [(first, second) for first, second in (pair.split(":") for pair in given.split(","))]


def _rows_or_share(given: str) -> float:
    return int(given) if given.isdecimal() else float(given.replace("%", "e-2"))


rows_or_share = _expecting(
    "a number of rows, or a share below 1", _rows_or_share, lambda n: n > 0 and (n < 1 or isinstance(n, int))
)
picture = ending_in(".png", ".svg", ".pdf", ".jpg")
port = _expecting("a port from 0 to 65535", int, lambda value: 0 <= value < 2**16)
share = _expecting("a number from 0 to 1", float, lambda value: 0 <= value <= 1)
digits = _expecting("a number of digits from 1 to 17", int, lambda value: 1 <= value <= 17)
positive = _expecting("a number above 0", float, lambda value: value > 0)
class_weights = _expecting("balanced, or pairs such as yes=3,no=1", _class_weights)
passes = _expecting(
    "a whole number or none",
    lambda given: {"none": None, "auto": "auto"}[given.lower()] if given.lower() in ("none", "auto") else int(given),
)
separator = _expecting(
    "one character, tab or space",
    lambda given: {"tab": "\t", "\\t": "\t", "space": " "}.get(given, given),
    lambda mark: len(mark) == 1 and not mark.isalnum() and mark not in '"\r\n\0',
)
pairs = _expecting("a count, auto, or pairs such as age:income,city:size", _pairs)
