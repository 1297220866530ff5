"""The whole answer (verdict, proof, widest separator, γ) against one feasibility program."""

from functools import partial

import numpy as np
from scipy.optimize import linprog

import novikoff
from benchmarks import harness
from benchmarks.harness import duration, race, ratio


def highs(X, y):
    rows = (1 - 2.0 * y)[:, None] * np.column_stack([X, np.ones(len(X))])
    return linprog(np.zeros(rows.shape[1]), A_ub=rows, b_ub=-np.ones(len(X)), bounds=(None, None)).status == 0


def main():
    harness.header("Job", "Separable", "Time", "HiGHS")
    X, y = harness.separable(50_000, 50, 1e-2)
    jobs = {
        "50,000 × 50": (X, y),
        "50,000 × 50, five labels flipped": (X, np.where(np.arange(len(y)) % 10_000 == 77, 1 - y, y)),
        "5,000 × 200": harness.separable(5000, 200, 1e-2),
    }
    ratios = []
    for name, data in jobs.items():
        our_time, their_time = race(partial(novikoff.separability, *data), partial(highs, *data))
        harness.row(name, novikoff.separability(*data).separable, duration(our_time), ratio(their_time, our_time))
        ratios.append(their_time / our_time)
    harness.mean_ratio(ratios)
    wide = harness.noisy_sparse(5000, 100_000, 50)
    print(f"CSR 5,000 × 100,000 takes {duration(*race(partial(novikoff.separability, *wide)))}.")
