"""Colours, fonts and figures."""

import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from os import PathLike
from typing import Any

import matplotlib
from matplotlib import font_manager, pyplot

from novikoff import text
from novikoff.errors import InputError
from novikoff.model import Model
from novikoff.storage.atomic import replacing

# Okabe and Ito's palette. Shapes repeat on a different cycle, so each of 56 classes looks unlike the others.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8C7F00")
_MARKERS = ("o", "^", "s", "D", "v", "P", "*", "<")
INK, GREY, ALERT = "#1a1a1a", "#777777", "#B2182B"
_CHINESE_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans SC", "Source Han Sans SC", "PingFang SC"),
    *("Microsoft YaHei", "SimHei", "Hiragino Sans GB", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Arial Unicode MS"),
)


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def marker(number: int) -> str:
    return _MARKERS[number % len(_MARKERS)]


def caption(value: Any, width: int = 40) -> str:
    shown = text.printable(value)
    return shown if len(shown) <= width else shown[: width - 1] + "…"


def wrapped(sentence: str, width: int = 75) -> str:
    return textwrap.fill(text.printable(sentence), width)


@cache
def _chinese_font() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [name for name in _CHINESE_FONTS if name in installed][:1]


@contextmanager
def plain_text() -> Iterator[None]:
    """Text made in here shows as typed, in whichever font has its characters."""
    family = [*matplotlib.rcParams["font.family"], *_chinese_font()]
    with matplotlib.rc_context(
        {"text.parse_math": False, "text.usetex": False, "axes.formatter.use_mathtext": False, "font.family": family}
    ):
        yield


def new_axes(ax: Any, solid: bool = False) -> Any:
    if ax is not None:
        return ax
    figure = pyplot.figure(figsize=(7.6, 5.2), layout="constrained")
    return figure.add_subplot(projection="3d", computed_zorder=False) if solid else figure.add_subplot()


def core_of(model: Any) -> Model:
    if not isinstance(model, Model) and not hasattr(type(model), "model_"):
        raise InputError(f"Plots take one of novikoff's estimators, not a {type(model).__name__}.")
    return model if isinstance(model, Model) else model.model_


@dataclass(repr=False)
class Drawing:
    """`artists` holds each part under its name, such as "boundary"."""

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
        with replacing(path) as draft, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the system has no font for it
            self.figure.savefig(draft, dpi=130, format=draft.suffix[1:] or "png")

    def show(self) -> None:
        if self.figure.canvas.required_interactive_framework is None and "inline" not in matplotlib.get_backend():
            raise InputError("There is no display to show a window on. Save the picture to a file instead.")
        pyplot.show()

    def __repr__(self) -> str:
        return f"<Drawing of {text.listing(self.artists)}>"
