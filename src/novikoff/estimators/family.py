"""The six classifiers. Each declares only the parameters and defaults that set it apart."""

from dataclasses import dataclass, make_dataclass
from typing import Any

import numpy as np

from novikoff.base.arrays import Floats, Integers, read_only
from novikoff.base.options import CurveOptions, KernelOptions, Margin, PenaltyOptions, Pick
from novikoff.estimators.base import FAMILY, BasePerceptron
from novikoff.training.variants import VARIANTS, additive, averaged, classic, dual, pocket, voted


@dataclass(kw_only=True, repr=False, eq=False)
class Perceptron(PenaltyOptions, BasePerceptron):
    """Rosenblatt's perceptron, exactly as in Li Hang, *Statistical Learning Methods*, chapter 2.

    With no stopping rule set, it gives the textbook's answer if that arrives within a fixed budget of work.
    Otherwise it warns, says why in `message_`, and gives the model of `AveragedPerceptron()`.

    >>> model = Perceptron().fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> model.coef_, model.intercept_, model.n_updates_
    (array([[1., 1.]]), array([-3.]), 7)
    """

    variant = classic.Classic


@dataclass(kw_only=True, repr=False, eq=False)
class AveragedPerceptron(PenaltyOptions, BasePerceptron):
    """The mean of the weights after every visit (Freund and Schapire, 1999): the choice for noisy data."""

    shuffle: bool = True
    standardize: bool = True
    margin: Margin = None
    variant = averaged.Averaged


@dataclass(kw_only=True, repr=False, eq=False)
class AdditivePerceptron(CurveOptions, AveragedPerceptron):
    """The averaged rule with a learned curve for each numeric column: the choice for a real table.

    A score is a sum over the columns, and over a few pairs of them. Curves are flat beyond the training range, and
    a missing value has a weight of its own. There is no `coef_`: `explain` and `plot.curves` show what each adds.
    """

    variant = additive.Additive

    @property
    def pairs_(self) -> list[tuple[str, str]]:
        """The names of the two columns in each pair that the model uses."""
        names = self.model_.columns.sources().names_of_pairs(self.model_.scorer.paired_features)
        return list(dict.fromkeys(names))


@dataclass(kw_only=True, repr=False, eq=False)
class PocketPerceptron(BasePerceptron):
    """The weights with the fewest training errors met so far (Gallant, 1990)."""

    pick: Pick = "random"
    variant = pocket.Pocket


@dataclass(kw_only=True, repr=False, eq=False)
class VotedPerceptron(BasePerceptron):
    """A vote of all the run's weights, each counted for the visits that it lasted (Freund and Schapire, 1999).

    `coef_` and `intercept_` are the last weights; predictions come from the vote.
    """

    shuffle: bool = True
    standardize: bool = True
    variant = voted.Voted


@dataclass(kw_only=True, repr=False, eq=False)
class DualPerceptron(KernelOptions, BasePerceptron):
    """The dual form, which counts each row's updates in α and so can use a kernel.

    With a kernel other than "linear", it has no `coef_`.

    >>> DualPerceptron().fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1]).alpha_
    array([2., 0., 5.])
    """

    variant = dual.Dual

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    @property
    def _learner(self) -> dual.Dual:
        learner = self.training_.learner
        assert isinstance(learner, dual.Dual)
        return learner

    @property
    def intercept_(self) -> Floats:
        """The bias of each weight vector."""
        if self._learner.is_linear:
            return super().intercept_
        return read_only(averaged.mean_plane(self._learner).bias.copy())

    @property
    def alpha_(self) -> Floats:
        """For each training row, η × its updates."""
        return read_only(self._learner.alpha)

    @property
    def support_(self) -> Integers:
        """The training rows with α above 0."""
        return read_only(np.flatnonzero(self.alpha_))

    @property
    def dual_coef_(self) -> Floats:
        """What each support row's kernel value is multiplied by in the scores."""
        return read_only(averaged.mean_plane(self._learner).weights.copy())

    def gram(self, X: Any) -> Floats:
        """The Gram matrix of the rows X under this model's kernel."""
        rows = self.model_.columns.for_the_scorer(self.features(X))
        return self._learner.kernel.gram_of_users(rows)


def estimator_of(algorithm: str) -> type[BasePerceptron]:
    """A variant that has no class above gets one from its own defaults and docstring."""
    if algorithm not in FAMILY:
        variant = VARIANTS[algorithm]
        defaults = variant.settings_with()
        name = f"{algorithm.capitalize()}Perceptron"
        parameters = [(option, Any, getattr(defaults, option)) for option in variant.options()]
        namespace = {"variant": variant, "__doc__": variant.__doc__}
        made = make_dataclass(
            name, parameters, bases=(BasePerceptron,), namespace=namespace, kw_only=True, repr=False, eq=False
        )
        made.__module__ = "novikoff"
    return FAMILY[algorithm]
