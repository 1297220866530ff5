"""From flags to settings, and from the core's messages back to flags."""

import re
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace

import numpy as np

from novikoff.errors import InputError
from novikoff.io.spellings import class_called
from novikoff.settings import Settings, parameters

_FLAGS = {
    "max_iter=None": "--max-iter none",
    "fit_intercept=False": "--no-intercept",
    "eta0": "--eta",
    "random_state": "--seed",
    "n_jobs": "--jobs",
    "coef_init": "--init",
    "intercept_init": "--init",
    "sample_weight": "--weights",
    "standardize=True": "--standardize",
    "trace=True": "--trace",
    "early_stopping=True": "--early-stopping",
}
_NEEDS = {  # options that do nothing unless one of these holds
    "alpha": ("--penalty", lambda s: s.penalty),
    "l1_ratio": ("--penalty elasticnet", lambda s: s.penalty == "elasticnet"),
    "gamma": ("--kernel rbf or poly", lambda s: s.kernel in ("rbf", "poly")),
    "degree": ("--kernel poly", lambda s: s.kernel == "poly"),
    "coef0": ("--kernel poly", lambda s: s.kernel == "poly"),
    "validation_fraction": ("--early-stopping", lambda s: s.early_stopping),
    "n_iter_no_change": ("--tol or --early-stopping", lambda s: s.plateaus),
}


def in_flags(message: str) -> str:
    names = "|".join(field.name for field in fields(Settings))
    compound = "|".join(field.name for field in fields(Settings) if "_" in field.name)
    pattern = rf"(?<![\w-])({'|'.join(_FLAGS)}|(?:{names})=|{compound}|^(?:{names}|order)(?= must| is not an| cannot))"
    return re.sub(
        pattern, lambda found: _FLAGS.get(found[1]) or "--" + found[1].replace("_", "-").replace("=", " "), message
    )


@contextmanager
def speaking_in_flags() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(in_flags(str(error))) from None


def settings_from(args: Namespace, saved: Settings | None = None) -> Settings:
    """The flags given, on top of a saved model's settings or the algorithm's defaults."""
    chosen = {field.name: getattr(args, field.name) for field in fields(Settings)[1:] if field.name in args}
    chosen |= {"trace": bool(args.trace or args.trace_file or args.animate), "verbose": int(args.verbose)}
    algorithm = args.algorithm or (saved.algorithm if saved else "dual" if "kernel" in chosen else "classic")
    kept = {name: getattr(saved, name) for name in parameters(algorithm) if name != "warm_start"} if saved else {}
    with speaking_in_flags():
        settings = Settings.of(algorithm, **kept | chosen)
    for name, (wanted, holds) in _NEEDS.items():
        if name in chosen and not holds(settings):
            raise InputError(f"--{name.replace('_', '-')} does nothing without {wanted}.")
    if args.history and not settings.penalty:  # it counts the errors of every pass
        settings = replace(settings, verbose=1)
    return settings


def with_classes(settings: Settings, classes: np.ndarray) -> Settings:
    """Class weights are typed as text, and go by the classes' own labels."""
    if not isinstance(settings.class_weight, dict):
        return settings
    return replace(
        settings, class_weight={class_called(name, classes): weight for name, weight in settings.class_weight.items()}
    )
