"""`novikoff train` on rows that fit in memory, with a holdout or cross-validation."""

import copy
import time
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np

from novikoff import text
from novikoff.cli.console import Bar
from novikoff.cli.options import speaking_in_flags
from novikoff.cli.report import Outcome, Score
from novikoff.data import Matrix, Samples, deal_by_class, importance_of, require_two_classes
from novikoff.errors import InputError
from novikoff.io.cells import Batch
from novikoff.io.encoding import Encoding
from novikoff.io.holding import Holder
from novikoff.io.table import Table
from novikoff.model import Model
from novikoff.settings import Settings
from novikoff.training import fitting, instalments


def train(
    args: Namespace, settings: Settings, table: Table, holder: Holder, saved: Model | None, bar: Bar
) -> Outcome:
    if not holder.batches:
        raise InputError(f"{table.readers[0].name} has no labelled rows of data.")
    if saved and len(table.classes) > len(saved.classes):
        raise InputError(
            f"--warm-start cannot add the class {text.listing(table.classes[len(saved.classes) :])} to the model."
        )
    if settings.kernel == "precomputed" and (args.folds or args.holdout):
        raise InputError("--folds and --holdout cannot work with a precomputed kernel. Use --test.")
    lines, weights = (
        np.concatenate([batch.lines for batch in holder.batches]),
        table.row_weights(holder.batches),
    )
    count, splits = len(lines), bool(args.holdout or args.folds)
    X, labels = table.encoded(holder.batches if splits else holder.release(), count, table.encoding)
    # What is learned from the columns must come from the training rows alone.
    learns = not saved and (table.events["filled"] or table.encoding.text_columns)

    def fit_on(trained: np.ndarray | None, title: str) -> Outcome:
        encoding, features = table.encoding, X
        if trained is not None and learns:
            encoding = table.refitted(_chosen(holder.batches, trained))
            features = table.encoded(holder.batches, count, encoding, counted=False)[0]
        parts = (
            (features, labels, weights)
            if trained is None
            else (features[trained], labels[trained], weights if weights is None else weights[trained])
        )
        with speaking_in_flags():
            outcome = _fit(args, settings, table.classes, encoding, *parts, saved, bar, title)
        if trained is not None:
            outcome.held_out = features[~trained], table.classes[labels[~trained]]
            outcome.test = Score.of(outcome.model, *outcome.held_out)
        return outcome

    if args.holdout and args.holdout >= count - 1:
        raise InputError(
            f"--holdout {args.holdout} leaves too few of the {text.count(count, 'row')} to train on."
        )
    if args.folds and (args.folds > count or args.order):
        raise InputError(
            "--folds cannot work with --order."
            if args.order
            else f"--folds {args.folds} is more than the {text.count(count, 'row')}."
        )
    trained = np.arange(count) < count - args.holdout if args.holdout else None
    if trained is not None and len(np.unique(labels[trained])) < 2 <= len(table.classes):
        raise InputError(
            f"--holdout {args.holdout} leaves only one class to train on. Use --folds, which mixes the classes."
        )
    outcome = fit_on(trained, "training")
    outcome.lines = lines if len(args.data) == 1 else None
    if trained is not None and _look_unlike(labels[trained], labels[~trained], len(table.classes)):
        outcome.notes.append(
            f"The classes of the last {text.count(args.holdout, 'row')} look unlike the rest; the file may be sorted. --folds gives a fairer test."
        )
    if args.folds:
        fold = np.empty(count, np.intp)
        fold[deal_by_class(labels, outcome.model.seed)] = np.arange(count) % args.folds
        settings = replace(settings, trace=False, verbose=0)
        tests = (fit_on(fold != k, f"fold {k + 1} of {args.folds}").test for k in range(args.folds))
        outcome.folds = [test.accuracy for test in tests if test]
    return outcome


def _fit(
    args: Namespace,
    settings: Settings,
    classes: np.ndarray,
    encoding: Encoding,
    X: Matrix,
    labels: np.ndarray,
    weights: np.ndarray | None,
    saved: Model | None,
    bar: Bar,
    title: str,
) -> Outcome:
    if not saved and not (present := np.bincount(labels, minlength=len(classes)) > 0).all():
        classes, labels = classes[present], (np.cumsum(present) - 1).astype(np.int16)[labels]
    require_two_classes(classes)
    samples = Samples.of(X, labels, importance_of(classes, labels, settings.class_weight, weights))
    if not len(samples.active):
        raise InputError("Every row's weight is zero, so there is nothing to learn from.")
    extras: dict[str, Any] = {}
    if args.init is not None:
        vectors = len(classes) if len(classes) > 2 else 1
        if saved or len(args.init) != vectors * (encoding.width + 1):
            each = " for each class" * (vectors > 1)
            raise InputError(
                "--init cannot work with --warm-start."
                if saved
                else f"--init needs {text.count(encoding.width, 'weight')} and a bias{each}, not {text.count(len(args.init), 'number')}."
            )
        plane = np.reshape(args.init, (vectors, -1))
        extras = {"coef_init": plane[:, :-1], "intercept_init": plane[:, -1]}
    if args.order is not None:
        if not 1 <= min(args.order) <= max(args.order) <= len(labels):
            raise InputError(f"--order takes row numbers from 1 to {len(labels):,}.")
        extras["order"] = np.array(args.order) - 1
    if saved:
        extras["resume"] = copy.deepcopy(saved)
        instalments.adopt(extras["resume"], settings)

    def progress(model: Model) -> None:
        total = settings.max_iter if isinstance(settings.max_iter, int) and not saved else None
        bar.show(title, model.count("passes"), total, "passes", text.count(model.count("updates"), "update"))

    started = time.perf_counter()
    model = fitting.fit(settings, samples, classes, progress=progress, **extras)
    seconds = time.perf_counter() - started
    if not saved:
        model.columns = encoding
    return Outcome(model, samples, len(labels), seconds)


def _chosen(batches: list[Batch], kept: np.ndarray) -> list[Batch]:
    masks = np.split(kept, np.cumsum([len(batch.lines) for batch in batches])[:-1])
    return [batch.filter(mask) for batch, mask in zip(batches, masks, strict=True)]


def _look_unlike(trained: np.ndarray, held: np.ndarray, classes: int) -> bool:
    """Whether some class's share differs by more than chance would explain."""
    first, last = (np.bincount(part, minlength=classes) / len(part) for part in (trained, held))
    share = (first * len(trained) + last * len(held)) / (len(trained) + len(held))
    chance = np.sqrt(share * (1 - share) * (1 / len(trained) + 1 / len(held)))
    return bool(((np.abs(first - last) > np.maximum(3 * chance, 0.05)) | ((first == 0) & (last > 0))).any())
