"""A saved online model in `predict`, `evaluate` and `explain`, which do not change it."""

from collections.abc import Iterator

import numpy as np

from novikoff.analysis.online_explanations import in_order
from novikoff.base import text
from novikoff.base.arrays import Floats, Integers
from novikoff.base.errors import InputError
from novikoff.cli import console
from novikoff.cli.arguments import Arguments
from novikoff.linear.labels import positive_among, require_just_two, vectors_for
from novikoff.linear.probabilities import Calibration
from novikoff.tables.encoding.spellings import class_called
from novikoff.tables.reading.dicts import DictRows, Record
from novikoff.training.online.perceptron import OnlinePerceptron
from novikoff.training.online.rows import column_of


def files_for(args: Arguments, model: OnlinePerceptron, needs_labels: bool = False) -> Iterator[DictRows]:
    memory = model.memory
    known = {*(column_of(name, memory) for name in memory.numbers), *memory.kinds}
    for path in args.data:
        records = DictRows(path, console.reading_options(args), memory.table, model.classes_ if needs_labels else None)
        if records.reader.has_columns and known.isdisjoint(records.columns):
            raise InputError(f"{records.reader.name} has none of the model's columns: {text.listing(known)}.")
        if needs_labels and not records.has_labels:
            raise InputError(f"{records.reader.name} lacks the label column. If it has another name, give --label.")
        if records.columns and (absent := [name for name in memory.table.used if name not in records.columns]):
            console.note(args, f"{records.reader.name} lacks {text.listing(absent)}, which count as missing values.")
        yield records
        console.note(args, *records.reader.notes())


class OnlineDecision:
    """The model with its classes sorted, and with the logits of its probabilities as scores."""

    goes_by_probability = True

    def __init__(self, args: Arguments, model: OnlinePerceptron) -> None:
        if not model.classes_:
            raise InputError(f"{args.model} has not learned anything yet.")
        self._model = model
        self._threshold = args.threshold
        self.classes = np.fromiter(in_order(model.classes_), object)
        self.positive = positive_among(self.classes, args.positive and class_called(args.positive, self.classes))
        if args.threshold is not None:
            require_just_two(self.classes, "threshold")
        self.stated_threshold = 0.5 if args.threshold is None and self.positive is not None else args.threshold
        self.calibration = Calibration(1.0, np.zeros(vectors_for(len(self.classes))))

    def answers(self, records: list[Record]) -> tuple[Integers, Floats, Floats]:
        """Each row's class number, scores and probabilities."""
        classes = self.classes.tolist()
        number_of = {name: number for number, name in enumerate(classes)}
        chosen = np.empty(len(records), np.intp)
        probabilities = np.empty((len(records), len(classes)))
        for place, record in enumerate(records):
            try:
                shares = self._model.predict_proba_one(record.row)
            except InputError as error:
                raise record.located(error) from None
            chosen[place] = number_of[max(shares, key=shares.__getitem__)]
            probabilities[place] = [shares[name] for name in classes]
        if self._threshold is not None and self.positive is not None:
            chosen = np.where(probabilities[:, self.positive] >= self._threshold, self.positive, 1 - self.positive)
        logits = np.log(probabilities + 1e-300)
        return chosen, np.diff(logits) if len(classes) == 2 else logits, probabilities
