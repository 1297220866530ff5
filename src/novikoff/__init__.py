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
    from novikoff.proofs import separability
    from novikoff.reading.dataset import read

__version__ = "0.1.0"
__all__ = [
    "AveragedPerceptron",
    "DualPerceptron",
    "Perceptron",
    "PocketPerceptron",
    "VotedPerceptron",
    "load",
    "read",
    "save",
    "separability",
]


def __getattr__(name: str) -> Any:
    # Names load on first use: scikit-learn's import alone takes longer than a small job.
    if name in ("datasets", "distributed", "plot"):
        return import_module(f"novikoff.{name}")
    if name not in __all__:
        raise AttributeError(f"module 'novikoff' has no attribute {name!r}")
    home = {"read": "reading.dataset", "separability": "proofs"}.get(name, "estimators")
    globals()[name] = getattr(import_module(f"novikoff.{home}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "datasets", "distributed", "plot"]
