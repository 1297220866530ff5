"""A file or a live pipe as rows that are dicts, for a learner that needs no survey of the columns."""

from collections.abc import Iterator
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from novikoff.encoding.cells import Batch, Texts
from novikoff.encoding.gaps import na_is_a_code
from novikoff.errors import InputError, Message
from novikoff.reading.formats import open_reader
from novikoff.reading.live import open_as_it_comes
from novikoff.reading.options import Options
from novikoff.reading.survey import likely_label

_CELLS_AT_A_TIME = 2**16


class Record(NamedTuple):
    row: dict[Any, Any]
    label: str | None
    origin: str
    line: int


class Records:
    def __init__(self, path: str, options: Options, has_labels: bool = True) -> None:
        reader = self.reader = open_as_it_comes(path, lambda source: open_reader(source, options))
        self.notes: list[str | Message] = [*reader.notes()]
        self._options = options
        ignored = {*map(reader.column, options.ignore), *reader.index}
        self._names = [name for name in reader.names if name not in ignored]
        self._as_text = {*reader.categories, *map(reader.column, (*options.text, *options.words))}
        self._label = None if options.label is None else reader.column(options.label)
        if has_labels and len(self._names) < 2 and not reader.is_libsvm:
            raise InputError(f"{reader.name} has no column besides the label; it was read as {reader.description}.")
        if has_labels and self._label is None:
            self._label, notes = likely_label(reader, self._names)
            self.notes += notes
        self._names = [name for name in self._names if name != self._label]

    def batches(self) -> Iterator[Iterator[Record]]:
        """The rows that have come so far, then those that have come since, and so on."""
        label = [] if self._label is None else [self._label]
        for batch in self.reader.batches([*self._names, *label], {*self._as_text, *label}):
            labels = repeat(None) if self._label is None else self._labels(batch.texts[self._label])
            yield map(Record, self._rows(batch), labels, repeat(batch.origin), batch.lines.tolist())

    def _labels(self, cells: Texts) -> list[str | None]:
        marks = self._options.marks - ({"NA"} if na_is_a_code(cells.values) else set())
        return _spread(cells, [None if value in marks else value for value in cells.values])

    def _rows(self, batch: Batch) -> Iterator[dict[Any, Any]]:
        if batch.matrix is not None:
            matrix: Any = batch.matrix
            for start, stop in pairwise(matrix.indptr.tolist()):
                yield dict(zip(matrix.indices[start:stop].tolist(), matrix.data[start:stop].tolist(), strict=True))
            return
        texts = {name: self._cells(name, cells) for name, cells in batch.texts.items() if name in self._names}
        numbers = dict(zip(batch.number_names, batch.numbers.T, strict=True))
        step = _CELLS_AT_A_TIME // len(self._names) + 1
        for start in range(0, len(batch), step):
            part = slice(start, start + step)
            columns = [texts[name][part] if name in texts else numbers[name][part].tolist() for name in self._names]
            for cells in zip(*columns, strict=True):
                yield dict(zip(self._names, cells, strict=True))

    def _cells(self, name: str, cells: Texts) -> list[Any]:
        """Each cell speaks for itself, as the rest of its column may be yet to come."""
        values: list[Any] = [None if value in self._options.marks else value for value in cells.values]
        if name not in self._as_text:
            for place in np.flatnonzero(~np.isnan(cells.numbers)):
                values[place] = values[place] and float(cells.numbers[place])
        return _spread(cells, values)


def _spread(cells: Texts, values: list[Any]) -> list[Any]:
    return np.array([*values, None], object)[cells.codes].tolist()
