"""Writing the parts of a model as JSON, and reading them back checked, as the loops check no bounds.

A part is a dataclass or a named tuple. The types of its fields say what a file may hold. It may also have `is_valid`,
for what the types cannot say. A base class with several kinds of part finds each by name in `of_kind`.
"""

import math
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import reduce
from importlib import import_module
from operator import or_
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import numpy as np

from novikoff.base.arrays import Floats, is_sparse
from novikoff.base.packing import pack, unpack, unpack_rows

Entry = dict[str, Any]
Sizes = dict[str, int]
Name = str | int | float | bool  # of a column or a class
_PLAIN = (str, int, float, bool, NoneType)
_LARGEST = 2**62


class Shape:
    """Annotates an array or a list. A size is a number or a name, and equal names within a part are equal sizes.

    An array holds finite floats, unless `below` bounds whole numbers from 0, or `dtype` names records.
    """

    def __init__(self, *sizes: int | str, below: int | str | None = None, dtype: Any = None, finite: bool = True):
        self.sizes = sizes
        self.below = below
        self.dtype = np.dtype(dtype or (np.float64 if below is None else np.int64))
        self.finite = finite


ByFeature = Annotated[Floats, Shape("features")]


def imported(package: str, path: str) -> Any:
    """What a path such as "linear.Linear" names in one of our packages. A model imports only the kinds that it has."""
    module, name = path.split(".")
    return getattr(import_module(f"novikoff.{package}.{module}"), name)


def require(holds: object, name: str) -> None:
    if not holds:
        raise ValueError(f"its {name} is not valid")


def entry_of(value: Any) -> Any:
    """A part, or any of its fields, as JSON can hold it."""
    if isinstance(value, np.ndarray) or is_sparse(value):
        return pack(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, dict):
        numbers = [*value.values()]
        return {"keys": [*value], "values": pack(np.array(numbers)) if _are_all(int, numbers) else entry_of(numbers)}
    if _is_a_part(type(value)):
        kind = {"kind": value.kind} if hasattr(value, "of_kind") else {}
        return kind | {name: entry_of(getattr(value, name)) for name in _field_types(type(value))}
    if isinstance(value, list | tuple):
        return value if set(map(type, value)) <= set(_PLAIN) else [*map(entry_of, value)]
    return value


def _are_all(kind: type, values: list[Any]) -> bool:
    return set(map(type, values)) == {kind}


def _is_a_part(kind: Any) -> bool:
    return is_dataclass(kind) or hasattr(kind, "_fields")


def _field_types(kind: Any) -> dict[str, Any]:
    return {field.name: field.type for field in fields(kind)} if is_dataclass(kind) else kind.__annotations__


def restored(kind: Any, entry: Any, sizes: Sizes, name: str = "content") -> Any:
    """The value of this type that `entry_of` was given. `sizes` has the named sizes that are known already."""
    origin = get_origin(kind)
    options = get_args(kind)
    if origin is Annotated:
        return _shaped(options[0], options[1], entry, sizes, name)
    if origin in (Union, UnionType) and NoneType in options:
        return None if entry is None else restored(reduce(or_, options[:-1]), entry, sizes, name)
    if origin is Literal:
        require(entry in options, name)
        return entry
    if origin is dict:
        values = unpack(entry["values"], np.int64).tolist() if isinstance(entry["values"], dict) else entry["values"]
        table = dict(
            zip(_items(options[0], entry["keys"], sizes, name), _items(options[1], values, sizes, name), strict=True)
        )
        require(len(table) == len(values), name)
        return table
    if origin in (list, tuple):
        return origin(_items(options[0], entry, sizes, name))
    if kind in _PLAIN or kind == Name:
        (value,) = _items(kind, [entry], sizes, name)
        return value
    if kind is Any:
        return entry
    if issubclass(kind, Enum):
        return kind(entry)
    kind = kind.of_kind(entry["kind"]) if hasattr(kind, "of_kind") else kind
    part = kind(**restored_fields(_field_types(kind), entry, sizes))
    require(not hasattr(part, "is_valid") or part.is_valid(), name)
    return part


def restored_fields(types: dict[str, Any], entry: Entry, sizes: Sizes) -> dict[str, Any]:
    """The fields that the entry has. One that it lacks keeps its default."""
    require(isinstance(entry, dict), "content")
    own_sizes = sizes.copy()
    return {name: restored(kind, entry[name], own_sizes, name) for name, kind in types.items() if name in entry}


def _items(kind: Any, entries: Any, sizes: Sizes, name: str) -> Iterable[Any]:
    """The items of a list, checked against their type. There may be a million, so plain ones are checked at once."""
    require(isinstance(entries, list), name)
    found = set(map(type, entries))
    if kind is float:
        require(found <= {int, float} and all(map(math.isfinite, entries)), name)
        return map(float, entries)
    if kind is int:
        require(found <= {int} and 0 <= min(entries, default=0) <= max(entries, default=0) < _LARGEST, name)
    elif kind in _PLAIN or kind == Name:
        require(found <= set(get_args(kind) or [kind]), name)
    elif get_origin(kind) is tuple:
        columns = zip(get_args(kind), zip(*entries, strict=True), strict=bool(entries))
        return zip(*(_items(own, list(column), sizes, name) for own, column in columns), strict=True)
    else:
        return [restored(kind, entry, sizes, name) for entry in entries]
    return entries


def _shaped(kind: Any, shape: Shape, entry: Any, sizes: Sizes, name: str) -> Any:
    if get_origin(kind) is list:
        value: Any = restored(kind, entry, sizes, name)
        found = (len(value),)
    else:
        value = unpack_rows(entry) if kind is Any else unpack(entry, shape.dtype)
        found = value.shape
        require(_is_in_range(value.data if is_sparse(value) else value, shape, sizes), name)
    require(len(found) == len(shape.sizes), name)
    for wanted, size in zip(shape.sizes, found, strict=True):
        require(size == (sizes.setdefault(wanted, size) if isinstance(wanted, str) else wanted), name)
    return value


def _is_in_range(values: np.ndarray, shape: Shape, sizes: Sizes) -> bool:
    if shape.below is not None:
        below = sizes[shape.below] if isinstance(shape.below, str) else shape.below
        return bool(((values >= 0) & (values < below)).all())
    columns = [values[name] for name in values.dtype.names] if values.dtype.names else [values]
    return not shape.finite or all(np.isfinite(column).all() for column in columns)
