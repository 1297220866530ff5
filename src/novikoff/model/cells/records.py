"""Records, which are dicts, as columns. Nested keys join with a dot, and an absent key is a missing value."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np

from novikoff.base import text
from novikoff.base.errors import InputError
from novikoff.linear.matrices import in_seconds
from novikoff.model.cells.batch import check_column_count
from novikoff.model.cells.gaps import Cell, is_missing
from novikoff.model.cells.matching import name_key

MAX_NESTING = 32
MAX_CELLS = 2**28
Flat = Mapping[Any, Any]
PLAIN_TYPES = frozenset((str, int, float, bool, type(None)))


def flattened(record: Any) -> Flat:
    if not isinstance(record, dict | Mapping):
        raise InputError(f"a record must be a dict, or a JSON object, and not a {type(record).__name__}.")
    if PLAIN_TYPES.issuperset(map(type, record.values())):
        return record
    flat: dict[str, Any] = {}
    _add_to(flat, record, "", 1)
    return flat


def _add_to(flat: dict[str, Any], record: Flat, prefix: str, depth: int) -> None:
    if depth > MAX_NESTING:
        raise InputError(f"the record is nested past the limit of {MAX_NESTING} levels.")
    for key, value in record.items():
        name = f"{prefix}{key}"
        if isinstance(value, Mapping):
            _add_to(flat, value, f"{name}.", depth + 1)
        elif name in flat:
            raise InputError(f"the record has the key {name!r} twice, once it is flattened.")
        else:
            flat[name] = value


def keys_of(records: Iterable[Flat]) -> list[Any]:
    """The records' distinct keys, in the order in which they first come."""
    keys: dict[Any, Any] = {}
    for record in records:
        keys.update(record)
        check_column_count(len(keys))
    return list(keys)


def values_of(records: Sequence[Flat], names: Sequence[str], keys: Iterable[Any] | None = None) -> dict[str, list[Any]]:
    """The records' values under these names. Each record is matched on its own, however the others spell their keys."""
    if len(records) * len(names) > MAX_CELLS:
        raise InputError(f"The records make a table of over {MAX_CELLS:,} cells. A LIBSVM file can hold sparse rows.")
    columns = {name: [record.get(name) for record in records] for name in names}
    others = [key for key in keys or keys_of(records) if key not in columns]
    name_of = {name_key(name): name for name in names} if others else {}
    for key in others:
        if (name := name_of.get(name_key(str(key)))) is not None:
            pairs = zip(records, columns[name], strict=True)
            columns[name] = [record.get(key) if value is None else value for record, value in pairs]
    return columns


def first_misfit(
    records: Sequence[Flat], needed: Sequence[str], names: Sequence[str], complete: Sequence[str]
) -> tuple[int, str] | None:
    """The first record whose keys are not the model's, and why.

    `names` are all the columns that training saw, and it never saw a gap in those that are `complete`.
    """
    known = set(names)
    for place, record in enumerate(records):
        if not known.issuperset(record) and (
            problem := _misfit(tuple(record), tuple(needed), tuple(names), tuple(complete))
        ):
            return place, problem
    return None


@lru_cache(256)
def _misfit(keys: tuple[Any, ...], needed: tuple[str, ...], names: tuple[str, ...], complete: tuple[str, ...]) -> str:
    from difflib import get_close_matches

    given = {name_key(str(key)): key for key in keys}
    absent = {name_key(name): name for name in needed if name_key(name) not in given}
    if len(absent) == len(needed):
        return f"has none of the model's columns: {text.listing(needed)}."
    strangers = sorted(given.keys() - set(map(name_key, names)))
    for stranger in filter(str.isalpha, strangers[:20]):
        for meant in get_close_matches(stranger, [*filter(str.isalpha, absent)][:100], 1, cutoff=0.85):
            return f"lacks the key {absent[meant]!r}, but has {given[stranger]!r}. Rename it, or add the first as null."
    if strangers and (lacking := [name for name in absent.values() if name in complete]):
        others = text.listing(repr(given[stranger]) for stranger in strangers)
        problem = f"lacks the key {lacking[0]!r}, which training always had, and has {others}, which it never saw."
        return f"{problem} Rename the key, or add the first as null."
    return ""


def plain_cell(value: Any, name: str) -> Cell:
    """Any typed value as text, a number or a gap."""
    if isinstance(value, list | tuple | set | dict | bytes | complex) or getattr(value, "shape", False):
        raise not_cells(name, type(value).__name__)
    if is_missing(value):
        return None
    if isinstance(value, timedelta | np.timedelta64):
        return float(in_seconds(np.array([value], "m8"))[0])
    if hasattr(value, "to_timestamp"):  # a period counts as its start
        return str(value.to_timestamp())
    is_number = isinstance(value, Real | Decimal) and not isinstance(value, bool)
    return value if is_number else str(value)


def not_cells(name: str, what: str) -> InputError:
    return InputError(f"Column {name!r} holds {what}, not numbers or text. Leave it out.")
