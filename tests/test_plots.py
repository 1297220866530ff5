import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from jupyter_client.manager import run_kernel
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from reference import LINE, THREE_POINTS, XOR, blobs
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import novikoff
from novikoff import AveragedPerceptron, DualPerceptron, Perceptron, PocketPerceptron, VotedPerceptron, plot
from novikoff.plot.fonts import families_for


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def with_plane(*plane):
    X, y = blobs(40, len(plane) - 1)
    return (Perceptron().fit(X, y, coef_init=plane[:-1], intercept_init=plane[-1], order=np.zeros(0, int)), X, y)


@pytest.mark.parametrize(
    "plane",
    [
        (2, 1),
        (1, 2, 0.5),
        (0, 4, -1),
        (3, 0, 1),
        (1e-300, 1, 0),
        (1, 2, 3, 0.5),
        (0, 9, -3, -4),
        (1, 1, 0, 0),
        (0, 0, 2, 1),
    ],
)
def test_the_drawn_boundary_lies_on_the_plane(plane):
    model, X, y = with_plane(*plane)
    drawing = plot.boundary(model, X, y)
    drawn, width = drawing.artists["boundary"], X.shape[1]
    corners = drawn.corners if width == 3 else drawn.get_xydata()
    assert len(np.unique(corners, axis=0)) >= max(2, width)
    assert_allclose(corners[:, :width] @ plane[:-1] + plane[-1], 0, atol=1e-11)
    low, high = drawing.ax.get_xlim()
    assert X[:, 0].min() - 1 < low < X[:, 0].min() < X[:, 0].max() < high < X[:, 0].max() + 1
    assert len(drawing.artists["errors"].get_xdata()) == (model.predict(X) != y).sum()


@pytest.mark.parametrize("width", [1, 2, 3, 5])
def test_zero_weights_draw_no_boundary_and_say_so(width, tmp_path):
    drawing = plot.boundary(*with_plane(*[0] * width, 1))
    drawing.save(tmp_path / "zero.png")
    assert "boundary (none: w = 0)" in [label.get_text() for label in drawing.ax.get_legend().get_texts()]


def test_many_features_are_seen_edge_on():
    model, X, y = with_plane(1, 2, 2, 4, 3)
    drawing = plot.boundary(model, sparse.csr_array(X), y, ax=(ax := pyplot.subplots()[1]))
    assert drawing.ax is ax
    assert_allclose(drawing.artists["points"][1].get_xdata(), model.decision_function(X[y == 1]) / 5)
    assert_allclose(drawing.artists["boundary"].get_xdata(), 0, atol=1e-11)
    assert "signed distance" in ax.get_xlabel()


def test_the_margin_band_touches_the_nearest_row():
    drawing = plot.boundary(Perceptron().fit(*THREE_POINTS), *THREE_POINTS, held_out=[1])
    assert_allclose(np.abs(drawing.artists["margin"].get_xy().sum(axis=1) - 3), 1)
    assert_array_equal(drawing.artists["held out"].get_xydata(), [[4, 3]])


@pytest.mark.parametrize(
    "model", [AveragedPerceptron(), VotedPerceptron(), DualPerceptron(kernel="rbf", average=True)], ids=repr
)
@pytest.mark.parametrize(("width", "classes"), [(1, 3), (2, 3), (3, 3), (4, 2)])
def test_regions(model, width, classes, tmp_path):
    X, y = blobs(60, width, classes=classes)
    drawing = plot.boundary(model.fit(X, y), X, y)
    drawing.save(tmp_path / "regions.pdf")
    assert len({line.get_marker() for line in drawing.artists["points"]}) == classes
    if isinstance(model, DualPerceptron):
        assert len(drawing.artists["support"].get_xdata()) == len(model.support_)
    if width == 2 and isinstance(model, AveragedPerceptron):
        scores = np.sort(model.decision_function(drawing.artists["boundary"][0].allsegs[0][0]))
        assert_allclose(scores[:, -1], scores[:, -2], atol=0.02 * scores.max())


def test_a_million_rows_are_thinned_and_say_so():
    X, y = blobs(10**6, 2)
    drawing = plot.boundary(Perceptron(max_iter=1).fit(X, y), X, y)
    assert "of 1,000,000 rows" in drawing.ax.get_legend().get_title().get_text()


def test_history():
    model = Perceptron(trace=True).fit(*THREE_POINTS)
    lines = {name: list(line.get_ydata()) for name, line in plot.history(model).artists.items()}
    assert lines["updates"] == [2, 1, 1, 2, 1, 0]
    assert lines["errors"] == [1, 1, 2, 1, 0, 0]
    assert lines["loss"] == [0, 7, 4, 1, 4, 5, 2, 0]
    assert (lines["made"][-1], round(lines["bound"][0])) == (7, 117)
    assert "pocket_errors" in plot.history(PocketPerceptron().fit(*XOR), ax=pyplot.subplots()[1]).artists
    with pytest.raises(ValueError, match="zero start"):
        plot.history(Perceptron().fit(*LINE, coef_init=[-99]), *LINE, kind="bound")


def test_proofs():
    drawn = plot.separability(novikoff.separability(*THREE_POINTS), *THREE_POINTS).artists
    assert_allclose(drawn["boundary"].get_xydata().sum(axis=1), 4)
    assert len(drawn["hulls"]) == 2
    proof = novikoff.separability(*XOR)
    assert_allclose(plot.separability(proof, *XOR).artists["meeting"].get_xydata(), [[0.5, 0.5]])
    assert proof._repr_html_().count("<table") == 2


@pytest.mark.parametrize(
    ("width", "classes", "noise"), [(1, 2, 0), (3, 2, 0), (3, 2, 0.3), (2, 3, 0), (6, 3, 0.3), (6, 2, 0)]
)
def test_every_picture_from_the_command_line(cli, write, width, classes, noise):
    np.savetxt("rows.txt", np.column_stack(blobs(40, width, noise, classes, gap=0.1)))
    pictures = ["--plot", "a.svg", "--history", "b.pdf", "--animate", "c.gif"]
    assert cli("train", "rows.txt", "--max-updates", 3, "-o", "m.json", *pictures).code == 0
    assert cli("separable", "rows.txt", "--plot", "d.png").code == cli("plot", "m.json", "rows.txt").code == 0
    assert cli("plot", "m.json", "rows.txt", "--history", "-o", "e.png").code == 0
    assert all(Path(name).stat().st_size > 3000 for name in ("a.svg", "b.pdf", "c.gif", "d.png", "e.png", "m.png"))
    assert cli("plot", "m.json", "rows.txt").refuses("exists already")
    assert cli("plot", "m.json", "rows.txt", "--show").refuses("no display")


def test_labels_show_as_typed(tmp_path):
    y = ["$a_1$", "$a_1$", "_<b>$\\bad$", "_<b>$\\bad$"]
    drawing = plot.boundary(Perceptron().fit(LINE[0], y), LINE[0], y, feature_names=["$x$"])
    with pyplot.rc_context({"svg.fonttype": "none"}):
        drawing.save(tmp_path / "labels.svg")
    content = (tmp_path / "labels.svg").read_text("utf-8")
    assert all(f">{label}</text>" in content for label in ("$a_1$", "class $a_1$", "_&lt;b&gt;$\\bad$", "$x$"))


def test_a_long_trace_is_thinned(tmp_path):
    animation = plot.animate(Perceptron(trace=True).fit(*LINE), tmp_path / "line.gif", frames=8)
    assert (animation.updates[0], animation.updates[-1], Image.open(tmp_path / "line.gif").n_frames) == (0, 24, 10)
    assert "8 of 25 updates" in animation.notice
    assert "Update 13 of 25" in animation.to_html()


def test_frames_as_slides(tmp_path):
    plot.animate(AveragedPerceptron(trace=True, max_updates=3).fit(*XOR), tmp_path / "slides.pdf")
    assert b"/Count 5" in (tmp_path / "slides.pdf").read_bytes()  # the start, three updates, and the average


def test_w_stands_on_the_boundary_and_points_along_the_weights():
    arrow = plot.boundary(([1, 2], -6), *THREE_POINTS).artists["w"]
    direction = np.subtract(arrow.xyann, arrow.xy)
    assert_allclose(np.dot(arrow.xy, [1, 2]), 6)
    assert_allclose(direction / direction[0], [1, 2])
    assert direction[0] > 0


def test_several_models_of_any_make_share_an_axis():
    X, y = blobs(60, 2)
    frame = pd.DataFrame(X, columns=["a", "b"])
    logistic = LogisticRegression().fit(frame, y)
    others = make_pipeline(StandardScaler(), SVC()).fit(frame, y), KNeighborsClassifier().fit(frame, y)
    ax = plot.boundary(Perceptron().fit(frame, y), frame, y).ax
    drawing = plot.boundary({"logistic": logistic, "svm": others[0], "knn": others[1]}, frame, y, ax)
    labels = [label.get_text() for label in ax.get_legend().get_texts()]
    assert labels == ["class 0", "class 1", "Averaged perceptron", "logistic", "svm", "knn"]
    line = drawing.artists["boundary 2"].get_xydata()
    assert_allclose(line @ logistic.coef_[0] + logistic.intercept_, 0, atol=1e-9)
    curve = pd.DataFrame(drawing.artists["boundary 3"][0].allsegs[0][0], columns=["a", "b"])
    assert_allclose(others[0].decision_function(curve), 0, atol=0.02)


@pytest.mark.parametrize("when", ["before", "after"])
def test_the_users_limits_and_style_hold(when):
    with pyplot.style.context(["dark_background", {"font.size": 24}]):
        figure, ax = pyplot.subplots()
        if when == "before":
            ax.set(xlim=(-20, 20), ylim=(-20, 20))
        line = plot.boundary(Perceptron().fit(*THREE_POINTS), *THREE_POINTS, ax).artists["boundary"]
        if when == "after":
            ax.set(xlim=(-20, 20), ylim=(-20, 20))
        figure.canvas.draw()
    assert ax.get_xlim() == (-20, 20)
    assert line.get_xdata().min() < -17 < 20 < line.get_xdata().max()
    assert line.get_color() == "white"
    assert ax.get_legend().get_texts()[0].get_fontsize() > 18
    assert ax.get_legend().get_window_extent().x1 <= figure.bbox.x1


def test_labels_get_a_font_that_has_them_or_a_warning(tmp_path):
    has_a_font = len(families_for({"是"}, ["DejaVu Sans"])) > 1
    y = ["否", "否", "是", "是"]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        plot.boundary(Perceptron().fit(LINE[0], y), LINE[0], y).save(tmp_path / "labels.png")
    assert any("Glyph" in str(warning.message) for warning in caught) != has_a_font


def test_a_pass_that_was_cut_short_is_marked_and_errors_have_their_own_scale():
    model = Perceptron(max_updates=10).fit(*LINE)
    drawn = plot.history(model, kind="passes").artists
    assert list(drawn["partial"].get_xdata()) == [model.n_iter_]
    assert len(drawn["updates"].get_xdata()) == model.n_iter_ - 1
    assert drawn["errors"].axes is not drawn["updates"].axes


def test_the_pockets_history_has_the_errors_of_each_update():
    X, y = blobs(50, 2, noise=0.2)
    model = PocketPerceptron(trace=True, max_updates=30).fit(X, y)
    drawn = plot.history(model).artists
    planes = zip(model.trace_.coef, model.trace_.intercept, strict=True)
    assert list(drawn["errors per update"].get_ydata()) == [((X @ w + b > 0) != y).sum() for w, b in planes]
    assert drawn["pocket per update"].get_ydata()[-1] == (model.predict(X) != y).sum()


def test_figures_and_the_player_show_in_a_real_kernel(monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    cells = [
        "from novikoff import *; from novikoff import datasets, plot; X, y = datasets.three_points()",
        "model = Perceptron(trace=True).fit(X, y); plot.boundary(model, X, y);",
        "from matplotlib import pyplot; pyplot.plot([1, 2]);",
        "plot.animate(model)",
    ]
    shown = []
    with run_kernel() as kernel:
        for cell in cells:
            messages = []
            kernel.execute_interactive(cell, output_hook=messages.append)
            shown.append({kind for message in messages for kind in message["content"].get("data", ())} - {"text/plain"})
    assert shown == [set(), {"image/png"}, {"image/png"}, {"text/html"}]


def test_rows_of_the_second_class_alone_keep_their_class():
    X = np.arange(10.0).reshape(5, 2) ** 2
    drawing = plot.separability(novikoff.separability(X, ["b"] * 5, classes=["a", "b"]), X, ["b"] * 5)
    assert [len(points.get_xdata()) for points in drawing.artists["points"]] == [0, 5]
