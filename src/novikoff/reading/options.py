"""What the user says about a file. Whatever is left unsaid is worked out from it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from novikoff.base.errors import InputError
from novikoff.model.cells.calendar import DateOrder
from novikoff.model.cells.gaps import missing_marks
from novikoff.model.cells.matching import name_key
from novikoff.model.cells.spellings import Vocabulary
from novikoff.model.columns.encoding import Encoding

ColumnName = str | int


class Known(NamedTuple):
    """What a model knows of its table, which settles a file's layout before any guess."""

    encoding: Encoding
    classes: Vocabulary

    def has_all_names(self, cells: list[str]) -> bool:
        return {name_key(column.name) for column in self.encoding.columns} <= set(map(name_key, cells))

    def is_header(self, cells: list[str]) -> bool:
        names = set(map(name_key, self.encoding.names))
        named = len(names.intersection(map(name_key, cells)))
        if not self.encoding.has_header or not named:
            return False
        return self.has_all_names(cells) or (named > 1 and 2 * named >= min(len(names), len(cells)))

    def has_value(self, cell: str) -> bool:
        return self.classes.number(cell) >= 0 or any(column.recognises(cell) for column in self.encoding.columns)

    def columns_of_numbers(self, names: list[str], has_header: bool) -> list[str]:
        """The names of the file's columns that the model may read as numbers."""
        columns = self.encoding.columns
        wanted = [column.name for column in columns if not column.reads_text] or [column.name for column in columns]
        if self.encoding.label is not None and self.classes.has_fractions:
            wanted.append(self.encoding.label)
        try:
            sources = self.encoding.locate(names, has_header, "", may_lack_any=True)
        except InputError:  # which is raised again where the file is matched with the model
            return names
        return [sources[name] for name in wanted if name in sources] or names

    def is_row(self, cells: list[str], is_alone: bool) -> bool | None:
        """Whether the model knows these cells as values. None if it cannot tell."""
        encoding = self.encoding
        layout = next((layout for layout in encoding.widths() if len(layout) == len(cells)), None)
        if layout is None:
            return False
        cell_of = dict(zip(layout, cells, strict=True))
        verdicts = [column.recognises(cell_of[column.name]) for column in encoding.columns[:100]]
        if False in verdicts:  # a word in place of a number: a name, or a slip of the hand
            return False
        if True in verdicts or self.classes.number(cell_of.get(encoding.label or "", "")) >= 0:
            return True
        # Other names than the model's could not be matched anyway, and free text is always new.
        return True if encoding.has_header or encoding.word_features or is_alone else None


@dataclass(frozen=True)
class Options:
    label: ColumnName | None = None
    classes: tuple[str, ...] = ()
    ignore: tuple[ColumnName, ...] = ()
    keep: tuple[ColumnName, ...] = ()
    text: tuple[ColumnName, ...] = ()
    words: tuple[ColumnName, ...] = ()
    numbers: tuple[ColumnName, ...] = ()
    copy: tuple[ColumnName, ...] = ()
    weights: ColumnName | None = None
    group: ColumnName | None = None
    id: ColumnName | None = None
    missing: tuple[str, ...] = ()
    exact_text: bool = False
    day_first: bool | None = None
    year_first: bool = False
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

    @property
    def usual_decimal(self) -> str:
        """The decimal mark to assume until a cell shows one."""
        return "." if self.known is None else self.known.encoding.decimal

    @property
    def date_order(self) -> DateOrder | None:
        if self.year_first:
            return "ymd"
        if self.day_first is None:
            return None
        return "dmy" if self.day_first else "mdy"
