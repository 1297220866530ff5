"""`novikoff train` on rows that fit in memory, with a holdout or cross-validation."""

import time
from dataclasses import replace

import numpy as np

from novikoff.analysis import splits, trials
from novikoff.analysis.trials import LabelledRows
from novikoff.base import text
from novikoff.base.arrays import Flags, Integers, Matrix
from novikoff.base.errors import InputError
from novikoff.base.settings import Settings
from novikoff.cli import testing
from novikoff.cli.arguments import Arguments
from novikoff.cli.console import Bar
from novikoff.cli.report import Report
from novikoff.linear.labels import positive_among, sign_for, vectors_for
from novikoff.model.columns.table import TableColumns
from novikoff.reading.holding import HeldRows, RowStore
from novikoff.reading.table import Table, features_of
from novikoff.survey.classes import LabelCoder
from novikoff.survey.roles import relearned
from novikoff.training import batches
from novikoff.training.fitting import Start
from novikoff.training.trained import Trained


def train(
    args: Arguments, settings: Settings, table: Table, store: RowStore, saved: Trained | None, bar: Bar
) -> Report:
    count = store.seen
    holdout = _rows_held_out(args.holdout, count)
    _check(args, settings, table, saved, count)
    lines = store.rows.lines() if len(args.data) == 1 else None
    groups = table.groups(store.rows)
    _check_groups(args, groups)
    chosen = None
    is_by_class = False
    if holdout:
        chosen, is_by_class = splits.all_but_the_last(table.labels(store.rows.batches), holdout, groups)
    if saved:
        saved = _with_all_that_is_new(saved, table, store.rows, np.ones(count, bool) if chosen is None else chosen)
    rows = _labelled_rows(table, store.rows, saved)
    rows.groups = groups
    has_gaps = np.zeros(count, bool)
    if table.events.filled:
        has_gaps = ~table.encoding.complete_rows(store.rows.batches)
    store.rows = HeldRows()  # free them
    if chosen is not None and len(np.unique(rows.labels[chosen])) < 2 <= len(rows.classes):
        raise InputError(f"--holdout {holdout} leaves one class to train on. --folds mixes the classes.")
    start = (
        Start(trained=saved)
        if args.init is None
        else _given_start(args.init, rows, sign_for(positive_among(rows.classes, settings.positive)))
    )
    order = _given_order(args.order, count if chosen is None else int(chosen.sum()))
    total = settings.max_iter if isinstance(settings.max_iter, int) and not saved else None

    started = time.perf_counter()
    trial = trials.train(settings, rows, chosen, start, order, bar.for_passes("training", total))
    report = Report(
        trial.trained, trial.trained_on, len(trial.trained_on.labels), time.perf_counter() - started, lines=lines
    )
    if has_gaps[list(trial.trained.outcome.conflict_rows)].any():
        report.notes.append(
            "The proof that the classes are not separable uses a missing number that was filled in. "
            "`novikoff separable` checks only the rows with nothing missing."
        )
    if chosen is not None and trial.held_out is not None:
        report.held_out = trial.held_out.X, rows.classes[trial.held_out.labels]
        report.test = trials.confusion_on(trial.trained.model, trial.held_out, rows.classes)
        twins = trials.Twins()
        twins.add(trial, rows.classes)
        report.notes += twins.notes()
        if is_by_class:
            report.notes.append("Held out the last rows of each class, as the file's last rows are unlike the rest.")
    testing.cross_validate(args, report, rows, bar, start)
    return report


def _rows_held_out(rows_or_share: float | None, count: int) -> int:
    if rows_or_share and rows_or_share < 1:
        return max(1, round(rows_or_share * count))
    return int(rows_or_share or 0)


def _with_all_that_is_new(saved: Trained, table: Table, held: HeldRows, is_trained: Flags) -> Trained:
    """Let a saved model and its table take the new classes, and the training rows' new categories and words."""
    if len(new := table.coder.strangers):
        table.coder = LabelCoder(batches.classes_after(saved, np.array(new)))
    if saved.columns.encoding is not None:
        saved = batches.with_new_values(saved, held.only(is_trained))
        assert saved.columns.encoding is not None
        table.encoding = replace(table.encoding, columns=saved.columns.encoding.columns)
    return saved


def _labelled_rows(table: Table, held: HeldRows, saved: Trained | None) -> LabelledRows:
    X = features_of(held, table.encoding, table.events)
    are_named = bool(table.readers[0].options.classes)
    columns = saved.columns if saved else TableColumns(encoding=table.encoding, classes_are_fixed=are_named)
    rows = LabelledRows(X, columns, table.labels(held.batches), table.classes, table.row_weights(held))

    def encode_from(chosen: Flags) -> tuple[Matrix, TableColumns]:
        parts = held.only(chosen)
        encoding = relearned(table.encoding, lambda: parts)
        return features_of(held, encoding), replace(columns, encoding=encoding)

    if not saved and (table.events.filled or not table.encoding.is_plain):
        rows.encode_from = encode_from
    return rows


def _check(args: Arguments, settings: Settings, table: Table, saved: Trained | None, count: int) -> None:
    if saved and args.init:
        raise InputError("--init cannot work with --warm-start.")
    if settings.kernel == "precomputed" and (args.folds or args.holdout):
        raise InputError("--folds and --holdout cannot work with a precomputed kernel. Use --test.")
    if args.folds and args.order:
        raise InputError("--folds cannot work with --order.")
    if args.folds and args.folds > count:
        raise InputError(f"--folds {args.folds} is more than the {text.count(count, 'row')}.")
    if args.holdout and (holdout := _rows_held_out(args.holdout, count)) >= count - 1:
        raise InputError(f"--holdout {holdout} leaves too few of the {text.count(count, 'row')} to train on.")


def _check_groups(args: Arguments, groups: Integers | None) -> None:
    if groups is None:
        return
    if args.test:
        raise InputError("--group cannot work with --test, whose rows are another file's.")
    if groups.max() + 1 < (args.folds or 2):
        raise InputError(
            f"--group {args.group} makes {text.count(groups.max() + 1, 'group')}, which is too few to test on."
        )


def _given_start(numbers: list[float], rows: LabelledRows, sign: int) -> Start:
    width = rows.X.shape[1]
    vectors = vectors_for(len(rows.classes))
    if len(numbers) != vectors * (width + 1):
        wanted = f"{text.count(width, 'weight')} and a bias{' for each class' if vectors > 1 else ''}"
        raise InputError(f"--init needs {wanted}, not {text.count(len(numbers), 'number')}.")
    table = sign * np.reshape(numbers, (vectors, -1)) + 0.0
    return Start(table[:, :-1], table[:, -1])


def _given_order(numbers: list[int] | None, rows: int) -> Integers | None:
    if numbers is None:
        return None
    if not 1 <= min(numbers) <= max(numbers) <= rows:
        raise InputError(f"--order takes row numbers from 1 to {rows:,}.")
    return np.array(numbers) - 1
