"""Weka's ARFF: declared columns, then rows, with ' for quotes, % for comments and ? for a missing value."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from novikoff.base.errors import InputError
from novikoff.model.cells.batch import distinct_names
from novikoff.reading.formats.delimited import DelimitedReader
from novikoff.reading.layout import TableLayout
from novikoff.reading.reader import File, Reader

_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?i)\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_BEFORE_COMMENT = re.compile(rf"(?:(?:^|(?<=[,{{\s]))(?:{_QUOTED})|[^%])*")
_CELL = re.compile(rf" *((?:\d+ +)?(?:{_QUOTED})|[^,\t]*?) *(?:,\t*|\t+,?|$)")
_WORD = re.compile(rf"{_QUOTED}|\S+")
_WEIGHT = re.compile(r"(?m)[,}\s]\s*\{\s*([-+.\deE]+)\s*\}\s*(?:%.*)?$")
_WEIGHTS = "weight of the row"
# Java's letters for the parts of a date, and Python's.
_DATE_PARTS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"}
_DATE_PARTS |= {"HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p"}
_DATE_PARTS |= {"EEEE": "%A", "EEE": "%a", "Z": "%z", "XXX": "%z", "X": "%z"}


class _Attribute(NamedTuple):
    name: str
    kind: str

    @property
    def zero(self) -> str:
        """The value of a cell that a sparse row leaves out: 0, or the first category."""
        return _cells_of(self.kind[1:].rstrip("} "))[0] if self.kind.startswith("{") else "0"

    @property
    def date_format(self) -> str | None:
        declared = re.fullmatch(r"(?i)date\s+(.+)", self.kind)
        if declared is None:
            return None
        java = _unquoted(declared[1])
        return re.sub(r"'([^']*)'|([A-Za-z])\2*", lambda part: part[1] or _DATE_PARTS.get(part[0], part[0]), java)


def open_if_its_own(file: File) -> Reader | None:
    first = next((line for line in file.sample[1].split("\n") if line.strip() and line.strip()[0] != "%"), "")
    if not re.match(r"(?i)\s*@(relation|attribute)\s", first):
        return None
    attributes, header_lines = _declarations(file)
    has_weights = any("{" in block and _WEIGHT.search(block) for block in file.blocks(header_lines))
    weights = [_Attribute(_WEIGHTS, "numeric")] * has_weights
    names = distinct_names([attribute.name for attribute in (*weights, *attributes)])
    numeric = [each.kind.lower().startswith(("numeric", "real", "integer")) for each in (*weights, *attributes)]
    layout = TableLayout(",", ".", names, True, header_lines + 1, 0, numeric, len(names))
    rows = _Rows(attributes, has_weights)

    def blocks(skip_lines: int, size: int) -> Iterator[str]:
        return map(rows.as_csv, file.blocks(skip_lines, size))

    reader = DelimitedReader(file, layout, blocks, "ARFF")
    declared = zip(names[has_weights:], attributes, strict=True)
    reader.categories = [name for name, attribute in declared if attribute.kind.startswith("{")]
    reader.weights = names[0] if has_weights else None
    return reader


def _declarations(file: File) -> tuple[list[_Attribute], int]:
    """The declared attributes, and the number of the @data line."""
    attributes = []
    lines = (line for block in file.blocks(0) for line in block[:-1].split("\n"))
    for number, line in enumerate(lines, 1):
        if declared := _ATTRIBUTE.match(_without_comment(line)):
            attributes.append(_Attribute(_unquoted(declared[1]), declared[2].strip()))
            if declared[2].lower().startswith("relational"):
                raise InputError(
                    f"{file.source.name}, line {number}: a relational attribute is not a column of a table."
                )
        elif line.strip().lower().startswith("@data") and attributes:
            return attributes, number
    raise InputError(f"{file.source.name} is an ARFF file, but it lacks its @attribute or @data lines.")


class _Rows:
    def __init__(self, attributes: list[_Attribute], has_weights: bool) -> None:
        self._zeros = [attribute.zero for attribute in attributes]
        self._dates = {place: form for place, each in enumerate(attributes) if (form := each.date_format)}
        self._has_weights = has_weights

    def as_csv(self, block: str) -> str:
        if not (self._dates or self._has_weights or re.search(r"""['"%{\t]|[^,] """, block)):
            return block
        return "\n".join(map(self._line, block.split("\n")))

    def _line(self, line: str) -> str:
        line = _without_comment(line).strip()
        if not line:
            return ""
        weight = _WEIGHT.search(line)
        if weight:
            line = line[: line.rindex("{")].rstrip(", \t")
        cells = self._filled_in(line[1:].removesuffix("}")) if line.startswith("{") else _cells_of(line)
        if len(cells) == 1 and len(self._zeros) > 1:
            cells = _WORD.findall(line)
        cells = [_unquoted(cell) for cell in cells]
        for place, form in self._dates.items():
            with suppress(IndexError, ValueError):  # the cell is then reported as it stands
                cells[place] = datetime.strptime(cells[place], form).isoformat()
        if self._has_weights:
            cells.insert(0, weight[1] if weight else "1")
        return ",".join('"' + cell.replace('"', '""') + '"' for cell in cells)

    def _filled_in(self, entries: str) -> list[str]:
        cells = dict(enumerate(self._zeros))
        for entry in filter(None, _cells_of(entries.replace("\t", " "))):
            place, _, cell = entry.partition(" ")
            is_a_place = place.isdecimal() and len(place) < 10
            column = int(place) if is_a_place else -1  # one cell too many, so that the line is reported
            cells[column] = cell.strip() or place
        return list(cells.values())


def _without_comment(line: str) -> str:
    found = _BEFORE_COMMENT.match(line) if "%" in line else None
    return line if found is None else found[0]


def _cells_of(line: str) -> list[str]:
    cells: list[str] = _CELL.findall(line)
    return cells[:-1] if len(cells) > 1 and not line.endswith(",") else cells


def _unquoted(cell: str) -> str:
    if len(cell) < 2 or cell[0] not in "'\"" or cell[-1] != cell[0]:
        return cell
    return re.sub(r"\\(.)", lambda escape: " " if escape[1] in "nrt" else escape[1], cell[1:-1])
