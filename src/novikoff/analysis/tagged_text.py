"""Tagged sentences, for a terminal or a notebook."""

import html
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from novikoff.base import text
from novikoff.model.schemes import Span, spans_of

_MOST_SHOWN = 100
_PART = '<span style="background:hsla({},70%,55%,.3);border-radius:.3em;padding:.15em .3em;white-space:nowrap">{} <small><b>{}</b></small></span>'  # noqa: E501


def word_of(token: Any) -> str:
    if isinstance(token, tuple | list):
        return str(token[0]) if token else ""
    if isinstance(token, dict):
        named = (value for key, value in token.items() if isinstance(value, str) and "word" in str(key))
        return next(named, "·")
    return str(token)


@dataclass(repr=False)
class Tagged:
    words: list[list[str]]
    tags: list[list[Any]]
    has_spans: bool

    def _stretches(self, sentence: int) -> Iterator[tuple[str, Any]]:
        """The text of each span in the sentence with its label, and the text between spans with None."""
        words = self.words[sentence]
        tags = self.tags[sentence]
        done = 0
        for span in spans_of(tags) if self.has_spans else (Span(n, n + 1, tag) for n, tag in enumerate(tags)):
            if done < span.start:
                yield " ".join(words[done : span.start]), None
            yield " ".join(words[span.start : span.stop]), span.label
            done = span.stop
        if done < len(words):
            yield " ".join(words[done:]), None

    def _more(self) -> list[str]:
        more = len(self.words) - _MOST_SHOWN
        return [f"... and {text.count(more, 'more sentence')}"] if more > 0 else []

    def __repr__(self) -> str:
        lines = [
            " ".join(words if label is None else f"[{words} {label}]" for words, label in self._stretches(sentence))
            for sentence in range(min(len(self.words), _MOST_SHOWN))
        ]
        return "\n".join(map(text.printable, lines + self._more()))

    def _repr_html_(self) -> str:
        lines = [
            " ".join(_in_colour(words, label) for words, label in self._stretches(sentence))
            for sentence in range(min(len(self.words), _MOST_SHOWN))
        ]
        paragraphs = "".join(f'<p dir="auto" style="line-height:2">{line}</p>' for line in lines + self._more())
        return f'<div class="tex2jax_ignore mathjax_ignore">{paragraphs}</div>'


def _in_colour(words: str, label: Any) -> str:
    if label is None:
        return html.escape(words)
    hue = zlib.crc32(str(label).encode(errors="replace")) % 360
    return _PART.format(hue, html.escape(words), html.escape(str(label)))
