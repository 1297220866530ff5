"""Where a picture puts its rows and planes. Nothing here draws."""

from typing import Any

import numpy as np

from novikoff.base.arrays import Floats, Integers, Matrix, dense, even_fractions
from novikoff.model.scorers.base import Scorer
from novikoff.model.scorers.linear import Linear
from novikoff.plot.geometry import box_around, cut, unit
from novikoff.plot.projection import project

MOST_DRAWN = 20_000


def is_plane(scorer: Scorer | None) -> bool:
    return scorer is None or (isinstance(scorer, Linear) and len(scorer.bias) == 1)


class Placing:
    """The rows' positions in a plot. Up to three features are drawn as they are; more, edge-on to the boundary."""

    def __init__(
        self, X: Matrix, labels: Integers, classes: int, scorer: Scorer | None, always: Any, may_be_solid: bool
    ) -> None:
        """`always` holds rows to draw even if there are too many to draw them all."""
        self.total, self.width = X.shape
        self.is_solid = self.width == 3 and is_plane(scorer) and may_be_solid
        self.is_projection = self.width > 2 and not self.is_solid
        self.rows = np.union1d(_rows_to_draw(labels, classes), always).astype(np.intp)
        self.X = X[self.rows]
        self.labels = labels[self.rows]
        self.directions: list[str] = []  # the names of a projection's axes
        if self.is_projection:
            self.points, self.directions = project(self.X, self.labels, scorer)
            self.box = box_around(np.vstack([self.points, [0, self.points[0, 1]]]))
        else:
            self.points = dense(self.X)
            self.box = box_around(np.array([np.ravel(dense(end(axis=0))) for end in (X.min, X.max)]))
        if self.width == 1:  # a line for each class, so that rows in one place can be told apart
            self.points = np.column_stack([self.points, self.labels])
            self.box = np.vstack([self.box, [-0.7, classes - 0.3]])

    @property
    def beyond(self) -> Floats:
        """A box far larger than the view, so that flat shapes still fill the view if its limits are changed."""
        middle = self.box.mean(axis=1, keepdims=True)
        return middle + (self.box - middle) * 200

    def in_view(self, linear: Linear) -> tuple[Floats, float]:
        weights = linear.weights[0]
        if self.is_projection:
            return np.array([unit(weights) @ weights, 0.0]), 0.0 if weights.any() else linear.bias[0]
        return np.append(weights, 0.0) if self.width == 1 else weights, linear.bias[0]

    def arrow_of(self, linear: Linear) -> tuple[Floats, Floats] | None:
        """The foot of w on the boundary, and an arrow in its direction."""
        weights, bias = self.in_view(linear)
        corners = cut(weights, bias, self.box)
        if self.is_projection or len(corners) < len(self.box):
            return None
        spans = np.ptp(self.box, axis=1)
        return corners.mean(axis=0), unit(unit(weights) / spans) * spans * 0.14

    def line_of(self, weights: Floats, bias: float) -> Floats:
        """The points of a boundary line, in order: its far ends, and where it meets the box."""
        ends = cut(weights, bias, self.beyond)
        if len(ends) < 2:
            return np.zeros((0, 2))
        corners = np.vstack([ends[:1], cut(weights, bias, self.box), ends[-1:]])
        along = (corners - corners[0]) @ (corners[-1] - corners[0])
        return corners[along.argsort()]

    def band_of(self, linear: Linear, level: float) -> Floats | None:
        """The corners of the band where |w·x + b| is at most `level`."""
        weights, bias = self.in_view(linear)
        if self.is_solid or not weights.any():
            return None
        low, high = (cut(weights, bias + shift, self.beyond) for shift in (level, -level))
        if not len(low) == len(high) == 2:
            return None
        aligned = (low[1] - low[0]) @ (high[1] - high[0]) > 0
        return np.vstack([low, high[::-1] if aligned else high])

    def eye_along(self, linear: Linear, box_aspect: Floats) -> Floats:
        """The elevation and azimuth from which the plane is nearly edge-on, so that it hides few rows."""
        normal = unit(linear.weights[0] * np.ptp(self.box, axis=1) / box_aspect)
        elevations, azimuths = (np.radians(grid.ravel()) for grid in np.mgrid[8:36:4, -170:180:5])
        eyes = np.cos(elevations) * np.cos(azimuths), np.cos(elevations) * np.sin(azimuths), np.sin(elevations)
        awkward = np.abs(np.abs(normal @ eyes) - 0.1)
        awkward += 0.15 * np.abs(np.cos(2 * azimuths))
        awkward += 0.1 * np.abs(elevations - 0.35)
        return np.degrees([elevations[awkward.argmin()], azimuths[awkward.argmin()]])

    def widen_for(self, planes: list[Linear], has_one_scale: bool) -> None:
        """Widen the box to show these planes, by up to half its size on each side."""
        centre = self.box.mean(axis=1)
        spans = np.ptp(self.box, axis=1)
        reached = [self.points]
        for weights, bias in map(self.in_view, planes):
            if weights.any():
                towards = unit(weights) * (1 if has_one_scale else spans**2)
                nearest = centre - towards * (weights @ centre + bias) / (weights @ towards)
                reached.append(nearest.clip(centre - spans, centre + spans))
        wider = box_around(np.vstack(reached))
        self.box = np.column_stack([np.minimum(self.box, wider)[:, 0], np.maximum(self.box, wider)[:, 1]])


def _rows_to_draw(labels: Integers, classes: int) -> Integers:
    """An even sample, in which a rare class still shows."""
    sizes = np.maximum(np.bincount(labels, minlength=classes), 1)
    shares = np.maximum(MOST_DRAWN / len(labels), MOST_DRAWN / 20 / classes / sizes)
    return np.flatnonzero(even_fractions(np.arange(len(labels))) < shares[labels])
