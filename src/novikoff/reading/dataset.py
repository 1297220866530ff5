"""The reader, for use from Python."""

from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np

from novikoff.arrays import Matrix
from novikoff.encoding.encoding import Encoding
from novikoff.errors import InputError
from novikoff.reading.holding import Holder
from novikoff.reading.source import Options
from novikoff.reading.table import Paths, Table


@dataclass
class Dataset:
    """A data file as arrays. `X` is sparse for LIBSVM files and for tables with many categories."""

    X: Matrix
    y: np.ndarray
    lines: np.ndarray = field(repr=False)
    notes: list[str]
    encoding: Encoding = field(repr=False)

    @property
    def feature_names(self) -> list[str]:
        return self.encoding.feature_names()


def read(path: str | PathLike[str], *, like: Any = None, **options: Any) -> Dataset:
    """Read a delimited, LIBSVM, xlsx or Parquet file as `novikoff train` does.

    Parameters
    ----------
    like : Dataset or fitted estimator, optional
        Encode the columns as they were in this training set, or as this model reads them.
    **options
        The command line's reading options: `label`, `ignore`, `keep`, `text`, `missing`, `exact_text`, `separator`,
        `decimal`, `header`, `skip_lines`, `skip_bad_lines`, `encoding` and `sheet`.
    """
    for name in ("ignore", "keep", "text", "missing"):
        given = options.get(name, ())
        options[name] = (given,) if isinstance(given, str | int) else tuple(given)
    if like is None:
        return read_all([path], Options(**options))
    if not isinstance(like, Dataset):
        return labelled_rows(Table.for_model([path], Options(**options), like.model_, True), like.classes_)
    return labelled_rows(Table.like([path], Options(**options), like.encoding, needs_labels=True), np.unique(like.y))


def read_all(paths: Paths, options: Options) -> Dataset:
    table, holder = Table.for_training(paths, options), Holder()
    table.survey(holder)
    return _dataset(table, holder)


def labelled_rows(table: Table, classes: np.ndarray) -> Dataset:
    """The rows of a table whose encoding is settled."""
    holder = Holder()
    table.take_classes(classes, holder.watch(table.batches()))
    if not holder.numbers:
        raise InputError(f"{table.readers[0].name} has no labelled rows of data.")
    return _dataset(table, holder)


def _dataset(table: Table, holder: Holder) -> Dataset:
    if holder.sample_only:
        raise InputError(
            f"{table.readers[0].name} does not fit in memory. Only train, predict and evaluate can stream."
        )
    X, labels = table.encoded(holder.rows, table.encoding)
    return Dataset(X, table.classes[labels], holder.rows.lines(), table.notes(), table.encoding)
