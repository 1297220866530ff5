"""`explain`, for an estimator and the rows as it takes them."""

from typing import Any

from novikoff.analysis.explanations import Explanation
from novikoff.base.errors import InputError
from novikoff.estimators.base import BasePerceptron


def explain(model: BasePerceptron, X: Any) -> Explanation:
    """Tell why a fitted linear model scores the rows of X as it does.

    The result has `importance`, which ranks X's own columns; `strongest`, the words and categories that speak for
    each class; and `row(i)`, which splits one row's score into parts. `plot.explanation` draws it.
    """
    if not isinstance(model, BasePerceptron):
        raise InputError(f"explain takes one of novikoff's batch estimators, not a {type(model).__name__}.")
    return Explanation(model.model_, model.features(X))
