import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl

from novikoff import text
from novikoff.cli import console
from novikoff.encoding.cells import Batch
from novikoff.errors import InputError
from novikoff.model import Model
from novikoff.reading.table import COPIED, Table
from novikoff.storage import model_file
from novikoff.storage.atomic import replacing


def run(args: Namespace) -> None:
    output = None if args.output == "-" else args.output
    console.check_outputs([output], [args.model, *args.data])
    model = model_file.read(args.model)
    table = Table.for_model(args.data, console.reading_options(args), model, needs_labels=False)
    if args.copy and table.readers[0].is_libsvm:
        raise InputError("A LIBSVM file has no columns for --copy.")
    lines = _Lines(args, model, table, for_a_spreadsheet=output is not None)
    with _writer(output) as write, console.Bar(args) as bar:
        if args.copy:
            write(lines.header())
        for batch in table.batches(bar.for_rows("predicting")):
            write(lines.of(batch))
    console.note(args, *table.notes())


class _Lines:
    def __init__(self, args: Namespace, model: Model, table: Table, for_a_spreadsheet: bool) -> None:
        self._args = args
        self._model = model
        self._table = table
        self._for_a_spreadsheet = for_a_spreadsheet
        self._is_csv = for_a_spreadsheet or args.scores or args.copy
        self._labels = pl.Series("label", map(self._spelled, model.classes.tolist()))

    def _spelled(self, cell: Any) -> str:
        shown = text.inert(cell) if self._for_a_spreadsheet else text.printable(cell)
        if self._is_csv and set(shown) & set(',;"'):  # spreadsheets split on semicolons too
            return '"' + shown.replace('"', '""') + '"'
        return shown

    def header(self) -> str:
        classes = self._model.classes
        names = [*map(self._table.readers[0].column, self._args.copy), self._table.encoding.label or "label"]
        if self._args.scores:
            names += [f"score {name}" for name in classes] if len(classes) > 2 else ["score"]
        return ",".join(map(self._spelled, names)) + "\n"

    def of(self, batch: Batch) -> str:
        predictor = self._model.predictor
        X = self._table.features(batch)
        figures = predictor.scores(X) if self._args.scores else np.zeros((len(batch), 0))
        chosen = predictor.winners(figures) if self._args.scores else predictor.classify(X)
        columns = []
        for name in self._args.copy:
            cells = batch.texts[f"{COPIED}{name}"]
            columns.append(pl.Series([*map(self._spelled, cells.values), ""]).gather(cells.codes))
        columns.append(self._labels.gather(chosen.clip(max=len(self._labels) - 1)))
        columns += map(pl.Series, figures.T)
        frame = pl.DataFrame([column.alias(str(place)) for place, column in enumerate(columns)])
        return frame.write_csv(include_header=False, quote_style="never")


@contextmanager
def _writer(path: str | None) -> Iterator[Callable[[str], int]]:
    if path is None:
        yield sys.stdout.write
    else:
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            yield file.write
