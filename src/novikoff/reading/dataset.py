"""The reader, for use from Python."""

from dataclasses import dataclass, field, fields
from os import PathLike
from typing import Any

import numpy as np

from novikoff.base.arrays import Flags, Integers, Labels, Matrix
from novikoff.base.errors import InputError, Message, worded
from novikoff.model.columns.encoding import Encoding
from novikoff.model.model import model_of
from novikoff.reading.holding import RowStore
from novikoff.reading.options import Options
from novikoff.reading.survey import survey
from novikoff.reading.table import Paths, Table, features_of

_LISTS = ("classes", "ignore", "keep", "text", "words", "numbers", "missing")


@dataclass
class Dataset:
    """A data file as arrays. `X` is sparse for LIBSVM files, free text and tables with many categories."""

    X: Matrix
    y: Labels
    lines: Integers = field(repr=False)
    messages: list[Message] = field(repr=False)
    encoding: Encoding = field(repr=False)
    is_complete: Flags | None = field(default=None, repr=False)  # if some rows had numbers filled in

    @property
    def notes(self) -> list[str]:
        """Notes on how the file was read, and on all that was skipped, filled in or left out."""
        return [worded(message) for message in self.messages]

    @property
    def feature_names(self) -> list[str]:
        return self.encoding.feature_names()


def read(path: str | PathLike[str], *, like: Any = None, **options: Any) -> Dataset:
    """Read a delimited, JSON Lines, LIBSVM, fastText, ARFF, xlsx or Parquet file as `novikoff train` does.

    Parameters
    ----------
    like : Dataset or fitted estimator, optional
        Encode the columns as they were in this training set, or as this model reads them.
    **options
        The command line's reading options: `label`, `classes`, `ignore`, `keep`, `text`, `words`, `numbers`,
        `missing`, `exact_text`, `day_first`, `year_first`, `separator`, `decimal`, `header`, `skip_lines`,
        `skip_bad_lines`, `encoding`, `sheet` and `first_index`.
    """
    if unknown := sorted(options.keys() - {option.name for option in fields(Options)}):
        raise TypeError(f"read() has no option {unknown[0]!r}")
    for name in options.keys() & _LISTS:
        given = options[name]
        options[name] = (given,) if isinstance(given, str | int) else tuple(given)
    chosen = Options(**options)
    if like is None:
        return read_all([path], chosen)
    if isinstance(like, Dataset):
        return labelled_rows(Table.like([path], chosen, like.encoding, np.unique(like.y), needs_labels=True))
    return labelled_rows(Table.for_model([path], chosen, model_of(like), needs_labels=True))


def read_all(paths: Paths, options: Options, with_fills: bool = True) -> Dataset:
    """Read the files as one data set. Only `with_fills` do the notes tell of missing numbers that were filled in."""
    store = RowStore()
    table, _, notes = survey(paths, options, store)
    return _dataset(table, store, notes, with_fills)


def labelled_rows(table: Table) -> Dataset:
    """The rows of a table whose encoding is settled."""
    return _dataset(table, hold_all(table), [])


def hold_all(table: Table) -> RowStore:
    store = RowStore()
    if not sum(map(len, store.watch(table.batches()))):
        raise table.no_rows()
    return store


def require_all(table: Table, store: RowStore) -> None:
    if store.sample_only:
        raise InputError(f"{table.name} does not fit in memory. Only train, predict and evaluate can stream.")


def _dataset(table: Table, store: RowStore, notes: list[Message], with_fills: bool = True) -> Dataset:
    require_all(table, store)
    labels = table.labels(store.rows.batches)
    X = features_of(store.rows, table.encoding, table.events)
    is_complete = None
    if table.events.filled:
        is_complete = table.encoding.complete_rows(store.rows.batches)
    return Dataset(
        X, table.classes[labels], store.rows.lines(), table.notes(with_fills) + notes, table.encoding, is_complete
    )
