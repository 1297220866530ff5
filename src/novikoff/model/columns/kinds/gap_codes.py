"""A column of numbers in which a code such as -999 stands for a gap. A second feature says where the gaps were."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from novikoff.base.arrays import Flags, Floats
from novikoff.base.gap_codes import GAP_CODE_SIZES
from novikoff.model.cells.batch import Batch
from novikoff.model.cells.gaps import Cell
from novikoff.model.columns.events import Events
from novikoff.model.columns.kinds.base import Column, Entries, Evidence, FeatureValues
from novikoff.model.columns.kinds.number import Number, encode_numbers, number_or_gap

_FAR = 3  # times the range of the other values


def could_be_gap_codes(values: Floats) -> Flags:
    return np.isin(np.abs(values), GAP_CODE_SIZES)


def gap_codes_in(parts: Iterable[Floats]) -> list[float]:
    """The values such as -999 or -32768 that are repeated, and lie far from a range of others."""
    suspects: list[Floats] = []
    least = np.inf
    greatest = -np.inf
    has_a_third = False
    zeros_less_others = 0
    for values in parts:
        is_suspect = could_be_gap_codes(values)
        suspects.append(values[is_suspect])
        rest = np.append(values[~is_suspect & np.isfinite(values)], [least, greatest] if least <= greatest else [])
        zeros_less_others += len(values) - 2 * int(np.count_nonzero(values))
        least = rest.min(initial=np.inf)
        greatest = rest.max(initial=-np.inf)
        has_a_third |= bool(((rest > least) & (rest < greatest)).any())
    if not has_a_third:
        return []
    codes, counts = np.unique(np.concatenate(suspects), return_counts=True)
    room = _FAR * (greatest - least)
    is_a_pixel = np.isin(codes, (127, 128, 255)) & (zeros_less_others > 0)  # as at the edge of a picture
    return codes[(counts > 1) & ~is_a_pixel & ((codes < least - room) | (codes > greatest + room))].tolist()


@dataclass(frozen=True)
class NumberWithGapCodes(Column):
    kind = "number with gap codes"
    reads_text = False
    name: str
    codes: list[float]
    fill: float

    def is_valid(self) -> object:
        return bool(self.codes)

    @classmethod
    def with_codes(cls, codes: list[float], evidence: Evidence) -> Self:
        others = [part[np.isfinite(part) & ~np.isin(part, codes)] for part in evidence.numbers()]
        total = math.fsum(math.fsum(part.tolist()) for part in others)
        return cls(evidence.tally.name, codes, total / max(sum(map(len, others)), 1))

    def relearn(self, evidence: Evidence) -> Self:
        return self.with_codes(self.codes, evidence)

    def features_of_a_gap(self) -> Floats:
        return np.array([self.fill, 1.0])

    def feature_names(self) -> list[str]:
        return [self.name, f"{self.name}=(missing)"]

    def encode(self, batch: Batch, marks: frozenset[str], events: Events) -> Entries:
        as_a_code = Number(self.name, self.codes[0])
        numbers = encode_numbers([as_a_code], (self.name,), batch, marks, Events())[:, 0]
        is_gap = np.isin(numbers, self.codes)
        events.filled += int(is_gap.sum())
        return Entries(np.arange(2), np.column_stack([np.where(is_gap, self.fill, numbers), is_gap]))

    def encode_cell(self, cell: Cell, decimal: str, marks: frozenset[str], events: Events) -> FeatureValues:
        number = number_or_gap(cell, decimal, marks)
        if math.isnan(number) or number in self.codes:
            events.filled += 1
            return [(0, self.fill), (1, 1.0)]
        return [(0, number)]

    def recognises(self, cell: str) -> bool | None:
        return Number(self.name).recognises(cell)
