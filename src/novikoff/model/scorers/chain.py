"""A linear chain: a sentence's score sums a weight for each feature and tag, and one for each transition."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from novikoff.base.arrays import Floats, Integers, dense, sparse_rows
from novikoff.base.parts import Shape
from novikoff.linear.tag_weights import WeightList
from novikoff.loops.tagging import Tokens
from novikoff.model.cells.sentences import MAX_TAGS
from novikoff.model.scorers.base import Scorer


@dataclass(eq=False)
class Chain(Scorer):
    kind = "chain"
    unit = "sentences"
    transitions: Annotated[Floats, Shape("tags and start", "classes")]
    sizes: Annotated[Integers, Shape("features", below=MAX_TAGS + 1)]  # each feature's count of weights
    tags: Annotated[Integers, Shape("weights", below="classes")]
    halves: Annotated[Integers, Shape("weights", below=2**16)]  # each weight, as the first 16 bits of a float32

    @classmethod
    def of(cls, listed: WeightList) -> "Chain":
        """The chain of these weights, which have been `rounded`. Each feature must have one."""
        halves = listed.values[0].astype(np.float32).view(np.uint32) >> 16
        return cls(listed.transitions[0], np.bincount(listed.features), listed.tags, halves)

    def is_valid(self) -> object:
        tags = self.transitions.shape[1]
        sizes_fit = (
            len(self.transitions) == tags + 1 and self.sizes.sum() == len(self.tags) and (self.sizes <= tags).all()
        )
        return bool(sizes_fit and np.isfinite(self.listed.values).all())

    @cached_property
    def listed(self) -> WeightList:
        values = (self.halves.astype(np.uint32) << 16).view(np.float32).astype(np.float64)
        features = np.arange(len(self.sizes)).repeat(self.sizes)
        return WeightList(self.transitions[None], features, self.tags, values[None])

    def token_scores(self, tokens: Tokens) -> Floats:
        """The emission scores: what each token's own features give each tag."""
        listed = self.listed
        starts = np.append(0, self.sizes.cumsum())
        weights = sparse_rows(listed.values[0], listed.tags, starts, self.transitions.shape[1])
        values = tokens.values if len(tokens.values) else np.ones(len(tokens.features))
        return dense(sparse_rows(values, tokens.features, tokens.starts, len(self.sizes)) @ weights)


def rounded(values: np.ndarray) -> np.ndarray:
    """The values rounded to bfloat16, which has about three digits and is all that a chain keeps."""
    bits = values.astype(np.float32).view(np.uint32)
    return ((bits + 0x8000) & 0xFFFF0000).view(np.float32).astype(np.float64)
