"""Running to convergence. The peer is timed for 100 passes (sonar: 10,000) and scaled to the same count."""

from functools import partial
from unittest import mock

from sklearn import linear_model

import novikoff
from benchmarks import harness
from benchmarks.harness import duration, race, ratio
from novikoff.runs.screening import Screen


def compare(name, X, y, timed_passes):
    ours = novikoff.Perceptron(max_iter=None)
    theirs = linear_model.Perceptron(max_iter=timed_passes, tol=None, shuffle=False)
    our_time, their_time = race(partial(ours.fit, X, y), partial(theirs.fit, X, y))
    assert ours.converged_
    their_time *= ours.n_iter_ / timed_passes
    harness.row(name, f"{ours.n_iter_:,}", f"{ours.n_updates_:,}", duration(our_time), ratio(their_time, our_time))
    return their_time / our_time


def screening_cost():
    """On noisy data, where it must switch itself off."""
    fit = partial(novikoff.Perceptron(max_iter=30).fit, *harness.noisy(200_000, 20))

    def unscreened():
        with mock.patch.object(Screen, "applies", return_value=False):
            fit()

    with_it, without = race(fit, unscreened)
    print(f"\nOn noisy rows (200,000 × 20, 30 passes), screening changes the time by {with_it / without - 1:+.1%}.")


def main():
    harness.header("Job", "Passes", "Updates", "Time", "scikit-learn, scaled")
    shapes = [(50_000, 5, 1e-3), (200_000, 5, 1e-4), (100_000, 20, 1e-3), (100_000, 20, 1e-4)]
    shapes += [(200_000, 50, 1e-4), (50_000, 100, 1e-3), (200_000, 100, 1e-3)]
    ratios = [compare(f"{n:,} × {d}, gap {gap:g}", *harness.separable(n, d, gap), 100) for n, d, gap in shapes]
    harness.mean_ratio(ratios)
    screening_cost()
    if harness.has_public_data():
        harness.header("Job", "Passes", "Updates", "Time", "scikit-learn, scaled")
        sonar = novikoff.read(harness.PUBLIC / "sonar.csv")
        compare("sonar.csv", sonar.X, sonar.y, 10_000)
