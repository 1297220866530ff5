"""The first job after installing: whole processes, each with an empty compiler cache."""

import sys
import tempfile
from pathlib import Path

from benchmarks import files, harness
from benchmarks.harness import NOVIKOFF, duration, race_processes, ratio

SCRIPT = """
from {} import Perceptron
from sklearn.datasets import load_iris
Perceptron().fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
Perceptron().fit(*load_iris(return_X_y=True))
"""
SEARCH = """
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score
from {} import {} as Model
X, y = load_iris(return_X_y=True)
Model().fit(X, y)
cross_val_score(Model(), X, y)
GridSearchCV(Model(), {{"{}": [0.1, 1, 10]}}).fit(X, y)
"""
WITH_EMPTY_CACHE = "sh", "-c", 'NUMBA_CACHE_DIR=$(mktemp -d -p "$0") exec "$@"'


def compare(name, ours, theirs, folder):
    (our_time, _), (their_time, _) = race_processes([*WITH_EMPTY_CACHE, folder, *ours], theirs, turns=3)
    harness.row(name, duration(our_time), ratio(their_time, our_time))


def main():
    harness.header("Job", "Time", "pandas + scikit-learn")
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = ([sys.executable, "-c", SCRIPT.format(name)] for name in ("novikoff", "sklearn.linear_model"))
        compare("A script that fits three points and iris", ours, theirs, folder)
        models = ("novikoff", "Perceptron", "eta0"), ("sklearn.linear_model", "LogisticRegression", "C")
        ours, theirs = ([sys.executable, "-c", SEARCH.format(*model)] for model in models)
        compare("Fit, five folds and a grid search on iris, against logistic regression", ours, theirs, folder)
        paths = [Path(folder, "million_rows.csv")]
        files.write_csv(paths[0], 10**6)
        if harness.has_public_data():
            paths[:0] = [harness.PUBLIC / name for name in ("iris.data", "sonar.csv", "a1a", "bank.csv")]
        for path in paths:
            model = Path(folder, "model")
            theirs = [*files.PEER, "defaults", path, model]
            compare(f"`train {path.name}`", [NOVIKOFF, "train", path, "-o", model], theirs, folder)
