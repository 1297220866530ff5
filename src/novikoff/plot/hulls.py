"""A proof as a picture: the classes' hulls with the widest separator, or with the rows that conflict."""

from typing import Any

import numpy as np
from matplotlib.patches import Polygon

from novikoff.base import text
from novikoff.base.errors import InputError
from novikoff.linear.samples import samples_from
from novikoff.model.scorers.linear import Linear
from novikoff.plot.geometry import hull, unit
from novikoff.plot.placing import is_plane
from novikoff.plot.scene import Scene
from novikoff.plot.style import ALERT, Drawing, colour, ink, plain_text, wrapped
from novikoff.proofs import Separability
from novikoff.proofs.wording import conflict_sentence

_MOST_NUMBERED = 12
_BACKING = {"boxstyle": "round,pad=0.1", "alpha": 0.85, "linewidth": 0}


def separability(
    proof: Separability, X: Any, y: Any, ax: Any = None, *, feature_names: list[str] | None = None
) -> Drawing:
    """Draw what `novikoff.separability(X, y)` found. Rows are numbered from 1."""
    samples, classes = samples_from(X if proof.follow_up is None else proof.follow_up.columns.encode(X), y)
    number_of = {name: number for number, name in enumerate(proof.classes.tolist())}
    if not number_of.keys() >= set(classes.tolist()):
        raise InputError(f"y has labels that are not among the proof's classes, {text.listing(proof.classes)}.")
    numbers = np.array([number_of[name] for name in classes.tolist()])
    separator = Linear(*proof.separator) if proof.separable else None
    conflict = proof.conflict.rows if proof.separable is False else np.zeros(0, np.intp)
    with plain_text([*proof.classes, *(feature_names or ())]):
        scene = Scene(ax, samples.X, numbers[samples.labels], proof.classes, feature_names, separator, conflict)
        has_gaps = np.isin(scene.rows, [] if proof.rows_with_gaps is None else proof.rows_with_gaps)
        if not scene.is_solid:
            scene.add("hulls", [_draw_hull(scene, number, ~has_gaps) for number in numbers.tolist()])
        scene.mark("gaps", has_gaps, "left out: a number is missing", "x")
        if separator is not None:
            scene.draw_boundary(separator, label="widest separator" if proof.optimal else "separator")
            scene.look_along(separator)
            if is_plane(separator):
                scene.draw_band(separator, 1.0, "margin")
            title = f"Separable, with margin {text.number(proof.margin or 0, 4)}"
        elif proof.separable is False:
            _draw_conflict(scene, proof)
            title = wrapped(f"Not separable: {conflict_sentence(proof)}", 60)
        else:
            title = wrapped(f"Undecided: {proof.reason}", 60)
        scene.finish(title)
    return Drawing([scene.ax], scene.artists)


def _draw_hull(scene: Scene, number: int, is_judged: np.ndarray) -> Any:
    corners = hull(scene.points[(scene.labels == number) & is_judged])
    return scene.ax.add_patch(Polygon(corners, facecolor=(colour(number), 0.18), edgecolor=colour(number), zorder=1))


def _draw_conflict(scene: Scene, proof: Separability) -> None:
    places = scene.rows.searchsorted(proof.conflict.rows)
    scene.mark(
        "conflict", np.isin(scene.rows, proof.conflict.rows), "conflicting row", "o", ALERT, max(2.2, 11 / scene.size)
    )
    if len(places) <= _MOST_NUMBERED and not scene.is_solid:
        points = scene.points[places] / np.ptp(scene.box, axis=1)
        for row, point, place in zip(proof.conflict.rows, scene.points[places], points, strict=True):
            away = place - points[np.linalg.norm(points - place, axis=1) < 0.1].mean(axis=0)  # from its neighbours
            offset = unit(away) * (22, 16) if away.any() else (16, 10)
            style = {"textcoords": "offset points", "ha": "center", "va": "center", "color": ALERT, "zorder": 5}
            scene.ax.annotate(
                str(row + 1), point, xytext=offset, bbox={**_BACKING, "facecolor": scene.ax.get_facecolor()}, **style
            )
    first = scene.labels[places] == scene.labels[places[0]]
    if len(np.unique(scene.labels[places])) == 2 and proof.fit_intercept:
        meeting = proof.conflict.weights[first] @ scene.points[places[first]]
        (star,) = scene.ax.plot(*meeting[:, None], linestyle="", marker="*", markersize=13, color=ink(), zorder=5)
        scene.add("meeting", star, "in both hulls")
