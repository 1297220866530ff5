"""Estimators to and from the model files that the command line uses."""

from dataclasses import replace
from os import PathLike
from typing import Any

from novikoff.base.errors import InputError
from novikoff.estimators.base import FAMILY, BasePerceptron
from novikoff.storage import documents, model_file
from novikoff.storage import online_file as online_files
from novikoff.tables.encoding.encoding import Encoding
from novikoff.training.online.perceptron import OnlinePerceptron


def save(model: BasePerceptron | OnlinePerceptron, path: str | PathLike[str], encoding: Encoding | None = None) -> None:
    """Write a fitted estimator as JSON, atomically. It keeps all but `trace_` and `separability_`.

    Given the `encoding` of the `novikoff.read` result that it was trained on, the model will read raw files too.
    """
    if isinstance(model, OnlinePerceptron):
        online_files.write(model, path)
        return
    if not isinstance(model, BasePerceptron):
        raise InputError(f"save takes one of novikoff's estimators, not a {type(model).__name__}.")
    core = model.model_
    if encoding is not None and encoding.width != core.width:
        raise InputError(f"The encoding makes {encoding.width:,} features, but the model has {core.width:,}.")
    model_file.write(replace(core, inputs=replace(core.inputs, encoding=encoding or core.inputs.encoding)), path)


def load(path: str | PathLike[str]) -> Any:
    """Read a model file as a fitted estimator that can predict or train on. Loading runs no code from the file."""
    document = documents.read(path)
    if documents.is_online(document):
        return online_files.of_document(document, path)
    model = model_file.of_document(document, path)
    kind = FAMILY[model.asked.algorithm]
    estimator = kind(**{name: getattr(model.asked, name) for name in kind.variant.options()})
    estimator.model_ = model
    return estimator
