"""Rosenblatt's perceptron: the plain rule, and its last weights."""

from dataclasses import replace

from novikoff.base.options import PenaltyOptions
from novikoff.base.settings import Settings
from novikoff.training.learner import Learner
from novikoff.training.variants.averaged import Averaged


class Classic(Learner):
    name = "classic"
    extra_options = (PenaltyOptions,)
    can_stream = True

    @property
    def predicts_as_it_trains(self) -> bool:
        return not self.settings.standardize and not self.settings.is_penalised

    @classmethod
    def fallback_settings(cls, settings: Settings) -> Settings:
        return replace(settings, algorithm=Averaged.name, pick="next", exact=False, **Averaged.defaults)
