"""The parts of a model one at a time: its cells, its columns, its file and its reasons."""

import base64
import json
import struct
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import novikoff
from novikoff import AveragedPerceptron, OnlinePerceptron, StructuredPerceptron
from novikoff.base.arrays import Floats, Integers
from novikoff.base.errors import InputError
from novikoff.base.packing import pack, unpack
from novikoff.base.parts import Shape, restored
from novikoff.model.cells.records import flattened
from novikoff.model.columns.kinds.gap_codes import gap_codes_in

FIXTURES = Path(__file__).parent / "fixtures"


# Cells and columns.


def test_a_record_may_be_nested_32_levels_deep_and_no_deeper():
    record = 7
    for _ in range(32):
        record = {"a": record}
    assert flattened(record) == {".".join("a" * 32): 7}
    with pytest.raises(InputError, match="nested past the limit of 32"):
        flattened({"a": record})


def test_nines_are_a_gap_code_only_beside_three_other_values():
    assert gap_codes_in([np.array([0.0, 1, 99, 99])]) == []
    assert gap_codes_in([np.array([0.0, 1, 2, 99, 99])]) == [99]
    assert gap_codes_in([np.array([0.0, 99]), np.array([2.0, 99]), np.array([1.0])]) == [99]


@pytest.fixture(scope="module")
def named():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 2)), columns=["up", "down"])
    return AveragedPerceptron(max_iter=3).fit(X, X["up"] > 2 * X["down"])


@pytest.mark.parametrize("store", [np.asfortranarray, pd.DataFrame, pl.DataFrame])
def test_long_columns_without_names_are_scored_by_their_places(store):
    X = np.random.default_rng(0).normal(size=(5000, 2))
    model = AveragedPerceptron(max_iter=3).fit(X[:100], X[:100, 0] > 2 * X[:100, 1])
    assert_allclose(model.decision_function(store(X)), X @ model.coef_[0] + model.intercept_, atol=1e-9)


@pytest.mark.parametrize("store", [pd.DataFrame, pl.DataFrame])
def test_long_columns_with_names_are_scored_by_their_names(named, store):
    X = np.random.default_rng(1).normal(size=(5000, 2))
    backwards = store({"down": X[:, 1], "up": X[:, 0]})
    assert_allclose(named.decision_function(backwards), X @ named.coef_[0] + named.intercept_, atol=1e-9)


def test_a_polars_frame_of_single_precision_is_not_doubled(named):
    features = named.features(pl.DataFrame({"up": [0.5], "down": [2.0]}).cast(pl.Float32))
    assert (features.dtype, features.tolist()) == (np.float32, [[0.5, 2.0]])


def test_a_tagger_names_the_token_that_does_not_fit_and_what_it_needs():
    of_words = StructuredPerceptron(max_iter=1).fit([["a", "cat"]], [["D", "N"]])
    with pytest.raises(InputError, match=r"is \('cat', 'NN'\), but the model needs a word\."):
        of_words.predict([["a", ("cat", "NN")]])
    of_pairs = StructuredPerceptron(max_iter=1).fit([[("a", "DT"), ("cat", "NN")]], [["D", "N"]])
    with pytest.raises(InputError, match=r"is \('cat',\), but the model needs a tuple of 2 columns\."):
        of_pairs.predict([[("a", "DT"), ("cat",)]])


def test_a_lone_utc_time_in_a_stream_of_paris_times_is_put_on_their_clock():
    model = OnlinePerceptron()
    for hour in list(range(24)) * 5:
        model.learn_one({"at": f"{datetime(2024, 1, 8, hour).isoformat()}+01:00"}, hour < 12)
    in_paris = model.predict_proba_one({"at": "2024-01-08T12:00:00+01:00"})
    assert model.predict_proba_one({"at": "2024-01-08T11:00:00Z"}) == pytest.approx(in_paris)
    assert model.predict_proba_one({"at": "2024-01-08T11:00:00+01:00"}) != pytest.approx(in_paris)


def test_a_stream_of_london_times_follows_the_clock_into_winter():
    model = OnlinePerceptron()
    for day, offset in (26, "+01:00"), (28, "+00:00"):
        for hour in list(range(24)) * 3:
            model.learn_one({"at": f"{datetime(2024, 10, day, hour).isoformat()}{offset}"}, hour < 12)
    on_the_wall = model.predict_proba_one({"at": "2024-10-28T11:30:00"})
    assert model.predict_proba_one({"at": "2024-10-28T11:30:00+00:00"}) == pytest.approx(on_the_wall)


# Files.


@dataclass
class Part:
    names: list[str]
    places: Annotated[Integers, Shape("size", below="features")]
    weights: Annotated[Floats, Shape("size")]


def listed(*values):
    return {"shape": [len(values)], "values": list(values)}


@pytest.mark.parametrize(
    ("name", "wrong"),
    [
        ("names", "ab"),
        ("names", ["a", 1]),
        ("places", listed(0, 3)),
        ("places", listed(-1, 2)),
        ("weights", listed(0.5, "nan")),
        ("weights", listed(0.5)),
    ],
)
def test_a_field_that_its_type_does_not_allow_is_refused_by_name(name, wrong):
    entry = {"names": ["a", "b"], "places": listed(0, 2), "weights": listed(0.5, -1)}
    part = restored(Part, entry, {"features": 3})
    assert (part.names, part.places.tolist(), part.weights.tolist()) == (["a", "b"], [0, 2], [0.5, -1])
    with pytest.raises(ValueError, match=f"its {name} is not valid"):
        restored(Part, entry | {name: wrong}, {"features": 3})


@pytest.mark.parametrize("shape", [[-1], [2.0], [2**16, 2**16]])
def test_an_array_of_an_impossible_shape_is_refused(shape):
    with pytest.raises(ValueError, match="an array has the shape"):
        unpack({"shape": shape, "values": [1.0, 2.0]})


@pytest.mark.parametrize("places", [[-1, 3], [3, 3], [3, 100], [1, 2, 3]])
def test_places_that_do_not_fit_their_values_are_refused(places):
    with pytest.raises(ValueError, match="do not fit"):
        unpack({"shape": [100], "fill": 0, "at": places, "values": [1.0, 2.0]})


@pytest.mark.parametrize("offset", [0, -1, 2**53 + 1])
@pytest.mark.parametrize("rows", [2, 4000])
def test_whole_numbers_come_back_exactly(rows, offset):
    array = np.arange(3 * rows).reshape(rows, 3) + offset
    content = json.dumps(pack(array), default=np.ndarray.tolist)
    assert_array_equal(unpack(json.loads(content), np.int64), array, strict=True)


def test_many_fractions_are_kept_as_little_endian_doubles():
    array = np.random.default_rng(0).normal(size=10_001)
    assert base64.b64decode(pack(array)["values"]) == struct.pack("<10001d", *array)


def test_the_words_of_a_format_2_file_are_still_its_last_features():
    path = FIXTURES / "models-2" / "table.json"
    old = json.loads(path.read_text("utf-8"))
    (group,) = novikoff.load(path).training_.learner.fitted.groups
    assert list(range(group.start, group.stop)) == list(range(old["features"]))[-old["scales"]["word_features"] :]


def test_a_checkpoint_at_its_limit_on_updates_is_resumed_under_the_same_limit(cli, write):
    rows = write("x,z,y\n" + "0,0,a\n0,1,b\n1,0,b\n1,1,a\n" * 5)
    arguments = "train", rows, "--max-updates", 5
    cli(*arguments, "--checkpoint", "state.json")
    result = cli(*arguments, "--resume", "state.json", "--json")
    assert "Resumed" in result.err
    assert result.json["updates"] == 5


# Reasons.


def test_among_many_classes_importance_is_the_spread_of_a_columns_centred_parts():
    random = np.random.default_rng(0)
    y = random.integers(3, size=90)
    shops = np.array(["north", "south", "east"])[(y + (random.random(90) < 0.3)) % 3]
    X = pd.DataFrame({"shop": shops, "size": y + random.normal(size=90)})
    model = AveragedPerceptron(max_iter=3, penalty="l1", alpha=0.02).fit(X, y)
    assert np.abs(model.coef_.sum(axis=0)).max() > 0.01  # or there would be nothing to centre
    found = {own["column"]: own["importance"] for own in novikoff.explain(model, X).importance}
    for column, other in ("shop", "size"), ("size", "shop"):
        scores = model.decision_function(X.assign(**{other: X[other][0]}))
        parts = scores - scores.mean(axis=1, keepdims=True)
        assert found[column] == pytest.approx(np.sqrt(parts.var(axis=0).mean()))


@pytest.mark.parametrize("row", [-1, 2])
def test_a_row_that_was_not_given_has_no_reasons(named, row):
    with pytest.raises(InputError, match="no such row among the 2"):
        novikoff.explain(named, pd.DataFrame({"up": [1.0, 2.0], "down": [0.0, 1.0]})).row(row)


def test_a_model_of_numbers_alone_has_no_strongest_words(named):
    assert novikoff.explain(named, pd.DataFrame({"up": [1.0, 2.0], "down": [0.0, 1.0]})).strongest == {}


# Files for the model of a stream.


@pytest.fixture
def streamed(cli, write):
    rows = write("up,down,side\n" + "1,9,left\n9,1,right\n" * 20)
    assert cli("online", rows, "-o", "m.json").code == 0
    return "m.json"


def test_a_column_that_a_file_lacks_is_named_and_counts_as_missing(streamed, cli, write):
    result = cli("predict", streamed, write("up\n1\n9\n", "new.csv"))
    assert result.out.split() == ["left", "right"]
    assert "new.csv lacks down, which count as missing values." in result.err


def test_a_model_of_a_stream_cannot_be_evaluated_without_labels(streamed, cli, write):
    assert cli("evaluate", streamed, write("up,down\n1,9\n9,1\n", "new.csv")).refuses("lacks the label column")
