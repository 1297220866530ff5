"""Dates and times as people write them. A time counts as on its own clock, whatever its zone."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Literal, get_args

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.model.cells.shapes import by_shape

DateOrder = Literal["dmy", "mdy", "ymd"]

DAY = 86_400
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WORDS = {"name": MONTHS, "half": ["am", "pm"], "sign": ["-", "+"], "utc": ["z", "utc", "gmt"]}
_LONGEST = 50
MOST_DIGITS = 15
_WEEKDAY = r"(?:[a-z]{3,9},? )?"
_ZONE = r"(?:(?P<utc>z|utc|gmt)|(?P<sign>[+-])(?P<zone_hours>\d\d)(?::?(?P<zone_minutes>\d\d))?)?"
_IN_ANY_ORDER = re.compile(r"\d\d?[/-]\d\d?[/-]\d\d")
_TIME = (
    r"(?:(?:[t:]|,? +|日 ?)(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?"
    rf"[ \u202f]?(?P<half>[ap]m)? ?{_ZONE}|日)?"
)
_DAY_OR_MONTH_FIRST = rf"(?P<first>\d\d?)[/-](?P<second_part>\d\d?)[/-](?P<year>\d{{4}}|\d\d){_TIME}"
_PATTERNS = (
    rf"(?P<year>\d{{4}})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?){_TIME}",
    _DAY_OR_MONTH_FIRST,
    rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{{4}}){_TIME}",
    rf"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d){_TIME}",
    rf"(?P<day>\d\d)(?P<name>[a-z]{{3}})(?P<year>\d{{4}}){_TIME}",
    rf"{_WEEKDAY}(?P<day>\d\d?)\.?[ /-](?P<name>[a-z]{{3}})[a-z]*\.?,?[ /-](?P<year>\d{{4}}|\d\d){_TIME}",
    rf"{_WEEKDAY}(?P<name>[a-z]{{3}})[a-z]*\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{{4}}){_TIME}",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)t(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d(?:[.,]\d+)?)?" + _ZONE,
    rf"{_WEEKDAY}(?P<name>[a-z]{{3}}) +(?P<day>\d\d?) (?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d) ?{_ZONE}"
    r" (?P<year>\d{4})",
    r"(?P<recent_year>\d{4})[-年](?P<month>\d\d)月?",
    r"(?P<hour>\d\d):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?",  # a time of day alone
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?[ \u202f]?(?P<half>[ap]m)",
)


@cache
def _form(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def date_form_of(cell: str) -> re.Match[str] | None:
    if len(cell) > _LONGEST:
        return None
    lower = cell.lower()
    return next(filter(None, (_form(pattern).fullmatch(lower) for pattern in _PATTERNS)), None)


def could_be_a_date(cell: str) -> bool:
    found = date_form_of(cell)
    if found is None:
        return False
    parts = found.groupdict()
    if "recent_year" in parts:
        return 1900 <= int(parts["recent_year"]) < 2100
    return "year" in parts or int(parts["hour"]) < 24


def orders_that_fit(cells: Sequence[str]) -> list[DateOrder]:
    """The orders of day, month and year that make the most cells such as 25/12/24 real dates, if there are any."""
    open_to_doubt = [cell for cell in cells if _IN_ANY_ORDER.match(cell)]
    if not open_to_doubt:
        return []
    counts = {order: np.isfinite(seconds_of(open_to_doubt, order)).sum() for order in get_args(DateOrder)}
    orders = [order for order, count in counts.items() if count == max(counts.values())]
    firsts, lasts = ({re.split(r"\D", cell)[place] for cell in open_to_doubt} for place in (0, 2))
    is_rarely_so = "/" in open_to_doubt[0] and len(firsts) >= len(lasts)  # with slashes, years seldom come first
    return [order for order in orders if order != "ymd"] or orders if is_rarely_so else orders


def seconds_of(cells: Sequence[str], order: DateOrder | None) -> Floats:
    """Seconds since 1970, on the clock as written. NaN stands for what is not a date, or could be either of two."""
    return clocks_and_offsets(cells, order)[0]


def clocks_and_offsets(cells: Sequence[str], order: DateOrder | None) -> tuple[Floats, Floats]:
    """Each cell's seconds since 1970 as written, and those by which its clock is ahead of UTC. Either may be NaN."""
    seconds = np.full(len(cells), np.nan)
    offsets = np.full(len(cells), np.nan)
    for shape, places in by_shape(cells, _LONGEST).items():
        found = date_form_of(shape)
        if found is not None:
            letters = "".join(map(cells.__getitem__, places)).encode("utf-32-le", "replace")
            digits = np.frombuffer(letters, np.int32).reshape(len(places), -1) - ord("0")
            parts = {name: _part(found, name, digits) for name in found.re.groupindex}
            seconds[places] = _dates(parts, order) + _times(parts)
            offsets[places] = _offsets(parts)
    return seconds, offsets


def _offsets(parts: dict[str, Floats]) -> Floats | float:
    if "sign" not in parts:
        return np.nan
    ahead = (2 * parts["sign"] - 1) * (3600 * parts["zone_hours"] + 60 * np.nan_to_num(parts["zone_minutes"]))
    return np.where(np.isnan(parts["utc"]), ahead, 0.0)


def _part(found: re.Match[str], name: str, digits: Integers) -> Floats:
    """A group's value in each cell, or NaN."""
    typed = found[name]
    if name in _WORDS and typed in _WORDS[name]:
        return np.full(len(digits), float(_WORDS[name].index(typed)))
    if name in _WORDS or typed is None:
        return np.full(len(digits), np.nan)
    places = [place for place in range(*found.span(name)) if found.string[place] == "1"][:MOST_DIGITS]
    decimals = len(places) - len(typed.replace(",", ".").partition(".")[0])
    return digits[:, places] @ 10.0 ** np.arange(len(places))[::-1] / 10.0**decimals


def _dates(parts: dict[str, Floats], order: DateOrder | None) -> Floats | float:
    if "recent_year" in parts:  # 1234-05 is more likely a code
        year = np.where((parts["recent_year"] >= 1900) & (parts["recent_year"] < 2100), parts["recent_year"], np.nan)
    elif "first" in parts and order == "ymd":
        return _dates({"year": parts["first"], "month": parts["second_part"], "day": parts["year"]}, None)
    elif "year" in parts:
        year = parts["year"]
    else:
        return np.where(parts["hour"] < 24, 0.0, np.nan)
    year = np.where(year < 100, year + np.where(year < 69, 2000, 1900), year)
    if "first" in parts:
        day, month = parts["first"], parts["second_part"]
        if order is None:  # each date must speak for itself
            is_clear = (day == month) | (np.maximum(day, month) > 12)
            day, month = np.where(is_clear, np.maximum(day, month), np.nan), np.minimum(day, month)
        elif order == "mdy":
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
