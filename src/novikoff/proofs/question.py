"""The whole answer to "can these classes be separated?"."""

from dataclasses import replace
from typing import Any

import numpy as np

from novikoff.arrays import Labels
from novikoff.data import Samples, check_finite, samples_from
from novikoff.narrowing import UsedColumns
from novikoff.proofs.decision import decide
from novikoff.proofs.margins import measure
from novikoff.proofs.result import Separability, widened
from novikoff.proofs.solver import Budget

BUDGET = 2e11
_THE_REST_OR_NOT = np.array([False, True])


def separability(
    X: Any,
    y: Any,
    *,
    fit_intercept: bool = True,
    sample_weight: Any = None,
    classes: Any = None,
    budget: float = BUDGET,
) -> Separability:
    """Decide whether a hyperplane separates the classes, and prove it.

    With three or more classes the question is whether one multiclass perceptron can fit them all, and
    `against_rest` holds the answer for each class against the others.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n_rows, n_features)
    y : array of shape (n_rows,)
    fit_intercept : bool, default=True
        If False, the hyperplane must pass through the origin.
    sample_weight : array of shape (n_rows,), optional
        Rows of weight 0 are left out; other weights make no difference.
    classes : list, optional
        The classes, if the rows do not show them all. Without it, rows of a single class go on the positive side,
        unless their label is False, 0 or below 0.
    budget : float, default=2e11
        Arithmetic operations to spend, roughly, before answering `separable=None`.

    Examples
    --------
    >>> proof = separability([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> proof.separable, round(proof.mistake_bound)
    (True, 117)
    """
    samples, names = samples_from(X, y, None, sample_weight, classes)
    check_finite(samples.X)
    if len(names) == 1:
        names = _with_an_absent_class(names)
        samples = replace(samples, labels=np.full_like(samples.labels, names[0] is None))
    used = UsedColumns.of(samples.X)
    return widened(_answer_all(samples.with_rows(used.narrow(samples.X)), names, fit_intercept, budget), used)


def _with_an_absent_class(classes: Labels) -> Labels:
    (name,) = classes.tolist()
    is_negative = isinstance(name, int | float) and name <= 0
    return np.array([name, None] if is_negative else [None, name], dtype=object)


def _answer_all(samples: Samples, classes: Labels, fit_intercept: bool, budget: float) -> Separability:
    if len(classes) == 2:
        return _answer(samples, classes, fit_intercept, Budget(budget))
    against_rest = {}
    for number, name in enumerate(classes.tolist()):
        question = replace(samples, labels=(samples.labels == number).astype(np.int16))
        against_rest[name] = _answer(question, _THE_REST_OR_NOT, fit_intercept, Budget(budget / len(classes)))
    if all(against_rest.values()):  # then only a row's own class scores above 0
        weights = np.array([each.coef for each in against_rest.values()])
        bias = np.array([each.intercept for each in against_rest.values()])
        proof = measure(Separability(True, "", classes, fit_intercept, weights, bias), samples, Budget(budget))
    else:
        proof = _answer(samples, classes, fit_intercept, Budget(budget))
    return replace(proof, against_rest=against_rest)


def _answer(samples: Samples, classes: Labels, fit_intercept: bool, budget: Budget) -> Separability:
    proof = decide(samples, classes, fit_intercept, budget)
    return measure(proof, samples, budget) if proof.separable else proof
