"""Dates and times as people write them. A time counts as on its own clock, whatever its zone."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from novikoff.base.arrays import Floats, Integers

DAY = 86_400
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WORDS = {"name": _MONTHS, "half": ["am", "pm"]}
_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_LONGEST = 50
_MOST_DIGITS = 15
_WEEKDAY = r"(?:[a-z]{3,9},? )?"
_TIME = (
    r"(?:(?:t|,? +|日 ?)(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)?|日)?"
)
_DAY_OR_MONTH_FIRST = rf"(?P<first>\d\d?)[/-](?P<second_part>\d\d?)[/-](?P<year>\d{{4}}|\d\d){_TIME}"
_PATTERNS = (
    rf"(?P<year>\d{{4}})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?){_TIME}",
    _DAY_OR_MONTH_FIRST,
    rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{{4}}){_TIME}",
    r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
    rf"{_WEEKDAY}(?P<day>\d\d?)\.?[ /-](?P<name>[a-z]{{3}})[a-z]*\.?,?[ /-](?P<year>\d{{4}}|\d\d){_TIME}",
    rf"{_WEEKDAY}(?P<name>[a-z]{{3}})[a-z]*\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{{4}}){_TIME}",
    r"(?P<recent_year>\d{4})[-年](?P<month>\d\d)月?",
    r"(?P<hour>\d\d):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?",  # a time of day alone
)


@cache
def _forms() -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.ASCII) for pattern in _PATTERNS]


def could_be_a_date(cell: str) -> bool:
    matches = (form.fullmatch(cell.lower()) for form in _forms()) if len(cell) < _LONGEST else ()
    found = next(filter(None, matches), None)
    if found is None:
        return False
    parts = found.groupdict()
    if "recent_year" in parts:
        return 1900 <= int(parts["recent_year"]) < 2100
    return "year" in parts or int(parts["hour"]) < 24


def day_comes_first(cells: Sequence[str]) -> bool | None:
    """In dates such as 25/12/2024. None if no date tells."""
    for cell in cells:
        if found := re.match(r"(\d\d?)[/-](\d\d?)[/-]", cell):
            if int(found[1]) > 12:
                return True
            if int(found[2]) > 12:
                return False
    return None


def seconds_of(cells: Sequence[str], day_first: bool | None) -> Floats:
    """Since 1970. NaN for what is not a date, or could be either of two."""
    seconds = np.full(len(cells), np.nan)
    for shape, places, digits in _by_shape(cells):
        for form in _forms():
            if found := form.fullmatch(shape):
                parts = {name: _part(found, name, digits) for name in form.groupindex}
                seconds[places] = _dates(parts, day_first) + _times(parts)
                break
    return seconds


def _by_shape(cells: Sequence[str]) -> Iterator[tuple[str, list[int], Integers]]:
    """Cells that differ only in their digits are parsed together. Gives their shape, places and digits."""
    places_of = defaultdict(list)
    short = [cell if len(cell) < _LONGEST and "\n" not in cell else "" for cell in cells]
    shapes = "\n".join(short).encode(errors="replace").translate(_AS_ZEROS).split(b"\n")
    for place, shape in enumerate(shapes):
        places_of[shape].append(place)
    for shape, places in places_of.items():
        if b"0" in shape:
            letters = "".join(map(cells.__getitem__, places)).encode("utf-32-le", "replace")
            digits = np.frombuffer(letters, np.int32).reshape(len(places), -1) - ord("0")
            yield shape.decode().lower(), places, digits


def _part(found: re.Match[str], name: str, digits: Integers) -> Floats:
    """A group's value in each cell, or NaN."""
    typed = found[name]
    if name in _WORDS and typed in _WORDS[name]:
        return np.full(len(digits), float(_WORDS[name].index(typed)))
    if name in _WORDS or typed is None:
        return np.full(len(digits), np.nan)
    places = [place for place in range(*found.span(name)) if found.string[place] == "0"][:_MOST_DIGITS]
    decimals = len(places) - len(typed.partition(".")[0])
    return digits[:, places] @ 10.0 ** np.arange(len(places))[::-1] / 10.0**decimals


def _dates(parts: dict[str, Floats], day_first: bool | None) -> Floats | float:
    if "recent_year" in parts:  # 1234-05 is more likely a code
        year = np.where((parts["recent_year"] >= 1900) & (parts["recent_year"] < 2100), parts["recent_year"], np.nan)
    elif "year" in parts:
        year = parts["year"]
    else:
        return np.where(parts["hour"] < 24, 0.0, np.nan)
    year = np.where(year < 100, year + np.where(year < 69, 2000, 1900), year)
    if "first" in parts:
        day, month = parts["first"], parts["second_part"]
        if day_first is None:  # each date must speak for itself
            is_clear = (day == month) | (np.maximum(day, month) > 12)
            day, month = np.where(is_clear, np.maximum(day, month), np.nan), np.minimum(day, month)
        elif not day_first:
            day, month = month, day
    else:
        day = parts.get("day", np.ones(len(year)))
        month = parts["name"] + 1 if "name" in parts else parts["month"]
    months = np.nan_to_num(12 * (year - 1970) + month - 1).astype(np.int64).astype("datetime64[M]")
    first_day = months.astype("datetime64[D]").astype(np.int64)
    days_in_month = (months + np.timedelta64(1, "M")).astype("datetime64[D]").astype(np.int64) - first_day
    exists = np.isfinite(year) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= days_in_month)
    return np.where(exists, (first_day + day - 1) * DAY, np.nan)


def _times(parts: dict[str, Floats]) -> Floats | float:
    if "hour" not in parts:
        return 0.0
    hour, minute, second = (np.nan_to_num(parts[name]) for name in ("hour", "minute", "second"))
    if "half" in parts:
        hour = np.where(np.isnan(parts["half"]), hour, hour % 12 + 12 * parts["half"])
    return np.where((hour <= 24) & (minute < 60) & (second < 61), 3600 * hour + 60 * minute + second, np.nan)
