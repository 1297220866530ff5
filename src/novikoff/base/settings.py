"""Every training option, and the values that it accepts."""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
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

# A variant takes the options of a group only if it names them.
PENALTY_OPTIONS = ("penalty", "alpha", "l1_ratio")
KERNEL_OPTIONS = ("kernel", "gamma", "degree", "coef0", "cache_size", "average")


@dataclass(frozen=True)
class Settings:
    """The checked options of one run. `help(novikoff.Perceptron)` says what each means."""

    algorithm: str = "classic"  # a key of `training.variants.VARIANTS`
    eta0: float = 1.0
    max_iter: MaxIter = "auto"
    max_updates: int | None = None
    shuffle: bool = False
    pick: Pick = "next"
    zero: Zero = "mistake"
    margin: Margin = 0.0
    standardize: bool = False
    trace: bool = False
    exact: bool = False
    probability: bool = False
    positive: Any = None
    threshold: Threshold = None
    random_state: "int | np.random.RandomState | None" = 0
    fit_intercept: bool = True
    class_weight: ClassWeight = None
    warm_start: bool = False
    verbose: int = 0
    n_jobs: int | None = None
    tol: float | None = None
    early_stopping: bool = False
    validation_fraction: float = 0.1
    n_iter_no_change: int = 5
    penalty: PenaltyName | None = None
    alpha: float = 0.0001
    l1_ratio: float = 0.15
    kernel: KernelChoice = "linear"
    gamma: Gamma = "scale"
    degree: int = 3
    coef0: float = 0.0
    cache_size: float = 200
    average: bool = False

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not getattr(Settings, name):
                check_option(name, value)
        if self.penalty is not None:
            self._check_penalty()
        if self.exact:
            self._require_for(Option("exact", True), standardize=False, penalty=None, kernel="linear")
            if self.has_auto_margin:
                raise InputError(Option("exact", True), " needs a number for ", Option("margin"), ", such as 0.")
        if self.pick == "all":
            self._require_for(Option("pick", "all"), algorithm="classic", shuffle=False, penalty=None)
        if self.standardize and self.kernel not in ("linear", "rbf", "poly"):
            raise InputError(Option("standardize"), " cannot work with a precomputed or callable kernel.")

    def _require_for(self, option: Option, **wanted: object) -> None:
        for name, value in wanted.items():
            if getattr(self, name) != value:
                raise InputError(option, " cannot work with ", Option(name, getattr(self, name)), ".")

    def _check_penalty(self) -> None:
        if self.trace:
            raise InputError(
                Option("trace"), " cannot work with a penalty, which also moves the weights between updates."
            )
        if self.max_iter is None:
            raise InputError(Option("max_iter", None), " cannot work with a penalty, which can prevent convergence.")
        if self.eta0 * self.alpha >= 1:
            product = Option("eta0"), " × ", Option("alpha")
            raise InputError("With a penalty, ", *product, " must be below 1, or each step erases the weights.")

    def differences(self, other: "Settings") -> dict[str, Any]:
        """The values of this that differ from the other's."""
        return {name: value for name, value in vars(self).items() if value != getattr(other, name)}

    @property
    def has_auto_margin(self) -> bool:
        """None means "auto", except for the plain rule: in order, on the columns as they are."""
        return self.margin == "auto" or (self.margin is None and (self.shuffle or self.standardize))

    @property
    def wants_probabilities(self) -> bool:
        return self.probability or self.threshold is not None

    @property
    def is_penalised(self) -> bool:
        return self.penalty is not None and self.alpha > 0

    @property
    def stops_on_plateau(self) -> bool:
        return self.tol is not None or self.early_stopping

    @property
    def has_stopping_rule(self) -> bool:
        return self.max_iter != "auto" or self.max_updates is not None or self.stops_on_plateau


def check_option(name: str, value: object) -> None:
    allowed = _ALLOWED[name]
    is_a_word = (value is None or isinstance(value, str)) and value in allowed.words
    if not is_a_word and not allowed.accepts(value):
        raise InputError(Option(name), f" must be {allowed.description}, not {value!r}.")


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


def _one_of(*words: str | None) -> _Allowed:
    return _Allowed("one of " + ", ".join(map(repr, words)), words=words)


_FLAG = _Allowed("True or False", lambda value: isinstance(value, bool | np.bool_))
_POSITIVE = _Allowed("a number above 0", _is_positive)
_COUNT = _Allowed("a whole number from 1", _is_whole)
_KERNEL_NAMES = _one_of(*get_args(KernelName))
_ALLOWED = {
    "algorithm": _Allowed("a name", lambda value: isinstance(value, str)),
    "eta0": _POSITIVE,
    "max_iter": _Allowed("a whole number from 1, 'auto' or None", _is_whole, ("auto", None)),
    "max_updates": _Allowed("a whole number from 1, or None", _is_whole, (None,)),
    "shuffle": _FLAG,
    "pick": _one_of(*get_args(Pick)),
    "zero": _one_of(*get_args(Zero)),
    "margin": _Allowed("a number from 0, 'auto' or None", _is_zero_or_more, ("auto", None)),
    "standardize": _FLAG,
    "trace": _FLAG,
    "exact": _FLAG,
    "probability": _FLAG,
    "positive": _Allowed("one of the labels, or None", lambda value: isinstance(value, Hashable)),
    "threshold": _Allowed("a number between 0 and 1, 'f1' or None", _is_a_share, ("f1", None)),
    "random_state": _Allowed("a whole number from 0, a RandomState or None", _is_seed, (None,)),
    "fit_intercept": _FLAG,
    "class_weight": _Allowed("None, 'balanced' or a dict of weights from 0", _are_class_weights, (None, "balanced")),
    "warm_start": _FLAG,
    "verbose": _Allowed("a whole number from 0", lambda value: isinstance(value, bool) or _is_whole(value, 0)),
    "n_jobs": _Allowed("None or a whole number other than 0", lambda n: _is_whole(n, -1024) and n != 0, (None,)),
    "tol": _Allowed("a number from 0, or None", _is_zero_or_more, (None,)),
    "early_stopping": _FLAG,
    "validation_fraction": _Allowed("a number between 0 and 1", _is_a_share),
    "n_iter_no_change": _COUNT,
    "penalty": _one_of(None, *get_args(PenaltyName)),
    "alpha": _Allowed("a number from 0", _is_zero_or_more),
    "l1_ratio": _Allowed("a number from 0 to 1", lambda value: _is_zero_or_more(value) and value <= 1),
    "kernel": _Allowed(f"a function or {_KERNEL_NAMES.description}", callable, _KERNEL_NAMES.words),
    "gamma": _Allowed("above 0, 'scale' or 'auto'", _is_positive, ("scale", "auto")),
    "degree": _COUNT,
    "coef0": _Allowed("a number", _is_real),
    "cache_size": _POSITIVE,
    "average": _FLAG,
}
