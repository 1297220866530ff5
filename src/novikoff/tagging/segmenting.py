"""Cutting unspaced text into words, by tagging each character with its place in its word."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np

from novikoff.base.errors import InputError
from novikoff.tagging import templates
from novikoff.tagging.features import Templated
from novikoff.tagging.figures import TagFigures
from novikoff.tagging.sentences import MAX_TOKENS, Sentences
from novikoff.tagging.tagger import Tagger, TaggerSettings

_CONTEXT = 50  # characters, on each side of a stretch of a very long text
# A flag, or a character with those that change it or are joined to it.
_EMOJI = re.compile("[\U0001f1e6-\U0001f1ff]{2}|.(?:[\ufe0f\U0001f3fb-\U0001f3ff]|\u200d.)+")


def new_segmenter(settings: TaggerSettings) -> Tagger:
    tagger = Tagger(settings, Templated(list(templates.FOR_CHARACTERS), 1))
    tagger.cuts_text = True
    return tagger


def _tags_of(words: Iterable[str]) -> list[str]:
    return [*chain.from_iterable(map(_tags_for_a_word, map(len, words)))]


@lru_cache(100)
def _tags_for_a_word(length: int) -> list[str]:
    return ["S-word"] if length == 1 else ["B-word", *["I-word"] * (length - 2), "E-word"]


def _words_in(given: Iterable[Any]) -> list[list[str]]:
    """A space always parts two words."""
    sentences = Sentences.of(given, "words")
    for place, word in enumerate(sentences.tokens):
        if not isinstance(word, str):
            raise InputError(f"{sentences.place_of(place)} is {repr(word)[:60]}, not a word.")
    return [" ".join(words).split() for words in sentences.split(sentences.tokens)]


def as_characters(given: Iterable[Any]) -> tuple[Sentences, list[str]]:
    """The characters of sentences that are lists of words, and their tags."""
    sentences = _words_in(given)
    characters = Sentences.of([list("".join(words)) for words in sentences], "characters")
    return characters, _tags_of(word for words in sentences for word in words)


def cut(tagger: Tagger, given: Iterable[str]) -> list[list[str]]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(
            f"Expected a list of texts, but got a {type(given).__name__}. Put one text in a list of its own."
        )
    texts = list(given)
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise InputError(f"Text {number:,} is a {type(text).__name__}, not a string.")
    chunks = [text.split() for text in texts]
    joined = ["".join(own) for own in chunks]
    return [
        _words(text, begins, own) for text, begins, own in zip(joined, _beginnings(tagger, joined), chunks, strict=True)
    ]


def _beginnings(tagger: Tagger, texts: list[str]) -> list[list[int]]:
    """Where each text's words begin. A very long text is tagged in stretches that overlap."""
    size = MAX_TOKENS - 2 * _CONTEXT
    stretches = [(number, start) for number, text in enumerate(texts) for start in range(0, len(text), size)]
    characters = Sentences.of(
        [list(texts[number][max(start - _CONTEXT, 0) : start + size + _CONTEXT]) for number, start in stretches]
    )
    begins_a_word = np.array([tag[0] in "BS" for tag in tagger.tags])[tagger.tag_numbers(characters)]
    beginnings: list[list[int]] = [[] for _ in texts]
    for (number, start), (first, stop) in zip(stretches, pairwise(characters.starts.tolist()), strict=True):
        first += min(start, _CONTEXT)
        beginnings[number] += (start + np.flatnonzero(begins_a_word[first : min(first + size, stop)])).tolist()
    return beginnings


def _words(text: str, beginnings: list[int], chunks: list[str]) -> list[str]:
    within_emoji = {place for emoji in _EMOJI.finditer(text) for place in range(emoji.start() + 1, emoji.end())}
    cuts = sorted(set(beginnings).difference(within_emoji).union(accumulate(map(len, chunks), initial=0)))
    return [text[start:stop] for start, stop in pairwise(cuts)]


def figures_on(tagger: Tagger, given: Iterable[Any]) -> TagFigures:
    sentences = _words_in(given)
    predicted = cut(tagger, ["".join(words) for words in sentences])
    return TagFigures(has_spans=True).add(map(_tags_of, sentences), map(_tags_of, predicted))
