"""The errors that users are meant to see."""

from importlib.util import find_spec


class InputError(ValueError):
    """Data, a file or a parameter that cannot be used. The message names the cause."""


class MissingExtra(ImportError):
    """An optional dependency is not installed. The message says how to install it."""


def require_extra(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise MissingExtra(f'This needs the {extra} extra. In your clone of novikoff, run: pip install ".[{extra}]"')
