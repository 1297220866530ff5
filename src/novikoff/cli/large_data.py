"""`novikoff train` on rows that stay in their files, or on a cluster's workers."""

import os
import signal
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from novikoff import text
from novikoff.cli import console
from novikoff.cli.options import speaking_in_flags
from novikoff.cli.report import Outcome
from novikoff.data import Matrix, Samples, fingerprint
from novikoff.errors import InputError, require_extra
from novikoff.io import model_file
from novikoff.io.encoding import Encoding
from novikoff.io.holding import Holder
from novikoff.io.source import Options
from novikoff.io.stack import Stack
from novikoff.io.table import Table
from novikoff.model import Model
from novikoff.settings import Settings, parameters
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
    if args.workers or args.scheduler:
        require_extra("distributed", "dask")
        from novikoff.training import mixing

        if args.workers and args.scheduler:
            raise InputError("--workers starts a cluster and --scheduler joins one; give only one of them.")
        if not all(map(os.path.isfile, args.data)) and any(path == "-" or os.path.exists(path) for path in args.data):
            raise InputError("Workers read the files themselves, so they cannot take standard input or a pipe.")
        how = "on a cluster"
        with speaking_in_flags():
            mixing.check_settings(settings)
    with speaking_in_flags():
        feeds.check_settings(settings, how)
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
            bar.show(title, done := done + len(batch.labels), rows, "rows")
            yield batch

    table.watcher = lambda rows: None
    with ExitStack() as stack:
        feed: feeds.Feed
        if on_cluster:
            from novikoff.training import mixing

            feed = mixing.Cluster(settings, _partitions(args, table, _client(args, stack)))
            notes.append(mixing.NOTICE)
        else:
            feed = Stream(settings, batches, table.classes, table.class_sizes(), sample, numbers)
        started = time.perf_counter()
        with speaking_in_flags():
            model = feeds.fit(settings, feed, resumed, after_pass)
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
    names = [
        name
        for name in ("algorithm", *parameters(settings.algorithm))
        if getattr(model.asked, name) != getattr(settings, name)
    ]
    if not model.fell_back:
        names = [name for name in names if name not in _MAY_CHANGE_ON_RESUME]
        model.asked = model.settings = settings
    if names:
        with speaking_in_flags():
            raise InputError(f"The checkpoint's run had another {text.listing(names)}. Resume with the same options.")
    return model


def _client(args: Namespace, stack: ExitStack) -> Any:
    from distributed import Client, LocalCluster

    if args.scheduler:
        try:
            return stack.enter_context(Client(args.scheduler, timeout=10))
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot join the Dask scheduler at {args.scheduler}: {error}") from None
    quiet = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    # With no dashboard, the scheduler would still serve its HTTP routes on port 8787.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=args.workers, threads_per_worker=1, scheduler_kwargs=scheduler, **quiet)
    client = stack.enter_context(Client(stack.enter_context(cluster)))
    client.run(_ignore_ctrl_c)
    return client


def _ignore_ctrl_c() -> None:
    """The process that started the workers closes them."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _partitions(args: Namespace, table: Table, client: Any) -> list[Any]:
    """Each thread of the cluster reads its share of the batches, so a lost worker's rows can be read again."""
    import dask

    if not (count := sum(client.nthreads().values())):
        raise InputError(f"The Dask scheduler at {args.scheduler} has no workers.")
    paths, options = [os.path.abspath(path) for path in args.data], table.readers[0].options
    size = min(options.batch_bytes, 1 + sum(map(os.path.getsize, paths)) // (8 * count))
    shares = (replace(options, batch_bytes=size, share=(number, count)) for number in range(count))
    read = partial(_read_share, paths, table.encoding, table.classes)
    return [dask.delayed(partial(read, share))() for share in shares]


def _read_share(
    paths: list[str], encoding: Encoding, classes: np.ndarray, options: Options
) -> tuple[Matrix, np.ndarray]:
    table = Table.like(paths, options, encoding, needs_labels=True)
    table.classes, rows = classes, Stack()
    for batch in table.batches():
        rows.add(batch)
    if not rows.stubs:
        return np.zeros((0, encoding.width)), classes[:0]
    X, labels = table.encoded(rows, encoding)
    return X, classes[labels]
