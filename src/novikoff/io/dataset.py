"""The reader, for use from Python."""

from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np

from novikoff.data import Matrix
from novikoff.errors import InputError
from novikoff.io.cells import Batch
from novikoff.io.encoding import Encoding
from novikoff.io.source import Options
from novikoff.io.table import Table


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


def read(path: str | PathLike[str], *, like: Dataset | None = None, **options: Any) -> Dataset:
    """Read a delimited, LIBSVM, xlsx or Parquet file as `novikoff train` does.

    Parameters
    ----------
    like : Dataset, optional
        Encode the columns as they were in this training set.
    **options
        The command line's reading options: `label`, `ignore`, `keep`, `text`, `missing`, `separator`,
        `decimal`, `header`, `skip_lines`, `skip_bad_lines`, `encoding` and `sheet`.
    """
    for name in ("ignore", "keep", "text", "missing"):
        given = options.get(name, ())
        options[name] = (given,) if isinstance(given, str | int) else tuple(given)
    held: list[Batch] = []
    if like is None:
        table = Table.for_training([path], Options(**options))
        table.survey(held)
    else:
        table = Table.like([path], Options(**options), like.encoding, needs_labels=True)
        held = list(table.batches())
        if not held:
            raise InputError(f"{path} has no labelled rows of data.")
        table.take_classes(np.unique(like.y), held)
    lines = np.concatenate([batch.lines for batch in held])
    X, labels = table.encoded(held, len(lines), table.encoding)
    return Dataset(X, table.classes[labels], lines, table.notes(), table.encoding)
