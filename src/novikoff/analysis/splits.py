"""Which rows to train on, and which to test on."""

from collections.abc import Iterator

import numpy as np

from novikoff.base.arrays import Flags, Integers
from novikoff.linear.labels import deal_by_class

USUAL_FOLDS = 5


def all_but_the_last(rows: int, held_out: int) -> Flags:
    return np.arange(rows) < rows - held_out


def stratified_folds(labels: Integers, folds: int, seed: int) -> Iterator[Flags]:
    """For each fold, the rows outside it."""
    fold_of_row = np.empty(len(labels), np.intp)
    fold_of_row[deal_by_class(labels, seed)] = np.arange(len(labels)) % folds
    for fold in range(folds):
        yield fold_of_row != fold


def look_unlike(trained: Integers, held_out: Integers, classes: int) -> bool:
    """Whether some class's share differs between two sets of labels by more than chance would explain."""
    first = np.bincount(trained, minlength=classes) / len(trained)
    last = np.bincount(held_out, minlength=classes) / len(held_out)
    share = (first * len(trained) + last * len(held_out)) / (len(trained) + len(held_out))
    chance = np.sqrt(share * (1 - share) * (1 / len(trained) + 1 / len(held_out)))
    differs = np.abs(first - last) > np.maximum(3 * chance, 0.05)
    is_new = (first == 0) & (last > 0)
    return bool((differs | is_new).any())
