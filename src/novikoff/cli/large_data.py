"""`novikoff train` on rows that stay in their files, or on a cluster's workers."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace

from novikoff.analysis.trials import LabelledRows
from novikoff.base.errors import InputError, require_extra
from novikoff.base.settings import Settings
from novikoff.cli import console, testing
from novikoff.cli.arguments import Arguments
from novikoff.cli.report import Report
from novikoff.linear.samples import Samples
from novikoff.model.columns.table import TableColumns
from novikoff.reading.holding import RowStore
from novikoff.reading.survey import Survey
from novikoff.reading.table import features_of
from novikoff.training import fitting, sources
from novikoff.training.learner import Learner
from novikoff.training.saving import checkpoints, files
from novikoff.training.sources.memory import InMemory
from novikoff.training.sources.stream import Stream
from novikoff.training.trained import Trained

_IN_MEMORY_ONLY = {
    "holdout": "--holdout",
    "folds": "--folds",
    "group": "--group",
    "init": "--init",
    "order": "--order",
    "start_from": "--warm-start",
    "bound": "--bound",
    "weights": "--weights",
}


def check(args: Arguments, settings: Settings, where: str = "with --stream") -> None:
    if args.workers or args.scheduler:
        require_extra("distributed", "dask")
        from novikoff.training.sources import cluster

        if args.workers and args.scheduler:
            raise InputError("--workers starts a cluster and --scheduler joins one; give only one of them.")
        if any(
            path == "-" or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path))
            for path in args.data
        ):
            raise InputError("Workers read the files themselves, so they cannot take standard input or a pipe.")
        where = "on a cluster"
        cluster.check_settings(settings)
    sources.check_settings(settings, where)
    for name, flag in _IN_MEMORY_ONLY.items():
        if getattr(args, name):
            raise InputError(f"{flag} cannot work {where}.")


def train(
    args: Arguments,
    settings: Settings,
    surveyed: Survey,
    store: RowStore,
    checkpoint: str | None,
    resumed: Trained | None,
    bar: console.Bar,
) -> Report:
    notes = []
    on_cluster = args.workers or args.scheduler
    if not (args.stream or checkpoint or on_cluster):
        check(args, settings, "on data too large for memory")
        notes.append("Streamed the rows, as they do not fit in memory.")
    table = surveyed.table
    if table.readers[0].weights:
        raise InputError(f"{table.name} weights its rows, which works only when they are all in memory.")
    rows = store.seen
    sample = Samples.of(features_of(store.rows, table.encoding, table.events), table.labels(store.rows.batches))
    title = "reading"

    def batches() -> Iterator[Samples]:
        if store.holds_all:
            yield sample
            return
        done = 0
        table.events.filled = 0
        for batch in store.read_again(table.batches):
            done += len(batch)
            bar.show(title, done, rows, "rows")
            yield Samples.of(table.features(batch), table.labels([batch]))

    digest = checkpoints.digest_of(batches()) if checkpoint else ""
    if args.resume is not None:
        if resumed is not None:
            is_same = resumed.digest == digest or checkpoints.is_digest_of(
                resumed.digest, batches, rows, len(sample.labels)
            )
            if len(table.coder.strangers) or not is_same:
                raise InputError(f"{args.resume or checkpoint} is the checkpoint of a run on other data.")
        resumed, note = _to_resume(resumed, settings)
        notes.append(note)

    def save(trained: Trained) -> None:
        assert checkpoint is not None
        files.write(replace(trained, digest=digest), checkpoint)

    def next_title(learner: Learner) -> None:
        nonlocal title
        title = f"pass {learner.passes + 1}"

    progress = bar.for_passes("training", None)
    with ExitStack() as stack:
        source: sources.RowSource
        if on_cluster:
            from novikoff.cli import cluster

            source = cluster.source(args, settings, surveyed, stack)
            notes.append("Weights mixed over partitions are not those of a sequential run.")
        elif store.holds_all:
            source = InMemory.weighted_by_class(settings, sample, table.classes)
        else:
            source = Stream(settings, batches, table.classes, surveyed.class_sizes, sample, store.row_numbers)
            progress = next_title
        started = time.perf_counter()
        try:
            columns = TableColumns(encoding=table.encoding, classes_are_fixed=bool(table.readers[0].options.classes))
            trained = fitting.fit(settings, source, columns, progress, save if checkpoint else None, resumed)
        except KeyboardInterrupt:
            stack.pop_all()  # closing a cluster takes seconds, and local workers end with this process
            raise
    if checkpoint:
        save(trained)
    lines = store.rows.lines() if store.holds_all and len(args.data) == 1 and not on_cluster else None
    report = Report(replace(trained, digest=digest), sample, rows, time.perf_counter() - started, notes, lines)
    testing.cross_validate(args, report, LabelledRows(sample.X, trained.columns, sample.labels, table.classes), bar)
    return report


def _to_resume(trained: Trained | None, settings: Settings) -> tuple[Trained | None, str]:
    if trained is None:
        return None, "There was no checkpoint yet, so the run began afresh."
    if not checkpoints.can_go_on(trained, settings):
        return None, "The checkpoint's run had stopped in the middle of a pass, so this one began afresh."
    return trained, f"Resumed after pass {trained.learner.passes:,}."
