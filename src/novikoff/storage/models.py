"""Each kind of model that a file can hold."""

from collections.abc import Callable
from os import PathLike
from typing import Any, NamedTuple, TypeVar

from novikoff.base.errors import InputError
from novikoff.storage import documents, migrations, model_file, online_file, tagger_file
from novikoff.storage.documents import Document
from novikoff.tagging.tagger import Tagger
from novikoff.training.model import Model
from novikoff.training.online.perceptron import OnlinePerceptron

Wanted = TypeVar("Wanted")


class ModelKind(NamedTuple):
    model_class: type
    document_of: Callable[[Any], Document]
    model_of: Callable[[Document], Any]
    description: str  # for a command that does not take it


KINDS = {
    "batch": ModelKind(
        Model,
        model_file.document_of,
        model_file.model_of,
        "a classifier. `novikoff train --warm-start` goes on with it",
    ),
    "online": ModelKind(
        OnlinePerceptron,
        online_file.document_of,
        online_file.model_of,
        "an online model, which this command does not take. `novikoff online --warm-start` goes on with it",
    ),
    "tagger": ModelKind(
        Tagger,
        tagger_file.document_of,
        tagger_file.model_of,
        "a tagger, which only `novikoff tagger`, `predict`, `evaluate` and `explain` take",
    ),
}


def write(model: object, path: str | PathLike[str]) -> None:
    for name, kind in KINDS.items():
        if isinstance(model, kind.model_class):
            documents.write({"kind": name} | kind.document_of(model), path)
            return
    raise InputError(f"save takes one of novikoff's estimators, not a {type(model).__name__}.")


def read(path: str | PathLike[str], wanted: type[Wanted]) -> Wanted:
    """`object` takes a model of any kind."""
    document = documents.read(path)
    with documents.checking(path):
        document = migrations.brought_up_to_date(document)
        kind = KINDS[document["kind"]]
        model = kind.model_of(document)
    if not isinstance(model, wanted):
        raise InputError(f"{path} is {kind.description}.")
    return model
