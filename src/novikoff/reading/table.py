"""One or more data files as a table of features and labels, read whole or again for each pass."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike

import numpy as np
import polars as pl

from novikoff import text
from novikoff.arrays import Matrix, is_sparse, stack
from novikoff.encoding.cells import Batch
from novikoff.encoding.encoding import Column, Encoding
from novikoff.encoding.spellings import Vocabulary, is_number, spelling
from novikoff.errors import InputError
from novikoff.labels import MAX_CLASSES
from novikoff.model import Model
from novikoff.reading import roles
from novikoff.reading.base import Reader
from novikoff.reading.census import Census
from novikoff.reading.holding import Holder
from novikoff.reading.readers import open_reader
from novikoff.reading.source import Options
from novikoff.reading.stack import Stack

_WEIGHTS, COPIED = " weights", " copy "  # no column's name starts with a space
Paths = Sequence[str | PathLike[str]]


class Table:
    """`for_training` works out an encoding from the files; `for_model` reads them with a model's."""

    encoding: Encoding
    classes: np.ndarray
    census: Census

    def __init__(self, readers: list[Reader], encoding: Encoding, needs_labels: bool) -> None:
        self.readers, self.encoding, self.needs_labels = readers, encoding, needs_labels
        self.events: Counter[str] = Counter()
        self.remarks: list[str] = []
        self.watcher: Callable[[int], object] = lambda rows: None
        self._as_text = encoding.text_columns
        for reader in readers:
            if reader.is_libsvm != (encoding.first_index is not None):
                kinds = ("a LIBSVM file", "a table") if reader.is_libsvm else ("a table", "a LIBSVM file")
                raise InputError(f"{reader.name} is {kinds[0]}, but the training data is {kinds[1]}.")
        self._sources = [self._locate(reader) for reader in readers]

    def _locate(self, reader: Reader) -> dict[str, str]:
        label = self.encoding.label or ""
        if reader.is_libsvm:
            return {label: "label"}
        sources = self.encoding.locate(reader.names, reader.has_header, reader.name)
        if reader.options.label is not None and label not in sources:
            sources[label] = reader.column(reader.options.label)
        sources |= {f"{COPIED}{name}": reader.column(name) for name in reader.options.copy}
        if self.needs_labels and reader.options.weights is not None:
            sources[_WEIGHTS] = reader.column(reader.options.weights)
        if self.needs_labels and label not in sources:
            raise InputError(
                f"{reader.name} lacks the label column {label!r}. If it has another name, give it with --label."
            )
        return sources

    @classmethod
    def for_training(cls, paths: Paths, options: Options) -> "Table":
        """Call `survey` next."""
        readers = [open_reader(path, options) for path in paths]
        first = readers[0]
        if first.is_libsvm:
            return cls(readers, Encoding(first.names, False, "label", first_index=1), True)
        if len(first.names) < 2:
            raise InputError(
                f"{first.name} has only one column, read as {first.description}. If that is wrong, give --separator."
            )
        ignored = {first.column(name) for name in (*options.ignore, options.weights) if name is not None}
        others = [name for name in first.names if name not in ignored] or first.names
        label = others[-1] if options.label is None else first.column(options.label)
        if label in ignored:
            raise InputError(f"The column {label!r} cannot be both the label and ignored.")
        as_text = {first.column(name) for name in options.text}
        columns = [Column(name, categories=[] if name in as_text else None) for name in others if name != label]
        encoding = Encoding(first.names, first.has_header, label, columns)
        return cls(readers, replace(encoding, missing=[*options.missing], exact_text=options.exact_text), True)

    @classmethod
    def like(cls, paths: Paths, options: Options, encoding: Encoding, needs_labels: bool) -> "Table":
        options = replace(
            options,
            missing=(*options.missing, *encoding.missing),
            exact_text=encoding.exact_text,
            known_names=frozenset(encoding.names),
            known_values=frozenset(value for column in encoding.columns for value in column.categories or ()),
        )
        return cls([open_reader(path, options) for path in paths], encoding, needs_labels)

    @classmethod
    def for_model(cls, paths: Paths, options: Options, model: Model, needs_labels: bool) -> "Table":
        if model.inputs.encoding is not None:
            table = cls.like(paths, options, model.inputs.encoding, needs_labels)
        else:
            options = replace(options, known_names=frozenset(model.inputs.feature_names or ()))
            readers = [open_reader(path, options) for path in paths]
            table = cls(readers, _plain_encoding(model, readers[0]), needs_labels)
        table.classes = model.classes
        return table

    def take_classes(self, classes: np.ndarray, batches: Iterable[Batch]) -> None:
        """These classes, followed by any other labels in the batches."""
        self.classes = classes
        for batch in batches:
            strangers = batch.frame[self.encoding.label or ""].filter(self.labels(batch) == -1).unique()
            new = sorted({spelling(name, batch.decimal) for name in strangers})
            if len(self.classes) + len(new) > min(MAX_CLASSES, 2 * len(classes) + 20):
                raise InputError(
                    f"{batch.origin} has labels such as {text.listing(new, 3)}; "
                    f"the classes are {text.listing(classes)}."
                )
            if new:
                numeric = self.classes.dtype.kind in "iuf" and all(map(is_number, new))
                added = np.array([json.loads(name) for name in new]) if numeric else np.array(new, dtype=object)
                self.classes = np.concatenate([self.classes, added])

    def survey(self, holder: Holder) -> None:
        """Settle the columns and classes, and leave the rows in the holder."""
        first, label = self.readers[0], self.encoding.label or ""
        names, forced = [column.name for column in self.encoding.columns], self.encoding.text_columns

        def take_census() -> Census:
            batches = holder.watch(self.batches(), sum(reader.size for reader in self.readers) // 2)
            return Census(names, label, batches, first.options.exact_text)

        census = take_census()
        if not census.rows:
            raise InputError(f"{first.name} has no labelled rows of data; it was read as {first.description}.")
        self.classes = roles.classes_of(census, label, next(iter(holder.rows)))
        self._as_text = roles.text_columns(census, forced)
        numbers = dict(zip(names, census.numbers, strict=True))
        if any(census.spelled[name] < census.words[name] + numbers[name] for name in self._as_text):
            census = take_census()  # a column turned out to be text only after some of it was read as numbers
        if not first.is_libsvm:
            kept = forced | {first.column(name) for name in first.options.keep}
            columns, self.remarks = roles.choose_columns(census, first.names, self._as_text, kept)
            self.encoding = replace(self.encoding, columns=columns)
        if first.has_header and first.options.label is None:
            self.remarks.insert(0, f"Took the last column, {label!r}, as the label. --label chooses another.")
        used = [label, *self.encoding.text_columns]
        if merged := [
            f"{old!r} as {new!r}" for name in sorted(used) for old, new in census.merged.get(name, {}).items()
        ]:
            self.remarks.append(f"Took {text.listing(merged)}. --exact-text keeps them apart.")
        self.census, self.encoding = census, roles.fitted(self.encoding, census)

    def refitted(self, batches: Iterable[Batch]) -> Encoding:
        """The encoding as these rows alone would give it."""
        names = [column.name for column in self.encoding.columns]
        return roles.fitted(
            self.encoding, Census(names, self.encoding.label or "", batches, self.readers[0].options.exact_text)
        )

    def batches(self) -> Iterator[Batch]:
        """The rows under the encoding's column names. Where labels are needed, rows without one are left out."""
        label, events, rows = self.encoding.label or "", self.events, 0
        events.clear()
        for reader, sources in zip(self.readers, self._sources, strict=True):
            as_text = {
                sources[name] for name in sources if name in self._as_text or name == label or name.startswith(COPIED)
            }
            for batch in reader.batches(list(dict.fromkeys(sources.values())), as_text):
                batch.frame = pl.DataFrame([batch.frame[source].alias(name) for name, source in sources.items()])
                if self.needs_labels and (absent := batch.frame[label].null_count()):
                    events["unlabelled"] += absent
                    batch = batch.filter(batch.frame[label].is_not_null().to_numpy())
                rows += len(batch.lines)
                self.watcher(rows)
                if len(batch.lines):
                    yield batch

    def labels(self, batch: Batch) -> np.ndarray:
        """Class numbers, with -1 for a label that is not among the classes."""
        cells = batch.frame[self.encoding.label or ""]
        return Vocabulary(self.classes.tolist()).codes(cells, batch.decimal).astype(np.int16)

    def row_weights(self, rows: Stack) -> np.ndarray | None:
        if _WEIGHTS not in self._sources[0]:
            return None
        parts = []
        for batch in rows:
            parts.append(batch.numbers([_WEIGHTS])[:, 0])
            if not (sound := parts[-1] >= 0).all():
                place = batch.place(sound.argmin(), self._sources[0][_WEIGHTS])
                raise InputError(f"{place}: a weight must be a number from 0.")
        return np.concatenate(parts)

    def class_sizes(self) -> np.ndarray:
        return np.array([self.census.labels[spelling(name)] for name in self.classes.tolist()])

    def notes(self) -> list[str]:
        notes = [f"Read {reader.name} as {reader.description}." for reader in self.readers]
        notes += [note for reader in self.readers for note in reader.notes()]
        if skipped := self.events["unlabelled"]:
            notes.append(f"Skipped {text.count(skipped, 'row')} with no label.")
        if filled := self.events["filled"]:
            notes.append(f"Filled {text.count(filled, 'missing value')} from the training rows.")
        if unseen := [
            f"{count:,} in {key.removeprefix('unseen ')}"
            for key, count in self.events.items()
            if key.startswith("unseen ") and count
        ]:
            notes.append(f"Gave no weight to values that training did not see: {text.listing(unseen)}.")
        return notes + self.remarks

    def encoded(self, rows: Stack, encoding: Encoding, counted: bool = True) -> tuple[Matrix, np.ndarray]:
        """Features and class numbers."""
        labels = np.concatenate([self.labels(batch) for batch in rows.stubs])
        if (X := rows.matrix([column.name for column in encoding.columns])) is not None:
            return X, labels
        parts, done = [], 0
        for batch in rows:
            part = encoding.encode(batch, self.events if counted else None)
            if is_sparse(part):
                parts.append(part)
            else:  # straight into place, so that they are not held twice
                X = np.empty((len(labels), encoding.width)) if X is None else X
                X[done : done + len(part)] = part
                done += len(part)
        return stack(parts) if parts else X, labels


def _plain_encoding(model: Model, reader: Reader) -> Encoding:
    """For a model that was fitted on arrays in Python: its features are the file's columns, as they are."""
    if reader.is_libsvm:
        if reader.options.first_index is None:
            raise InputError(
                f"The model was not trained on a LIBSVM file, so it cannot know whether the indices of {reader.name} "
                "start at 0 or 1. Say which with --first-index."
            )
        return Encoding(reader.names, False, "label", first_index=reader.options.first_index, index_count=model.width)
    ignored = {reader.column(name) for name in reader.options.ignore}
    names = [name for name in reader.names if name not in ignored]
    label = None if reader.options.label is None else reader.column(reader.options.label)
    if model.inputs.feature_names is not None and reader.has_header:
        features = [" ".join(name.split()) for name in model.inputs.feature_names]
        label = label or next((name for name in reversed(names) if name not in features), "label")
        return Encoding([*features, label], True, label, [Column(name) for name in features])
    label = label or (names[-1] if len(names) > model.width else "label")
    features = [name for name in names if name != label]
    if len(features) != model.width:
        raise InputError(
            f"{reader.name} has {text.count(len(names), 'column')}. The model needs {model.width}, "
            "or one more with the label."
        )
    return Encoding(reader.names, False, label, [Column(name) for name in features])
