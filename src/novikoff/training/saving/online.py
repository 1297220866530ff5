"""What an online perceptron needs to go on, in a model file."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from novikoff.base.arrays import Floats, Records
from novikoff.base.parts import Entry, Name, Shape, entry_of, restored
from novikoff.loops.online import BIAS, CONTESTANT, CONTESTANTS, PROGRESS, SHARPEST, WAITING
from novikoff.model.columns.stream import StreamColumns
from novikoff.model.model import Model
from novikoff.training.online.perceptron import OnlinePerceptron
from novikoff.training.online.served import Served


@dataclass
class _Saved:
    half_life: float
    max_features: int
    classes: list[Name]  # in the order in which they came
    weights: Annotated[Floats, Shape("features", "stored")]
    biases: Annotated[Floats, Shape("stored")]
    progress: Annotated[Records, Shape(1, dtype=PROGRESS)]
    contestants: Annotated[Records, Shape(CONTESTANTS, dtype=CONTESTANT)]
    waiting: Annotated[Records, Shape("places", dtype=WAITING)] | None = None
    served: Served = field(default_factory=Served)

    def is_valid(self) -> object:
        if self.waiting is not None and (
            len(self.waiting) < 2 or not np.isin(self.waiting["leader"], range(CONTESTANTS)).all()
        ):
            return False
        if self.progress["rows"][0] < 0 or (self.progress["rows"][0] and self.progress["mean_weight"][0] <= 0):
            return False
        are_sound = (self.contestants["clock"] >= 1) & (np.abs(self.contestants["sharpness"]) <= SHARPEST)
        return are_sound.all() and len(self.biases) == CONTESTANTS * len(set(self.classes)) == CONTESTANTS * len(
            self.classes
        )


def model_and_entry(learner: OnlinePerceptron) -> tuple[Model, Entry]:
    memory = learner.__getstate__()  # a copy, as other threads may go on learning
    columns = memory.columns
    state = memory.state
    arrays = state.weights[: columns.width], state.by_class[BIAS], state.progress, state.contestants, state.waiting
    return memory.model(), entry_of(
        _Saved(memory.half_life, memory.max_features, list(memory.classes), *arrays, memory.served)
    )


def restored_from(model: Model, entry: Entry) -> OnlinePerceptron:
    return learner_from(model.columns, entry)


def learner_from(columns: StreamColumns, entry: Entry) -> OnlinePerceptron:
    saved = restored(_Saved, entry, {"features": columns.width}, "training")
    learner = OnlinePerceptron(saved.half_life, saved.max_features)
    memory = learner.memory
    memory.classes = {name: number for number, name in enumerate(saved.classes)}
    memory.columns = columns
    memory.served = saved.served
    memory.state = memory.state._replace(
        features=columns.scales,
        weights=saved.weights,
        by_class=np.pad(saved.biases[None], ((0, 2), (0, 0))),
        progress=saved.progress,
        contestants=saved.contestants,
        waiting=memory.state.waiting if saved.waiting is None else saved.waiting,
    )
    learner.__setstate__(memory)
    return learner
