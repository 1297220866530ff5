"""The averaged rule with a curve for each numeric column. `training.knots` has the method."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Annotated, Any

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.base.errors import InputError, Option
from novikoff.base.parts import Shape
from novikoff.base.settings import Settings
from novikoff.linear.basis import carried_over
from novikoff.linear.groups import Groups, groups_shown_by
from novikoff.linear.narrowing import UsedColumns
from novikoff.linear.samples import Samples
from novikoff.linear.scaling import Scaling
from novikoff.loops.curves import NO_CURVE, SQUARES
from novikoff.loops.state import Rule
from novikoff.model.model import Averages
from novikoff.model.scorers.curves import Curves
from novikoff.model.scorers.linear import Linear
from novikoff.runs.history import History
from novikoff.runs.run import Passes, Run
from novikoff.training.changes import Change
from novikoff.training.knots import KnotSurvey, curved_rows
from novikoff.training.learner import Plan
from novikoff.training.variants.averaged import Averaged

_VISITS = 200_000  # after which the curves hardly change
_MOST_PASSES = 10  # more would fit the noise of a small table


_Recent = Annotated[Floats, Shape("curves", "rows", finite=False)] | None


class Additive(Averaged):
    name = "additive"
    is_linear = False
    may_have_weights = False
    takes_gaps = True
    is_meant_to_converge = False
    saved = MappingProxyType({"survey": KnotSurvey, "recent": _Recent})
    can_start_from_weights = False
    kept_name = ""
    survey: KnotSurvey | None = None  # until it has seen its first rows
    recent: Floats | None = None  # see `KnotSurvey.recent_values`

    def check_size(self) -> None:
        super().check_size()
        for name, value in ("trace", True), ("exact", True), ("max_iter", None):
            if getattr(self.settings, name) is value:
                raise InputError(Option(name, value), " cannot work with the additive algorithm, which has curves.")

    @classmethod
    def needs_moments(cls, settings: Settings) -> bool:
        return False

    def look_at(self, on_sample: Callable[[Callable[[Samples], Any]], Any]) -> None:
        groups = self.fitted.groups
        self._take(on_sample(lambda samples: KnotSurvey.of(samples, groups or groups_shown_by(samples.X))))
        self.state = self.zero_state(sparse=True)

    def _take(self, survey: KnotSurvey) -> None:
        self.survey = survey
        self.width = survey.width
        self._gains, margin = survey.gains_and_margin(self.settings.standardize)
        self.fitted = replace(self.fitted, groups=survey.groups)
        if self.settings.has_auto_margin:
            self.fitted = replace(self.fitted, margin=self.settings.eta0 * margin)
        self.rule = self.make_rule()
        self.check_size()

    def make_rule(self) -> Rule:
        return super().make_rule()._replace(margin_varies=self.settings.has_auto_margin)

    @property
    def weights_each(self) -> int:
        return self.width if self.survey is None else int(self.survey.basis.starts[-1])

    def start_from(self, start: Linear) -> None:
        raise InputError(Option("coef_init"), " cannot work with the additive algorithm, which has curves.")

    def plan(self, rows: int, pass_work: float) -> Plan:
        passes = min(max(round(_VISITS / rows), 2), _MOST_PASSES)
        return super().plan(rows, pass_work) if self.fitted.groups else Plan(passes=passes)

    def open(self, samples: Samples, order: Integers | None = None, history: History | None = None) -> Passes:
        assert self.survey is not None
        self.textbook_steps = False
        run = Run(
            samples,
            self.rule,
            self.state,
            history or self.history,
            Scaling(gain=self._gains),
            self.shuffle,
            order,
            counts_errors=bool(self.settings.verbose) and history is None,
            curved=curved_rows(self.survey, samples.X),
        )
        self.state = run.state
        return run

    def scorer(self) -> Curves:
        assert self.survey is not None
        return Curves(self.survey.basis, self.linear())

    def last_weights(self) -> Curves:
        assert self.survey is not None
        return Curves(self.survey.basis, self.in_user_units(self.last_plane()))

    def averages(self) -> Averages:
        assert self.survey is not None
        basis = self.survey.basis
        variances = basis.average_row * (1 - basis.average_row)
        is_straight = basis.knots.curve_of == NO_CURVE
        by_feature = self.survey.tallies[SQUARES] / self.survey.rows - basis.means**2
        variances[basis.starts[:-1][is_straight]] = by_feature[is_straight].clip(min=0)
        return Averages(basis.average_row, variances)

    def follow(self, samples: Samples) -> None:
        assert self.survey is not None
        survey = self.survey.including(samples)
        self.recent = survey.recent_values(self.recent, samples)
        survey = survey.following(self.recent)
        if survey is not self.survey:
            self.adapt(_NewKnots(self.survey, survey, np.arange(self.width)))
            self._take(survey)

    def widen(self, used: UsedColumns, groups: Groups) -> None:
        assert self.survey is not None
        survey = self.survey.widened(used, groups)
        self.adapt(_NewKnots(self.survey, survey, used.columns))
        self._take(survey)

    def after_loading(self) -> bool:
        assert self.survey is not None
        self._take(self.survey)
        return True


@dataclass
class _NewKnots(Change):
    old: KnotSurvey
    new: KnotSurvey
    new_features: Integers

    def weights(self, weights: Floats) -> Floats:
        return carried_over(weights, self.old.basis, self.new.basis, self.new_features)
