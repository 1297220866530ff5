"""When a run stops: by the caller's rule, by the variant's own plan, or within the textbook's budget of work.

This is the only place that decides it, wherever the rows live. Each decision depends on the learner's counts and
history alone, so a run that is resumed from a checkpoint ends as an unbroken one does.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from novikoff import proofs
from novikoff.linear.samples import Samples
from novikoff.loops.rule import is_mistake
from novikoff.model.scorers.base import leads_of
from novikoff.proofs import Separability
from novikoff.runs.history import ENDLESS, settled
from novikoff.runs.run import SIDE_WORK, TEXTBOOK_WORK
from novikoff.training import verdict
from novikoff.training.learner import Learner
from novikoff.training.outcome import COUNTLESS, Ending, Outcome
from novikoff.training.sources import RowSource

_PROBE_WORK = 2 * 10**6
_PROBE_PASSES = 250
_FEW_UPDATES = 500
_PASS_COST = 1000  # a pass's fixed cost, in cells
_MOST_SLOW_PASSES = 2500  # over a stream or a cluster
_PLATEAU_PASSES = 1000
_UNDECIDED_BUDGETS = 30  # that max_iter=None gives a run with no proof either way
_MOST_VISITS = 2**53  # on an average's clock, which floating-point numbers still count exactly
_MOST_DOUBLINGS = 30
_FAR_OFF = 50  # times the updates in the budget, for Novikoff's bound: such a run gets only a short try
_OUT_OF_REACH = 100  # times the passes in the budget, for R/γ. The quickest runs that we saw took R/γ / 15 passes.


class Watch(NamedTuple):
    progress: Callable[[Learner], None] | None = None  # called often, within passes too
    checkpoint: Callable[[Learner], None] | None = None  # called between passes


class Stopping:
    def __init__(self, learner: Learner, source: RowSource, watch: Watch, is_resumed: bool = False) -> None:
        # Limits count from now, or for a resumed run from its start.
        self.proof: Separability | None = None  # if the run needed one
        self._learner = learner
        self._settings = learner.settings
        self._source = source
        self._watch = watch
        self._first_pass = 0 if is_resumed else learner.passes
        self._first_update = 0 if is_resumed else learner.updates
        max_updates = learner.settings.max_updates
        self._stop_update = ENDLESS if max_updates is None else self._first_update + max_updates
        self._pass_work = learner.pass_work(source.rows, source.cells_each)
        self._passes = source.open(learner)
        self._best: Learner | None = None  # on the rows that are set aside

    def run(self) -> Outcome:
        settings = self._settings
        max_iter = settings.max_iter if not isinstance(settings.max_iter, str) else None
        if self._source.order is not None:
            return self._follow_script()
        if settings.stops_on_plateau:
            return self._until_plateau(max_iter)
        if settings.max_iter is None:
            return self._until_converged_or_disproved()
        if settings.has_stopping_rule:
            return self._until_limit(max_iter)
        plan = self._learner.plan(self._source.rows, self._pass_work)
        if plan.passes is not None:
            return self._for_planned_passes(plan.passes)
        if plan.updates is not None:
            return self._for_planned_updates(plan.updates)
        return self._within_budget()

    # The ways to stop.

    def _follow_script(self) -> Outcome:
        self._make_passes(1)
        if self._source.on_sample(self._would_be_clean):
            return self._confirmed()
        return self._outcome(Ending.END_OF_ORDER)

    def _until_limit(self, max_iter: int | None) -> Outcome:
        if max_iter is None:
            return self._converged() if self._advance(ENDLESS) else self._at_limit(None)
        if self._advance_all(max_iter):
            return self._confirmed(max_iter)
        return self._at_limit(max_iter)

    def _until_plateau(self, max_iter: int | None) -> Outcome:
        outcome = self._watch_for_a_plateau(max_iter)
        best = self._best
        if best is None or outcome.ending is Ending.CONVERGED or best.updates == self._learner.updates:
            return outcome
        best_pass = best.passes
        self._learner.go_back_to(best)
        return replace(outcome, best_pass=best_pass)

    def _watch_for_a_plateau(self, max_iter: int | None) -> Outcome:
        limit = max_iter or _PLATEAU_PASSES
        best = np.inf
        passes_without_gain = 0
        for passes in range(1, limit + 1):
            if self._advance(passes) and passes >= self._passes_made:
                return self._converged(max_iter)
            if passes > self._passes_made:  # the limit on updates came first
                break
            badness = self._badness(self._first_pass + passes)
            has_gained = badness < best - (self._settings.tol or 0.0)
            passes_without_gain = 0 if has_gained else passes_without_gain + 1
            if badness <= best and self._source.held_out is not None:
                self._best = self._learner.copy()
            best = min(best, badness)
            if passes_without_gain >= self._settings.n_iter_no_change:
                return self._outcome(Ending.PLATEAU)
        return self._at_limit(limit)

    def _until_converged_or_disproved(self) -> Outcome:
        if self._probe():
            return self._converged()
        if self._is_out_of_updates:
            return self._at_limit(None)
        proof = self._prove(proofs.BUDGET)
        if proof.separable is False:
            return self._explained()
        if self._mistake_bound() > COUNTLESS and self._settings.max_updates is None:
            return self._converged() if self._advance(self._passes_within(TEXTBOOK_WORK)) else self._explained()
        if proof.separable or self._settings.max_updates is not None:
            return self._until_limit(None)
        if self._advance(_UNDECIDED_BUDGETS * max(self._passes_within(SIDE_WORK), 10)):
            return self._converged()
        return self._explained()

    def _for_planned_passes(self, passes: int) -> Outcome:
        if not self._advance_all(passes):
            return self._outcome(Ending.PLAN_DONE)
        if self._settings.is_penalised:
            is_right = self._source.is_all_right(self._learner.scorer())
            return self._outcome(Ending.CONVERGED if is_right else Ending.PLAN_DONE)
        return self._converged()

    def _for_planned_updates(self, updates: int) -> Outcome:
        self._stop_update = self._first_update + updates
        if self._advance(ENDLESS):
            return self._converged()
        self._prove(max(SIDE_WORK, 10 * self._pass_work))
        return self._explained()

    def _within_budget(self) -> Outcome:
        """Run the textbook's rule until it converges, cannot converge, or has had its budget."""
        if self._probe():
            return self._converged()
        if self._prove(max(SIDE_WORK, 10 * self._pass_work)).separable is False:
            return self._explained()
        if self._advance(self._probe_passes):
            return self._converged()
        is_separable = self.proof is not None and self.proof.separable
        budget = max(self._passes_within(TEXTBOOK_WORK if is_separable else SIDE_WORK), 2)
        if np.sqrt(self._mistake_bound()) > _OUT_OF_REACH * budget:
            return self._explained()
        if self._mistake_bound() > _FAR_OFF * budget * self._learner.history.last["updates"]:
            budget = max(budget // _FAR_OFF, 2)
        converged = self._advance(budget)
        while not converged and self._updates_dwindle():
            converged = self._advance(self._passes_made + 1)
        return self._converged() if converged else self._explained()

    # Making passes. Their numbers count from this run's start.

    @property
    def _passes_made(self) -> int:
        return self._learner.passes - self._first_pass

    @property
    def _is_out_of_updates(self) -> bool:
        return self._learner.updates >= self._stop_update

    @property
    def _last_pass_was_clean(self) -> bool:
        return self._passes_made > 0 and not self._learner.history.last["updates"]

    def _make_passes(self, passes: int) -> None:
        """Train until the run has made this many passes, or until a clean pass or a checkpoint."""
        learner = self._learner
        progress, checkpoint = self._watch
        stop_pass = min(self._first_pass + passes, ENDLESS)
        if checkpoint is not None:  # a million quick passes must not each wait for the disk
            stride = max(1, learner.passes // 100) if self._source.has_quick_passes else 1
            stop_pass = min(stop_pass, learner.passes + stride)
        self._passes.advance(stop_pass, self._stop_update, None if progress is None else partial(progress, learner))
        if self._last_pass_was_clean and not self._settings.is_penalised and self._source.order is None:
            learner.history.last["errors"] = 0
        if checkpoint is not None and not self._is_out_of_updates:
            checkpoint(learner)

    def _advance(self, passes: int) -> bool:
        """Go on until the rule has converged, which returns True, or until a limit."""
        while not self._rule_has_converged():
            if self._passes_made >= passes or self._is_out_of_updates:
                return False
            self._make_passes(passes)
        return True

    def _advance_all(self, passes: int) -> bool:
        """Train as `_advance` does, but give an average or a vote all its passes, even the clean ones."""
        learner = self._learner
        if learner.combination and self._settings.is_penalised:  # they move the weights, so they must be made
            while self._passes_made < passes and not self._is_out_of_updates:
                self._make_passes(passes)
            if self._last_pass_was_clean and self._source.is_all_right(learner.scorer()):
                return True
            return self._rule_has_converged()
        converged = self._advance(passes)
        if converged:
            self._count_clean_passes(passes)
        return converged

    def _rule_has_converged(self) -> bool:
        if not self._last_pass_was_clean:
            return False
        # A penalty moves the weights during a clean pass too, so they are checked once more.
        return not self._settings.is_penalised or self._source.is_all_right(self._learner.last_weights())

    def _passes_within(self, work: float) -> int:
        passes = int(work / (self._pass_work + _PASS_COST))
        return passes if self._source.has_quick_passes else min(passes, _MOST_SLOW_PASSES)

    @property
    def _probe_passes(self) -> int:
        return min(self._passes_within(_PROBE_WORK), _PROBE_PASSES)

    def _probe(self) -> bool:
        """Try the rule for up to as long as a proof would take, while it looks hopeful: easy data needs no proof."""
        proof_work = min(verdict.expected_work(self._learner, self._source), SIDE_WORK)
        most = max(self._probe_passes, self._passes_within(proof_work))
        passes = 0
        while passes < most and self._looks_hopeful(passes):
            passes = min(2 * passes + 1, most)
            if self._advance(passes):
                return True
        return False

    def _looks_hopeful(self, passes: int) -> bool:
        """Whether these first passes made few updates, or fewer and fewer."""
        updates = self._learner.history.room["updates"][self._first_pass :][:passes]
        if len(updates) < 3 or updates.sum() < _FEW_UPDATES:
            return True
        return bool(updates[len(updates) // 2 :].mean() < 0.75 * updates[: len(updates) // 2].mean())

    def _mistake_bound(self) -> float:
        """Novikoff's mistake bound, or 0 if there is none."""
        assert self.proof is not None
        self.proof = verdict.with_bound(self.proof, self._learner, self._source)
        return self.proof.mistake_bound or 0.0

    def _updates_dwindle(self) -> bool:
        """Whether the last pass cut the updates by over a tenth. A run may go past its budget while this holds."""
        history = self._learner.history
        return bool(history.last["updates"] < 0.9 * history.of_pass(history.passes - 1)["updates"])

    def _badness(self, number: int) -> float:
        held_out = self._source.held_out
        if held_out is None:
            return float(settled(self._learner.history.of_pass(number)["loss"])) / self._source.rows
        is_wrong = self._learner.scorer().classify(held_out.X) != held_out.labels
        return float(np.average(is_wrong, weights=held_out.weights))

    def _would_be_clean(self, samples: Samples) -> bool:
        samples = samples.only_active()
        leads, _ = leads_of(self._learner.last_weights().scores(samples.X), samples.labels)
        least = leads.min()
        rule = self._learner.rule
        nearest = np.unique(samples.labels[leads == least])
        return not any(is_mistake(least, rule.margin, own == rule.class_at_zero) for own in nearest)

    # The outcome.

    def _converged(self, max_iter: int | None = None) -> Outcome:
        """The outcome after a clean pass. An average or a vote counts `max_iter` passes, or all that it needs."""
        learner = self._learner
        if not learner.combination or self._settings.is_penalised:
            return self._confirmed(max_iter)
        if max_iter is not None:
            self._count_clean_passes(max_iter)
            return self._confirmed(max_iter)
        least = learner.clean_visits
        for _ in range(_MOST_DOUBLINGS):
            if self._source.is_all_right(learner.scorer()):
                return self._outcome(Ending.CONVERGED)
            self._count_clean_visits(learner.clean_visits + learner.visits)
        learner.clean_visits = least
        return self._confirmed()

    def _count_clean_passes(self, passes: int) -> None:
        if self._learner.combination:
            self._count_clean_visits(max(passes - self._passes_made, 0) * self._source.rows)

    def _count_clean_visits(self, visits: int) -> None:
        learner = self._learner
        visits_made = learner.visits - learner.clean_visits
        learner.clean_visits = min(visits, max(_MOST_VISITS - visits_made, 0))

    def _confirmed(self, max_iter: int | None = None) -> Outcome:
        """The outcome once the rule has converged. It claims convergence only if the returned model has no error."""
        learner = self._learner
        if learner.predicts_as_it_trains or self._source.is_all_right(learner.scorer()):
            return self._outcome(Ending.CONVERGED)
        if learner.combination and self._source.is_all_right(learner.last_weights()):
            return self._outcome(Ending.OUTWEIGHED, max_iter)
        return self._outcome(Ending.ROUNDED)

    def _at_limit(self, max_iter: int | None) -> Outcome:
        if self._is_out_of_updates:
            return self._outcome(Ending.UPDATE_LIMIT, self._settings.max_updates)
        return self._outcome(Ending.PASS_LIMIT, max_iter)

    def _prove(self, work: float) -> Separability:
        self.proof = verdict.decide(self._learner, self._source, work)
        return self.proof

    def _explained(self) -> Outcome:
        assert self.proof is not None
        self.proof = verdict.with_bound(self.proof, self._learner, self._source)
        return verdict.outcome_of(self.proof, self._learner.passes, self._learner.updates)

    def _outcome(self, ending: Ending, limit: int | None = None) -> Outcome:
        learner = self._learner
        return Outcome(
            ending, learner.passes, learner.updates, None if limit is None else int(limit), learner.combination
        )
