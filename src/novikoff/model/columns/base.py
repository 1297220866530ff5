"""What every model's columns offer: they turn the user's input into features."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from novikoff.base.arrays import FewRows, Integers, Matrix
from novikoff.base.parts import imported
from novikoff.linear.matrices import as_matrix

INPUTS = {  # each kind's name in a file, with its module and class
    "table": "table.TableColumns",
    "stream": "stream.StreamColumns",
    "templates": "tokens.Templated",
    "own features": "tokens.OwnFeatures",
}


class Caller(NamedTuple):
    """The estimator on whose behalf a model works."""

    name: str = "the model"
    check: Callable[[Any], Matrix] = as_matrix  # of an X that is no frame
    n_jobs: int | None = None


class FeatureSources(NamedTuple):
    """Where the scorer's features come from, for an explanation."""

    names: Callable[[Integers], list[str]]  # of the user's columns with these numbers
    column: Integers  # of each feature, or -1 for one that belongs to the bias
    categories: Integers  # the features that stand for a category
    words: Integers  # and those that stand for a word or a pair of words

    def names_of_pairs(self, pairs: Sequence[tuple[int, int]]) -> list[tuple[str, str]]:
        """The names of the two columns to which each pair of features belongs."""
        return [(first, second) for first, second in (self.names(self.column[list(pair)]) for pair in pairs)]

    def with_pairs(self, pairs: Sequence[tuple[int, int]]) -> "FeatureSources":
        """These sources, with one more feature for each pair of features, and a column for each pair of columns."""
        if not pairs:
            return self
        count = self.column.max() + 1
        own = [f"{first} × {second}" for first, second in self.names_of_pairs(pairs)]
        distinct = list(dict.fromkeys(own))

        def names(numbers: Integers) -> list[str]:
            plain = iter(self.names(numbers[numbers < count]))
            return [next(plain) if number < count else distinct[number - count] for number in numbers.tolist()]

        return self._replace(names=names, column=np.append(self.column, [count + distinct.index(name) for name in own]))


class Columns:
    kind: ClassVar[str]
    unit: ClassVar[str] = "rows"  # what it takes

    @staticmethod
    def of_kind(kind: str) -> type["Columns"]:
        return imported("model.columns", INPUTS[kind])

    @property
    def scored_width(self) -> int:
        """How many features the scorer gets."""
        raise NotImplementedError

    def features_of(self, X: Any, caller: Caller = Caller()) -> Any:
        raise NotImplementedError

    def own_names(self) -> Iterable[Any]:
        """The names that the user gave to columns, if they need not be text."""
        return ()

    def for_the_scorer(self, features: Matrix) -> Matrix:
        return features

    def few_rows_of(self, X: Any) -> FewRows | None:
        """The features of X, if it is so small that they are best made one cell at a time."""
        return None

    def stored_by_column(self, X: Any) -> Sequence[np.ndarray] | None:
        """The columns of X, if it is a long table whose columns are the features as they stand."""
        return None

    def scored_names(self, features: Integers, short: bool = False) -> list[str]:
        """The names of some of the scorer's features. `short` leaves out the column's name if there is only one."""
        raise NotImplementedError

    def sources(self) -> FeatureSources:
        raise NotImplementedError
