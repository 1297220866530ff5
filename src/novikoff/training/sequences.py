"""Training a tagger, whose model is the average of its weights after every sentence."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from novikoff.base.arrays import Integers
from novikoff.base.errors import InputError
from novikoff.base.options import check_option
from novikoff.linear.tag_weights import TagWeights, WeightList
from novikoff.loops.state import Shuffle
from novikoff.loops.tagging import UPDATES, VISITS, WRONG_TAGS, Tokens
from novikoff.loops.weights import NOTHING, Plane, Weights, average_of
from novikoff.model import schemes
from novikoff.model.cells.sentences import MAX_TAGS, Sentences
from novikoff.model.columns import templates
from novikoff.model.columns.sentence_layout import SentenceLayout
from novikoff.model.columns.tokens import Templated, for_tokens_like
from novikoff.model.decision import Decision
from novikoff.model.scorers.chain import Chain, rounded
from novikoff.model.segmenter import Segmenter
from novikoff.model.tagger import Tagger
from novikoff.runs.orders import shuffled

_PASSES = 10  # twice as many add about a tenth of a point
_TOKENS_AT_A_TIME = 20_000  # between two looks at the progress bar
_RARE = 0.02
_MARGIN = 2.0  # times what an update adds to a token's own score
OnSentences = Callable[[int, int], None]  # gets the sentences done and their total, over all passes


@dataclass(frozen=True)
class TaggerSettings:
    max_iter: int | None = None  # passes; None is the default
    margin: float | None = None  # the cost of each wrong tag; None leaves it to the features
    shuffle: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        for name, value in (
            ("max_iter", self.max_iter),
            ("margin", self.margin),
            ("shuffle", self.shuffle),
            ("random_state", self.seed),
        ):
            check_option(name, value)


class SequenceLearner:
    def __init__(self, settings: TaggerSettings, cuts_text: bool = False) -> None:
        self.settings = settings
        self.cuts_text = cuts_text
        self.features: Any = None  # a `TokenColumns`, once the first tokens show what they are
        if cuts_text:
            self.features = Templated.new(templates.FOR_CHARACTERS, 1)
        self.tags: list[Any] = []
        self.pairs: Integers = np.zeros((1, 0), np.int64)  # how often each tag followed each; the start is last
        self.scheme: Any = None
        self.passes = 0
        self.layout: SentenceLayout | None = None  # how the command line read its file
        self.wrong_tags: list[int] = []  # in each pass
        self.weights = TagWeights(_nothing(0), 0, np.zeros((1, 1)))

    # Training.

    @property
    def planned_passes(self) -> int:
        return self.settings.max_iter or _PASSES

    def train(self, sentences: Sentences, tags: list[Any], passes: int, progress: OnSentences | None = None) -> None:
        """Train further on these sentences. If they are refused, nothing has changed."""
        if not tags:
            raise InputError("There are no tokens to learn from.")
        known, pairs, scheme, gold = _settle(self, sentences, tags)
        features = for_tokens_like(sentences.tokens) if self.features is None else self.features
        tokens = features.of(sentences, grows=True)
        self.features = features
        self.__dict__.pop("model", None)
        self._take_tags(known, scheme)
        self.pairs = pairs
        self.weights.take_features(len(features))
        self._make_passes(tokens, gold, passes, progress)

    def _take_tags(self, tags: list[Any], scheme: str | None) -> None:
        """Adopt these tags. A new one restarts the average from its own value, as a long average would outweigh it."""
        if tags == self.tags:
            if scheme != self.scheme:
                self.weights.slots = self.weights.slots._replace(bans=schemes.bans_of(scheme, tags))
            self.scheme = scheme
            return
        listed = _nothing(len(tags))
        if self.tags:
            mean = self.weights.listed(self._mean_layer())
            places = np.array([*map(tags.index, self.tags)])
            listed.transitions[0][np.ix_(np.append(places, len(tags)), places)] = mean.transitions[0]
            listed = WeightList(
                listed.transitions, mean.features, places[mean.tags], np.pad(mean.values, ((0, 1), (0, 0)))
            )
        updates = self.updates
        self.weights = TagWeights(listed, 0, schemes.bans_of(scheme, tags))
        self.weights.counters[UPDATES] = updates
        self.tags = tags
        self.scheme = scheme

    def _make_passes(self, tokens: Tokens, gold: Integers, passes: int, progress: OnSentences | None) -> None:
        weights = self.weights
        squares = float(tokens.values @ tokens.values) if len(tokens.values) else len(tokens.features)
        cost = _MARGIN * squares / len(gold) if self.settings.margin is None else float(self.settings.margin)
        room = weights.room_for(tokens)
        filled = np.flatnonzero(np.diff(tokens.sentences)).astype(np.int32)
        at_a_time = math.ceil(_TOKENS_AT_A_TIME * len(filled) / len(gold))
        for number in range(passes):
            order = (
                shuffled(filled, Shuffle(self.settings.seed, False), self.passes) if self.settings.shuffle else filled
            )
            weights.counters[WRONG_TAGS] = 0
            done = 0
            while done < len(order):
                some = order[done : done + at_a_time]
                swept = weights.sweep(tokens, room, some, gold, cost)
                if swept < len(some):
                    weights.grow()
                done += swept
                if progress is not None:
                    progress(number * len(order) + done, passes * len(order))
            self.passes += 1
            self.wrong_tags.append(int(weights.counters[WRONG_TAGS]))

    @property
    def updates(self) -> int:
        return int(self.weights.counters[UPDATES])

    @property
    def visits(self) -> int:
        return int(self.weights.counters[VISITS])

    # The model.

    def _mean_layer(self) -> np.ndarray:
        live, timed = (Plane(layer[None], NOTHING, NOTHING) for layer in self.weights.layers)
        clock = float(max(self.visits, 1))
        return average_of(Weights(live, timed, clock, 1.0, clock)).weights

    @cached_property
    def model(self) -> Tagger:
        """The tagger of the averaged weights, with just the features that have a weight."""
        listed = self.weights.listed(rounded(self._mean_layer()))
        is_first = np.diff(listed.features, prepend=-1) > 0
        columns = self.features.only(listed.features[is_first])
        if self.layout is not None:
            columns.layout = self.layout
        chain = Chain.of(listed._replace(features=is_first.cumsum() - 1))
        kind = Segmenter if self.cuts_text else Tagger
        return kind("structured", np.array(self.tags, object), columns, chain, Decision(scheme=self.scheme))

    def start_from(self, model: Tagger) -> None:
        """Go on from a model, whose weights become both the live ones and their average."""
        listed = model.scorer.listed
        layers = {name: getattr(listed, name) for name in ("transitions", "values")}
        both = listed._replace(**{name: np.concatenate([own, 0 * own]) for name, own in layers.items()})
        self.features = copy.deepcopy(model.columns)
        self.layout = getattr(model.columns, "layout", None)
        self.tags = model.classes.tolist()
        self.scheme = model.decision.scheme
        self.weights = TagWeights(both, len(self.features), model.bans)
        self.__dict__["model"] = replace(model, training=None)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "model"}


def _nothing(tags: int) -> WeightList:
    return WeightList(np.zeros((2, tags + 1, tags)), np.zeros(0, np.int64), np.zeros(0, np.int16), np.zeros((2, 0)))


def _settle(
    tagger: SequenceLearner, sentences: Sentences, tags: list[Any]
) -> tuple[list[Any], Integers, str | None, Integers]:
    """The tags that the tagger will know, their pairs and their scheme; and each token's tag number."""
    known, pairs, gold, before = _counted(tagger, sentences, tags, [])
    _refuse_a_stray_tag(tagger, sentences, known, pairs, gold)
    is_decided = tagger.scheme not in (None, schemes.LOOSE)
    scheme = tagger.scheme if is_decided else schemes.scheme_of(known, pairs)
    if scheme is None or scheme == schemes.LOOSE:
        return known, pairs, scheme, gold
    bans = schemes.bans_of(scheme, known)
    is_slip = bans[before, gold] < 0
    lasts = sentences.starts[1:][np.diff(sentences.starts) > 0] - 1
    is_slip[lasts] |= bans[gold[lasts], -1] < 0
    tags = tags.copy()
    for sentence in np.unique(sentences.starts.searchsorted(np.flatnonzero(is_slip), "right") - 1).tolist():
        own = slice(*sentences.starts[sentence : sentence + 2])
        tags[own] = schemes.well_formed(scheme, tags[own], known)
    can_stand_alone = (bans[-1, :-1] + bans[:-1, -1] == 0).any()
    spare = [] if can_stand_alone else schemes.well_formed(scheme, known[:1], known)  # for a sentence of one token
    if is_slip.any() or spare:
        known, pairs, gold, _ = _counted(tagger, sentences, tags, spare)
    return known, pairs, scheme, gold


def _refuse_a_stray_tag(
    tagger: SequenceLearner, sentences: Sentences, known: list[Any], pairs: Integers, gold: Integers
) -> None:
    """Refuse a rare tag that marks no span, such as a header or a mistyped O. It would turn all the spans off."""
    is_stray = np.array([schemes.parts_of(tag) is None for tag in known])
    others = [tag for tag in known if schemes.parts_of(tag)]
    is_rare = pairs[:, is_stray].sum() < _RARE * pairs.sum() and schemes.are_span_tags(others)
    if is_stray[gold].any() and (is_rare or tagger.scheme):
        token = int(is_stray[gold].argmax())
        raise InputError(
            f"{sentences.place_of(token)} has the tag {known[gold[token]]!r}, "
            f"but the other tags mark spans, as {others[0]!r} does. Fix that tag."
        )


def _counted(
    tagger: SequenceLearner, sentences: Sentences, tags: list[Any], spare: list[Any]
) -> tuple[list[Any], Integers, Integers, Integers]:
    if tagger.tags and isinstance(tagger.tags[0], str) != isinstance(tags[0], str):
        raise InputError(f"Tags such as {tags[0]!r} cannot join the model's, such as {tagger.tags[0]!r}.")
    known = sorted({*tagger.tags, *tags, *spare})
    if len(known) > MAX_TAGS:
        raise InputError(
            f"There are {len(known):,} different tags; the limit is {MAX_TAGS:,}. Are they the right column?"
        )
    number_of = {tag: number for number, tag in enumerate(known)}
    gold = np.fromiter(map(number_of.__getitem__, tags), np.int16, len(tags))
    before = np.roll(gold, 1).astype(np.int64)
    before[sentences.starts[:-1][np.diff(sentences.starts) > 0]] = len(known)
    pairs = np.bincount(before * len(known) + gold, minlength=(len(known) + 1) * len(known)).reshape(-1, len(known))
    places = np.array([number_of[tag] for tag in tagger.tags], np.intp)
    pairs[np.ix_(np.append(places, len(known)), places)] += tagger.pairs
    return known, pairs, gold, before
