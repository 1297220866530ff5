"""Keeping a run's rows and updates for its trace."""

from dataclasses import dataclass, field

import numpy as np

from novikoff.base.arrays import Integers, Records
from novikoff.linear.samples import Samples
from novikoff.loops.state import UPDATE, Shuffle
from novikoff.loops.weights import Plane
from novikoff.training.trace.routes import Route


@dataclass
class Recorder:
    start: Plane  # the live weights before the first update
    start_of_average: Plane  # and their timed changes
    batches: list[Samples] = field(default_factory=list)
    logs: list[tuple[int, Records]] = field(default_factory=list)  # each with the number of its batch
    routes: list[Route] = field(default_factory=list)


class Recording:
    """An observer that adds one run's rows and updates to a `Recorder`."""

    def __init__(
        self, recorder: Recorder, samples: Samples, order: Integers | None, shuffle: Shuffle | None, counters: Records
    ) -> None:
        self._recorder = recorder
        self._samples = samples
        self._counters = counters[0]
        self._logs = [np.zeros(0, UPDATE)]
        clock = int(self._counters["visits"])
        self._route = Route(0, order, shuffle, int(self._counters["shuffles"]), clock, clock)
        self._has_paused = False

    def see(self, log: Records) -> None:
        self._logs.append(log)

    def pause(self) -> None:
        batches = self._recorder.batches
        routes = self._recorder.routes
        if self._has_paused:
            routes.pop()
        elif not batches or batches[-1].fingerprint() != self._samples.fingerprint():
            batches.append(self._samples.with_rows(self._samples.X.copy()))
        self._has_paused = True
        routes.append(self._route._replace(batch=len(batches) - 1, last_clock=int(self._counters["visits"])))
        self._recorder.logs.append((len(batches) - 1, np.concatenate(self._logs)))
        del self._logs[1:]
