"""Scores of rows that a model had not trained on, from which its probabilities are learned."""

from typing import Annotated, NamedTuple

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.base.parts import Shape

KEYS_KEPT = 10_000


class HeldOut(NamedTuple):
    scores: Annotated[Floats, Shape("rows", "vectors")]
    labels: Annotated[Integers, Shape("rows", below="classes")]
    weights: Annotated[Floats, Shape("rows")]
    # A bottom-k sketch of all the rows trained on: their smallest hashes. Such rows are not new if they come again.
    seen: Annotated[Integers, Shape("keys", below=2**32)]
    waiting: int = 0  # of these rows, those that the calibration has yet to take in

    def is_valid(self) -> object:
        return bool((self.weights > 0).all())

    def only(self, rows: slice) -> "HeldOut":
        return HeldOut(self.scores[rows].copy(), self.labels[rows].copy(), self.weights[rows].copy(), *self[3:])

    def then(self, later: "HeldOut") -> "HeldOut":
        return HeldOut(
            np.concatenate([self.scores, later.scores]),
            np.concatenate([self.labels, later.labels]),
            np.concatenate([self.weights, later.weights]),
            np.union1d(self.seen, later.seen)[:KEYS_KEPT],
            self.waiting + later.waiting,
        )
