"""Cutting unspaced text into words, by tagging each character with its place in its word."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np

from novikoff.base.errors import InputError
from novikoff.model.cells.sentences import MAX_TOKENS, Sentences
from novikoff.model.tagger import Tagger

_CONTEXT = 50  # characters, on each side of a window on a very long text
# A flag, or a character with those that change it or are joined to it.
_EMOJI = re.compile("[\U0001f1e6-\U0001f1ff]{2}|.(?:[\ufe0f\U0001f3fb-\U0001f3ff]|\u200d.)+")


class Segmenter(Tagger):
    """A word segmenter. X is a list of texts, and each answer is a list of words."""

    kind = "segmenter"
    cuts_text = True

    def is_valid(self) -> object:
        return super().is_valid() and self.decision.scheme is not None

    def predict(self, X: Any) -> Any:
        """The words of each text. A space in a text always parts two words."""
        return _cut(self, X)

    def features_of(self, X: Any) -> Sentences:
        return Sentences.of([list("".join(own.split())) for own in _texts_in(X)])


def tags_of_words(words: Iterable[str]) -> list[str]:
    return [*chain.from_iterable(map(_tags_for_a_word, map(len, words)))]


@lru_cache(100)
def _tags_for_a_word(length: int) -> list[str]:
    return ["S-word"] if length == 1 else ["B-word", *["I-word"] * (length - 2), "E-word"]


def words_in(given: Iterable[Any]) -> list[list[str]]:
    """The given sentences as lists of words, checked, with any word that holds a space split there."""
    sentences = Sentences.of(given, "words")
    for place, word in enumerate(sentences.tokens):
        if not isinstance(word, str):
            raise InputError(f"{sentences.place_of(place)} is {repr(word)[:60]}, not a word.")
    return [" ".join(words).split() for words in sentences.split(sentences.tokens)]


def as_characters(given: Iterable[Any]) -> tuple[Sentences, list[str]]:
    """The characters of sentences that are lists of words, and their tags."""
    sentences = words_in(given)
    characters = Sentences.of([list("".join(words)) for words in sentences], "characters")
    return characters, tags_of_words(word for words in sentences for word in words)


def _texts_in(given: Iterable[str]) -> list[str]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(
            f"Expected a list of texts, but got a {type(given).__name__}. Put one text in a list of its own."
        )
    texts = list(given)
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise InputError(f"Text {number:,} is a {type(text).__name__}, not a string.")
    return texts


def _cut(tagger: Tagger, given: Iterable[str]) -> list[list[str]]:
    chunks = [text.split() for text in _texts_in(given)]
    joined = ["".join(own) for own in chunks]
    return [
        _words(text, begins, own) for text, begins, own in zip(joined, _beginnings(tagger, joined), chunks, strict=True)
    ]


def _beginnings(tagger: Tagger, texts: list[str]) -> list[list[int]]:
    """Where each text's words begin. A very long text is tagged in overlapping windows."""
    size = MAX_TOKENS - 2 * _CONTEXT
    stretches = [(number, start) for number, text in enumerate(texts) for start in range(0, len(text), size)]
    characters = Sentences.of(
        [list(texts[number][max(start - _CONTEXT, 0) : start + size + _CONTEXT]) for number, start in stretches]
    )
    begins_a_word = np.array([tag[0] in "BS" for tag in tagger.classes])[tagger.tag_numbers(characters)]
    beginnings: list[list[int]] = [[] for _ in texts]
    for (number, start), (first, stop) in zip(stretches, pairwise(characters.starts.tolist()), strict=True):
        first += min(start, _CONTEXT)
        beginnings[number] += (start + np.flatnonzero(begins_a_word[first : min(first + size, stop)])).tolist()
    return beginnings


def _words(text: str, beginnings: list[int], chunks: list[str]) -> list[str]:
    within_emoji = {place for emoji in _EMOJI.finditer(text) for place in range(emoji.start() + 1, emoji.end())}
    cuts = sorted(set(beginnings).difference(within_emoji).union(accumulate(map(len, chunks), initial=0)))
    return [text[start:stop] for start, stop in pairwise(cuts)]
