"""The answer to "can these classes be separated?", with its proof."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from novikoff import text
from novikoff.data import check_finite, samples_from
from novikoff.proofs import checks


@dataclass(repr=False, eq=False)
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
    against_rest : dict
        With three or more classes, the result for each class against all the others.
    """

    separable: bool | None
    reason: str = ""
    classes: Any = None
    fit_intercept: bool = True
    coef: Any = None
    intercept: Any = None
    margin: float | None = None
    radius: float | None = None
    gamma: float | None = None
    mistake_bound: float | None = None
    witness: Any = None
    optimal: bool = False
    conflict_rows: Any = None
    conflict_weights: Any = None
    conflict_rivals: Any = None
    conflict_labels: Any = None
    against_rest: dict[Any, "Separability"] = field(default_factory=dict)
    closest: Any = None  # the solver's last working set, from which the next solve starts

    tolerance = checks.TOLERANCE

    def verify(self, X: Any, y: Any, sample_weight: Any = None) -> bool:
        """Whether the proof holds for these rows, checked with no solver."""
        samples, classes = samples_from(X, y, None, sample_weight)
        check_finite(samples.X)
        try:
            if self.separable:
                return self._separates(samples.X[samples.active], samples.labels[samples.active], len(classes))
            rows, weights = (np.asarray(self.conflict_rows), np.asarray(self.conflict_weights, dtype=np.float64))
            if self.separable is None or not np.isin(rows, samples.active).all():
                return False
            own = samples.labels[rows]
            rivals = 1 - own if len(classes) == 2 else np.searchsorted(classes, self.conflict_rivals)
            return checks.conflict_holds(samples.X[rows], own, rivals, weights, self.fit_intercept)
        except (IndexError, TypeError, ValueError):  # a field has the wrong shape or is missing
            return False

    def _separates(self, X: Any, labels: np.ndarray, classes: int) -> bool:
        weights, bias = (np.atleast_2d(self.coef).astype(np.float64), np.atleast_1d(self.intercept).astype(np.float64))
        if len(weights) != len(bias) or len(bias) != (classes if classes > 2 else 1):
            return False
        margin, _ = checks.distances(X, labels, weights, bias)
        if not margin > 0 or (bias.any() and not self.fit_intercept):
            return False
        if self.witness is None:
            return self.margin is None
        _, gamma = checks.distances(X, labels, self.witness[:, :-1], self.witness[:, -1])
        radius = checks.radius_of(X, classes, self.fit_intercept)
        claims: Any = (self.margin, self.gamma, self.radius, self.mistake_bound)
        facts = (margin, gamma, radius, bound_from(radius, gamma))
        return all(math.isclose(claim, fact, rel_tol=1e-6) for claim, fact in zip(claims, facts, strict=True))

    def conflict_sentence(self, numbers: Any = None, noun: str = "rows") -> str:
        """Name the conflicting rows, counted from 1 or by their `numbers`."""
        rows = np.unique(self.conflict_rows)
        return f"{noun} {text.listing(rows + 1 if numbers is None else numbers[rows])} conflict"

    def conflict_meaning(self) -> str:
        if self.fit_intercept and len(set(self.conflict_labels.tolist())) == 2:
            return "With these weights, both classes have the same mean, so their hulls meet:"
        return "With these weights, the updates on these rows cancel, so no model is right on all of them:"

    def rename_classes(self, names: np.ndarray) -> None:
        if self.separable is False:
            self.conflict_labels = names[self.classes.searchsorted(self.conflict_labels)]
            self.conflict_rivals = names[self.classes.searchsorted(self.conflict_rivals)]
        self.classes = names

    def facts(self) -> list[list[str]]:
        facts = [["separable", {True: "yes", False: "no", None: f"undecided: {self.reason}"}[self.separable]]]
        if self.separable and self.witness is not None:
            if np.ndim(self.coef) == 1:
                weights = np.where(np.abs(self.coef) < 1e-13 * np.abs(self.coef).max(), 0.0, self.coef)  # rounding
                facts += [["widest separator w", text.vector(weights, 7)], ["b", text.number(self.intercept, 7)]]
            figures: Any = (self.margin, self.radius, self.gamma, self.mistake_bound)
            names = ("margin", "radius R", "γ", "mistake bound (R/γ)²")
            hedges = ("", "", "", "") if self.optimal else ("at least ", "", "at least ", "")
            facts += [[n, h + text.number(f, 7)] for n, h, f in zip(names, hedges, figures, strict=True)]
        for name, result in self.against_rest.items():
            verdict = {True: "separable", False: "not separable", None: "undecided"}[result.separable]
            facts.append([f"{name} against the rest", verdict])
        return facts

    def conflict_table(self, lines: Any = None) -> tuple[list[str], list[list[Any]]]:
        columns = {"row": self.conflict_rows + 1}
        if lines is not None:
            columns["line"] = lines[self.conflict_rows]
        columns["class"] = self.conflict_labels
        if len(set(self.conflict_labels.tolist())) > 2:
            columns["against"] = self.conflict_rivals
        columns["weight"] = [text.number(weight, 6) for weight in self.conflict_weights]
        return list(columns), [list(row) for row in zip(*columns.values(), strict=True)]

    def __bool__(self) -> bool:
        return self.separable is True

    def report(self, lines: Any = None) -> str:
        """The facts and any conflict, with each row's line in its file if `lines` is given."""
        shown = text.fields(self.facts())
        if self.separable is not False:
            return shown
        return f"{shown}\n\n{self.conflict_meaning()}\n{text.table(*self.conflict_table(lines))}"

    def __repr__(self) -> str:
        return self.report()

    def _repr_html_(self) -> str:
        first, *others = self.facts()
        shown = text.html_table(first, others)
        return shown + text.html_table(*self.conflict_table()) if self.separable is False else shown


def bound_from(radius: float, gamma: float) -> float:
    ratio = radius / gamma if gamma else math.inf
    return ratio * ratio * (1 + 1e-12)  # rounding must not leave a tight bound below the count it allows
