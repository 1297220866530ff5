"""Steps that have two forms, which give the same bits: a loop for the compiler, and NumPy for plain Python."""

from collections.abc import Callable
from typing import Any, TypeVar

Step = TypeVar("Step", bound=Callable[..., Any])

COMPILED_FORMS: dict[Callable[..., Any], Callable[..., Any]] = {}


def compiled_as(loop: Callable[..., Any]) -> Callable[[Step], Step]:
    """Python runs the decorated function. Compiled code runs `loop`, which has the same parameters."""

    def register(in_numpy: Step) -> Step:
        COMPILED_FORMS[in_numpy] = loop
        return in_numpy

    return register
