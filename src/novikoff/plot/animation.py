"""A run as a film: the player in one HTML file, or frames in a GIF or a PDF."""

from os import PathLike
from pathlib import Path
from typing import Any

from novikoff.base.atomic import replacing
from novikoff.base.errors import InputError
from novikoff.player.film import Film
from novikoff.player.page import in_a_frame, page_of, write_page
from novikoff.player.story import Story
from novikoff.plot.frames import Frames
from novikoff.plot.style import run_of


class Animation:
    """An animated run, which a notebook shows as the player. `updates` lists those in a GIF or a PDF, from 0."""

    def __init__(self, story: Story, ax: Any = None, frames: int = 100, title: str = "") -> None:
        self._story = story
        self._title = title
        self._frames = Frames(story, ax, frames)
        self.updates = self._frames.updates
        self.notice = self._frames.notice

    def save(self, path: str | PathLike[str]) -> None:
        """Write an HTML file, a GIF or a PDF, according to the path's suffix."""
        kind = Path(path).suffix.lower()
        if kind not in (".gif", ".html", ".pdf"):
            raise InputError(f"An animation is saved as .html, .gif or .pdf, not as {path}.")
        if kind == ".html":
            write_page(Film(self._story, self._title).as_json(), path)
            return
        with replacing(path) as draft:
            if kind == ".gif":
                self._frames.write_gif(draft)
            else:
                self._frames.write_pdf(draft)

    def to_html(self) -> str:
        return page_of(Film(self._story, self._title).as_json())

    def _repr_html_(self) -> str:
        return in_a_frame(self.to_html())


def animate(
    model: Any, path: str | PathLike[str] | None = None, ax: Any = None, *, frames: int = 100, title: str = ""
) -> Animation:
    """Animate a model trained with `trace=True`, and save it if `path` names an HTML file, a GIF or a PDF.

    The HTML player has every update, and `title` names its data. A GIF or a PDF has up to `frames` of them,
    drawn on `ax` if one is given.
    """
    animation = Animation(Story(run_of(model)), ax, frames, title)
    if path is not None:
        animation.save(path)
    return animation
