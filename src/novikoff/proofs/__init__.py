"""Whether classes can be separated, with a proof either way, and Novikoff's bound."""

from typing import Any

from novikoff.data import check_finite, samples_from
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

    def answer(labels: Any, names: Any, allowed: Budget) -> Separability:
        question = type(samples)(samples.X, labels, samples.importance, samples.active)
        proof = decide(question, names, fit_intercept, allowed)
        return measure(proof, question, allowed) if proof.separable else proof

    result = answer(samples.labels, classes, Budget(budget))
    if len(classes) > 2:
        for number, name in enumerate(classes.tolist()):
            labels = (samples.labels == number).astype(samples.labels.dtype)
            result.against_rest[name] = answer(labels, classes[:2] == classes[1], Budget(budget / len(classes)))
    return result
