"""Calls so small that their overhead is the whole cost."""

from functools import partial

from river import linear_model as river_models
from sklearn import linear_model

import novikoff
from benchmarks import harness
from benchmarks.harness import duration, race, ratio


def main():
    harness.header("Job", "Time", "scikit-learn", "river")
    X, y = harness.noisy(1000, 20)
    ours, theirs = novikoff.Perceptron(max_iter=10).fit(X, y), linear_model.Perceptron().fit(X, y)
    online, features = river_models.Perceptron(), dict(enumerate(X[0].tolist()))
    online.learn_one(features, True)
    for method, arguments, river_call in (
        ("predict", (X[:1],), partial(online.predict_one, features)),
        ("partial_fit", (X[:1], y[:1]), partial(online.learn_one, features, True)),
    ):
        jobs = (partial(getattr(model, method), *arguments) for model in (ours, theirs))
        our_time, their_time, river_time = race(*jobs, river_call, calls=1000)
        harness.row(
            f"`{method}` on one row of 20",
            duration(our_time),
            ratio(their_time, our_time),
            ratio(river_time, our_time),
        )
    models = novikoff.Perceptron(max_iter=10), linear_model.Perceptron(max_iter=10, tol=None, shuffle=False)
    our_time, their_time = race(*(partial(model.fit, *harness.noisy(100, 4)) for model in models), calls=200)
    harness.row("`fit` on 100 × 4, ten passes", duration(our_time), ratio(their_time, our_time), "")
