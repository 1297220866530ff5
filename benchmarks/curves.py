"""The additive perceptron's speed, beside LightGBM and interpret's additive model, all with default settings."""

import time
from functools import partial

import numpy as np
from interpret.glassbox import ExplainableBoostingClassifier
from lightgbm import LGBMClassifier

from benchmarks import harness
from benchmarks.harness import duration, race, ratio
from novikoff import AdditivePerceptron


def bent(rows, columns, classes=2):
    """Each column bends in its own way, and a third have long tails."""
    random = np.random.default_rng(harness.SEED)
    X = random.standard_normal((rows, columns))
    scores = np.sin(X * random.uniform(0.5, 2, columns) + random.normal(size=columns)) @ random.normal(
        size=(columns, classes)
    )
    X[:, ::3] = np.exp(2 * X[:, ::3])
    return X, (scores + random.gumbel(size=scores.shape) / 2).argmax(axis=1)


def main():
    harness.header("Rows × columns", "`fit`", "LightGBM", "`predict`", "LightGBM", "Accuracy, ours / LightGBM")
    for rows, columns, classes in (500, 20, 2), (5000, 20, 2), (5000, 20, 5), (50_000, 50, 2), (10**6, 20, 2):
        X, y = bent(rows + 20_000, columns, classes)
        models = AdditivePerceptron(n_jobs=2), LGBMClassifier(n_jobs=2, verbose=-1)
        fits = race(*(partial(model.fit, X[:rows], y[:rows]) for model in models))
        calls = race(*(partial(model.predict, X[:rows]) for model in models))
        right = " / ".join(f"{100 * model.score(X[rows:], y[rows:]):.1f}" for model in models)
        name = f"{rows:,} × {columns}" + (f", {classes} classes" if classes > 2 else "")
        harness.row(
            name, duration(fits[0]), ratio(fits[1], fits[0]), duration(calls[0]), ratio(calls[1], calls[0]), right
        )
    added = harness.added_memory(partial(AdditivePerceptron().fit, X, y))
    print(f"\nThe largest fit adds {added / X.nbytes:.0%} of its rows' size to the memory in use.")

    X, y = bent(25_000, 20)
    harness.header("2,000 × 20", "Accuracy", "`fit`")
    peers = {"`AdditivePerceptron`": AdditivePerceptron()}
    peers["interpret, with no interactions"] = ExplainableBoostingClassifier(interactions=0, n_jobs=2)
    for name, model in peers.items():
        started = time.perf_counter()
        model.fit(X[:2000], y[:2000])
        seconds = time.perf_counter() - started
        harness.row(name, f"{100 * model.score(X[5000:], y[5000:]):.1f}", duration(seconds))
