"""The five laws, for each kind of model in `kinds.KINDS`."""

import copy
import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from kinds import KINDS, records
from numpy.testing import assert_allclose

import novikoff
from novikoff import Model
from novikoff.base.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::novikoff.base.errors.DataWarning")
BY_NAME = {kind.name: kind for kind in KINDS}
every_kind = pytest.mark.parametrize("kind", KINDS, ids=list(BY_NAME))
kinds_of_rows = pytest.mark.parametrize("kind", [kind for kind in KINDS if kind.takes_rows], ids=lambda kind: kind.name)


@cache
def _fitted(name):
    return BY_NAME[name].fit(*BY_NAME[name].data(300, 0))


def fitted(kind):
    return copy.deepcopy(_fitted(kind.name))


def saved(estimator, path):
    novikoff.save(estimator, path)
    return path.read_bytes()


def share_right(kind, estimator, X, y):
    return np.mean([label == own for label, own in zip(kind.labels(estimator, X), y, strict=True)])


@every_kind
def test_1_a_rows_answer_depends_on_the_model_and_that_row_alone(kind):
    estimator = fitted(kind)
    model = estimator.model_
    X, _ = kind.data(70, 1)
    labels = kind.labels(estimator, X)
    assert list(model.predict(X)) == labels == list(model.predict(X[::-1]))[::-1]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda row: model.predict([row])[0], X)) == labels
    for row, scores in zip(X, model.decision_function(X), strict=True):
        assert_allclose(model.decision_function([row])[0], scores, rtol=1e-12, atol=1e-12)


@kinds_of_rows
def test_1_nor_does_it_depend_on_how_the_row_came(kind):
    model = fitted(kind).model_
    X, _ = kind.data(100, 2)
    as_text = [{name: "" if value is None else f" {value} " for name, value in row.items()} for row in X]
    backwards = [dict(reversed(row.items())) for row in X]
    scores = model.decision_function(X)
    for given in pd.DataFrame(X), pl.DataFrame(X), as_text, backwards:
        assert_allclose(model.decision_function(given), scores, rtol=1e-12, atol=1e-12)
        assert_allclose(model.decision_function(given[:3]), scores[:3], rtol=1e-12, atol=1e-12)


@every_kind
@pytest.mark.parametrize("count", [5, 1100])
def test_2_the_command_gives_one_answer_for_each_row(kind, count, cli, tmp_path):
    estimator = fitted(kind)
    X, _ = kind.data(count, 3)
    novikoff.save(estimator, "m.json")
    kind.write(X, tmp_path / "rows.txt")
    assert cli("predict", "m.json", "rows.txt").out.splitlines() == kind.printed(X, kind.labels(estimator, X))


@every_kind
def test_3_a_file_holds_every_decision(kind, tmp_path):
    estimator = fitted(kind)
    X, _ = kind.data(50, 4)
    content = saved(estimator, tmp_path / "m.json")
    assert saved(novikoff.load(tmp_path / "m.json"), tmp_path / "again.json") == content
    assert saved(Model.load(tmp_path / "m.json"), tmp_path / "again.json") == content
    saved(estimator.model_, tmp_path / "alone.json")
    for model in Model.load(tmp_path / "alone.json"), pickle.loads(pickle.dumps(estimator.model_)):
        assert list(model.predict(X)) == kind.labels(estimator, X)
        assert all(map(np.array_equal, model.decision_function(X), estimator.model_.decision_function(X)))
    with pytest.raises(ValueError, match="only predicts"):
        novikoff.load(tmp_path / "alone.json")


@every_kind
def test_3_a_damaged_file_is_refused_or_still_answers(kind, tmp_path):
    """Each entry in turn gets a wrong value. No traceback and no crash may come of it."""
    document = json.loads(saved(fitted(kind), tmp_path / "m.json"))
    X, y = kind.data(3, 5)
    random = np.random.default_rng(0)
    refused = 0
    for _ in range(60):
        damaged = copy.deepcopy(document)
        part = damaged
        while True:
            key = random.choice(list(part)).item() if isinstance(part, dict) else random.integers(len(part))
            if not part[key] or not isinstance(part[key], dict | list) or random.random() < 0.15:
                break
            part = part[key]
        part[key] = [None, -1, 10**6, "x", [], 0.5][random.integers(6)]
        (tmp_path / "bad.json").write_text(json.dumps(damaged))
        try:
            assert len(Model.load(tmp_path / "bad.json").predict(X)) == 3
            kind.go_on(novikoff.load(tmp_path / "bad.json"), X, y)
        except InputError:
            refused += 1
    assert refused > 20


@kinds_of_rows
def test_4_reasons_and_probabilities_describe_the_model_that_answers(kind):
    model = fitted(kind).model_
    X, _ = kind.data(40, 6)
    labels = model.predict(X)
    if model.decision.calibration is not None:
        shares = model.predict_proba(X)
        assert_allclose(shares.sum(axis=1), 1)
        if model.decision.threshold is None:
            assert (model.classes[shares.argmax(axis=1)] == labels).all()
        else:
            reaches = shares[:, list(model.classes).index(model.positive_class)] >= model.decision.threshold
            assert (reaches == (labels == model.positive_class)).all()
    if not model.scorer.is_a_sum:
        return
    explained = novikoff.explain(model, X)
    for row in map(explained.row, range(len(X))):
        assert row.label == labels[row.row]
        assert row.base + sum(row.parts.values()) == pytest.approx(row.score)
        assert {name for term in row.parts for name in term.split(" × ")} <= X[0].keys()
    assert explained.importance[0]["column"] != "day"  # which is noise


@every_kind
def test_5_a_refused_call_changes_nothing(kind, tmp_path):
    estimator = fitted(kind)
    before = saved(estimator, tmp_path / "m.json")
    with pytest.raises(InputError):
        kind.go_on(estimator, *kind.bad_rows)
    assert saved(estimator, tmp_path / "m.json") == before


@every_kind
def test_5_a_loaded_model_goes_on_and_the_earlier_model_stays(kind, tmp_path):
    estimator = fitted(kind)
    earlier = estimator.model_
    before = saved(earlier, tmp_path / "earlier.json")
    novikoff.save(estimator, tmp_path / "m.json")
    loaded = novikoff.load(tmp_path / "m.json")
    X, y = kind.data(100, 7)
    for each in estimator, loaded:
        kind.go_on(each, X, y)
    assert kind.labels(loaded, X) == kind.labels(estimator, X)
    if kind.takes_rows:  # a tagger's file keeps its weights to three digits
        assert saved(loaded, tmp_path / "one.json") == saved(estimator, tmp_path / "other.json")
    assert saved(earlier, tmp_path / "earlier.json") == before
    assert share_right(kind, loaded, *kind.data(200, 8)) > 0.7


@pytest.mark.parametrize(
    "kind", [kind for kind in KINDS if kind.can_grow and kind.classes == 2], ids=lambda own: own.name
)
def test_5_what_is_new_is_learned_and_the_rest_is_kept(kind):
    estimator = fitted(kind)
    test = kind.data(300, 9, classes=3)
    before = share_right(kind, estimator, *test)
    for seed in range(10, 13):
        kind.go_on(estimator, *kind.data(200, seed, classes=3))
    assert share_right(kind, estimator, *test) > max(before, 0.7)


ONE_RECORD = """
import json, sys, novikoff
print(novikoff.Model.load(sys.argv[1]).predict([json.loads(sys.argv[2])])[0])
print(sum(len(open(m.__file__, "rb").readlines()) for name, m in sys.modules.items() if name.startswith("novikoff")))
print(*sys.modules)
"""


@pytest.mark.parametrize("name", ["fallback", "additive"])
def test_one_record_needs_little_code(name, tmp_path):
    novikoff.save(_fitted(name), tmp_path / "m.json")
    X, _ = records(1, 0)
    command = sys.executable, "-c", ONE_RECORD, tmp_path / "m.json", json.dumps(X[0])
    label, lines, *modules = subprocess.check_output(command, text=True).split()
    assert label == _fitted(name).predict(X)[0]
    assert int(lines) < 6000
    assert not {"sklearn", "scipy", "polars", "numba", "llvmlite", "novikoff.training"} & set(modules)
