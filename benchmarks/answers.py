"""After training: the log loss of probabilities, and the speed of finding certain rows."""

import time

import numpy as np
from scipy import sparse
from scipy.optimize import linprog
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import novikoff
from benchmarks import harness, public
from benchmarks.harness import duration, ratio


def log_loss(model, frame, y):
    folds = StratifiedKFold(5, shuffle=True, random_state=harness.SEED)
    probabilities = cross_val_predict(model, frame, y, cv=folds, method="predict_proba")
    return -np.log(probabilities[np.arange(len(y)), np.unique(y, return_inverse=True)[1]]).mean()


def certain_by_a_linear_program(X, y):
    A = np.column_stack([X, np.ones(len(y))]) * (2 * y - 1)[:, None]
    count, size = A.shape
    costs = np.append(np.zeros(size), -np.ones(count))
    bounds = [(None, None)] * size + [(0, 1)] * count
    answer = linprog(costs, sparse.hstack([-A, sparse.eye_array(count)]), np.zeros(count), bounds=bounds)
    return np.flatnonzero(answer.x[size:] > 0.5)


def certain_rows(rows):
    X, y = harness.noisy(rows, 50)
    X[:, 0] = (y == 1) & (np.arange(rows) % 100 == 0)
    (our_time,) = harness.race(lambda: novikoff.separability(X, y).certain_rows)
    started = time.perf_counter()
    expected = certain_by_a_linear_program(X, y)
    their_time = time.perf_counter() - started
    assert np.array_equal(novikoff.separability(X, y).certain_rows, expected)
    print(f"\nCertain rows of {rows:,} × 50: {duration(our_time)}, {ratio(their_time, our_time)} the linear program.")


def main():
    if harness.has_public_data():
        models = novikoff.Perceptron(probability=True), public.logistic_pipeline()
        harness.header("Data", "Log loss", "Logistic regression")
        losses = []
        for name, frame, y in public.tables():
            losses.append([log_loss(model, frame, y) for model in models])
            harness.row(name, *(f"{loss:.3f}" for loss in losses[-1]))
        harness.row("Mean", *(f"{loss:.3f}" for loss in np.mean(losses, axis=0)))
    certain_rows(50_000)
