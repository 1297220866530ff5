"""The perceptron: exact, fast, and always ending with an answer."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from novikoff.estimators import (
        AveragedPerceptron,
        DualPerceptron,
        Perceptron,
        PocketPerceptron,
        VotedPerceptron,
        load,
        save,
    )
    from novikoff.estimators.explaining import explain
    from novikoff.online.perceptron import OnlinePerceptron
    from novikoff.questions import separability, suspects
    from novikoff.reading.dataset import read

__version__ = "0.2.0"
__all__ = [
    "AveragedPerceptron",
    "DualPerceptron",
    "OnlinePerceptron",
    "Perceptron",
    "PocketPerceptron",
    "VotedPerceptron",
    "explain",
    "load",
    "read",
    "save",
    "separability",
    "suspects",
]
_HOMES = {
    "OnlinePerceptron": "online.perceptron",
    "explain": "estimators.explaining",
    "read": "reading.dataset",
    "separability": "questions",
    "suspects": "questions",
}


def __getattr__(name: str) -> Any:
    # Names load on first use: scikit-learn's import alone takes longer than a small job.
    if name in ("datasets", "distributed", "plot"):
        return import_module(f"novikoff.{name}")
    if name not in __all__:
        raise AttributeError(f"module 'novikoff' has no attribute {name!r}")
    home = _HOMES.get(name, "estimators")
    globals()[name] = getattr(import_module(f"novikoff.{home}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "datasets", "distributed", "plot"]
