"""Rows placed on axes, and boundaries drawn among them."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Polygon
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from novikoff.base.arrays import Matrix
from novikoff.base.errors import InputError
from novikoff.linear.products import row_keys
from novikoff.model.scorers.base import Scorer, leads_of
from novikoff.model.scorers.linear import Linear
from novikoff.plot.geometry import cut, split_at
from novikoff.plot.placing import Placing, is_plane
from novikoff.plot.style import GREY, caption, colour, ink, marker, new_axes

_MOST_LEGEND_CLASSES = 14
_COMPARED = (None, "-"), ("#D55E00", "--"), ("#009E73", "-."), ("#CC79A7", ":"), ("#56B4E9", "-"), ("#8C7F00", "--")


class Scene(Placing):
    def __init__(
        self,
        ax: Any,
        X: Matrix,
        labels: np.ndarray,
        classes: np.ndarray,
        names: list[str] | None,
        scorer: Scorer | None,
        always: Any = (),
    ) -> None:
        super().__init__(X, labels, len(classes), scorer, always, may_be_solid=ax is None or ax.name == "3d")
        self.classes = classes
        self.ax = new_axes(ax, self.is_solid)
        self.artists: dict[str, Any] = {}
        self.legend: dict[str, Any] = {}
        self.model_name = ""
        self._compared = 0

        self.size = float(np.clip(45 / len(self.rows) ** 0.37, 1.5, 9)) * rcParams["lines.markersize"] / 6
        names = self.directions or [caption(name) for name in names or ("x₁", "x₂", "x₃")]
        if self.width == 1:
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
        """Set the axes' limits and labels, except those that the user has set."""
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

    def _polygon(self, corners: np.ndarray, fill: str, alpha: float) -> Any:
        corners = split_at(corners.reshape(-1, 2), self.box)
        return self.ax.add_patch(Polygon(corners, facecolor=fill, alpha=alpha, linewidth=0, zorder=0))

    def draw_boundary(
        self, scorer: Scorer, name: str = "boundary", label: str = "boundary", faint: bool = False
    ) -> None:
        """Draw the scorer's decision boundary. A faint boundary is dashed and shades nothing."""
        style = {"color": GREY, "linestyle": "--"} if faint else {"color": ink(), "linestyle": "-"}
        self._draw_boundary(scorer, name, label, faint, style)

    def compare_with(self, scorer: Scorer, label: str) -> None:
        """Add a model's boundary in a style of its own, and remove what was true of the first model alone."""
        if self.is_projection:
            raise InputError(
                "Models can share axes only if the rows are drawn as they are: up to 2 features, or 3 in 3D."
            )
        if self.is_solid and not is_plane(scorer):
            raise InputError("Only planes can share axes in 3D.")
        if "boundary" in self.artists and not self._compared:
            self._keep_only_the_boundary()
            self._compared = 1
        colour, dashes = _COMPARED[self._compared % len(_COMPARED)]
        name = f"boundary {self._compared + 1}" if self._compared else "boundary"
        if label in self.legend:
            label += f" ({self._compared + 1})"
        self._draw_boundary(scorer, name, label, True, {"color": colour or ink(), "linestyle": dashes})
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
        """Draw w as an arrow that stands on the boundary. Its direction is true, but not its length."""
        if (found := self.arrow_of(linear)) is None:
            return
        foot, arrow = found
        if self.is_solid:
            self.add("w", [self.ax.quiver(*foot, *arrow, color=ink()), self.ax.text(*(foot + 1.2 * arrow), "w")])
            return
        line = {"arrowstyle": "<|-", "color": ink(), "shrinkB": 0}
        self.add("w", self.ax.annotate("w", foot, foot + 1.2 * arrow, ha="center", va="center", arrowprops=line))

    def _draw_boundary(self, scorer: Scorer, name: str, label: str, faint: bool, style: dict[str, Any]) -> None:
        style = {**style, "linewidth": 1.1 * rcParams["lines.linewidth"], "zorder": 2}
        if isinstance(scorer, Linear) and is_plane(scorer):
            self._draw_plane(*self.in_view(scorer), name, label, faint, style)
        elif self.is_projection:
            self.add(name, self.ax.axvline(0, **style), label)
        else:
            self._draw_regions(scorer, name, label, faint, style)

    def _draw_plane(
        self, weights: np.ndarray, bias: float, name: str, label: str, faint: bool, style: dict[str, Any]
    ) -> None:
        corners = cut(weights, bias, self.box)
        if len(corners) < len(self.box):
            label += " (out of view)" if weights.any() else " (none: w = 0)"
        if not self.is_solid:
            self.add(name, self.ax.plot(*self.line_of(weights, bias).T, scalex=False, scaley=False, **style)[0], label)
            if not faint and (weights.any() or bias):
                sides = (cut(sign * weights, sign * bias, self.beyond, positive_side=True) for sign in (-1, 1))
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

    def look_along(self, scorer: Scorer) -> None:
        if self.is_solid and isinstance(scorer, Linear):
            self.ax.view_init(*self.eye_along(scorer, self.ax.get_box_aspect()))
            self.ax.set_box_aspect(None, zoom=0.9)

    def draw_band(self, linear: Linear, level: float, label: str) -> None:
        """Shade where |w·x + b| is at most `level`."""
        if (corners := self.band_of(linear, level)) is not None:
            self.add("margin", self._polygon(corners, GREY, 0.18), label)

    def _draw_regions(self, scorer: Scorer, name: str, label: str, faint: bool, style: dict[str, Any]) -> None:
        side = int(np.clip(np.sqrt(1e8 / max(scorer.cost, 1) / len(self.classes)), 50, 300))
        x, y = np.meshgrid(*(np.linspace(low, high, side) for low, high in self.box))
        scores = scorer.scores(np.column_stack([x.ravel(), y.ravel()][: self.width]))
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
        self.widen_for(planes, has_one_scale=self.ax.get_aspect() == 1)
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
