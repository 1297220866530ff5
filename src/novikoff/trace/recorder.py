"""Keeping a run's rows and updates for its trace."""

from dataclasses import dataclass, field

import numpy as np

from novikoff.arrays import Records
from novikoff.data import Samples
from novikoff.loops.state import UPDATE, Plane


@dataclass
class Recorder:
    start: Plane  # the live weights before the first update
    batches: list[Samples] = field(default_factory=list)
    logs: list[tuple[int, Records]] = field(default_factory=list)  # each with the number of its batch


class Recording:
    """An observer of one run."""

    def __init__(self, recorder: Recorder, samples: Samples) -> None:
        self._recorder = recorder
        self._samples = samples
        self._logs = [np.zeros(0, UPDATE)]
        self._batch: int | None = None

    def see(self, log: Records) -> None:
        self._logs.append(log)

    def pause(self) -> None:
        batches = self._recorder.batches
        if self._batch is None:
            if not batches or batches[-1].fingerprint() != self._samples.fingerprint():
                batches.append(self._samples.with_rows(self._samples.X.copy()))
            self._batch = len(batches) - 1
        self._recorder.logs.append((self._batch, np.concatenate(self._logs)))
        del self._logs[1:]
