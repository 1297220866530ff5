"""An online perceptron's part of the model format."""

from typing import Any

import numpy as np

from novikoff.base.errors import InputError
from novikoff.linear.labels import MAX_CLASSES
from novikoff.loops.online import FEATURE, PROGRESS
from novikoff.storage.arrays import Parts, pack, require
from novikoff.storage.documents import Document
from novikoff.tables.encoding.word_rules import rule_in
from novikoff.training.online.perceptron import OnlinePerceptron


def document_of(model: OnlinePerceptron) -> Document:
    memory = model.memory
    state = memory.state
    return {
        "half_life": model.half_life,
        "max_features": model.max_features,
        "classes": [_plain(name) for name in memory.classes],
        "numbers": [[_plain(name), place] for name, place in memory.numbers.items()],
        "terms": [[_plain(column), term, place] for (column, term), place in memory.terms.items()],
        "word_rule": memory.word_rule,
        "table": memory.table,
        "features": pack(state.features[: memory.width]),
        "weights": pack(state.weights[: memory.width]),
        "biases": pack(state.by_class[:2]),
        "progress": pack(state.progress),
    }


def _plain(name: Any) -> Any:
    name = name.item() if isinstance(name, np.generic) else name
    if not isinstance(name, str | int | float):
        raise InputError(f"A model file holds labels and column names that are text or numbers, not {name!r}.")
    return name


def model_of(document: Document) -> OnlinePerceptron:
    saved = Parts(document)
    model = OnlinePerceptron(saved.number("half_life"), saved.whole_number("max_features", below=2**62))
    memory = model.memory
    memory.classes = {name: number for number, name in enumerate(document["classes"])}
    memory.numbers = dict(document["numbers"])
    memory.terms = {(column, term): place for column, term, place in document["terms"]}
    memory.word_rule = rule_in(saved)
    if saved.has("table"):
        table = saved.part("table")
        memory.table = {name: table.texts(name) for name in ("names", "used", "texts")}
        memory.table |= {"label": table.text("label"), "has_header": table.flag("has_header")}
        memory.table["decimal"] = "," if table.has("decimal") and table.text("decimal") == "," else "."
    classes = len(memory.classes)
    places = [*memory.numbers.values(), *memory.terms.values()]
    require(len(document["classes"]) == classes <= MAX_CLASSES and (classes or not places), "list of classes")
    require(set(map(type, places)) <= {int} and sorted(places) == list(range(len(places))), "list of features")
    features = saved.records("features", FEATURE, len(places))
    progress = saved.records("progress", PROGRESS, 1)
    require(np.isfinite(features.view(np.float64)).all(), "features")
    require(np.isfinite(progress.view(np.float64)).all() and progress["clock"] >= 1, "progress")
    memory.state = memory.state._replace(
        features=features,
        weights=saved.floats("weights", len(places), 2 * classes),
        by_class=np.pad(saved.floats("biases", 2, classes), ((0, 2), (0, 0))),
        progress=progress,
    )
    model.__setstate__((model.half_life, memory))
    return model
