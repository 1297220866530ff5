"""Where the page puts the rows, and what it draws for a model among them."""

from typing import Any

import numpy as np

from novikoff.base.arrays import Floats, Matrix, dense
from novikoff.model.scorers.base import leads_of

Json = dict[str, Any]
_GRID = 44  # points a side, on which a curved boundary is traced
_FINENESS = 400  # steps a side, in which its corners are given


def rounded(values: Any) -> Any:
    """The values as lists, rounded to five digits, as more would not show."""
    if np.ndim(values):
        return [rounded(value) for value in values]
    number = float(f"{values:.5g}")
    return int(number) if number.is_integer() and abs(number) < 1e9 else number


def roomy_box(points: Floats) -> Floats:
    """Each axis's limits, with room for the first boundaries. Similar axes get one scale, so right angles show."""
    low = points.min(axis=0)
    high = points.max(axis=0)
    spans = np.where(high > low, high - low, np.maximum(np.abs(high) * 1e-3, 1.0))
    room = 0.9 if len(points) <= 10 else 0.65
    if spans.max() < 3 * spans.min():
        spans[:] = spans.max()
    middle = (low + high) / 2
    return np.column_stack([middle - room * spans, middle + room * spans])


class Space:
    """One to three features, drawn as they are. Places count from the box's middle, and its sides are at ±1."""

    def __init__(self, X: Matrix, names: list[str], box: Floats | None = None) -> None:
        self._width = X.shape[1]
        self._points = np.pad(dense(X), ((0, 0), (0, self._width == 1)))
        self._names = names
        self.box = roomy_box(self._points) if box is None else box
        self._middle = self.box.mean(axis=1)
        self._reach = np.ptp(self.box, axis=1) / 2

    def describe(self) -> Json:
        points = [self.place(point) for point in self._points]
        kind = "solid" if self._width == 3 else "flat"
        return {"kind": kind, "axes": self._names, "box": self.box.tolist(), "points": points}

    def place(self, point: Floats) -> list[float]:
        return np.round((point - self._middle) / self._reach, 4).tolist()

    def planes(self, table: Floats) -> list[list[float]]:
        """The planes in the view's coordinates, with the same scores and the bias last."""
        weights = np.pad(table[:, :-1], ((0, 0), (0, self._width == 1)))
        return rounded(np.column_stack([weights * self._reach, table[:, -1] + weights @ self._middle]))

    @property
    def grid(self) -> Floats:
        """The grid of points to score. It reaches past the box, so that no outline runs along a side."""
        across, up = np.meshgrid(*[np.linspace(-1.05, 1.05, _GRID)] * 2)
        return (np.column_stack([across.ravel(), up.ravel()]) * self._reach + self._middle)[:, : self._width]

    def regions(self, scores: Floats) -> list[str]:
        """Given the grid's scores, an SVG path for each class's region, in steps of 1 / 200 of a place."""
        import contourpy

        side = np.linspace(-1.05, 1.05, _GRID) * _FINENESS / 2
        paths = [""] if scores.shape[1] == 1 else []
        for number in range(len(paths), max(scores.shape[1], 2)):
            leads = leads_of(scores, np.full(len(scores), number))[0].reshape(_GRID, _GRID)
            tracer: Any = contourpy.contour_generator(side, side, leads, fill_type="OuterOffset")
            pieces, offsets = tracer.filled(0, np.inf)
            rings = (ring for piece, ends in zip(pieces, offsets, strict=True) for ring in np.split(piece, ends[1:-1]))
            paths.append("".join(map(_path, rings)))
        return paths


def _path(ring: Floats) -> str:
    corners = np.round(ring).astype(int)
    moves = np.diff(corners, axis=0)
    changes_heading = (np.sign(moves[1:]) != np.sign(moves[:-1])).any(axis=1)
    is_slanted = moves[1:].all(axis=1)
    turns = np.flatnonzero(np.append(True, changes_heading | is_slanted))  # moves along one side become one
    moves = np.add.reduceat(moves, turns)
    return f"M{corners[0, 0]} {corners[0, 1]}l{' '.join(map(str, moves.ravel()))}z".replace(" -", "-")


def places_by_score(scores: Floats, size: float) -> str:
    """One character for each score: P is 0, and ±`size` is 42 characters away. Only a true 0 gets P."""
    steps = np.sign(scores) * np.ceil(np.abs(scores) / (size or 1.0) * 42)
    return (ord("P") + steps).astype(np.uint8).tobytes().decode()
