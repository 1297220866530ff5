"""Opening files of sentences, for `tagger` and for the commands that take its models."""

import codecs
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from novikoff.analysis.tag_metrics import TagMetrics, metrics_of_cuts
from novikoff.base.errors import InputError
from novikoff.cli import console
from novikoff.cli.arguments import Arguments
from novikoff.model.columns.sentence_layout import CONLLU, SLASHES, WORDS, SentenceLayout
from novikoff.model.columns.tokens import Templated
from novikoff.model.tagger import Tagger
from novikoff.reading.formats.json_lines import holds_json
from novikoff.reading.live import LivePipe, TooFewLines, open_as_it_comes
from novikoff.reading.sentences import files, layouts
from novikoff.reading.sentences.files import Sentence
from novikoff.reading.sentences.layouts import FirstLines
from novikoff.reading.source import Source

_BLOCK = 2**20
_GLANCE = 2**14


class SentenceFile:
    def __init__(
        self, args: Arguments, path: str, layout_of: Callable[[FirstLines], SentenceLayout], is_live: bool = False
    ) -> None:
        """`layout_of` may raise `TooFewLines` for a sample that `may_grow`."""
        self._options = console.reading_options(args)
        self._layout_of = layout_of
        if is_live:
            open_as_it_comes(path, self._open)
        else:
            self._open(Source(path))

    def _open(self, source: Source) -> None:
        self._source = source
        self.name = source.name
        self._encoding = self._options.encoding or source.detect_encoding()
        may_grow = isinstance(source, LivePipe) and source.may_wait
        sample = FirstLines(next(source.blocks(self._encoding, _BLOCK), ""), source.name, may_grow)
        if may_grow and all(line.startswith("# ") for line in sample.lines):
            raise TooFewLines(f"{source.name} has no tokens yet.")
        if holds_json("\n".join(sample.lines), source.name):
            raise InputError(f"{source.name} is JSON Lines. A tagger reads CoNLL-U, CoNLL columns or lines of words.")
        self.layout = self._layout_of(sample)

    @property
    def note(self) -> str:
        return f"Read {self.name} as {self.layout.description()}."

    def batches(self) -> Iterator[list[Sentence]]:
        return files.sentences_in(self._source.blocks(self._encoding, _BLOCK), self.layout, self.name)

    def all_tokens(self) -> list[list[Any]]:
        return [own.tokens(self.layout) for own in chain.from_iterable(self.batches()) if own.fields]

    def tokens_and_tags(self) -> tuple[list[list[Any]], list[list[str]]]:
        if self.layout.label is None:
            raise InputError(
                f"{self.name} has no column of the model's tags; it was read as {self.layout.description()}."
            )
        sentences = [own for own in chain.from_iterable(self.batches()) if own.fields]
        tags = [own.tags(self.layout) for own in sentences]
        if set(chain.from_iterable(tags)) <= {"_", "-"}:
            problem = f"its {self.layout.name_of(self.layout.label)} is empty" if tags else "it has no tokens"
            raise InputError(f"{self.name} has no tags: {problem}.")
        for sentence, own in zip(sentences, tags, strict=True):
            if "" in own:
                raise InputError(
                    f"{self.name}, line {sentence.first_line + sentence.places[own.index('')]}: the tag is empty."
                )
        return [own.tokens(self.layout) for own in sentences], tags


def of_words(sample: FirstLines) -> SentenceLayout:
    """The layout of a file of sentences that are cut into words, as a segmenter needs them."""
    if sample.is_conllu:
        return SentenceLayout(CONLLU, True, sample.width, (1,), None, True)
    if sample.has_tabs or layouts.looks_tagged(sample):
        layout = layouts.layout_for_training(sample, None, (), ())
        return layout._replace(inputs=layout.inputs[:1])
    return SentenceLayout(WORDS)


def _of_raw_text(sample: FirstLines) -> SentenceLayout:
    return of_words(sample) if sample.is_conllu else SentenceLayout(WORDS)


def for_a_model(args: Arguments, path: str, tagger: Tagger, is_live: bool = False) -> SentenceFile:
    features = tagger.columns
    if not isinstance(features, Templated):
        raise InputError("The model was trained on your own features in Python, so it cannot read a file.")
    if tagger.cuts_text:
        return SentenceFile(args, path, _of_raw_text if args.command == "predict" else of_words, is_live)

    def layout_of(sample: FirstLines) -> SentenceLayout:
        knows_columns = features.layout is None or features.layout.kind != SLASHES
        if knows_columns and sample.may_grow and sample.width == 1 and not sample.is_a_list_of_words:
            raise TooFewLines(f"{sample.name} may hold one word or one sentence on each line.")
        layout = layouts.layout_for_a_model(sample, features.layout, features.columns, tagger.classes)
        return layout if "label" not in args else layout._replace(label=layouts.place_of(args.label, layout))

    return SentenceFile(args, path, layout_of, is_live)


def tested_on(args: Arguments, paths: list[str], tagger: Tagger) -> TagMetrics:
    opened = [for_a_model(args, path, tagger) for path in paths]
    console.note(args, *(file.note for file in opened))
    if tagger.cuts_text:
        metrics = metrics_of_cuts(tagger, chain.from_iterable(file.all_tokens() for file in opened))
    else:
        metrics = TagMetrics(bool(tagger.decision.scheme))
        for file in opened:
            tokens, tags = file.tokens_and_tags()
            metrics.add(tags, ([*map(str, own)] for own in tagger.predict(tokens)))
    if not metrics.tokens:
        raise InputError(f"{opened[0].name} has no tokens.")
    return metrics


def refuse_if_tagged(args: Arguments) -> None:
    """Refuse a file of tagged sentences, which would pass for a table and give a poor model of single tokens."""
    path = args.data[0]
    if not os.path.isfile(path) or "separator" in args:
        return
    head = ""
    with suppress(InputError), Source(path).open() as file:
        start = file.read(_GLANCE)
        head = start.decode("utf-16" if start.startswith(codecs.BOM_UTF16) else "utf-8-sig", "replace")
    if (
        "\0" not in head
        and not holds_json(head, path)
        and layouts.looks_tagged(FirstLines(head.replace("\r", ""), path))
    ):
        raise InputError(
            f"{path} holds tagged sentences. Use `novikoff tagger`, or to read it as a table, give --separator."
        )
