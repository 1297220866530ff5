"""What a batch run needs to go on, in a model file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np

from novikoff.base.arrays import Floats, Labels, Records
from novikoff.base.parts import ByFeature, Entry, Shape, entry_of, require, restored, restored_fields
from novikoff.base.settings import Settings
from novikoff.linear.labels import positive_among, vectors_for
from novikoff.loops.state import COUNTERS, NO_PLANE, NO_WEIGHTS, PASS, TrainingState
from novikoff.loops.weights import Plane
from novikoff.model.columns.table import TableColumns
from novikoff.model.decision import Decision
from novikoff.model.model import Model
from novikoff.runs.history import ENDLESS, MOST_RECORDS, History
from novikoff.training.fitted import FittedSettings
from novikoff.training.held_out import HeldOut
from novikoff.training.learner import RowWeights
from novikoff.training.outcome import Outcome
from novikoff.training.trained import Trained
from novikoff.training.variants import VARIANTS


@dataclass
class _Saved:
    asked: Any  # see `settings_in`
    settings: Any
    outcome: Outcome
    seed: int
    textbook_steps: bool
    scales: FittedSettings
    passes: int
    clean_visits: int
    counters: Annotated[Records, Shape(1, dtype=COUNTERS)]
    history: Annotated[Records, Shape("passes", dtype=PASS, finite=False)]
    live: Plane
    timed_changes: Plane | None = None
    l1_taken: Annotated[Floats, Shape("vectors", "weights")] | None = None
    variant: Any = None  # see `Learner.saved`
    mean_row: ByFeature | None = None
    digest: str = ""
    held_out: HeldOut | None = None
    row_weights: RowWeights = field(default_factory=RowWeights)

    def is_valid(self) -> object:
        counters_fit = all(0 <= value < ENDLESS for value in self.counters.item()) and self.counters["scale"][0] > 0
        return counters_fit and len(self.history) == min(self.passes, MOST_RECORDS)


def model_and_entry(trained: Trained) -> tuple[Model, Entry]:
    learner = trained.learner
    state = learner.state
    saved = _Saved(
        asked=None,
        settings=None,
        outcome=trained.outcome,
        seed=learner.seed,
        textbook_steps=learner.textbook_steps,
        scales=learner.fitted,
        passes=learner.passes,
        clean_visits=learner.clean_visits,
        counters=state.counters,
        history=trained.history,
        live=state.live,
        timed_changes=state.timed_changes if state.has_average else None,
        l1_taken=state.l1_taken if len(state.l1_taken) else None,
        mean_row=learner.mean_row,
        digest=trained.digest,
        held_out=trained.held_out,
        row_weights=learner.row_weights,
    )
    return trained.model, entry_of(saved) | {
        "asked": _settings_entry(trained.asked, learner.seed),
        "settings": _settings_entry(learner.settings, learner.seed),
        "variant": {name: entry_of(getattr(learner, name)) for name in learner.saved},
    }


def restored_from(model: Model, entry: Entry) -> Trained:
    return trained_from(model.classes, model.columns, model.decision, entry)


def trained_from(classes: Labels, columns: TableColumns, decision: Decision, entry: Entry) -> Trained:
    require((classes[1:] > classes[:-1]).all(), "list of classes")
    sizes = {"classes": max(len(classes), 2), "vectors": vectors_for(len(classes)), "features": columns.scored_width}
    saved = restored(_Saved, entry, sizes, "training")
    settings = settings_in(saved.settings)
    learner = VARIANTS[settings.algorithm](settings, np.array(classes), columns.scored_width, None)
    learner.seed = saved.seed
    learner.textbook_steps = saved.textbook_steps
    learner.row_weights = saved.row_weights
    learner.fitted = saved.scales
    learner.rule = learner.make_rule()
    learner.mean_row = saved.mean_row
    learner.history = History(saved.passes, saved.history)
    learner.clean_visits = saved.clean_visits
    require(saved.variant.keys() >= learner.saved.keys(), "variant")
    vars(learner).update(restored_fields(dict(learner.saved), saved.variant, sizes))
    require(learner.after_loading() and all(group.stop <= learner.width for group in saved.scales.groups), "variant")
    l1_taken = NO_WEIGHTS if saved.l1_taken is None else saved.l1_taken
    learner.state = TrainingState(saved.live, saved.timed_changes or NO_PLANE, l1_taken, saved.counters)
    require(_shapes_of(learner.state) == _shapes_of(learner.zero_state(sparse=False)), "weights")
    asked = settings_in(saved.asked)
    positive_among(classes, asked.positive)
    return Trained(
        learner, asked, saved.outcome, columns, decision=decision, digest=saved.digest, held_out=saved.held_out
    )


def _shapes_of(state: TrainingState) -> list[tuple[int, ...]]:
    return [weights.shape for weights in (state.live.weights, state.timed_changes.weights, state.l1_taken)]


def _settings_entry(settings: Settings, seed: int) -> Entry:
    entry = {name: value.item() if isinstance(value, np.generic) else value for name, value in vars(settings).items()}
    if not VARIANTS[settings.algorithm].can_start_from_weights:  # so a trace could not start midway either
        entry["trace"] = False
    if not isinstance(entry["random_state"], int | None):
        entry["random_state"] = seed
    if isinstance(settings.class_weight, Mapping):  # JSON's keys could only be text
        entry["class_weight"] = list(settings.class_weight.items())
    if settings.monotone is not None:
        entry["monotone"] = list(settings.monotone.items())
    return entry


def settings_in(entry: Entry) -> Settings:
    if entry["algorithm"] not in VARIANTS:
        raise ValueError(f"this novikoff has no algorithm {entry['algorithm']!r}")
    dicts: Entry = {
        name: dict(entry[name]) for name in ("class_weight", "monotone") if isinstance(entry.get(name), list)
    }
    return Settings(**entry | dicts)
