"""For separable classes: the widest separator, and Novikoff's R, γ and mistake bound.

Each figure is measured on a plane that has been checked, so it is true even where the solver falls short.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from novikoff.data import Samples, dense
from novikoff.errors import InputError
from novikoff.proofs import checks
from novikoff.proofs.decision import active_rows, with_separator
from novikoff.proofs.result import Separability, bound_from
from novikoff.proofs.solver import Budget, OutOfBudget, Round, rounds
from novikoff.proofs.system import System, used_columns, widened
from novikoff.scaling import UNSCALED, Scaling

_CLOSE = 1 - 1e-6
_MOST_RECENTRINGS = 8
Planes = list[tuple[np.ndarray, np.ndarray]]


def measure(proof: Separability, samples: Samples, budget: Budget) -> Separability:
    full, labels = active_rows(samples)
    X, used = used_columns(full)
    classes = len(proof.classes)
    with np.errstate(over="ignore"):
        radius = checks.radius_of(X, classes, proof.fit_intercept)
    if not 0 < radius < 1e150:
        raise InputError(
            "The classes are separable, but the rows' squared lengths overflow or underflow. Rescale the data."
        )
    system = System(X, labels, classes, UNSCALED, float(proof.fit_intercept))
    planes = [(np.atleast_2d(proof.coef)[:, used], np.atleast_1d(proof.intercept))]
    most_gamma = most_margin = np.inf
    two_problems = classes == 2 and proof.fit_intercept and len(np.unique(labels)) == 2
    with suppress(OutOfBudget), np.errstate(all="ignore"):
        found = _solve(system, system.first_set() if proof.closest is None else proof.closest, budget, planes)
        most_gamma = found.distance
        if two_problems:
            most_margin = _widest(system, found, budget, planes)

    margins, gammas = np.array([checks.distances(X, labels, *plane) for plane in planes]).T
    weights, bias = planes[int((margins if two_problems else gammas).argmax())]
    least = checks.sure_leads(X, labels, weights, bias)[0].min()
    margin = checks.distances(X, labels, weights / least, bias / least)[0]
    if not margin > 0:  # dividing rounded a thin separator across a row
        least, margin = 1.0, checks.distances(X, labels, weights, bias)[0]
    witness = planes[int(gammas.argmax())]
    gamma = float(gammas.max())
    return replace(
        with_separator(proof, widened(weights / least, used, full.shape[1]), bias / least),
        margin=margin,
        radius=radius,
        gamma=gamma,
        mistake_bound=bound_from(radius, gamma),
        witness=np.column_stack([widened(witness[0], used, full.shape[1]), witness[1]]),
        optimal=bool(gamma >= _CLOSE * most_gamma and (not two_problems or margin >= _CLOSE * most_margin)),
    )


def _solve(system: System, working: np.ndarray, budget: Budget, planes: Planes) -> Round:
    *_, found = rounds(system, working, budget)
    if found.solution is not None and found.least > 0:
        planes.append(system.plane(found.solution))
    return found


def _widest(system: System, found: Round, budget: Budget, planes: Planes) -> float:
    """Add the widest separator to `planes`, and return half the distance between the hulls' nearest points.

    It is the plane of γ once the origin lies on it, so the origin moves to the nearest points' midpoint.
    """
    X, labels, most = system.X, system.labels, np.inf
    for _ in range(_MOST_RECENTRINGS):
        rows, own, _ = system.split(found.ids)
        if len(np.unique(own)) < 2:  # rounding swamped the last solve; start from the first separator
            leads = checks.sure_leads(X, labels, *planes[0])[0]
            rows, own = (np.array([np.where(labels == c, leads, np.inf).argmin() for c in (0, 1)]), np.arange(2))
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
        extent = np.sqrt(checks.squared_norms(Scaling(middle).apply(X[rows])).max())
        centred = replace(system, scaling=Scaling(middle), constant=(3 if system.is_small else 30) * extent)
        known = len(planes)
        found = _solve(centred, found.working, budget, planes)
        if len(planes) > known:
            planes[-1] = _midway(system, planes[-1][0])
        if not system.is_small:
            break
    return most


def _midway(system: System, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scores, positive = checks.product(system.X, weights)[:, 0], system.labels == 1
    return weights, np.array([-(scores[positive].min() + scores[~positive].max()) / 2])
