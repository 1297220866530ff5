"""A file or a live pipe as rows that are dicts, for a learner that needs no survey of the columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from novikoff.base.errors import InputError, Message
from novikoff.model.cells.batch import Batch, Texts, tidy_name
from novikoff.model.cells.calendar import could_be_a_date
from novikoff.model.cells.gaps import na_is_a_code
from novikoff.model.cells.matching import name_key
from novikoff.model.cells.numerals import gaps_that_are_numbers, is_a_code
from novikoff.model.cells.records import Flat, keys_of
from novikoff.model.cells.spellings import Vocabulary
from novikoff.model.cells.values import of_values
from novikoff.model.columns.encoding import Encoding
from novikoff.model.columns.stream import StreamTable
from novikoff.reading.formats import open_reader
from novikoff.reading.formats.json_lines import JsonLinesReader
from novikoff.reading.live import open_as_it_comes
from novikoff.reading.options import Known, Options
from novikoff.reading.reader import Reader
from novikoff.reading.source import Source
from novikoff.reading.survey import likely_label
from novikoff.survey.roles import is_an_id

_CELLS_AT_A_TIME = 2**16


class Record(NamedTuple):
    row: dict[Any, Any]
    label: str | None
    origin: str
    line: int
    copied: Sequence[str] = ()  # the cells that `Options.copy` names, as typed
    id: str | None = None

    def located(self, error: InputError) -> InputError:
        return InputError(f"{self.origin}, line {self.line}: ", *error.message)


class DictRows:
    """A file's rows as dicts. `table` says how its columns were read; pass an earlier file's to read this one alike."""

    def __init__(
        self,
        path: str,
        options: Options,
        table: StreamTable,
        labels: Iterable[object] | None,
        earlier_id: str | None = None,
    ) -> None:
        """`labels` holds the labels known so far, or is None if this file's labels are not wanted."""
        self._earlier_id = earlier_id
        self._encoding = table.as_encoding()
        known = None if self._encoding is None else Known(self._encoding, Vocabulary(labels or ()))
        is_exact = options.exact_text or table.exact_text
        self._options = replace(options, known=known, exact_text=is_exact, missing=(*options.missing, *table.missing))
        self._earlier = table
        self._earlier_names = set(table.names)
        self._earlier_names_by_key = {name_key(name): name for name in table.names}
        self._labels_seen = None if labels is None else set(map(str, labels))
        open_as_it_comes(path, self._open)

    def _open(self, source: Source) -> None:
        reader = self.reader = open_reader(source, self._options)
        options = self._options
        earlier = self._earlier if reader.has_columns and self._earlier.names else None
        self.notes: list[str | Message] = [*reader.notes()]
        self._name_of = _models_names(reader, None if earlier is None else self._encoding)
        self.id = self._id_as_before() if options.id is None else reader.column(options.id)
        left_out = {*map(reader.column, options.ignore), *reader.index, self.id}
        self._as_text = {*reader.categories, *reader.texts, *map(reader.column, (*options.text, *options.words))}
        self._as_numbers = set(map(reader.column, options.numbers))
        self._label = None if options.label is None else reader.column(options.label)
        if earlier is not None:
            own_name = {name: own for own, name in self._name_of.items()}
            self._label = self._label or own_name.get(earlier.label or "")
            self._as_text |= {own_name[name] for name in earlier.texts if name in own_name}
            self._as_numbers |= {own_name[name] for name in earlier.numbers if name in own_name}
            left_out |= set(reader.names) - set(self._name_of)
        names = [name for name in reader.names if name not in left_out]
        if self._labels_seen is not None and self._label is None and earlier is None and names:
            self._label, notes = likely_label(reader, names)
            self.notes += notes
        self._names = [name for name in names if name != self._label]
        ids = [name for name in self._names if is_an_id(name) and name not in self._as_text]
        if ids and earlier is None and len(self._names) > 1:
            self._names.remove(ids[0])
            self.notes.append(f"Left out {ids[0]} (it only identifies the rows).")
        self.copied = [*map(reader.column, options.copy)]
        if not self._names and reader.has_columns and self.id is None:
            raise InputError(f"{reader.name} has no column besides the label; it was read as {reader.description}.")

    def _id_as_before(self) -> str | None:
        """The column that held the ids of an earlier file, if this one has it."""
        reader = self.reader
        if self._earlier_id is None or not (reader.has_header or tuple(reader.names) == self._earlier.names):
            return None
        return next((name for name in reader.names if name_key(name) == name_key(self._earlier_id)), None)

    @property
    def columns(self) -> list[str]:
        """The keys of the rows, unless they are LIBSVM's."""
        return [self._name_of[name] for name in self._names]

    @property
    def table(self) -> StreamTable:
        if self._earlier.names or not self.reader.has_columns:
            return self._earlier
        return StreamTable(
            names=tuple(self.reader.names),
            used=tuple(self._names),
            texts=tuple(sorted(self._as_text)),
            numbers=tuple(sorted(self._as_numbers)),
            label=self._label,
            has_header=self.reader.has_header,
            decimal="," if "," in (self.reader.decimal, self.reader.typed_decimal) else ".",
            exact_text=self._options.exact_text,
            missing=self._options.missing,
            date_order=self._options.date_order,
        )

    @property
    def has_labels(self) -> bool:
        return self._label is not None or not self.reader.has_columns

    def batches(self) -> Iterator[Iterator[Record]]:
        """Yield the rows that have come so far, then those that have come since, and so on."""
        label = [] if self._label is None or self._labels_seen is None else [self._label]
        if isinstance(self.reader, JsonLinesReader):
            yield from (self._of_json(rows, lines) for rows, lines in self.reader.dicts())
            return
        as_typed = [*label, *self.copied, *filter(None, [self.id])]
        for batch in self.reader.batches(list(dict.fromkeys([*self._names, *as_typed])), {*self._as_text, *as_typed}):
            ids = repeat(None) if self.id is None else batch.texts[self.id].as_list()
            labels = self._labels(batch.texts[label[0]]) if label else repeat(None)
            copies = [batch.texts[name].by_row(np.array(batch.texts[name].values, object), "") for name in self.copied]
            copied = zip(*copies, strict=True) if copies else repeat(())
            rows = self._rows(batch.with_gaps_for(self._options.missing, self.reader.decimal))
            yield map(Record, rows, labels, repeat(batch.origin), batch.lines.tolist(), copied, ids)

    def _of_json(self, rows: list[Flat], lines: list[int]) -> Iterator[Record]:
        """Turn JSON objects into records. An object may bring keys that no earlier one had."""
        name_of = {key: self._known_name(key) for key in keys_of(rows)}
        rows = [{name_of[key]: value for key, value in row.items()} for row in rows]
        left_out = {self._label, *map(str, self._options.ignore), *(set(self.reader.names) - set(self._names))}
        cells = of_values([row.get(self._label) for row in rows], self._label or "", True, ".")
        assert isinstance(cells, Texts)
        labels: Iterable[str | None] = repeat(None) if self._labels_seen is None else self._labels(cells)
        for row, label, line in zip(rows, labels, lines, strict=False):
            copied = ["" if row.get(name) is None else str(row[name]) for name in self.copied]
            own_id = None if row.get(self.id) is None else str(row[self.id])
            yield Record(dict(self._typed(row, left_out)), label, self.reader.name, line, copied, own_id)

    def _known_name(self, key: str) -> str:
        name = tidy_name(key)
        return name if name in self._earlier_names else self._earlier_names_by_key.get(name_key(name), name)

    def _typed(self, row: Flat, left_out: set[str | None]) -> Iterator[tuple[Any, Any]]:
        """The row's values, each converted as it would be in a table."""
        gaps = gaps_that_are_numbers(self._options.missing, self.reader.decimal)
        for key, value in row.items():
            if key in left_out or (value in gaps and not isinstance(value, bool)):
                continue
            if isinstance(value, str | bool) or (key in self._as_text and value is not None):
                decimal = self.reader.decimal if isinstance(value, str) else "."
                value = self._cells(key, Texts.of_list([str(value)], decimal))[0]
            yield self._name_of.get(key, key), value

    def _labels(self, cells: Texts) -> list[str | None]:
        """Each row's label, or None. The labels above an NA decide if it is a class, wherever a batch ends."""
        seen = self._labels_seen
        assert seen is not None
        marks = self._options.marks - ({"NA"} if "NA" in seen else set())
        if "NA" not in cells.values or "NA" not in marks or "NA" in self._options.missing:
            seen.update(set(cells.values) - marks)
            return _spread(cells, [None if value in marks else value for value in cells.values])
        labels = []
        for label in _spread(cells, [*cells.values]):
            is_a_class = label not in marks or (label == "NA" and na_is_a_code(seen))
            if label is not None and is_a_class:
                seen.add(label)
            labels.append(label if is_a_class else None)
        return labels

    def _rows(self, batch: Batch) -> Iterator[dict[Any, Any]]:
        if batch.matrix is not None:
            matrix: Any = batch.matrix
            for start, stop in pairwise(matrix.indptr.tolist()):
                yield dict(zip(matrix.indices[start:stop].tolist(), matrix.data[start:stop].tolist(), strict=True))
            return
        if not self._names:
            yield from ({} for _ in range(len(batch)))
            return
        texts = {name: self._cells(name, cells) for name, cells in batch.texts.items() if name in self._names}
        numbers = dict(zip(batch.number_names, batch.numbers.T, strict=True))
        keys = self.columns
        step = _CELLS_AT_A_TIME // len(self._names) + 1
        for start in range(0, len(batch), step):
            part = slice(start, start + step)
            columns = [texts[name][part] if name in texts else numbers[name][part].tolist() for name in self._names]
            for cells in zip(*columns, strict=True):
                yield dict(zip(keys, cells, strict=True))

    def _cells(self, name: str, cells: Texts) -> list[Any]:
        """A column's values, each converted on its own, as the rest of the column may be yet to come."""
        values: list[Any] = [None if value in self._options.marks else value for value in cells.values]
        if name not in self._as_text:
            for place in np.flatnonzero(~np.isnan(cells.numbers)):
                cell = values[place]
                if cell is not None and (name in self._as_numbers or not (is_a_code(cell) or could_be_a_date(cell))):
                    values[place] = float(cells.numbers[place])
        return _spread(cells, values)


def _models_names(reader: Reader, encoding: Encoding | None) -> dict[str, str]:
    """The model's name for each column of the file. A column that the model knows and does not use is left out."""
    own = {name: name for name in reader.names}
    if encoding is None:
        return own
    sources = encoding.locate(reader.names, reader.has_header, reader.name, may_lack_any=True)
    known = set(map(name_key, encoding.names))
    is_by_name = reader.has_header and encoding.has_header
    new = {name: name for name in own if is_by_name and name_key(name) not in known}
    return new | {source: name for name, source in sources.items()}


def _spread(cells: Texts, values: list[Any]) -> list[Any]:
    return np.array([*values, None], object)[cells.codes].tolist()
