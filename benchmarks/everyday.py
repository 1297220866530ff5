"""Default settings on everyday data, through each form of input."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from sklearn import datasets, linear_model
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import novikoff
from benchmarks import harness, public
from benchmarks.harness import duration, race, ratio
from novikoff.base.arrays import dense


def compare(name, ours, theirs, calls=1):
    our_time, their_time = race(ours, theirs, calls=calls)
    harness.row(name, duration(our_time), ratio(their_time, our_time))
    return their_time / our_time


def default_fits():
    names = "iris", "wine", "breast_cancer", "digits"
    sets = {name: getattr(datasets, f"load_{name}")(return_X_y=True) for name in names}
    for rows, columns in (3000, 20), (10_000, 100), (20_000, 300):
        sets[f"{rows:,} × {columns}, noisy"] = harness.noisy(rows, columns)
    if harness.has_public_data():
        for name in "banknote_authentication.csv", "heart_scale", "diabetes.arff", "winequality-red.csv", "bank.csv":
            rows = novikoff.read(harness.PUBLIC / name)
            sets[name] = dense(rows.X), rows.y
    models = novikoff.Perceptron(), novikoff.AveragedPerceptron()
    theirs = make_pipeline(StandardScaler(), linear_model.LogisticRegression())
    harness.header("Data", "Separable", "`Perceptron()`", "Ratio", "`AveragedPerceptron()`", "Ratio")
    not_separable = []
    averaged = []
    for name, (X, y) in sets.items():
        plain_time, averaged_time, their_time = race(*(partial(model.fit, X, y) for model in (*models, theirs)))
        is_separable = models[0].status_ != "not_separable"
        times = (part for time in (plain_time, averaged_time) for part in (duration(time), ratio(their_time, time)))
        harness.row(name, "yes" if is_separable else "no", *times)
        averaged.append(their_time / averaged_time)
        if not is_separable:
            not_separable.append(their_time / plain_time)
    harness.mean_ratio(not_separable, " of `Perceptron()` where the classes are not separable")
    harness.mean_ratio(averaged, " of `AveragedPerceptron()`")


def zipf_rows(classes, rows=40_000, columns=2**18, per_row=80):
    random = np.random.default_rng(harness.SEED)
    chances = 1 / np.arange(1, columns + 1)
    indices = random.choice(columns, rows * per_row, p=chances / chances.sum()).astype(np.int32)
    starts = np.arange(0, len(indices) + 1, per_row, np.int32)
    X = sparse.csr_array((random.random(len(indices)), indices, starts), (rows, columns))
    X.sum_duplicates()
    return X, (X @ random.standard_normal((columns, classes))).argmax(axis=1)


def fit_and_predict(name, X, y, **options):
    ours = novikoff.Perceptron(max_iter=5, shuffle=True, **options)
    theirs = linear_model.Perceptron(max_iter=5, tol=None, n_jobs=2, **options)
    times = race(partial(ours.fit, X, y), partial(theirs.fit, X, y))
    times += race(partial(ours.predict, X), partial(theirs.predict, X))
    harness.row(name, duration(times[0]), ratio(times[1], times[0]), duration(times[2]), ratio(times[3], times[2]))


def forms_of_input():
    harness.header("Input", "Five passes", "scikit-learn", "`predict`", "scikit-learn")
    for rows, columns in (700, 9), (300_000, 50):
        X, y = harness.noisy(rows, columns)
        size = f"{rows:,} × {columns}"
        fit_and_predict(f"{size}, array", X, y)
        fit_and_predict(f"{size}, Fortran order", np.asfortranarray(X), y)
        fit_and_predict(f"{size}, pandas", pd.DataFrame(np.asfortranarray(X)), y)
        columns_apart = pd.concat([pd.Series(column) for column in X.T], axis=1)
        fit_and_predict(f"{size}, pandas, as `read_csv` stores it", columns_apart, y)
        fit_and_predict(f"{size}, polars", pl.DataFrame(X), y)
        fit_and_predict(f"{size}, text labels", X, np.array(["no", "yes"], object)[y])
    for classes in 20, 77:
        fit_and_predict(f"CSR 40,000 × 2¹⁸, {classes} classes", *zipf_rows(classes))
    fit_and_predict("200,000 × 100, L1 penalty", *harness.noisy(200_000, 100), penalty="l1")


def one_raw_row():
    frame, y = public.telco()
    ours = novikoff.Perceptron().fit(frame, y)
    theirs = public.logistic_pipeline().fit(frame, y)
    harness.header("Job", "Time", "scikit-learn's pipeline")
    row = frame.iloc[:1]
    compare("`predict` on one raw row of telco.csv", partial(ours.predict, row), partial(theirs.predict, row), 20)
    compare("`fit` on telco.csv", partial(ours.fit, frame, y), partial(theirs.fit, frame, y))


def main():
    default_fits()
    forms_of_input()
    if harness.has_public_data():
        one_raw_row()
