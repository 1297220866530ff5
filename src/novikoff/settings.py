"""Every training option, which algorithms take it, and the values that it accepts."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

import numpy as np

from novikoff.errors import InputError

ALGORITHMS = ("classic", "dual", "pocket", "averaged", "voted")
KERNELS = ("linear", "rbf", "poly", "precomputed")
PENALTIES = ("l1", "l2", "elasticnet")
PICKS = ("next", "random")
ZEROS = ("mistake", "positive", "negative")

_OWN_DEFAULTS: dict[str, dict[str, Any]] = {
    "pocket": {"pick": "random"},
    "averaged": {"shuffle": True, "standardize": True, "margin": "auto"},
    "voted": {"shuffle": True, "standardize": True},
}
_TAKEN_BY = {
    **dict.fromkeys(("kernel", "gamma", "degree", "coef0", "cache_size", "average"), ("dual",)),
    **dict.fromkeys(("penalty", "alpha", "l1_ratio"), ("classic", "averaged")),
}


@dataclass(frozen=True)
class Settings:
    """The options of one run. docs/python.md says what each means."""

    algorithm: str = "classic"
    eta0: float = 1.0
    max_iter: Any = "auto"
    max_updates: int | None = None
    shuffle: bool = False
    pick: str = "next"
    zero: str = "mistake"
    margin: Any = 0.0
    standardize: bool = False
    trace: bool = False
    random_state: Any = 0
    fit_intercept: bool = True
    class_weight: Any = None
    warm_start: bool = False
    verbose: int = 0
    n_jobs: int | None = None
    tol: float | None = None
    early_stopping: bool = False
    validation_fraction: float = 0.1
    n_iter_no_change: int = 5
    penalty: str | None = None
    alpha: float = 0.0001
    l1_ratio: float = 0.15
    kernel: Any = "linear"
    gamma: Any = "scale"
    degree: int = 3
    coef0: float = 0.0
    cache_size: float = 200
    average: bool = False

    @classmethod
    def of(cls, algorithm: str, **chosen: Any) -> "Settings":
        """The algorithm's defaults, with the caller's choices on top."""
        for name in chosen.keys() - parameters(algorithm):
            raise InputError(f"{name} is not an option of the {algorithm} algorithm.")
        return cls(algorithm, **{**_OWN_DEFAULTS.get(algorithm, {}), **chosen})

    def __post_init__(self) -> None:
        for name, (accepts, wanted) in _ACCEPTED.items():
            if not accepts(getattr(self, name)):
                raise InputError(f"{name} must be {wanted}, not {getattr(self, name)!r}.")
        if self.penalty is not None:
            self._check_penalty()
        if self.standardize and self.kernel not in ("linear", "rbf", "poly"):
            raise InputError("standardize cannot work with a precomputed or callable kernel.")

    def _check_penalty(self) -> None:
        if self.trace:
            raise InputError("trace cannot work with a penalty, which also moves the weights between updates.")
        if self.max_iter is None:
            raise InputError("max_iter=None cannot work with a penalty, which can prevent convergence.")
        if self.eta0 * self.alpha >= 1:
            raise InputError("With a penalty, eta0 × alpha must be below 1, or each step erases the weights.")

    def differences(self, other: "Settings") -> dict[str, Any]:
        """The values of this that differ from the other's."""
        return {name: value for name, value in vars(self).items() if value != getattr(other, name)}

    @property
    def averages(self) -> bool:
        return self.algorithm == "averaged" or self.average

    @property
    def plateaus(self) -> bool:
        return self.tol is not None or self.early_stopping

    @property
    def has_stopping_rule(self) -> bool:
        return self.max_iter != "auto" or self.max_updates is not None or self.plateaus


def parameters(algorithm: str) -> list[str]:
    """The options that mean something for an algorithm."""
    return [field.name for field in fields(Settings)[1:] if algorithm in _TAKEN_BY.get(field.name, ALGORITHMS)]


def _real(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _whole(value: Any, least: int = 1) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) < 2**62


def _among(value: Any, *words: str | None) -> bool:
    return (value is None or isinstance(value, str)) and value in words


_Check = tuple[Callable[[Any], bool], str]


def _choice(*words: str | None) -> _Check:
    return lambda value: _among(value, *words), "one of " + ", ".join(map(repr, words))


_FLAG: _Check = (lambda v: isinstance(v, bool | np.bool_), "True or False")
_POSITIVE: _Check = (lambda v: _real(v) and v > 0, "a number above 0")
_COUNT: _Check = (_whole, "a whole number from 1")
_ACCEPTED: dict[str, _Check] = {
    **dict.fromkeys(("shuffle", "standardize", "trace", "fit_intercept"), _FLAG),
    **dict.fromkeys(("warm_start", "early_stopping", "average"), _FLAG),
    "algorithm": _choice(*ALGORITHMS),
    "eta0": _POSITIVE,
    "max_iter": (lambda v: _among(v, "auto", None) or _whole(v), "a whole number from 1, 'auto' or None"),
    "max_updates": (lambda v: v is None or _whole(v), "a whole number from 1, or None"),
    "pick": _choice(*PICKS),
    "zero": _choice(*ZEROS),
    "margin": (lambda v: _among(v, "auto") or (_real(v) and v >= 0), "a number from 0, or 'auto'"),
    "random_state": (
        lambda v: v is None or _whole(v, 0) or isinstance(v, np.random.RandomState),
        "a whole number from 0, a RandomState or None",
    ),
    "class_weight": (
        lambda v: (
            _among(v, None, "balanced") or (isinstance(v, Mapping) and all(_real(w) and w >= 0 for w in v.values()))
        ),
        "None, 'balanced' or a dict of weights from 0",
    ),
    "verbose": (lambda v: isinstance(v, bool) or _whole(v, 0), "a whole number from 0"),
    "n_jobs": (lambda v: v is None or (_whole(v, -1024) and v != 0), "None or a whole number other than 0"),
    "tol": (lambda v: v is None or (_real(v) and v >= 0), "a number from 0, or None"),
    "validation_fraction": (lambda v: _real(v) and 0 < v < 1, "a number between 0 and 1"),
    "n_iter_no_change": _COUNT,
    "penalty": _choice(None, *PENALTIES),
    "alpha": (lambda v: _real(v) and v >= 0, "a number from 0"),
    "l1_ratio": (lambda v: _real(v) and 0 <= v <= 1, "a number from 0 to 1"),
    "kernel": (lambda v: callable(v) or _among(v, *KERNELS), f"a function or {_choice(*KERNELS)[1]}"),
    "gamma": (lambda v: _among(v, "scale", "auto") or (_real(v) and v > 0), "above 0, 'scale' or 'auto'"),
    "degree": _COUNT,
    "coef0": (_real, "a number"),
    "cache_size": _POSITIVE,
}
