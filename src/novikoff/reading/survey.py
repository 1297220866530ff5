"""The first reading of training files, which settles their columns and classes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from novikoff.base.arrays import Integers
from novikoff.base.errors import ANY, InputError, Message, Option
from novikoff.model.cells.batch import Batch
from novikoff.model.cells.gaps import na_is_a_code
from novikoff.model.cells.spellings import spelling
from novikoff.model.columns.encoding import Encoding
from novikoff.model.columns.indices import ByIndex
from novikoff.model.columns.kinds.base import Column
from novikoff.model.columns.kinds.category import Category
from novikoff.model.columns.kinds.number import Number
from novikoff.model.columns.kinds.words import Words, is_free_text
from novikoff.reading.formats import open_reader
from novikoff.reading.holding import RowStore
from novikoff.reading.options import Options
from novikoff.reading.reader import Reader
from novikoff.reading.rows import RowsRead
from novikoff.reading.table import LABEL, Paths, Table
from novikoff.survey import roles
from novikoff.survey.census import Census
from novikoff.survey.classes import FEW, classes_of, distinct_counts

_NA = np.array(["NA"], dtype=object)


class Survey(NamedTuple):
    table: Table
    class_sizes: Integers
    notes: list[Message]  # on what was decided


def survey(paths: Paths, options: Options, store: RowStore, progress: RowsRead | None = None) -> Survey:
    """Read the files once, or twice if a column was not what it first seemed, and leave the rows in the store."""
    readers = [open_reader(path, options) for path in paths]
    first = readers[0]
    blank, notes = _blank_encoding(first)
    choices = _choices(first)
    names = [column.name for column in blank.columns]

    def take_census(kinds: dict[str, type[Column]], na_is_a_label: bool) -> tuple[Table, Census]:
        columns: list[Column] = [
            Number(name) if kinds.get(name, Number) is Number else Category(name, []) for name in names
        ]
        table = Table(readers, replace(blank, columns=columns), _NA[: int(na_is_a_label)], needs_labels=True)
        batches = store.watch(table.batches(progress), sum(reader.size for reader in readers) // 2)
        census = Census(names, LABEL, batches, blank.marks, options.exact_text)
        if not census.rows:
            raise table.no_rows()
        return table, census

    table, census = take_census(choices.kinds, na_is_a_label="NA" not in options.missing)
    na_is_a_label = options.exact_text or "NA" not in census.label.typed or na_is_a_code(census.label.typed)
    if not na_is_a_label:
        table, census = take_census(choices.kinds, na_is_a_label)
    least = 1 if options.may_have_one_class else 2
    classes = classes_of(census.label, blank.label or "", store.rows.batches[0], options.classes, least)
    kinds = roles.kinds_of(census, choices)
    if any(kind is not Number and census.columns[name].rows_as_text < census.rows for name, kind in kinds.items()):
        table, census = take_census(kinds, na_is_a_label)  # some of its text was read as numbers

    if isinstance(blank, ByIndex):
        encoding: Encoding = blank.covering(census.least_index, census.greatest_index)
    else:
        index = _index_of(first, census)
        columns, more = roles.choose_columns(census, kinds, choices, index, lambda: store.read_again(table.batches))
        decimal = first.typed_decimal or first.decimal
        encoding = replace(blank, columns=columns, decimal=decimal, complete=census.complete)
        notes += more
    settled = Table(readers, encoding, classes, needs_labels=True)
    settled.events.unlabelled.update(table.events.unlabelled)
    sizes = np.array([census.label.categories[spelling(name, census.label.decimal)] for name in classes.tolist()])
    return Survey(settled, sizes, notes)


def _index_of(reader: Reader, census: Census) -> dict[str, str]:
    index = {name: "an unnamed index" if name == "column 1" else "the index" for name in reader.index}
    starts_with_a_feature = reader.names[0] == next(iter(census.columns), "")
    if starts_with_a_feature and census.counter.may_be_one and census.rows >= 10:
        index[census.counter.column] = "it counts the rows"
    return index


def _choices(reader: Reader) -> roles.ColumnChoices:
    options = reader.options
    kinds: dict[str, type[Column]] = dict.fromkeys([*reader.categories, *map(reader.column, options.text)], Category)
    kinds |= dict.fromkeys([*reader.texts, *map(reader.column, options.words)], Words)
    kinds |= dict.fromkeys(map(reader.column, options.numbers), Number)
    return roles.ColumnChoices(kinds, frozenset(map(reader.column, options.keep)), options.date_order, reader.index)


def _blank_encoding(reader: Reader) -> tuple[Encoding, list[Message]]:
    """An encoding with the label chosen, and all other columns as numbers."""
    options = reader.options
    kind = Encoding if reader.has_columns else ByIndex
    blank = kind(reader.names, reader.has_header, "label", missing=[*options.missing], exact_text=options.exact_text)
    if not reader.has_columns:
        return blank, []
    if len(reader.names) < 2:
        advice = "If that is wrong, give ", Option("separator", ANY)
        raise InputError(f"{reader.name} has only one column, read as {reader.description}. ", *advice)
    ignored = {
        reader.column(name)
        for name in (*options.ignore, options.weights, options.group, reader.weights)
        if name is not None
    }
    names = [name for name in reader.names if name not in ignored] or reader.names
    label, notes = (reader.column(options.label), []) if options.label is not None else likely_label(reader, names)
    if label in ignored:
        raise InputError(f"The column {label!r} cannot be both the label and ignored.")
    return replace(blank, label=label, columns=[Number(name) for name in names if name != label]), notes


def likely_label(reader: Reader, names: list[str]) -> tuple[str, list[Message]]:
    """The last column, unless that is free text and just one other could be the label."""
    way_out = " ", Option("label", ANY), " chooses another."
    sample = reader.first_rows(names)
    if sample is not None and _holds_free_text(sample, names[-1], reader):
        most = max(FEW, len(sample) / 4)
        counts = distinct_counts(sample)
        likely = [
            name for name in names if counts.get(name, most + 1) <= most and not _holds_free_text(sample, name, reader)
        ]
        if len(likely) == 1:
            return likely[0], [[f"Took {likely[0]!r} as the label, as the last column is free text.", *way_out]]
    return names[-1], [[f"Took the last column, {names[-1]!r}, as the label.", *way_out]] if reader.has_header else []


def _holds_free_text(sample: Batch, name: str, reader: Reader) -> bool:
    if name in map(reader.column, reader.options.words):
        return True
    cells = sample.texts.get(name)
    return cells is not None and 2 * len(cells.values) > len(cells) and is_free_text(cells.values, len(cells))
