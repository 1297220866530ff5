"""Cells that differ only in their digits have one shape, and can be parsed together."""

from collections import defaultdict
from collections.abc import Sequence

AS_ONES = str.maketrans("0123456789", "1" * 10)
_BYTES_AS_ONES = bytes.maketrans(b"0123456789", b"1" * 10)


def by_shape(cells: Sequence[str], longest: int) -> dict[str, list[int]]:
    """The places of the cells that hold a digit, by their text with each digit as 1."""
    short = [cell if len(cell) <= longest and "\n" not in cell else "" for cell in cells]
    shapes = "\n".join(short).encode(errors="replace").translate(_BYTES_AS_ONES).decode().split("\n")
    places_of = defaultdict(list)
    for place, shape in enumerate(shapes):
        if "1" in shape:
            places_of[shape].append(place)
    return places_of
