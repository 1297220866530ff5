"""Pictures of a perceptron. Each function takes an `ax`, and returns what it drew."""

from novikoff.plot.animation import Animation, animate
from novikoff.plot.bars import explanation
from novikoff.plot.boundaries import boundary
from novikoff.plot.columns import curves
from novikoff.plot.histories import history
from novikoff.plot.hulls import separability
from novikoff.plot.style import Drawing

__all__ = ["Animation", "Drawing", "animate", "boundary", "curves", "explanation", "history", "separability"]
