"""When a default run gives the averaged model in place of the textbook's."""

from novikoff.base.settings import Settings
from novikoff.linear.groups import Groups
from novikoff.training.outcome import Ending, Outcome
from novikoff.training.sources import RowSource
from novikoff.training.variants import VARIANTS

_WITHOUT_AN_ANSWER = (Ending.NOT_SEPARABLE, Ending.SLOW, Ending.UNDECIDED)


def settings_of(settings: Settings, source: RowSource) -> Settings | None:
    """The settings of the fallback run, or None if the variant has none or the user has said when to stop."""
    if settings.has_stopping_rule or source.order is not None or settings.average:
        return None
    return VARIANTS[settings.algorithm].fallback_settings(settings)


def settings_from_the_start(settings: Settings, source: RowSource, groups: Groups) -> Settings | None:
    """The fallback's settings if it should replace the textbook's run from the start, and otherwise None.

    Many rare features nearly always separate the rows, and the first weights that do are poor ones.

    So the textbook's rule runs on them only if the user asks for its end. A limit only limits.
    """
    if not groups or settings.max_iter is None or source.order is not None or settings.average:
        return None
    return VARIANTS[settings.algorithm].fallback_settings(settings)


def is_due_after(outcome: Outcome) -> bool:
    return outcome.ending in _WITHOUT_AN_ANSWER
