"""The one way in which a later table's columns are matched with a model's."""

from collections.abc import Collection, Sequence

from novikoff.base import text
from novikoff.base.errors import InputError


def name_key(name: str) -> str:
    """A column's name as it is compared: without regard to case, spacing or a leading #."""
    return " ".join(name.casefold().removeprefix("#").split())


def by_name(
    wanted: Sequence[str], given: Sequence[str], may_lack: Collection[str | None], origin: str
) -> dict[str, str]:
    """For each wanted column that the table has, its name there."""
    exact = set(given)
    if exact.issuperset(wanted):
        return {name: name for name in wanted}
    alike = {name_key(name): name for name in given}
    found = {name: name if name in exact else alike.get(name_key(name)) for name in wanted}
    absent = [repr(name) for name, source in found.items() if source is None and name not in may_lack]
    if absent:
        lack = f"{origin} lacks the column {text.listing(absent)}, which the model needs."
        raise InputError(f"{lack} It has {text.listing(given, 30)}.")
    return {name: source for name, source in found.items() if source is not None}


def by_place(wanted: Sequence[str], layouts: Sequence[Sequence[str]], given: Sequence[str]) -> dict[str, str] | None:
    """Each wanted column's name in the table, by its position in the first layout of the table's width, or None."""
    for layout in layouts:
        if len(layout) == len(given):
            sources = dict(zip(layout, given, strict=True))
            return {name: sources[name] for name in wanted if name in sources}
    return None
