"""Data files as a model takes them, whatever kind of columns it has."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from novikoff.base.arrays import FewRows, Integers, Labels, Matrix
from novikoff.base.errors import InputError, Message
from novikoff.base.parts import imported
from novikoff.model.model import Model
from novikoff.reading.options import Options
from novikoff.survey.classes import LabelCoder

RowsRead = Callable[[int], object]
_READERS = {"table": "table.open_for_a_model", "stream": "stream_rows.StreamRows"}  # by the kind of a model's columns


class Rows:
    name: str
    coder: LabelCoder
    is_live = False

    @property
    def classes(self) -> Labels:
        """The model's classes, then any other labels that have been met."""
        return self.coder.classes

    def batches(self, progress: RowsRead | None = None) -> Iterator[Any]:
        """Yield batches in the form that the other methods take. Rows without a needed label are left out."""
        raise NotImplementedError

    def features(self, batch: Any) -> Matrix:
        raise NotImplementedError

    def few_features(self, batch: Any) -> FewRows | None:
        """The batch's features, if it is so small that they are best made one cell at a time, or else None."""
        return None

    def labels(self, batches: Iterable[Any]) -> Integers:
        raise NotImplementedError

    def header(self) -> tuple[list[str], str | None]:
        """The names of the columns that are to be copied, and that of the label."""
        raise NotImplementedError

    def copied(self, batch: Any) -> list[list[str | None]]:
        """The cells of each column that is to be copied, as typed."""
        raise NotImplementedError

    def notes(self) -> list[Message]:
        raise NotImplementedError

    def no_rows(self) -> InputError:
        return InputError(f"{self.name} has no labelled rows of data.")


def rows_for(model: Model, paths: Sequence[str], options: Options, needs_labels: bool) -> Rows:
    return imported("reading", _READERS[model.columns.kind])(paths, options, model, needs_labels)
