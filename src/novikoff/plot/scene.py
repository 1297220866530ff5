"""Rows placed on axes, and boundaries drawn among them."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Polygon
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from novikoff.base.arrays import Matrix, dense, lots
from novikoff.base.errors import InputError
from novikoff.linear.predictors import Linear, Predictor, leads_of
from novikoff.linear.products import row_keys
from novikoff.plot.geometry import box_around, cut, unit
from novikoff.plot.projection import project
from novikoff.plot.style import GREY, caption, colour, ink, marker, new_axes

MOST_POINTS = 20_000
_MOST_LEGEND_CLASSES = 14
_COMPARED = (None, "-"), ("#D55E00", "--"), ("#009E73", "-."), ("#CC79A7", ":"), ("#56B4E9", "-"), ("#8C7F00", "--")


def is_plane(predictor: Predictor | None) -> bool:
    return predictor is None or (isinstance(predictor, Linear) and len(predictor.bias) == 1)


def _rows_to_draw(labels: np.ndarray, classes: int) -> np.ndarray:
    """An even sample, in which a rare class still shows."""
    sizes = np.maximum(np.bincount(labels, minlength=classes), 1)
    shares = np.maximum(MOST_POINTS / len(labels), MOST_POINTS / 20 / classes / sizes)
    return np.flatnonzero(lots(np.arange(len(labels))) < shares[labels])


class Scene:
    """Up to three features are drawn as they are. More are seen edge-on to the boundary."""

    def __init__(
        self,
        ax: Any,
        X: Matrix,
        labels: np.ndarray,
        classes: np.ndarray,
        names: list[str] | None,
        predictor: Predictor | None,
        always: Any = (),
    ) -> None:
        """`always` holds rows to draw even if there are too many to draw them all."""
        self.classes = classes
        self.total, self.width = X.shape
        is_flat = ax is not None and ax.name != "3d"
        self.is_solid = self.width == 3 and is_plane(predictor) and not is_flat
        self.is_projection = self.width > 2 and not self.is_solid
        self.ax = new_axes(ax, self.is_solid)
        self.artists: dict[str, Any] = {}
        self.legend: dict[str, Any] = {}
        self.model_name = ""
        self._compared = 0

        self.rows = np.union1d(_rows_to_draw(labels, len(classes)), always).astype(np.intp)
        self.X = X[self.rows]
        self.labels = labels[self.rows]
        self.size = float(np.clip(45 / len(self.rows) ** 0.37, 1.5, 9)) * rcParams["lines.markersize"] / 6
        names = [caption(name) for name in names or ("x₁", "x₂", "x₃")]
        if self.is_projection:
            self.points, names = project(self.X, self.labels, predictor)
            self.box = box_around(np.vstack([self.points, [0, self.points[0, 1]]]))
        else:
            self.points = dense(self.X)
            self.box = box_around(np.array([np.ravel(dense(end(axis=0))) for end in (X.min, X.max)]))
        if self.width == 1:  # a line for each class, so that rows in one place can be told apart
            self.points = np.column_stack([self.points, self.labels])
            self.box = np.vstack([self.box, [-0.7, len(classes) - 0.3]])
            names = [names[0], "class"]
            self.ax.set_yticks(range(len(classes)), [caption(name, 16) for name in classes])
        self._set_up_axes(names, is_the_users=ax is not None)
        self._draw_points()
        self.ax._novikoff_scene = self

    @staticmethod
    def on(ax: Any, X: Matrix, labels: np.ndarray) -> "Scene | None":
        """The scene that these axes still show, if it is of the same rows."""
        scene = getattr(ax, "_novikoff_scene", None)
        if scene is None or scene.artists["points"][0] not in ax.lines or (scene.total, scene.width) != X.shape:
            return None
        is_same = np.array_equal(row_keys(scene.X), row_keys(X[scene.rows]))
        return scene if is_same and np.array_equal(scene.labels, labels[scene.rows]) else None

    def _set_up_axes(self, names: list[str], is_the_users: bool) -> None:
        """Limits and names that the user has set are kept."""
        ax = self.ax
        has_limits = False
        for axis, limits, name in zip("xyz", self.box, names, strict=False):
            if getattr(ax, f"get_autoscale{axis}_on")():
                ax.set(**{f"{axis}lim": limits})
            else:
                limits[:] = sorted(getattr(ax, f"get_{axis}lim")())
                has_limits = True
            if not getattr(ax, f"get_{axis}label")():
                ax.set(**{f"{axis}label": name})
        spans = np.ptp(self.box, axis=1)
        if self.width == 2 and spans.max() < 1.8 * spans.min() and not has_limits:
            ax.set_aspect("equal")
        self._is_the_users = is_the_users
        self._own_title = ""

    @property
    def _beyond(self) -> np.ndarray:
        """Flat shapes reach far past the view, so that they still fill it if its limits are changed."""
        middle = self.box.mean(axis=1, keepdims=True)
        return middle + (self.box - middle) * 200

    def _draw_points(self) -> None:
        self.artists["points"] = []
        for number, name in enumerate(self.classes):
            (line,) = self.ax.plot(
                *self.points[self.labels == number].T,
                linestyle="",
                marker=marker(number),
                markersize=self.size,
                color=colour(number),
                markeredgecolor=self.ax.get_facecolor(),
                markeredgewidth=0.5 * (self.size > 4),
                alpha=1 if self.size > 4 else 0.6,
                rasterized=len(self.rows) > 2000,
                zorder=3,
            )
            self.artists["points"].append(line)
            if number < _MOST_LEGEND_CLASSES:
                self.legend[f"class {caption(name, 24)}"] = line

    def add(self, name: str, artist: Any, label: str = "") -> None:
        self.artists[name] = artist
        if label:
            self.legend[label] = artist

    def mark(
        self, name: str, chosen: np.ndarray, label: str, shape: str, colour: str | None = None, grow: float = 1.8
    ) -> None:
        if not chosen.any():
            return
        sizes = {"markersize": grow * self.size, "markeredgewidth": min(1.4, self.size / 6 * grow / 1.8)}
        style = {"linestyle": "", "marker": shape, "color": colour or ink(), "fillstyle": "none", "zorder": 4}
        (marks,) = self.ax.plot(*self.points[chosen].T, **style, **sizes)
        self.add(name, marks, label)

    def _in_view(self, linear: Linear) -> tuple[np.ndarray, float]:
        weights = linear.weights[0]
        if self.is_projection:
            return np.array([unit(weights) @ weights, 0.0]), 0.0 if weights.any() else linear.bias[0]
        return np.append(weights, 0.0) if self.width == 1 else weights, linear.bias[0]

    def _polygon(self, corners: np.ndarray, fill: str, alpha: float) -> Any:
        return self.ax.add_patch(Polygon(corners.reshape(-1, 2), facecolor=fill, alpha=alpha, linewidth=0, zorder=0))

    def draw_boundary(
        self, predictor: Predictor, name: str = "boundary", label: str = "boundary", faint: bool = False
    ) -> None:
        """A faint boundary is dashed and shades nothing."""
        style = {"color": GREY, "linestyle": "--"} if faint else {"color": ink(), "linestyle": "-"}
        self._draw_boundary(predictor, name, label, faint, style)

    def compare_with(self, predictor: Predictor, label: str) -> None:
        """Add a model's boundary in a style of its own, and remove what was true of the first model alone."""
        if self.is_projection:
            raise InputError(
                "Models can share axes only if the rows are drawn as they are: up to 2 features, or 3 in 3D."
            )
        if self.is_solid and not is_plane(predictor):
            raise InputError("Only planes can share axes in 3D.")
        if "boundary" in self.artists and not self._compared:
            self._keep_only_the_boundary()
            self._compared = 1
        colour, dashes = _COMPARED[self._compared % len(_COMPARED)]
        name = f"boundary {self._compared + 1}" if self._compared else "boundary"
        if label in self.legend:
            label += f" ({self._compared + 1})"
        self._draw_boundary(predictor, name, label, True, {"color": colour or ink(), "linestyle": dashes})
        self._compared += 1

    def _keep_only_the_boundary(self) -> None:
        for name in ("regions", "margin", "errors", "support", "w"):
            parts = self.artists.pop(name, [])
            for part in parts if isinstance(parts, list) else [parts]:
                part.remove()
        key = self.artists.get("boundary key", self.artists["boundary"])
        self.legend = {label: part for label, part in self.legend.items() if part.axes and part is not key}
        self.legend[self.model_name] = key

    def draw_weights(self, linear: Linear) -> None:
        """w as an arrow that stands on the boundary. Its direction is true, but not its length."""
        weights, bias = self._in_view(linear)
        corners = cut(weights, bias, self.box)
        if self.is_projection or len(corners) < len(self.box):
            return
        foot = corners.mean(axis=0)
        spans = np.ptp(self.box, axis=1)
        arrow = unit(unit(weights) / spans) * spans * 0.14
        if self.is_solid:
            self.add("w", [self.ax.quiver(*foot, *arrow, color=ink()), self.ax.text(*(foot + 1.2 * arrow), "w")])
            return
        line = {"arrowstyle": "<|-", "color": ink(), "shrinkB": 0}
        self.add("w", self.ax.annotate("w", foot, foot + 1.2 * arrow, ha="center", va="center", arrowprops=line))

    def _draw_boundary(self, predictor: Predictor, name: str, label: str, faint: bool, style: dict[str, Any]) -> None:
        style = {**style, "linewidth": 1.1 * rcParams["lines.linewidth"], "zorder": 2}
        if isinstance(predictor, Linear) and is_plane(predictor):
            self._draw_plane(*self._in_view(predictor), name, label, faint, style)
        elif self.is_projection:
            self.add(name, self.ax.axvline(0, **style), label)
        else:
            self._draw_regions(predictor, name, label, faint, style)

    def _draw_plane(
        self, weights: np.ndarray, bias: float, name: str, label: str, faint: bool, style: dict[str, Any]
    ) -> None:
        corners = cut(weights, bias, self.box)
        if len(corners) < len(self.box):
            label += " (out of view)" if weights.any() else " (none: w = 0)"
        if not self.is_solid:
            self.add(name, self._line(weights, bias, corners, style), label)
            if not faint and (weights.any() or bias):
                sides = (cut(sign * weights, sign * bias, self._beyond, positive_side=True) for sign in (-1, 1))
                self.add("regions", [self._polygon(side, colour(number), 0.1) for number, side in enumerate(sides)])
            return
        plane = Poly3DCollection(
            [corners] * (len(corners) > 2),
            facecolor=(0.4, 0.4, 0.4, 0 if faint else 0.2),
            edgecolor=style["color"],
            linestyle=style["linestyle"],
        )
        self.ax.add_collection3d(plane, autolim=False)
        plane.corners = corners
        self.add(name, plane, label)

    def _line(self, weights: np.ndarray, bias: float, in_view: np.ndarray, style: dict[str, Any]) -> Any:
        ends = cut(weights, bias, self._beyond)
        if len(ends) < 2:
            return self.ax.plot([], [], **style)[0]
        corners = np.vstack([ends[:1], in_view, ends[-1:]])
        along = (corners - corners[0]) @ (corners[-1] - corners[0])
        return self.ax.plot(*corners[along.argsort()].T, scalex=False, scaley=False, **style)[0]

    def look_along(self, predictor: Predictor) -> None:
        """Turn a 3D view until the plane is nearly edge-on, so that it hides few rows."""
        if self.is_solid and isinstance(predictor, Linear):
            normal = unit(predictor.weights[0] * np.ptp(self.box, axis=1) / self.ax.get_box_aspect())
            elevations, azimuths = (np.radians(grid.ravel()) for grid in np.mgrid[8:36:4, -170:180:5])
            eyes = (np.cos(elevations) * np.cos(azimuths), np.cos(elevations) * np.sin(azimuths), np.sin(elevations))
            awkward = (
                np.abs(np.abs(normal @ eyes) - 0.1)
                + 0.15 * np.abs(np.cos(2 * azimuths))
                + 0.1 * np.abs(elevations - 0.35)
            )
            self.ax.view_init(*np.degrees([elevations[awkward.argmin()], azimuths[awkward.argmin()]]))
            self.ax.set_box_aspect(None, zoom=0.9)

    def draw_band(self, linear: Linear, level: float, label: str) -> None:
        """Shade where |w·x + b| is at most `level`."""
        weights, bias = self._in_view(linear)
        if self.is_solid or not weights.any():
            return
        low, high = (cut(weights, bias + shift, self._beyond) for shift in (level, -level))
        if len(low) == len(high) == 2:
            aligned = (low[1] - low[0]) @ (high[1] - high[0]) > 0
            self.add("margin", self._polygon(np.vstack([low, high[::-1] if aligned else high]), GREY, 0.18), label)

    def _draw_regions(self, predictor: Predictor, name: str, label: str, faint: bool, style: dict[str, Any]) -> None:
        side = int(np.clip(np.sqrt(1e8 / max(predictor.terms, 1) / len(self.classes)), 50, 300))
        x, y = np.meshgrid(*(np.linspace(low, high, side) for low, high in self.box))
        scores = predictor.scores(np.column_stack([x.ravel(), y.ravel()][: self.width]))
        scores = np.hstack([0 * scores, scores]) if scores.shape[1] == 1 else scores
        winners = scores.argmax(axis=1)
        lines = []
        present = np.unique(winners)
        for number in present[1:]:
            lead = leads_of(scores, np.full(len(scores), number))[0].reshape(side, side)
            lines.append(
                self.ax.contour(
                    x, y, lead, [0], colors=style["color"], linestyles=style["linestyle"], linewidths=1.2, zorder=2
                )
            )
        self.add(name, lines)
        self.add(f"{name} key", self.ax.plot([], [], **style)[0], label)
        if not faint:
            shades = to_rgba_array([colour(number) for number in range(scores.shape[1])], 0.14)[winners].reshape(
                side, side, 4
            )
            image = self.ax.imshow(
                shades, extent=self.box.ravel(), origin="lower", aspect=self.ax.get_aspect(), zorder=0
            )
            self.add("regions", image)

    def make_room_for(self, planes: list[Linear]) -> None:
        """Widen the view to take in these planes, by up to half its size on each side."""
        centre = self.box.mean(axis=1)
        spans = np.ptp(self.box, axis=1)
        reached = [self.points]
        for weights, bias in map(self._in_view, planes):
            if weights.any():
                towards = unit(weights) * (1 if self.ax.get_aspect() == 1 else spans**2)
                nearest = centre - towards * (weights @ centre + bias) / (weights @ towards)
                reached.append(nearest.clip(centre - spans, centre + spans))
        wider = box_around(np.vstack(reached))
        self.box = np.column_stack([np.minimum(self.box, wider)[:, 0], np.maximum(self.box, wider)[:, 1]])
        self.ax.set(**{f"{axis}lim": limits for axis, limits in zip("xyz", self.box, strict=False)})

    def finish(self, title: str, below: bool = False) -> None:
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.08 if self.is_solid else 1.01, 1)}
        if self._is_the_users:  # their figure has left no room beside the axes
            place = {"loc": "best" if len(self.rows) < 2000 and not self.is_solid else "upper right"}
        if below:
            place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 4.5, "ncols": 3}
        thinned = f"{len(self.rows):,} of {self.total:,} rows" if len(self.rows) < self.total else None
        legend = self.ax.legend(
            self.legend.values(),
            self.legend,
            title=thinned,
            frameon="bbox_to_anchor" not in place,
            fontsize="small",
            **place,
        )
        for handle in legend.legend_handles:
            if hasattr(handle, "set_markersize"):
                handle.set(markersize=8, markeredgewidth=1, alpha=1)
        if self.ax.get_title() in ("", self._own_title):
            self.ax.set_title(title, fontsize="medium")
            self._own_title = title
