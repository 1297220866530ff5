"""The verdict. It is decided on centred, scaled columns, and returned only once its proof has been checked."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from novikoff.base.arrays import Floats, Integers, Labels, Matrix, blocks, cells, dense
from novikoff.linear.matrices import check_finite
from novikoff.linear.narrowing import UsedColumns
from novikoff.linear.products import row_keys
from novikoff.linear.samples import Samples
from novikoff.linear.scaling import Scaling
from novikoff.model.scorers.linear import Linear
from novikoff.proofs import checks
from novikoff.proofs.result import Separability, widened
from novikoff.proofs.separators import by_the_rule, from_separator, nearest_mean
from novikoff.proofs.solver import Budget, OutOfBudget, Round, rounds, vertex_conflict
from novikoff.proofs.system import MANY_CLASSES, System

_SAMPLE_ROWS = 256
_MOST_WARPS = 4
_FIRST_PAIRS = 45


def expected_work(rows: int, columns: int) -> float:
    """About how many operations the solver's first round takes."""
    width = columns + 1
    return 3.0 * min(rows, 3 * width) * width * min(rows, width)


def decide(samples: Samples, classes: Labels, fit_intercept: bool, budget: Budget) -> Separability:
    """The verdict with any separator or conflict; `measure` then finds the widest separator."""
    used = UsedColumns.of(samples.X)
    samples = samples.with_rows(used.narrow(samples.X))
    try:
        proof = _shortcut(samples, classes, fit_intercept, budget) if len(classes) > 2 else None
        if proof is None:
            proof = _solve(samples, classes, fit_intercept, budget)
    except OutOfBudget:
        proof = Separability(None, "the check ran out of its budget of work", classes, fit_intercept)
    if proof.separable is None and (twins := find_twins(samples, classes, fit_intercept)) is not None:
        return twins
    if proof.separable is None and len(classes) <= MANY_CLASSES:
        proof = by_the_rule(samples, classes, fit_intercept, budget) or proof
    return widened(proof, used)


def _shortcut(samples: Samples, classes: Labels, fit_intercept: bool, budget: Budget) -> Separability | None:
    """Try for a verdict on three or more classes without solving the joint problem.

    The joint problem grows with the classes. A conflict between two is cheaper to find, and easier to read.
    """
    pairs: Iterator[tuple[int, ...]] = combinations(np.unique(samples.labels[samples.active]).tolist(), 2)
    if len(classes) > MANY_CLASSES:
        check_finite(samples.X)
        guess = nearest_mean(samples, len(classes), fit_intercept)
        if proof := from_separator(guess, classes, fit_intercept, samples):
            return proof
        conflict = _conflict_in(_most_confused(samples, guess), samples, classes, fit_intercept, budget)
        if conflict is not None:
            return conflict
        if proof := by_the_rule(samples, classes, fit_intercept, budget):
            return proof
    return _conflict_in(pairs, samples, classes, fit_intercept, budget)


def _most_confused(samples: Samples, guess: Linear) -> list[tuple[int, ...]]:
    samples = samples.only_active()
    leads, rivals = checks.quick_leads(samples.X, samples.labels, guess.weights, guess.bias)
    pairs = np.sort(np.column_stack([samples.labels, rivals])[~(leads > 0)])
    return [pair for pair, _ in Counter(map(tuple, pairs.tolist())).most_common(_FIRST_PAIRS)]


def _conflict_in(
    pairs: Iterable[tuple[int, ...]], samples: Samples, classes: Labels, fit_intercept: bool, budget: Budget
) -> Separability | None:
    share = Budget(budget.left / 2)
    budget.left -= share.left
    with suppress(OutOfBudget):
        for first, second in islice(pairs, 20 * _FIRST_PAIRS):
            share.spend(len(samples.active))
            rows = samples.active[np.isin(samples.labels[samples.active], (first, second))]
            question = replace(samples, labels=(samples.labels == second).astype(np.int16), active=rows)
            proof = _solve(question, classes[[first, second]], fit_intercept, share)
            if proof.separable is False:
                return replace(proof, classes=classes)
    budget.left += share.left
    return None


def _solve(samples: Samples, classes: Labels, fit_intercept: bool, budget: Budget) -> Separability:
    active = samples.only_active()
    used = UsedColumns.of(active.X)
    active = active.with_rows(used.narrow(active.X))
    with np.errstate(all="ignore"):
        scaling = even_scaling(active.X, fit_intercept)
    system = System(active.X, active.labels, len(classes), scaling, float(fit_intercept))
    if not system.is_small and (twins := find_twins(samples, classes, fit_intercept)) is not None:
        return twins

    working = system.first_set()
    warp = None
    with np.errstate(all="ignore"), suppress(ValueError):  # the solvers refuse NaN and infinity
        for _ in range(_MOST_WARPS):
            for found in rounds(system, working, budget, balance=True, warp=warp):
                if found.solution is None or not found.least > 0:
                    continue
                if proof := from_separator(Linear(*system.plane(found.solution)), classes, fit_intercept, active):
                    return widened(replace(proof, closest=found.working), used)
            candidates = [(found.ids, found.weights)] if system.is_small else vertex_conflict(system, found, budget)
            for ids, weights in candidates:
                rows, _, rivals = system.split(ids)
                conflict = _checked_conflict(samples, classes, fit_intercept, samples.active[rows], rivals, weights)
                if conflict is not None:
                    return conflict
            if not system.is_small or system.size > 2000:
                break
            working = found.working
            warp = _magnified(system, found, warp)
    check_finite(samples.X)
    reason = "the gap between the classes, if there is one, is too thin for the solver"
    return Separability(None, reason, classes, fit_intercept)


def even_scaling(X: Matrix, centre: bool) -> Scaling:
    """Robust scaling by a sample's medians and typical deviations. It resists outliers and keeps zeros zero."""
    count, width = X.shape
    sample = X[:: max(1, count // _SAMPLE_ROWS)]
    filled = np.ones(width, bool)
    if not isinstance(sample, np.ndarray):
        filled = np.bincount(sample.indices, minlength=width) > sample.shape[0] / 2
    sample = dense(sample[:, filled])
    shift = np.zeros(width)
    if centre:
        shift[filled] = np.sort(sample, axis=0)[len(sample) // 2]
    deviations = np.sort(np.abs(sample - shift[filled]), axis=0)
    typical = len(sample) - 1 - np.count_nonzero(deviations, axis=0) // 3
    spread = np.zeros(width)
    spread[filled] = deviations[typical, np.arange(sample.shape[1])]
    if (unseen := spread == 0).any():
        for block in blocks(count, cells(X) / count, 2**20):
            rest = abs(Scaling(shift[unseen]).apply(X[block][:, unseen]))
            spread[unseen] = np.maximum(spread[unseen], np.ravel(dense(rest.max(axis=0))))
    return Scaling(shift if centre else None, 1 / np.where(spread > 1e-305, spread, 1.0))


def _magnified(system: System, found: Round, warp: Floats | None) -> Floats:
    """A change of coordinates that widens a thin gap: it magnifies directions in which tight rows hardly differ."""
    warp = np.eye(system.size) if warp is None else warp
    tight = system.take(found.ids) @ warp
    _, sizes, directions = np.linalg.svd(tight / np.linalg.norm(tight, axis=1, keepdims=True).clip(1e-300))
    thin = directions[np.count_nonzero(sizes > 1e-5 * sizes[0]) :]
    return warp + 1e5 * (warp @ thin.T) @ thin


def _checked_conflict(
    samples: Samples, classes: Labels, fit_intercept: bool, rows: Integers, rivals: Integers, weights: Floats
) -> Separability | None:
    for floor in (1e-13 * weights.max(), 0.0):  # first without the rows that only rounding let in
        kept = np.flatnonzero(weights > floor)
        kept = kept[np.lexsort((rows[kept], samples.labels[rows[kept]]))]
        own = samples.labels[rows[kept]]
        shares = 2 * weights[kept] / weights[kept].sum()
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


def find_twins(samples: Samples, classes: Labels, fit_intercept: bool) -> Separability | None:
    """A conflict of two identical rows with different labels, which holds under any kernel, or None."""
    active = samples.only_active()
    X = UsedColumns.of(active.X).narrow(active.X)
    keys = row_keys(X)
    order = np.lexsort((active.labels, keys))
    look_alike = (keys[order][1:] == keys[order][:-1]) & (np.diff(active.labels[order]) != 0)
    for place in np.flatnonzero(look_alike)[:100]:
        pair = order[place : place + 2]
        if np.array_equal(*dense(X[pair])):
            rivals = active.labels[pair[::-1]]
            return _checked_conflict(samples, classes, fit_intercept, samples.active[pair], rivals, np.ones(2))
    return None
