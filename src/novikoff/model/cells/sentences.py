"""Sentences and their tags as users pass them, checked, and with all their tokens in one list."""

from collections.abc import Iterable, Mapping
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Integers
from novikoff.base.errors import InputError

MAX_TOKENS = 100_000  # in a sentence
MAX_TAGS = 2000


class Sentences(NamedTuple):
    tokens: list[Any]
    starts: Integers  # each sentence's first token, and then the count of tokens
    first: int = 0  # the first one's number among all that were given

    @classmethod
    def of(cls, given: Iterable[Any], what: str = "tokens") -> "Sentences":
        if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
            raise InputError(f"Expected a list of sentences, each a list of {what}, but got a {type(given).__name__}.")
        sentences = [own if type(own) is list else _listed(own, number, what) for number, own in enumerate(given)]
        lengths = [*map(len, sentences)]
        if max(lengths, default=0) > MAX_TOKENS:
            number = lengths.index(max(lengths))
            raise InputError(f"Sentence {number + 1:,} has {lengths[number]:,} {what}; the limit is {MAX_TOKENS:,}.")
        return cls([*chain.from_iterable(sentences)], np.cumsum([0, *lengths], dtype=np.int64))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    def split(self, by_token: list[Any]) -> list[list[Any]]:
        return [by_token[start:stop] for start, stop in pairwise(self.starts.tolist())]

    def part(self, sentences: slice) -> "Sentences":
        starts = self.starts[sentences.start : sentences.stop + 1]
        return Sentences(self.tokens[starts[0] : starts[-1]], starts - starts[0], sentences.start)

    def place_of(self, token: int) -> str:
        sentence = int(self.starts.searchsorted(token, "right")) - 1
        return f"Token {token - self.starts[sentence] + 1:,} of sentence {self.first + sentence + 1:,}"


def _listed(sentence: Any, number: int, what: str) -> list[Any]:
    if isinstance(sentence, str | bytes | Mapping) or not isinstance(sentence, Iterable):
        raise InputError(
            f"Sentence {number + 1:,} is a {type(sentence).__name__}, not a list of {what}. "
            "Split a text into words, and put a single sentence in a list of its own."
        )
    if hasattr(sentence, "columns"):
        raise InputError(
            f"Sentence {number + 1:,} is a data frame. Give a list of its words, or of its rows as tuples."
        )
    return sentence.tolist() if hasattr(sentence, "tolist") else list(sentence)


def tags_for(sentences: Sentences, given: Iterable[Any]) -> list[Any]:
    """The given tags, checked, in a flat list with one for each token."""
    tags = Sentences.of(given, "tags")
    if tags.size != sentences.size:
        raise InputError(
            f"There are {text.count(sentences.size, 'sentence')}, but {text.count(tags.size, 'list')} of tags."
        )
    misfits = np.flatnonzero(np.diff(tags.starts) != np.diff(sentences.starts))
    if len(misfits):
        number = int(misfits[0])
        tokens, own = (int(np.diff(each.starts)[number]) for each in (sentences, tags))
        raise InputError(f"Sentence {number + 1:,} has {text.count(tokens, 'token')}, but {text.count(own, 'tag')}.")
    kinds = set(map(type, tags.tokens))
    if all(issubclass(kind, str) for kind in kinds) or all(issubclass(kind, int | np.integer) for kind in kinds):
        return tags.tokens if kinds <= {str, int, bool} else [np.asarray(tag).item() for tag in tags.tokens]
    odd = next(place for place, tag in enumerate(tags.tokens) if not isinstance(tag, str))
    raise InputError(
        f"{tags.place_of(odd)} has the tag {tags.tokens[odd]!r}. Tags must be all text, or all whole numbers."
    )
