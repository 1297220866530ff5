"""The averaged rule with a curve for each numeric column, and tables for a few pairs of columns.

`training.knots` and `training.pair_search` have the methods.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Annotated, Any

import numpy as np

from novikoff.base.arrays import Floats, Integers, Labels
from novikoff.base.errors import InputError, Option
from novikoff.base.options import CurveOptions, PenaltyOptions
from novikoff.base.parts import Shape
from novikoff.base.settings import Settings
from novikoff.linear.basis import carried_over
from novikoff.linear.groups import Groups, groups_shown_by
from novikoff.linear.labels import positive_among, require_just_two, sign_for
from novikoff.linear.narrowing import UsedColumns
from novikoff.linear.pairs import Pairs
from novikoff.linear.samples import Samples
from novikoff.linear.scaling import Scaling
from novikoff.loops.curves import NO_CURVE
from novikoff.loops.knots import SQUARES
from novikoff.loops.state import Rule
from novikoff.model.columns.table import TableColumns
from novikoff.model.model import Averages
from novikoff.model.scorers.curves import Curves
from novikoff.model.scorers.linear import Linear
from novikoff.runs.history import History
from novikoff.runs.run import Passes, Run
from novikoff.training import pair_search
from novikoff.training.changes import Change
from novikoff.training.knots import MARGIN, KnotSurvey, curved_rows
from novikoff.training.learner import Plan
from novikoff.training.monotone import made_monotone
from novikoff.training.named_columns import Candidates, candidates_in, columns_paired, features_named
from novikoff.training.pair_steps import paired_rows
from novikoff.training.steps import with_knots_at_steps
from novikoff.training.variants.averaged import Averaged

_ROWS_TO_SHOW_PAIRS = 50
_VISITS = 200_000  # after which the curves hardly change
_MOST_PASSES = 10  # more would fit the noise of a small table
_LONGER_WITH_PAIRS = 2  # times as many visits and passes
_PILOT_VISITS = 10_000  # of the run on which pairs are tested
_Recent = Annotated[Floats, Shape("curves", "rows", finite=False)] | None
_Directions = Annotated[Integers, Shape("features")] | None


class Additive(Averaged):
    name = "additive"
    is_linear = False
    may_have_weights = False
    takes_gaps = True
    is_meant_to_converge = False
    saved = MappingProxyType(
        {"survey": KnotSurvey, "recent": _Recent, "pairs": Pairs | None, "directions": _Directions}
    )
    extra_options = (PenaltyOptions, CurveOptions)
    can_start_from_weights = False
    kept_name = ""
    survey: KnotSurvey | None = None  # until it has seen its first rows
    recent: Floats | None = None  # see `KnotSurvey.recent_values`
    pairs: Pairs | None = None
    directions: Integers | None = None  # for each feature, 1 if the score may only rise with it, -1 if only fall, or 0

    def check_size(self) -> None:
        super().check_size()
        for name, value in ("trace", True), ("exact", True), ("max_iter", None):
            if getattr(self.settings, name) is value:
                raise InputError(Option(name, value), " cannot work with the additive algorithm, which has curves.")

    @classmethod
    def needs_moments(cls, settings: Settings) -> bool:
        return False

    def look_at(self, on_sample: Callable[[Callable[[Samples], Any]], Any], columns: TableColumns) -> None:
        groups = self.fitted.groups
        self._take(on_sample(lambda samples: KnotSurvey.of(samples, groups or groups_shown_by(samples.X))))
        self.state = self.zero_state(sparse=True)
        self.directions = self._directions_in(columns)
        if self.settings.pairs:
            survey, self.pairs = on_sample(lambda samples: self._look_closer(samples, columns))
            self._take(survey)
            self.state = self.zero_state(sparse=True)

    def _directions_in(self, columns: TableColumns) -> Integers | None:
        if not self.settings.monotone:
            return None
        require_just_two(self.classes, "monotone")
        sign = sign_for(positive_among(self.classes, self.settings.positive))
        directions = np.zeros(self.width, np.int64)
        for name, direction in self.settings.monotone.items():
            parts, is_a_number = features_named(columns, self.width, name, "monotone")
            if not is_a_number:
                raise InputError(Option("monotone"), f" needs a column of numbers, which {name!r} is not.")
            directions[parts[0]] = sign * direction
        return directions

    def _look_closer(self, samples: Samples, columns: TableColumns) -> tuple[KnotSurvey, Pairs | None]:
        """Train the curves alone on a sample, and return the knots and the pairs that make up for what they miss."""
        assert self.survey is not None
        wanted: Any = self.settings.pairs
        if wanted == "auto" and len(samples.active) < _ROWS_TO_SHOW_PAIRS:
            return self.survey, None
        sample = samples.thinned_to(pair_search.ROWS_TO_SEARCH)
        first_run = self.copy()
        passes = min(max(round(_PILOT_VISITS / len(sample.labels)), 2), _MOST_PASSES)
        first_run.open(sample, history=History()).advance(passes)
        curves = first_run.scorer()
        residuals = pair_search.residuals_of(curves.scores(sample.X), sample.labels)
        length = self.survey.gains_and_margin(self.settings.standardize)[1] / MARGIN
        pilot = pair_search.Pilot(sample.X, curves.basis, residuals, length)
        candidates = self._candidates(curves, columns)
        survey = with_knots_at_steps(self.survey, curves, candidates.firsts, sample.X, residuals)
        if isinstance(wanted, list | tuple):
            return survey, pair_search.named_pairs(columns_paired(columns, self.width, wanted), pilot)
        return survey, pair_search.found_pairs(candidates, None if wanted == "auto" else wanted, pilot)

    def _candidates(self, curves: Curves, columns: TableColumns) -> Candidates:
        """The columns that could be paired, by how much they move the scores. Monotone ones are left out."""
        candidates = candidates_in(columns, self.width, self.fitted.groups)
        moved = (curves.linear.weights**2).sum(axis=0) * self.averages().variances
        totals = np.append(0, moved.cumsum())[curves.basis.starts]
        order = np.argsort(totals[candidates.firsts] - totals[candidates.firsts + candidates.sizes], kind="stable")
        if self.directions is not None:
            order = order[self.directions[candidates.firsts[order]] == 0]
        return Candidates(*(part[order] for part in candidates))

    def _take(self, survey: KnotSurvey) -> None:
        self.survey = survey
        self.width = survey.width
        self._gains, margin = survey.gains_and_margin(self.settings.standardize)
        if self.pairs is not None:
            self._gains = np.append(self._gains, np.ones(self.pairs.size))
            margin += float(self.pairs.gains.sum())
        self.fitted = replace(self.fitted, groups=survey.groups)
        if self.settings.has_auto_margin:
            self.fitted = replace(self.fitted, margin=self.settings.eta0 * margin)
        self.rule = self.make_rule()
        self.check_size()

    def make_rule(self) -> Rule:
        return super().make_rule()._replace(margin_varies=self.settings.has_auto_margin)

    @property
    def weights_each(self) -> int:
        if self.survey is None:
            return self.width
        return int(self.survey.basis.starts[-1]) + (self.pairs.size if self.pairs else 0)

    def start_from(self, start: Linear) -> None:
        raise InputError(Option("coef_init"), " cannot work with the additive algorithm, which has curves.")

    def plan(self, rows: int, pass_work: float) -> Plan:
        longer = 1 if self.pairs is None else _LONGER_WITH_PAIRS
        passes = min(max(round(longer * _VISITS / rows), 2), longer * _MOST_PASSES)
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
            curved=curved_rows(
                self.survey, samples.X, paired_rows(self.pairs, int(self.survey.basis.starts[-1]), samples.X)
            ),
        )
        self.state = run.state
        return run

    def scorer(self) -> Curves:
        assert self.survey is not None
        linear = self.linear()
        if self.directions is not None:
            weights = made_monotone(linear.weights[0], self.directions, self.survey.basis, self.pairs)
            linear = Linear(weights[None], linear.bias, linear.class_at_zero)
        return Curves(self.survey.basis, linear, self.pairs)

    def last_weights(self) -> Curves:
        assert self.survey is not None
        return Curves(self.survey.basis, self.in_user_units(self.last_plane()), self.pairs)

    def averages(self) -> Averages:
        assert self.survey is not None
        basis = self.survey.basis
        means = basis.average_row if self.pairs is None else np.append(basis.average_row, self.pairs.shares)
        variances = means * (1 - means)
        is_straight = basis.knots.curve_of == NO_CURVE
        by_feature = self.survey.tallies[SQUARES] / self.survey.rows - basis.means**2
        variances[basis.starts[:-1][is_straight]] = by_feature[is_straight].clip(min=0)
        return Averages(means, variances)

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
        if self.pairs is not None:
            self.pairs = replace(self.pairs, features=used.columns[self.pairs.features].astype(np.int64))
        if self.directions is not None:
            self.directions = used.widen(self.directions).astype(np.int64)
        self._take(survey)

    def add_classes(self, classes: Labels) -> None:
        if self.directions is not None:
            require_just_two(classes, "monotone")
            if len(self.classes) < 2:  # only now is it known on which side the positive class lies
                self.directions = self.directions * sign_for(positive_among(classes, self.settings.positive))
        super().add_classes(classes)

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
        curves = carried_over(weights, self.old.basis, self.new.basis, self.new_features)
        return np.asfortranarray(np.hstack([curves, weights[:, self.old.basis.starts[-1] :]]))  # the pairs' stay
