"""Collins's structured perceptron (2002): the same update, with Viterbi's algorithm as the decoder.

There is one weight vector. It has a weight for each pair of neighbouring tags, and for each pair of a feature and
a tag that some update has touched.
"""

from typing import Any, NamedTuple

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.loops.rows import SPARE, Sparse, add_stretches, index, prefetch, raise_to_stretches, unsigned
from novikoff.loops.shuffling import scramble
from novikoff.loops.terms import cell_of, first_cell_of
from novikoff.loops.weights import NOTHING, Example, Plane, Weights, update

NO_SLOT = -1
FULL = -1
PARTS = 3  # of a template, at most
NO_VIEW = -1
UNKNOWN = -1  # a view's value that training never saw
BEFORE, AFTER = 0, 1  # the value of every view outside the sentence
VISITS, UPDATES, WRONG_TAGS, SLOTS_USED = range(4)  # the counters
_TIE = 2.0**-20  # on top of the cost of a wrong tag, so that a tie is a mistake


class Tokens(NamedTuple):
    """The features of each token of some sentences."""

    features: Integers
    values: Floats  # empty if they are all 1
    starts: Integers  # of each token's features
    sentences: Integers  # each one's first token, and then the count of tokens


class Slots(NamedTuple):
    """Where each weight is stored. The first (tags + 1) × tags are the transitions, with those from the start last."""

    spans: Integers  # each feature's first slot and its count of slots. With one for every tag, they are in order.
    tags: Integers  # of each slot
    bans: Floats  # (tags + 1) × (tags + 1): -∞ for a transition that the scheme forbids, with the end last


class Room(NamedTuple):
    """Scratch arrays for decoding one sentence and learning from it."""

    best: Floats  # tokens × tags, and SPARE more: the score of the best path that ends there
    path: Integers
    transitions: Floats  # with their bans, and SPARE more rows
    highest: Floats  # of each row of those
    lowest: Floats
    update: Sparse  # room for the slots and values of one token


def find_features(
    views: Integers,
    words: Integers,
    templates: Integers,
    cells: Integers,
    entries: Integers,
    tokens: Tokens,
    known: int,
) -> int:
    """Fill in the tokens' features, and give the new count of those known. With `entries`, new ones are taken in.

    `views` has a row for each different token, and `words` gives each token's row. A template is (view, offset) pairs.
    """
    size = 0
    for sentence in range(len(tokens.sentences) - 1):
        first = tokens.sentences[sentence]
        stop = tokens.sentences[sentence + 1]
        for token in range(first, stop):
            for template in range(len(templates)):  # so that the waits for memory overlap
                a, b, c = _values(views, words, templates[template], token, first, stop)
                key = feature_key(unsigned(template), unsigned(max(a, 0)), unsigned(max(b, 0)), unsigned(max(c, 0)))
                prefetch(cells, 2 * index(first_cell_of(cells, key)))
            for template in range(len(templates)):
                a, b, c = _values(views, words, templates[template], token, first, stop)
                if min(a, b, c) == UNKNOWN:
                    continue
                key = feature_key(unsigned(template), unsigned(a), unsigned(b), unsigned(c))
                cell = cell_of(cells, key)
                if not cells[cell, 1] and len(entries):
                    if known == len(entries):
                        return FULL
                    entries[known, 0] = template
                    entries[known, 1] = a
                    entries[known, 2] = b
                    entries[known, 3] = c
                    known += 1
                    cells[cell, 0] = key
                    cells[cell, 1] = known
                tokens.features[unsigned(size)] = index(cells[cell, 1]) - 1
                size += cells[cell, 1] != 0
            tokens.starts[token + 1] = size
    return known


def _values(
    views: Integers, words: Integers, parts: Integers, token: int, first: int, stop: int
) -> tuple[int, int, int]:
    a = _value(views, words, parts[0, 0], token + parts[0, 1], first, stop)
    b = _value(views, words, parts[1, 0], token + parts[1, 1], first, stop)
    c = _value(views, words, parts[2, 0], token + parts[2, 1], first, stop)
    return a, b, c


def _value(views: Integers, words: Integers, view: int, token: int, first: int, stop: int) -> int:
    if view == NO_VIEW or token < first:
        return index(BEFORE)
    if token >= stop:
        return index(AFTER)
    return index(views[unsigned(words[unsigned(token)]), unsigned(view)])


def feature_key(template: Any, a: Any, b: Any, c: Any) -> Any:
    return scramble(template << unsigned(32) | a) + (b << unsigned(32) | c) * unsigned(0xD6E8FEB86659FD93)


def _fetch_ahead(tokens: Tokens, slots: Slots, token: int) -> None:
    """Prefetch the spans that locate the next token's weights, as memory is the limit."""
    features = tokens.features
    spans = slots.spans
    stop = tokens.starts[min(token + 2, len(tokens.starts) - 1)]
    for position in range(tokens.starts[token + 1], stop):
        prefetch(spans, 2 * index(features[unsigned(position)]))
    prefetch(features, stop + 32)


def _score_token(tokens: Tokens, slots: Slots, weights: Floats, room: Room, token: int, scores: Floats) -> None:
    """Add what the token's features give each tag: first those with a slot for every tag, and then the others."""
    features = tokens.features
    given = tokens.values
    spans = slots.spans
    tags = slots.tags
    places = room.update.columns
    values = room.update.values
    whole = unsigned(0)
    last = unsigned(len(places) - 1)
    partial = last
    for position in range(tokens.starts[token], tokens.starts[token + 1]):
        feature = unsigned(features[unsigned(position)])
        value = given[unsigned(position)] if len(given) else 1.0
        first = index(spans[feature, 0])
        size = spans[feature, 1]
        prefetch(weights, first)
        places[whole] = first
        values[whole] = value
        places[partial] = feature
        values[partial] = value
        whole += unsigned(size == len(scores))
        partial -= unsigned((size > 0) & (size < len(scores)))
    add_stretches(scores, weights, places, values, index(whole))
    for place in range(partial + unsigned(1), last + unsigned(1)):
        start = unsigned(spans[places[place], 0])
        value = values[place]
        for slot in range(start, start + unsigned(spans[places[place], 1])):
            scores[unsigned(tags[slot])] += value * weights[0, slot]


def _look_at_transitions(slots: Slots, weights: Floats, room: Room, before: int) -> None:
    tags = room.best.shape[1]
    highest = -np.inf
    lowest = np.inf
    for tag in range(tags):
        weight = weights[0, unsigned(before * tags + tag)] + slots.bans[unsigned(before), unsigned(tag)]
        room.transitions[unsigned(before), unsigned(tag)] = weight
        highest = weight if weight > highest else highest
        lowest = weight if weight < lowest else lowest
    room.highest[before] = highest
    room.lowest[before] = lowest


def _extend(room: Room, earlier: Floats, scores: Floats) -> None:
    """Take one Viterbi step: the best score into each tag. An earlier tag too far behind to win is pruned."""
    highest = room.highest
    lowest = room.lowest
    places = room.update.columns
    values = room.update.values
    floor = -np.inf
    for before in range(unsigned(len(earlier))):
        scores[before] = -np.inf
        least = earlier[before] + lowest[before]
        floor = least if least > floor else floor
    count = unsigned(0)
    for before in range(len(earlier)):
        places[count] = before * len(scores)
        values[count] = earlier[unsigned(before)]
        count += unsigned(earlier[unsigned(before)] + highest[unsigned(before)] >= floor)
    raise_to_stretches(scores, room.transitions, places, values, index(count))


def _best_before(scores: Floats, transitions: Floats, tag: int) -> int:
    """The best tag to come before `tag`, for Viterbi's backtrace. A tie goes to the earlier tag."""
    best = index(0)
    highest = -np.inf
    for before in range(len(scores)):
        score = scores[unsigned(before)] + transitions[unsigned(before), unsigned(tag)]
        best = before if score > highest else best
        highest = score if score > highest else highest
    return best


def _decode(
    tokens: Tokens, slots: Slots, weights: Floats, room: Room, sentence: int, gold: Integers, cost: float
) -> None:
    """Viterbi: put the best tags in `room.path`. With `gold`, each wrong tag scores `cost` more."""
    first = tokens.sentences[sentence]
    length = tokens.sentences[sentence + 1] - first
    tags = room.best.shape[1]
    for place in range(length):
        scores = room.best[place]
        if place:
            _extend(room, room.best[place - 1], scores)
        else:
            for tag in range(tags):
                scores[tag] = room.transitions[tags, tag]
        _fetch_ahead(tokens, slots, first + place)
        _score_token(tokens, slots, weights, room, first + place, scores)
        if len(gold):
            scores[gold[first + place]] -= cost + _TIE
    for place in range(length - 1, -1, -1):
        if place == length - 1:
            room.path[place] = _best_before(room.best[place], slots.bans, index(tags))
        else:
            room.path[place] = _best_before(room.best[place], room.transitions, index(room.path[place + 1]))


def _slot_of(slots: Slots, feature: int, tag: int) -> int:
    first = index(slots.spans[feature, 0])
    size = slots.spans[feature, 1]
    if size == len(slots.bans) - 1:
        return first + tag
    for slot in range(first, first + size):
        if slots.tags[slot] == tag:
            return slot
    return index(NO_SLOT)


def room_for(size: Any, tags: int) -> Any:
    """The slots to reserve for `size` weights of a feature: that many, or one for every tag if that is hardly more."""
    return size + (tags - size) * (4 * size > tags)


def _add_slot(slots: Slots, live: Floats, timed: Floats, counters: Integers, feature: int, tag: int) -> bool:
    """Give the feature a slot for this tag. Returns False if there is no room."""
    tags = len(slots.bans) - 1
    first = index(slots.spans[feature, 0])
    size = index(slots.spans[feature, 1])
    if size & (size - 1) == 0 and size != 1:  # it is full
        room = room_for(max(2 * size, 2), tags)
        moved = counters[SLOTS_USED]
        if moved + room + SPARE > len(slots.tags):
            return False
        counters[SLOTS_USED] += room
        for place in range(room):
            slots.tags[moved + place] = place
        for slot in range(first, first + size):
            place = index(slots.tags[slot]) if room == tags else slot - first
            slots.tags[moved + place] = slots.tags[slot]
            live[0, moved + place] = live[0, slot]
            timed[0, moved + place] = timed[0, slot]
        slots.spans[feature, 0] = moved
        if room == tags:
            slots.spans[feature, 1] = tags
            return True
        first = moved
    slots.tags[first + size] = tag
    slots.spans[feature, 1] += 1
    return True


def _make_slots(tokens: Tokens, slots: Slots, weights: Weights, counters: Integers, token: int, tag: int) -> bool:
    live = weights.live.weights
    timed = weights.timed_changes.weights
    for position in range(tokens.starts[token], tokens.starts[token + 1]):
        feature = index(tokens.features[position])
        if _slot_of(slots, feature, tag) == NO_SLOT and not _add_slot(slots, live, timed, counters, feature, tag):
            return False
    return True


def _update(
    tokens: Tokens, slots: Slots, weights: Weights, room: Room, token: int, before: int, tag: int, step: float
) -> None:
    """Add one token's part of a path: its transition, and unless `token` is -1, its features under this tag."""
    row = room.update
    row.columns[0] = before * room.best.shape[1] + tag
    row.values[0] = 1.0
    size = 1
    for position in range(tokens.starts[max(token, 0)], tokens.starts[token + 1]):
        row.columns[size] = _slot_of(slots, index(tokens.features[position]), tag)
        row.values[size] = tokens.values[position] if len(tokens.values) else 1.0
        size += 1
    row.starts[1] = size
    update(weights, Example(row, index(0), 0.0, False, NOTHING, False, 0.0), index(0), step)
    _look_at_transitions(slots, weights.live.weights, room, before)


def _learn(
    tokens: Tokens, slots: Slots, weights: Weights, counters: Integers, room: Room, sentence: int, gold: Integers
) -> bool:
    """w ← w + Φ(right tags) - Φ(decoded tags). False, with no weight changed, if the slots need more room."""
    first = tokens.sentences[sentence]
    length = tokens.sentences[sentence + 1] - first
    wrong = 0
    for place in range(length):
        if room.path[place] != gold[first + place]:
            wrong += 1
            for tag in index(gold[first + place]), index(room.path[place]):
                if not _make_slots(tokens, slots, weights, counters, first + place, tag):
                    return False
    right_before = index(room.best.shape[1])
    decoded_before = right_before
    for place in range(length if wrong else 0):
        right = index(gold[first + place])
        decoded = index(room.path[place])
        if right != decoded or right_before != decoded_before:
            token = first + place if right != decoded else -1
            for before, tag, step in (right_before, right, 1.0), (decoded_before, decoded, -1.0):
                _update(tokens, slots, weights, room, token, before, tag, step)
        right_before = right
        decoded_before = decoded
    counters[UPDATES] += wrong > 0
    counters[WRONG_TAGS] += wrong
    return True


def sweep(
    tokens: Tokens,
    slots: Slots,
    live: Plane,
    timed: Plane,
    counters: Integers,
    room: Room,
    order: Integers,
    gold: Integers,
    cost: float,
    out: Integers,
) -> int:
    """Decode these sentences. With `gold`, learn from each; without, fill `out` with their tags.

    Gives the count that are done, which is not all if the slots need more room.
    """
    for before in range(len(slots.bans)):
        _look_at_transitions(slots, live.weights, room, before)
    for done in range(len(order)):
        sentence = index(order[done])
        _decode(tokens, slots, live.weights, room, sentence, gold, cost)
        if len(gold):
            clock = float(counters[VISITS])
            if not _learn(tokens, slots, Weights(live, timed, clock, 1.0, clock), counters, room, sentence, gold):
                return done
            counters[VISITS] += 1
        else:
            first = tokens.sentences[sentence]
            for place in range(tokens.sentences[sentence + 1] - first):
                out[first + place] = room.path[place]
    return len(order)
