"""Which rows to train on, and which to test on."""

from collections.abc import Iterator

import numpy as np

from novikoff.base.arrays import Flags, Integers
from novikoff.linear.labels import deal_by_class

USUAL_FOLDS = 5


def all_but_the_last(labels: Integers, held_out: int, groups: Integers | None = None) -> tuple[Flags, bool]:
    """The rows to train on, and whether each class gave its own last rows, as those of the file would be unfair."""
    units, unit_labels, sizes = _units(labels, groups)
    is_trained = _all_but(np.arange(len(sizes))[::-1], sizes, held_out)[units]
    is_sorted = np.count_nonzero(np.diff(labels)) < len(set(unit_labels.tolist()))
    if not (is_sorted or look_unlike(labels[is_trained], labels[~is_trained], labels.max() + 1)):
        return is_trained, False
    by_class = np.argsort(unit_labels, kind="stable")
    class_sizes = np.bincount(unit_labels)
    own = unit_labels[by_class]
    from_the_end = class_sizes.cumsum()[own] - np.arange(len(own)) - 0.5
    share = np.where(
        from_the_end > class_sizes[own] - 1, 2.0, from_the_end / class_sizes[own]
    )  # a class keeps its first
    return _all_but(by_class[np.argsort(share, kind="stable")], sizes, held_out)[units], True


def _all_but(order: Integers, sizes: Integers, rows: int) -> Flags:
    """For each unit, whether it stays when units go in this order until so many rows have gone. The last one stays."""
    stays = np.ones(len(order), bool)
    stays[order[: min(sizes[order].cumsum().searchsorted(rows) + 1, len(order) - 1)]] = False
    return stays


def _units(labels: Integers, groups: Integers | None) -> tuple[Integers, Integers, Integers]:
    """Each row's unit, which is its group or else itself; and each unit's first label and its count of rows."""
    if groups is None:
        return np.arange(len(labels)), labels, np.ones(len(labels), np.intp)
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    return groups, labels[firsts], sizes


def stratified_folds(labels: Integers, folds: int, seed: int, groups: Integers | None = None) -> Iterator[Flags]:
    """For each fold, the rows outside it. `groups` numbers the rows' groups from 0, and no fold parts a group."""
    units, unit_labels, _ = _units(labels, groups)
    fold_of_unit = np.empty(len(unit_labels), np.intp)
    fold_of_unit[deal_by_class(unit_labels, seed)] = np.arange(len(unit_labels)) % folds
    for fold in range(folds):
        yield fold_of_unit[units] != fold


def look_unlike(trained: Integers, held_out: Integers, classes: int) -> bool:
    """Whether some class's share differs between two sets of labels by more than chance would explain."""
    first = np.bincount(trained, minlength=classes) / len(trained)
    last = np.bincount(held_out, minlength=classes) / len(held_out)
    share = (first * len(trained) + last * len(held_out)) / (len(trained) + len(held_out))
    chance = np.sqrt(share * (1 - share) * (1 / len(trained) + 1 / len(held_out)))
    differs = np.abs(first - last) > np.maximum(3 * chance, 0.05)
    is_new = (first == 0) & (last > 0)
    return bool((differs | is_new).any())
