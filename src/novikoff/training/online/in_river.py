"""What river asks of a classifier. river stays optional, and is never imported for its own sake."""

import inspect
import sys
from collections.abc import Iterator
from typing import Any


class _Borrowed:
    """A descriptor that fetches the attribute of the same name from river's `Classifier`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, model: Any, owner: type) -> Any:
        river = sys.modules.get("river.base")
        if river is None:
            raise AttributeError(f"{self._name} is river's, which has not been imported.")
        return inspect.getattr_static(river.Classifier, self._name).__get__(model, owner)


class RiverClassifier:
    """A base class that counts as a river classifier once river is imported, and borrows river's methods."""

    _supervised = True
    _multiclass = True
    mutate = _Borrowed()
    _mutable_attributes = _Borrowed()
    _is_stochastic = _Borrowed()
    _raw_memory_usage = _Borrowed()
    _memory_usage = _Borrowed()
    _tags = _Borrowed()
    _more_tags = _Borrowed()
    _unit_test_skips = _Borrowed()

    @classmethod
    def _unit_test_params(cls) -> Iterator[dict[str, Any]]:
        yield {}

    def __ror__(self, first_step: Any) -> Any:
        """Build a river pipeline from `function | model`."""
        from river.compose import Pipeline

        return Pipeline(first_step, self)

    def _get_params(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """The model's type, once enrolled as a river classifier. river's metrics use `isinstance`, which looks here."""
        river = sys.modules.get("river.base")
        if river is not None:
            river.Classifier.register(RiverClassifier)
        return type(self)
