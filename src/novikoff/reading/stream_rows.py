"""Data files as the model of a live stream takes them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from novikoff.base import text
from novikoff.base.arrays import Integers, Matrix
from novikoff.base.errors import ANY, InputError, Message, Option
from novikoff.model.cells.batch import Texts
from novikoff.model.columns.stream_cells import column_of, features_in
from novikoff.model.model import Model
from novikoff.reading.dicts import DictRows, Record
from novikoff.reading.options import Options
from novikoff.reading.rows import Rows, RowsRead
from novikoff.survey.classes import LabelCoder


class StreamRows(Rows):
    def __init__(self, paths: Sequence[str], options: Options, model: Model, needs_labels: bool) -> None:
        if not len(model.classes):
            raise InputError("The model has not learned anything yet.")
        self._paths = paths
        self._options = options
        self._columns = model.columns
        self._labels = model.classes.tolist() if needs_labels else None
        self._notes: list[Message] = []
        self._first = self._open(paths[0])
        self.name = self._first.reader.name
        self.is_live = self._first.reader.is_live
        self.coder = LabelCoder(model.classes)

    def _open(self, path: str) -> DictRows:
        columns = self._columns
        file = DictRows(path, self._options, columns.table, self._labels)
        name = file.reader.name
        known = {*(column_of(number, columns) for number in columns.numbers), *columns.kinds}
        if file.reader.has_columns and known.isdisjoint(file.columns):
            raise InputError(f"{name} has none of the model's columns: {text.listing(known)}.")
        if self._labels is not None and not file.has_labels:
            raise InputError(f"{name} lacks the label column. If it has another name, give ", Option("label", ANY))
        if file.columns and (absent := [own for own in columns.table.used if own not in file.columns]):
            self._notes.append([f"{name} lacks {text.listing(absent)}, which count as missing values."])
        return file

    def batches(self, progress: RowsRead | None = None) -> Iterator[list[Record]]:
        for file in chain([self._first], map(self._open, self._paths[1:])):
            for batch in file.batches():
                if records := [record for record in batch if self._labels is None or record.label is not None]:
                    yield records
            self._notes += [[note] for note in file.reader.notes()]

    def features(self, batch: list[Record]) -> Matrix:
        rows = []
        for record in batch:
            try:
                rows.append(features_in(record.row, self._columns))
            except InputError as error:
                raise record.located(error) from None
        return self._columns.encode(rows)

    def labels(self, batches: Iterable[list[Record]]) -> Integers:
        return self.coder.numbers(Texts.of_list([record.label for batch in batches for record in batch]), self.name)

    def header(self) -> tuple[list[str], str | None]:
        return self._first.copied, self._columns.table.label

    def copied(self, batch: list[Record]) -> list[list[str | None]]:
        return [*map(list, zip(*(record.copied for record in batch), strict=True))]

    def notes(self) -> list[Message]:
        return self._notes
