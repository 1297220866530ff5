"""Colours, fonts and figures."""

import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import matplotlib
from matplotlib import pyplot
from matplotlib.figure import Figure

from novikoff.base import text
from novikoff.base.atomic import replacing
from novikoff.base.errors import InputError
from novikoff.model.model import Model
from novikoff.plot.fonts import families_for
from novikoff.training.saving.files import training_of
from novikoff.training.trained import Trained

# Okabe and Ito's palette. Shapes repeat on a different cycle, so each of 56 classes looks unlike the others.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8C7F00")
_MARKERS = ("o", "^", "s", "D", "v", "P", "*", "<")
GREY = "#808080"
ALERT = "#D62F3F"  # both show on white and on black


def ink() -> str:
    """The colour of text in the user's style."""
    return matplotlib.rcParams["text.color"]


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def marker(number: int) -> str:
    return _MARKERS[number % len(_MARKERS)]


def caption(value: Any, width: int = 40) -> str:
    return text.shortened(value, width)


def wrapped(sentence: str, width: int = 75) -> str:
    return textwrap.fill(text.printable(sentence), width)


@contextmanager
def plain_text(labels: Iterable[Any] = ()) -> Iterator[None]:
    """A context in which text shows as typed, in fonts that have the characters of these labels."""
    settings: Any = matplotlib.rcParams
    family = families_for(set("".join(map(str, labels))), settings["font.family"])
    wanted = {"text.parse_math": False, "text.usetex": False, "axes.formatter.use_mathtext": False}
    wanted["font.family"] = family  # type: ignore[assignment]
    # `rc_context` would restore all settings, and so undo those that a notebook makes for its first figure.
    before = {name: settings[name] for name in wanted}
    settings.update(wanted)
    try:
        yield
    finally:
        settings.update(before)


def new_figure(width: float, height: float) -> Any:
    """A figure of this size in inches. If the toolkit for windows is broken, it can still be saved."""
    try:
        return pyplot.figure(figsize=(width, height), layout="constrained")
    except Exception:  # each toolkit has errors of its own, such as TclError
        return Figure((width, height), layout="constrained")


def new_axes(ax: Any, solid: bool = False) -> Any:
    if ax is not None:
        return ax
    figure = new_figure(7.6, 5.2)
    return figure.add_subplot(projection="3d", computed_zorder=False) if solid else figure.add_subplot()


def training_behind(fitted: Any) -> Trained | None:
    """The run that gave an estimator or a loaded model, if it was a batch run."""
    if isinstance(fitted, Model) and fitted.training is not None:
        fitted = training_of(fitted, object)
    training = fitted.training_ if hasattr(type(fitted), "training_") else fitted
    return training if isinstance(training, Trained) else None


def run_of(fitted: Any) -> Trained:
    trained = training_behind(fitted)
    if trained is None:
        raise InputError(f"This plot takes one of novikoff's batch estimators, not a {type(fitted).__name__}.")
    return trained


@dataclass(repr=False)
class Drawing:
    """The result of a plot. `artists` holds each part under its name, such as "boundary"."""

    axes: list[Any]
    artists: dict[str, Any] = field(default_factory=dict)

    @property
    def ax(self) -> Any:
        return self.axes[0]

    @property
    def figure(self) -> Any:
        return self.ax.figure

    def save(self, path: str | PathLike[str]) -> None:
        """Write the figure in the format that the name ends in, such as PNG, SVG or PDF."""
        with replacing(path) as draft:
            self.figure.savefig(draft, dpi=130, format=draft.suffix[1:] or "png", bbox_inches="tight")

    def show(self) -> None:
        if self.figure.canvas.required_interactive_framework is None and "inline" not in matplotlib.get_backend():
            raise InputError("There is no display to show a window on. Save the picture to a file instead.")
        pyplot.show()

    def __repr__(self) -> str:
        return f"<Drawing of {text.listing(self.artists)}>"
