import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from novikoff.base import text
from novikoff.base.errors import InputError
from novikoff.cli import console
from novikoff.cli.arguments import Arguments
from novikoff.storage import models
from novikoff.tables.encoding.spellings import UNKNOWN, Vocabulary, spelling
from novikoff.tables.reading.dicts import DictRows, Record
from novikoff.training.online.perceptron import OnlinePerceptron

_REPORT_SECONDS = 5
_MOST_RESPELLED = 200  # labels, among which Yes and yes are taken as one
_STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_NO_PREDICTION = "?"


def run(args: Arguments) -> None:
    console.check_outputs([args.output], args.data)
    chosen = {name: getattr(args, name) for name in ("half_life", "max_features") if name in args}
    if args.start_from and chosen:
        raise InputError("--half-life and --max-features cannot change with --warm-start.")
    model = models.read(args.start_from, OnlinePerceptron) if args.start_from else OnlinePerceptron(**chosen)
    follower = _Follower(args, model)
    with follower.stopping_between_rows():
        try:
            for path in args.data:
                records = DictRows(path, console.reading_options(args), model.memory.table, model.classes_)
                model.memory.table = records.table
                console.note(args, *records.notes)
                for batch in records.batches():
                    follower.follow(batch)
                console.note(args, *records.reader.notes()[1:])
        finally:  # what was learned is kept, however the stream ends
            follower.finish()


class _Follower:
    def __init__(self, args: Arguments, model: OnlinePerceptron) -> None:
        self._args = args
        self._model = model
        self._known = Vocabulary(model.classes_)
        self._labels: dict[str, Any] = {}
        self._rows = 0
        self._right = 0
        self._is_busy = False
        self._signal: int | None = None
        self._saved_at = time.monotonic()
        self._reported_at = time.monotonic()

    @contextmanager
    def stopping_between_rows(self) -> Iterator[None]:
        """A signal in the middle of an update would leave half of it in the model."""

        def stop(number: int, _: Any) -> None:
            self._signal = number
            if not self._is_busy:
                self._stop()

        heeded = [number for number in _STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]  # as by nohup
        before = {number: signal.signal(number, stop) for number in heeded}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def _stop(self) -> None:
        self._is_busy = True
        raise KeyboardInterrupt if self._signal == signal.SIGINT else SystemExit(128 + (self._signal or 0))

    def follow(self, records: Iterator[Record]) -> None:
        self._is_busy = True
        predictions = []
        try:
            for record in records:
                if self._signal is not None:
                    break
                predictions.append(self._predict_then_learn(record))
        finally:
            self._is_busy = False  # the write may have to wait for a slow reader
            if not self._args.json and self._signal is None:
                shown = {name: _NO_PREDICTION if name is None else text.printable(name) for name in set(predictions)}
                sys.stdout.write("".join(f"{shown[name]}\n" for name in predictions))
                sys.stdout.flush()
        if self._signal is not None:
            self._stop()
        now = time.monotonic()
        if now - self._saved_at >= self._args.save_every:
            self._save()
        if now - self._reported_at >= _REPORT_SECONDS:
            self._report()

    def _predict_then_learn(self, record: Record) -> Any:
        try:
            predicted = self._model.predict_one(record.row)
            if record.label is not None:
                label = self._label(record.label)
                self._model.learn_one(record.row, label)
                self._rows += 1
                self._right += predicted == label
        except InputError as error:
            raise InputError(f"{record.origin}, line {record.line}: ", *error.message) from None
        return predicted

    def _label(self, typed: str) -> Any:
        if typed not in self._labels:
            number = self._known.number(typed)
            self._labels[typed] = spelling(typed) if number == UNKNOWN else self._model.classes_[number]
            if number == UNKNOWN and len(self._labels) < _MOST_RESPELLED:
                self._known = Vocabulary(list(dict.fromkeys([*self._model.classes_, self._labels[typed]])))
        return self._labels[typed]

    def _save(self) -> None:
        if self._args.output and self._model.n_rows_:
            models.write(self._model, self._args.output)
        self._saved_at = time.monotonic()

    def _report(self) -> None:
        if self._rows:
            accuracy = text.percent(self._right / self._rows)
            console.note(self._args, f"{text.count(self._rows, 'row')}, accuracy {accuracy} before learning each.")
        self._reported_at = time.monotonic()

    def finish(self) -> None:
        self._is_busy = True
        self._save()
        self._report()
        if self._args.json and (self._rows or sys.exception() is None):
            model = self._model
            facts = {"rows": self._rows, "accuracy": self._right / self._rows if self._rows else None}
            console.print_json(facts | {"classes": model.classes_, "features": model.n_features_})
