"""All that the page shows of a run: a view of the rows, and a slide for the start, each update and the end."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Floats, Integers, blocks, dense, even_fractions
from novikoff.model.scorers.base import leads_of
from novikoff.model.scorers.linear import Linear
from novikoff.player.story import Caption, Story
from novikoff.player.views import Json, Space, places_by_score, rounded
from novikoff.proofs import Separability
from novikoff.training.verdict import novikoff_bound

MOST_UPDATES = 20_000
_MOST_POINTS = 2000
_MOST_MOVING_POINTS = 150  # each has a place on every slide
_MOST_JUDGED = 10_000  # rows whose errors are counted
_MOST_CELLS_FOR_A_BOUND = 10**5


class Film:
    def __init__(self, story: Story, title: str = "", box: Floats | None = None, most: int | None = None) -> None:
        self._story = story
        self._trained = story.trained
        self._title = title
        trace = self._trace = story.trace
        samples = self._samples = trace.samples
        self.updates = min(len(trace), most or MOST_UPDATES)
        width = self._trained.width
        is_plane = trace.is_linear and trace.vectors == 1
        has_space = (width <= 2 or (width == 3 and is_plane)) and trace.kernel.function != "precomputed"

        mistaken = trace.sample_row[: trace.first_entries[self.updates]]
        conflict = self._trained.outcome.conflict_rows
        self._judged = _some_of(samples.active, _MOST_JUDGED)
        drawn = _some_of(self._judged, _MOST_POINTS if has_space else _MOST_MOVING_POINTS)
        self._drawn = np.union1d(drawn, np.append(mistaken if has_space else [], conflict)).astype(np.intp)
        self._scored = np.union1d(np.union1d(self._judged, mistaken), self._drawn)
        self._space = Space(samples.X[self._drawn], story.names(np.arange(width)), box) if has_space else None

    def as_json(self, proof: Separability | None = None) -> Json:
        """The film as the page reads it. `proof` stands in for the run's own proof."""
        proof = self._trained.proof if proof is None else proof
        slides = list(self._slides())
        if proof is not None and proof.separable is False:
            slides.append(self._proof_slide(proof, slides[-1]))
        slides.append(self._end_slide())
        view = self._space.describe() if self._space else {"kind": "scores", "isLead": self._trace.vectors > 1}
        return {
            "title": text.printable(self._title) or f"{len(self._samples.active):,} rows",
            "algorithm": self._story.algorithm,
            "classes": self._story.classes,
            "view": view | {"labels": self._samples.labels[self._drawn].tolist(), "rows": (self._drawn + 1).tolist()},
            "updates": self.updates,
            "bound": self._bound(),
            "stepName": self._step_name,
            "keptName": self._kept_name,
            "errorsOf": "training mistakes" if self._ends_as_the_model else "mistakes of the rule's weights",
            "margin": self._trace.rule.margin,
            "gram": self._story.gram,
            "notice": self.notice,
            "slides": slides,
        }

    @property
    def notice(self) -> str:
        rows = len(self._samples.active)
        notices = []
        if self.updates < len(self._trace):
            notices.append(f"The first {self.updates:,} of {len(self._trace):,} updates are shown.")
        if len(self._drawn) < rows:
            notices.append(f"{len(self._drawn):,} of {rows:,} rows are drawn.")
        if len(self._judged) < rows:
            notices.append(f"Mistakes are counted among {len(self._judged):,} rows.")
        return " ".join(notices)

    def _bound(self) -> Json | None:
        if self._trained.textbook_trace is not None:
            bound = self._trained.outcome.mistake_bound
        elif len(self._samples.labels) * self._trained.width <= _MOST_CELLS_FOR_A_BOUND:
            measured, _ = novikoff_bound(self._trained, self._samples)
            bound = None if measured is None else measured.mistake_bound
        else:
            bound = None
        return {"updates": bound, "text": text.number(bound // 1, 6)} if bound else None

    @property
    def _ends_as_the_model(self) -> bool:
        return self._trained.learner.returns_last_weights and self.updates == len(self._trace)

    @property
    def _step_name(self) -> str:
        if self._trace.kernel.scaling.gain is not None:
            return "scaled η·y·x"
        return "Σ η·y·x" if self._trace.steps_on_all else "η·y·x"

    @property
    def _kept_name(self) -> str:
        """What the variant keeps beside the live weights, if the page can draw it."""
        trained = self._trained
        if trained.textbook_trace is not None or self._space is None or not self._trace.is_linear:
            return ""
        return trained.learner.kept_name

    def _states(self) -> Iterator["_State"]:
        trace = self._trace
        scorer = trace.scorer(self._samples.X[self._scored])
        on_grid = trace.scorer(self._space.grid) if self._space and not trace.is_linear else None
        judged = self._scored.searchsorted(self._judged)
        cells = trace.vectors * (len(self._scored) + 2000) + trace.start.size
        for block in blocks(self.updates + 1, cells):
            states = np.arange(block.start, block.stop)
            scores = scorer(states)
            errors = trace.mistakes_in(scores[:, :, judged], self._samples.labels[self._judged])
            grids = [None] * len(states) if on_grid is None else on_grid(states)
            yield from map(_State, trace.planes_at(states), scores, errors.tolist(), grids)

    def _slides(self) -> Iterator[Json]:
        trace = self._trace
        states = self._states()
        before = next(states)
        kept = self._trained.learner.replay(trace)
        yield _worded(self._story.start()) | {"errors": before.errors} | self._picture(before, before, None)
        for update, after in enumerate(states):
            entries = trace.entries_of(update)
            rows = trace.sample_row[entries]
            words = self._story.update(update, before.plane, after.plane, before.scores[:, self._place_of(rows[0])])
            slide = _worded(words) | {"errors": after.errors} | self._picture(before, after, rows)
            if trace.dual:
                slide["alpha"] = text.number(self._story.alpha_after(update), 4)
                slide["row"] = int(rows[0])
            if self._kept_name and self._space:
                slide["kept"] = self._space.planes(next(kept).table)
            yield slide
            before = after

    def _place_of(self, rows: Any) -> Any:
        return self._scored.searchsorted(rows)

    def _picture(self, before: "_State", after: "_State", rows: Integers | None) -> Json:
        if self._space is None:
            return self._by_score(before, after, rows)
        picture: Json = {"marked": [] if rows is None else self._drawn.searchsorted(rows).tolist()}
        if after.grid is not None:
            return picture | {"regions": self._space.regions(after.grid.T)}
        if self._trace.vectors == 1:
            picture["w"] = rounded(self._trace.sign * after.plane[0, :-1])
        return picture | {"planes": self._space.planes(after.plane)}

    def _by_score(self, before: "_State", after: "_State", rows: Integers | None) -> Json:
        """A picture of the rows by their scores after an update, with an arrow from the mistaken row's old score."""
        new = self._across(after.scores.T, self._scored)
        size = np.abs(new).max()
        picture: Json = {}
        if rows is not None:
            place = self._place_of(rows[0])
            old = self._across(before.scores.T[[place]], rows[:1])[0]
            size = max(size, abs(old))
            ends = places_by_score(np.array([old, new[place]]), size)
            picture["move"] = {"row": int(rows[0]) + 1, "label": int(self._samples.labels[rows[0]]), "ends": ends}
        return picture | self._lanes(new[self._place_of(self._drawn)], size)

    def _lanes(self, across: Floats, size: float) -> Json:
        return {"across": places_by_score(across, size), "size": text.number(size, 3)}

    def _across(self, scores: Floats, rows: Integers) -> Floats:
        if scores.shape[1] == 1:
            return self._trace.sign * scores[:, 0]
        return leads_of(scores, self._samples.labels[rows])[0]

    def _proof_slide(self, proof: Separability, last: Json) -> Json:
        conflict = proof.conflict
        is_drawn = np.isin(conflict.rows, self._drawn)
        slide = _worded(self._story.proof(proof)) | {"name": "proof"}
        slide["conflict"] = self._drawn.searchsorted(conflict.rows[is_drawn]).tolist()
        if self._space is None:
            return slide | {"across": last["across"], "size": last["size"]}
        if conflict.class_count == 2 and proof.fit_intercept:
            first = conflict.labels == conflict.labels[0]
            meeting = conflict.weights[first] @ dense(self._samples.X[conflict.rows[first]])
            slide["meeting"] = self._space.place(np.pad(meeting, (0, len(meeting) == 1)))
        return slide

    def _end_slide(self) -> Json:
        trained = self._trained
        slide = _worded(self._story.end()) | {"name": "end", "isAnother": not self._ends_as_the_model}
        X = self._samples.X[self._drawn]
        slide["wrong"] = np.flatnonzero(trained.model.classify(X) != self._samples.labels[self._drawn]).tolist()
        returned = trained.model.decision.boundary_of(trained.model.scorer)
        if self._space is None:
            across = self._across(returned.scores(X), self._drawn)
            return slide | self._lanes(across, np.abs(across).max())
        if not trained.learner.is_linear and trained.width < 3:
            return slide | {"regions": self._space.regions(returned.scores(self._space.grid))}
        plane = returned if isinstance(returned, Linear) else trained.linear
        if trained.learner.vectors == 1:
            slide["w"] = rounded(trained.sign * plane.weights[0])
        return slide | {"planes": self._space.planes(plane.table)}

    def band_of(self, proof: Separability) -> Json | None:
        """The widest separator of two classes, whose nearest rows score ±1."""
        if not proof.separable or self._space is None or len(proof.classes) != 2:
            return None
        (plane,) = self._space.planes(np.column_stack(proof.separator))
        return {"plane": plane, "text": f"widest margin {text.number(proof.margin or 0.0, 3)}"}


class _State(NamedTuple):
    plane: Floats
    scores: Floats  # weight vectors × rows
    errors: int
    grid: Floats | None  # the same for the points on which a curved boundary is traced


def _worded(words: Caption) -> Json:
    return words._asdict()


def _some_of(rows: Integers, most: int) -> Integers:
    return rows if len(rows) <= most else np.sort(rows[np.argsort(even_fractions(rows))[:most]])
