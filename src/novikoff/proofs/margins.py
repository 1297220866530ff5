"""For separable classes: the widest separator, and Novikoff's R, γ and mistake bound.

Each quantity is measured on a plane that has been checked, so it is true even where the solver falls short.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from novikoff.base.arrays import Floats, Integers, dense
from novikoff.base.errors import InputError
from novikoff.linear.matrices import squared_norms
from novikoff.linear.narrowing import UsedColumns
from novikoff.linear.samples import Samples
from novikoff.linear.scaling import UNSCALED, Scaling
from novikoff.proofs import checks
from novikoff.proofs.result import Separability, bound_from, widened
from novikoff.proofs.separators import with_separator
from novikoff.proofs.solver import Budget, OutOfBudget, Round, rounds
from novikoff.proofs.system import MANY_CLASSES, System

_CLOSE = 1 - 1e-6
_MOST_RECENTRINGS = 8
_MANY_CLASS_WORK = 3e9  # the verdict is in hand, and must not wait a minute for a wider margin
Planes = list[tuple[Floats, Floats]]


def measure(proof: Separability, samples: Samples, budget: Budget) -> Separability:
    samples = samples.only_active()
    used = UsedColumns.of(samples.X)
    X = used.narrow(samples.X)
    labels = samples.labels
    classes = len(proof.classes)
    with np.errstate(over="ignore"):
        radius = checks.radius_of(X, classes, proof.fit_intercept)
    if not 0 < radius < 1e150:
        raise InputError(
            "The classes are separable, but the rows' squared lengths overflow or underflow. Rescale the data."
        )
    if classes > MANY_CLASSES:
        budget = Budget(min(budget.left, _MANY_CLASS_WORK))

    system = System(X, labels, classes, UNSCALED, float(proof.fit_intercept))
    weights, bias = proof.separator
    planes = [(weights[:, used.columns], bias)]
    most_gamma = np.inf
    most_margin = np.inf
    margin_is_its_own_problem = classes == 2 and proof.fit_intercept and len(np.unique(labels)) == 2
    with suppress(OutOfBudget, ValueError), np.errstate(all="ignore"):  # the solvers refuse NaN and infinity
        found = _solve(system, system.first_set() if proof.closest is None else proof.closest, budget, planes)
        most_gamma = found.distance
        if margin_is_its_own_problem:
            most_margin = _widest(system, found, budget, planes)

    margins, gammas = np.array([checks.distances(X, labels, *plane) for plane in planes]).T
    weights, bias = _scaled_to_one(system, *planes[(margins if margin_is_its_own_problem else gammas).argmax()])
    margin = checks.distances(X, labels, weights, bias)[0]
    gamma = float(gammas.max())
    is_widest = not margin_is_its_own_problem or margin >= _CLOSE * most_margin
    measured = replace(
        with_separator(proof, weights, bias),
        margin=margin,
        radius=radius,
        gamma=gamma,
        mistake_bound=bound_from(radius, gamma),
        witness=np.column_stack(planes[gammas.argmax()]),
        optimal=bool(gamma >= _CLOSE * most_gamma and is_widest),
    )
    return widened(measured, used)


def _scaled_to_one(system: System, weights: Floats, bias: Floats) -> tuple[Floats, Floats]:
    """The plane scaled so that the nearest rows score ±1, unless rounding would then move it across a row."""
    least = checks.sure_leads(system.X, system.labels, weights, bias)[0].min()
    if checks.sure_leads(system.X, system.labels, weights / least, bias / least)[0].min() > 0:
        return weights / least, bias / least
    return weights, bias


def _solve(system: System, working: Integers, budget: Budget, planes: Planes) -> Round:
    *_, found = rounds(system, working, budget)
    if found.solution is not None and found.least > 0:
        planes.append(system.plane(found.solution))
    return found


def _widest(system: System, found: Round, budget: Budget, planes: Planes) -> float:
    """Add the widest separator to `planes`, and return half the distance between the hulls' nearest points.

    It is the plane of γ once the origin lies on it, so the origin moves to the nearest points' midpoint.
    """
    X = system.X
    labels = system.labels
    most = np.inf
    for _ in range(_MOST_RECENTRINGS):
        rows, own, _ = system.split(found.ids)
        if len(np.unique(own)) < 2:  # rounding swamped the last solve; start from the first separator
            leads = checks.sure_leads(X, labels, *planes[0])[0]
            own = np.arange(2)
            rows = np.array([np.where(labels == c, leads, np.inf).argmin() for c in own])
            found = replace(found, weights=np.ones(2), working=np.union1d(found.working, rows * 2 + 1 - own))
        shares = found.weights / np.bincount(own, found.weights)[own]
        origin = dense(X[rows[:1]])[0] if system.is_small else np.zeros(X.shape[1])
        near = Scaling(origin).apply(X[rows])
        most = min(most, float(np.linalg.norm((shares * (2 * own - 1)) @ near)) / 2)
        if checks.distances(X, labels, *planes[-1])[0] >= (1 - 1e-9 if system.is_small else _CLOSE) * most:
            break
        middle = origin + shares @ near / 2
        if not system.is_small:  # wide rows must stay sparse, so only the constant grows
            middle = np.zeros(X.shape[1])
        extent = np.sqrt(squared_norms(Scaling(middle).apply(X[rows])).max())
        centred = replace(system, scaling=Scaling(middle), constant=(3 if system.is_small else 30) * extent)
        known = len(planes)
        found = _solve(centred, found.working, budget, planes)
        if len(planes) > known:
            planes[-1] = _midway(system, planes[-1][0])
        if not system.is_small:
            break
    return most


def _midway(system: System, weights: Floats) -> tuple[Floats, Floats]:
    leads, _ = checks.quick_leads(system.X, system.labels, weights, np.zeros(1))
    is_positive = system.labels == 1
    return weights, np.array([(leads[~is_positive].min() - leads[is_positive].min()) / 2])
