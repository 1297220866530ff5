"""The default gives the textbook's answer when it is in reach, and each number describes the run that it names."""

import re
import threading

import numpy as np
import pandas as pd
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from reference import THREE_POINTS, XOR, blobs

import novikoff
from novikoff import AveragedPerceptron, DualPerceptron, Perceptron, PocketPerceptron, VotedPerceptron, datasets, plot
from novikoff.player.film import Film
from novikoff.player.story import Story


def test_course_data_is_run_to_the_end():
    random = np.random.default_rng(0)
    sets = [datasets.random_target(1000, random_state=265), ([[55], [58], [59], [60], [62], [70]], [0, 0, 0, 1, 1, 1])]
    for X in random.uniform(0, 100, (40, 20, 2)):
        scores = X @ random.normal(size=2)
        sets.append((X, scores > np.median(scores)))
    for X, y in sets:
        assert Perceptron().fit(X, y).converged_


def test_sonar_is_run_to_the_end(public):
    rows = novikoff.read(public / "sonar.csv")
    assert Perceptron().fit(rows.X, rows.y).n_updates_ == 2_729_231


def test_a_gap_too_thin_to_count_through_ends_the_run():
    model = Perceptron(max_iter=None).fit([[1e17], [1e17 + 1000]], [0, 1])
    assert "Subtract any large constant" in model.message_


def test_a_fallback_comes_first_and_names_its_runs(cli, write):
    out = cli("train", write("1000000,a\n1000001,b\n"), "--bound", "--trace", "--verbose").out
    assert re.search(r"(?m)^The textbook's rule did not converge, so you get the averaged", out)
    assert re.search(r"(?m)^bound .*for the textbook's run", out)
    assert "The textbook's run" in out
    assert "The passes of the averaged run" in out
    assert all("averaged run" in ax.get_title() for ax in plot.history(Perceptron(trace=True).fit(*XOR)).axes)


def test_rounding_is_noted_without_a_trace(cli, write):
    nand = write("0,0,1\n0,1,1\n1,0,1\n1,1,-1\n")
    assert "--exact" in cli("train", nand, "--eta", 0.1).out
    assert "--exact" not in cli("train", nand).out


def test_a_verdict_rests_on_complete_rows(cli, write):
    frame = pd.DataFrame({"dose": [1, 2, None, None, 8, 9]})
    y = [0, 0, 0, 1, 1, 1]
    proof = novikoff.separability(frame, y)
    assert proof.separable
    assert proof.verify(frame, y)
    path = write(frame.assign(ill=y).to_csv(index=False))
    assert "complete rows" in cli("separable", path).out
    assert "filled in" in cli("train", path).err
    assert len(plot.separability(proof, frame, y).artists["gaps"].get_xdata()) == 2
    with pytest.raises(ValueError, match="Every row of the class 1"):
        novikoff.separability(frame, [0, 0, 1, 1, 0, 0])


def test_each_copy_of_a_separating_column_is_named():
    X = pd.DataFrame({"a": [0, 0, 0, 0, 1, 1], "noise": [1, 1, 2, 2, 1, 2]}).assign(b=lambda frame: 3 * frame.a)
    assert novikoff.separability(X, [0, 1, 0, 1, 1, 1]).certain_columns == ["a", "b"]


def test_twins_across_folds_are_counted(cli, write):
    rows = "".join(f"{n * 7 % 31}.5,{n * n % 17},{n % 3 == 0}\n" for n in range(30))
    assert "copies of training rows" in cli("train", write(rows * 3), "--folds", 5).err
    assert "copies of training rows" not in cli("train", write(rows), "--folds", 5).err


def test_a_limit_on_a_table_with_words_only_limits(examples):
    table = pd.read_csv(examples / "messages.csv")
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    assert Perceptron(max_iter=3).fit(X, y).algorithm_ == "averaged"
    assert Perceptron(max_iter=None).fit(X, y).algorithm_ == "classic"


@pytest.mark.parametrize("kind", [Perceptron, AveragedPerceptron, VotedPerceptron, PocketPerceptron, DualPerceptron])
def test_early_stopping_returns_the_best_model_that_it_saw(kind):
    from novikoff.linear.samples import samples_from
    from novikoff.training.sources.memory import InMemory

    X, y = blobs(400, 5, noise=0.2)
    model = kind(early_stopping=True, validation_fraction=0.3, random_state=1, trace=kind is Perceptron).fit(X, y)
    source = InMemory(*samples_from(X, y))
    source.hold_out(0.3, 1)
    held_out = source.held_out.X, model.classes_[source.held_out.labels]
    (line,) = plot.history(model, X, y, held_out=held_out).artists.values()
    assert len(line.get_xdata()) == model.n_iter_
    assert 1 - model.score(*held_out) == pytest.approx(line.get_ydata().min())


def test_held_out_errors_are_those_of_runs_that_stop_after_each_pass():
    X, y = blobs(200, 4, noise=0.2)
    makers = {"plain": Perceptron, "average": AveragedPerceptron, "pocket": PocketPerceptron}
    models = {name: make(max_iter=5, trace=True).fit(X[:120], y[:120]) for name, make in makers.items()}
    lines = plot.history(models, held_out=(X[120:], y[120:])).artists
    for name, make in makers.items():
        scores = [make(max_iter=passes).fit(X[:120], y[:120]).score(X[120:], y[120:]) for passes in range(1, 6)]
        assert_allclose(lines[name].get_ydata(), 1 - np.array(scores))


def numbers_in(words):
    return np.array(re.findall(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e[-+]?\d+)?", words), float)


OPTIONS = [{}, {"margin": 1.5}, {"fit_intercept": False}, {"zero": "positive"}, {"class_weight": "balanced"}]
OPTIONS += [{"eta0": 0.3, "shuffle": True}, {"standardize": True}]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("kind", [Perceptron, AveragedPerceptron, VotedPerceptron, PocketPerceptron, DualPerceptron])
def test_the_numbers_on_each_slide_are_the_traces_or_the_models(kind, options):
    X, y = blobs(9, 2, noise=0.3)
    model = kind(trace=True, max_updates=12, **options).fit(X, y)
    trace = model.trace_
    start, *slides, end = Film(Story(model.training_)).as_json()["slides"]
    assert ("b ←" in start["lines"][0]) == options.get("fit_intercept", True)
    assert numbers_in(start["lines"][0])[0] == pytest.approx(trace.rule.margin, rel=1e-4)
    assert len(slides) == len(trace)
    for update, slide in enumerate(slides):
        alpha = trace.alpha[update] if kind is DualPerceptron else []
        assert_array_equal(numbers_in(slide["heading"]), [update + 1, len(trace), trace.row[update] + 1])
        assert_allclose(numbers_in(slide["result"]), [*alpha, *trace.coef[update], trace.intercept[update]], 1e-4, 1e-6)
        assert slide["errors"] == trace.errors[update]
        score = X[trace.row[update]] @ trace.coef[update - 1] + trace.intercept[update - 1] if update else 0
        assert numbers_in(slide["lines"][1])[-1] == pytest.approx(score, rel=1e-4, abs=1e-4)
    errors = int((model.predict(X) != y).sum())
    assert f"makes {errors or 'no'} error" in end["lines"][1]
    assert end["isAnother"] == (kind not in (Perceptron, DualPerceptron))
    if kind is not VotedPerceptron:
        assert_allclose(numbers_in(end["result"])[-3:], reference.plane_of(model)[0], 1e-5, 1e-6)


def test_the_dual_form_has_the_books_arithmetic():
    film = Film(Story(DualPerceptron(trace=True).fit(*THREE_POINTS).training_)).as_json()
    assert film["gram"] == [["18", "21", "6"], ["21", "25", "7"], ["6", "7", "2"]]
    assert film["slides"][3]["lines"][1] == "Σαᵢyᵢ(xᵢ·xⱼ) + b = 1 × 1 × 6 + 1 × (-1) × 2 + 0 = 4"
    assert film["slides"][-1]["result"].startswith("α = (2, 0, 5)")


def test_a_long_latex_table_can_break_across_pages(examples):
    rows = novikoff.read(examples / "eight_points.txt")
    parts = Perceptron(trace=True).fit(rows.X, rows.y).trace_.to_latex().split("\n\n")
    lengths = [part.count(r"\\") - 1 for part in parts]
    assert sum(lengths) == 186
    assert max(lengths) < 40


def test_the_last_slide_counts_the_errors_of_the_models_own_decision():
    random = np.random.default_rng(0)
    X = random.normal(size=(60, 2))
    y = X[:, 0] + random.normal(size=60) > 0
    model = AveragedPerceptron(trace=True, threshold=0.9).fit(X, y)
    assert f"The model makes {(model.predict(X) != y).sum()} errors in 60 rows." in Story(model.training_).end().lines


def test_one_job_starts_no_thread_for_text(monkeypatch):
    texts = [f"word{n} and some more words, {n % 2}" * 20 for n in range(400)]
    monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("a thread was started"))
    model = AveragedPerceptron(n_jobs=1).fit(texts, np.arange(400) % 2)
    assert model.score(texts, np.arange(400) % 2) > 0.9
