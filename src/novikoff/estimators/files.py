"""Estimators to and from the model files that the command line uses."""

from dataclasses import replace
from os import PathLike
from typing import Any

from novikoff.base.errors import InputError
from novikoff.estimators.base import BasePerceptron
from novikoff.estimators.family import estimator_of
from novikoff.estimators.tagging import Segmenter, StructuredPerceptron
from novikoff.storage import models
from novikoff.tables.encoding.encoding import Encoding
from novikoff.tagging.tagger import Tagger
from novikoff.training.model import Model


def save(model: Any, path: str | PathLike[str], encoding: Encoding | None = None) -> None:
    """Write a fitted estimator as JSON, atomically. It keeps all but `trace_` and `separability_`.

    Given the `encoding` of the `novikoff.read` result that it was trained on, the model will read raw files too.
    """
    if isinstance(model, StructuredPerceptron | Segmenter):
        model = model.tagger_
    if not isinstance(model, BasePerceptron):
        models.write(model, path)
        return
    core = model.model_
    if encoding is not None and encoding.width != core.width:
        raise InputError(f"The encoding makes {encoding.width:,} features, but the model has {core.width:,}.")
    if encoding is not None:
        core = replace(core, inputs=replace(core.inputs, encoding=encoding))
    models.write(core, path)


def load(path: str | PathLike[str]) -> Any:
    """Read a model file as a fitted estimator that can predict or train on. Loading runs no code from the file."""
    model = models.read(path, object)
    if isinstance(model, Tagger):
        return (Segmenter if model.cuts_text else StructuredPerceptron).around(model)
    if not isinstance(model, Model):
        return model
    kind = estimator_of(model.asked.algorithm)
    estimator = kind(**{name: getattr(model.asked, name) for name in kind.variant.options()})
    estimator.model_ = model
    return estimator
