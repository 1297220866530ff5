"""An online perceptron's part of the model format."""

from typing import Any, get_args

import numpy as np

from novikoff.base.errors import InputError
from novikoff.linear.labels import MAX_CLASSES
from novikoff.loops.online import CONTESTANT, CONTESTANTS, FEATURE, PROGRESS, SHARPEST
from novikoff.storage.arrays import Parts, pack, require
from novikoff.storage.documents import Document
from novikoff.tables.encoding.calendar import DateOrder
from novikoff.tables.encoding.stream_columns import StreamColumns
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
        "zones": [[_plain(column), offset] for column, offset in memory.zones.items()],
        "table": memory.table._asdict() if memory.table.names else None,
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
    memory.zones = {column: float(offset) for column, offset in document.get("zones", ())}
    memory.word_rule = rule_in(saved)
    if saved.has("table"):
        memory.table = _table(saved.part("table"))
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
    require((np.abs(contestants["sharpness"]) <= SHARPEST).all(), "contestants")
    memory.state = memory.state._replace(
        features=features,
        weights=saved.floats("weights", len(places), CONTESTANTS * classes),
        by_class=np.pad(saved.floats("biases", CONTESTANTS * classes)[None], ((0, 2), (0, 0))),
        progress=progress,
        contestants=contestants,
    )
    model.__setstate__((model.half_life, memory))
    return model


def _table(saved: Parts) -> StreamColumns:
    date_order: Any = saved.text("date_order") if saved.has("date_order") else None
    require(date_order in (None, *get_args(DateOrder)), "order of dates")
    return StreamColumns(
        names=saved.texts("names"),
        used=saved.texts("used"),
        texts=saved.texts("texts"),
        numbers=saved.texts("numbers") if saved.has("numbers") else (),
        label=saved.text("label"),
        has_header=saved.flag("has_header"),
        decimal="," if saved.has("decimal") and saved.text("decimal") == "," else ".",
        exact_text=saved.has("exact_text") and saved.flag("exact_text"),
        missing=saved.texts("missing") if saved.has("missing") else (),
        date_order=date_order,
    )
