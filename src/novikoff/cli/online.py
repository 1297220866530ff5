import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

from novikoff.base import text
from novikoff.base.errors import InputError
from novikoff.cli import console
from novikoff.cli.arguments import Arguments
from novikoff.cli.console import spelled
from novikoff.cli.saver import Saver
from novikoff.model.cells.gaps import is_missing
from novikoff.model.cells.spellings import UNKNOWN, Vocabulary, spelling
from novikoff.model.columns.stream_cells import CODES, TEXT
from novikoff.reading.dicts import DictRows, Record
from novikoff.survey.roles import note_on_codes
from novikoff.training.online.perceptron import OnlinePerceptron
from novikoff.training.online.served import key_of
from novikoff.training.saving import files

_REPORT_SECONDS = 5
_MOST_RESPELLED = 200  # labels, among which Yes and yes are taken as one
_STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_NO_PREDICTION = "?"


def run(args: Arguments) -> None:
    console.check_outputs([args.output], args.data)
    chosen = {name: getattr(args, name) for name in ("half_life", "max_features") if name in args}
    if args.start_from and chosen:
        raise InputError("--half-life and --max-features cannot change with --warm-start.")
    model = files.read(args.start_from, OnlinePerceptron) if args.start_from else OnlinePerceptron(**chosen)
    follower = _Follower(args, model)
    with follower.stopping_between_rows(), Saver(args, model) as saver:
        try:
            for path in args.data:
                table, earlier_id = model.memory.columns.table, model.memory.served.id_column
                records = DictRows(path, console.reading_options(args), table, model.classes_, earlier_id)
                model.memory.served.id_column = records.id or earlier_id
                model.memory.columns.table = records.table
                model.memory.columns.kinds.update(dict.fromkeys(records.table.texts, TEXT))
                console.note(args, *records.notes)
                follower.begin(records)
                for batch in records.batches():
                    follower.follow(batch)
                console.note(args, *records.reader.notes()[1:])
        finally:  # what was learned is kept, however the stream ends
            follower.finish(saver)


class _Follower:
    def __init__(self, args: Arguments, model: OnlinePerceptron) -> None:
        self._args = args
        self._model = model
        self._known = Vocabulary(model.classes_)
        is_csv = bool(args.copy or args.probabilities)
        self._spelled = lru_cache(1024)(partial(spelled, for_a_spreadsheet=False, is_csv=is_csv))
        self._labels: dict[str, Any] = {}
        self._rows = 0
        self._right = 0
        self._is_busy = False
        self._signal: int | None = None
        self._repeats = 0  # of the last label
        self._last_label: Any = None
        self._classes_shown = 0
        self._has_begun = False
        self._has_ids = False
        self._unmatched = 0  # labels whose id no waiting row had
        self._reported_at = time.monotonic()

    @contextmanager
    def stopping_between_rows(self) -> Iterator[None]:
        """Defer stop signals until a row is done, as a signal in mid-update would leave half of it in the model."""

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

    def begin(self, file: DictRows) -> None:
        if self._args.copy and not self._has_begun and not self._args.json:
            names = [*file.copied, file.table.label or "label"]
            if self._args.probabilities:
                names += [f"probability {name}" for name in self._model.classes_] or ["probabilities"]
            print(",".join(map(self._spelled, names)), flush=True)
        self._has_begun = True
        self._has_ids = file.id is not None

    def follow(self, records: Iterator[Record]) -> None:
        self._is_busy = True
        lines = []
        try:
            for record in records:
                if self._signal is not None:
                    break
                lines.append(self._predict_then_learn(record))
        finally:
            self._is_busy = False  # the write may have to wait for a slow reader
            if not self._args.json and self._signal is None:
                sys.stdout.write("".join(lines))
                sys.stdout.flush()
        if self._signal is not None:
            self._stop()
        if time.monotonic() - self._reported_at >= _REPORT_SECONDS:
            self._report()

    def _predict_then_learn(self, record: Record) -> str:
        """Predict the row's class, then learn its label. A late label is scored against the earlier answer."""
        served = self._model.memory.served
        has_ids = self._has_ids
        key = record.id and spelling(record.id)
        if not has_ids and (record.label is None or served.count):
            key = key_of(record.row)
        earlier = served.take(key) if key and record.label is not None else None
        row = record.row
        if has_ids:
            cells = {name: value for name, value in row.items() if not is_missing(value)}
            row = cells if earlier is None else earlier.row | cells
        if has_ids and not row and record.label is not None and earlier is None:
            self._unmatched += 1
            return self._line(record, None, {})
        try:
            predicted = self._model.predict_one(row) if earlier is None else earlier.label
            line = self._line(record, predicted, self._probabilities(record, row) if earlier is None else {})
            if record.label is not None:
                self._learn(row, self._label(record.label), predicted)
            elif key:
                served.add(key, predicted, row if has_ids else {})
        except InputError as error:
            raise record.located(error) from None
        return line

    def _learn(self, row: dict[Any, Any], label: Any, predicted: Any) -> None:
        self._model.learn_one(row, label)
        self._rows += 1
        self._right += predicted == label
        self._repeats += label == self._last_label
        self._last_label = label

    def _line(self, record: Record, predicted: Any, probabilities: dict[Any, float]) -> str:
        line = self._spelled(_NO_PREDICTION if predicted is None else predicted)
        if self._args.copy or self._args.probabilities:
            line = ",".join([*map(self._spelled, record.copied), line, *map(repr, probabilities.values())])
        return f"{line}\n"

    def _probabilities(self, record: Record, row: dict[Any, Any]) -> dict[Any, float]:
        """Each class's probability, if asked for. Classes keep their order of arrival, so a new one moves no column."""
        if not self._args.probabilities:
            return {}
        shares = self._model.predict_proba_one(row)
        if len(shares) > max(self._classes_shown, 1):
            console.note(
                self._args, f"From line {record.line} on, the probabilities are those of {text.listing(shares)}."
            )
            self._classes_shown = len(shares)
        return shares

    def _label(self, typed: str) -> Any:
        if self._model.memory.columns.table.exact_text:
            return spelling(typed)
        if typed not in self._labels:
            number = self._known.number(typed)
            self._labels[typed] = spelling(typed) if number == UNKNOWN else self._model.classes_[number]
            if number != UNKNOWN and spelling(self._labels[typed]) != spelling(typed):
                console.note(self._args, f"Took the label {typed!r} as {self._labels[typed]!r}.")
            if number == UNKNOWN and len(self._labels) < _MOST_RESPELLED:
                self._known = Vocabulary(list(dict.fromkeys([*self._model.classes_, self._labels[typed]])))
        return self._labels[typed]

    def _report(self) -> None:
        if self._rows:
            accuracy = text.percent(self._right / self._rows)
            repeating = f"Repeating the last label would give {text.percent(self._repeats / self._rows)}."
            right = f"{text.count(self._rows, 'row')}, accuracy {accuracy}, each predicted before its label was seen."
            console.note(self._args, f"{right} {repeating}")
        self._reported_at = time.monotonic()

    def finish(self, saver: Saver) -> None:
        self._is_busy = True
        saver.finish()
        if codes := [column for column, kind in self._model.memory.columns.kinds.items() if kind == CODES]:
            console.note(self._args, note_on_codes(codes))
        if self._unmatched:
            console.note(self._args, f"Skipped {text.count(self._unmatched, 'label')} whose id no waiting row had.")
        if dropped := self._model.memory.served.dropped:
            console.note(self._args, f"Stopped waiting for the labels of the oldest {text.count(dropped, 'row')}.")
        self._report()
        if self._args.json and (self._rows or sys.exception() is None):
            model = self._model
            facts = {"rows": self._rows, "accuracy": self._right / self._rows if self._rows else None}
            facts["last_label_accuracy"] = self._repeats / self._rows if self._rows else None
            console.print_json(facts | {"classes": model.classes_, "features": model.n_features_})
