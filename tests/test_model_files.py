import json
import os
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import LINE, blobs
from scipy import sparse

import novikoff
from novikoff import AveragedPerceptron, DualPerceptron, Perceptron, PocketPerceptron, VotedPerceptron

FIXTURES = Path(__file__).parent / "fixtures"
MODELS = [
    Perceptron(),
    Perceptron(penalty="elasticnet", class_weight={0: 2.0}, max_iter=3),
    AveragedPerceptron(random_state=np.random.RandomState(0)),
    PocketPerceptron(max_updates=50),
    VotedPerceptron(),
    DualPerceptron(max_iter=3),
    DualPerceptron(kernel="rbf", average=True, standardize=True),
]


@pytest.mark.parametrize("model", MODELS, ids=range(len(MODELS)))
@pytest.mark.parametrize(("classes", "store"), [(2, np.array), (3, sparse.csr_array), (3, np.float32)])
def test_saving_loses_nothing(model, classes, store, tmp_path):
    X, y = blobs(80, 3, classes=classes)
    novikoff.save(model.fit(store(X), y), tmp_path / "first.json")
    loaded = novikoff.load(tmp_path / "first.json")
    assert (type(loaded), loaded.status_, loaded.algorithm_) == (type(model), model.status_, model.algorithm_)
    assert loaded.history_.tobytes() == model.history_.tobytes()
    novikoff.save(loaded, tmp_path / "second.json")
    assert (tmp_path / "first.json").read_text("utf-8") == (tmp_path / "second.json").read_text("utf-8")
    for _ in range(2):
        assert_array_equal(loaded.decision_function(X), model.decision_function(X))
        for each in (loaded, model):
            each.partial_fit(X[::2], y[::2])


@pytest.mark.parametrize("names", [(False, True), (0.5, 2.0), ("no", "是"), np.array([3, 7], np.uint8)])
def test_labels_keep_their_type(names, tmp_path):
    y = np.repeat(names, 2)
    novikoff.save(Perceptron().fit(LINE[0], y), tmp_path / "m.json")
    predicted = novikoff.load(tmp_path / "m.json").predict(LINE[0])
    assert (predicted.tolist(), predicted.dtype) == (y.tolist(), y.dtype)


@pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("models-1/*.json")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_released_files_still_open(path):
    """Never rewrite these files: add a folder for each new format version."""
    model, rows = novikoff.load(path), pd.read_csv(path.with_name("rows.csv"))
    assert_allclose(model.decision_function(rows), np.loadtxt(path.with_suffix(".scores"), delimiter=","), atol=1e-9)
    passes = model.n_iter_
    assert model.partial_fit(rows, model.predict(rows)).n_iter_ == passes + 1


@pytest.mark.parametrize("kind", [Perceptron, AveragedPerceptron, VotedPerceptron, DualPerceptron])
def test_mostly_zero_weights_make_a_small_file(kind, tmp_path):
    X = sparse.csr_array(([1.0, 1.0], [5, 999_999], [0, 1, 2]), shape=(2, 10**6))
    novikoff.save(kind().fit(X, [0, 1]), tmp_path / "m.json")
    assert (tmp_path / "m.json").stat().st_size < 5000


def test_bad_files_are_named(cli, write):
    rows = write("1,0\n2,1\n")
    cli("train", rows, "-o", "m.json")
    content = Path("m.json").read_text("utf-8")
    newer = json.dumps(json.loads(content) | {"version": 1000})
    for given, cause in (
        (content[:-40], "cut short"),
        (newer, "newer"),
        ("[]", "not a novikoff model"),
        (b"\x80\x04\x95", "not a novikoff model"),
    ):
        assert cli("predict", write(given, "bad.json"), rows).refuses(cause)


def test_a_failed_save_leaves_the_old_file(tmp_path):
    path = tmp_path / "m.json"
    path.write_text("old")
    with pytest.raises(ValueError, match="only data"):
        novikoff.save(DualPerceptron(kernel=lambda A, B: A @ B.T).fit(*LINE), path)
    assert (path.read_text("utf-8"), os.listdir(tmp_path)) == ("old", ["m.json"])


@pytest.mark.parametrize("names", [(-1, 1), ("no", "是"), (False, True), (2, 5, 9), ("a", "b", "c")])
@pytest.mark.parametrize(
    "model", [AveragedPerceptron(), DualPerceptron(max_iter=2), PocketPerceptron(max_iter=2)], ids=repr
)
def test_onnxruntime_gives_the_same_labels(names, model, cli):
    X, y = blobs(300, 3, classes=len(names))
    X = np.vstack([X.round(), X])
    novikoff.save(model.fit(X[:300], np.array(names)[y]), "m.json")
    for flags, rows in (([], X), (["--float32"], X.astype(np.float32))):
        assert cli("export", "m.json", "-o", "m.onnx", *flags).code == 0
        labels, scores = onnxruntime.InferenceSession("m.onnx").run(None, {"X": rows})
        assert labels.tolist() == model.predict(rows).tolist()
        assert_allclose(scores.squeeze(), model.decision_function(rows), atol=1e-9)


def test_only_linear_models_export(cli):
    assert cli("export", FIXTURES / "models-1" / "rbf.json", "-o", "m.onnx").refuses("Only linear")


def test_a_traced_dual_model_goes_on_after_loading(tmp_path):
    novikoff.save(DualPerceptron(trace=True, max_iter=2).fit(*LINE), tmp_path / "m.json")
    model, frozen = novikoff.load(tmp_path / "m.json").partial_fit(*LINE), np.broadcast_to(LINE[0], (4, 1))
    assert_array_equal(model.alpha_, DualPerceptron(max_iter=3).fit(*LINE).alpha_)
    assert_array_equal(model.gram(frozen), frozen @ frozen.T)


def test_a_format_1_file_whose_clock_overflowed():
    path = FIXTURES / "more-models-1" / "overflowed.json"
    X = [[2, 3], [3, 0], [3, 3], [3, -3], [0, 1]]
    assert_allclose(novikoff.load(path).decision_function(X), np.loadtxt(path.with_suffix(".scores")), atol=1e-9)


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("models-1/*.json")), ids=lambda path: path.stem)
def test_a_format_1_file_loses_nothing_in_format_2(path, tmp_path):
    old, saved = novikoff.load(path), json.loads(path.read_text("utf-8"))
    novikoff.save(old, tmp_path / "new.json")
    new, rows = novikoff.load(tmp_path / "new.json"), pd.read_csv(path.with_name("rows.csv"))
    assert (new.message_, new.status_, new.n_updates_) == (
        saved["message"],
        saved["status"],
        *saved["tally"]["updates"]["values"],
    )
    assert_array_equal(new.decision_function(rows), old.decision_function(rows))


@pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("models-[2345]/*.json")), ids=lambda path: path.parent.name + path.stem
)
def test_files_of_later_formats_predict_as_they_did(cli, path, tmp_path):
    rows = path.with_name("table.csv" if "table" in path.stem else "numbers.csv")
    figures = {"online_table": [], "calibrated_table": ["--scores", "--probabilities"]}.get(path.stem, ["--scores"])
    printed = [line.split(",") for line in cli("predict", path, rows, *figures).out.splitlines()]
    expected = [line.split(",") for line in path.with_suffix(".out").read_text("utf-8").splitlines()]
    assert [line[0] for line in printed] == [line[0] for line in expected]
    assert np.allclose(*(np.array([line[1:] for line in lines], float) for lines in (printed, expected)), rtol=1e-9)
    if "calibrated" not in path.stem:
        assert cli("online" if "online" in path.stem else "train", rows, "--warm-start", path).code == 0


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("name", ["tagger", "segmenter"])
def test_saved_taggers_tag_as_they_did_and_train_on(cli, name, version):
    path = FIXTURES / f"taggers-{version}" / f"{name}.json"
    assert cli("predict", path, path.with_suffix(".txt")).out == path.with_suffix(".out").read_text(encoding="utf-8")
    assert cli("tagger", path.with_suffix(".out"), "--warm-start", path).code == 0


def test_format_4_keeps_a_taggers_scales_and_a_streams_zone():
    folder = Path(__file__).with_name("fixtures") / "more-models-4"
    answers = json.loads((folder / "answers.json").read_text("utf-8"))
    assert novikoff.load(folder / "own_features.json").predict(answers["sentences"]) == answers["tags"]
    online = novikoff.load(folder / "zone_and_codes.json")
    assert [online.predict_proba_one(row)["busy"] for row in answers["rows"]] == pytest.approx(answers["busy"])
