"""What a tagger goes by, and why a token got its tag."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from novikoff.analysis.tagged_text import word_of
from novikoff.base import text
from novikoff.base.errors import InputError
from novikoff.base.text import TextTable
from novikoff.model.cells.sentences import Sentences
from novikoff.model.tagger import Tagger

START = "(start)"
_STRONGEST = 6
_SHOWN = 12


@dataclass(frozen=True, repr=False)
class TokenParts:
    """Why a token got its tag. The `parts` add up to `margin`, its lead over `rival` between the same neighbours."""

    word: str
    tag: Any
    rival: Any
    margin: float
    parts: dict[str, float]  # the largest first

    def _table(self) -> TextTable:
        parts = list(self.parts.items())
        body = parts[:_SHOWN]
        if rest := parts[_SHOWN:]:
            body.append((text.count(len(rest), "other feature"), sum(part for _, part in rest)))
        header = [text.shortened(self.word, 40), text.shortened(f"for {self.tag}, against {self.rival}", 50)]
        return header, [
            [text.shortened(name, 60), text.number(part, 4)] for name, part in [*body, ("sum", self.margin)]
        ]

    def __repr__(self) -> str:
        return text.table(*self._table())

    def _repr_html_(self) -> str:
        return text.html_table(*self._table())


class TaggerExplanation:
    def __init__(self, tagger: Tagger, sentences: Sentences) -> None:
        self._tagger = tagger
        self._sentences = sentences
        self._features = tagger.columns
        self._weights = tagger.scorer.listed
        self._tags = tagger.classes.tolist()

    @cached_property
    def strongest(self) -> dict[Any, list[str]]:
        """For each tag, the features with the largest weights."""
        weights = self._weights
        order = np.lexsort([-weights.values[0], weights.tags])
        order = order[weights.values[0, order] > 0]
        ends = weights.tags[order].searchsorted(np.arange(len(self._tags) + 1))
        best = [order[start : min(stop, start + _STRONGEST)] for start, stop in pairwise(ends)]
        names = iter(self._features.names_of(weights.features[np.concatenate(best)]))
        return {tag: [next(names) for _ in own] for tag, own in zip(self._tags, best, strict=True)}

    @cached_property
    def transitions(self) -> list[dict[str, Any]]:
        """A {"from", "to", "weight"} for each pair of tags that has a weight, the strongest first."""
        weights = self._weights.transitions[0]
        names = [*self._tags, START]
        pairs = [{"from": names[a], "to": names[b], "weight": float(weights[a, b])} for a, b in np.argwhere(weights)]
        return sorted(pairs, key=lambda pair: -pair["weight"])

    def token(self, sentence: int, position: int) -> TokenParts:
        """Explain the tag of one token. `sentence` and `position` count from 0."""
        parts = self.sentence(sentence)
        if not 0 <= position < len(parts):
            raise InputError(f"There is no such token among the sentence's {len(parts):,}.")
        return parts[position]

    def sentence(self, number: int) -> list[TokenParts]:
        if not 0 <= number < self._sentences.size:
            raise InputError(f"There is no such sentence among the {self._sentences.size:,}.")
        own = self._sentences.part(slice(number, number + 1))
        tokens = self._features.of(own, grows=False)
        names = self._features.names_of(tokens.features)
        values = tokens.values if len(tokens.values) else np.ones(len(names))
        tags = self._tags
        transitions = np.pad(self._weights.transitions[0], ((0, 0), (0, 1)))
        bans = self._tagger.bans
        path = [len(tags), *self._tagger.tag_numbers(own).tolist(), len(tags)]
        explained = []
        for place, token in enumerate(own.tokens):
            before, tag, after = path[place : place + 3]
            entries = range(*tokens.starts[place : place + 2])
            by_name = {names[entry]: values[entry] * self._by_tag(tokens.features[entry]) for entry in entries}
            by_name[f"previous tag={[*tags, START][before]}"] = transitions[before, :-1]
            if after < len(tags):
                by_name[f"next tag={tags[after]}"] = transitions[:-1, after]
            scores = np.sum(list(by_name.values()), axis=0)
            is_allowed = bans[before, :-1] + bans[:-1, after] == 0
            rival = max(
                (other for other in range(len(tags)) if other != tag),
                key=lambda other: (is_allowed[other], scores[other]),
                default=tag,
            )
            parts = {name: float(weights[tag] - weights[rival]) for name, weights in by_name.items()}
            largest_first = dict(sorted(parts.items(), key=lambda item: -abs(item[1])))
            explained.append(TokenParts(word_of(token), tags[tag], tags[rival], sum(parts.values()), largest_first))
        return explained

    def _by_tag(self, feature: int) -> np.ndarray:
        weights = self._weights
        own = slice(*weights.features.searchsorted([feature, feature + 1]))
        return np.bincount(weights.tags[own], weights.values[0, own], len(self._tags))

    def _tables(self, width: int) -> tuple[TextTable, TextTable]:
        features = [
            [text.shortened(tag, 20), text.shortened(", ".join(names), width - 22)]
            for tag, names in self.strongest.items()
        ]
        pairs = [[pair["from"], pair["to"], text.number(pair["weight"], 3)] for pair in self.transitions[:_SHOWN]]
        return (["tag", "strongest features"], features), (["from", "to", "transition weight"], pairs)

    def report(self, width: int = 100) -> str:
        (header, features), transitions = self._tables(width)
        return f"{text.fields([header, *features])}\n\n{text.table(*transitions)}"

    def __repr__(self) -> str:
        return self.report()

    def _repr_html_(self) -> str:
        return "".join(text.html_table(*table) for table in self._tables(300))
