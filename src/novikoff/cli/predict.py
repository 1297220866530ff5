from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from novikoff.base import text
from novikoff.base.arrays import Floats, Integers, Matrix
from novikoff.base.atomic import replacing
from novikoff.base.errors import InputError
from novikoff.cli import console
from novikoff.cli.arguments import Arguments
from novikoff.storage import models
from novikoff.tables.encoding.cells import Batch
from novikoff.tables.reading.live import open_as_it_comes
from novikoff.tables.reading.table import COPIED, Table
from novikoff.training.model import Model
from novikoff.training.online.perceptron import OnlinePerceptron


def run(args: Arguments) -> None:
    output = None if args.output == "-" else args.output
    console.check_outputs([output], [args.model, *args.data])
    model = models.read(args.model, object)
    if isinstance(model, OnlinePerceptron):
        _predict_online(args, model, output)
        return
    assert isinstance(model, Model)
    if args.probabilities or args.threshold is not None:
        model.probabilities(np.zeros((1, model.learner.vectors)))  # refuses a model that has none
    if args.threshold is not None and len(model.classes) != 2:
        raise InputError(f"--threshold needs two classes, and the model has {len(model.classes)}.")
    table = _table(args, model)
    if args.copy and table.readers[0].is_libsvm:
        raise InputError("A LIBSVM file has no columns for --copy.")
    lines = _Lines(args, model, table, for_a_spreadsheet=output is not None)
    with _writer(output) as write, console.Bar(args) as bar:
        if args.copy:
            write(lines.header())
        for batch in table.batches(None if table.readers[0].is_live else bar.for_rows("predicting")):
            write(lines.of(batch))
    console.note(args, *table.notes())


def _table(args: Arguments, model: Model) -> Table:
    options = console.reading_options(args)
    if len(args.data) > 1:
        return Table.for_model(args.data, options, model, needs_labels=False)
    return open_as_it_comes(args.data[0], lambda source: Table.for_model([source], options, model, needs_labels=False))


def _predict_online(args: Arguments, model: OnlinePerceptron, output: str | None) -> None:
    from novikoff.tables.reading.dicts import DictRows

    if args.scores or args.probabilities or args.threshold is not None or args.copy:
        raise InputError("An online model gives labels alone: no --scores, --probabilities, --threshold or --copy.")
    shown = {name: _spelled(name, output is not None, output is not None) for name in model.classes_} | {None: "?"}
    with _writer(output) as write:
        for path in args.data:
            records = DictRows(path, console.reading_options(args), model.memory.table, labels=None)
            known = {*model.memory.numbers, *(column for column, _ in model.memory.terms)}
            if records.columns and known.isdisjoint(records.columns):
                raise InputError(f"{records.reader.name} has none of the model's columns: {text.listing(known)}.")
            for batch in records.batches():
                write("".join(f"{shown[model.predict_one(record.row)]}\n" for record in batch))
            console.note(args, *records.reader.notes())


def _spelled(cell: Any, for_a_spreadsheet: bool, is_csv: bool) -> str:
    shown = text.inert(cell) if for_a_spreadsheet else text.printable(cell)
    if is_csv and set(shown) & set(',;"'):  # spreadsheets split on semicolons too
        return '"' + shown.replace('"', '""') + '"'
    return shown


class _Lines:
    def __init__(self, args: Arguments, model: Model, table: Table, for_a_spreadsheet: bool) -> None:
        self._args = args
        self._model = model
        self._table = table
        is_csv = bool(for_a_spreadsheet or args.scores or args.probabilities or args.copy)
        self._spelled = partial(_spelled, for_a_spreadsheet=for_a_spreadsheet, is_csv=is_csv)
        self._labels = pl.Series("label", map(self._spelled, model.classes.tolist()))

    def header(self) -> str:
        classes = self._model.classes
        names = [*map(self._table.readers[0].column, self._args.copy), self._table.encoding.label or "label"]
        if self._args.scores:
            names += [f"score {name}" for name in classes] if len(classes) > 2 else ["score"]
        if self._args.probabilities:
            names += [f"probability {name}" for name in classes]
        return ",".join(map(self._spelled, names)) + "\n"

    def of(self, batch: Batch) -> str:
        chosen, figures = self._decide(self._table.features(batch))
        columns = []
        for name in self._args.copy:
            cells = batch.texts[f"{COPIED}{name}"]
            columns.append(pl.Series([*map(self._spelled, cells.values), ""]).gather(cells.codes))
        columns.append(self._labels.gather(chosen.clip(max=len(self._labels) - 1)))
        columns += [pl.Series(column) for table in figures for column in table.T]
        frame = pl.DataFrame([column.alias(str(place)) for place, column in enumerate(columns)])
        return frame.write_csv(include_header=False, quote_style="never")

    def _decide(self, X: Matrix) -> tuple[Integers, list[Floats]]:
        """The class of each row, and the tables of figures to print after it."""
        args = self._args
        predictor = self._model.predictor
        if not (args.scores or args.probabilities or args.threshold is not None):
            return predictor.classify(X), []
        scores = predictor.scores(X)
        chosen = predictor.winners(scores)
        figures = [scores] if args.scores else []
        if args.probabilities:
            figures.append(self._model.probabilities(scores))
        if args.threshold is not None:
            chosen = (self._model.probabilities(scores)[:, 1] >= args.threshold).astype(np.intp)
        return chosen, figures


@contextmanager
def _writer(path: str | None) -> Iterator[Callable[[str], object]]:
    if path is None:
        yield partial(print, end="", flush=True)
    else:
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            yield file.write
