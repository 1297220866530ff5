"""What river asks of a classifier. river stays optional, and is never imported for its own sake."""

import inspect
import sys
from collections.abc import Iterator
from typing import Any


class RiverClassifier:
    """Once river is in use, this counts as one of its classifiers, and borrows what that base class provides."""

    _supervised = True
    _multiclass = True

    @classmethod
    def _unit_test_params(cls) -> Iterator[dict[str, Any]]:
        yield {}

    def _get_params(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def __getattr__(self, name: str) -> Any:
        river = sys.modules.get("river.base")
        is_of_river = river is not None and not name.startswith(("__", "_repr")) and hasattr(river.Classifier, name)
        if river is None or not is_of_river:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        part = inspect.getattr_static(river.Classifier, name)
        return part.__get__(self, type(self)) if hasattr(part, "__get__") else part

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """river's metrics accept only its own classifiers. `isinstance` looks here first, so we enrol in time."""
        river = sys.modules.get("river.base")
        if river is not None:
            river.Classifier.register(RiverClassifier)
        return type(self)
