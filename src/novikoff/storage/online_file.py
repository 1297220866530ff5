"""An online perceptron's part of the model format."""

from typing import Any

import numpy as np

from novikoff.base.errors import InputError
from novikoff.linear.labels import MAX_CLASSES
from novikoff.loops.online import CONTESTANT, CONTESTANTS, FEATURE, PROGRESS
from novikoff.storage.arrays import Parts, pack, require
from novikoff.storage.documents import Document
from novikoff.tables.encoding.word_rules import rule_in
from novikoff.training.online.perceptron import OnlinePerceptron
from novikoff.training.online.rows import KINDS


def document_of(model: OnlinePerceptron) -> Document:
    _, memory = model.__getstate__()  # a copy, as other threads may go on learning
    state = memory.state
    return {
        "half_life": model.half_life,
        "max_features": model.max_features,
        "classes": [_plain(name) for name in memory.classes],
        "numbers": [[_plain(name), place] for name, place in memory.numbers.items()],
        "terms": [[_plain(column), term, place] for (column, term), place in memory.terms.items()],
        "kinds": [[_plain(column), kind] for column, kind in memory.kinds.items()],
        "word_rule": memory.word_rule,
        "table": memory.table,
        "features": pack(state.features[: memory.width]),
        "weights": pack(state.weights[: memory.width]),
        "biases": pack(state.by_class[0]),
        "progress": pack(state.progress),
        "contestants": pack(state.contestants),
    }


def _plain(name: Any) -> Any:
    name = name.item() if isinstance(name, np.generic) else name
    if not isinstance(name, str | int | float) or name in (np.inf, -np.inf):
        raise InputError(f"A model file holds labels and column names that are text or numbers, not {name!r}.")
    return name


def model_of(document: Document) -> OnlinePerceptron:
    saved = Parts(document)
    model = OnlinePerceptron(saved.number("half_life"), saved.whole_number("max_features", below=2**62))
    memory = model.memory
    memory.classes = {name: number for number, name in enumerate(document["classes"])}
    memory.numbers = dict(document["numbers"])
    memory.terms = {(column, term): place for column, term, place in document["terms"]}
    memory.kinds = dict(document["kinds"])
    require(set(memory.kinds.values()) <= set(KINDS), "list of kinds")
    memory.word_rule = rule_in(saved)
    if saved.has("table"):
        table = saved.part("table")
        memory.table = {name: table.texts(name) for name in ("names", "used", "texts")}
        memory.table |= {"label": table.text("label"), "has_header": table.flag("has_header")}
        memory.table["decimal"] = "," if table.has("decimal") and table.text("decimal") == "," else "."
        memory.table["missing"] = table.texts("missing") if table.has("missing") else []
        memory.table["exact_text"] = table.has("exact_text") and table.flag("exact_text")
    classes = len(memory.classes)
    places = [*memory.numbers.values(), *memory.terms.values()]
    require(len(document["classes"]) == classes <= MAX_CLASSES and (classes or not places), "list of classes")
    require(set(map(type, places)) <= {int} and sorted(places) == list(range(len(places))), "list of features")
    features = saved.records("features", FEATURE, len(places))
    progress = saved.records("progress", PROGRESS, 1)
    require(np.isfinite(features.view(np.float64)).all(), "features")
    require(np.isfinite(progress.view(np.float64)).all(), "progress")
    contestants = saved.records("contestants", CONTESTANT, CONTESTANTS)
    require(np.isfinite(contestants.view(np.float64)).all() and (contestants["clock"] >= 1).all(), "contestants")
    memory.state = memory.state._replace(
        features=features,
        weights=saved.floats("weights", len(places), CONTESTANTS * classes),
        by_class=np.pad(saved.floats("biases", CONTESTANTS * classes)[None], ((0, 2), (0, 0))),
        progress=progress,
        contestants=contestants,
    )
    model.__setstate__((model.half_life, memory))
    return model
