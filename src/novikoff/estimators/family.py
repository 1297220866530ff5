"""The five classifiers. Each declares only the parameters and defaults that set it apart."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from novikoff.estimators.base import BasePerceptron

_COMMON = """
    Parameters
    ----------
    eta0 : float
        The step size η.
    max_iter : int, "auto" or None
        Passes. None runs until converged or proven not separable.
    max_updates : int or None
        Stop after this many updates.
    shuffle : bool
        Take the rows in a new order on each pass.
    pick : {"next", "random"}
        Fix the next mistake in order, or one drawn uniformly from all current mistakes.
    zero : {"mistake", "positive", "negative"}
        What a score of exactly 0 counts as.
    margin : float or "auto"
        Update while y(w·x + b) ≤ margin. "auto" is η per standardised feature, and 0 without `standardize`.
    standardize : bool
        Train as on standardised columns. `coef_` stays in the units of X.
    trace : bool
        Record every update in `trace_`.
    tol : float or None
        Stop when the mean loss has not fallen by this much for `n_iter_no_change` passes.
    n_jobs : int or None
        Threads for the steps that can use them; None uses up to eight cores. Results do not depend on it.
    random_state, fit_intercept, class_weight, warm_start, verbose, early_stopping, validation_fraction
        As in scikit-learn's `Perceptron`.
"""


@dataclass(kw_only=True, repr=False, eq=False)
class _Penalised(BasePerceptron):
    penalty: str | None = None
    alpha: float = 0.0001
    l1_ratio: float = 0.15


class Perceptron(_Penalised):
    """Rosenblatt's perceptron, exactly as in Li Hang, *Statistical Learning Methods*, chapter 2.

    With no stopping rule set, it gives the textbook's answer if that arrives within a fixed budget of work.
    Otherwise it warns, says why in `message_`, and gives the model of `AveragedPerceptron()`.
    `penalty`, `alpha` and `l1_ratio` are as in scikit-learn.

    >>> model = Perceptron().fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> model.coef_, model.intercept_, model.n_updates_
    (array([[1., 1.]]), array([-3.]), 7)
    """

    _algorithm = "classic"


@dataclass(kw_only=True, repr=False, eq=False)
class AveragedPerceptron(_Penalised):
    """The mean of the weights after every visit (Freund and Schapire, 1999): the choice for noisy data.

    `penalty`, `alpha` and `l1_ratio` are as in scikit-learn.
    """

    shuffle: bool = True
    standardize: bool = True
    margin: float | str = "auto"
    _algorithm = "averaged"


@dataclass(kw_only=True, repr=False, eq=False)
class PocketPerceptron(BasePerceptron):
    """The weights with the fewest training errors met so far (Gallant, 1990)."""

    pick: str = "random"
    _algorithm = "pocket"


@dataclass(kw_only=True, repr=False, eq=False)
class VotedPerceptron(BasePerceptron):
    """A vote of all the run's weights, each counted for the visits that it lasted (Freund and Schapire, 1999).

    `coef_` and `intercept_` are the last weights; predictions come from the vote.
    """

    shuffle: bool = True
    standardize: bool = True
    _algorithm = "voted"


@dataclass(kw_only=True, repr=False, eq=False)
class DualPerceptron(BasePerceptron):
    """The dual form, which counts each row's updates in α and so can use a kernel.

    `kernel` is "linear", "rbf", "poly", "precomputed" or a function of two matrices, with `gamma`, `degree`,
    `coef0` and `cache_size` as in scikit-learn's `SVC`. `average=True` predicts with α averaged over the run.

    >>> DualPerceptron().fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1]).alpha_
    array([2., 0., 5.])
    """

    kernel: Any = "linear"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 0.0
    cache_size: float = 200
    average: bool = False
    _algorithm = "dual"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    @property
    def alpha_(self) -> np.ndarray:
        """For each training row, η × its updates."""
        return self.model_.alpha

    @property
    def support_(self) -> np.ndarray:
        """The training rows with α above 0."""
        return np.flatnonzero(self.alpha_)

    @property
    def dual_coef_(self) -> np.ndarray:
        """What each support row's kernel value is multiplied by in the scores."""
        return self.model_.final_plane().weights

    def gram(self, X: Any) -> np.ndarray:
        """The Gram matrix of the rows X under this model's kernel."""
        rows = self.model_.scaling.apply(self.features(X))
        return self.model_.kernel.gram(rows, np.arange(rows.shape[0]))


FAMILY = {
    kind._algorithm: kind
    for kind in (Perceptron, DualPerceptron, PocketPerceptron, AveragedPerceptron, VotedPerceptron)
}
for _kind in FAMILY.values():
    _kind.__doc__ = f"{_kind.__doc__}\n{_COMMON}"
