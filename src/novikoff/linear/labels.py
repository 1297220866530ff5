"""The user's labels: their classes, and each row's class number."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Floats, Integers, Labels
from novikoff.base.errors import InputError, Option

MAX_CLASSES = 10_000
_PLUS = ("+", "＋", "正", "阳", "陽")  # labels that start so sort before their opposites
_MINUS = ("-", "−", "－", "负", "負", "阴", "陰")
_NO_LABEL = "y contains {}. Drop the rows that have no label."


def as_labels(y: Any, rows: int | None = None) -> Labels:
    """The labels as an array of their own type: whole numbers stay whole, and booleans stay booleans."""
    if type(y) is np.ndarray and y.shape == (rows,) and y.dtype.kind != "O":
        return y
    if hasattr(y, "columns") and len(y.columns) == 1:  # through the column, which keeps its type
        y = y[y.columns[0]]
    if isinstance(y, list | tuple) or _is_nullable(y):
        y = np.array(y.tolist() if hasattr(y, "tolist") else y, dtype=object)
        is_text = y.ndim == 1 and all(isinstance(label, str) for label in y)
        y = y.astype(str) if is_text else y
    labels = np.asarray(y)
    if labels.dtype == object and labels.size:
        labels = _in_their_own_type(labels)
    if rows is not None and labels.shape != (rows,):
        raise InputError(f"y must hold one label for each of the {rows:,} rows of X, but its shape is {labels.shape}.")
    return labels


def _is_nullable(y: Any) -> bool:
    """pandas would turn its Int64 and boolean into floats."""
    return hasattr(getattr(y, "dtype", None), "numpy_dtype") and y.dtype.kind in "biu"


def _in_their_own_type(labels: Labels) -> Labels:
    kinds = set(map(type, labels.flat))
    if all(issubclass(kind, str) for kind in kinds):
        return labels
    if any(kind.__name__ in ("NoneType", "NAType", "NaTType") for kind in kinds):
        raise InputError(_NO_LABEL.format("NaN or None"))
    if any(issubclass(kind, str) for kind in kinds):
        raise InputError("Unknown label type: y mixes text with numbers or missing labels.")
    if all(issubclass(kind, bool | np.bool_) for kind in kinds):
        return labels.astype(bool)
    if all(issubclass(kind, Integral | np.bool_) for kind in kinds):
        fits = labels.min() >= -(2**63) and labels.max() < 2**63
        return labels.astype(np.int64) if fits else labels
    if all(issubclass(kind, Real) for kind in kinds):
        return labels.astype(np.float64)
    if all(issubclass(kind, np.generic) for kind in kinds):
        return np.array(labels.tolist())
    return labels


def find_classes(y: Labels) -> tuple[Labels, Integers]:
    """The sorted classes, and each row's class number."""
    if y.dtype.kind in "mM" and np.isnat(y).any():
        raise InputError(_NO_LABEL.format("NaT"))
    if y.dtype.kind in "biuf":
        ends = np.array([y.min(), y.max()])
        if not np.isfinite(ends).all():
            raise InputError(_NO_LABEL.format("NaN or infinity"))
        is_high = y == ends[1]
        if np.count_nonzero(is_high) + np.count_nonzero(y == ends[0]) == len(y):
            return ends, is_high.astype(np.int16)
    try:
        classes, numbers = _distinct(y)
    except TypeError:
        raise InputError("Unknown label type: y mixes kinds of label, or has missing ones.") from None
    if len(classes) > 2 and y.dtype.kind == "f" and (classes % 1).any():
        raise InputError(
            f"Unknown label type: continuous. Labels such as {text.listing(classes[:3])} look like measurements. "
            "If they are classes, pass them as text."
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(f"y has {len(classes):,} classes; the limit is {MAX_CLASSES:,}.")
    return classes, numbers.astype(np.int16)


def _distinct(y: Labels) -> tuple[Labels, Integers]:
    """Looking each label up is much faster than sorting them all."""
    if y.dtype != object:
        classes = np.unique(y[:: 1 + len(y) // 4096])
        numbers = classes.searchsorted(y)
        if (classes.take(numbers, mode="clip") == y).all():
            return classes, numbers
        return np.unique(y, return_inverse=True)
    listed = y.tolist()
    names = sorted(set(listed))
    number_of = {name: number for number, name in enumerate(names)}
    return np.fromiter(names, object), np.fromiter(map(number_of.__getitem__, listed), np.int32, len(listed))


def numbers_among(classes: Labels, y: Labels) -> Integers | None:
    """Each label's class number, or None if some label is not among the classes."""
    try:
        if len(y) == 1 and y.dtype.kind not in "mM":
            return np.array([classes.tolist().index(y[0])], np.int16)
        numbers = classes.searchsorted(y)
    except (TypeError, ValueError):
        return None
    if not (classes.take(numbers, mode="clip") == y).all():
        return None
    return numbers.astype(np.int16)


def numbers_among_named(classes: Labels, y: Labels) -> Integers:
    """The same, where the caller has named every class."""
    numbers = numbers_among(classes, y)
    if numbers is None:
        strangers = sorted(set(find_classes(y)[0].tolist()) - set(classes.tolist()), key=str)
        raise InputError(f"The class {text.listing(strangers)} is not among classes={text.listing(classes)}.")
    return numbers


def named_classes(classes: Any) -> Labels:
    names = as_labels(list(classes) if isinstance(classes, set | range) else classes).ravel()
    if not len(names):
        raise InputError(Option("classes"), " must name the classes, but it is empty.")
    return find_classes(names)[0]


def joined_classes(old: Labels, new: Labels) -> Labels:
    if isinstance(old[0], str) != isinstance(new[0], str):
        raise InputError(
            f"Labels such as {new.tolist()[0]!r} cannot join the classes {old.tolist()}: text and numbers mix."
        )
    both = np.concatenate([old, new])
    if both.dtype.kind == "f" and "f" not in (old.dtype.kind, new.dtype.kind):  # int64 with uint64
        both = as_labels(old.tolist() + new.tolist())
    return find_classes(both)[0]


def vectors_for(classes: int) -> int:
    """Two classes share one weight vector. With more, each has its own."""
    return classes if classes > 2 else 1


def require_two_classes(classes: Labels) -> None:
    if len(classes) < 2:
        raise InputError(
            f"The rows hold only one class ({classes[0]}); at least two are needed. To train on them, name both with ",
            Option("classes"),
            ".",
        )


def require_just_two(classes: Labels, option: str) -> None:
    if len(classes) > 2:
        raise InputError(Option(option), f" needs two classes, and there are {len(classes):,}.")


def positive_among(classes: Labels, name: Any) -> int | None:
    """The number of the positive class. It is the second of two, unless the user or the labels name the first."""
    if len(classes) != 2 and (name is None or len(classes) < 2):
        return None
    if name is None:
        first, second = map(str, classes)
        return 0 if first.startswith(_PLUS) and second.startswith(_MINUS) else 1
    require_just_two(classes, "positive")
    if name not in classes.tolist():
        raise InputError(Option("positive"), f" is {name!r}, but the classes are {text.listing(classes)}.")
    return classes.tolist().index(name)


def class_weights(class_weight: Any, classes: Labels, sizes: Integers, more_may_come: bool = False) -> Floats:
    """One weight for each class, of which `sizes` counts the rows."""
    if not isinstance(class_weight, Mapping):
        return sizes.sum() / (len(classes) * np.maximum(sizes, 1))
    names = classes.tolist()
    unknown = class_weight.keys() - names
    if unknown and set(names) - class_weight.keys() and not more_may_come:
        raise InputError(
            Option("class_weight"), f" names {text.listing(unknown)}; the classes are {text.listing(names)}."
        )
    return np.array([class_weight.get(name, 1.0) for name in names], np.float64)


def deal_by_class(labels: Integers, seed: int) -> Integers:
    """Row numbers grouped by class and shuffled within it; every k-th of them is a stratified sample."""
    shuffled = np.random.RandomState(seed % 2**32).permutation(len(labels))
    return shuffled[np.argsort(labels[shuffled], kind="stable")]


def rows_of_a_rarer_class(labels: Integers) -> float:
    """The mean size of the classes besides the commonest."""
    sizes = np.bincount(labels)
    return float((len(labels) - sizes.max()) / max(np.count_nonzero(sizes) - 1, 1))


def sign_for(positive: int | None) -> int:
    """The factor that turns the learner's weights into those for which the positive class is y = +1."""
    return -1 if positive == 0 else 1
