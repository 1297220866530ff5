"""Separators that need no solver. Any plane that passes the check is a proof, however it was found."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from novikoff.base.arrays import Floats, Labels, cells, dense, is_sparse
from novikoff.base.errors import InputError
from novikoff.linear.labels import vectors_for
from novikoff.linear.moments import Moments
from novikoff.linear.samples import Samples
from novikoff.linear.scaling import UNSCALED, Scaling
from novikoff.loops.state import NO_PLANE, NO_WEIGHTS, Rule, TrainingState
from novikoff.model.scorers.linear import Linear
from novikoff.proofs import checks
from novikoff.proofs.result import Separability
from novikoff.proofs.solver import Budget
from novikoff.runs.history import History
from novikoff.runs.run import Run, pass_work, zero_counters, zero_plane

_MOST_RULE_WORK = 10**9
_MOST_RULE_PASSES = 10_000


def from_separator(linear: Linear, classes: Labels, fit_intercept: bool, samples: Samples) -> Separability | None:
    """A proof of separability if these weights are strictly right on every row, and otherwise None."""
    samples = samples.only_active()
    if not checks.sure_leads(samples.X, samples.labels, linear.weights, linear.bias)[0].min() > 0:
        return None
    return with_separator(Separability(True, "", classes, fit_intercept), linear.weights, linear.bias)


def with_separator(proof: Separability, weights: Floats, bias: Floats) -> Separability:
    if len(bias) > 1:
        return replace(proof, coef=weights, intercept=bias)
    return replace(proof, coef=weights[0], intercept=float(bias[0]))


def nearest_mean(samples: Samples, classes: int, fit_intercept: bool) -> Linear:
    """The nearest-centroid classifier of three or more classes, as linear weights."""
    from scipy.sparse import csr_array

    samples = samples.only_active()
    count = len(samples.labels)
    shares = 1 / np.bincount(samples.labels)[samples.labels]
    means = dense(csr_array((shares, (samples.labels, np.arange(count))), (classes, count)) @ samples.X)
    with np.errstate(all="ignore"):
        squared_lengths = np.einsum("ij,ij->i", means, means)
        if fit_intercept:
            return Linear(means, -squared_lengths / 2)
        return Linear(means / np.sqrt(squared_lengths + 1e-300)[:, None], np.zeros(classes))


def by_the_rule(samples: Samples, classes: Labels, fit_intercept: bool, budget: Budget) -> Separability | None:
    """Seek a separator with the perceptron, which is quick if the gap is wide, however many classes or columns."""
    try:
        for linear in _converged_runs(samples, len(classes), fit_intercept, budget):
            if proof := from_separator(linear, classes, fit_intercept, samples):
                return proof
    except InputError:  # the values are too large or too small for it
        pass
    return None


def _converged_runs(samples: Samples, classes: int, fit_intercept: bool, budget: Budget) -> Iterator[Linear]:
    X = samples.X
    vectors = vectors_for(classes)
    work = pass_work(len(samples.active), cells(X) / X.shape[0], vectors)
    passes = min(int(min(budget.left / 8, _MOST_RULE_WORK) / work), _MOST_RULE_PASSES)
    if passes < 2:
        return
    rule = Rule(bias_rate=float(fit_intercept), two_classes=vectors == 1)
    for standardised in (False, True):
        scaling = Scaling.standard(Moments.of(X, samples.active), fit_intercept, False) if standardised else UNSCALED
        state = TrainingState(zero_plane(vectors, X.shape[1], is_sparse(X)), NO_PLANE, NO_WEIGHTS, zero_counters())
        history = History()
        run = Run(Samples(scaling.apply(X), samples.labels, None, samples.active), rule, state, history, scaling)
        run.advance(passes)
        budget.left -= history.passes * work
        if not history.last["updates"]:
            yield Linear(*scaling.to_user(run.state.live))
