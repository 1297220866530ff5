"""Dates and times as people write them. A time counts as on its own clock, whatever its zone."""

import re
from collections.abc import Sequence

import numpy as np

from novikoff.arrays import Floats

DAY = 86_400
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAY = r"(?:[a-z]{3,9},? )?"
_TIME = (
    r"(?:(?:t|,? +|日 ?)(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)?|日)?"
)
_DAY_OR_MONTH_FIRST = rf"(?P<first>\d\d?)[/-](?P<second_part>\d\d?)[/-](?P<year>\d{{4}}|\d\d){_TIME}"
_FORMS = (
    rf"(?P<year>\d{{4}})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?){_TIME}",
    _DAY_OR_MONTH_FIRST,
    rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{{4}}){_TIME}",
    r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
    rf"{_WEEKDAY}(?P<day>\d\d?)\.?[ /-](?P<name>[a-z]{{3}})[a-z]*\.?,?[ /-](?P<year>\d{{4}}|\d\d){_TIME}",
    rf"{_WEEKDAY}(?P<name>[a-z]{{3}})[a-z]*\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{{4}}){_TIME}",
    r"(?P<year>(?:19|20)\d\d)[-年](?P<month>\d\d)月?",
    r"(?P<hour>[01]\d|2[0-3]):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?",  # a time of day alone
)


def could_be_a_date(cell: str) -> bool:
    return len(cell) < 50 and any(re.fullmatch(form, cell.lower()) for form in _FORMS)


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
    import polars as pl

    seconds = np.full(len(cells), np.nan)
    places = np.arange(len(cells))
    rest = pl.Series(cells, dtype=pl.String).str.to_lowercase()
    for form in _FORMS:
        if not len(rest):
            break
        fits = rest.str.contains(f"^{form}$")
        if not fits.any():
            continue
        groups = rest.filter(fits).str.extract_groups(f"^{form}$").struct.unnest()
        parts = {}
        for group in groups:
            words = {"name": _MONTHS, "half": ["am", "pm"]}.get(group.name)
            numbers = group.cast(pl.Enum(words), strict=False).to_physical() if words else group
            parts[group.name] = numbers.cast(pl.Float64, strict=False).to_numpy()
        seconds[places[fits.to_numpy()]] = _dates(parts, day_first) + _times(parts)
        places = places[~fits.to_numpy()]
        rest = rest.filter(~fits)
    return seconds


def _dates(parts: dict[str, Floats], day_first: bool | None) -> Floats | float:
    if "year" not in parts:
        return 0.0
    year = parts["year"]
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
    exists = (month >= 1) & (month <= 12) & (day >= 1) & (day <= days_in_month)
    return np.where(exists, (first_day + day - 1) * DAY, np.nan)


def _times(parts: dict[str, Floats]) -> Floats | float:
    if "hour" not in parts:
        return 0.0
    hour, minute, second = (np.nan_to_num(parts[name]) for name in ("hour", "minute", "second"))
    if "half" in parts:
        hour = np.where(np.isnan(parts["half"]), hour, hour % 12 + 12 * parts["half"])
    return np.where((hour <= 24) & (minute < 60) & (second < 61), 3600 * hour + 60 * minute + second, np.nan)
