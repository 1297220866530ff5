"""The verdict. It is decided on centred, scaled columns, and returned only once its proof has been checked."""

from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np

from novikoff.data import Matrix, Samples, blocks, cells, check_finite, dense, is_sparse
from novikoff.loops.state import NOTHING
from novikoff.proofs import checks
from novikoff.proofs.result import Separability
from novikoff.proofs.solver import Budget, OutOfBudget, Round, rounds, vertex_conflict
from novikoff.proofs.system import System, used_columns, widened
from novikoff.scaling import Scaling, row_keys

_SAMPLE_ROWS = 256
_MOST_WARPS = 4


def expected_work(samples: Samples) -> float:
    """About what a first round costs."""
    count, width = len(samples.active), samples.X.shape[1] + 1
    return 3.0 * min(count, 3 * width) * width * min(count, width)


def active_rows(samples: Samples) -> tuple[Matrix, np.ndarray]:
    if len(samples.active) == len(samples.labels):
        return samples.X, samples.labels
    return samples.X[samples.active], samples.labels[samples.active]


def decide(samples: Samples, classes: np.ndarray, fit_intercept: bool, budget: Budget) -> Separability:
    """The verdict with any separator or conflict; `measure` then finds the widest separator."""
    try:
        # A conflict between two classes is the cheapest to find and the easiest to read.
        if len(classes) > 2:
            share = Budget(budget.left / 2)
            with suppress(OutOfBudget):
                for pair in combinations(np.unique(samples.labels[samples.active]), 2):
                    share.spend(len(samples.active))
                    rows = samples.active[np.isin(samples.labels[samples.active], pair)]
                    labels = (samples.labels == pair[1]).astype(np.int16)
                    proof = _decide(
                        replace(samples, labels=labels, active=rows), classes[[*pair]], fit_intercept, share
                    )
                    if proof.separable is False:
                        return replace(proof, classes=classes)
            budget.left = budget.left / 2 + share.left
        proof = _decide(samples, classes, fit_intercept, budget)
    except OutOfBudget:
        proof = Separability(None, "the check ran out of its budget of work", classes, fit_intercept)
    twins = find_twins(samples, classes, fit_intercept) if proof.separable is None else None
    return proof if twins is None else twins


def _decide(samples: Samples, classes: np.ndarray, fit_intercept: bool, budget: Budget) -> Separability:
    full, labels = active_rows(samples)
    X, used = used_columns(full)
    system = System(X, labels, len(classes), _even_scaling(X, fit_intercept), float(fit_intercept))
    if not system.is_small and (twins := find_twins(samples, classes, fit_intercept)) is not None:
        return twins

    def conflict(ids: np.ndarray, weights: np.ndarray) -> Separability | None:
        rows, _, rivals = system.split(ids)
        return _checked_conflict(samples, classes, fit_intercept, samples.active[rows], rivals, weights)

    working, warp = system.first_set(), None
    for _ in range(_MOST_WARPS):
        found = None
        try:
            with np.errstate(all="ignore"):
                for found in rounds(system, working, budget, balance=True, warp=warp):
                    if found.solution is not None and found.least > 0:
                        weights, bias = system.plane(found.solution)
                        if checks.sure_leads(X, labels, weights, bias)[0].min() > 0:
                            proof = Separability(True, "", classes, fit_intercept, closest=found.working)
                            return with_separator(proof, widened(weights, used, full.shape[1]), bias)
        except ValueError:  # SciPy's refusal of NaN or infinity
            check_finite(samples.X)
        if found is None:
            break
        candidates = [(found.ids, found.weights)] if system.is_small else vertex_conflict(system, found, budget)
        for candidate in candidates:
            if (verdict := conflict(*candidate)) is not None:
                return verdict
        if not system.is_small or system.size > 2000:
            break
        working, warp = found.working, _magnified(system, found, warp)
    reason = "the gap between the classes, if there is one, is too thin for the solver"
    return Separability(None, reason, classes, fit_intercept)


def with_separator(proof: Separability, weights: np.ndarray, bias: np.ndarray) -> Separability:
    several = len(bias) > 1
    return replace(proof, coef=weights if several else weights[0], intercept=bias if several else float(bias[0]))


def _even_scaling(X: Matrix, centre: bool) -> Scaling:
    """Medians and typical deviations of a sample, which outliers do not upset and which keep zeros zero."""
    count, width = X.shape
    sample = X[:: max(1, count // _SAMPLE_ROWS)]
    filled = (
        np.bincount(sample.indices, minlength=width) > sample.shape[0] / 2 if is_sparse(X) else np.ones(width, bool)
    )
    sample = dense(sample[:, filled])
    shift, spread = np.zeros(width), np.zeros(width)
    if centre:
        shift[filled] = np.sort(sample, axis=0)[len(sample) // 2]
    deviations = np.sort(np.abs(sample - shift[filled]), axis=0)
    typical = len(sample) - 1 - np.count_nonzero(deviations, axis=0) // 3
    spread[filled] = deviations[typical, np.arange(sample.shape[1])]
    if (unseen := spread == 0).any():
        for block in blocks(count, cells(X) / count, 2**20):
            rest = abs(Scaling(shift[unseen]).apply(X[block][:, unseen]))
            spread[unseen] = np.maximum(spread[unseen], np.ravel(dense(rest.max(axis=0))))
    return Scaling(shift if centre else NOTHING, 1 / np.where(spread > 1e-305, spread, 1.0))


def _magnified(system: System, found: Round, warp: np.ndarray | None) -> np.ndarray:
    """Stretch the directions in which the nearly conflicting rows hardly differ, to widen a thin gap."""
    warp = np.eye(system.size) if warp is None else warp
    tight = system.take(found.ids) @ warp
    _, sizes, directions = np.linalg.svd(tight / np.linalg.norm(tight, axis=1, keepdims=True).clip(1e-300))
    thin = directions[np.count_nonzero(sizes > 1e-5 * sizes[0]) :]
    return warp + 1e5 * (warp @ thin.T) @ thin


def _checked_conflict(
    samples: Samples,
    classes: np.ndarray,
    fit_intercept: bool,
    rows: np.ndarray,
    rivals: np.ndarray,
    weights: np.ndarray,
) -> Separability | None:
    for floor in (1e-13 * weights.max(), 0.0):  # first without the rows that only rounding let in
        kept = np.flatnonzero(weights > floor)
        kept = kept[np.lexsort((rows[kept], samples.labels[rows[kept]]))]
        own, shares = samples.labels[rows[kept]], 2 * weights[kept] / weights[kept].sum()
        if checks.conflict_holds(samples.X[rows[kept]], own, rivals[kept], shares, fit_intercept):
            return Separability(
                False,
                classes=classes,
                fit_intercept=fit_intercept,
                conflict_rows=rows[kept].astype(np.intp),
                conflict_weights=shares,
                conflict_labels=classes[own],
                conflict_rivals=classes[rivals[kept]],
            )
    return None


def find_twins(samples: Samples, classes: np.ndarray, fit_intercept: bool) -> Separability | None:
    """Two identical rows with different labels: a conflict under any kernel."""
    X, labels = active_rows(samples)
    keys = row_keys(X)
    order = np.lexsort((labels, keys))
    for place in np.flatnonzero((np.diff(keys[order]) == 0) & (np.diff(labels[order]) != 0))[:100]:
        pair = order[place : place + 2]
        if np.array_equal(*dense(X[pair])):
            return _checked_conflict(
                samples, classes, fit_intercept, samples.active[pair], labels[pair[::-1]], np.ones(2)
            )
    return None
