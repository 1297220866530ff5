"""The fewest rows to remove so that the rest are separable.

A plane that is fitted to make few errors gives an answer. Every answer must take a row from each conflict, so the
fewest rows that meet all known conflicts are a lower bound. Conflicts are gathered until the two agree.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from novikoff.base.arrays import Floats, Integers, Labels
from novikoff.linear.labels import vectors_for
from novikoff.linear.moments import Moments
from novikoff.linear.samples import Samples
from novikoff.linear.scaling import Scaling
from novikoff.loops.weights import Plane
from novikoff.model.scorers.base import leads_of
from novikoff.model.scorers.linear import Linear
from novikoff.proofs import checks
from novikoff.proofs.decision import decide
from novikoff.proofs.findings import Removal
from novikoff.proofs.solver import Budget, OutOfBudget, interruptibly

REMOVAL_BUDGET = 2e10
_MOST_NODES = 2000  # of one search for a lower bound
_NODE_WORK = 10**4  # for each conflict


def fewest_to_remove(samples: Samples, classes: Labels, fit_intercept: bool, budget: Budget) -> Removal:
    search = _Search(samples, classes, fit_intercept, budget)
    for plane in _planes_with_few_errors(samples.only_active(), len(classes), fit_intercept):
        search.consider(plane)
    with suppress(OutOfBudget):
        search.run()
    assert search.plane is not None
    weights = search.plane.weights
    bias = search.plane.bias
    if len(bias) == 1:
        return Removal(search.removed.astype(np.intp), search.lower_bound, weights[0], float(bias[0]))
    return Removal(search.removed.astype(np.intp), search.lower_bound, weights, bias)


class _Search:
    def __init__(self, samples: Samples, classes: Labels, fit_intercept: bool, budget: Budget) -> None:
        self._samples = samples
        self._classes = classes
        self._fit_intercept = fit_intercept
        self._budget = budget
        self._conflicts: list[Integers] = []
        self.removed = samples.active
        self.plane: Linear | None = None
        self.lower_bound = 1
        self._doubt: Floats = np.zeros(len(samples.labels))  # each row's lead under that plane

    def consider(self, plane: Linear) -> None:
        """Keep the plane if it has the fewest errors so far, and is checked to be strictly right on the rest."""
        samples = self._samples
        leads, _ = checks.quick_leads(samples.X, samples.labels, plane.weights, plane.bias)
        is_right = leads[samples.active] > 0
        removed = samples.active[~is_right]
        if self.plane is not None and len(removed) >= len(self.removed):
            return
        rest = samples.take(samples.active[is_right])
        if not is_right.any() or checks.sure_leads(rest.X, rest.labels, plane.weights, plane.bias)[0].min() > 0:
            self.plane = plane
            self.removed = removed
            self._doubt = leads

    def run(self) -> None:
        cover: Integers = np.zeros(0, np.intp)
        while self.lower_bound < len(self.removed):
            apart = self._gather_conflicts(cover)
            if not apart:
                return
            cover = self._smallest_cover()

    def _gather_conflicts(self, cover: Integers) -> int:
        """Among the rows outside the cover, find conflicts that share no row, until the rest are separable."""
        rest = np.setdiff1d(self._samples.active, cover).astype(np.int32)
        found = 0
        while len(rest):
            self._budget.spend(30 * len(rest))
            proof = decide(replace(self._samples, active=rest), self._classes, self._fit_intercept, self._budget)
            if proof.separable is None:
                raise OutOfBudget
            if proof.separable:
                self.consider(Linear(*proof.separator))
                break
            found += 1
            self._conflicts.append(np.unique(proof.conflict.rows))
            rest = np.setdiff1d(rest, self._conflicts[-1]).astype(np.int32)
            if not len(cover):
                self.lower_bound = found
        return found

    def _smallest_cover(self) -> Integers:
        """A minimum hitting set of the known conflicts, by integer programming."""
        from scipy.optimize import LinearConstraint, milp
        from scipy.sparse import csr_array

        rows, places = np.unique(np.concatenate(self._conflicts), return_inverse=True)
        starts = np.cumsum([0, *map(len, self._conflicts)])
        meets = LinearConstraint(csr_array((np.ones(len(places)), places, starts)), lb=1)
        self._budget.spend(10 * _NODE_WORK * len(places))
        # Of equally small covers, prefer rows that the best plane gets wrong.
        costs = 1 + (self._doubt[rows] > 0) / (2 * len(self.removed))
        options = {"node_limit": _MOST_NODES}
        answer = interruptibly(milp, costs, constraints=meets, integrality=1, bounds=(0, 1), options=options)
        if answer.status != 0:
            raise OutOfBudget
        cover = rows[answer.x > 0.5]
        self.lower_bound = max(self.lower_bound, min(len(cover), len(self.removed)))
        self._budget.spend(answer.mip_node_count * _NODE_WORK * len(self._conflicts))
        return cover


def _planes_with_few_errors(samples: Samples, classes: int, fit_intercept: bool) -> list[Linear]:
    """Planes that minimise the logistic loss, and then ever sharper sigmoid losses, which approach the 0-1 loss."""
    from scipy.optimize import minimize
    from scipy.special import expit

    scaling = Scaling.standard(Moments.of(samples.X, samples.active), fit_intercept, penalised=True)
    X = scaling.apply(samples.X)
    vectors = vectors_for(classes)
    rows = np.arange(X.shape[0])

    def loss(point: Floats, is_convex: bool) -> tuple[float, Floats]:
        table = point.reshape(vectors, -1)
        leads, rivals = leads_of(X @ table[:, :-1].T + table[:, -1], samples.labels)
        wrongness = expit(-leads)
        slopes = wrongness if is_convex else wrongness * (1 - wrongness)
        pulls = np.zeros((len(rows), classes))
        pulls[rows, samples.labels] = -slopes
        pulls[rows, rivals] = slopes
        pulls = pulls[:, -vectors:]
        gradient = np.column_stack([(X.T @ pulls).T, pulls.sum(axis=0) * fit_intercept])
        return (np.logaddexp(0, -leads) if is_convex else wrongness).sum(), gradient.ravel()

    point = np.zeros(vectors * (X.shape[1] + 1))
    planes = []
    for stage in range(8):
        point = minimize(loss, 2 * point, (stage == 0,), "L-BFGS-B", jac=True, options={"maxiter": 60}).x
        table = point.reshape(vectors, -1)
        planes.append(Linear(*scaling.to_user(Plane(table[:, :-1], table[:, -1], table[:, -1]))))
    return planes
