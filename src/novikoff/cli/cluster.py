"""Starting or joining a Dask cluster, whose workers read their own shares of the files."""

import os
import signal
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

import dask
import numpy as np
from distributed import Client, LocalCluster

from novikoff.base.arrays import Matrix
from novikoff.base.errors import InputError
from novikoff.base.settings import Settings
from novikoff.cli.arguments import Arguments
from novikoff.model.columns.encoding import Encoding
from novikoff.reading.holding import HeldRows
from novikoff.reading.options import Options
from novikoff.reading.survey import Survey
from novikoff.reading.table import Table, features_of
from novikoff.training.sources.cluster import Cluster


def source(args: Arguments, settings: Settings, surveyed: Survey, stack: ExitStack) -> Cluster:
    cluster = Cluster(settings, _partitions(args, surveyed.table, _client(args, stack)))
    if not np.array_equal(cluster.class_sizes, surveyed.class_sizes[surveyed.class_sizes > 0]):
        raise InputError("The workers found other rows in the files than this machine did.")
    return cluster


def _client(args: Arguments, stack: ExitStack) -> Any:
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
    """Make a worker ignore Ctrl-C. Workers end with the process that started them."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _partitions(args: Arguments, table: Table, client: Any) -> list[Any]:
    """One Dask task for each thread, which reads its share of the batches. A lost worker's share can be read again."""
    if not (count := sum(client.nthreads().values())):
        raise InputError(f"The Dask scheduler at {args.scheduler} has no workers.")
    paths = [os.path.abspath(path) for path in args.data]
    options = replace(table.readers[0].options, known=None, missing=())
    size = min(options.batch_bytes, 1 + sum(reader.size for reader in table.readers) // (8 * count))
    shares = (replace(options, batch_bytes=size, share=(number, count)) for number in range(count))
    read = partial(_read_share, paths, table.encoding, table.classes)
    return [dask.delayed(partial(read, share))() for share in shares]


def _read_share(
    paths: list[str], encoding: Encoding, classes: np.ndarray, options: Options
) -> tuple[Matrix, np.ndarray]:
    table = Table.like(paths, options, encoding, classes, needs_labels=True)
    rows = HeldRows()
    for batch in table.batches():
        rows.add(batch)
    if not rows.batches:
        return np.zeros((0, encoding.width)), classes[:0]
    labels = table.labels(rows.batches)
    return features_of(rows, encoding), table.classes[labels]
