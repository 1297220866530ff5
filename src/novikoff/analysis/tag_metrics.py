"""How well tags match: token by token, and span by span as conlleval counts them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from novikoff.base import text
from novikoff.base.text import TextTable
from novikoff.model.schemes import Span, spans_of
from novikoff.model.segmenter import tags_of_words, words_in
from novikoff.model.tagger import Tagger


@dataclass(repr=False)
class TagMetrics:
    """Token accuracy, and precision, recall and F1 for each span label, or for each tag if the tags mark no spans."""

    has_spans: bool
    sentences: int = 0
    tokens: int = 0
    right_tokens: int = 0
    true: Counter[Any] = field(default_factory=Counter)
    found: Counter[Any] = field(default_factory=Counter)
    right: Counter[Any] = field(default_factory=Counter)

    def add(self, true: Iterable[Sequence[Any]], predicted: Iterable[Sequence[Any]]) -> "TagMetrics":
        for own, guessed in zip(true, predicted, strict=True):
            self.sentences += 1
            self.tokens += len(own)
            self.right_tokens += sum(one == other for one, other in zip(own, guessed, strict=True))
            wanted = self._units(own)
            given = self._units(guessed)
            self.true.update(span.label for span in wanted)
            self.found.update(span.label for span in given)
            self.right.update(span.label for span in wanted & given)
        return self

    def _units(self, tags: Sequence[Any]) -> set[Span]:
        return (
            set(spans_of(tags)) if self.has_spans else {Span(place, place + 1, tag) for place, tag in enumerate(tags)}
        )

    @property
    def accuracy(self) -> float:
        return self.right_tokens / max(self.tokens, 1)

    @property
    def precision(self) -> float | None:
        return self.right.total() / max(self.found.total(), 1) if self.has_spans else None

    @property
    def recall(self) -> float | None:
        return self.right.total() / max(self.true.total(), 1) if self.has_spans else None

    @property
    def f1(self) -> float | None:
        return 2 * self.right.total() / max(self.true.total() + self.found.total(), 1) if self.has_spans else None

    def by_label(self) -> list[dict[str, Any]]:
        return [
            {
                "label": label,
                "precision": self.right[label] / max(self.found[label], 1),
                "recall": self.right[label] / max(self.true[label], 1),
                "f1": 2 * self.right[label] / (self.true[label] + self.found[label]),
                "count": self.true[label],
            }
            for label, _ in (self.true + self.found).most_common()
        ]

    def summary(self) -> str:
        accuracy = f"{text.percent(self.accuracy)} of {text.count(self.tokens, 'token')} right"
        if not self.has_spans:
            return accuracy
        spans = f"precision {text.percent(self.precision)}, recall {text.percent(self.recall)}"
        return f"span F1 {text.percent(self.f1)} ({spans}); {accuracy}"

    def table(self) -> TextTable:
        body = [
            [
                text.shortened(row["label"], 40),
                *(text.percent(row[name]) for name in ("precision", "recall", "f1")),
                row["count"],
            ]
            for row in self.by_label()
        ]
        return ["span" if self.has_spans else "tag", "precision", "recall", "F1", "count"], body

    def __repr__(self) -> str:
        return f"{self.summary()}\n\n{text.table(*self.table())}"

    def _repr_html_(self) -> str:
        return f"<p>{self.summary()}</p>{text.html_table(*self.table())}"


def metrics_of_cuts(tagger: Tagger, given: Iterable[Any]) -> TagMetrics:
    sentences = words_in(given)
    predicted = tagger.predict(["".join(words) for words in sentences])
    return TagMetrics(has_spans=True).add(map(tags_of_words, sentences), map(tags_of_words, predicted))
