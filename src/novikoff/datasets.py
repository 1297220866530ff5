"""Ready-made points for lectures and exercises. Labels are -1 and +1."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from novikoff.base.errors import InputError

_GATES = {
    "and": (-1, -1, -1, 1),
    "or": (-1, 1, 1, 1),
    "nand": (1, 1, 1, -1),
    "nor": (1, -1, -1, -1),
    "xor": (-1, 1, 1, -1),
    "xnor": (1, -1, -1, 1),
}
_MOST_DRAWS = 1000


@dataclass(frozen=True)
class Points:
    """A data set that unpacks as `X, y`. `w` and `b` are the plane that made the labels, if one did."""

    X: np.ndarray
    y: np.ndarray
    w: np.ndarray | None = None
    b: float | None = None

    @property
    def plane(self) -> tuple[Any, Any]:
        """The pair (w, b), which `plot.boundary` takes."""
        return self.w, self.b

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter((self.X, self.y))


def three_points() -> Points:
    """Examples 2.1 and 2.2 of Li Hang, *Statistical Learning Methods*."""
    return Points(np.array([[3.0, 3.0], [4.0, 3.0], [1.0, 1.0]]), np.array([1, 1, -1]))


def gate(name: str) -> Points:
    """The truth table of "and", "or", "nand", "nor", "xor" or "xnor"."""
    if name.lower() not in _GATES:
        raise InputError(f"There is no gate called {name!r}; choose one of {', '.join(_GATES)}.")
    return Points(np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]), np.array(_GATES[name.lower()]))


def random_target(rows: int, features: int = 2, margin: float = 0, noise: float = 0, random_state: Any = 0) -> Points:
    """Uniform points in [-1, 1], labelled by a plane through as many random points as there are features.

    No point is within `margin` of the plane, and `w` has length 1. A share `noise` of the labels is then flipped.
    A few rows may all fall on one side: give `fit` the argument `classes=[-1, 1]`.
    """
    if rows < 1 or features < 1 or not margin >= 0 or not 0 <= noise <= 1:
        raise InputError("rows and features must be at least 1, margin at least 0, and noise from 0 to 1.")
    random = np.random.default_rng(random_state)
    anchors = random.uniform(-1, 1, (features, features))
    w = np.linalg.solve(anchors, np.ones(features))
    w *= random.choice([-1, 1]) / np.linalg.norm(w)
    b = -float(anchors[0] @ w)

    X = np.zeros((0, features))
    for _ in range(_MOST_DRAWS):
        drawn = random.uniform(-1, 1, (rows, features))
        X = np.vstack([X, drawn[np.abs(drawn @ w + b) > margin]])[:rows]
        if len(X) == rows:
            y = np.where(X @ w + b > 0, 1, -1)
            y[random.permutation(rows)[: round(noise * rows)]] *= -1
            return Points(X, y, w, b)
    raise InputError(f"A margin of {margin} leaves almost no room for points in [-1, 1].")


def semicircles(
    rows: int = 2000, radius: float = 10, thickness: float = 5, separation: float = 5, random_state: Any = 0
) -> Points:
    """Two half rings, as in Problem 3.1 of Abu-Mostafa, Magdon-Ismail and Lin, *Learning from Data*.

    A line separates them if `separation` is above 0.
    """
    if rows < 2 or not radius >= 0 or not thickness > 0:
        raise InputError("rows must be at least 2, radius at least 0, and thickness above 0.")
    random = np.random.default_rng(random_state)
    y = random.permutation(np.resize([-1, 1], rows))
    distances = np.sqrt(random.uniform(radius**2, (radius + thickness) ** 2, rows))
    angles = random.uniform(0, np.pi, rows)
    X = distances[:, None] * np.column_stack([np.cos(angles), -y * np.sin(angles)])
    X[y == 1] += radius + thickness / 2, -separation
    return Points(X, y)
