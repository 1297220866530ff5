"""The answers that were served for rows whose labels have not come, so that a late label meets its own answer."""

from collections import OrderedDict
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, NamedTuple

from novikoff.base.parts import Name
from novikoff.model.cells.gaps import is_missing

MOST_ANSWERS = 100_000
_MOST_CELLS = 5_000_000


class Answer(NamedTuple):
    label: Name | None
    keys: list[Name]  # and values, of the row, if its label may come without them
    values: list[Any]

    @property
    def row(self) -> dict[Any, Any]:
        return dict(zip(self.keys, self.values, strict=True))


@dataclass
class Served:
    """The answers that wait for their labels. When the store is full, the oldest are dropped."""

    answers: dict[str, list[Answer]] = field(default_factory=dict)  # by each row's key, the oldest first
    id_column: str | None = None  # that the keys come from, unless they are made of the rows

    def __post_init__(self) -> None:
        self.answers = OrderedDict(self.answers)
        self.count = sum(map(len, self.answers.values()))
        self._cells = sum(len(answer.keys) for own in self.answers.values() for answer in own)
        self.dropped = 0

    def copy(self) -> "Served":
        return Served({key: own.copy() for key, own in list(self.answers.items())}, self.id_column)

    def add(self, key: str, label: Any, row: dict[Any, Any]) -> None:
        self.answers.setdefault(key, []).append(Answer(label, list(row), list(row.values())))
        self.count += 1
        self._cells += len(row)
        while self.count > MOST_ANSWERS or self._cells > _MOST_CELLS:
            self.take(next(iter(self.answers)))
            self.dropped += 1

    def take(self, key: str) -> Answer | None:
        """Remove and return the oldest answer with this key."""
        own = self.answers.get(key)
        if not own:
            return None
        answer = own.pop(0)
        if not own:
            del self.answers[key]
        self.count -= 1
        self._cells -= len(answer.keys)
        return answer


def key_of(row: dict[Any, Any]) -> str:
    """A short key that equal rows share, whatever the order of their cells, for rows that have no id."""
    cells = sorted(f"{name!r}:{value!r}" for name, value in row.items() if not is_missing(value))
    return blake2b(ascii(cells).encode(), digest_size=8).hexdigest()
