"""Rows placed on axes, and boundaries drawn among them."""

from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Polygon
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from novikoff.arrays import Matrix, dense, lots
from novikoff.plot.geometry import box_around, cut, main_direction, unit
from novikoff.plot.style import GREY, INK, caption, colour, marker, new_axes
from novikoff.predictors import Linear, Predictor, leads_of

MOST_POINTS = 20_000
_MOST_LEGEND_CLASSES = 14


def is_plane(predictor: Predictor | None) -> bool:
    return predictor is None or (isinstance(predictor, Linear) and len(predictor.bias) == 1)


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
        flat = ax is not None and ax.name != "3d"
        self.is_solid = self.width == 3 and is_plane(predictor) and not flat
        self.is_projection = self.width > 2 and not self.is_solid
        self.ax = new_axes(ax, self.is_solid)
        self.artists: dict[str, Any] = {}
        self.legend: dict[str, Any] = {}

        sizes = np.bincount(labels, minlength=len(classes))
        shares = np.maximum(MOST_POINTS / self.total, MOST_POINTS / 20 / len(classes) / np.maximum(sizes, 1))
        self.rows = np.union1d(np.flatnonzero(lots(np.arange(self.total)) < shares[labels]), always).astype(np.intp)
        self.X, self.labels = X[self.rows], labels[self.rows]
        names = [caption(name) for name in names or ("x₁", "x₂", "x₃")]
        if self.is_projection:
            self.points, names = self._project(predictor)
            self.box = box_around(np.vstack([self.points, [0, self.points[0, 1]]]))
        else:
            self.points, self.box = (
                dense(self.X),
                box_around(np.array([np.ravel(dense(end(axis=0))) for end in (X.min, X.max)])),
            )
        if self.width == 1:  # a line for each class, so that rows in one place can be told apart
            self.points = np.column_stack([self.points, self.labels])
            self.box, names = np.vstack([self.box, [-0.7, len(classes) - 0.3]]), [names[0], "class"]
            self.ax.set_yticks(range(len(classes)), [caption(name, 16) for name in classes])
        for axis, limits, name in zip("xyz", self.box, names, strict=False):
            self.ax.set(**{f"{axis}lim": limits, f"{axis}label": name})
        spans = np.ptp(self.box, axis=1)
        if self.width == 2 and spans.max() < 1.8 * spans.min():
            self.ax.set_aspect("equal")
        self.size = float(np.clip(45 / len(self.rows) ** 0.37, 1.5, 9))
        self._draw_points()

    def _project(self, predictor: Predictor | None) -> tuple[np.ndarray, list[str]]:
        X = self.X
        if predictor is None:
            normal = main_direction(X)
            across, name = X @ normal - (X @ normal).mean(), "main direction of the rows"
        elif isinstance(predictor, Linear) and is_plane(predictor):
            normal, name = unit(predictor.weights[0]), "signed distance from the boundary"
            across = predictor.scores(X)[:, 0] / (normal @ predictor.weights[0] or 1.0)
        else:
            scores, normal = predictor.scores(X), None
            across, name = scores[:, 0], "score; the boundary is at 0"
            if scores.shape[1] > 1:
                across, rivals = leads_of(scores, np.minimum(self.labels, scores.shape[1] - 1))
                name = "lead of the row's own class; errors lie left of 0"
            if isinstance(predictor, Linear):
                pairs, inverse = np.unique(np.column_stack([self.labels, rivals]), axis=0, return_inverse=True)
                weights = predictor.weights
                lengths = np.array(
                    [np.linalg.norm(weights.take(a, 0, mode="clip") - weights[b]) or 1.0 for a, b in pairs]
                )
                across, name = (
                    across / lengths[inverse.ravel()],
                    "signed distance into the row's own class; errors lie left of 0",
                )
        along = X @ main_direction(X, normal)
        other = f"main {'' if normal is None else 'remaining '}direction of the {self.width:,} features"
        return np.column_stack([across, along - along.mean()]), [name, other]

    def _draw_points(self) -> None:
        self.artists["points"] = []
        for number, name in enumerate(self.classes):
            (line,) = self.ax.plot(
                *self.points[self.labels == number].T,
                linestyle="",
                marker=marker(number),
                markersize=self.size,
                color=colour(number),
                markeredgecolor="white",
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

    def mark(self, name: str, chosen: np.ndarray, label: str, shape: str, ink: str = INK, grow: float = 1.8) -> None:
        if chosen.any():
            style = {
                "marker": shape,
                "markersize": grow * self.size,
                "markeredgewidth": min(1.4, self.size / 6 * grow / 1.8),
            }
            points = self.points[chosen].T
            self.add(
                name, self.ax.plot(*points, linestyle="", color=ink, fillstyle="none", zorder=4, **style)[0], label
            )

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
        style = {"color": GREY if faint else INK, "linestyle": "--" if faint else "-", "linewidth": 1.6, "zorder": 2}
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
            self.add(name, self.ax.plot(*corners.T, **style)[0], label)
            if not faint and (weights.any() or bias):
                sides = (cut(sign * weights, sign * bias, self.box, positive_side=True) for sign in (-1, 1))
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
        reach = (self.box - self.box.mean(axis=1, keepdims=True)) * 50 + self.box.mean(axis=1, keepdims=True)
        low, high = (cut(weights, bias + shift, reach) for shift in (level, -level))
        if len(low) == len(high) == 2:
            aligned = (low[1] - low[0]) @ (high[1] - high[0]) > 0
            self.add("margin", self._polygon(np.vstack([low, high[::-1] if aligned else high]), GREY, 0.18), label)

    def _draw_regions(self, predictor: Predictor, name: str, label: str, faint: bool, style: dict[str, Any]) -> None:
        side = int(np.clip(np.sqrt(1e8 / max(predictor.terms, 1) / len(self.classes)), 50, 300))
        x, y = np.meshgrid(*(np.linspace(low, high, side) for low, high in self.box))
        scores = predictor.scores(np.column_stack([x.ravel(), y.ravel()][: self.width]))
        scores = np.hstack([0 * scores, scores]) if scores.shape[1] == 1 else scores
        winners, lines = scores.argmax(axis=1), []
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
        centre, spans, reached = self.box.mean(axis=1), np.ptp(self.box, axis=1), [self.points]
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
        if below:
            place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 4.5, "ncols": 3}
        thinned = f"{len(self.rows):,} of {self.total:,} rows" if len(self.rows) < self.total else None
        legend = self.ax.legend(self.legend.values(), self.legend, title=thinned, frameon=False, fontsize=9, **place)
        for handle in legend.legend_handles:
            if hasattr(handle, "set_markersize"):
                handle.set(markersize=8, markeredgewidth=1, alpha=1)
        self.ax.set_title(title, fontsize=11)
