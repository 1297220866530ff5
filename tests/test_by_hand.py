"""The page, the command and a calculation by hand all agree."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from reference import THREE_POINTS

from novikoff import AveragedPerceptron, DualPerceptron, Perceptron, PocketPerceptron, datasets, plot
from novikoff.player import playground, shelf
from novikoff.player.film import Film
from novikoff.player.story import Story

X = THREE_POINTS[0]


def by_hand(start, eta):
    """The textbook's rule on the book's three points, in fractions."""
    plane = [Fraction(number) for number in start]
    updates = 0
    while True:
        before = updates
        for x, y in (((3, 3, 1), 1), ((4, 3, 1), 1), ((1, 1, 1), -1)):
            if y * sum(w * value for w, value in zip(plane, x, strict=True)) <= 0:
                plane = [w + eta * y * value for w, value in zip(plane, x, strict=True)]
                updates += 1
        if updates == before:
            return updates, [float(w) for w in plane]


def slides_of(model):
    return Film(Story(model.training_)).as_json()["slides"]


@pytest.mark.parametrize("kind", [Perceptron, DualPerceptron])
def test_each_run_is_the_hands_or_tells_the_hands_result(kind):
    told = 0
    for start in itertools.product([0, 1, -1], repeat=3) if kind is Perceptron else [(0, 0, 0)]:
        given = {"coef_init": start[:2], "intercept_init": start[2]} if kind is Perceptron else {}
        model = kind(eta0=0.1, trace=True).fit(X, [1, 1, -1], **given)
        updates, plane = by_hand(start, Fraction(1, 10))
        agrees = model.n_updates_ == updates and np.allclose([*model.coef_[0], *model.intercept_], plane)
        result = f"{updates} updates and ends with w = ({plane[0]:g}, {plane[1]:g}), b = {plane[2]:g}"
        for view in (model.message_, repr(model.trace_), " ".join(slides_of(model)[-1]["lines"])):
            assert "By hand" not in view if agrees else result in view
        told += not agrees
    assert told or kind is DualPerceptron


def test_the_command_tells_the_hands_result(cli, examples):
    assert (
        "By hand, the rule makes 11" in cli("train", examples / "three_points.txt", "--init", "0,1,0", "--eta", 0.1).out
    )


@pytest.mark.parametrize(
    ("plus", "minus", "options"),
    [("正", "负", []), ("+", "-", []), ("+ve", "-ve", []), ("a", "b", ["--positive", "a"])],
)
@pytest.mark.parametrize("more", [[], ["--algorithm", "dual"], ["--init", "1,0,-2"], ["--zero", "positive"]])
def test_the_positive_class_is_y_plus_1_in_all_that_is_shown(cli, write, plus, minus, options, more):
    book = cli("train", write("3,3,1\n4,3,1\n1,1,-1\n"), "--trace", *more).out.partition("algorithm")[0]
    path = write(f"3,3,{plus}\n4,3,{plus}\n1,1,{minus}\n")
    assert cli("train", path, "--trace", *options, *more).out.partition("algorithm")[0] == book


@pytest.mark.parametrize("kind", [Perceptron, DualPerceptron])
def test_slides_and_pictures_have_the_books_signs_and_coef_has_scikit_learns(kind):
    book, named = (kind(trace=True, random_state=0).fit(X, y) for y in ([1, 1, -1], ["正", "正", "负"]))
    assert named.coef_.tolist() == (-book.coef_).tolist()
    for ours, theirs in zip(slides_of(named)[1:], slides_of(book)[1:], strict=True):
        assert [ours[key] for key in ("lines", "result", "w")] == [theirs[key] for key in ("lines", "result", "w")]
    titles = [plot.boundary(model, X, model.predict(X)).ax.get_title() for model in (book, named)]
    assert titles[0] == titles[1]


@pytest.mark.parametrize("seed", range(5))
def test_no_update_follows_a_slide_with_no_mistake(seed):
    points = np.random.default_rng(seed).integers(-2, 3, (8, 3))
    *run, last, _ = slides_of(Perceptron(trace=True).fit(points, points @ [2, -1, 1] > 0.5))
    assert all(slide["errors"] for slide in run)
    assert last["errors"] == 0


def test_a_slide_accounts_for_every_weight_that_changes():
    for width, expected in ((8, "weight of x₈"), (14, "4 more weights change")):
        model = Perceptron(trace=True).fit([np.arange(1, width + 1), -np.ones(width)], [1, 0])
        assert expected in " ".join(slides_of(model)[1]["lines"])


def test_each_slide_of_a_pocket_says_what_it_holds():
    points = datasets.random_target(30, noise=0.2)
    model = PocketPerceptron(max_updates=40, trace=True, random_state=0).fit(points.X, points.y)
    sentences = [slide["lines"][-1] for slide in slides_of(model)[1:41]]
    assert all("pocket" in sentence for sentence in sentences)
    assert f"({round(30 * (1 - model.score(points.X, points.y)))} error" in sentences[-1]


def test_an_averaged_run_can_be_checked_from_its_slides():
    model = AveragedPerceptron(trace=True, shuffle=False).fit([[0, 1], [4, 3]], [-1, 1])
    start, first, second = (" ".join(slide["lines"]) for slide in slides_of(model)[:3])
    assert "m = (2, 2) and v = (4, 1)" in start
    assert "(-0.5, -1) for w and 4 for b. Add 1 × (-1) × that." in first
    assert "over 1 visit has w = (0.5, 1), b = -4" in first
    assert "over 2 visits" in second


def test_the_words_name_the_rule_that_runs():
    averaged = AveragedPerceptron(trace=True).fit(*THREE_POINTS)
    assert "standardised columns" in Story(averaged.training_).algorithm
    assert slides_of(averaged)[-1]["heading"].endswith(": the average")
    assert (
        "if it is 0 and y = -1" in slides_of(Perceptron(zero="positive", trace=True).fit(*THREE_POINTS))[0]["lines"][0]
    )
    assert "3 rows at once" in slides_of(Perceptron(pick="all", trace=True).fit(*THREE_POINTS))[1]["heading"]


def test_dual_slides_have_the_books_alphas():
    slides = slides_of(DualPerceptron(trace=True).fit(*THREE_POINTS))[1:4]
    assert [slide["lines"][-1] for slide in slides] == ["α₁ ← 0 + 1", "α₃ ← 0 + 1", "α₃ ← 1 + 1"]
    assert [slide["alpha"] for slide in slides] == ["1", "1", "2"]


def test_a_pocket_takes_only_better_weights():
    start, *run, _ = slides_of(PocketPerceptron(trace=True, random_state=0).fit(*THREE_POINTS))
    assert "a score of 0 predicts class -1" in start["lines"][-1]
    assert sum("go in the pocket" in slide["lines"][-1] for slide in run) == 2  # from 2 errors to 1, and to 0


def test_no_slide_has_an_empty_line():
    model = AveragedPerceptron(trace=True).fit(np.eye(3), [0, 1, 2])
    assert all(all(slide["lines"]) for slide in slides_of(model))


def test_shaded_sides_have_corners_where_the_boundary_leaves_the_view():
    ax = plot.boundary(([-1, 2], -2), X, [1, 1, -1]).ax
    left = ax.get_xlim()[0]
    sides = [patch.get_xy() for patch in ax.patches if patch.get_alpha() == 0.1]
    assert [np.isclose(side, [left, 1 + left / 2]).all(axis=1).any() for side in sides] == [True, True]


def test_the_playground_ends_with_the_commands_model(cli, write):
    points = [[5200, 6100, 1], [6100, 5500, 1], [7300, 6800, 1], [4100, 3900, 0], [3000, 5200, 0], [5000, 3100, 0]]
    request = {"points": points, "classes": ["9", "10"], "axes": ["a", "b"], "title": "", "box": [[0, 9000]] * 2}
    end = playground.film_for(request | {"eta": 1, "kernel": "linear", "algorithm": "classic"})["slides"][-1]
    answer = cli("train", write("".join(f"{a},{b},{9 + y}\n" for a, b, y in points))).out
    assert end["result"] in answer
    assert "slow here" in end["lines"][-1]


def test_the_shelf_never_overwrites_a_version_that_the_page_has_not_seen(tmp_path):
    assert shelf.keep(tmp_path, "set", "first", "first") == "first"
    assert not list(tmp_path.iterdir())
    assert shelf.keep(tmp_path, "set", "first", "second") == "second"
    assert shelf.keep(tmp_path, "set", "first", "other") == "second"
    assert shelf.keep(tmp_path, "set", "second", "third") == "third"


@pytest.mark.parametrize(("repeats", "eta", "is_told"), [(12, 0.1, True), (13, 0.1, False), (1, 0.5, False)])
def test_only_a_small_exercise_with_rough_decimals_is_worked_again(repeats, eta, is_told):
    points, y = datasets.gate("and")
    model = Perceptron(eta0=eta).fit(np.tile(points, (repeats, 1)), np.tile(y, repeats))
    assert ("By hand" in model.message_) == is_told
