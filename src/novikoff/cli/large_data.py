"""`novikoff train` on rows that stay in their files, or on a cluster's workers."""

import os
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from novikoff.cli import console
from novikoff.cli.report import Report
from novikoff.data import Samples
from novikoff.errors import InputError, require_extra
from novikoff.learner import Learner
from novikoff.model import Inputs, Model
from novikoff.reading.holding import Holder
from novikoff.reading.stack import Stack
from novikoff.reading.table import Table
from novikoff.settings import Settings
from novikoff.storage import checkpoints, model_file
from novikoff.training import fitting, sources
from novikoff.training.sources.memory import InMemory
from novikoff.training.sources.stream import Stream

_IN_MEMORY_ONLY = {
    "holdout": "--holdout",
    "folds": "--folds",
    "init": "--init",
    "order": "--order",
    "start_from": "--warm-start",
    "bound": "--bound",
    "weights": "--weights",
}


def check(args: Namespace, settings: Settings, where: str = "with --stream") -> None:
    if args.workers or args.scheduler:
        require_extra("distributed", "dask")
        from novikoff.training.sources import cluster

        if args.workers and args.scheduler:
            raise InputError("--workers starts a cluster and --scheduler joins one; give only one of them.")
        if any(path == "-" or (os.path.exists(path) and not os.path.isfile(path)) for path in args.data):
            raise InputError("Workers read the files themselves, so they cannot take standard input or a pipe.")
        where = "on a cluster"
        cluster.check_settings(settings)
    sources.check_settings(settings, where)
    for name, flag in _IN_MEMORY_ONLY.items():
        if getattr(args, name):
            raise InputError(f"{flag} cannot work {where}.")


def train(
    args: Namespace, settings: Settings, table: Table, holder: Holder, checkpoint: str | None, bar: console.Bar
) -> Report:
    notes = []
    on_cluster = args.workers or args.scheduler
    if not (args.stream or checkpoint or on_cluster):
        check(args, settings, "on data too large for memory")
        notes.append("Streamed the rows, as they do not fit in memory.")
    rows = holder.seen
    sample_rows = np.concatenate(holder.numbers)
    sample = Samples.of(*table.encoded(holder.rows, table.encoding))
    title = "reading"

    def batches() -> Iterator[Samples]:
        if len(sample_rows) == rows:
            yield sample
            return
        done = 0
        table.events["filled"] = 0
        spill = holder.spill
        for part in spill if spill and spill.whole else map(Stack.of, table.batches()):
            batch = Samples.of(*table.encoded(part, table.encoding))
            done += len(batch.labels)
            bar.show(title, done, rows, "rows")
            yield batch

    table.watcher = lambda rows: None
    digest = checkpoints.digest_of(batches()) if checkpoint else ""
    resumed = None
    if args.resume is not None:
        path = args.resume or checkpoint
        resumed, note = _resumed(path, settings, table, checkpoints.Rows(digest, rows, sample))
        notes.append(note)

    def save(model: Model) -> None:
        assert checkpoint is not None
        model_file.write(replace(model, digest=digest), checkpoint)

    def next_title(learner: Learner) -> None:
        nonlocal title
        title = f"pass {learner.passes + 1}"

    progress = bar.for_passes("training", None)
    with ExitStack() as stack:
        source: sources.Source
        if on_cluster:
            from novikoff.cli import cluster

            source = cluster.source(args, settings, table, stack)
            notes.append("Weights mixed over partitions are not those of a sequential run.")
        elif len(sample_rows) == rows:
            source = InMemory.weighted_by_class(settings, sample, table.classes)
        else:
            source = Stream(settings, batches, table.classes, table.class_sizes(), sample, sample_rows)
            progress = next_title
        started = time.perf_counter()
        try:
            inputs = Inputs(encoding=table.encoding)
            model = fitting.fit(settings, source, inputs, progress, save if checkpoint else None, resumed)
        except KeyboardInterrupt:
            stack.pop_all()  # closing a cluster takes seconds, and local workers end with this process
            raise
    if checkpoint:
        save(model)
    lines = holder.rows.lines() if len(sample_rows) == rows and len(args.data) == 1 and not on_cluster else None
    return Report(replace(model, digest=digest), sample, rows, time.perf_counter() - started, notes, lines)


def _resumed(path: str | None, settings: Settings, table: Table, rows: checkpoints.Rows) -> tuple[Model | None, str]:
    if not path or not os.path.exists(path):
        return None, "There was no checkpoint yet, so the run began afresh."
    model = model_file.read(path)
    is_same_table = model.inputs.encoding == table.encoding and model.classes.tolist() == table.classes.tolist()
    if not (is_same_table and rows.match(model.digest)):
        raise InputError(f"{path} is the checkpoint of a run on other data.")
    if not checkpoints.can_go_on(model, settings):
        return None, "The checkpoint's run had stopped in the middle of a pass, so this one began afresh."
    return model, f"Resumed after pass {model.learner.passes:,}."
