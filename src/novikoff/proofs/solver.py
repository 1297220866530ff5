"""The shortest v with a·v ≥ 1 for every inequality, found on a working set.

This is non-negative least squares in disguise (Lawson and Hanson, 1974, chapter 23): the weights λ give the
point of the inequalities' hull nearest the origin. If that is the origin, there is no v, and λ is the conflict.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from novikoff.base.arrays import Floats, Integers, Matrix, cells
from novikoff.compiler.running import Loop
from novikoff.linear.matrices import squared_norms
from novikoff.loops.least_squares import OUT_OF_STEPS, LeastSquares, fit_target
from novikoff.proofs.system import System

_FIT_TARGET = Loop(fit_target)
_ROUND_WORK = 10**6  # Python's share of a round
_MOST_ROUNDS = 200
_MOST_CELLS = 10**7


class OutOfBudget(Exception):
    pass


@dataclass
class Budget:
    """The work that a search may still do, counted in arithmetic operations and never in seconds."""

    left: float

    def spend(self, work: float) -> None:
        if work > self.left:
            raise OutOfBudget
        self.left -= work


@dataclass
class Round:
    working: Integers  # the inequalities that were solved for
    ids: Integers  # those with a weight above 0
    weights: Floats  # summing to 1
    distance: float  # from the origin to the weighted sum, which no separator's margin can exceed
    solution: Floats | None  # None if the working set seems to have none
    least: float = -np.inf  # the least a·v over all rows


def rounds(
    system: System, working: Integers, budget: Budget, balance: bool = False, warp: Floats | None = None
) -> Iterator[Round]:
    """Solve a working set, refill it with the worst violators, and repeat until there are none.

    `balance` scales each inequality to length 1, and `warp` changes coordinates. Both keep the verdict
    but not the margin.
    """
    for _ in range(_MOST_ROUNDS):
        if system.vectors > 1 and len(working) * cells(system.X) / len(system.labels) > _MOST_CELLS:
            raise OutOfBudget  # many classes multiply the rows, and these would fill the memory
        A = system.take(working)
        A = A if warp is None else A @ warp
        lengths = np.sqrt(squared_norms(A))
        if not balance:
            lengths[:] = lengths.max()
        lengths[lengths == 0] = 1.0
        A = A / lengths[:, None] if isinstance(A, np.ndarray) else A.multiply(1 / lengths[:, None]).tocsr()
        solve = _solve_exactly if system.is_small else _solve_by_descent
        weights, solution = solve(A, budget)
        held = weights > 0
        distance = float(np.linalg.norm(weights @ A) / weights.sum() * lengths.max())
        raw = weights[held] / lengths[held]
        result = Round(working, working[held], raw / raw.sum(), distance, None)
        if solution is None:
            yield result
            return
        result.solution = solution if warp is None else warp @ solution
        if not balance:
            result.solution = result.solution / lengths[0]
        budget.spend(system.scan_work + _ROUND_WORK)
        leads, ids = system.scan(result.solution)
        result.least = leads.min()
        yield result

        wanted = leads[working // system.classes].min() if balance else 1
        short = np.flatnonzero(~(leads >= wanted * (1 - 1e-9)))
        short = short[~np.isin(ids[short], working)]
        if not len(short):
            return
        room = min(len(short), system.size + 30)
        worst = short[np.argpartition(leads[short], room - 1)[:room]]
        # Rows that were nearly tight tend to come back, so they stay.
        spare = np.argsort(A @ solution)[: int(1.3 * held.sum()) + 10] if system.is_small else slice(None)
        working = np.union1d(np.union1d(working[held], working[spare]), ids[worst])


def interruptibly(solve: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Wait for a long library call on another thread, where it cannot hold up Ctrl-C."""
    outcome: Future[Any] = Future()

    def work() -> None:
        try:
            outcome.set_result(solve(*arguments, **options))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return outcome.result()


def _solve_exactly(A: Floats, budget: Budget) -> tuple[Floats, Floats | None]:
    work = 3 * A.size * min(A.shape)
    budget.spend(work + _ROUND_WORK)
    solve = partial(_nearest_point, A, work)
    weights, residual = interruptibly(solve) if work > 3e8 else solve()
    tight = A[weights > 0]
    if residual < 1e-15 or len(tight) > A.shape[1]:
        return weights, None
    # The weighted sum of rows has lost digits to cancellation; solving the tight rows again has not.
    solution = _shortest_solution(tight)
    return weights, solution if np.abs(tight @ solution - 1).max() < 0.1 else None


def _nearest_point(A: Floats, work: float) -> tuple[Floats, float]:
    """Non-negative weights that bring the rows' sum nearest to 0 and their own sum to 1, and the residual's norm."""
    if not np.isfinite(A).all():
        raise ValueError("The inequalities overflow.")
    count, width = A.shape
    table = np.zeros((count + 1, width + 1))  # the last row is the target
    table[:count, :width] = A
    table[:, width] = 1.0
    if width > count:  # fewer axes span them all
        table = np.array(np.linalg.qr(table.T, mode="r")).T.copy()
    size = table.shape[1]
    room = np.zeros(count), np.zeros((1, size))
    fit = LeastSquares(np.zeros(count), np.arange(count), np.eye(size), table[-1], np.zeros((size, size)), *room)
    used = _FIT_TARGET(work, table[:count], fit, 10 * count)
    if used == OUT_OF_STEPS:
        raise OutOfBudget
    return fit.weights, float(np.linalg.norm(fit.target[used:]))


def _shortest_solution(tight: Floats) -> Floats:
    """The minimum-norm v with tight·v = 1, by QR. Taking the largest columns first keeps the small ones' digits."""
    order = np.argsort(-np.abs(tight).max(axis=0), kind="stable")
    axes, triangle = np.linalg.qr(tight.T[order])
    solution = np.full(len(order), np.nan)
    with suppress(np.linalg.LinAlgError):
        solution[order] = axes @ np.linalg.solve(triangle.T, np.ones(len(tight)))
    return solution


def _solve_by_descent(A: Matrix, budget: Budget) -> tuple[Floats, Floats | None]:
    """Solve the non-negative least squares by L-BFGS-B, which needs only products with A, for wide data."""
    from scipy.optimize import Bounds, minimize

    count = A.shape[0]
    step_work = 6 * A.size + 1000 * count
    budget.spend(20 * step_work)

    def objective(weights: Floats) -> tuple[float, Floats]:
        point = weights @ A
        excess = weights.mean() - 1
        return (point @ point + count * excess**2) / 2, A @ point + excess

    steps = int(min(budget.left / 2 / step_work + 20, 5000))
    options = {"maxiter": steps, "maxfun": steps, "ftol": 1e-15, "gtol": 1e-11}
    found = minimize(objective, np.ones(count), jac=True, method="L-BFGS-B", bounds=Bounds(0), options=options)
    budget.left -= found.nfev * step_work
    point = found.x @ A
    least = (A @ point).min()
    return found.x, point / least if least > 0 else None


def vertex_conflict(system: System, found: Round, budget: Budget) -> Iterator[tuple[Integers, Floats]]:
    """Candidate conflicts of few rows, by linear programs on the heaviest rows. Descent alone only nears a conflict."""
    from scipy import sparse
    from scipy.optimize import linprog
    from scipy.sparse.linalg import lsmr

    heaviest = found.ids[np.argsort(-found.weights)]
    size = 2
    while size < len(heaviest) or size == 2:
        size *= 8
        ids = heaviest[:size]
        A = sparse.csr_array(system.take(ids))
        equations = sparse.vstack([A[:, np.unique(A.indices)].T, np.ones((1, len(ids)))], format="csc")
        target = np.append(np.zeros(equations.shape[0] - 1), 1.0)
        rank = min(equations.shape)
        budget.spend(30 * equations.nnz * rank)
        answer = interruptibly(
            linprog, np.zeros(len(ids)), A_eq=equations, b_eq=target, method="highs-ds", options={"maxiter": 5 * rank}
        )
        if answer.status == 0:
            held = answer.x > 0
            miss = target - equations[:, held] @ answer.x[held]
            yield (ids[held], answer.x[held] + lsmr(equations[:, held], miss, atol=0, btol=0, maxiter=5 * rank)[0])
