"""A model that gives each token of a sentence a tag."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.base.errors import InputError
from novikoff.linear.tag_weights import TagWeights
from novikoff.model.cells.sentences import MAX_TAGS, Sentences
from novikoff.model.model import Model
from novikoff.model.schemes import bans_of, parts_of

_TOKENS_TO_TAG = 250_000  # at a time, which bounds the memory


@dataclass(frozen=True, repr=False, eq=False)
class Tagger(Model):
    """A sequence tagger. X is a list of sentences, and each answer is a list with an item for each token."""

    kind = "tagger"
    unit = "sentences"
    cuts_text: ClassVar[bool] = False  # whether its tokens are characters, and its spans words

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_weights"}

    def is_valid(self) -> object:
        tags = self.classes.tolist()
        scheme = self.decision.scheme
        return len(tags) <= MAX_TAGS and tags == sorted(tags) and (scheme is None or all(map(parts_of, tags)))

    @cached_property
    def bans(self) -> Floats:
        return bans_of(self.decision.scheme, self.classes.tolist())

    @cached_property
    def _weights(self) -> TagWeights:
        return TagWeights(self.scorer.listed, len(self.columns), self.bans)

    def tag_numbers(self, sentences: Sentences) -> Integers:
        features = self.columns
        weights = self._weights
        if len(sentences.tokens) <= _TOKENS_TO_TAG:
            return weights.best_tags(features.of(sentences, grows=False))
        ends = [
            *sentences.starts.searchsorted(np.arange(0, len(sentences.tokens), _TOKENS_TO_TAG)).tolist(),
            sentences.size,
        ]
        parts = (sentences.part(slice(*pair)) for pair in pairwise(ends))
        return np.concatenate([weights.best_tags(features.of(part, grows=False)) for part in parts])

    def tags_of(self, sentences: Sentences) -> list[list[Any]]:
        return sentences.split(self.classes[self.tag_numbers(sentences)].tolist())

    def predict(self, X: Any) -> Any:
        """A list of tags for each sentence."""
        return self.tags_of(Sentences.of(X))

    def predict_proba(self, X: Any) -> Any:
        raise InputError("A tagger has no probabilities.")

    def decision_function(self, X: Any) -> Any:
        """Each sentence's emission scores: what each token's own features give each tag, without transitions."""
        sentences = self.features_of(X)
        scores = self.scorer.token_scores(self.columns.of(sentences, grows=False))
        return [scores[start:stop] for start, stop in pairwise(sentences.starts)]
