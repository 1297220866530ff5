"""The perceptron: exact, fast, and always ending with an answer."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from novikoff.analysis.explaining import explain
    from novikoff.analysis.questions import separability, suspects
    from novikoff.estimators import (
        AdditivePerceptron,
        AveragedPerceptron,
        DualPerceptron,
        Perceptron,
        PocketPerceptron,
        Segmenter,
        StructuredPerceptron,
        VotedPerceptron,
        load,
        save,
    )
    from novikoff.model.model import Model
    from novikoff.reading.dataset import read
    from novikoff.training.online.perceptron import OnlinePerceptron

__version__ = "0.3.0"
__all__ = [
    "AdditivePerceptron",
    "AveragedPerceptron",
    "DualPerceptron",
    "Model",
    "OnlinePerceptron",
    "Perceptron",
    "PocketPerceptron",
    "Segmenter",
    "StructuredPerceptron",
    "VotedPerceptron",
    "explain",
    "load",
    "read",
    "save",
    "separability",
    "suspects",
]
_HOMES = {
    "Model": "model.model",
    "OnlinePerceptron": "training.online.perceptron",
    "explain": "analysis.explaining",
    "read": "reading.dataset",
    "separability": "analysis.questions",
    "suspects": "analysis.questions",
}


def __getattr__(name: str) -> Any:
    # Names load on first use: scikit-learn's import alone takes longer than a small job.
    if name in ("datasets", "distributed", "plot"):
        return import_module(f"novikoff.{name}")
    if name not in __all__ and name.endswith("Perceptron"):
        family = import_module("novikoff.estimators.family")
        if (algorithm := name.removesuffix("Perceptron").lower()) in family.VARIANTS:
            return family.estimator_of(algorithm)
    if name not in __all__:
        raise AttributeError(f"module 'novikoff' has no attribute {name!r}")
    home = _HOMES.get(name, "estimators")
    globals()[name] = getattr(import_module(f"novikoff.{home}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "datasets", "distributed", "plot"]
