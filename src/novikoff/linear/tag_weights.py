"""A tagger's weights: as a plain list, and laid out in slots for the loop."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from novikoff.base import threads
from novikoff.base.arrays import Floats, Integers
from novikoff.base.errors import InputError
from novikoff.compiler.running import Loop
from novikoff.loops.rows import SPARE, Sparse
from novikoff.loops.tagging import SLOTS_USED, Room, Slots, Tokens, room_for, sweep
from novikoff.loops.weights import Plane

MAX_SLOTS = 2**29
_TOKENS_FOR_A_THREAD = 4000
_SWEEP = Loop(sweep)
_NO_TAGS = np.zeros(0, np.int16)


class WeightList(NamedTuple):
    """A tagger's weights in coordinate form.

    `transitions` and `values` have one or more layers, such as the live weights and their timed changes.
    """

    transitions: Floats  # layers × (tags + 1) × tags
    features: Integers  # ascending
    tags: Integers
    values: Floats  # layers × weights


class TagWeights:
    def __init__(self, listed: WeightList, feature_count: int, bans: Floats) -> None:
        tags = len(bans) - 1
        sizes = np.bincount(listed.features, minlength=feature_count)
        rooms = np.where(sizes, room_for(2 ** np.ceil(np.log2(sizes.clip(2))).astype(np.int64), tags), 0)
        is_whole = rooms == tags
        firsts = tags * (tags + 1) + rooms.cumsum() - rooms
        ranks = np.arange(len(listed.tags)) - (sizes.cumsum() - sizes)[listed.features]
        places = firsts[listed.features] + np.where(is_whole[listed.features], listed.tags, ranks)
        used = tags * (tags + 1) + int(rooms.sum())
        _check_size(used)

        self.layers = np.zeros((len(listed.values), used + SPARE))
        self.layers[:, : tags * (tags + 1)] = listed.transitions.reshape(len(self.layers), -1)
        self.layers[:, places] = listed.values
        tag_of_slot = np.zeros(used + SPARE, np.int16)
        tag_of_slot[firsts[is_whole, None] + np.arange(tags)] = np.arange(tags)
        tag_of_slot[places] = listed.tags
        spans = np.column_stack([firsts, np.where(is_whole, tags, sizes)]).astype(np.int32)
        self.slots = Slots(spans, tag_of_slot, bans)
        self.counters = np.zeros(4, np.int64)
        self.counters[SLOTS_USED] = used

    @property
    def tag_count(self) -> int:
        return len(self.slots.bans) - 1

    def listed(self, layers: Floats) -> WeightList:
        """The list of the weights that are not 0 in these layers."""
        firsts, sizes = self.slots.spans.astype(np.int64).T
        features = np.arange(len(sizes)).repeat(sizes)
        places = np.arange(len(features)) + (firsts - (sizes.cumsum() - sizes))[features]
        is_kept = np.asarray(layers.any(axis=0))[places]
        transitions = layers[:, : self.tag_count * (self.tag_count + 1)].reshape(len(layers), -1, self.tag_count)
        return WeightList(transitions, features[is_kept], self.slots.tags[places[is_kept]], layers[:, places[is_kept]])

    def take_features(self, count: int) -> None:
        if count > len(self.slots.spans):
            self.slots = self.slots._replace(
                spans=np.pad(self.slots.spans, ((0, count - len(self.slots.spans)), (0, 0)))
            )

    def grow(self) -> None:
        more = max(self.layers.shape[1] // 2, 2**16)
        _check_size(self.layers.shape[1] + more)
        self.layers = np.pad(self.layers, ((0, 0), (0, more)))
        self.slots = self.slots._replace(tags=np.pad(self.slots.tags, (0, more)))

    def room_for(self, tokens: Tokens) -> Room:
        longest = int(np.diff(tokens.sentences).max(initial=0))
        tags = self.tag_count
        widest = max(int(np.diff(tokens.starts).max(initial=0)), tags) + 2
        update = Sparse(np.empty(widest), np.empty(widest, np.uint32), np.zeros(2, np.uint32))
        return Room(
            np.zeros((longest + SPARE, tags)),
            np.empty(longest, np.int16),
            np.zeros((tags + 1 + SPARE, tags)),
            np.empty(tags + 1),
            np.empty(tags + 1),
            update,
        )

    def sweep(
        self, tokens: Tokens, room: Room, order: Integers, gold: Integers, cost: float, out: Integers = _NO_TAGS
    ) -> int:
        live, timed = (Plane(self.layers[layer][None], np.zeros(1), np.zeros(1)) for layer in (0, -1))
        work = len(tokens.features) * len(order) / max(len(tokens.sentences) - 1, 1) * self.tag_count
        return _SWEEP(work, tokens, self.slots, live, timed, self.counters, room, order, gold, cost, out)

    def best_tags(self, tokens: Tokens) -> Integers:
        out = np.empty(len(tokens.starts) - 1, np.int16)
        count = len(tokens.sentences) - 1
        parts = min(threads.count(), len(out) // _TOKENS_FOR_A_THREAD + 1)
        ends = [0, *tokens.sentences.searchsorted(np.arange(1, parts) * len(out) // parts).tolist(), count]
        orders = [np.arange(start, stop, dtype=np.int32) for start, stop in pairwise(ends)]
        threads.map_over(lambda order: self.sweep(tokens, self.room_for(tokens), order, _NO_TAGS, 0.0, out), orders)
        return out


def _check_size(slots: int) -> None:
    if slots > MAX_SLOTS:
        raise InputError(f"The tagger would need more than the limit of {MAX_SLOTS:,} weights.")
