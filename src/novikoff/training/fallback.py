"""When a default run gives the averaged model in place of the textbook's."""

from novikoff.base.settings import Settings
from novikoff.linear.groups import Groups
from novikoff.training.outcome import Ending, Outcome
from novikoff.training.sources import Source
from novikoff.training.variants import VARIANTS

_WITHOUT_AN_ANSWER = (Ending.NOT_SEPARABLE, Ending.SLOW, Ending.UNDECIDED)


def settings_of(settings: Settings, source: Source) -> Settings | None:
    """None if the variant has no fallback, or the user has said when to stop."""
    if settings.has_stopping_rule or source.order is not None or settings.average:
        return None
    return VARIANTS[settings.algorithm].fallback_settings(settings)


def comes_first(groups: Groups) -> bool:
    """Many rare features nearly always separate the rows, and the first weights that do are poor ones."""
    return bool(groups)


def is_due_after(outcome: Outcome) -> bool:
    return outcome.ending in _WITHOUT_AN_ANSWER
