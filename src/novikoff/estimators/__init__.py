"""The scikit-learn classifiers, and their model files."""

from novikoff.estimators.base import FAMILY
from novikoff.estimators.family import AveragedPerceptron, DualPerceptron, Perceptron, PocketPerceptron, VotedPerceptron
from novikoff.estimators.files import load, save

__all__ = [
    "FAMILY",
    "AveragedPerceptron",
    "DualPerceptron",
    "Perceptron",
    "PocketPerceptron",
    "VotedPerceptron",
    "load",
    "save",
]
