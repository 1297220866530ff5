"""Predict, then learn, one dict at a time, beside river."""

from functools import partial
from itertools import cycle, islice

import numpy as np
import pandas as pd
import psutil
from river import linear_model, multiclass, preprocessing

from benchmarks import harness
from benchmarks.harness import duration, race, ratio
from novikoff import OnlinePerceptron

DELAYS = 0, 48, 336


def scaled_logistic():
    return preprocessing.StandardScaler() | linear_model.LogisticRegression()


def accuracy(make_model, rows):
    model = make_model()
    right = 0
    for row, label in rows:
        right += model.predict_one(row) == label
        model.learn_one(row, label)
    return 100 * right / len(rows)


def late_accuracy(make_model, rows, delay):
    """Each label comes so many rows after its own."""
    model = make_model()
    right = 0
    for number, (row, label) in enumerate(rows):
        right += model.predict_one(row) == label
        if number >= delay:
            model.learn_one(*rows[number - delay])
    return 100 * right / len(rows)


class LastLabel:
    label = None

    def predict_one(self, row):
        return self.label

    def learn_one(self, row, label):
        self.label = label


def as_dicts(X, y):
    return list(zip(pd.DataFrame(X).add_prefix("x").to_dict("records"), y.tolist(), strict=True))


def speeds():
    count = 20_000
    keys = np.random.default_rng(harness.SEED).integers(100_000, size=(5 * count, 20))
    scattered = [({f"k{key}": 1.0 for key in row}, row[0] % 2) for row in keys.tolist()]
    numbers = as_dicts(*harness.noisy(count, 20))
    ten_classes = as_dicts(*harness.noisy(count, 20, classes=10))
    jobs = [
        ("20 numbers", numbers, "`Perceptron`", linear_model.Perceptron),
        ("20 numbers", numbers, "scaler and logistic regression", scaled_logistic),
        ("Ten classes", ten_classes, "`SoftmaxRegression`", linear_model.SoftmaxRegression),
        (
            "Ten classes",
            ten_classes,
            "one against the rest",
            lambda: multiclass.OneVsRestClassifier(linear_model.Perceptron()),
        ),
        ("20 keys of 100,000", scattered, "`Perceptron`", linear_model.Perceptron),
    ]
    harness.header("Rows", "Time for each", "river", "Ratio")
    for name, rows, peer_name, peer in jobs:
        ours, theirs = race(partial(accuracy, OnlinePerceptron, rows), partial(accuracy, peer, rows))
        harness.row(name, duration(ours / len(rows)), peer_name, ratio(theirs, ours))


def memory():
    """Every tenth row brings a feature that never comes again."""
    model = OnlinePerceptron(max_features=10_000)
    sizes = []
    for number, (row, label) in enumerate(islice(cycle(as_dicts(*harness.noisy(10_000, 5))), 10**7), 1):
        model.learn_one(row if number % 10 else row | {number: 1.0}, label)
        if number % 10**6 == 0:
            sizes.append(psutil.Process().memory_info().rss / 1e6)
    print(f"\nFrom row 1,000,000 to row 10,000,000, memory grows by {sizes[-1] - sizes[0]:.1f} MB.")


def show(name, by_delay):
    harness.row(name, *(" / ".join(f"{share:.1f}" for share in shares) for shares in by_delay))


def main():
    speeds()
    if harness.has_public_data():
        models = OnlinePerceptron, scaled_logistic, LastLabel
        harness.header("Stream: ours / river / last label", *(f"Labels {delay} rows late" for delay in DELAYS))
        table = []
        for name in "elec", "weather", "sea_stream":
            frame = pd.read_csv(harness.PUBLIC / f"{name}.csv.gz")
            rows = as_dicts(frame.iloc[:, :-1], frame.iloc[:, -1])
            table.append([[late_accuracy(model, rows, delay) for model in models] for delay in DELAYS])
            show(name, table[-1])
        show("Mean", np.mean(table, axis=0))
    memory()
