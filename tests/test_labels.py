"""Labels and dates come back as the user gave them."""

import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pytest
from reference import LINE

import novikoff
from novikoff import Perceptron

X = LINE[0]
BIG = 2**53


@pytest.mark.parametrize(
    ("y", "kind"),
    [
        (pd.Series([BIG, BIG, BIG + 1, BIG + 1], dtype="Int64"), "i"),
        (pd.Series([BIG, BIG, BIG + 1, BIG + 1], dtype=object), "i"),
        (pd.DataFrame({"y": [BIG, BIG, BIG + 1, BIG + 1]}, dtype="Int64"), "i"),
        (pd.Series([3, 3, 7, 7], dtype="Int64").astype("category"), "i"),
        (pd.array([False, False, True, True], dtype="boolean"), "b"),
        (np.array([False, False, True, True], dtype=object), "b"),
        (pl.Series([BIG, BIG, BIG + 1, BIG + 1]), "i"),
        (np.array([0.5, 0.5, 1.5, 1.5]), "f"),
    ],
)
def test_labels_keep_their_type_everywhere(y, kind, cli):
    expected = np.asarray(y, dtype=object).ravel().tolist()
    for model in (Perceptron().fit(X, y), Perceptron().partial_fit(X, y).set_params(warm_start=True).fit(X, y)):
        assert (model.predict(X).tolist(), model.classes_.dtype.kind, model.score(X, y)) == (expected, kind, 1)
    novikoff.save(model, "m.json")
    cli("export", "m.json", "-o", "m.onnx")
    (exported,) = onnxruntime.InferenceSession("m.onnx").run(["label"], {"X": X})
    assert (exported.tolist(), exported.dtype.kind) == (expected, kind)
    assert novikoff.separability(X, y).classes.tolist() == expected[1:3]


@pytest.mark.parametrize(
    "y",
    [
        pd.Series([1, 1, None, 2], dtype="Int64"),
        pd.Series([True, None, False, False], dtype="boolean"),
        pd.Series(["a", None, "b", "b"], dtype="string"),
        np.array(["2020-01-01", "NaT", "2021-01-01", "2021-01-01"], "datetime64[s]"),
    ],
)
def test_a_missing_label_is_refused(y):
    with pytest.raises(ValueError, match=r"no label|missing labels"):
        Perceptron().fit(X, y)


@pytest.mark.parametrize("kind", ["datetime64", "timedelta64"])
def test_times_mean_the_same_in_any_unit(kind):
    seconds = (X * 86_400 + 1.7e9).astype(np.int64).astype(f"{kind}[s]")
    model = Perceptron(standardize=True).fit(seconds, LINE[1])
    for unit in ("ns", "ms", "s"):
        assert model.predict(seconds.astype(f"{kind}[{unit}]")).tolist() == LINE[1].tolist()
    with pytest.raises(ValueError, match="NaN"):
        model.predict(np.array([["NaT"]], f"{kind}[ns]"))


def test_classes_that_the_rows_do_not_show():
    with pytest.raises(ValueError, match=r"one class.*classes"):
        Perceptron().fit([[1, 2], [3, -1]], [1, 1])
    model = Perceptron().fit([[1, 2], [3, -1]], [1, 1], classes=[-1, 1])
    assert (model.coef_.tolist(), model.intercept_.tolist(), model.n_updates_) == ([[1, 2]], [1], 1)
    assert model.predict([[-9, -9], [1, 2]]).tolist() == [-1, 1]
    with pytest.raises(ValueError, match="class 2 is not among"):
        Perceptron().fit(X, [1, 1, 2, 2], classes=[-1, 1])
