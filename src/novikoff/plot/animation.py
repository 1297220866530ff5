"""A trace as a film: a GIF, or one HTML file with its own player."""

import base64
import html
import io
import json
import warnings
from collections.abc import Iterator
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from novikoff.errors import InputError
from novikoff.plot.boundaries import names_of
from novikoff.plot.scene import Scene, is_plane
from novikoff.plot.steps import Step, step_of
from novikoff.plot.style import ALERT, GREY, caption, core_of, plain_text, wrapped
from novikoff.predictors import Linear
from novikoff.storage.atomic import replacing

_MOVING_PARTS = ("before", "before key", "boundary", "boundary key", "regions", "mistake")


class Animation:
    """`updates` holds the updates that it shows, from 0. A notebook displays it as the player."""

    def __init__(self, model: Any, ax: Any, frames: int) -> None:
        self.model, self.ax = core_of(model), ax
        if not self.model.trace:
            raise InputError("An animation needs a model that made updates with trace=True.")
        if frames < 2:
            raise InputError(f"frames must be at least 2, not {frames}.")
        self.trace = self.model.trace
        count = len(self.trace)
        opening = min(count, frames // 4)  # the first updates teach the most, so none of them is skipped
        rest = np.linspace(opening, count - 1, min(count, frames) - opening).round()
        self.updates = np.append(np.arange(opening), rest).astype(np.intp)
        self.notice = (
            f"Thinned: {len(self.updates):,} of {count:,} updates are shown." if len(self.updates) < count else ""
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write a GIF or an HTML file, as the name ends."""
        kind = Path(path).suffix.lower()
        if kind not in (".gif", ".html"):
            raise InputError(f"An animation is saved as .gif or .html, not as {path}.")
        with replacing(path) as draft:
            if kind == ".html":
                draft.write_text(self.to_html(), encoding="utf-8")
                return
            first, *others = (picture for _, picture in self._pictures(with_words=True))
            pause = max(250, min(1500, 15_000 // len(self.updates)))
            first.save(draft, save_all=True, append_images=others, duration=[pause] * len(others) + [3000], loop=0)

    def to_html(self) -> str:
        frames = []
        for step, picture in self._pictures(with_words=False):
            picture.save(buffer := io.BytesIO(), "png")
            words = {name: getattr(step, name) for name in ("heading", "arithmetic", "result")}
            frames.append({**words, "picture": base64.b64encode(buffer.getvalue()).decode()})
        film = {
            "frames": frames,
            "notice": self.notice,
            "header": self.trace.header(),
            "table": self.trace.cells(self.updates),
        }
        page = files(__package__).joinpath("player.html").read_text(encoding="utf-8")
        return page.replace("FILM", json.dumps(film, default=int).replace("<", "\\u003c"))

    def _repr_html_(self) -> str:
        return (
            '<iframe sandbox="allow-scripts" style="width:100%;height:640px;border:0" '
            f'srcdoc="{html.escape(self.to_html())}"></iframe>'
        )

    def _pictures(self, with_words: bool) -> Iterator[tuple[Step, Image.Image]]:
        model, trace, ax, scene = self.model, self.trace, self.ax, None
        steps = [step_of(model, trace, update) for update in self.updates.tolist()]
        if ax is None:
            figure = Figure((10.4 if with_words else 5.6, 5.2), dpi=90 if with_words else 110)
            solid = model.width == 3 and is_plane(steps[0].after)
            left, right = (0.07, 0.5) if with_words else (0.14, 0.96)
            ax = figure.add_axes((left, 0.22, right - left, 0.75), projection="3d" if solid else None)
        canvas = (
            FigureCanvasAgg(ax.figure)
            if self.ax is None or not hasattr(ax.figure.canvas, "buffer_rgba")
            else ax.figure.canvas
        )
        for step, cells in zip(steps, trace.cells(self.updates), strict=True):
            with plain_text(), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph .* missing")
                if scene is None or scene.is_projection:
                    ax.clear()
                    mistakes = [each.row for each in steps]
                    scene = Scene(
                        ax, trace.samples.X, trace.samples.labels, model.classes, names_of(model), step.after, mistakes
                    )
                    if is_plane(step.after) and not scene.is_projection:
                        scene.make_room_for([each.after for each in steps if isinstance(each.after, Linear)])
                    scene.look_along(steps[-1].after)
                _draw_step(scene, step)
                if with_words and self.ax is not None:
                    ax.set_title(f"{step.heading}\n{step.result}", fontsize=10)
                words = self._write_beside(ax.figure, step, cells) if with_words and self.ax is None else []
                canvas.draw()
            yield (
                step,
                Image.fromarray(np.asarray(canvas.buffer_rgba()))
                .convert("RGB")
                .quantize(128, Image.Quantize.MAXCOVERAGE),
            )
            for artist in words:
                artist.remove()

    def _write_beside(self, figure: Figure, step: Step, cells: list[Any]) -> list[Any]:
        row = [f"{name}: {cell}" for name, cell in zip(self.trace.header(), cells, strict=True)]
        return [
            figure.text(0.54, 0.95, step.heading, va="top", size=12, weight="bold"),
            figure.text(
                0.54,
                0.86,
                "\n".join(wrapped(line, 58) for line in step.arithmetic),
                va="top",
                size=10.5,
                linespacing=1.6,
            ),
            figure.text(0.54, 0.44, wrapped(step.result, 46), va="top", size=12, weight="bold"),
            figure.text(
                0.54,
                0.33,
                "\n".join(caption(line, 60) for line in row),
                va="top",
                size=9.5,
                color=GREY,
                linespacing=1.4,
            ),
            figure.text(0.54, 0.03, self.notice, size=9.5, color=ALERT),
        ]


def _draw_step(scene: Scene, step: Step) -> None:
    for name in _MOVING_PARTS:
        parts = scene.artists.pop(name, [])
        for artist in parts if isinstance(parts, list) else [parts]:
            artist.remove()
    scene.legend = {label: artist for label, artist in scene.legend.items() if label.startswith("class ")}
    scene.mark("mistake", scene.rows == step.row, "mistaken row", "o", ALERT, max(2.4, 14 / scene.size))
    if not scene.is_projection:
        scene.draw_boundary(step.before, "before", "before", faint=True)
    scene.draw_boundary(step.after, label="after")
    scene.finish("", below=True)


def animate(model: Any, path: str | PathLike[str] | None = None, ax: Any = None, *, frames: int = 100) -> Animation:
    """Animate a model trained with `trace=True`, and save it if `path` names a GIF or HTML file.

    Each frame shows the mistaken row, the boundary before and after, and the update's arithmetic. A trace
    longer than `frames` is thinned, and says so.
    """
    animation = Animation(model, ax, frames)
    if path is not None:
        animation.save(path)
    return animation
