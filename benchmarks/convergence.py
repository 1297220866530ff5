"""Running to convergence. The peer is timed for 100 passes (sonar: 10,000) and scaled to the same count."""

from functools import partial

from sklearn import linear_model

import novikoff
from benchmarks import harness
from benchmarks.harness import duration, ratio, seconds


def compare(name, X, y, timed_passes, target=None):
    ours = novikoff.Perceptron(max_iter=None)
    our_time = seconds(partial(ours.fit, X, y), 3)
    assert ours.converged_
    theirs = linear_model.Perceptron(max_iter=timed_passes, tol=None, shuffle=False)
    their_time = seconds(partial(theirs.fit, X, y), 2) * ours.n_iter_ / timed_passes
    harness.row(
        name, f"{ours.n_iter_:,}", f"{ours.n_updates_:,}", duration(our_time), ratio(their_time, our_time, target)
    )
    return their_time / our_time


def main():
    harness.header("Job", "Passes", "Updates", "Time", "scikit-learn, scaled")
    shapes = [(50_000, 5, 1e-3), (200_000, 5, 1e-4), (100_000, 20, 1e-3), (100_000, 20, 1e-4)]
    shapes += [(200_000, 50, 1e-4), (50_000, 100, 1e-3), (200_000, 100, 1e-3)]
    ratios = [compare(f"{n:,} × {d}, gap {gap:g}", *harness.separable(n, d, gap), 100) for n, d, gap in shapes]
    harness.mean_ratio(ratios, 50)
    if harness.has_public_data():
        harness.header("Job", "Passes", "Updates", "Time", "scikit-learn, scaled")
        sonar = novikoff.read(harness.PUBLIC / "sonar.csv")
        compare("sonar.csv", sonar.X, sonar.y, 10_000, 5)
