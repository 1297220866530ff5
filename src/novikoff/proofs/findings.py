"""What more can be found out about classes that are not separable."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Floats, Integers, Matrix
from novikoff.linear.matrices import as_matrix
from novikoff.linear.samples import Samples
from novikoff.proofs.checks import quick_leads


class Certainty(NamedTuple):
    """The quasi-separated rows, and a plane that is strictly right on them and wrong on no row."""

    rows: Integers
    weights: Floats | None
    bias: Floats | None
    copies: tuple[int, ...] = ()  # columns that could stand in for one of the plane's

    def holds_for(self, samples: Samples) -> bool:
        """Whether the plane is strictly right on these rows, and wrong on none by more than rounding."""
        if self.weights is None or self.bias is None:
            return not len(self.rows)
        leads, _ = quick_leads(samples.X, samples.labels, self.weights, self.bias)
        sizes = abs(samples.X) @ np.abs(self.weights).max(axis=0) + np.abs(self.bias).max()
        is_never_wrong = (leads >= -1e-9 * sizes)[samples.active].all()
        return bool(is_never_wrong and (leads > 1e-15 * sizes)[self.rows].all())


@dataclass(frozen=True, repr=False, eq=False)
class Removal:
    """Rows (from 0) whose removal leaves the rest separable, by the checked plane `coef` and `intercept`.

    No fewer than `lower_bound` rows will do.
    """

    rows: Integers
    lower_bound: int
    coef: Floats
    intercept: Floats | float

    @property
    def proved(self) -> bool:
        """Whether no fewer rows will do."""
        return len(self.rows) == self.lower_bound

    def facts(self, first: int = 0, lines: Integers | None = None) -> list[list[str]]:
        """The result as pairs of a heading and its text, with rows counted from `first`."""
        verdict = "no smaller number works" if self.proved else f"at least {self.lower_bound:,} must go"
        facts = [["to remove", f"{text.count(len(self.rows), 'row')}; {verdict}"]]
        if len(self.rows):
            name = "which rows" if first else "which, from 0"
            facts.append([name, text.listing(self.rows + first, 15)])
        if lines is not None and (lines[self.rows] != self.rows + first).any():
            facts.append(["lines", text.listing(lines[self.rows], 15)])
        return facts

    def __repr__(self) -> str:
        return text.fields(self.facts())

    def _repr_html_(self) -> str:
        first, *others = self.facts()
        return text.html_table(first, others)


class UserColumns(NamedTuple):
    """How the caller's table became features."""

    names: Callable[[Integers], list[str]] | None = None
    encode: Callable[[Any], Matrix] = as_matrix


class FollowUp(Protocol):
    """Holds the rows of a verdict, and works out more about them when asked."""

    columns: UserColumns

    def rows(self) -> Integers: ...

    def certainty(self) -> Certainty: ...

    def removal(self, budget: float | None) -> Removal: ...
