"""The time zone of a column of dates, as its training rows show it."""

from typing import NamedTuple

import numpy as np

from novikoff.base.arrays import Floats
from novikoff.tables.encoding.calendar import DAY

_YEAR = 364 * DAY  # clocks change on the same weekday each year


class Zone(NamedTuple):
    since: Floats  # the instants from which
    offsets: Floats  # each of these held

    @classmethod
    def shown_by(cls, clocks: Floats, offsets: Floats) -> "Zone | None":
        """None if the rows name no zone, or several. Each time then counts on its own clock."""
        instants = clocks - offsets
        order = np.argsort(instants)[: np.count_nonzero(np.isfinite(instants))]
        if 2 * len(order) <= len(clocks) or np.ptp(offsets[order]) > 3600:
            return None
        changes = order[np.append(True, np.diff(offsets[order]) != 0)]
        years = np.ptp(instants[order]) / _YEAR
        if len(changes) > 2 * years + 3:
            return None
        return cls(np.append(instants[changes], instants[order[-1]]), np.append(offsets[changes], offsets[order[-1]]))

    def on_its_clock(self, clocks: Floats, offsets: Floats) -> Floats:
        """A time with no offset, or with one of the zone's own that is not UTC's, is on that clock already."""
        is_foreign = np.isfinite(offsets) & (~np.isin(offsets, self.offsets) | (offsets == 0))
        instants = np.nan_to_num(clocks - offsets)
        years_late = np.ceil((instants - self.since[-1]) / _YEAR).clip(min=0)
        earlier = instants - years_late * _YEAR  # summer time comes round again
        known = np.where(earlier >= self.since[0], earlier, instants)
        own_offsets = self.offsets[(self.since.searchsorted(known, "right") - 1).clip(min=0)]
        return np.where(is_foreign, clocks - offsets + own_offsets, clocks)
