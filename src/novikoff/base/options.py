"""Every training option, once: its default, the values that it accepts, and what it means."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from novikoff.base.errors import InputError, Option

Pick = Literal["next", "random", "all"]
Zero = Literal["mistake", "positive", "negative"]
PenaltyName = Literal["l1", "l2", "elasticnet"]
KernelName = Literal["linear", "rbf", "poly", "precomputed"]
KernelChoice = KernelName | Callable[..., object]
Gamma = float | Literal["scale", "auto"]
Margin = float | Literal["auto"] | None
Threshold = float | Literal["f1"] | None
MaxIter = int | Literal["auto"] | None
ClassWeight = Mapping[Any, float] | Literal["balanced"] | None
PairChoice = Literal["auto"] | int | Sequence[Sequence[str | int]]
Directions = Mapping[Any, int] | None
MOST_PAIRS = 256


class _Allowed(NamedTuple):
    description: str
    accepts: Callable[[Any], bool] = lambda value: False
    words: tuple[str | None, ...] = ()


def _is_real(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _is_positive(value: Any) -> bool:
    return _is_real(value) and value > 0


def _is_a_share(value: Any) -> bool:
    return _is_positive(value) and value < 1


def _is_zero_or_more(value: Any) -> bool:
    return _is_real(value) and value >= 0


def _is_whole(value: Any, least: int = 1) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) < 2**62


def _is_seed(value: Any) -> bool:
    return _is_whole(value, 0) or isinstance(value, np.random.RandomState)


def _are_class_weights(value: Any) -> bool:
    return isinstance(value, Mapping) and all(map(_is_zero_or_more, value.values()))


def _are_pairs(value: Any) -> bool:
    if not isinstance(value, list | tuple):
        return _is_whole(value, 0) and value <= MOST_PAIRS
    return len(value) <= MOST_PAIRS and all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in value)


def _are_directions(value: Any) -> bool:
    return isinstance(value, Mapping) and all(direction in (1, -1, 0) for direction in value.values())


def _one_of(*words: str | None) -> _Allowed:
    return _Allowed("one of " + ", ".join(map(repr, words)), words=words)


_FLAG = _Allowed("True or False", lambda value: isinstance(value, bool | np.bool_))
_POSITIVE = _Allowed("a number above 0", _is_positive)
_COUNT = _Allowed("a whole number from 1", _is_whole)
_KERNEL_NAMES = _one_of(*get_args(KernelName))


def _option(default: Any, allowed: _Allowed, meaning: str) -> Any:
    return field(default=default, metadata={"allowed": allowed, "meaning": meaning})


@dataclass(kw_only=True, repr=False, eq=False)
class CommonOptions:
    eta0: float = _option(1.0, _POSITIVE, "The step size η.")
    max_iter: MaxIter = _option(
        "auto",
        _Allowed("a whole number from 1, 'auto' or None", _is_whole, ("auto", None)),
        'The most passes over the rows. "auto" leaves it to the algorithm. None runs until the rule converges or '
        "the classes are proved not separable.",
    )
    max_updates: int | None = _option(
        None, _Allowed("a whole number from 1, or None", _is_whole, (None,)), "Stop after this many updates."
    )
    shuffle: bool = _option(False, _FLAG, "Take the rows in a new order on each pass.")
    pick: Pick = _option(
        "next",
        _one_of(*get_args(Pick)),
        "Fix the next mistake in order, one drawn uniformly from all current mistakes, or all of them in one step.",
    )
    zero: Zero = _option("mistake", _one_of(*get_args(Zero)), "What a score of exactly 0 counts as.")
    margin: Margin = _option(
        0.0,
        _Allowed("a number from 0, 'auto' or None", _is_zero_or_more, ("auto", None)),
        'Update while y(w·x + b) ≤ margin. "auto" is what one update adds to a typical row\'s own score. None is '
        '"auto", but 0 if neither `shuffle` nor `standardize` is on.',
    )
    standardize: bool = _option(False, _FLAG, "Train as on standardised columns. `coef_` stays in the units of X.")
    trace: bool = _option(False, _FLAG, "Record every update in `trace_`.")
    exact: bool = _option(
        False, _FLAG, "Take decimal inputs as typed, as a calculation by hand does, so that rounding breaks no tie."
    )
    probability: bool = _option(
        False, _FLAG, "Calibrate `predict_proba`, on held-out scores. Labels then go by the probabilities."
    )
    positive: Any = _option(
        None,
        _Allowed("one of the labels, or None", lambda value: isinstance(value, Hashable)),
        "Of two classes, the one that `threshold` speaks of. None is the second, in sorted order.",
    )
    threshold: Threshold = _option(
        None,
        _Allowed("a number between 0 and 1, 'f1' or None", _is_a_share, ("f1", None)),
        'Predict the positive class from this probability on. "f1" picks it on held-out scores. It implies '
        "`probability`.",
    )
    random_state: "int | np.random.RandomState | None" = _option(
        0, _Allowed("a whole number from 0, a RandomState or None", _is_seed, (None,)), "The seed of the row orders."
    )
    fit_intercept: bool = _option(True, _FLAG, "Learn the bias b. If False, the boundary passes through the origin.")
    class_weight: ClassWeight = _option(
        None,
        _Allowed("None, 'balanced' or a dict of weights from 0", _are_class_weights, (None, "balanced")),
        'Multiplies the steps on each class\'s rows. "balanced" gives each class the same weight in all.',
    )
    warm_start: bool = _option(False, _FLAG, "Let `fit` go on from the last model, and its counts too.")
    verbose: int = _option(
        0,
        _Allowed("a whole number from 0", lambda value: isinstance(value, bool) or _is_whole(value, 0)),
        "If above 0, print each pass.",
    )
    n_jobs: int | None = _option(
        None,
        _Allowed("None or a whole number other than 0", lambda n: _is_whole(n, -1024) and n != 0, (None,)),
        "The most threads. None uses up to eight cores, and -1 all. Results do not depend on it.",
    )
    tol: float | None = _option(
        None,
        _Allowed("a number from 0, or None", _is_zero_or_more, (None,)),
        "Stop when the mean loss has not fallen by this much for `n_iter_no_change` passes.",
    )
    early_stopping: bool = _option(False, _FLAG, "Stop when the error on rows that are set aside has stopped falling.")
    validation_fraction: float = _option(
        0.1,
        _Allowed("a number between 0 and 1", _is_a_share),
        "The share of the rows that `early_stopping` sets aside.",
    )
    n_iter_no_change: int = _option(5, _COUNT, "The passes that `tol` and `early_stopping` wait for a gain.")


@dataclass(kw_only=True, repr=False, eq=False)
class PenaltyOptions:
    penalty: PenaltyName | None = _option(
        None, _one_of(None, *get_args(PenaltyName)), "Shrink the weights a little on each visit."
    )
    alpha: float = _option(0.0001, _Allowed("a number from 0", _is_zero_or_more), "The strength of the penalty.")
    l1_ratio: float = _option(
        0.15,
        _Allowed("a number from 0 to 1", lambda value: _is_zero_or_more(value) and value <= 1),
        'The share of L1 in the "elasticnet" penalty.',
    )


@dataclass(kw_only=True, repr=False, eq=False)
class KernelOptions:
    kernel: KernelChoice = _option(
        "linear",
        _Allowed(f"a function or {_KERNEL_NAMES.description}", callable, _KERNEL_NAMES.words),
        "What takes the place of the inner product. A function takes two matrices of rows.",
    )
    gamma: Gamma = _option(
        "scale",
        _Allowed("above 0, 'scale' or 'auto'", _is_positive, ("scale", "auto")),
        'The factor in "rbf" and "poly". "scale" is 1 / (n_features × X.var()), and "auto" is 1 / n_features.',
    )
    degree: int = _option(3, _COUNT, 'The power in "poly".')
    coef0: float = _option(0.0, _Allowed("a number", _is_real), 'The constant in "poly".')
    cache_size: float = _option(200, _POSITIVE, "Megabytes of memory for kernel values.")
    average: bool = _option(False, _FLAG, "Predict with α averaged over the run, which is the choice for noisy data.")


@dataclass(kw_only=True, repr=False, eq=False)
class CurveOptions:
    pairs: PairChoice = _option(
        "auto",
        _Allowed(f"'auto', a count up to {MOST_PAIRS}, or a list of pairs of columns", _are_pairs, ("auto",)),
        'The pairs of columns that get a table. "auto" takes those that would help, and a count takes the strongest.',
    )
    monotone: Directions = _option(
        None,
        _Allowed("a dict of 1, -1 or 0 for each column, or None", _are_directions, (None,)),
        "The columns with which the positive class's score only rises (1), or only falls (-1).",
    )


_GROUPS = CommonOptions, PenaltyOptions, KernelOptions, CurveOptions
OPTIONS = {option.name: option for group in _GROUPS for option in fields(group)}


def check_option(name: str, value: object) -> None:
    allowed = OPTIONS[name].metadata["allowed"]
    is_a_word = (value is None or isinstance(value, str)) and value in allowed.words
    if not is_a_word and not allowed.accepts(value):
        raise InputError(Option(name), f" must be {allowed.description}, not {value!r}.")
