"""The mean of the weights after every visit (Freund and Schapire, 1999). `loops.weights` has the algebra."""

from collections.abc import Iterator
from types import MappingProxyType
from typing import Any, ClassVar

from novikoff.base.arrays import Labels
from novikoff.base.options import PenaltyOptions
from novikoff.loops.state import TrainingState, weights_at
from novikoff.loops.weights import Plane, average_of
from novikoff.model.scorers.linear import Linear
from novikoff.runs.run import zero_counters, zero_plane
from novikoff.training.learner import Kept, Learner, Plan
from novikoff.training.trace import Trace

_MOST_PASSES = 20


class Averaged(Learner):
    name = "averaged"
    defaults = MappingProxyType({"shuffle": True, "standardize": True, "margin": None})
    extra_options: ClassVar[tuple[Any, ...]] = (PenaltyOptions,)
    can_stream = True
    combination = "average"
    kept_name = "average"

    def zero_state(self, sparse: bool) -> TrainingState:
        return super().zero_state(sparse)._replace(timed_changes=zero_plane(self.vectors, self.weights_each, sparse))

    def plan(self, rows: int, pass_work: float) -> Plan:
        limits = [group.most_passes for group in self.fitted.groups if group.most_passes]
        return Plan(passes=min([passes_to_combine(rows), *limits]))

    def add_classes(self, classes: Labels) -> None:
        """Add classes, and restart the average from its own value. A long one would outweigh them for ever."""
        if len(self.classes) > 1 and self.visits and self.recorder is None:
            mean = mean_plane(self)
            counters = zero_counters()
            for name in "updates", "shuffles":
                counters[name] = self.state.counters[name]
            self.state = self.zero_state(sparse=True)._replace(live=mean, counters=counters)
        super().add_classes(classes)

    def linear(self) -> Linear:
        return self.in_user_units(mean_plane(self), in_place=self.visits > 0)

    def replay(self, trace: Trace) -> Iterator[Kept]:
        return replay_average(self, trace)


def passes_to_combine(rows: int) -> int:
    return min(max(round(500_000 / rows), 3), _MOST_PASSES)


def mean_plane(learner: Learner) -> Plane:
    if not learner.state.has_average or not learner.visits:
        return learner.last_plane()
    return average_of(weights_at(learner.state, learner.rule, learner.visits))


def replay_average(learner: Learner, trace: Trace) -> Iterator[Kept]:
    assert learner.recorder is not None
    timed_changes = learner.in_user_units(learner.recorder.start_of_average).table
    before = trace.start
    for update, after in enumerate(trace.planes()):
        clock = int(trace.log["visit"][update])
        timed_changes = timed_changes + (after - before) * clock
        yield Kept(after - timed_changes / (clock + 1))
        before = after
