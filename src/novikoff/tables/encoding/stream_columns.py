"""How the command line read a stream's columns. An online model keeps this, and reads later files alike."""

from collections.abc import Sequence
from typing import NamedTuple

from novikoff.tables.encoding.calendar import DateOrder
from novikoff.tables.encoding.columns import Category, Column
from novikoff.tables.encoding.encoding import Encoding


class StreamColumns(NamedTuple):
    names: Sequence[str] = ()  # empty if the model has read no table
    used: Sequence[str] = ()
    texts: Sequence[str] = ()  # those that the user or the file has called so,
    numbers: Sequence[str] = ()  # or so
    label: str | None = None
    has_header: bool = False
    decimal: str = "."
    exact_text: bool = False
    missing: Sequence[str] = ()
    date_order: DateOrder | None = None

    def as_encoding(self) -> Encoding | None:
        """For matching a later file's columns."""
        if not self.names:
            return None
        columns: list[Column] = [Category(name, []) for name in self.used]
        return Encoding([*self.names], self.has_header, self.label, columns, decimal=self.decimal)
