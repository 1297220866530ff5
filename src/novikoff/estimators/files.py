"""Estimators to and from the model files that the command line uses."""

from dataclasses import replace
from os import PathLike

from novikoff.encoding.encoding import Encoding
from novikoff.errors import InputError
from novikoff.estimators.base import FAMILY, BasePerceptron
from novikoff.storage import model_file


def save(model: BasePerceptron, path: str | PathLike[str], encoding: Encoding | None = None) -> None:
    """Write a fitted estimator as JSON, atomically. It keeps all but `trace_` and `separability_`.

    Given the `encoding` of the `novikoff.read` result that it was trained on, the model will read raw files too.
    """
    if not isinstance(model, BasePerceptron):
        raise InputError(f"save takes one of novikoff's estimators, not a {type(model).__name__}.")
    core = model.model_
    if encoding is not None and encoding.width != core.width:
        raise InputError(f"The encoding makes {encoding.width:,} features, but the model has {core.width:,}.")
    model_file.write(replace(core, inputs=replace(core.inputs, encoding=encoding or core.inputs.encoding)), path)


def load(path: str | PathLike[str]) -> BasePerceptron:
    """Read a model file as a fitted estimator that can predict or train on. Loading runs no code from the file."""
    model = model_file.read(path)
    kind = FAMILY[model.asked.algorithm]
    estimator = kind(**{name: getattr(model.asked, name) for name in kind.variant.options()})
    estimator.model_ = model
    return estimator
