"""Where a table starts, and whether a line names its columns.

`roles_of` says what each of the first lines can be. `readings_of` lists each way to give them those roles: titles,
then perhaps the names and a line of units, then rows. A file is read only if all ways start the rows at one line.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from novikoff.base.errors import InputError, Option
from novikoff.reading.options import Options
from novikoff.reading.profiles import Plausibility, Profile
from novikoff.reading.splitting import Cells, Line, is_comment

_MOST_TITLES = 100
_RULE = re.compile(r"[-=]+")  # that underlines a name
_UNIT = re.compile(
    r"[-–%°(\[].*|.*/.*|[kcmµun]?(?:m|g|s|l|L|V|A|W|J|N|Pa|Hz)[²³23]?|min|h|years?|days?|ft|in|lbs?|EUR|USD"
)


class Role(Enum):
    TITLE = auto()
    NAMES = auto()
    NAMES_BUT_THE_FIRST = auto()  # R leaves its column of row names unnamed
    ROW = auto()


class Reading(NamedTuple):
    first_row: int  # among the lines
    names: Cells | None
    has_row_names: bool = False


@dataclass
class FirstRecords:
    lines: list[Line]
    width: int  # without the empty fields at the end of a line
    fields: int  # with them
    number_of: dict[str, float]
    options: Options

    def is_whole(self, cells: Cells) -> bool:
        return len(cells) >= self.width and (used_cells(cells) <= self.width or len(cells) == self.fields)

    def profile_below(self, place: int) -> Profile:
        """The profile of the rows below a line. A few copies of that line are left out, as joined files have them."""
        rows = [line.cells for line in self.lines[place + 1 :] if self.is_whole(line.cells)]
        rows = rows[: max(20, 30_000 // self.width)]
        own = "\n".join(self.lines[place].cells).casefold()
        others = [row for row in rows if "\n".join(row).casefold() != own]
        if len(rows) - len(others) <= len(rows) // 10 + (len(rows) > 3):
            rows = others
        return Profile(rows, self.width, self.number_of, self.options.marks)


def used_cells(row: Cells) -> int:
    """The number of cells up to the last one that is not empty."""
    count = len(row)
    while count and not row[count - 1]:
        count -= 1
    return count


def the_reading(sample: FirstRecords, name: str, lines_above: int) -> Reading:
    readings = list(readings_of(sample))
    if sample.options.header is not None:
        as_told = [reading for reading in readings if (reading.names is not None) == sample.options.header]
        return as_told[0] if as_told else _as_told(sample, readings)
    if len({(reading.first_row, reading.has_row_names) for reading in readings}) == 1:
        return readings[0]
    doubtful = sample.lines[max(reading.first_row for reading in readings) - 1]
    place = f"{name}, line {lines_above + doubtful.number + 1}: {doubtful.typed[:80]!r}"
    other = "a title" if any(reading.has_row_names for reading in readings) else "a row of data"
    raise InputError(
        f"{place} could be column names or {other}. Fix any mistyped cell, or say which with ",
        Option("header", True),
        " or ",
        Option("header", False),
    )


def _as_told(sample: FirstRecords, readings: list[Reading]) -> Reading:
    """The reading in which the first whole line is the header or a row, as the user has said."""
    end = readings[0].first_row
    if sample.options.header:
        return Reading(end + 1, sample.lines[end].cells)
    is_a_row = sample.is_whole(sample.lines[end - 1].cells) and not is_comment(sample.lines[end - 1].cells[0])
    return Reading(end - is_a_row, None)


def readings_of(sample: FirstRecords) -> Iterator[Reading]:
    """Yield the ways to read the first lines as a header and rows. Readings with a header come first."""
    names: Cells | None = None
    for place, line in enumerate(sample.lines):
        roles = roles_of(sample, place, has_names=names is not None)
        if Role.ROW in roles:
            if Role.NAMES in roles and names is None:
                yield Reading(place + 1, line.cells)
            yield Reading(place, names)
            return
        if Role.NAMES_BUT_THE_FIRST in roles:
            yield Reading(place + 1, ["", *line.cells], has_row_names=True)
            if Role.TITLE not in roles:
                return
        elif Role.NAMES in roles and not (names and (_are_units(sample, place, names) or _are_full(sample, names))):
            names = _without_hash(line.cells, sample.width)
        elif Role.TITLE in roles and not is_comment(line.cells[0]) and _is_padded_title(names, sample.width):
            names = None
    yield Reading(len(sample.lines), names)


def roles_of(sample: FirstRecords, place: int, has_names: bool) -> set[Role]:
    cells = sample.lines[place].cells
    known = sample.options.known
    if known is not None and known.is_header(_without_hash(cells, sample.width)) and not has_names:
        return {Role.NAMES_BUT_THE_FIRST if len(cells) == sample.width - 1 else Role.NAMES}
    if sample.width == 1 and known is not None and not sample.profile_below(place).columns[0].is_numeric:
        return {Role.ROW} if known.encoding.text_columns else _roles_of_whole_line(sample, place, has_names)
    has_a_lone_mark = cells[0] in ("#", "%", "//") and sample.lines[place].typed.lstrip().startswith(f"{cells[0]} ")
    if is_comment(cells[0]) and (not sample.is_whole(cells) or used_cells(cells) == 1 or has_a_lone_mark):
        return {Role.NAMES} if not has_names and _is_numpys_header(sample, place) else {Role.TITLE}
    if place >= _MOST_TITLES and not is_comment(sample.lines[place - 1].cells[0]):
        return {Role.ROW}
    if sample.is_whole(cells):
        return _roles_of_whole_line(sample, place, has_names)
    if has_names and not _is_padded_title(sample.lines[place - 1].cells, sample.width):
        return {Role.ROW}  # a ragged one, which is reported
    return _roles_of_ragged_line(sample, place)


def _roles_of_ragged_line(sample: FirstRecords, place: int) -> set[Role]:
    line = sample.lines[place]
    filled = [cell for cell in line.cells if cell]
    profile = sample.profile_below(place)
    if len(line.cells) == sample.width - 1 and all(line.cells) and _is_row_next(sample, place):
        row_names = profile.columns[0].cells
        are_quoted = all(each.typed.lstrip().startswith('"') for each in sample.lines[place : place + 3])
        are_distinct = len(set(row_names)) == len(row_names)
        if are_quoted and are_distinct and (sample.width > 2 or " " not in filled[0]):
            return {Role.NAMES_BUT_THE_FIRST}
        if are_distinct and not _is_a_ragged_row(filled, profile) and (roles := _roles_above(row_names, line, sample)):
            return roles
    return {Role.ROW} if _is_a_ragged_row(filled, profile) else {Role.TITLE}


def _roles_above(row_names: Cells, line: Line, sample: FirstRecords) -> set[Role]:
    """The possible roles of a line that is one cell short, above a first column that could be R's row names."""
    numbers = [sample.number_of[cell] for cell in row_names if cell in sample.number_of]
    has_phrases = any(" " in cell for cell in line.cells)
    if sum(number % 1 != 0 for number in numbers) > len(row_names) / 2 or (sample.width == 2 and has_phrases):
        return set()
    is_like_a_title = has_phrases and (sample.width < 4 or ", " in line.typed or "; " in line.typed)
    if sample.width > 2 and not is_like_a_title:
        return {Role.NAMES_BUT_THE_FIRST}
    return {Role.NAMES_BUT_THE_FIRST, Role.TITLE}


def _is_a_ragged_row(filled: Cells, profile: Profile) -> bool:
    numbers = sum(cell in profile.number_of for cell in filled)
    ends = (profile.columns[0], filled[0]), (profile.columns[-1], filled[-1])
    ends_alike = any(not column.is_numeric and column.times_seen(cell) > 1 for column, cell in ends)
    return 2 * numbers > len(filled) or (ends_alike and len(filled) > 1)


def _is_row_next(sample: FirstRecords, place: int) -> bool:
    if place + 1 == len(sample.lines) or not sample.is_whole(sample.lines[place + 1].cells):
        return False
    return "alien" not in (fits := sample.profile_below(place + 1).fits_of(sample.lines[place + 1].cells)) and (
        "usual" in fits or "odd" not in fits or any(cell in sample.number_of for cell in sample.lines[place + 1].cells)
    )


def _are_names_next(sample: FirstRecords, place: int) -> bool:
    """Whether the next full line is a header. Short lines, such as a spreadsheet's titles, are skipped."""
    for below in range(place + 1, min(place + 20, len(sample.lines) - 1)):
        if used_cells(sample.lines[below].cells) >= sample.width:
            return roles_of(sample, below, has_names=False) == {Role.NAMES}
    return False


def _is_numpys_header(sample: FirstRecords, place: int) -> bool:
    """Whether the line is a NumPy header such as `# x y label`, right above the rows. With a model, it never is."""
    names = _without_hash(sample.lines[place].cells, sample.width)
    are_names = len(set(names)) == len(names) == sample.width and all(name.isidentifier() for name in names)
    is_next_a_row = _is_row_next(sample, place) and not is_comment(sample.lines[place + 1].cells[0])
    return sample.options.known is None and are_names and is_next_a_row


def _roles_of_whole_line(sample: FirstRecords, place: int, has_names: bool) -> set[Role]:
    cells = sample.lines[place].cells[: sample.width]
    profile = sample.profile_below(place)
    fits = profile.fits_of(cells)
    has_numbers = any(cell in sample.number_of for cell in cells)
    if has_names:
        return _roles_below_names(sample, place, fits)
    if used_cells(cells) < sample.width and cells[0] not in sample.number_of and _are_names_next(sample, place):
        return {Role.TITLE}
    if used_cells(cells) == 1 and sample.width > 2 and not has_numbers and "usual" not in fits:
        return {Role.TITLE}
    if sample.options.known is not None and "alien" not in fits:
        verdict = sample.options.known.is_row(cells, is_alone=not profile.rows)
        if verdict is not False:
            return {Role.ROW} if verdict or has_numbers else {Role.ROW, Role.NAMES}
    if not profile.rows:
        return {Role.ROW} if has_numbers or sample.options.known is not None else {Role.NAMES}
    if "alien" in fits:
        return _roles_of_words_over_numbers(cells, profile, fits)
    if profile.numbers_of(cells):
        return _roles_of_numbers(cells, profile, fits)
    return _roles_of_text(fits, profile.rows)


def _roles_below_names(sample: FirstRecords, place: int, fits: list[Plausibility]) -> set[Role]:
    """The possible roles of a line below a header. NAMES also covers units, and the real header below a title."""
    cells = sample.lines[place].cells[: sample.width]
    above = sample.lines[place - 1].cells
    profile = sample.profile_below(place)
    if all(map(_RULE.fullmatch, cells)) and "usual" not in fits:
        return {Role.TITLE}
    if profile.numbers_of(cells) or "usual" in fits:
        return {Role.ROW}
    is_below_a_title = _is_padded_title(above, sample.width) or is_comment(above[0])
    is_below_a_title |= any(cell in sample.number_of for cell in above)
    if "alien" in fits:
        words = {cell for cell, column in zip(cells, profile.columns, strict=True) if column.is_numeric and cell}
        are_names = (fits.count("alien") > 1 and len(words) > 1) or is_below_a_title or _are_units(sample, place, above)
    else:
        are_names = is_below_a_title and all(cells) and _roles_of_text(fits, profile.rows) == {Role.NAMES}
    return {Role.NAMES} if are_names else {Role.ROW}


def _roles_of_words_over_numbers(cells: Cells, profile: Profile, fits: list[Plausibility]) -> set[Role]:
    """The possible roles of a line with words above numbers. One word may be a typo, and a repeated one a gap."""
    numbers = profile.numbers_of(cells)
    words = [cell for cell, column in zip(cells, profile.columns, strict=True) if column.is_numeric and cell]
    is_unlike = "usual" not in fits or (fits.count("alien") > 1 and len(set(words)) == len(words))
    are_numbers_names = not numbers or _step_evenly(numbers) or 2 * len(numbers) < len(words) - len(numbers)
    are_names = (is_unlike and are_numbers_names) or (_step_evenly(numbers) and len(numbers) > 2)
    return {Role.NAMES} if are_names else {Role.NAMES, Role.ROW}


def _roles_of_numbers(cells: Cells, profile: Profile, fits: list[Plausibility]) -> set[Role]:
    """The possible roles of a line of numbers. As names they would rise, like years or pandas' 0, 1, 2."""
    numbers = profile.numbers_of(cells)
    filled = cells[1:] if not cells[0] else cells
    if filled == [str(number) for number in range(len(filled))] and len(filled) > 1:
        is_new = set(fits) != {"usual"}
        if (len(filled) > 3 and is_new) or (len(filled) > 2 and "odd" in fits) or fits.count("odd") == len(filled):
            return {Role.NAMES}
        is_chance = (profile.rows < 10 and len(filled) < 4) or (len(filled) == 2 and "odd" not in fits)
        return {Role.ROW} if is_chance else {Role.NAMES, Role.ROW}
    are_ordered = all(a < b for a, b in pairwise(numbers)) or (
        len(numbers) > 2 and all(a > b for a, b in pairwise(numbers))
    )
    texts = [
        column.fit_of(cell)
        for cell, column in zip(cells, profile.columns, strict=True)
        if not column.is_numeric or column.repeats
    ]
    is_new = bool(texts) and "usual" not in texts and ("odd" in texts or cells[-1] not in profile.number_of)
    if not are_ordered or not is_new:
        return {Role.ROW}
    are_all_odd = set(fits) == {"odd"}
    if (_step_evenly(numbers) and (len(numbers) > 2 or numbers[0] > 1000 or "odd" in fits[:-1])) or (
        are_all_odd and len(numbers) > 3
    ):
        return {Role.NAMES}
    return {Role.NAMES, Role.ROW} if are_all_odd or (_step_evenly(numbers) and profile.rows > 9) else {Role.ROW}


def _roles_of_text(fits: list[Plausibility], rows: int) -> set[Role]:
    odd = fits.count("odd")
    usual = fits.count("usual")
    if usual and (not odd or usual > 1):
        return {Role.ROW} if usual > odd else {Role.NAMES, Role.ROW}
    if (odd and not usual) or odd > 2:
        return {Role.NAMES}
    return {Role.ROW} if rows < 2 and not odd else {Role.NAMES, Role.ROW}


def _step_evenly(numbers: list[float]) -> bool:
    steps = np.diff(numbers)
    return len(steps) > 0 and steps[0] != 0 and np.allclose(steps, steps[0] if len(steps) > 1 else 1)


def _are_units(sample: FirstRecords, place: int, above: Cells) -> bool:
    """Whether the line above names each column, where this one has gaps, repeats or units."""
    cells = sample.lines[place].cells[: sample.width]
    if len(set(above[1:]) - {""}) < sample.width - 1 or is_comment(above[0]):
        return False
    named = cells[1:] if not cells[0] and all(cells[1:]) and above[0] == "" else cells
    return len(set(named) - {""}) < len(named) or 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in cells) >= len(cells)


def _are_full(sample: FirstRecords, names: Cells) -> bool:
    """Whether the names fill every column with a different word, which a title would not."""
    return len(set(names) - {""} - sample.number_of.keys()) == sample.width > 2


def _is_padded_title(cells: Cells | None, width: int) -> bool:
    return cells is not None and used_cells(cells) < width


def _without_hash(cells: Cells, width: int) -> Cells:
    if cells[0] == "#" and len(cells) == width + 1:
        return cells[1:]
    bare = cells[0].removeprefix("#").strip()
    return cells if bare.startswith("of ") else [bare, *cells[1:]]  # "# of rooms" is a name
