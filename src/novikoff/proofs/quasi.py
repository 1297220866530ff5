"""Quasi-complete separation: rows that some plane gets strictly right while it gets no row wrong.

Along such a plane's direction the likelihood of logistic regression rises for ever, so its weights blow up.
The rows of a conflict must all lie on any such plane. So each conflict that is found takes away the directions
that would move its rows, until none is left or the remaining rows are separable.
"""

from dataclasses import replace

import numpy as np

from novikoff.base.arrays import Floats, Integers, dense
from novikoff.base.errors import InputError
from novikoff.linear.samples import Samples
from novikoff.linear.scaling import UNSCALED
from novikoff.proofs.decision import even_scaling
from novikoff.proofs.findings import Certainty
from novikoff.proofs.solver import Budget, OutOfBudget, interruptibly, rounds
from novikoff.proofs.system import System

_MOST_WEIGHTS = 1000
_MOST_CELLS = 3 * 10**7
_NOTHING = 1e-9  # of an inequality of length 1


def certainty(samples: Samples, classes: int, fit_intercept: bool, budget: Budget) -> Certainty:
    active = samples.only_active()
    system = System(active.X, active.labels, classes, UNSCALED, float(fit_intercept))
    if system.size > _MOST_WEIGHTS or system.size * system.count > _MOST_CELLS:
        raise InputError(
            f"Quasi-separation is sought among up to {_MOST_WEIGHTS:,} weights, and {_MOST_CELLS:,} rows × weights."
        )
    system = replace(system, scaling=even_scaling(active.X, fit_intercept))
    every_pair = np.arange(len(active.labels) * classes)
    A = dense(system.take(every_pair[every_pair % classes != np.repeat(active.labels, classes)]))
    A /= np.sqrt(np.einsum("ij,ij->i", A, A)).clip(1e-300)[:, None]
    try:
        strict, directions = _strict_inequalities(A, budget)
    except OutOfBudget:
        raise InputError("The search for quasi-separated rows ran out of its budget of work.") from None
    is_certain = np.bincount(strict // (classes - 1), minlength=len(active.labels)) == classes - 1
    if not is_certain.any():
        return Certainty(np.zeros(0, np.intp), None, None)

    weights, bias = system.plane(_sparse_direction(A[strict], directions, system.vectors))
    found = _tidied(samples.active[is_certain].astype(np.intp), weights, bias, np.abs(dense(abs(active.X).max(axis=0))))
    if not found.holds_for(samples):
        raise _too_thin()
    return found._replace(
        copies=_copies_of(np.unique(np.nonzero(np.asarray(found.weights))[1]), dense(active.X), fit_intercept)
    )


def _copies_of(used: Integers, X: Floats, fit_intercept: bool) -> tuple[int, ...]:
    """The columns that are perfectly correlated with one of the `used` columns, and those themselves."""
    X = X - X.mean(axis=0) * fit_intercept
    X /= np.linalg.norm(X, axis=0).clip(1e-300)
    return tuple(np.flatnonzero((np.abs(X[:, used].T @ X) > 1 - 1e-12).any(axis=0)).tolist())


def _strict_inequalities(A: Floats, budget: Budget) -> tuple[Integers, Floats]:
    """The inequalities that can hold strictly while the others hold as equations, and the directions that allow it."""
    directions = np.eye(A.shape[1])
    free = np.flatnonzero(A.any(axis=1))
    B = A[free]
    while len(free) and (conflict := _conflict_in(B, budget)) is not None:
        _, sizes, axes = np.linalg.svd(B[conflict])
        kept = axes[np.count_nonzero(sizes > _NOTHING) :].T
        if kept.shape[1] == B.shape[1]:
            raise _too_thin()
        budget.spend(B.size * kept.shape[1])
        directions = directions @ kept
        B = B @ kept
        can_move = np.einsum("ij,ij->i", B, B) > _NOTHING**2
        B = B[can_move]
        free = free[can_move]
    return free, directions


def _conflict_in(B: Floats, budget: Budget) -> Integers | None:
    """Rows of B whose weighted sum is 0, or None if some direction is positive on all."""
    system = System(B, np.ones(len(B), np.int16), 2, UNSCALED, 0.0)
    for found in rounds(system, system.first_set(), budget, balance=True):
        if found.solution is not None and found.least > 0:
            return None
    rows, _, _ = system.split(found.ids)
    if np.abs(found.weights @ B[rows]).max() > 1e-12:
        raise _too_thin()
    shares = found.weights * np.linalg.norm(B[rows], axis=1)
    return rows[shares > 1e-6 * shares.max()]  # a row with less may be there by rounding; if not, it comes again


def _sparse_direction(A: Floats, directions: Floats, vectors: int) -> Floats:
    """The v in the span of the directions that has A·v ≥ 1 and the least L1 norm, by a linear program."""
    from scipy.optimize import linprog

    size, count = directions.shape
    is_a_weight = np.arange(1, size + 1) % (size // vectors) > 0
    costs = np.append(np.zeros(count), np.where(is_a_weight, 1.0, 1e-6))
    sizes = np.block([[directions, -np.eye(size)], [-directions, -np.eye(size)]])
    B = A @ directions
    working = np.arange(0, len(B), len(B) // 200 + 1)
    while True:
        inequalities = np.vstack([sizes, np.pad(-B[working], ((0, 0), (0, size)))])
        limits = np.append(np.zeros(2 * size), -np.ones(len(working)))
        answer = interruptibly(linprog, costs, inequalities, limits, bounds=(None, None))
        if answer.status != 0:
            raise _too_thin()
        leads = B @ answer.x[:count]
        worst = np.setdiff1d(np.argsort(leads)[: min(100, np.count_nonzero(leads < 0.5))], working)
        if not len(worst):
            return directions @ answer.x[:count]
        working = np.append(working, worst)


def _tidied(rows: Integers, weights: Floats, bias: Floats, peaks: Floats) -> Certainty:
    """The certain rows and their plane, scaled to a largest weight of 1 and cleared of rounding noise."""
    effects = np.abs(weights) * np.ravel(peaks)
    noise = 1e-11 * effects.max()
    unit = np.abs(weights[effects > noise]).max(initial=0) or 1.0
    weights = np.where(effects > noise, weights, 0) / unit
    bias = np.where(np.abs(bias) > noise, bias, 0) / unit
    return Certainty(rows, _whole_if_nearly(weights), _whole_if_nearly(bias))


def _whole_if_nearly(values: Floats) -> Floats:
    is_nearly_whole = np.abs(values - values.round()) < 1e-12 * np.abs(values)
    return np.where(is_nearly_whole, values.round(), values)


def _too_thin() -> InputError:
    return InputError("Which rows are quasi-separated cannot be decided: some lie within rounding of a boundary.")
