"""A column of numbers in which a code such as -999 stands for a gap. A second feature says where the gaps were."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from novikoff.base.arrays import Flags, Floats
from novikoff.base.saved import SavedParts
from novikoff.loops.online import ALL_NINES
from novikoff.tables.encoding.cells import Batch
from novikoff.tables.encoding.columns.base import Column, Events, Evidence, Slots
from novikoff.tables.encoding.columns.number import Number, encode_numbers

_FAR = 3  # times the range of the other values


def could_be_gap_codes(values: Floats) -> Flags:
    return np.isin(np.abs(values), ALL_NINES)


def gap_codes_in(parts: Iterable[Floats]) -> list[float]:
    """The values of all nines that are repeated, and lie far from a range of others."""
    nines: list[Floats] = []
    least = np.inf
    greatest = -np.inf
    has_a_third = False
    for values in parts:
        is_nines = could_be_gap_codes(values)
        nines.append(values[is_nines])
        rest = np.append(values[~is_nines & np.isfinite(values)], [least, greatest] if least <= greatest else [])
        least = rest.min(initial=np.inf)
        greatest = rest.max(initial=-np.inf)
        has_a_third |= bool(((rest > least) & (rest < greatest)).any())
    if not has_a_third:
        return []
    codes, counts = np.unique(np.concatenate(nines), return_counts=True)
    room = _FAR * (greatest - least)
    return codes[(counts > 1) & ((codes < least - room) | (codes > greatest + room))].tolist()


@dataclass(frozen=True)
class NumberWithGapCodes(Column):
    kind = "number with gap codes"
    reads_text = False
    name: str
    codes: list[float]
    fill: float

    @classmethod
    def with_codes(cls, codes: list[float], evidence: Evidence) -> Self:
        tally = evidence.tally
        counts = np.sum([[np.count_nonzero(part == code) for code in codes] for part in evidence.numbers()], axis=0)
        return cls(tally.name, codes, float((tally.total - counts @ codes) / max(tally.numbers - counts.sum(), 1)))

    def relearn(self, evidence: Evidence) -> Self:
        return self.with_codes(self.codes, evidence)

    def features_of_a_gap(self) -> Floats:
        return np.array([self.fill, 1.0])

    def feature_names(self) -> list[str]:
        return [self.name, f"{self.name}=(missing)"]

    def encode(self, batch: Batch, marks: frozenset[str], events: Events) -> Slots:
        as_a_code = Number(self.name, self.codes[0])
        numbers = encode_numbers([as_a_code], (self.name,), batch, marks, Events())[:, 0]
        is_gap = np.isin(numbers, self.codes)
        events.filled += int(is_gap.sum())
        return Slots(np.arange(2), np.column_stack([np.where(is_gap, self.fill, numbers), is_gap]))

    def recognises(self, cell: str) -> bool | None:
        return Number(self.name).recognises(cell)

    def saved_parts(self) -> dict[str, Any]:
        return {"codes": np.array(self.codes), "fill": self.fill}

    @classmethod
    def restore(cls, name: str, saved: SavedParts) -> Self:
        codes = saved.floats("codes", None).tolist()
        if not codes:
            raise ValueError(f"its column {name!r} is not valid")
        return cls(name, codes, saved.number("fill"))
