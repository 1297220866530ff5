"""A script of common jobs, which fails if a loop has no machine code. It writes a file in the working folder."""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import novikoff
from novikoff import (
    AdditivePerceptron,
    AveragedPerceptron,
    DualPerceptron,
    OnlinePerceptron,
    Perceptron,
    PocketPerceptron,
    StructuredPerceptron,
    VotedPerceptron,
)
from novikoff.compiler import running


def refuse(loop, *arguments):
    raise AssertionError(f"{loop.function.__name__} has no code for {running.kind_of(arguments)}")


running.Loop._in_plain_python = refuse
warnings.simplefilter("ignore")

random = np.random.default_rng(0)
X = random.normal(size=(60, 4))
models = [
    Perceptron(),
    Perceptron(max_iter=3, shuffle=True, trace=True),
    AveragedPerceptron(class_weight="balanced"),
    AveragedPerceptron(penalty="l1"),
    Perceptron(pick="all", max_iter=2),
    PocketPerceptron(max_iter=2),
    VotedPerceptron(),
    DualPerceptron(kernel="rbf", max_iter=2),
    AveragedPerceptron(probability=True),
    AdditivePerceptron(),
]
wide = sparse.csr_array(X)
wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
for rows in X, X.astype("f4"), X[:, :1], wide, wide.astype("f4"), pd.DataFrame(X).assign(kind=list("abc") * 20):
    for classes in 2, 3:
        y = random.integers(classes, size=60)
        for model in models[: -1 if sparse.issparse(rows) and rows.dtype == "f4" else None]:
            model.fit(rows, y).decision_function(rows)
            model.predict(rows[:1])
        AveragedPerceptron().partial_fit(rows, y).partial_fit(rows[:1], y[:1])
long = pd.DataFrame(random.normal(size=(40_000, 3)))
Perceptron(max_iter=50).fit(long, long[0] > 0.1).predict(long)
Perceptron().fit(["good film", "bad film"], [1, 0]).predict(["good"])
OnlinePerceptron().learn_one({"a": 1.0, "b": "two words"}, True)
Path("rows.svm").write_text("1 1:2\n-1 2:3\n")
novikoff.read("rows.svm")
for tokens in ["a", "b"], [{"a": 2.0}, {"b": "c"}]:
    StructuredPerceptron().fit([tokens], [[0, 1]]).predict([tokens])
assert "numba" not in sys.modules
