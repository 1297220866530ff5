"""Numbers as people write them, such as 1,234.5, −3, (3), $4 or 12%. A duration counts in seconds."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

import numpy as np

from novikoff.base.arrays import Floats
from novikoff.model.cells.shapes import AS_ONES, by_shape

_INFINITE = {f"{sign}{word}" for sign in ("", "+", "-") for word in ("inf", "Inf", "INF", "infinity", "Infinity")}
_THOUSANDS = {".": ",'’ \xa0\u202f\u2009", ",": ".'’ \xa0\u202f\u2009"}
_OTHER_MARK = {".": ",", ",": "."}
BOOLEANS = {"false": 0.0, "true": 1.0}
_LONGEST = 400
_CELLS_TO_SHOW_THE_MARK = 5000
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．－＋％", "0123456789.-+%")
# As Excel, pandas and Python write one: 26:30, 0 days 02:30:00.5 or 1 day, 2:30:00.
_DURATION = re.compile(r"(?:(-?\d+) days?,? ?)?(?:([+-]?)(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)?", re.ASCII)
_CODE = re.compile(r"[0０][0-9０-９]+")
_GROUPED_ZERO = re.compile(r"\D*0")


@cache
def _grammar(decimal: str) -> re.Pattern[str]:
    """A pattern for the shape of a number, in which each digit is 1."""
    grouped = rf"(?P<grouped>1{{1,3}}(?:[{_THOUSANDS[decimal]}]111)+(?:[{decimal}]1*)?)"
    plain = rf"(?:1+[{decimal}]?1*|[{decimal}]1+)(?P<power>[eE][-+−]?1+)?"
    unit = r"(?:\s?[$€£¥]|(?(power)|\s?%))?"
    return re.compile(rf"(?:(?P<bracket>\()|[-+−])?(?:[$€£¥]\s?[-−]?)?(?:{grouped}|{plain}){unit}(?(bracket)\))")


@cache
def _undressing(decimal: str) -> dict[int, str | None]:
    changes: dict[str, str | None] = dict.fromkeys(_THOUSANDS[decimal] + "$€£¥)\t")
    return str.maketrans(changes | {"(": "-", "−": "-", "%": "e-2", decimal: "."})


def numbers_in(cells: Sequence[str], decimal: str = ".") -> Floats:
    """The number in each cell, or NaN for any other text."""
    numbers = np.full(len(cells), np.nan)
    not_words = ["" if cell[:1].isalpha() else cell for cell in cells]  # which spares free text the look
    if not all(map(str.isascii, not_words)):
        not_words = [cell.translate(_FULL_WIDTH) if len(cell) <= _LONGEST else "" for cell in not_words]
    for shape, places in by_shape(not_words, _LONGEST).items():
        if found := _grammar(decimal).fullmatch(shape):
            typed = [not_words[place] for place in places]
            numbers[places] = _floats("\n".join(typed).translate(_undressing(decimal)).split("\n"))
            if found["grouped"]:
                numbers[[place for place in places if _GROUPED_ZERO.match(not_words[place])]] = np.nan
        elif _DURATION.fullmatch(shape):
            numbers[places] = [_seconds(not_words[place]) for place in places]
    if not _INFINITE.isdisjoint(cells):
        places = [place for place, cell in enumerate(cells) if cell in _INFINITE]
        numbers[places] = [float(cells[place]) for place in places]
    return numbers


def number_in(cell: str, decimal: str = ".") -> float:
    """The number in one cell, or NaN. It agrees with `numbers_in`."""
    if cell in _INFINITE:
        return float(cell)
    if cell[:1].isalpha() or len(cell) > _LONGEST or "\n" in cell:
        return math.nan
    typed = cell if cell.isascii() else cell.translate(_FULL_WIDTH)
    found = _grammar(decimal).fullmatch(typed.translate(AS_ONES))
    if found is None:
        return _seconds(typed) if typed else math.nan
    if found["grouped"] and _GROUPED_ZERO.match(typed):
        return math.nan
    try:
        return float(typed.translate(_undressing(decimal)))
    except ValueError:  # two signs, as in -$-4
        return math.nan


def measurement_in(cell: str, decimal: str) -> float:
    """The value of a cell in a column of numbers, or NaN. The cell may plainly show the other decimal mark."""
    number = number_in(cell, decimal)
    if math.isnan(number):
        number = number_in(cell, _OTHER_MARK[decimal])
    return BOOLEANS.get(cell.lower(), number)


def _floats(bare: list[str]) -> list[float] | float:
    try:
        return list(map(float, bare))
    except ValueError:  # two signs, as in -$-4
        return math.nan


@lru_cache(16)
def gaps_that_are_numbers(words: tuple[str, ...], decimal: str) -> tuple[float, ...]:
    """The numbers among the user's words for a missing value."""
    numbers = (measurement_in(word, decimal) for word in words if word.lower() not in BOOLEANS)
    return tuple(number for number in numbers if not math.isnan(number))


def is_a_code(cell: str) -> bool:
    """Whether the cell is a code such as 02139, which is all digits and has a leading zero."""
    return _CODE.fullmatch(cell) is not None


@np.errstate(invalid="ignore")
def decimal_evidence(cells: Iterable[str]) -> tuple[str | None, str | None]:
    """The decimal mark that most of these cells plainly show, and a cell that could be read with either."""
    marked = _first_with_a_mark(cells)
    by_point = numbers_in(marked, ".")
    by_comma = numbers_in(marked, ",")
    points = np.count_nonzero(np.isnan(by_comma) & ~np.isnan(by_point))
    commas = np.count_nonzero(np.isnan(by_point) & ~np.isnan(by_comma))
    doubtful = np.flatnonzero(np.abs(by_point - by_comma) > 0)
    mark = "," if commas > points else "."
    shown = mark if points or commas else None
    example = marked[doubtful[0]] if len(doubtful) else None
    return shown, example


def _first_with_a_mark(cells: Iterable[str]) -> list[str]:
    """The first distinct cells with a point or a comma. The search stops early, as a wide table has millions."""
    marked: dict[str, None] = {}
    for cell in cells:
        if "." in cell or "," in cell:
            marked[cell] = None
            if len(marked) == _CELLS_TO_SHOW_THE_MARK:
                break
    return list(marked)


def _seconds(cell: str) -> float:
    found = _DURATION.fullmatch(cell)
    if found is None:
        return math.nan
    days, sign, hours, minutes, seconds = found.groups("0")
    clock = 3600 * float(hours) + 60 * float(minutes) + float(seconds)
    return 86_400 * float(days) + (-clock if sign == "-" else clock)
