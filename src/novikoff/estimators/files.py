"""Estimators to and from the model files that the command line uses."""

from dataclasses import replace
from os import PathLike

from novikoff.errors import InputError
from novikoff.estimators.base import BasePerceptron
from novikoff.estimators.family import FAMILY
from novikoff.io import model_file
from novikoff.io.encoding import Encoding
from novikoff.settings import parameters


def save(model: BasePerceptron, path: str | PathLike[str], encoding: Encoding | None = None) -> None:
    """Write a fitted estimator as JSON, atomically. It keeps all but `trace_` and `separability_`.

    Given the `encoding` of the `novikoff.read` result that it was trained on, the model will read raw files too.
    """
    if not isinstance(model, BasePerceptron):
        raise InputError(f"save takes one of novikoff's estimators, not a {type(model).__name__}.")
    core = model.model_
    if encoding is not None and encoding.width != core.width:
        raise InputError(f"The encoding makes {encoding.width:,} features, but the model has {core.width:,}.")
    model_file.write(replace(core, columns=encoding or core.columns), path)


def load(path: str | PathLike[str]) -> BasePerceptron:
    """Read a model file as a fitted estimator that can predict or train on. Loading runs no code from the file."""
    model = model_file.read(path)
    asked = model.asked
    estimator = FAMILY[asked.algorithm](**{name: getattr(asked, name) for name in parameters(asked.algorithm)})
    estimator.model_ = model
    return estimator
