"""Estimators to and from the model files that the command line uses."""

from dataclasses import replace
from os import PathLike
from typing import Any

from novikoff.base.errors import InputError
from novikoff.estimators.family import estimator_of
from novikoff.estimators.tagging import Segmenter, StructuredPerceptron
from novikoff.model.columns.encoding import Encoding
from novikoff.training.saving import files
from novikoff.training.sequences import SequenceLearner
from novikoff.training.trained import Trained


def save(model: Any, path: str | PathLike[str], encoding: Encoding | None = None) -> None:
    """Write a fitted estimator as JSON, atomically. It keeps all but `trace_` and `separability_`.

    Given the `encoding` of the `novikoff.read` result that it was trained on, the model will read raw files too.
    """
    training = model.training_ if hasattr(type(model), "training_") else model
    if encoding is not None:
        if encoding.width != training.columns.width:
            raise InputError(
                f"The encoding makes {encoding.width:,} features, but the model has {training.columns.width:,}."
            )
        training = replace(training, columns=replace(training.columns, encoding=encoding))
    files.write(training, path)


def load(path: str | PathLike[str]) -> Any:
    """Read a model file as a fitted estimator that can predict or train on. Loading runs no code from the file."""
    training = files.read(path, object)
    if isinstance(training, SequenceLearner):
        return (Segmenter if training.cuts_text else StructuredPerceptron).around(training)
    if not isinstance(training, Trained):
        return training
    kind = estimator_of(training.asked.algorithm)
    estimator = kind(**{name: getattr(training.asked, name) for name in kind.variant.options()})
    estimator.training_ = training
    return estimator
