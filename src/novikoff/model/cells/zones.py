"""The time zone of a column of dates, as its training rows show it."""

import math
from bisect import bisect_right
from typing import Annotated, NamedTuple

import numpy as np

from novikoff.base.arrays import Floats
from novikoff.base.parts import Shape
from novikoff.model.cells.calendar import DAY

_YEAR = 364 * DAY  # clocks change on the same weekday each year
_DOUBT = 14 * DAY  # about the day on which they change in a later year


class Zone(NamedTuple):
    since: Annotated[list[float], Shape("changes")]  # the instants from which
    offsets: Annotated[list[float], Shape("changes")]  # each of these held

    def is_valid(self) -> object:
        return len(self.since) > 0

    @classmethod
    def shown_by(cls, clocks: Floats, offsets: Floats) -> "Zone | None":
        """The time zone that the rows' offsets show, or None if they show none or several."""
        instants = clocks - offsets
        order = np.argsort(instants)[: np.count_nonzero(np.isfinite(instants))]
        if 2 * len(order) <= len(clocks) or np.ptp(offsets[order]) > 3600:
            return None
        changes = order[np.append(True, np.diff(offsets[order]) != 0)]
        years = np.ptp(instants[order]) / _YEAR
        if len(changes) > 2 * years + 3:
            return None
        kept = np.append(changes, order[-1])
        return cls(instants[kept].tolist(), offsets[kept].tolist())

    def on_its_clock(self, clock: float, offset: float) -> float:
        """A time on this zone's clock. One with no offset, or the zone's own for that season, is unchanged."""
        instant = clock - offset
        if math.isnan(instant):
            return clock
        years_late = max(math.ceil((instant - self.since[-1]) / _YEAR), 0)
        earlier = instant - years_late * _YEAR  # summer time comes round again
        is_season_known = earlier >= self.since[0]
        known = earlier if is_season_known else instant
        doubt = _DOUBT if years_late else 0
        is_in_season = offset in (self._offset_at(known - doubt), self._offset_at(known + doubt))
        if offset and offset in self.offsets and (is_in_season or not is_season_known):
            return clock
        return instant + self._offset_at(known)

    def _offset_at(self, instant: float) -> float:
        return self.offsets[max(bisect_right(self.since, instant) - 1, 0)]

    def all_on_its_clock(self, clocks: Floats, offsets: Floats) -> Floats:
        """Many times on this zone's clock. Most have the zone's own offset of that moment, and need no change."""
        places = np.searchsorted(self.since, clocks - offsets, "right") - 1
        is_own = (offsets == np.take(self.offsets, places.clip(0))) & (clocks - offsets <= self.since[-1])
        is_own |= (offsets == self.offsets[0]) & (len(set(self.offsets)) == 1)
        others = np.flatnonzero(np.isfinite(offsets) & ~is_own)
        moved = clocks.copy()
        moved[others] = [*map(self.on_its_clock, clocks[others].tolist(), offsets[others].tolist())]
        return moved
