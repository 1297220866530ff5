"""What a tagger needs to go on, in a model file. It goes on from the model's own weights."""

from dataclasses import dataclass
from typing import Annotated, Any

from novikoff.base.arrays import Integers
from novikoff.base.parts import Entry, Shape, entry_of, restored
from novikoff.loops.tagging import UPDATES, VISITS
from novikoff.model.model import Model
from novikoff.training.sequences import SequenceLearner, TaggerSettings


@dataclass
class _Saved:
    settings: TaggerSettings
    pairs: Annotated[Integers, Shape("tags and start", "classes", below=2**62)]
    passes: int
    visits: int
    updates: int


def model_and_entry(learner: SequenceLearner) -> tuple[Model, Entry]:
    saved = _Saved(learner.settings, learner.pairs, learner.passes, learner.visits, learner.updates)
    return learner.model, entry_of(saved)


def restored_from(model: Any, entry: Entry) -> SequenceLearner:
    tags = len(model.classes)
    saved = restored(_Saved, entry, {"classes": tags, "tags and start": tags + 1}, "training")
    learner = SequenceLearner(saved.settings, model.cuts_text)
    learner.start_from(model)
    learner.pairs = saved.pairs
    learner.passes = saved.passes
    learner.weights.counters[[VISITS, UPDATES]] = saved.visits, saved.updates
    return learner
