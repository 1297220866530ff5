"""What the user says about a file. Whatever is left unsaid is worked out from it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from novikoff.tables.encoding.encoding import Encoding
from novikoff.tables.encoding.gaps import missing_marks
from novikoff.tables.encoding.spellings import Vocabulary

ColumnName = str | int


class Known(NamedTuple):
    """What a model knows of its table, which settles a file's layout before any guess."""

    encoding: Encoding
    classes: Vocabulary


@dataclass(frozen=True)
class Options:
    label: ColumnName | None = None
    classes: tuple[str, ...] = ()
    ignore: tuple[ColumnName, ...] = ()
    keep: tuple[ColumnName, ...] = ()
    text: tuple[ColumnName, ...] = ()
    words: tuple[ColumnName, ...] = ()
    copy: tuple[ColumnName, ...] = ()
    weights: ColumnName | None = None
    missing: tuple[str, ...] = ()
    exact_text: bool = False
    day_first: bool | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    header: bool | None = None
    skip_lines: int = 0
    skip_bad_lines: bool = False
    encoding: str | None = None
    sheet: str | int | None = None
    first_index: int | None = None
    batch_bytes: int = 2**23
    share: tuple[int, int] = (0, 1)  # (k, n) reads only every n-th batch, from the k-th
    may_have_one_class: bool = False
    known: Known | None = None

    @property
    def marks(self) -> frozenset[str]:
        return missing_marks(self.missing, self.exact_text)
