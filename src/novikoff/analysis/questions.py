"""Questions about labelled rows, which need no model and no scikit-learn."""

from dataclasses import replace
from typing import Any

import numpy as np

from novikoff import proofs
from novikoff.analysis.suspects import Suspects, find_suspects
from novikoff.base.arrays import Flags, Labels
from novikoff.base.errors import InputError
from novikoff.base.settings import Settings
from novikoff.linear.samples import Samples, samples_from
from novikoff.proofs import BUDGET, Separability
from novikoff.survey.frames import first_rows
from novikoff.training.learner import seed_of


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
    A data frame's rows with a missing number are left out.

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
    rows, inputs, _, is_complete = first_rows(X)
    columns = proofs.UserColumns(
        inputs.matching_encoding.names_of if inputs.matching_encoding else None, inputs.features_of
    )
    samples, found = samples_from(rows, y, None, sample_weight, classes)
    return separability_of_complete_rows(samples, found, is_complete, fit_intercept, budget, columns)


def separability_of_complete_rows(
    samples: Samples,
    classes: Labels,
    is_complete: Flags | None,
    fit_intercept: bool,
    budget: float,
    columns: proofs.UserColumns,
) -> Separability:
    """Decide separability on the rows that have no gap, as a verdict must not rest on values that were filled in."""
    if is_complete is None:
        return proofs.separability(samples, classes, fit_intercept, budget, columns)
    complete = replace(samples, active=samples.active[is_complete[samples.active]])
    lost = np.setdiff1d(samples.labels[samples.active], samples.labels[complete.active])
    if len(lost):
        problem = f"Every row of the class {classes[lost[0]]} has a missing number, and a verdict needs complete rows."
        raise InputError(f"{problem} Fill them in, or leave that column out.")
    proof = proofs.separability(complete, classes, fit_intercept, budget, columns)
    return replace(proof, rows_with_gaps=np.flatnonzero(~is_complete))


def suspects(X: Any, y: Any, *, random_state: int = 0) -> Suspects:
    """Rank the rows by how much their labels are in doubt, the most doubtful first.

    Each row is scored by averaged perceptrons that did not train on it. X may be a raw data frame.
    The result acts as an array of row numbers from 0, and also has `labels`, `likelier` and `scores`.
    """
    seed = seed_of(Settings(random_state=random_state))
    rows, inputs, _, _ = first_rows(X)
    return find_suspects(*samples_from(rows, y), inputs, seed)
