"""The features of the columns that the options `pairs` and `monotone` speak of."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Integers
from novikoff.base.errors import InputError, Option
from novikoff.linear.groups import Groups, outside
from novikoff.model.columns.kinds.category import Category
from novikoff.model.columns.kinds.date import Date
from novikoff.model.columns.table import TableColumns


def features_named(columns: TableColumns, width: int, name: Any, option: str) -> tuple[list[Integers], bool]:
    """The features of each part of a column, and whether it is a number. Only a date has several parts.

    The column is given by its name, or else by its place from 0. The command line gives a place as text, from 1.
    """
    encoding = columns.encoding
    if encoding is None or not encoding.has_columns:
        names = columns.feature_names or []
        return [np.array([_place_among(names, width, name, option)])], True
    wanted = encoding.names[_place_among(encoding.names, len(encoding.names), name, option)]
    for column, start in zip(encoding.columns, encoding.starts, strict=False):
        if column.name == wanted and not column.word_features:
            if isinstance(column, Date):
                return list(start + np.arange(column.width)[:, None]), False
            is_a_number = column.kind.startswith("number")
            return [start + np.arange(column.width if isinstance(column, Category) else 1)], is_a_number
    raise InputError(Option(option), f" names {wanted!r}, which is free text, the label, or a column that is left out.")


def columns_paired(columns: TableColumns, width: int, pairs: Sequence[Sequence[Any]]) -> list[list[Integers]]:
    """The parts of the columns of these pairs, two columns by two. A pair that is named twice counts once."""
    found: dict[frozenset[int], list[list[Integers]]] = {}
    for pair in pairs:
        both = [features_named(columns, width, name, "pairs")[0] for name in pair]
        firsts = frozenset(int(parts[0][0]) for parts in both)
        if len(firsts) < 2:
            raise InputError(Option("pairs"), f" needs two different columns, not {pair[0]!r} and {pair[1]!r}.")
        found.setdefault(firsts, both)
    return [parts for both in found.values() for parts in both]


def _place_among(names: list[str], count: int, name: Any, option: str) -> int:
    if str(name) in names:  # a frame's labels may be numbers
        return names.index(str(name))
    place = int(name) - 1 if isinstance(name, str) and name.isdecimal() else name
    if isinstance(place, Integral) and 0 <= int(place) < count:
        return int(place)
    raise InputError(Option(option), f" names {name!r}, but the columns are {text.listing(names or range(count), 12)}.")


class Candidates(NamedTuple):
    """The numbers and the columns of categories that could be in a pair."""

    firsts: Integers  # each one's first feature
    sizes: Integers  # its count of features
    columns: Integers  # the column that it comes from; a date gives several numbers


def candidates_in(columns: TableColumns, width: int, groups: Groups) -> Candidates:
    column = np.arange(width)
    is_first = outside(groups, width)
    sizes = np.ones(width, np.intp)
    encoding = columns.encoding
    if encoding is not None and encoding.has_columns:
        column = np.arange(len(encoding.columns)).repeat(np.diff(encoding.starts))
        for own, start in zip(encoding.columns, encoding.starts, strict=False):
            if isinstance(own, Category):
                is_first[start + 1 : start + own.width] = False
                sizes[start] = own.width
    firsts = np.flatnonzero(is_first)
    return Candidates(firsts, sizes[firsts], column[firsts])
