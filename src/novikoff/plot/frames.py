"""A run's updates as matplotlib pictures, for a GIF or for slides."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from PIL import Image

from novikoff.base import text
from novikoff.base.errors import InputError
from novikoff.model.scorers.base import Scorer
from novikoff.model.scorers.linear import Linear
from novikoff.player.story import Caption, Story
from novikoff.plot.placing import is_plane
from novikoff.plot.scene import Scene
from novikoff.plot.style import ALERT, plain_text, wrapped
from novikoff.proofs import Separability

_MOST_NUMBERED = 40
_LARGEST_GRAM = 8
_MOST_LINES = 13  # at full size, between the heading and the result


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
        """Yield the player's slides, as one figure that is drawn anew for each."""
        story = self._story
        ax = self._users_ax or self._new_axes()
        afters = [self._trace.scorer_at(update + 1) for update in self.updates.tolist()]
        slides: list[Callable[[], tuple[Scene, Caption]]] = [partial(self._start, ax, afters)]
        slides += [partial(self._update, ax, afters, update) for update in self.updates.tolist()]
        if story.trained.proof is not None and story.trained.proof.separable is False:
            slides.append(partial(self._proof, ax, afters, story.trained.proof))
        slides.append(partial(self._end, ax, afters))
        for slide in slides:
            with plain_text([*story.classes, *story.names(np.arange(min(story.trained.width, 1000))), "αᵢⱼ₀"]):
                self._finish(*slide())
            yield ax.figure

    def _start(self, ax: Any, afters: list[Any]) -> tuple[Scene, Caption]:
        start = self._trace.scorer_at(0)
        scene = self._new_scene(ax, start, afters)
        scene.draw_boundary(start)
        return scene, self._story.start()

    def _update(self, ax: Any, afters: list[Any], update: int) -> tuple[Scene, Caption]:
        trace = self._trace
        before = trace.scorer_at(update)
        rows = trace.sample_row[trace.entries_of(update)]
        scene = self._new_scene(ax, before, afters)
        scene.mark("mistake", np.isin(scene.rows, rows), "the row to fix", "o", ALERT, max(2.4, 14 / scene.size))
        scene.draw_boundary(before, "before", "before", faint=not scene.is_projection)
        if trace.rule.margin and isinstance(before, Linear) and is_plane(before):
            scene.draw_band(before, trace.rule.margin, "update margin")
        if not scene.is_projection:
            scene.draw_boundary(trace.scorer_at(update + 1), label="after")
        planes = trace.planes_at(np.array([update, update + 1]))
        return scene, self._story.update(update, planes[0], planes[1], before.scores(trace.samples.X[rows[:1]])[0])

    def _proof(self, ax: Any, afters: list[Any], proof: Separability) -> tuple[Scene, Caption]:
        scene = self._new_scene(ax, self._trace.scorer_at(len(self._trace)), afters)
        is_named = np.isin(scene.rows, proof.conflict.rows)
        scene.mark("conflict", is_named, "conflicting row", "o", ALERT, max(2.4, 14 / scene.size))
        return scene, self._story.proof(proof)

    def _end(self, ax: Any, afters: list[Any]) -> tuple[Scene, Caption]:
        returned = self._story.trained.model.decision.boundary_of(self._story.trained.model.scorer)
        scene = self._new_scene(ax, returned, afters)
        scene.draw_boundary(returned)
        return scene, self._story.end()

    def _new_axes(self) -> Any:
        is_solid = self._story.trained.width == 3 and is_plane(self._trace.scorer_at(0))
        figure = Figure((10.4, 5.2), dpi=90)
        return figure.add_axes((0.07, 0.22, 0.43, 0.75), projection="3d" if is_solid else None)

    def _new_scene(self, ax: Any, scorer: Scorer, afters: list[Any]) -> Scene:
        ax.clear()
        trace = self._trace
        trained = self._story.trained
        names = self._story.names(np.arange(min(trained.width, 3)))
        mistaken = trace.sample_row[trace.first_entries[self.updates]]
        mistaken = np.append(mistaken, trained.outcome.conflict_rows).astype(np.intp)
        scene = Scene(ax, trace.samples.X, trace.samples.labels, trained.classes, names, scorer, mistaken)
        if afters and is_plane(afters[-1]) and not scene.is_projection:
            scene.make_room_for([after for after in afters if isinstance(after, Linear)])
            scene.look_along(afters[-1])
        return scene

    def _finish(self, scene: Scene, words: Caption) -> None:
        if len(scene.rows) <= _MOST_NUMBERED and not scene.is_solid:
            for row, point in zip(scene.rows, scene.points, strict=True):
                scene.ax.annotate(str(row + 1), point, xytext=(10, 8), textcoords="offset points", zorder=5)
        if self._users_ax is not None:
            scene.finish(f"{words.heading}\n{words.result}", below=True)
            return
        scene.finish("", below=True)
        figure = scene.ax.figure
        for earlier in list(figure.texts):
            earlier.remove()
        for shrink in (1, 0.85, 0.7, 0.55):
            lines = "\n".join(wrapped(line, int(58 / shrink)) for line in words.lines)
            if len(lines.splitlines()) * shrink <= _MOST_LINES:
                break
        result = "\n".join(wrapped(line, 46) for line in words.result.splitlines())
        figure.text(0.54, 0.95, wrapped(words.heading, 46), va="top", size=12, weight="bold")
        figure.text(0.54, 0.84, lines, va="top", size=10.5 * shrink, linespacing=1.6)
        figure.text(0.54, 0.09, result, size=12, weight="bold")
        if 0 < len(gram := self._story.gram) <= _LARGEST_GRAM and words.heading.startswith(("The start", "Update")):
            table = text.table(["Gram", *range(1, len(gram) + 1)], [[n, *row] for n, row in enumerate(gram, 1)])
            size = min(9, 500 / max(map(len, table.splitlines())))
            figure.text(0.54, 0.11 + 0.04 * len(result.splitlines()), table, size=size, family="monospace")
        figure.text(0.54, 0.03, self.notice, size=9.5, color=ALERT)


def _as_image(figure: Figure) -> Image.Image:
    canvas: Any = figure.canvas if hasattr(figure.canvas, "buffer_rgba") else FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
