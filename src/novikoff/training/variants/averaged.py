"""The mean of the weights after every visit (Freund and Schapire, 1999).

A change that is made at time t is missing from t of the visits. So the mean is the live weights, less the sum
of each change × its time, over the number of visits. The rule keeps that sum in `timed_changes`.
"""

from types import MappingProxyType
from typing import Any

from novikoff.learner import Learner, Plan, SavedParts, plane_parts, saved_plane
from novikoff.loops.state import Plane, TrainingState
from novikoff.predictors import Linear
from novikoff.runs.run import zero_plane
from novikoff.settings import PENALTY_OPTIONS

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
    live, timed, _, counters = learner.state
    visits = learner.visits
    if timed is None or not visits:
        return learner.last_plane()
    weights = timed.weights / -visits
    if learner.rule.penalty is None:
        weights += live.weights
    else:
        weights += live.weights * (counters[0]["scale_sum"] / visits)
    return Plane(weights, live.bias - timed.bias / visits, live.step_sum - timed.step_sum / visits)


def average_parts(state: TrainingState) -> dict[str, Any]:
    return {} if state.timed_changes is None else plane_parts("timed", state.timed_changes)


def with_saved_average(state: TrainingState, saved: SavedParts) -> TrainingState:
    if state.timed_changes is None:
        return state
    return state._replace(timed_changes=saved_plane(saved, "timed", *state.live.weights.shape))
