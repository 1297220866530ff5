"""JSON Lines: one record to a line."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from novikoff.base.errors import InputError
from novikoff.base.packing import from_json
from novikoff.model.cells import records
from novikoff.model.cells.batch import Batch, tidy_name
from novikoff.model.cells.records import Flat
from novikoff.model.cells.values import batch_of, of_values
from novikoff.reading.reader import File, Job, Reader
from novikoff.reading.source import refuse_format
from novikoff.reading.splitting import is_comment

_FIRST_CHARACTERS = 2**16
_FIRST_RECORDS = 10
_FIRST_LINES = 200
_OBJECT = re.compile(r'\{\s*(?:"(?:[^"\\]|\\.)*"\s*:|\})')
_LIST = re.compile(r'\[\s*[-\d"\[][^\t]*,[^\t]*[\d"\]el]\s*\],?')


def open_if_its_own(file: File) -> Reader | None:
    return JsonLinesReader(file) if holds_json(file.sample[1], file.source.name) else None


def holds_json(sample: str, name: str) -> bool:
    """Whether the lines are JSON objects. Any other JSON is refused, as it must never be split as a table."""
    lines = [line.strip() for line in sample.split("\n", _FIRST_LINES)[:_FIRST_LINES]]
    lines = [line for line in lines if line and not is_comment(line)]
    if lines[:1] == ["{"]:
        raise refuse_format(name, "a JSON file whose records span lines")
    if lines and 2 * sum(_LIST.fullmatch(line) is not None for line in lines) > len(lines):
        raise refuse_format(name, "a file of JSON lists, and not of objects with keys")
    are_objects = [_OBJECT.match(line) is not None for line in lines]
    return any(are_objects[:1]) or 2 * sum(are_objects) > len(lines)


class JsonLinesReader(Reader):
    description = "JSON Lines"
    has_header = True

    def __init__(self, file: File) -> None:
        super().__init__(file)
        self._file = file
        self.decimal = self.options.decimal or self.options.usual_decimal
        known = self.options.known
        size = _FIRST_CHARACTERS if known else self.options.batch_bytes
        keys: dict[str, None] = {}
        first_rows: list[Flat] = []
        for block, line in self._blocks(size):
            rows = self._records(block, line)[0]
            first_rows += filter(None, rows[: _FIRST_RECORDS - len(first_rows)])
            keys |= dict.fromkeys(map(tidy_name, records.keys_of(rows)))
            if known is not None:  # it says which keys matter, so the rest of the file need not be seen
                break
        if known is not None and known.encoding.has_header:
            keys = dict.fromkeys(known.encoding.names) | keys
        elif first_rows:
            last_key = tidy_name(_last_key(first_rows[:1] if self.is_live else first_rows))
            keys[last_key] = keys.pop(last_key)
        self.names = list(keys)
        if not self.names:
            raise InputError(f"{self.name} has no record with a key.")

    def _blocks(self, size: int) -> Iterator[tuple[str, int]]:
        line = self.options.skip_lines + 1
        for block in self._file.blocks(line - 1, size):
            yield block, line
            line += block.count("\n")

    def jobs(self, wanted: list[str], as_text: set[str]) -> Iterator[Job]:
        for block, line in self._blocks(self.options.batch_bytes):
            yield partial(self._parse, block, line, wanted, as_text)

    def first_rows(self, names: list[str]) -> Batch | None:
        return self._parse(*next(self._blocks(_FIRST_CHARACTERS)), names, set())

    def dicts(self) -> Iterator[tuple[list[Flat], list[int]]]:
        """Yield the records that have come so far with their lines, then those that have come since, and so on."""
        return (self._records(block, line) for block, line in self._blocks(self.options.batch_bytes))

    def _parse(self, block: str, first_line: int, wanted: list[str], as_text: set[str]) -> Batch:
        rows, lines = self._records(block, first_line)
        known = self.options.known
        if known is not None and (
            misfit := records.first_misfit(rows, wanted, known.encoding.names, known.encoding.complete)
        ):
            place, problem = misfit
            raise InputError(f"{self.name}, line {lines[place]} {problem}")
        values = records.values_of(rows, wanted)
        columns = {name: of_values(values[name], name, name in as_text, self.decimal) for name in wanted}
        return batch_of(columns, np.array(lines, np.int64), self.name, "line")

    def _records(self, block: str, first_line: int) -> tuple[list[Flat], list[int]]:
        rows = []
        lines = []
        comments = []
        for number, line in enumerate(block.split("\n"), first_line):
            if line.strip():
                try:
                    rows.append(records.flattened(_parsed(line)))
                    lines.append(number)
                except ValueError as error:
                    if is_comment(line):
                        comments.append(number)
                    else:
                        self.reject([number], line, f"is not a record ({str(error).rstrip('.')})")
        self.comments.add(comments)
        return rows, lines


def _last_key(rows: list[Flat]) -> str:
    """The key of the last column: the first record's last, unless the others all end in one key that it lacks."""
    first, *others = ([*row][-1] for row in rows)
    lacks_it = len(others) > 1 and len(set(others)) == 1 and others[0] not in rows[0]
    return others[0] if lacks_it else first


def _parsed(line: str) -> Any:
    try:
        return from_json(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"bad JSON at character {error.colno}: {error.msg}") from None
    except RecursionError:
        raise ValueError(f"it is nested past the limit of {records.MAX_NESTING} levels") from None
