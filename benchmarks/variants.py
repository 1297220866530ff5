"""The averaged, pocket and kernel perceptrons, the default run, and bulk prediction."""

from functools import partial

import numpy as np
from sklearn import linear_model, svm

import novikoff
from benchmarks import harness
from benchmarks.harness import duration, race, ratio


def numpy_pocket(X, y, updates):
    random, signs = np.random.default_rng(0), 2.0 * y - 1
    w, b, best = np.zeros(X.shape[1]), 0.0, (np.inf,)
    for _ in range(updates):
        mistakes = np.flatnonzero(signs * (X @ w + b) <= 0)
        if len(mistakes) < best[0]:
            best = len(mistakes), w, b
        i = mistakes[random.integers(len(mistakes))]
        w, b = w + signs[i] * X[i], b + signs[i]
    return 1 - best[0] / len(y)


def compare(name, peer_name, ours, theirs, accuracy=lambda: ""):
    our_time, their_time = race(ours, theirs)
    harness.row(name, peer_name, duration(our_time), ratio(their_time, our_time), accuracy())


def compare_fits(name, peer_name, ours, theirs, X, y, *test):
    def accuracy():
        return " / ".join(f"{model.score(*(test or (X, y))):.3f}" for model in (ours, theirs))

    compare(name, peer_name, partial(ours.fit, X, y), partial(theirs.fit, X, y), accuracy)


def main():
    harness.header("Job", "Peer", "Time", "Ratio", "Accuracy, ours / peer")
    dense = harness.noisy(200_000, 100)
    sgd = linear_model.SGDClassifier(
        loss="perceptron", average=True, penalty=None, learning_rate="constant", eta0=1, max_iter=10, tol=None
    )
    for name, data in (("200,000 × 100", dense), ("CSR 300,000 × 2¹⁸", harness.noisy_sparse(300_000, 2**18, 40))):
        ours = novikoff.AveragedPerceptron(max_iter=10, standardize=False)
        compare_fits(f"Averaged, ten passes, {name}", "`SGDClassifier`", ours, sgd, *data)
        ours = novikoff.AveragedPerceptron(max_iter=10)
        compare_fits("The same, and standardising too", "`SGDClassifier`", ours, sgd, *data)

    ours, theirs = novikoff.Perceptron(), linear_model.Perceptron()
    compare_fits("Defaults, 200,000 × 100 noisy", "`Perceptron()`", ours, theirs, *dense)
    for method in ("predict", "decision_function"):
        calls = (partial(getattr(model, method), dense[0]) for model in (ours, theirs))
        compare(f"`{method}`, 200,000 × 100", "scikit-learn", *calls)

    X, y = harness.noisy(100_000, 20)
    pocket = novikoff.PocketPerceptron(max_updates=1000)
    jobs = partial(pocket.fit, X, y), partial(numpy_pocket, X, y, 1000)
    name = "Pocket, 1,000 updates, 100,000 × 20"
    compare(name, "NumPy loop", *jobs, lambda: f"{pocket.score(X, y):.3f} / {jobs[1]():.3f}")

    if harness.has_public_data():
        digits = harness.mnist()
        for gamma in (0.025, "scale"):
            ours, theirs = (novikoff.DualPerceptron(kernel="rbf", gamma=gamma, average=True), svm.SVC(gamma=gamma))
            compare_fits(f"RBF `fit`, 8,000 digits, `gamma={gamma!r}`", "`SVC`", ours, theirs, *digits)
        compare("RBF `predict`, 2,000 digits", "`SVC`", *(partial(m.predict, digits[2]) for m in (ours, theirs)))
