"""The mean of the weights after every visit (Freund and Schapire, 1999). `loops.weights` has the algebra."""

from types import MappingProxyType
from typing import Any

from novikoff.base.settings import PENALTY_OPTIONS
from novikoff.linear.predictors import Linear
from novikoff.linear.runs.run import zero_plane
from novikoff.loops.state import TrainingState, weights_at
from novikoff.loops.weights import Plane, average_of
from novikoff.training.learner import Learner, Plan, SavedParts, plane_parts, saved_plane

_MOST_PASSES = 20
_MOST_WITH_WORDS = 10  # by then nearly all rows are right, and more passes only fit the odd ones


class Averaged(Learner):
    name = "averaged"
    defaults = MappingProxyType({"shuffle": True, "standardize": True, "margin": None})
    extra_options = PENALTY_OPTIONS
    can_stream = True
    blend = "average"

    def zero_state(self, sparse: bool) -> TrainingState:
        return super().zero_state(sparse)._replace(timed_changes=zero_plane(self.vectors, self.width, sparse))

    def plan(self, rows: int, pass_work: float) -> Plan:
        most = _MOST_WITH_WORDS if self.scales.word_features else _MOST_PASSES
        return Plan(passes=min(blending_passes(rows), most))

    def linear(self) -> Linear:
        return self.in_user_units(mean_plane(self))

    def saved_parts(self) -> dict[str, Any]:
        return super().saved_parts() | average_parts(self.state)

    def restore(self, saved: SavedParts) -> None:
        super().restore(saved)
        self.state = with_saved_average(self.state, saved)


def blending_passes(rows: int) -> int:
    return min(max(round(500_000 / rows), 3), _MOST_PASSES)


def mean_plane(learner: Learner) -> Plane:
    if not learner.state.has_average or not learner.visits:
        return learner.last_plane()
    return average_of(weights_at(learner.state, learner.rule, learner.visits))


def average_parts(state: TrainingState) -> dict[str, Any]:
    return plane_parts("timed", state.timed_changes) if state.has_average else {}


def with_saved_average(state: TrainingState, saved: SavedParts) -> TrainingState:
    if not state.has_average:
        return state
    return state._replace(timed_changes=saved_plane(saved, "timed", *state.live.weights.shape))
