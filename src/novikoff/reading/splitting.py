"""The one splitter of delimited text, for samples, files and pipes. `loops.cells` has its rule for quotes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from novikoff.base.arrays import Integers
from novikoff.compiler.running import Loop
from novikoff.loops import cells
from novikoff.loops.cells import Dialect
from novikoff.model.cells.batch import EMPTY, Texts

WHOLE_LINES = "\x1f"  # a separator that no text holds
_JOIN_LINES = Loop(cells.join_lines)
_READ_CELLS = Loop(cells.read_cells)
_COMMENT = re.compile(r"\s*(?:#|%|//)")
_SHEET_ERROR = re.compile(r"\s*#(?:N/A|[A-Z_]+(?:/0)?[!?]|GETTING_DATA)")  # such as #DIV/0!, which is a cell

Cells = list[str]


def dialect_of(separator: str, in_runs: bool = False, decimal: str = ".", keeps_blank_lines: bool = False) -> Dialect:
    return Dialect(ord(separator), in_runs or separator == " ", ord(decimal), keeps_blank_lines)


def is_comment(first_cell: str) -> bool:
    return _COMMENT.match(first_cell) is not None and not _SHEET_ERROR.match(first_cell)


def count_of(character: str, data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))  # faster than bytes.count


class Block:
    """Whole records, with the fields at `numbers` read as numbers and those at `texts` as text."""

    def __init__(self, data: bytes, dialect: Dialect, numbers: list[int], texts: list[int], lines: int) -> None:
        self._data = data
        places = [*numbers, *texts]
        slots = np.full(max(places, default=0) + 1, cells.UNWANTED, np.int32)
        slots[places] = np.arange(len(places))
        rows = lines + 1
        most_values = min(rows * len(places), len(data) // 2) + 2
        # Room that is never written takes no memory.
        room = cells.Buffers(
            slots,
            np.empty((rows, 4), np.int32),
            np.empty((rows, len(numbers))),
            np.zeros((len(places), rows), np.int32),
            np.zeros((most_values, 4), np.int32),
            np.zeros(2 ** (2 * most_values).bit_length(), np.int32),
        )
        count = _READ_CELLS(len(data), np.frombuffer(data, np.uint8), dialect, room)
        self.lines, self.starts, self.fields, self.used = room.records[:count].T
        self.numbers = room.numbers[:count]
        self.codes = room.codes[:, :count]
        found = room.values[1 : room.values[0, 0] + 1]
        self.values = ["", *(self._text(*value) for value in found[:, cells.FIRST :].tolist())]  # by their codes
        self.slots = np.append(cells.UNWANTED, found[:, cells.SLOT])  # of those
        starts_with_a_quote = np.frombuffer(data, np.uint8)[found[:, cells.FIRST]] == ord('"')
        self.has_a_stray_quote = np.append(False, starts_with_a_quote & (found[:, cells.IS_QUOTED] == 0))

    def _text(self, first: int, end: int, is_quoted: int) -> str:
        typed = self._data[first:end].decode()
        return (typed.replace('""', '"').replace("\r", "\n") if is_quoted else typed).strip()

    def texts(self, slot: int, rows: Integers | slice, decimal: str) -> Texts:
        own = np.flatnonzero(self.slots == slot)
        places = np.full(len(self.slots), EMPTY, np.int32)
        places[own] = np.arange(len(own))
        found = Texts.of_codes([self.values[code] for code in own.tolist()], places[self.codes[slot]], decimal)
        return found if isinstance(rows, slice) else found[rows]

    def record(self, row: int) -> str:
        start = self.starts[row]
        return self._data[start : self._data.index(b"\n", start)].decode().replace("\r", "\n")


class Line(NamedTuple):
    """A record of a sample."""

    number: int  # from 0
    cells: Cells
    typed: str


def lines_of(sample: str, dialect: Dialect) -> list[Line]:
    """The records of a sample that are not blank."""
    data = sample.encode()
    as_they_stand = _lines_as_they_stand(data, dialect)
    joined = b"".join(whole_records([data], dialect, fields=0))
    if joined == data:
        return as_they_stand
    # The table's count of fields is that of the reading in which more lines agree.
    readings = [_lines_as_they_stand(joined, dialect), as_they_stand][:: -1 if dialect.separator == ord("\t") else 1]
    _, fields = max(map(_agreement, readings), key=lambda agreement: agreement[0])
    return _lines_as_they_stand(b"".join(whole_records([data], dialect, fields)), dialect)


def _agreement(lines: list[Line]) -> tuple[float, int]:
    """The share of the lines that have the commonest count of fields, and that count."""
    ((fields, count),) = Counter(len(line.cells) for line in lines).most_common(1) or [(0, 0)]
    return count / max(len(lines), 1), fields


def _lines_as_they_stand(data: bytes, dialect: Dialect) -> list[Line]:
    count = count_of("\n", data)
    widest = int(Block(data, dialect, [], [], count).fields.max(initial=0))
    block = Block(data, dialect, [], list(range(widest)), count)
    values = np.array(block.values, object)
    lines = [
        Line(int(block.lines[row]), values[block.codes[: block.fields[row], row]].tolist(), block.record(row))
        for row in np.flatnonzero(block.used).tolist()
    ]
    return [line for line in lines if any(line.cells)]


def whole_records(blocks: Iterable[bytes], dialect: Dialect, fields: int) -> Iterator[bytes]:
    """Blocks of whole lines, cut anew so that each holds whole records. Where they were cut changes no record."""
    waiting = b""
    for block in blocks:
        ready, waiting = _joined(waiting + block, dialect, fields, is_last=False)
        if ready:
            yield ready
    if waiting:
        yield _joined(waiting, dialect, fields, is_last=True)[0]


def _joined(data: bytes, dialect: Dialect, fields: int, is_last: bool) -> tuple[bytes, bytes]:
    """The records that are whole, and the rest."""
    if b'"' not in data:
        return data, b""
    text = np.frombuffer(data, np.uint8).copy()
    stop = _JOIN_LINES(len(text), text, dialect, fields, is_last)
    return text[:stop].tobytes(), data[stop:]
