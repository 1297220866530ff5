"""One date or time in plain Python. It agrees with `calendar.clocks_and_offsets`, which reads a column."""

import math
from datetime import date

from novikoff.model.cells.calendar import DAY, MONTHS, MOST_DIGITS, DateOrder, date_form_of

_FIRST_DAY = date(1970, 1, 1)


def clock_and_offset(cell: str, order: DateOrder | None) -> tuple[float, float]:
    """The cell's seconds since 1970 as written, and those by which its clock is ahead of UTC. Either may be NaN."""
    found = date_form_of(cell)
    if found is None:
        return math.nan, math.nan
    parts = {name: typed for name, typed in found.groupdict().items() if typed is not None}
    try:
        return _days(parts, order) * DAY + _time(parts), _offset(parts)
    except ValueError:  # there is no such day or time
        return math.nan, _offset(parts)


def _days(parts: dict[str, str], order: DateOrder | None) -> int:
    if "recent_year" in parts:
        if not 1900 <= int(parts["recent_year"]) < 2100:  # 1234-05 is more likely a code
            raise ValueError
        return (date(int(parts["recent_year"]), int(parts["month"]), 1) - _FIRST_DAY).days
    if "year" not in parts:
        if int(parts["hour"]) >= 24:
            raise ValueError
        return 0
    year, month, day = _year_month_and_day(parts, order)
    if year < 100:
        year += 2000 if year < 69 else 1900
    return (date(year, month, day) - _FIRST_DAY).days


def _year_month_and_day(parts: dict[str, str], order: DateOrder | None) -> tuple[int, int, int]:
    year = int(parts["year"])
    if "first" not in parts:
        month = MONTHS.index(parts["name"]) + 1 if "name" in parts else int(parts["month"])
        return year, month, int(parts["day"])
    first = int(parts["first"])
    second = int(parts["second_part"])
    if order is None:  # the date must speak for itself
        if first != second and max(first, second) <= 12:
            raise ValueError
        return year, min(first, second), max(first, second)
    return {"dmy": (year, second, first), "mdy": (year, first, second), "ymd": (first, second, year)}[order]


def _time(parts: dict[str, str]) -> float:
    hour = int(parts.get("hour", 0))
    minute = int(parts.get("minute", 0))
    second = float(parts.get("second", "0")[: MOST_DIGITS + 1].replace(",", "."))
    if "half" in parts:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    if hour > 24 or minute >= 60 or second >= 61:
        raise ValueError
    return 3600 * hour + 60 * minute + second


def _offset(parts: dict[str, str]) -> float:
    if "sign" not in parts:
        return 0.0 if "utc" in parts else math.nan
    ahead = 3600.0 * int(parts["zone_hours"]) + 60 * int(parts.get("zone_minutes", 0))
    return ahead if parts["sign"] == "+" else -ahead
