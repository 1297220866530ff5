"""Whether classes can be separated, with a proof either way, and Novikoff's bound."""

from dataclasses import replace
from typing import Any

import numpy as np

from novikoff.data import Samples, check_finite, samples_from
from novikoff.proofs.checks import leads_of
from novikoff.proofs.decision import decide, expected_work, find_twins
from novikoff.proofs.margins import measure
from novikoff.proofs.result import Separability
from novikoff.proofs.solver import Budget

__all__ = ["Budget", "Separability", "decide", "expected_work", "find_twins", "leads_of", "measure", "separability"]

BUDGET = 2e11


def separability(
    X: Any, y: Any, *, fit_intercept: bool = True, sample_weight: Any = None, budget: float = BUDGET
) -> Separability:
    """Decide whether a hyperplane separates the classes, and prove it.

    With three or more classes the question is whether one multiclass perceptron can fit them all, and
    `against_rest` holds the answer for each class against the others.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n_rows, n_features)
    y : array of shape (n_rows,)
    fit_intercept : bool
        If False, the hyperplane must pass through the origin.
    sample_weight : array of shape (n_rows,), optional
        Rows of weight 0 are left out; other weights make no difference.
    budget : float
        Arithmetic operations to spend, roughly, before answering `separable=None`.

    Examples
    --------
    >>> proof = separability([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> proof.separable, round(proof.mistake_bound)
    (True, 117)
    """
    samples, classes = samples_from(X, y, None, sample_weight)
    check_finite(samples.X)

    def answer(question: Samples, names: Any, allowed: Budget, known: Separability | None = None) -> Separability:
        proof = known or decide(question, names, fit_intercept, allowed)
        return measure(proof, question, allowed) if proof.separable else proof

    against_rest = {}
    for number, name in enumerate(classes.tolist() if len(classes) > 2 else ()):
        question = replace(samples, labels=(samples.labels == number).astype(np.int16))
        against_rest[name] = answer(question, np.array([False, True]), Budget(budget / len(classes)))
    known = None
    if against_rest and all(against_rest.values()):  # then only a row's own class scores above 0
        weights, bias = (
            np.array([getattr(each, part) for each in against_rest.values()]) for part in ("coef", "intercept")
        )
        known = Separability(True, "", classes, fit_intercept, weights, bias)
    return replace(answer(samples, classes, Budget(budget), known), against_rest=against_rest)
