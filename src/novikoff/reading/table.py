"""One or more data files, read under an encoding: whole, or again for each pass."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import FewRows, Floats, Integers, Labels, Matrix, is_sparse, stack
from novikoff.base.errors import ANY, InputError, Message, Option
from novikoff.model.cells.batch import Batch
from novikoff.model.cells.spellings import Vocabulary, spelling
from novikoff.model.columns.encoding import Encoding
from novikoff.model.columns.events import Events
from novikoff.model.columns.indices import ByIndex
from novikoff.model.columns.kinds.base import Column
from novikoff.model.columns.kinds.number import Number
from novikoff.model.model import Model
from novikoff.reading.formats import open_reader
from novikoff.reading.live import open_as_it_comes
from novikoff.reading.options import Known, Options
from novikoff.reading.reader import Reader
from novikoff.reading.rows import Rows, RowsRead
from novikoff.reading.source import Source
from novikoff.survey.classes import LabelCoder

if TYPE_CHECKING:
    from novikoff.reading.holding import HeldRows

# No column's name starts with a space.
LABEL = " label"
_COPIED = " copy "
_WEIGHTS = " weights"
_GROUP = " group"
_FEW_ROWS = 1000  # which are encoded one cell at a time sooner than SciPy is imported

Paths = Sequence[str | PathLike[str] | Source]


class Table(Rows):
    def __init__(self, readers: list[Reader], encoding: Encoding, classes: Labels, needs_labels: bool) -> None:
        for reader in readers:
            if reader.has_columns != encoding.has_columns:
                kinds = ("a table", "a LIBSVM file") if reader.has_columns else ("a LIBSVM file", "a table")
                raise InputError(f"{reader.name} is {kinds[0]}, but the training data is {kinds[1]}.")
        self.readers = readers
        self.name = readers[0].name
        self.is_live = readers[0].is_live
        self.encoding = encoding
        self.coder = LabelCoder(classes)
        self.events = Events()
        self._needs_labels = needs_labels
        self._no_label = encoding.marks - set(map(str, classes.tolist()))
        self._sources = [self._locate(reader) for reader in readers]

    @classmethod
    def like(cls, paths: Paths, options: Options, encoding: Encoding, classes: Labels, needs_labels: bool) -> "Table":
        encoding = replace(encoding, missing=[*encoding.missing, *options.missing]) if options.missing else encoding
        known = Known(encoding, Vocabulary(classes.tolist()))
        options = replace(options, missing=tuple(encoding.missing), exact_text=encoding.exact_text, known=known)
        return cls([open_reader(path, options) for path in paths], encoding, classes, needs_labels)

    @classmethod
    def for_model(cls, paths: Paths, options: Options, model: Model, needs_labels: bool) -> "Table":
        if model.columns.encoding is not None:
            return cls.like(paths, options, model.columns.encoding, model.classes, needs_labels)
        known = Known(_encoding_of_arrays(model, None), Vocabulary(model.classes.tolist()))
        readers = [open_reader(path, replace(options, known=known)) for path in paths]
        encoding = replace(_encoding_of_arrays(model, readers[0]), missing=list(options.missing))
        return cls(readers, encoding, model.classes, needs_labels)

    def header(self) -> tuple[list[str], str | None]:
        first = self.readers[0]
        return [*map(first.column, first.options.copy)], self.encoding.label

    def copied(self, batch: Batch) -> list[list[str | None]]:
        return [batch.texts[f"{_COPIED}{name}"].as_list() for name in self.readers[0].options.copy]

    def _locate(self, reader: Reader) -> dict[str, str]:
        """The name that each needed column has in this file."""
        options = reader.options
        names = [
            name for name in reader.names if name != reader.weights or reader.has_header == self.encoding.has_header
        ]
        sources = self.encoding.locate(names, reader.has_header, reader.name)
        label = sources.pop(self.encoding.label or LABEL, None)
        if self._needs_labels:
            sources[LABEL] = label or self._other_label(reader, set(sources.values()))
            if (weights := options.weights or reader.weights) is not None:
                sources[_WEIGHTS] = reader.column(weights)
            if options.group is not None:
                sources[_GROUP] = reader.column(options.group)
        return sources | {f"{_COPIED}{name}": reader.column(name) for name in options.copy}

    def _other_label(self, reader: Reader, used: set[str]) -> str:
        if reader.options.label is not None:
            return reader.column(reader.options.label)
        unknown = [name for name in reader.names if name not in used and name not in self.encoding.names]
        if self.encoding.label is None and unknown:  # a model from Python never knew the label's name
            return unknown[-1]
        which = "a label column" if self.encoding.label is None else f"the label column {self.encoding.label!r}"
        raise InputError(f"{reader.name} lacks {which}. If it has another name, give it with ", Option("label", ANY))

    def batches(self, progress: RowsRead | None = None) -> Iterator[Batch]:
        """The rows under the encoding's column names. Where labels are needed, rows without one are left out."""
        self.events.unlabelled.clear()
        rows = 0
        for reader, sources in zip(self.readers, self._sources, strict=True):
            as_text = {source for name, source in sources.items() if self._is_text(name)}
            no_features = [name for name in sources if name.startswith(" ")]
            for parsed in reader.batches(list(dict.fromkeys(sources.values())), as_text):
                batch = parsed.renamed(sources).with_gaps_for(self.encoding.missing, reader.decimal, no_features)
                if self._needs_labels:
                    batch = self._labelled(batch)
                rows += len(batch)
                if progress is not None:
                    progress(rows)
                if len(batch):
                    yield batch

    def _is_text(self, name: str) -> bool:
        return name in self.encoding.text_columns or name in (LABEL, _GROUP) or name.startswith(_COPIED)

    def _labelled(self, batch: Batch) -> Batch:
        cells = batch.texts[LABEL]
        is_mark = cells.among(self._no_label)
        has_label = ~cells.by_row(is_mark, True)
        if has_label.all():
            return batch
        self.events.unlabelled.update({cells.values[place]: cells.counts[place] for place in np.flatnonzero(is_mark)})
        self.events.unlabelled[""] += len(cells) - int(cells.counts.sum())
        return batch.filter(has_label)

    def labels(self, batches: Iterable[Batch]) -> Integers:
        return np.concatenate([self.coder.numbers(batch.texts[LABEL], batch.origin) for batch in batches])

    def features(self, batch: Batch) -> Matrix:
        return self.encoding.encode(batch, self.events)

    def few_features(self, batch: Batch) -> FewRows | None:
        decimals = {cells.decimal for cells in batch.texts.values()} or {"."}
        if len(batch) > _FEW_ROWS or not self.encoding.is_sparse or len(decimals) > 1:
            return None
        columns = [batch.cells_of(column.name, column.reads_text) for column in self.encoding.columns]
        events = copy.deepcopy(self.events)
        try:
            rows = self.encoding.encode_rows(zip(*columns, strict=True), decimals.pop(), events)
        except ValueError:  # which `features` will meet too, and it can say where
            return None
        self.events = events
        return rows

    def row_weights(self, rows: "HeldRows") -> Floats | None:
        if _WEIGHTS not in self._sources[0]:
            return None
        parts = []
        for batch in rows.batches:
            parts.append(batch.as_numbers((_WEIGHTS,))[:, 0])
            is_sound = (parts[-1] >= 0) & (parts[-1] < np.inf)
            if not is_sound.all():
                place = batch.place(is_sound.argmin(), self._sources[0][_WEIGHTS])
                raise InputError(f"{place}: a weight must be a number from 0.")
        return np.concatenate(parts)

    def groups(self, rows: "HeldRows") -> Integers | None:
        """Each row's group, numbered in the order in which they come. A row with none is a group of its own."""
        if _GROUP not in self._sources[0]:
            return None
        number_of: dict[str | int, int] = {}
        names = (name for batch in rows.batches for name in batch.texts[_GROUP].as_list())
        keys = (
            row if name in self.encoding.marks or name is None else spelling(name) for row, name in enumerate(names)
        )
        return np.array([number_of.setdefault(key, len(number_of)) for key in keys])

    def no_rows(self) -> InputError:
        return InputError(f"{self.name} has no labelled rows of data; it was read as {self.readers[0].description}.")

    def notes(self, with_fills: bool = True) -> list[Message]:
        return [*([note] for reader in self.readers for note in reader.notes()), *self.events.notes(with_fills)]


def features_of(rows: "HeldRows", encoding: Encoding, events: Events | None = None) -> Matrix:
    if encoding.is_plain:
        X = rows.as_they_stand(tuple(column.name for column in encoding.columns))
        if X is not None:
            return X
    parts = (encoding.encode(batch, events) for batch in rows.batches)
    first = next(parts)
    if is_sparse(first) or len(rows.batches) == 1:
        return stack([first, *parts])
    X = np.empty((len(rows), encoding.width))  # filled in place, so that the rows are not held twice
    X[: len(first)] = first
    done = len(first)
    for part in parts:
        X[done : done + len(part)] = part
        done += len(part)
    return X


def _encoding_of_arrays(model: Model, reader: Reader | None) -> Encoding:
    """The encoding for a model that was fitted on numbers in Python: the file's columns are its features."""
    if reader is not None and not reader.has_columns:
        if reader.options.first_index is None:
            raise InputError(
                f"The model was not trained on a LIBSVM file, so it cannot know whether the indices of {reader.name} "
                "start at 0 or 1. Say which with ",
                Option("first_index", ANY),
            )
        return ByIndex(
            reader.names, False, "label", first_index=reader.options.first_index, index_count=model.columns.width
        )
    named = model.columns.matching_encoding
    if named is not None and named.has_header and (reader is None or reader.has_header):
        return named
    if reader is None:
        return Encoding([], False, None)
    options = reader.options
    left_out = {reader.column(name) for name in (*options.ignore, options.label) if name is not None}
    names = [name for name in reader.names if name not in left_out]
    label = None if options.label is None else reader.column(options.label)
    if label is None and len(names) == model.columns.width + 1:
        label = names.pop()
    if len(names) != model.columns.width:
        raise InputError(
            f"{reader.name} has {text.count(len(reader.names), 'column')}. The model needs {model.columns.width}, "
            "or one more with the label."
        )
    return Encoding(reader.names, False, label, _numbers(names, model), keeps_gaps=model.columns.keeps_gaps)


def _numbers(names: list[str], model: Model) -> list[Column]:
    means = model.columns.means
    return [Number(name, None if means is None else float(means[place])) for place, name in enumerate(names)]


def open_for_a_model(paths: Sequence[str], options: Options, model: Model, needs_labels: bool) -> Table:
    """Open the files for a model. If no labels are needed, a pipe is read as it comes, to answer each row at once."""
    if len(paths) > 1 or needs_labels:
        return Table.for_model(paths, options, model, needs_labels)
    return open_as_it_comes(paths[0], lambda source: Table.for_model([source], options, model, needs_labels))
