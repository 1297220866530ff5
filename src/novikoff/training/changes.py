"""What can happen to a model between two batches. Each change maps every kind of thing that a learner keeps."""

from dataclasses import dataclass

import numpy as np

from novikoff.base.arrays import Floats, Integers, Labels, Matrix, Records
from novikoff.linear.labels import vectors_for
from novikoff.linear.narrowing import UsedColumns
from novikoff.linear.scaling import Scaling
from novikoff.loops.weights import Plane
from novikoff.model.scorers.linear import Linear


class Change:
    """A change to a model. Each method gives its argument as changed, or as it is if the change does not touch it."""

    touches_rows_or_labels = True

    def by_vector(self, values: Floats) -> Floats:
        """Apply the change to an array with one row for each weight vector."""
        return values

    def rows(self, X: Matrix) -> Matrix:
        """Apply the change to the user's rows, or to anything else with one column for each feature."""
        return X

    def labels(self, numbers: Integers) -> Integers:
        return numbers

    def weights(self, weights: Floats) -> Floats:
        return self.rows(self.by_vector(weights))

    def plane(self, plane: Plane) -> Plane:
        """Apply the change to weights as the rule stores them."""
        return Plane(self.weights(plane.weights), self.by_vector(plane.bias), self.by_vector(plane.step_sum))

    def linear(self, linear: Linear) -> Linear:
        """Apply the change to weights in the user's units."""
        return Linear(self.weights(linear.weights), self.by_vector(linear.bias), linear.class_at_zero)

    def log(self, log: Records) -> Records:
        return log


class NewClasses(Change):
    """The arrival of new classes, each of which starts with weights of zero."""

    def __init__(self, old: Labels, new: Labels) -> None:
        self._count = len(new)
        self._places = np.searchsorted(new, old)
        if len(old) == 1:  # a lone class was trained as the first of two
            self._places = np.append(self._places, 0 if self._places[0] else 1)

    def by_vector(self, values: Floats) -> Floats:
        if len(values) == 1:  # one vector for two classes stands for a pair of opposites
            values = np.concatenate([-values, values])
        spread = np.zeros((self._count, *values.shape[1:]))
        spread[self._places] = values + 0.0
        return spread[-vectors_for(self._count) :]

    def labels(self, numbers: Integers) -> Integers:
        return self._places[numbers].astype(np.int16)

    def log(self, log: Records) -> Records:
        log = log.copy()
        log["own"] = self.labels(log["own"])
        log["rival"] = self.labels(log["rival"])
        return log


@dataclass
class NewScaling(Change):
    old: Scaling
    new: Scaling
    touches_rows_or_labels = False

    def plane(self, plane: Plane) -> Plane:
        return self.new.carried_over(plane, self.old)


@dataclass
class AllColumns(Change):
    """The return of the columns that no row had used."""

    used: UsedColumns

    def rows(self, X: Matrix) -> Matrix:
        return self.used.widen(X)
