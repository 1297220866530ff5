"""The answer to "can these classes be separated?", with its proof."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from novikoff.base.arrays import Floats, Integers, Labels, Matrix
from novikoff.base.errors import InputError
from novikoff.linear.labels import vectors_for
from novikoff.linear.matrices import check_finite
from novikoff.linear.narrowing import UsedColumns
from novikoff.linear.samples import samples_from
from novikoff.proofs import checks, wording
from novikoff.proofs.findings import Certainty, FollowUp, Removal

_NO_FOLLOW_UP = "Only the result of separability(X, y) itself keeps the rows that this needs."


@dataclass(frozen=True, repr=False, eq=False)
class Separability:
    """A verdict and its proof. Fields that do not apply to the verdict are None.

    Attributes
    ----------
    separable : bool or None
        None if the question could not be decided; `reason` says why.
    coef, intercept, margin
        The widest separator, scaled so that the nearest rows score ±1, and its distance to them.
    radius, gamma, mistake_bound
        Novikoff's R, γ and (R/γ)², on rows extended by a constant 1. `witness` is the plane that attains γ.
    optimal : bool
        Whether `margin` and `gamma` are known to be the best. If not, they are lower bounds, and
        `mistake_bound` still holds.
    conflict_rows, conflict_weights, conflict_rivals
        Rows (from 0) whose weights sum to 1 within each of two classes and give both the same weighted mean.
        A conflict among more classes weights each row's update against its rival class, and these cancel.
    certain_rows, certain_columns, certain_coef, certain_intercept
        Rows that some plane gets strictly right while it gets no row wrong, and such a plane on few columns.
        If the classes are not separable and there are any, that is quasi-complete separation. They are worked out
        on first use, and are None if that cannot be done; `certain_reason` then says why.
    against_rest : dict
        With three or more classes, the result for each class against all the others.
    """

    separable: bool | None
    reason: str = ""
    classes: Labels = field(default_factory=lambda: np.zeros(0))
    fit_intercept: bool = True
    coef: Floats | None = None
    intercept: Floats | float | None = None
    margin: float | None = None
    radius: float | None = None
    gamma: float | None = None
    mistake_bound: float | None = None
    witness: Floats | None = None
    optimal: bool = False
    conflict_rows: Integers | None = None
    conflict_weights: Floats | None = None
    conflict_rivals: Labels | None = None
    conflict_labels: Labels | None = None
    rows_with_gaps: Integers | None = None  # which the verdict leaves out
    against_rest: dict[Any, "Separability"] = field(default_factory=dict)
    closest: Integers | None = None  # the solver's last working set, from which the next solve starts
    follow_up: FollowUp | None = None

    tolerance = checks.TOLERANCE

    @property
    def separator(self) -> tuple[Floats, Floats]:
        """Weights and biases, one for each weight vector."""
        return np.atleast_2d(np.asarray(self.coef, np.float64)), np.atleast_1d(np.asarray(self.intercept, np.float64))

    @property
    def conflict(self) -> "Conflict":
        parts = self.conflict_rows, self.conflict_weights, self.conflict_labels, self.conflict_rivals
        return Conflict(*map(np.asarray, parts))

    @cached_property
    def _certainty(self) -> Certainty | str:
        """The quasi-separated rows and their plane, or a sentence on why they are not known."""
        if self.separable is None or self.follow_up is None:
            return _NO_FOLLOW_UP if self.separable is not None else "The verdict is undecided."
        if self.separable:
            return Certainty(self.follow_up.rows(), *self.separator)
        try:
            return self.follow_up.certainty()
        except InputError as error:
            return str(error)

    @property
    def certain_reason(self) -> str:
        return self._certainty if isinstance(self._certainty, str) else ""

    @property
    def certain_rows(self) -> Integers | None:
        return None if isinstance(self._certainty, str) else self._certainty.rows

    @property
    def certain_coef(self) -> Floats | None:
        return None if isinstance(self._certainty, str) else _flat(self._certainty.weights)

    @property
    def certain_intercept(self) -> Floats | float | None:
        return None if isinstance(self._certainty, str) else _flat(self._certainty.bias)

    @property
    def certain_columns(self) -> list[Any] | None:
        """The columns that separate `certain_rows`: their names, or for an array their numbers from 0."""
        if self.certain_rows is None or self.follow_up is None:
            return None
        used = (
            [] if self.certain_coef is None else np.flatnonzero(np.atleast_2d(self.certain_coef).any(axis=0)).tolist()
        )
        if not isinstance(self._certainty, str):
            used = sorted({*used, *self._certainty.copies})
        if self.follow_up.columns.names is None or not used:
            return used
        return self.follow_up.columns.names(np.array(used))

    def fewest_to_remove(self, budget: float | None = None) -> Removal:
        """Rows whose removal leaves the rest separable: the fewest that `budget` operations find (default 2e10)."""
        if self.separable:
            return Removal(np.zeros(0, np.intp), 0, *map(_flat, self.separator))
        if self.separable is None:
            raise InputError(f"No rows can be named for removal while the verdict is undecided: {self.reason}.")
        if self.follow_up is None:
            raise InputError(_NO_FOLLOW_UP)
        return self.follow_up.removal(budget)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"follow_up": None}  # a pickle must not carry the caller's rows

    def verify(self, X: Any, y: Any, sample_weight: Any = None) -> bool:
        """Whether the proof holds for these rows, checked with no solver."""
        X = X if self.follow_up is None else self.follow_up.columns.encode(X)
        samples, classes = samples_from(X, y, None, sample_weight)
        if self.rows_with_gaps is not None:
            samples = replace(samples, active=np.setdiff1d(samples.active, self.rows_with_gaps))
        check_finite(samples.X)
        names = self.classes.tolist()
        if len(classes) < len(names) and set(classes.tolist()) <= set(names):  # the rows do not show them all
            numbers = np.array([names.index(name) for name in classes.tolist()])
            samples = replace(samples, labels=numbers[samples.labels])
            classes = self.classes
        try:
            if self.separable:
                active = samples.only_active()
                return self._separates(active.X, active.labels, len(classes))
            rows, weights, _, rival_names = self.conflict
            if self.separable is None or not np.isin(rows, samples.active).all():
                return False
            own = samples.labels[rows]
            rivals = 1 - own if len(classes) == 2 else np.searchsorted(classes, rival_names)
            return checks.conflict_holds(samples.X[rows], own, rivals, weights.astype(np.float64), self.fit_intercept)
        except (IndexError, TypeError, ValueError):  # a field has the wrong shape or is missing
            return False

    def _separates(self, X: Matrix, labels: Integers, classes: int) -> bool:
        weights, bias = self.separator
        if weights.shape != (vectors_for(classes), X.shape[1]) or len(bias) != len(weights):
            return False
        margin, _ = _distances(X, labels, weights, bias)
        if not margin > 0 or (bias.any() and not self.fit_intercept):
            return False
        if self.witness is None:
            return self.margin is None
        _, gamma = _distances(X, labels, self.witness[:, :-1], self.witness[:, -1])
        radius = checks.radius_of(X, classes, self.fit_intercept)
        claims = np.array([self.margin, self.gamma, self.radius, self.mistake_bound], np.float64)
        return np.allclose(claims, [margin, gamma, radius, bound_from(radius, gamma)], rtol=1e-6, atol=0)

    def with_class_names(self, names: Labels) -> "Separability":
        if self.separable is not False:
            return replace(self, classes=names)
        labels = names[self.classes.searchsorted(self.conflict.labels)]
        rivals = names[self.classes.searchsorted(self.conflict.rivals)]
        return replace(self, classes=names, conflict_labels=labels, conflict_rivals=rivals)

    def __bool__(self) -> bool:
        return self.separable is True

    def report(self, lines: Integers | None = None) -> str:
        """The verdict and any conflict as text, with each row's line in its file if `lines` is given."""
        return wording.report(self, lines)

    def __repr__(self) -> str:
        return self.report()

    def _repr_html_(self) -> str:
        return wording.as_html(self)


class Conflict(NamedTuple):
    rows: Integers
    weights: Floats
    labels: Labels
    rivals: Labels

    @property
    def class_count(self) -> int:
        return len(set(self.labels.tolist()))


def _flat(values: Any) -> Any:
    """The values without their first axis if there is just one weight vector, as with two classes."""
    return values[0] if values is not None and len(values) == 1 else values


def _distances(X: Matrix, labels: Integers, weights: Floats, bias: Floats) -> tuple[float, float]:
    used = UsedColumns(np.union1d(UsedColumns.of(X).columns, np.nonzero(weights)[1]), X.shape[1])
    return checks.distances(used.narrow(X), labels, weights[:, used.columns], bias)


def widened(proof: Separability, used: UsedColumns) -> Separability:
    """A proof that was found on the used columns alone, with zeros for the others."""
    if len(used.columns) == used.width:
        return proof
    with_bias = UsedColumns(np.append(used.columns, used.width), used.width + 1)
    return replace(
        proof,
        coef=None if proof.coef is None else used.widen(proof.coef),
        witness=None if proof.witness is None else with_bias.widen(proof.witness),
        against_rest={name: widened(each, used) for name, each in proof.against_rest.items()},
    )


def bound_from(radius: float, gamma: float) -> float:
    ratio = radius / gamma if gamma else math.inf
    return ratio * ratio * (1 + 1e-12)  # rounding must not leave a tight bound below the count it allows
