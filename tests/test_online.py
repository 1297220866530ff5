"""Learning from a live stream, and answering a pipe that stays open."""

import copy
import gzip
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reference import blobs

import novikoff
from novikoff import OnlinePerceptron


def stream(rows=600, width=4, classes=2, noise=0.05):
    X, y = blobs(rows, width, noise=noise, classes=classes)
    return [(dict(enumerate(row)), label) for row, label in zip((X * 100 + 1000).tolist(), y.tolist(), strict=True)]


def mixed_stream(rows=400):
    random = np.random.default_rng(0)
    for number, (row, label) in enumerate(stream(rows, classes=3)):
        row = {key: value for key, value in row.items() if random.random() < 0.9}
        if number % 3:
            row |= {"kind": "abc"[label], "note": f"word{number % 40} and 猫", f"late{number // 50}": None}
        yield row, label


def predictions(model, rows):
    made = []
    for row, label in rows:
        made.append(model.predict_one(row))
        model.learn_one(row, label)
    return made


def accuracy(rows, start=0):
    return np.mean(np.equal(predictions(OnlinePerceptron(), rows), [label for _, label in rows])[start:])


def plain_loop(rows, classes, half_life):
    """The recipe with nothing lazy in it, for rows that all have the same numbers."""
    seen = np.zeros((0, len(rows[0][0])))
    live = np.zeros((classes, seen.shape[1] + 1))
    averages = np.zeros((3, *live.shape))
    kept = 0.5 ** (1 / (half_life * np.array([1, 0.1, 10])))
    order = []
    skills = np.zeros(4)
    for row, label in rows:
        x = np.array(list(row.values()))
        z = np.append(
            np.clip((x - seen.mean(0)) / seen.std(0), -6, 6) if len(seen) > 1 else x / np.abs([x, *seen]).max(0), 1
        )
        leader = 1 if skills[1] == skills.max() else skills.argmax()
        yield order[([live, *averages][leader] @ z)[: len(order)].argmax()] if order else None
        order += [label] * (label not in order)
        own = order.index(label)
        scores = (live @ z)[: len(order)]
        skills += ([(weights @ z)[: len(order)].argmax() == own for weights in (live, *averages)] - skills) / 200
        rival = max((c for c in range(len(order)) if c != own), key=scores.__getitem__, default=None)
        if rival is not None and scores[own] - scores[rival] <= 4 * len(x) * (len(seen) * 0.6180339887498949 % 1):
            live[own] += z
            live[rival] -= z
        averages += (live - averages) * (1 - kept[:, None, None])
        seen = np.vstack([seen, x])


@pytest.mark.parametrize("choice", ["python", "always"])
def test_it_matches_a_plain_loop(engine, choice):
    engine(choice)
    rows = stream(1500, classes=3)  # long enough for the clock to be set back
    assert predictions(OnlinePerceptron(half_life=4), rows) == list(plain_loop(rows, 3, 4))


def test_both_ways_of_running_give_the_same_bits(engine, tmp_path):
    for choice in "python", "always":
        engine(choice)
        predictions(model := OnlinePerceptron(), mixed_stream())
        novikoff.save(model, tmp_path / choice)
    assert (tmp_path / "python").read_bytes() == (tmp_path / "always").read_bytes()


def test_it_follows_a_flip():
    rows = stream(20_000, noise=0)
    assert accuracy(rows[:10_000] + [(row, 1 - label) for row, label in rows[10_000:]], 10_000) > 0.9


def test_it_learns_from_keys_that_come_and_go():
    random = np.random.default_rng(0)
    keys = random.integers(200, size=(4000, 5))
    assert accuracy([(dict.fromkeys(row, 1), sum(key % 2 for key in row) > 2) for row in keys.tolist()], 2000) > 0.9


def test_the_public_streams(public):
    found = []
    for name in "elec", "weather", "sea_stream":
        frame = pd.read_csv(public / f"{name}.csv.gz")
        found.append(accuracy(list(zip(frame.iloc[:, :-1].to_dict("records"), frame.iloc[:, -1], strict=True))))
    assert np.mean(found) >= 0.85


@pytest.mark.parametrize("max_features", [30, 10_000])
def test_it_saves_loads_and_goes_on_exactly(tmp_path, max_features):
    rows = list(mixed_stream())
    whole = OnlinePerceptron(max_features=max_features)
    expected = predictions(whole, rows)
    predictions(first := OnlinePerceptron(max_features=max_features), rows[:170])
    novikoff.save(first, tmp_path / "half.json")
    novikoff.save(whole, tmp_path / "whole.json")
    for model in novikoff.load(tmp_path / "half.json"), pickle.loads(pickle.dumps(first)):
        assert predictions(model, rows[170:]) == expected[170:]
        novikoff.save(model, tmp_path / "resumed.json")
        assert (tmp_path / "resumed.json").read_bytes() == (tmp_path / "whole.json").read_bytes()
    assert whole.n_features_ <= max_features


@pytest.mark.parametrize(
    ("row", "label"),
    [
        ({0: 1, 1: np.inf, 2: 1, 3: 1}, 0),
        ({"new": 1, 0: 10**400}, "new"),
        ({"new": 1, 0: [1]}, "new"),
        ({0: 1j}, 0),
        ([0, 1, 2, 3], 0),
        ({"new": 1}, None),
        ({0: 1}, np.nan),
        ({0: 1}, [1]),
    ],
)
def test_a_bad_row_changes_nothing(tmp_path, row, label):
    predictions(model := OnlinePerceptron(), stream(20))
    novikoff.save(model, tmp_path / "before")
    with pytest.raises(ValueError, match=r"Column|row|label"):
        model.learn_one(row, label)
    model.predict_one({"unseen": "words", 0: 5})
    novikoff.save(model, tmp_path / "after")
    assert (tmp_path / "before").read_bytes() == (tmp_path / "after").read_bytes()


def test_it_runs_in_river():
    model = OnlinePerceptron()
    from river import evaluate, metrics

    score = evaluate.progressive_val_score(stream(), model, metrics.Accuracy()).get()
    assert score == pytest.approx(accuracy(stream(), 1))


needs_signals = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def heed_signals():
    """A test run in the background would pass on its deafness to them."""
    for number in signal.SIGINT, signal.SIGHUP:
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def running(*arguments):
    """A process whose input stays open. It is killed if it keeps an answer back."""
    command = [sys.executable, "-m", "novikoff", *map(str, arguments)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    first = heed_signals if os.name == "posix" else None
    with subprocess.Popen(command, encoding="utf-8", preexec_fn=first, **pipes) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def answer(process, text):
    process.stdin.write(text)
    process.stdin.flush()
    return process.stdout.readline().strip()


@pytest.mark.parametrize(
    ("training", "lines"),
    [
        ("a,b,y\n1,1,no\n3,3,yes\n4,3,yes\n", ["b,a\n1,1\n", "5,5\n"]),
        ("a,b,y\n1,1,no\n3,3,yes\n4,3,yes\n", ["a;b\r\n0,5;1,1\r\n", "5;5\r\n"]),
        ("1 1 no\n3 3 yes\n4 3 yes\n", ["1 1\n", "5 5\n"]),
        ("no 1:1 2:1\nyes 1:3 2:3\nyes 1:4 2:3\n", ["no 1:1 2:1\n", "no 1:5 2:5\n"]),
        ("text,y\nvery bad thing,no\na good one,yes\nso good here,yes\n", ["very bad\n", 'a 5" good one\n']),
    ],
    ids=["header", "decimal commas", "no header", "libsvm", "text"],
)
def test_predict_answers_each_line_of_an_open_pipe(cli, write, training, lines):
    assert cli("train", write(training), "-o", "m.json").code == 0
    with running("predict", "m.json", "-") as process:
        assert [answer(process, text) for text in lines] == ["no", "yes"]
        assert answer(process, lines[1]) == "yes"
        assert process.communicate()[0] == ""
        assert process.returncode == 0


@needs_signals
def test_an_idle_pipe_holds_back_neither_an_open_quote_nor_ctrl_c(cli, write):
    assert (
        cli("train", write("text,y\nvery bad thing,no\na good one,yes\nso good here,yes\n"), "-o", "m.json").code == 0
    )
    with running("predict", "m.json", "-") as process:
        assert [answer(process, text) for text in ("very bad\n", '"so good\n')] == ["no", "yes"]
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130


def test_a_full_pipe_gives_what_the_file_gives(cli):
    X, y = blobs(30_000, 3)
    pd.DataFrame(X).add_prefix("x").assign(kind=np.where(y, 'a\n"b"', "c"), y=y).to_csv("rows.csv", index=False)
    assert cli("train", "rows.csv", "-o", "m.json").code == 0
    content = Path("rows.csv").read_bytes()
    command = sys.executable, "-m", "novikoff", "predict", "m.json", "-"
    for piped in content, gzip.compress(content, 1):
        assert (
            subprocess.check_output(command, input=piped, text=False).decode()
            == cli("predict", "m.json", "rows.csv").out
        )


@needs_signals
@pytest.mark.parametrize(("stop", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGHUP", 129)])
def test_online_answers_an_open_pipe_and_saves_when_stopped(tmp_path, stop, status):
    with running("online", "-", "-o", tmp_path / "m.json", "--save-every", 1e-6) as process:
        assert answer(process, "size,colour,label\n1,red,a\n") == "?"
        assert answer(process, "9,blue,b\n") == "a"
        while not (tmp_path / "m.json").exists() or novikoff.load(tmp_path / "m.json").n_rows_ < 2:
            assert process.poll() is None  # the pipe is silent, and the watchdog ends a wait in vain
            time.sleep(0.01)
        assert answer(process, "8,blue,\n") == "b"
        process.send_signal(signal.Signals[stop])
        assert process.wait() == status
        assert "2 rows, accuracy 0%" in process.stderr.read()
    assert novikoff.load(tmp_path / "m.json").n_rows_ == 2


def test_the_command_is_the_estimator_and_keeps_what_it_learned(cli):
    rows = stream(200)
    frame = pd.DataFrame([row for row, _ in rows]).add_prefix("x").assign(y=[label for _, label in rows])
    frame[:120].to_csv("first.csv", index=False)
    frame[120:].to_csv("second.csv", index=False)
    printed = cli("online", "first.csv", "-o", "m.json").out + cli("online", "second.csv", "--warm-start", "m.json").out
    assert printed.split() == ["?", *map(str, predictions(OnlinePerceptron(), rows)[1:])]
    assert cli("online", "first.csv", "second.csv", "--json").json["accuracy"] == accuracy(rows)
    assert len(cli("predict", "m.json", "second.csv").out.split()) == 80
    assert cli("export", "m.json", "-o", "m.onnx").refuses("online model")
    Path("bad.csv").write_text("x,y\n1,a\n2,b\n1e200,a\n")
    assert cli("online", "bad.csv", "-o", "kept.json").refuses("line 4")
    assert novikoff.load("kept.json").n_rows_ == 2


def test_a_saved_model_reads_later_files_as_it_read_the_first(cli, write):
    rows = [("ab"[n % 2], 100 + n % 2, n) for n in range(40)]
    first = write("y,zip,id\n" + "".join(f"{y},{code},{n}\n" for y, code, n in rows))
    assert cli("online", first, "--label", "y", "--text", "zip", "--ignore", "id", "-o", "m.json").code == 0
    for later in "id,ZIP\n7,100\n8,101\n", "100,7\n101,8\n":
        assert cli("predict", "m.json", write(later, "later.csv")).out.split() == ["a", "b"]
    assert cli("online", first, "--warm-start", "m.json", "--json").json["features"] == 2
    assert cli("predict", "m.json", write("p,q\n1,2\n", "other.csv")).refuses("none of the model's columns")


def test_na_among_codes_is_a_class_wherever_the_batches_end(cli, write):
    path = write("x,region\n" + "1,EU\n2,AS\n3,NA\n" * 5)
    for size in 1, 1000:
        assert cli("online", path, "--batch-bytes", size, "--json").json["rows"] == 15


def test_a_copy_learns_on_its_own():
    predictions(model := OnlinePerceptron(), stream(20))
    twin = copy.copy(model)
    model.learn_one(dict.fromkeys(range(100), 1.0), "new")
    assert (twin.n_features_, twin.n_rows_) == (4, 20)


def test_it_is_a_whole_river_classifier():
    from river import checks, ensemble, evaluate, metrics, preprocessing

    checks.check_estimator(OnlinePerceptron())
    for model in (
        ensemble.BaggingClassifier(OnlinePerceptron(), 3, 0),
        preprocessing.StandardScaler() | OnlinePerceptron(),
    ):
        assert evaluate.progressive_val_score(stream(), model, metrics.ROCAUC(), 300, show_memory=True).get() > 0.85


def test_weights_scale_the_steps():
    rows = stream(2000, noise=0.2)
    model = OnlinePerceptron()
    for row, label in rows:
        model.learn_one(row, label, w=[0.05, 1][label])
    assert np.mean([model.predict_one(row) for row, _ in rows]) > 0.8
    model.learn_one({"new": 1}, "new", w=0)
    assert model.n_rows_ == 2000
    with pytest.raises(ValueError, match="weight"):
        model.learn_one({0: 1}, 0, w=-1)


@pytest.mark.parametrize("classes", [2, 4])
def test_probabilities_agree_with_the_label_and_near_the_true_odds(classes):
    from test_after_training import with_known_odds

    X, y, odds = with_known_odds(6000, classes)
    model = OnlinePerceptron()
    errors = []
    for x, label, true in zip(X.tolist(), y.tolist(), odds, strict=True):
        row = dict(enumerate(x))
        shares = model.predict_proba_one(row)
        assert max(shares, key=shares.get, default=None) == model.predict_one(row)
        errors.append(np.abs([shares.get(c, 0) for c in range(classes)] - true).mean())
        model.learn_one(row, label)
    assert np.mean(errors[3000:]) < 0.07


def test_late_labels_do_not_flatter_the_last_weights():
    """The label comes in runs, so the last weights look good as each label comes, but know nothing of later rows."""
    random = np.random.default_rng(0)
    y = random.integers(2, size=300).repeat(30)
    rows = [({"x": label + random.normal(), "noise": random.normal()}, label) for label in y.tolist()]
    model = OnlinePerceptron()
    right = []
    for number, (row, label) in enumerate(rows):
        right.append(model.predict_one(row) == label)
        if number >= 100:
            model.learn_one(*rows[number - 100])
    assert np.mean(right[1000:]) > 0.64
    assert accuracy(rows) > 0.78


def test_threads_may_share_it():
    rows = stream(1500, width=30)
    predictions(model := OnlinePerceptron(), rows)
    expected = [model.predict_proba_one(row) for row, _ in rows]
    with ThreadPoolExecutor(16) as threads:
        assert list(threads.map(lambda pair: model.predict_proba_one(pair[0]), rows * 3)) == expected * 3
        list(threads.map(lambda pair: model.learn_one(*pair), rows))
    assert model.n_rows_ == 3000


def test_cells_mean_what_they_mean_in_a_table():
    days = pd.date_range("2023-01-13", periods=500)
    for spelled in days, days.date, days.strftime("%Y-%m-%d"), days.strftime("%d/%m/%Y"):
        assert (
            accuracy([({"day": cell}, day.weekday() > 4) for cell, day in zip(spelled, days, strict=True)], 200) > 0.98
        )
    genes = np.random.default_rng(0).choice(["Aa", "AA", "aa"], 300).tolist()
    assert accuracy([({"gene": gene}, gene) for gene in genes], 100) == 1
    rows = stream(200)
    as_text = [({key: f" {value!r}" for key, value in row.items()}, label) for row, label in rows]
    model = OnlinePerceptron()
    assert predictions(model, as_text) == predictions(OnlinePerceptron(), rows)
    assert model.predict_proba_one({0: "NA", 1: "$1,000"}) == model.predict_proba_one({1: 1000})
    with pytest.raises(ValueError, match="not a number"):
        model.learn_one({0: "hot"}, 1)


def test_other_commands_take_its_models(cli, write, examples):
    messages = examples / "messages.csv"
    live = cli("online", messages, "-o", "m.json", "--probabilities", "--copy", "message")
    assert "Repeating the last label" in live.err
    assert live.out.count("\n") == 151
    model = novikoff.load("m.json")
    frame = pd.read_csv(messages)
    records = frame[["message"]].to_dict("records")
    labels = [model.predict_one(record) for record in records]
    assert cli("evaluate", "m.json", messages, "--json").json["accuracy"] == np.mean(frame["topic"] == labels)
    assert cli("predict", "m.json", messages, "--copy", "topic").out.split()[1:] == list(frame["topic"] + "," + labels)
    lines = write("".join(f"{text}\n" for text in frame["message"]), "lines.txt")
    assert cli("predict", "m.json", lines).out.split() == labels
    (parts,) = cli("explain", "m.json", messages, "--rows", 3, "--json").json["rows"]
    assert parts["label"] == labels[2]
    scores = model.model_.decision_function(records[2:3])[0]
    assert parts["score"] == pytest.approx(scores.max())
    assert np.exp(scores.max()) / np.exp(scores).sum() == pytest.approx(model.predict_proba_one(records[2])[labels[2]])


def test_a_save_that_fails_does_not_end_the_stream(cli, write, monkeypatch):
    replace = Path.replace

    def busy(draft, target):
        if threading.current_thread() is not threading.main_thread():
            raise PermissionError(13, "in use")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", busy)
    result = cli("online", write("x,y\n" + "1,a\n2,b\n" * 20_000), "-o", "m.json", "--save-every", 0.01)
    assert "will try again" in result.err
    assert novikoff.load("m.json").n_rows_ == 40_000


def test_one_wild_value_or_a_stray_first_word_does_no_lasting_harm():
    rows = [({"t": value}, value > 50) for value in np.random.default_rng(0).uniform(0, 100, 1500).tolist()]
    assert accuracy([*rows[:600], ({"t": 1e9}, True), *rows[600:]], 900) > 0.95
    assert accuracy([({"t": "unknown"}, True), *rows], 900) > 0.95


def test_a_saved_model_keeps_its_word_for_a_gap(cli, write):
    path = write("x,y\n" + "1,a\n9,b\n" * 10 + "unknown,a\n")
    assert cli("online", path, "--missing", "unknown", "-o", "m.json").code == 0
    assert len(cli("predict", "m.json", path).out.split()) == 21
