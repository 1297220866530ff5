"""The errors that users are meant to see, and messages that Python and the command line word in their own ways."""

import errno
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from novikoff.base import text


@dataclass(frozen=True)
class Option:
    """An option that a message mentions: Python writes `max_iter=5`, and the command line `--max-iter 5`."""

    name: str
    value: object = ...  # left out when the message is about the option itself

    def __str__(self) -> str:
        if self.value is ...:
            return self.name
        return f"{self.name}={self.value!r}"


class _Any:
    def __repr__(self) -> str:
        return "..."


ANY = _Any()  # as a value: Python writes `label=...`, where the bare name would read as a plain word
Message = Sequence[str | Option]


def worded(message: Message, spell: Callable[[Option], str] = str) -> str:
    """The text of a message, with each option written by `spell`.

    A message that ends with an option gets no full stop, which could be taken for a part of it.
    """
    return "".join(spell(part) if isinstance(part, Option) else part for part in message)


class InputError(ValueError):
    """Data, a file or a parameter that cannot be used. The message names the cause."""

    def __init__(self, *message: str | Option) -> None:
        super().__init__(worded(message))
        self.message = message


class DataWarning(UserWarning):
    """The data can be used, but it may not be what the user thinks."""


class MissingExtra(ImportError):
    """An optional dependency is not installed. The message says how to install it."""


def require_extra(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise MissingExtra(f'This needs the {extra} extra. In your clone of novikoff, run: pip install ".[{extra}]"')


def is_closed_pipe(error: OSError) -> bool:
    """Whether a write failed because nobody reads the pipe any more. Windows calls that an invalid argument."""
    if os.name == "nt" and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def warn(sentence: str, category: type[Warning] = DataWarning) -> None:
    """Raise a warning that points at the user's own line of code."""
    frame: Any = sys._getframe()
    level = 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("novikoff."):
        frame = frame.f_back
        level += 1
    warnings.warn(text.printable(sentence), category, stacklevel=level)


def log(sentence: str) -> None:
    """Tell of a fault that slows the job but does not stop it. Unlike a warning, this never becomes an error."""
    import logging

    logging.getLogger("novikoff").warning(sentence)
