"""The averaged rule with a curve for each numeric column. `linear.basis` has the method."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.base.errors import InputError, Option
from novikoff.base.saved import SavedParts
from novikoff.base.settings import Settings
from novikoff.linear.basis import Basis
from novikoff.linear.curves import Curves, carried_over, curved_rows
from novikoff.linear.groups import Groups, groups_shown_by
from novikoff.linear.narrowing import UsedColumns
from novikoff.linear.predictors import Linear
from novikoff.linear.runs.history import History
from novikoff.linear.runs.run import Passes, Run
from novikoff.linear.samples import Samples
from novikoff.linear.scaling import Scaling
from novikoff.loops.rows import SLOTS
from novikoff.loops.state import Rule
from novikoff.training.changes import Change
from novikoff.training.learner import Plan
from novikoff.training.variants.averaged import Averaged

_VISITS = 200_000  # after which the curves hardly change
_MOST_PASSES = 10  # more would fit the noise of a small table


class Additive(Averaged):
    name = "additive"
    is_linear = False
    has_curves = True
    can_start_from_weights = False
    kept_name = ""
    basis: Basis | None = None  # until it has seen its first rows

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
        self._take(on_sample(lambda samples: Basis.of(samples, groups or groups_shown_by(samples.X))))
        self.state = self.zero_state(sparse=True)

    def _take(self, basis: Basis) -> None:
        self.basis = basis
        self.width = basis.width
        self._gains, margin = basis.gains_and_margin(self.settings.standardize)
        self.fitted = replace(self.fitted, groups=basis.groups)
        if self.settings.has_auto_margin:
            self.fitted = replace(self.fitted, margin=self.settings.eta0 * margin)
        self.rule = self.make_rule()
        self.check_size()

    def make_rule(self) -> Rule:
        return super().make_rule()._replace(margin_varies=self.settings.has_auto_margin)

    @property
    def weights_each(self) -> int:
        return self.width if self.basis is None else int(self.basis.starts[-1])

    def start_from(self, start: Linear) -> None:
        raise InputError(Option("coef_init"), " cannot work with the additive algorithm, which has curves.")

    def plan(self, rows: int, pass_work: float) -> Plan:
        passes = min(max(round(_VISITS / rows), 2), _MOST_PASSES)
        return super().plan(rows, pass_work) if self.fitted.groups else Plan(passes=passes)

    def open(self, samples: Samples, order: Integers | None = None, history: History | None = None) -> Passes:
        assert self.basis is not None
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
            curved=curved_rows(self.basis, samples.X),
        )
        self.state = run.state
        return run

    def predictor(self) -> Curves:
        assert self.basis is not None
        return Curves(self.basis, self.linear())

    def last_weights(self) -> Curves:
        assert self.basis is not None
        return Curves(self.basis, self.in_user_units(self.last_plane()))

    def follow(self, samples: Samples) -> None:
        assert self.basis is not None
        basis = self.basis.including(samples)
        if basis is not self.basis:
            self.adapt(_NewKnots(self.basis, basis, np.arange(self.width)))
            self._take(basis)

    def widen(self, used: UsedColumns, groups: Groups) -> None:
        assert self.basis is not None
        basis = self.basis.widened(used, groups)
        self.adapt(_NewKnots(self.basis, basis, used.columns))
        self._take(basis)

    def saved_parts(self) -> dict[str, Any]:
        basis = self.basis
        assert basis is not None
        is_knot = np.isfinite(basis.places)
        knots = {"knots": np.where(is_knot, basis.places, 0.0), "knot_counts": is_knot.sum(axis=1)}
        parts = {name: getattr(basis, name) for name in ("rows", "tallies", "curved", "shares", "evidence", "digest")}
        if basis.values is not None:
            parts |= {"values": np.nan_to_num(basis.values), "gaps": np.isnan(basis.values) * 1.0}
        return super().saved_parts() | knots | parts

    def restore(self, saved: SavedParts) -> None:
        curved = saved.integers("curved", below=self.width)
        counts = saved.integers("knot_counts", below=SLOTS, count=len(curved))
        places = np.where(np.arange(SLOTS) < counts[:, None], saved.floats("knots", len(curved), SLOTS), np.inf)
        ascend = (places[:, 1:] > places[:, :-1]) | np.isinf(places[:, 1:])
        rows = saved.whole_number("rows", below=2**62)
        if not (rows and counts.all() and ascend.all() and (np.diff(curved) > 0).all()):
            raise ValueError("its curves are not valid")
        tallies = saved.floats("tallies", 6, self.width)
        shares = saved.floats("shares", len(curved), SLOTS)
        evidence = abs(saved.number("evidence"))
        basis = Basis(rows, tallies, self.fitted.groups, curved, places, shares, evidence, saved.text("digest"))
        if saved.has("values"):
            values, gaps = (saved.floats(name, len(curved), rows) for name in ("values", "gaps"))
            basis = replace(basis, values=np.where(gaps, np.nan, values))
        self._take(basis)
        self.state = self.zero_state(sparse=True)._replace(counters=self.state.counters)
        super().restore(saved)


@dataclass
class _NewKnots(Change):
    old: Basis
    new: Basis
    new_features: Integers

    def weights(self, weights: Floats) -> Floats:
        return carried_over(weights, self.old, self.new, self.new_features)
