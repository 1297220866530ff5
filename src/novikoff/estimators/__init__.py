"""The scikit-learn classifiers, and their model files."""

from novikoff.estimators.base import FAMILY
from novikoff.estimators.family import (
    AdditivePerceptron,
    AveragedPerceptron,
    DualPerceptron,
    Perceptron,
    PocketPerceptron,
    VotedPerceptron,
)
from novikoff.estimators.files import load, save
from novikoff.estimators.tagging import Segmenter, StructuredPerceptron

__all__ = [
    "FAMILY",
    "AdditivePerceptron",
    "AveragedPerceptron",
    "DualPerceptron",
    "Perceptron",
    "PocketPerceptron",
    "Segmenter",
    "StructuredPerceptron",
    "VotedPerceptron",
    "load",
    "save",
]
