"""An online perceptron's part of the model format."""

from os import PathLike
from typing import Any

import numpy as np

from novikoff.base.errors import InputError
from novikoff.linear.labels import MAX_CLASSES
from novikoff.loops.stream import FEATURE, PROGRESS
from novikoff.storage import documents
from novikoff.storage.arrays import Parts, pack, require
from novikoff.storage.documents import Document
from novikoff.training.online.perceptron import OnlinePerceptron


def write(model: OnlinePerceptron, path: str | PathLike[str]) -> None:
    memory = model.memory
    stream = memory.stream
    document = {
        "kind": documents.ONLINE,
        "half_life": model.half_life,
        "max_features": model.max_features,
        "classes": [_plain(name) for name in memory.classes],
        "numbers": [[_plain(name), place] for name, place in memory.numbers.items()],
        "terms": [[_plain(column), term, place] for (column, term), place in memory.terms.items()],
        "table": memory.table,
        "features": pack(stream.features[: memory.width]),
        "weights": pack(stream.weights[: memory.width]),
        "biases": pack(stream.by_class[:2]),
        "progress": pack(stream.progress),
    }
    documents.write(document, path)


def _plain(name: Any) -> Any:
    name = name.item() if isinstance(name, np.generic) else name
    if not isinstance(name, str | int | float):
        raise InputError(f"A model file holds labels and column names that are text or numbers, not {name!r}.")
    return name


def read(path: str | PathLike[str]) -> OnlinePerceptron:
    return of_document(documents.read(path), path)


def of_document(document: Document, path: str | PathLike[str]) -> OnlinePerceptron:
    if not documents.is_online(document):
        raise InputError(f"{path} is not an online model. `novikoff train --warm-start` goes on with it.")
    with documents.checking(path):
        return _model(document)


def _model(document: Document) -> OnlinePerceptron:
    saved = Parts(document)
    model = OnlinePerceptron(saved.number("half_life"), saved.whole_number("max_features", below=2**62))
    memory = model.memory
    memory.classes = {name: number for number, name in enumerate(document["classes"])}
    memory.numbers = dict(document["numbers"])
    memory.terms = {(column, term): place for column, term, place in document["terms"]}
    if saved.has("table"):
        table = saved.part("table")
        memory.table = {name: table.texts(name) for name in ("names", "used", "texts")}
        memory.table |= {"label": table.text("label"), "has_header": table.flag("has_header")}
    classes = len(memory.classes)
    places = [*memory.numbers.values(), *memory.terms.values()]
    require(len(document["classes"]) == classes <= MAX_CLASSES and (classes or not places), "list of classes")
    require(set(map(type, places)) <= {int} and sorted(places) == list(range(len(places))), "list of features")
    features = saved.records("features", FEATURE, len(places))
    progress = saved.records("progress", PROGRESS, 1)
    require(np.isfinite(features.view(np.float64)).all(), "features")
    require(np.isfinite(progress.view(np.float64)).all() and progress["clock"] >= 1, "progress")
    memory.stream = memory.stream._replace(
        features=features,
        weights=saved.floats("weights", len(places), 2 * classes),
        by_class=np.pad(saved.floats("biases", 2, classes), ((0, 2), (0, 0))),
        progress=progress,
    )
    model.__setstate__((model.half_life, memory))
    return model
