"""Writing a model together with its training, and reading it back to go on."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from typing import Any, NamedTuple, TypeVar

from novikoff.base.errors import InputError
from novikoff.base.parts import Entry
from novikoff.model import files
from novikoff.model.model import Model, model_of
from novikoff.training.online.perceptron import OnlinePerceptron
from novikoff.training.saving import batch, online, sequences
from novikoff.training.sequences import SequenceLearner
from novikoff.training.trained import Trained

Wanted = TypeVar("Wanted")


class _Training(NamedTuple):
    holder: type
    model_and_entry: Callable[[Any], tuple[Model, Entry]]
    restored: Callable[[Model, Entry], Any]
    description: str  # for a command that cannot go on with it


_TRAININGS = {
    "batch": _Training(Trained, batch.model_and_entry, batch.restored_from, "a classifier, for `novikoff train`"),
    "online": _Training(
        OnlinePerceptron, online.model_and_entry, online.restored_from, "an online model, for `novikoff online`"
    ),
    "sequences": _Training(
        SequenceLearner, sequences.model_and_entry, sequences.restored_from, "a tagger, for `novikoff tagger`"
    ),
}


def entry_with_training(holder: Any) -> Entry:
    """The content of the file of a model, or of anything that trains one."""
    for name, training in _TRAININGS.items():
        if isinstance(holder, training.holder):
            model, entry = training.model_and_entry(holder)
            return replace(model, training={"kind": name} | entry).entry()
    return model_of(holder).entry()


def write(holder: Any, path: str | PathLike[str]) -> None:
    files.write(entry_with_training(holder), path)


def read(path: str | PathLike[str], wanted: type[Wanted]) -> Wanted:
    """What can go on training the model in a file. `object` takes any kind."""
    return training_of(Model.load(path), wanted, path)


def training_of(model: Model, wanted: type[Wanted], name: str | PathLike[str] = "This") -> Wanted:
    if model.training is None:
        raise InputError(f"{name} is a model that only predicts, and holds nothing of its training.")
    with files.checking(name):
        training = _TRAININGS[model.training["kind"]]
        holder = training.restored(model, model.training)
    if not isinstance(holder, wanted):
        raise InputError(f"{name} is {training.description}.")
    return holder
