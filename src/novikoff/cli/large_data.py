"""`novikoff train` on rows that stay in their files, or on a cluster's workers."""

import os
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

import numpy as np

from novikoff import text
from novikoff.cli import console
from novikoff.cli.options import speaking_in_flags
from novikoff.cli.report import Outcome
from novikoff.data import Samples, fingerprint
from novikoff.errors import InputError, require_extra
from novikoff.io import model_file
from novikoff.io.holding import Holder
from novikoff.io.stack import Stack
from novikoff.io.table import Table
from novikoff.model import Model
from novikoff.settings import Settings
from novikoff.training import feeds
from novikoff.training.streaming import Stream

_IN_MEMORY_ONLY = {
    "holdout": "--holdout",
    "folds": "--folds",
    "init": "--init",
    "order": "--order",
    "start_from": "--warm-start",
    "bound": "--bound",
    "weights": "--weights",
}
_MAY_CHANGE_ON_RESUME = ("max_iter", "max_updates", "n_jobs", "verbose")


def check(args: Namespace, settings: Settings, how: str = "with --stream") -> None:
    check_settings: Callable[[Settings], None] = partial(feeds.check_settings, how=how)
    if args.workers or args.scheduler:
        require_extra("distributed", "dask")
        from novikoff.training import mixing

        if args.workers and args.scheduler:
            raise InputError("--workers starts a cluster and --scheduler joins one; give only one of them.")
        if not all(map(os.path.isfile, args.data)) and any(path == "-" or os.path.exists(path) for path in args.data):
            raise InputError("Workers read the files themselves, so they cannot take standard input or a pipe.")
        how = "on a cluster"
        check_settings = mixing.check_settings
    with speaking_in_flags():
        check_settings(settings)
    for name, flag in _IN_MEMORY_ONLY.items():
        if getattr(args, name):
            raise InputError(f"{flag} cannot work {how}.")


def train(
    args: Namespace, settings: Settings, table: Table, holder: Holder, checkpoint: str | None, bar: console.Bar
) -> Outcome:
    notes, on_cluster = [], args.workers or args.scheduler
    if not (args.stream or checkpoint or on_cluster):
        check(args, settings, "on data too large for memory")
        notes.append("Streamed the rows, as they do not fit in memory.")
    numbers, rows = np.concatenate(holder.numbers), table.census.rows
    sample = Samples.of(*table.encoded(holder.rows, table.encoding))
    digest = f"{rows}:{fingerprint(sample)}"
    resumed = _resumed(args, settings, table, checkpoint, digest)
    if args.resume is not None:
        notes.append(
            f"Resumed after pass {resumed.count('passes'):,}."
            if resumed
            else "There was no checkpoint yet, so the run began afresh."
        )
    title = "reading"

    def after_pass(model: Model) -> None:
        nonlocal title
        title, model.columns, model.digest = f"pass {model.count('passes') + 1}", table.encoding, digest
        if on_cluster:
            bar.show("training", model.count("passes"), None, "passes")
        if checkpoint:
            model_file.write(model, checkpoint)

    def batches() -> Iterator[Samples]:
        done, spill = 0, holder.spill
        table.events["filled"] = 0
        for part in spill if spill and spill.whole else map(Stack.of, table.batches()):
            batch = Samples.of(*table.encoded(part, table.encoding))
            if batch.labels.min() < 0:
                raise InputError("A file changed during training: it now has a class that it did not have.")
            bar.show(title, done := done + len(batch.labels), rows, "rows")
            yield batch

    table.watcher = lambda rows: None
    with ExitStack() as stack:
        feed: feeds.Feed
        if on_cluster:
            from novikoff.cli import cluster

            feed = cluster.feed(args, settings, table, stack)
            notes.append("Weights mixed over partitions are not those of a sequential run.")
        else:
            feed = Stream(settings, batches, table.classes, table.class_sizes(), sample, numbers)
        started = time.perf_counter()
        try:
            with speaking_in_flags():
                model = feeds.fit(settings, feed, resumed, after_pass)
        except KeyboardInterrupt:
            stack.pop_all()  # closing a cluster takes seconds, and local workers end with this process
            raise
    model.columns = table.encoding
    if checkpoint:
        model_file.write(model, checkpoint)
    return Outcome(model, sample, rows, time.perf_counter() - started, notes)


def _resumed(args: Namespace, settings: Settings, table: Table, checkpoint: str | None, digest: str) -> Model | None:
    path = args.resume or checkpoint
    if args.resume is None or not path or not os.path.exists(path):
        return None
    model = model_file.read(path)
    if (model.columns, model.digest) != (table.encoding, digest) or model.classes.tolist() != table.classes.tolist():
        raise InputError(f"{path} is the checkpoint of a run on other data.")
    names = list(settings.differences(model.asked))
    if not model.fell_back:
        names = [name for name in names if name not in _MAY_CHANGE_ON_RESUME]
        model.asked = model.settings = settings
    if names:
        with speaking_in_flags():
            raise InputError(f"The checkpoint's run had another {text.listing(names)}. Resume with the same options.")
    return model
