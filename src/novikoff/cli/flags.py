"""The command line's words for the options that messages mention."""

from novikoff.base.errors import ANY, Message, Option, worded

_OTHER_NAMES = {
    "eta0": "eta",
    "random_state": "seed",
    "n_jobs": "jobs",
    "fit_intercept": "intercept",
    "coef_init": "init",
    "intercept_init": "init",
    "sample_weight": "weights",
    "monotone": "increasing",
}


def flag_of(option: Option) -> str:
    name = _OTHER_NAMES.get(option.name, option.name).replace("_", "-")
    if option.value is ... or option.value is ANY or option.value is True:
        return f"--{name}"
    if option.value is False:
        return f"--no-{name}"
    return f"--{name} {'none' if option.value is None else option.value}"


def in_flags(message: Message) -> str:
    return worded(message, flag_of)
