"""Ten passes of `fit`, input checks included."""

from functools import partial
from itertools import product

import mlpack
import numpy as np
from sklearn import linear_model

from benchmarks import harness
from benchmarks.harness import duration, race, ratio
from novikoff import Perceptron


def compare(name, X, y, shuffle, n_jobs=None):
    ours = Perceptron(max_iter=10, shuffle=shuffle)
    theirs = linear_model.Perceptron(max_iter=10, tol=None, shuffle=shuffle, n_jobs=n_jobs)
    weights = ours.fit(X, y).coef_.T.squeeze().astype(X.dtype)
    jobs = [partial(ours.fit, X, y), partial(theirs.fit, X, y), lambda: X @ weights]
    if isinstance(X, np.ndarray) and not shuffle:  # it has neither sparse input nor shuffling
        jobs.append(partial(mlpack.perceptron, training=X, labels=y, max_iterations=10))
    our_time, their_time, product_time, mlpack_time, *_ = *race(*jobs), np.inf
    size = X.nbytes if isinstance(X, np.ndarray) else X.data.nbytes + X.indices.nbytes
    best = min(their_time, mlpack_time)
    harness.row(
        f"{name}, {'shuffled' if shuffle else 'in order'}",
        duration(our_time),
        ratio(their_time, our_time),
        ratio(mlpack_time, our_time) if mlpack_time < np.inf else "",
        duration(10 * product_time),
        f"{ours.score(X, y):.3f} / {theirs.score(X, y):.3f}",
        f"{harness.added_memory(partial(ours.fit, X, y)) / size:.0%}",
    )
    return best / our_time


def dense(shapes):
    ratios = []
    for (rows, columns), dtype in product(shapes, (np.float64, np.float32)):
        X, y = harness.noisy(rows, columns, dtype)
        ratios += [compare(f"{rows:,} × {columns:,} {X.dtype}", X, y, shuffle) for shuffle in (False, True)]
    harness.mean_ratio(ratios)


def main():
    columns = ("Job", "Time", "scikit-learn", "mlpack", "Ten `X @ w`", "Accuracy, ours / scikit-learn", "Memory added")
    harness.header(*columns)
    dense([(1_000_000, 20), (200_000, 100), (20_000, 1000)])
    harness.header(*columns)
    dense([(600_000, 7), (70_000, 333)])
    harness.header(*columns)
    X, y = harness.noisy_sparse(300_000, 2**18, 40)
    compare("CSR 300,000 × 2¹⁸", X, y, False)
    compare("CSR 300,000 × 2¹⁸", X, y, True)
    for dtype in (np.float64, np.float32):
        X, y = harness.noisy(30_000, 784, dtype, classes=10)
        compare(f"Ten classes, 30,000 × 784 {X.dtype}", X, y, False, n_jobs=2)
    small, large = race(*(partial(Perceptron(max_iter=10).fit, *harness.noisy(n, 50)) for n in (200_000, 2_000_000)))
    print(f"\nTen times the rows (2,000,000 × 50) takes {large / small:.1f} times as long.")
