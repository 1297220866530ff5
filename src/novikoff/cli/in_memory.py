"""`novikoff train` on rows that fit in memory, with a holdout or cross-validation."""

import time
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from novikoff import text
from novikoff.cli.console import Bar
from novikoff.cli.options import speaking_in_flags
from novikoff.cli.report import Outcome, Score
from novikoff.data import Samples, deal_by_class, training_set
from novikoff.errors import InputError
from novikoff.io.cells import Batch
from novikoff.io.holding import Holder
from novikoff.io.stack import Stack
from novikoff.io.table import Table
from novikoff.model import Model
from novikoff.settings import Settings
from novikoff.training import fitting, instalments


def train(args: Namespace, settings: Settings, table: Table, holder: Holder, saved: Model | None, bar: Bar) -> Outcome:
    count = sum(map(len, holder.numbers))
    if args.holdout and args.holdout < 1:
        args.holdout = max(1, round(args.holdout * count))
    _check(args, settings, table, saved, count)
    lines, weights = holder.rows.lines(), table.row_weights(holder.rows)
    X, labels = table.encoded(holder.rows, table.encoding)
    if not (args.holdout or args.folds):
        holder.rows = Stack()  # free them
    # What is learned from the columns must come from the training rows alone.
    learns = not saved and (table.events["filled"] or table.encoding.text_columns)

    def fit_on(trained: Any, settings: Settings, title: str) -> Outcome:
        encoding, features, rows = table.encoding, X, slice(None) if trained is None else trained
        if trained is not None and learns:
            encoding = table.refitted(_chosen(holder.rows, trained))
            features = table.encoded(holder.rows, encoding, counted=False)[0]
        classes, numbers = table.classes, labels[rows]
        if not saved and not (present := np.bincount(numbers, minlength=len(classes)) > 0).all():
            classes, numbers = classes[present], (present.cumsum() - 1).astype(np.int16)[numbers]
        with speaking_in_flags():
            chosen = features if trained is None else features[rows]
            samples = training_set(
                chosen, numbers, classes, settings.class_weight, weights if weights is None else weights[rows]
            )
            outcome = _fit(settings, samples, classes, _start(args, settings, samples, classes, saved), bar, title)
        outcome.model.columns, outcome.model.feature_names = (
            (saved.columns, saved.feature_names) if saved else (encoding, None)
        )
        if trained is not None:
            outcome.held_out = features[~trained], table.classes[labels[~trained]]
            outcome.test = Score.of(outcome.model, *outcome.held_out)
        return outcome

    trained = np.arange(count) < count - args.holdout if args.holdout else None
    if trained is not None and len(np.unique(labels[trained])) < 2 <= len(table.classes):
        raise InputError(f"--holdout {args.holdout} leaves one class to train on. --folds mixes the classes.")
    outcome = fit_on(trained, settings, "training")
    outcome.lines = lines if len(args.data) == 1 else None
    if trained is not None and _look_unlike(labels[trained], labels[~trained], len(table.classes)):
        outcome.notes.append(
            f"The classes of the last {text.count(args.holdout, 'row')} look unlike the rest; the file may be sorted. "
            "--folds gives a fairer test."
        )
    if args.folds:
        fold, quiet = np.empty(count, np.intp), replace(settings, trace=False, verbose=0)
        fold[deal_by_class(labels, outcome.model.seed)] = np.arange(count) % args.folds
        tests = (fit_on(fold != k, quiet, f"fold {k + 1} of {args.folds}").test for k in range(args.folds))
        outcome.folds = [test.accuracy for test in tests if test]
    return outcome


def _check(args: Namespace, settings: Settings, table: Table, saved: Model | None, count: int) -> None:
    if not count:
        raise InputError(f"{table.readers[0].name} has no labelled rows of data.")
    if saved and len(new := table.classes[len(saved.classes) :]):
        raise InputError(f"--warm-start cannot add the class {text.listing(new)} to the model.")
    if saved and args.init:
        raise InputError("--init cannot work with --warm-start.")
    if settings.kernel == "precomputed" and (args.folds or args.holdout):
        raise InputError("--folds and --holdout cannot work with a precomputed kernel. Use --test.")
    if args.folds and args.order:
        raise InputError("--folds cannot work with --order.")
    if args.folds and args.folds > count:
        raise InputError(f"--folds {args.folds} is more than the {text.count(count, 'row')}.")
    if args.holdout and args.holdout >= count - 1:
        raise InputError(f"--holdout {args.holdout} leaves too few of the {text.count(count, 'row')} to train on.")


def _start(
    args: Namespace, settings: Settings, samples: Samples, classes: np.ndarray, saved: Model | None
) -> dict[str, Any]:
    """What --init, --order and --warm-start ask of the fit."""
    (rows, width), vectors = samples.X.shape, len(classes) if len(classes) > 2 else 1
    extras: dict[str, Any] = {}
    if args.init is not None:
        if len(args.init) != vectors * (width + 1):
            wanted = f"{text.count(width, 'weight')} and a bias{' for each class' * (vectors > 1)}"
            raise InputError(f"--init needs {wanted}, not {text.count(len(args.init), 'number')}.")
        plane = np.reshape(args.init, (vectors, -1))
        extras = {"coef_init": plane[:, :-1], "intercept_init": plane[:, -1]}
    if args.order is not None:
        if not 1 <= min(args.order) <= max(args.order) <= rows:
            raise InputError(f"--order takes row numbers from 1 to {rows:,}.")
        extras["order"] = np.array(args.order) - 1
    return extras | instalments.warm_start(saved, settings) if saved else extras


def _fit(
    settings: Settings, samples: Samples, classes: np.ndarray, extras: dict[str, Any], bar: Bar, title: str
) -> Outcome:
    total = settings.max_iter if isinstance(settings.max_iter, int) and "resume" not in extras else None

    def progress(model: Model) -> None:
        bar.show(title, model.count("passes"), total, "passes", text.count(model.count("updates"), "update"))

    started = time.perf_counter()
    model = fitting.fit(settings, samples, classes, progress=progress, **extras)
    return Outcome(model, samples, len(samples.labels), time.perf_counter() - started)


def _chosen(rows: Stack, kept: np.ndarray) -> Iterator[Batch]:
    masks = np.split(kept, np.cumsum([len(batch.lines) for batch in rows.stubs])[:-1])
    return (batch.filter(mask) for batch, mask in zip(rows, masks, strict=True))


def _look_unlike(trained: np.ndarray, held: np.ndarray, classes: int) -> bool:
    """Whether some class's share differs by more than chance would explain."""
    first, last = (np.bincount(part, minlength=classes) / len(part) for part in (trained, held))
    share = (first * len(trained) + last * len(held)) / (len(trained) + len(held))
    chance = np.sqrt(share * (1 - share) * (1 / len(trained) + 1 / len(held)))
    return bool(((np.abs(first - last) > np.maximum(3 * chance, 0.05)) | ((first == 0) & (last > 0))).any())
