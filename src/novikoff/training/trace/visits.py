"""Every row that a run looked at, and the cycle that it may have fallen into."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.base.errors import InputError
from novikoff.linear.products import tidied
from novikoff.training.trace.updates import Cycle, Updates, leads_in

MOST_VISITS = 10**6
_CYCLE_CELLS = 10**5  # of weights, among which a repeat is looked for


class Visits(NamedTuple):
    passes: Integers  # from 1
    rows: Integers  # in `samples`
    before: Integers  # the state that judged the row
    after: Integers
    is_mistake: np.ndarray


class UpdatesAndVisits(Updates):
    @property
    def visit_count(self) -> int:
        return sum(route.last_clock - route.first_clock for route in self.routes)

    def visits(self) -> Visits:
        """Every row that the rule looked at, in turn."""
        if self.visit_count > MOST_VISITS:
            raise InputError(f"The run made {self.visit_count:,} visits; a table can list {MOST_VISITS:,}.")
        logged = self.log["visit"]
        orders = [
            order + self._offsets[route.batch]
            for route in self.routes
            for order in route.passes(self.batches[route.batch].active, logged)
        ]
        sizes = np.array([len(order) for order in orders], np.intp)
        clocks = np.concatenate([np.arange(route.first_clock, route.last_clock) for route in self.routes])
        made_at = logged[self.first_entries[:-1]]
        if self.steps_on_all:  # a step takes effect when its pass ends
            ends = clocks[sizes.cumsum() - 1]
            made_at = ends[ends.searchsorted(made_at)]
        return Visits(
            np.repeat(np.arange(1, len(orders) + 1), sizes),
            np.concatenate([np.zeros(0, np.intp), *orders]),
            made_at.searchsorted(clocks),
            made_at.searchsorted(clocks, "right"),
            np.isin(clocks, logged),
        )

    def leads_at(self, visits: Visits) -> Floats:
        """Each visit's y(w·x + b), or with more classes its own score less the best other."""
        leads = np.empty(len(visits.rows))
        for block in self.blocks_of(len(leads)):
            states, places = np.unique(visits.before[block], return_inverse=True)
            leads[block] = leads_in(self.scores_at(states), self.samples.labels)[places, visits.rows[block]]
        return leads

    def twice_round_its_cycle(self) -> Self:
        """The trace cut after two turns of its cycle, if the same weights ever come back after the same row."""
        goes_in_order = len(self.routes) == 1 and self.routes[0].shuffle is None
        if not self.is_linear or not goes_in_order or not len(self):
            return self
        states = np.arange(min(len(self), _CYCLE_CELLS // self.start.size) + 1)
        last_rows = np.append(self.samples.active[-1], self.row[: len(states) - 1])
        if self.steps_on_all:
            last_rows[:] = 0
        seen: dict[tuple[int, bytes], int] = {}
        for state, plane in enumerate(tidied(self.planes_at(states))):
            first = seen.setdefault((last_rows[state], plane.tobytes()), state)
            if first < state:
                return self._cut_after(min(2 * state - first, len(self)), Cycle(first, state - first))
        return self

    def _cut_after(self, updates: int, cycle: Cycle) -> Self:
        log = self.log[: self.first_entries[updates]].copy()
        route = self.routes[0]
        rows = len(self.samples.active)
        passes = (int(log["visit"][-1]) - route.first_clock) // rows + 1
        last_clock = route.first_clock + passes * rows if self.steps_on_all else int(log["visit"][-1]) + 1
        return replace(self, logs=((0, log),), routes=(route._replace(last_clock=last_clock),), cycle=cycle)
