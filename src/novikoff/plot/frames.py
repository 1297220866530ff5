"""A run's updates as matplotlib pictures, for a GIF or for slides."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from PIL import Image

from novikoff.base.errors import InputError
from novikoff.linear.predictors import Linear, Predictor
from novikoff.player.story import Caption, Story
from novikoff.plot.placing import is_plane
from novikoff.plot.scene import Scene
from novikoff.plot.style import ALERT, plain_text, wrapped


class Frames:
    def __init__(self, story: Story, ax: Any, most: int) -> None:
        if most < 2:
            raise InputError(f"frames must be at least 2, not {most}.")
        self._story = story
        self._trace = story.trace
        self._users_ax = ax
        count = len(story.trace)
        opening = min(count, most // 4)  # the first updates teach the most, so none of them is skipped
        rest = np.linspace(opening, count - 1, min(count, most) - opening).round()
        self.updates = np.append(np.arange(opening), rest).astype(np.intp)
        self.notice = f"Thinned: {most:,} of {count:,} updates are shown." if most < count else ""

    def write_gif(self, path: Path) -> None:
        first, *others = map(_as_image, self._figures())
        pause = max(250, min(1500, 15_000 // (len(others) + 1)))
        first.save(path, save_all=True, append_images=others, duration=[pause] * len(others) + [3000], loop=0)

    def write_pdf(self, path: Path) -> None:
        with PdfPages(path) as pages:
            for figure in self._figures():
                pages.savefig(figure)

    def _figures(self) -> Iterator[Figure]:
        """One figure, drawn anew for each frame."""
        trace = self._trace
        model = self._story.model
        afters = [trace.predictor_at(update + 1) for update in self.updates.tolist()]
        returned = model.linear if model.learner.is_linear else model.predictor
        names = self._story.names(np.arange(min(model.width, 3)))
        ax = self._users_ax or self._new_axes()
        for update, after in zip(self.updates.tolist(), afters, strict=True):
            before = trace.predictor_at(update)
            rows = trace.sample_row[trace.entries_of(update)]
            planes = trace.planes_at(np.array([update, update + 1]))
            words = self._story.update(update, planes[0], planes[1], before.scores(trace.samples.X[rows[:1]])[0])
            with plain_text([*self._story.classes, *words.lines, *names]):
                scene = self._new_scene(ax, before, afters)
                scene.mark(
                    "mistake", np.isin(scene.rows, rows), "the row to fix", "o", ALERT, max(2.4, 14 / scene.size)
                )
                scene.draw_boundary(before, "before", "before", faint=not scene.is_projection)
                if not scene.is_projection:
                    scene.draw_boundary(after, label="after")
                self._finish(scene, words)
            yield ax.figure
        if not model.learner.returns_last_weights or not afters:
            samples = trace.samples.only_active()
            errors = int((model.predictor.classify(samples.X) != samples.labels).sum())
            with plain_text([*self._story.classes, *names]):
                scene = self._new_scene(ax, returned, afters)
                scene.draw_boundary(returned)
                self._finish(scene, self._story.end(errors, len(samples.labels)))
            yield ax.figure

    def _new_axes(self) -> Any:
        is_solid = self._story.model.width == 3 and is_plane(self._trace.predictor_at(0))
        figure = Figure((10.4, 5.2), dpi=90)
        return figure.add_axes((0.07, 0.22, 0.43, 0.75), projection="3d" if is_solid else None)

    def _new_scene(self, ax: Any, predictor: Predictor, afters: list[Any]) -> Scene:
        ax.clear()
        trace = self._trace
        model = self._story.model
        names = self._story.names(np.arange(min(model.width, 3)))
        mistaken = trace.sample_row[trace.first_entries[self.updates]]
        scene = Scene(ax, trace.samples.X, trace.samples.labels, model.classes, names, predictor, mistaken)
        if afters and is_plane(afters[-1]) and not scene.is_projection:
            scene.make_room_for([after for after in afters if isinstance(after, Linear)])
            scene.look_along(afters[-1])
        return scene

    def _finish(self, scene: Scene, words: Caption) -> None:
        if self._users_ax is not None:
            scene.finish(f"{words.heading}\n{words.result}", below=True)
            return
        scene.finish("", below=True)
        figure = scene.ax.figure
        for earlier in list(figure.texts):
            earlier.remove()
        lines = "\n".join(wrapped(line, 58) for line in words.lines)
        result = "\n".join(wrapped(line, 46) for line in words.result.splitlines())
        figure.text(0.54, 0.95, wrapped(words.heading, 46), va="top", size=12, weight="bold")
        figure.text(0.54, 0.84, lines, va="top", size=10.5, linespacing=1.6)
        figure.text(0.54, 0.34, result, va="top", size=12, weight="bold")
        figure.text(0.54, 0.03, self.notice, size=9.5, color=ALERT)


def _as_image(figure: Figure) -> Image.Image:
    canvas: Any = figure.canvas if hasattr(figure.canvas, "buffer_rgba") else FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
