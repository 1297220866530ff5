"""With no option, weights, hold-outs, messy files and late labels give the right answer or a clear refusal."""

import json

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

import novikoff
from novikoff.analysis import splits
from novikoff.base.errors import InputError
from novikoff.training.online import served


def noisy(rows, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)).round(3), columns=["a", "b", "c"])
    return frame.assign(label=np.where(frame.a - frame.b + random.normal(size=rows) > 0, "yes", "no"))


@pytest.mark.parametrize("scale", [2.0**-20, 2.0**-9, 2.0**12])
@pytest.mark.parametrize("kind", [novikoff.AveragedPerceptron, novikoff.AdditivePerceptron, novikoff.Perceptron])
@pytest.mark.filterwarnings("ignore")
def test_a_common_scale_of_the_sample_weights_changes_no_label(kind, scale):
    table = noisy(400)
    X = table[["a", "b", "c"]]
    weights = np.random.default_rng(1).choice([0.5, 1.0, 1.5], 400)
    usual, scaled = (kind(random_state=0).fit(X, table.label, sample_weight=weights * by) for by in (1, scale))
    assert_allclose(scaled.decision_function(X), usual.decision_function(X), rtol=1e-6, atol=1e-6)


def test_a_common_scale_of_a_streams_weights_changes_no_label():
    rows = noisy(300).to_dict("records")
    answers = []
    for weight in (1.0, 2.0**-10):
        model = novikoff.OnlinePerceptron()
        for row in rows:
            model.learn_one({"a": row["a"], "b": row["b"]}, row["label"], w=weight)
        answers.append([model.predict_one({"a": row["a"], "b": row["b"]}) for row in rows])
    assert answers[0] == answers[1]


@pytest.mark.parametrize("seed", range(10))
def test_a_holdout_of_a_sorted_file_takes_the_last_rows_of_each_class(seed):
    sizes = np.random.default_rng(seed).integers(10, 40, 2 + seed)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    is_trained, by_class = splits.all_but_the_last(labels, len(labels) // 5)
    assert by_class
    assert np.count_nonzero(~is_trained) == len(labels) // 5
    assert np.abs(np.bincount(labels[~is_trained]) - sizes / 5).max() <= 1.2
    assert all(np.diff(is_trained[labels == label].astype(int)).max() <= 0 for label in set(labels))


def test_a_holdout_of_a_mixed_file_takes_its_last_rows():
    is_trained, by_class = splits.all_but_the_last(np.arange(50) % 2, 10)
    assert (is_trained.tolist(), by_class) == ([True] * 40 + [False] * 10, False)


@pytest.mark.parametrize("test", [["--folds", 4], ["--holdout", 0.3], []])
def test_a_group_stays_on_one_side(cli, write, test):
    """Each patient has a random label and features of their own, so only a leak can beat chance."""
    random = np.random.default_rng(0)
    patients = pd.DataFrame(random.normal(size=(80, 120)).round(2)).add_prefix("x")
    patients = patients.assign(patient=[f"p{n}" for n in range(80)], label=random.choice(["ill", "well"], 80))
    path = write(patients.sample(400, replace=True, random_state=0).to_csv(index=False))
    key = "test_accuracy" if "--holdout" in test else "cv_accuracy"
    assert cli("train", path, *test, "--ignore", "patient", "--json").json[key] > 0.9
    grouped = cli("train", path, *test, "--group", "patient", "--json").json
    assert grouped[key] < 0.75
    assert grouped["features"] == 120


def test_from_200_rows_on_the_report_leads_with_other_rows(cli, write):
    assert cli("train", write(noisy(199).to_csv(index=False)), "--json").json["cv_accuracy"] is None
    path = write(noisy(200).to_csv(index=False))
    figures = cli("train", path, "--json").json
    assert figures["rows"] == 200
    assert 0.65 < figures["cv_accuracy"] < 0.9
    assert f"{100 * figures['cv_accuracy']:g}"[:2] in cli("train", path).out.splitlines()[0]
    assert cli("train", path, "--max-iter", 3, "--json").json["cv_accuracy"] is None


def test_a_warm_start_on_one_new_class_is_refused(cli, write):
    cli("train", write("x,y\n1,a\n2,a\n8,b\n9,b\n"), "-o", "m.json")
    assert cli("train", write("x,y\n20,c\n21,c\n"), "--warm-start", "m.json").refuses("forget", "old class")
    assert cli("train", write("x,y\n20,c\n1,a\n8,b\n"), "--warm-start", "m.json").code == 0


@pytest.mark.parametrize("filled", [0.04, 0.02, 0.005])
def test_a_column_that_is_nearly_always_0_gets_its_curve(filled):
    random = np.random.default_rng(0)
    X = np.c_[random.normal(size=20_000), random.uniform(1, 10, 20_000) * (random.random(20_000) < filled)]
    y = (X[:, 1] > 3) & (X[:, 1] < 7)
    assert novikoff.AdditivePerceptron(random_state=0).fit(X, y).predict(X)[y].mean() > 0.7


@pytest.mark.parametrize("batch", [40, 200])
def test_knots_follow_a_stream_whose_range_narrows(batch):
    random = np.random.default_rng(batch)
    X = random.normal(size=(8000, 1)) * np.where(np.arange(8000) < 800, 1000, 1)[:, None]
    y = np.abs(X[:, 0]) < 0.7
    model = novikoff.AdditivePerceptron(random_state=0)
    for start in range(0, 7000, batch):
        model.partial_fit(X[start : start + batch], y[start : start + batch], classes=[False, True])
    assert model.score(X[7000:], y[7000:]) > 0.92


def test_a_renamed_key_is_refused_unless_training_saw_that_gap():
    rows = [{"debt": n, "age": None if n == 3 else n % 5} for n in range(20)]
    model = novikoff.AveragedPerceptron().fit(rows, [n > 9 for n in range(20)])
    with pytest.raises(InputError, match="debt"):
        model.predict([{"owed": 3, "age": 1}])
    assert len(model.predict([{"debt": 3, "owed": 1}, {"age": 1}, {"debt": None, "owed": 3, "age": 1}])) == 3


def test_unsure_rows_keep_their_suggestions(cli, write):
    path = write(noisy(150).to_csv(index=False))
    cli("train", path, "--probability", "-o", "m.json")
    plain = cli("predict", "m.json", path, "--top", 2).out.splitlines()
    marked = cli("predict", "m.json", path, "--top", 2, "--unsure", 0.7).out.splitlines()
    assert marked == [line + "," + "unsure" * (float(line.split(",")[1]) < 0.7) for line in plain]


@pytest.mark.parametrize("positive", ["no", "yes"])
def test_parts_add_up_to_the_log_odds_of_the_positive_class(positive):
    table = noisy(300)
    X = table[["a", "b", "c"]]
    model = novikoff.AdditivePerceptron(positive=positive, threshold=0.2).fit(X, table.label)
    shares = model.predict_proba(X)[:, model.classes_.tolist().index(positive)]
    explained = novikoff.explain(model, X)
    for number in range(20):
        row = explained.row(number)
        assert (row.favours, row.threshold) == (positive, 0.2)
        assert_allclose([1 / (1 + np.exp(-row.base - sum(row.parts.values()))), row.probability], shares[number])
        assert (row.label == positive) == (row.probability >= 0.2)


def test_half_an_emoji_is_saved(cli, write):
    lines = [json.dumps({"kind": "\ud83d" if n % 2 else "plain", "y": "ab"[n % 2]}) for n in range(12)]
    path = write("\n".join(lines), "data.jsonl")
    for command in ("train", "online"):
        assert cli(command, path, "-o", "m.json").code == 0
        assert cli("predict", "m.json", path).out.split() == ["a", "b"] * 6


def test_sparse_matrices_whose_parts_do_not_match_are_refused():
    diagonals = sp.eye(4, format="dia")
    diagonals.offsets = np.array([0, 1, 2], np.int32)
    lists = sp.eye(4, format="lil")
    lists.rows[0] = [0, 1, 2]
    for X in (diagonals, lists):
        with pytest.raises(InputError, match="alformed"):
            novikoff.Perceptron().fit(X, [0, 1, 0, 1])


@pytest.mark.parametrize(
    "content",
    [
        "3，3，u\n4，3，u\n1，1，v\n",
        '# exported\n{"a": 3, "b": 3, "y": "u"}\n{"a": 4, "b": 3, "y": "u"}\n{"a": 1, "b": 1, "y": "v"}\n',
        "a b y\nfirst 3 3 u\nsecond 4 3 u\nthird 1 1 v\n",
    ],
)
def test_unusual_layouts_give_the_same_rows(write, content):
    found = novikoff.read(write(content))
    assert_array_equal(found.X, [[3, 3], [4, 3], [1, 1]])
    assert found.y.tolist() == ["u", "u", "v"]


def test_quotes_that_are_escaped_with_a_backslash_are_read(write):
    rows = "".join(f'{n},"he said \\"no, never\\" {n} times",{"uv"[n % 2]}\n' for n in range(8))
    assert novikoff.read(write("n,text,y\n" + rows)).y.tolist() == ["u", "v"] * 4


@pytest.mark.parametrize("code", [-32768, 32767, 65535, -(2**31), 2**63 - 1])
def test_the_limit_of_an_integer_type_is_a_gap(write, code):
    table = noisy(100)
    is_gap = np.arange(100) % 7 == 0
    coded, nines = (table.assign(a=table.a.mask(is_gap, gap)).to_csv(index=False) for gap in (code, -999))
    assert_array_equal(novikoff.read(write(coded)).X, novikoff.read(write(nines)).X)


def test_a_row_of_averages_is_refused_but_a_category_called_total_is_read(cli, write):
    rows = "".join(f"{['north', 'south'][n % 3 % 2]},{n},{n % 2}\n" for n in range(12))
    assert cli("train", write(f"place,size,y\n{rows}Average,5.5,0.5\n")).refuses("line 14")
    assert len(novikoff.read(write(f"place,size,y\nTotal,3,1\n{rows}")).y) == 13


def test_a_set_of_tags_is_one_class_in_any_order(write):
    rows = "".join(f"{n},{['bug;ui', 'ui;bug', 'docs'][n % 3]}\n" for n in range(12))
    assert len(set(novikoff.read(write("n,y\n" + rows)).y)) == 2


@pytest.mark.parametrize("content", ['" "', '""\n', " \n"])
def test_a_file_of_blanks_is_empty(cli, write, content):
    assert cli("train", write(content)).refuses("empty")


def test_one_bad_byte_in_utf_8_is_named_by_its_line(cli, write):
    rows = [f"{n},größe café {n % 3},{'ab'[n % 2]}\n".encode() for n in range(30)]
    rows[17] = rows[17].replace(b"caf", b"c\xfff")
    assert cli("train", write(b"n,text,y\n" + b"".join(rows))).refuses("line 19")


def test_a_model_refuses_a_number_that_its_neighbours_would_change(cli, write):
    cli("train", write("p;y\n1.200,5;high\n3,5;low\n2.000,5;high\n"), "-o", "m.json")
    assert cli("predict", "m.json", write("p;y\n3.125;high\n")).out == "high\n"
    assert cli("predict", "m.json", write("p;y\n3.125;high\n2.5;low\n")).refuses("--decimal")
    cli("train", write("p,y\n1200.5,high\n3.5,low\n2000.5,high\n"), "-o", "m.json")
    assert cli("predict", "m.json", write("p;y\n3,125;low\n")).refuses("--decimal")
    assert cli("predict", "m.json", write("p;y\n3,125;low\n2,5;low\n")).out == "low\nlow\n"
    assert cli("predict", "m.json", write("p;y\n3.125;low\n2,5;low\n")).refuses("--decimal")


def with_late_labels(table, delay, by_id):
    """Each row with no label, and again with its label so many rows later."""
    table = table.assign(order=np.arange(len(table)))[["order", "a", "b", "c", "label"]]
    late = table.assign(a=np.nan, b=np.nan, c=np.nan) if by_id else table
    both = pd.concat([table.assign(label=""), late.set_index(late.index + delay + 0.5)]).sort_index(ignore_index=True)
    return both if by_id else both.drop(columns="order")


@pytest.mark.parametrize("by_id", [False, True])
def test_online_reports_the_accuracy_that_it_served(cli, write, by_id):
    table = noisy(600)
    table.loc[300:, "label"] = table.label[300:].map({"yes": "no", "no": "yes"})
    stream = with_late_labels(table, 100, by_id)
    arguments = ["online", write(stream.to_csv(index=False)), *["--id", "order"] * by_id]
    first_answers = np.array(cli(*arguments).out.split())[stream.label == ""]
    assert cli(*arguments, "--json").json["accuracy"] == pytest.approx(np.mean(first_answers == table.label))


@pytest.mark.parametrize("by_id", [False, True])
def test_a_loaded_stream_goes_on_with_the_answers_that_wait(cli, write, by_id):
    stream = with_late_labels(noisy(500), 120, by_id)
    options = ["--id", "order"] * by_id
    whole = cli("online", write(stream.to_csv(index=False)), *options, "--probabilities").out
    first = cli("online", write(stream[:400].to_csv(index=False)), *options, "--probabilities", "-o", "m.json").out
    rest = cli("online", write(stream[400:].to_csv(index=False)), *options, "--probabilities", "--warm-start", "m.json")
    assert first + rest.out == whole


def test_the_oldest_answers_go_when_too_many_wait(monkeypatch):
    monkeypatch.setattr(served, "MOST_ANSWERS", 3)
    waiting = served.Served()
    for key in "abbc":
        waiting.add(key, key.upper(), {})
    assert (waiting.dropped, waiting.take("a"), waiting.take("b").label, waiting.count) == (1, None, "B", 2)


def test_a_new_class_moves_no_column_of_probabilities(cli, write):
    rows = "".join(f"{x},{name}\n" for x, name in [(1, "m"), (9, "z")] * 20 + [(-20, "a"), (1, "m")])
    last = cli("online", write("x,y\n" + rows), "--probabilities").out.splitlines()[-1].split(",")
    assert last[0] == "m"
    assert np.argmax([float(share) for share in last[1:]]) == 0


def test_a_stream_knows_a_code_without_its_leading_zeros(cli, write):
    rows = [("02139", "near"), ("00501", "far"), ("10001", "far")] * 20
    cli("online", write("zip,y\n" + "".join(f"{code},{y}\n" for code, y in rows)), "-o", "m.json")
    assert cli("predict", "m.json", write("zip\n2139\n501\n")).out.split() == ["near", "far"]


def test_a_stream_refuses_dates_that_never_show_their_order(cli, write):
    path = write("day,y\n" + "".join(f"0{1 + n % 9}/0{1 + n % 4}/2024,{'ab'[n % 2]}\n" for n in range(40)))
    assert cli("online", path).refuses("--day-first")
    assert cli("online", path, "--day-first").code == 0
