"""The time zone of a column of dates, as its training rows show it."""

from typing import NamedTuple

import numpy as np

from novikoff.base.arrays import Floats
from novikoff.tables.encoding.calendar import DAY

_YEAR = 364 * DAY  # clocks change on the same weekday each year
_DOUBT = 14 * DAY  # about the day on which they change in a later year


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
        """A time with no offset, or with the zone's own for that season, is on that clock already."""
        instants = np.nan_to_num(clocks - offsets)
        years_late = np.ceil((instants - self.since[-1]) / _YEAR).clip(min=0)
        earlier = instants - years_late * _YEAR  # summer time comes round again
        is_season_known = earlier >= self.since[0]
        known = np.where(is_season_known, earlier, instants)
        is_own = np.isin(offsets, self.offsets) & (offsets != 0)
        doubt = _DOUBT * (years_late > 0)
        is_in_season = (offsets == self._offsets_at(known - doubt)) | (offsets == self._offsets_at(known + doubt))
        is_foreign = np.isfinite(offsets) & ~(is_own & (is_in_season | ~is_season_known))
        return np.where(is_foreign, clocks - offsets + self._offsets_at(known), clocks)

    def _offsets_at(self, instants: Floats) -> Floats:
        return self.offsets[(self.since.searchsorted(instants, "right") - 1).clip(min=0)]
