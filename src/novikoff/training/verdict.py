"""Whether a run can converge, claimed only where a proof covers the run's own settings."""

from dataclasses import replace
from functools import partial

import numpy as np

from novikoff import proofs
from novikoff.base.arrays import Labels
from novikoff.base.settings import Settings
from novikoff.linear.samples import Samples
from novikoff.model.scorers.base import Scorer
from novikoff.model.scorers.linear import Linear
from novikoff.proofs import Budget, Separability
from novikoff.training.learner import Learner
from novikoff.training.outcome import Ending, Outcome
from novikoff.training.sources import RowSource
from novikoff.training.trained import Trained

_BOUND_WORK = 10**10
_ONLY_THE_PLAIN_RULE = (
    "it covers only the plain rule from a zero start, one mistake at a time, "
    "with no kernel, margin, weights or standardising"
)


def expected_work(learner: Learner, source: RowSource) -> float:
    if learner.settings.kernel != "linear":
        return np.inf
    return proofs.expected_work(source.rows, source.width * learner.vectors)


def decide(learner: Learner, source: RowSource, work: float) -> Separability:
    """The verdict on the source's rows. A conflict in a sample holds for all; a sample's separator proves nothing."""
    proof = source.on_sample(partial(_decide_on, learner.settings, learner.classes, work))
    if source.sample_rows is None:
        return proof
    if proof.separable is False:
        return replace(proof, conflict_rows=source.sample_rows[proof.conflict.rows])
    if proof.separable:
        return Separability(None, f"a sample of {len(source.sample_rows):,} rows is, but the rest were not checked")
    return proof


def _decide_on(settings: Settings, classes: Labels, work: float, samples: Samples) -> Separability:
    if not settings.fit_intercept and settings.zero != "mistake":
        return Separability(None, "no proof covers rows that lie on a boundary with no intercept")
    if settings.kernel == "linear":
        return proofs.decide(samples, classes, settings.fit_intercept, Budget(work))
    if (twins := proofs.find_twins(samples, classes, settings.fit_intercept)) is not None:
        return twins
    return Separability(None, "only identical rows with different labels can prove a conflict under this kernel")


def proved_by(scorer: Scorer, learner: Learner, source: RowSource) -> Separability | None:
    """A proof of separability if the scorer gets every row right, and otherwise None."""
    if not source.is_all_right(scorer):
        return None
    if not isinstance(scorer, Linear):
        return Separability(True, "the model gets every row right", learner.classes)
    return source.on_sample(partial(proofs.from_separator, scorer, learner.classes, learner.settings.fit_intercept))


def with_bound(proof: Separability, learner: Learner, source: RowSource) -> Separability:
    if not proof.separable or not bound_applies(learner) or source.sample_rows is not None:
        return proof
    if proof.mistake_bound is not None:
        return proof
    return source.on_sample(lambda samples: proofs.measure(proof, samples, Budget(_BOUND_WORK)))


def outcome_of(proof: Separability, passes: int, updates: int) -> Outcome:
    """The outcome of a run that has not converged, as the verdict explains it."""
    if proof.separable is None:
        return Outcome(Ending.UNDECIDED, passes, updates, reason=proof.reason)
    if proof.separable:
        return Outcome(Ending.SLOW, passes, updates, mistake_bound=proof.mistake_bound)
    return Outcome(Ending.NOT_SEPARABLE, passes, updates, conflict_rows=tuple(np.unique(proof.conflict.rows).tolist()))


def bound_applies(learner: Learner) -> bool:
    """Whether Novikoff's bound on the caller's rows covers this run."""
    settings = learner.settings
    is_plain = not (settings.standardize or settings.penalty or learner.rule.margin or settings.pick == "all")
    return settings.kernel == "linear" and learner.textbook_steps and is_plain


def novikoff_bound(trained: Trained, samples: Samples) -> tuple[Separability | None, str]:
    """The proof whose `mistake_bound` covers a run on these rows, or why there is none."""
    if trained.outcome.status == "not_separable":
        return None, "the classes are not separable"
    if not bound_applies(trained.learner) and not (trained.outcome.fell_back and trained.outcome.mistake_bound):
        return None, _ONLY_THE_PLAIN_RULE
    proof = _decide_on(trained.settings, trained.classes, proofs.BUDGET, samples)
    if not proof.separable:
        return None, proof.reason or "the classes are not separable"
    return proofs.measure(proof, samples, Budget(proofs.BUDGET)), ""
