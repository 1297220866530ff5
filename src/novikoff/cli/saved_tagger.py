"""A saved tagger in `predict`, `evaluate` and `explain`."""

import sys
from collections.abc import Callable
from dataclasses import asdict

from novikoff.analysis.tag_explanations import TaggerExplanation
from novikoff.base import text
from novikoff.base.errors import InputError, Option
from novikoff.cli import console, sentences
from novikoff.cli.arguments import Arguments
from novikoff.model.columns.sentence_layout import WORDS, SentenceLayout
from novikoff.model.tagger import Tagger
from novikoff.reading.sentences import files
from novikoff.reading.sentences.files import Sentence

_FOR_CLASSIFIERS = ("probabilities", "scores", "copy", "top", "unsure", "positive", "threshold", "thresholds", "plot")


def _check_options(args: Arguments) -> None:
    for name in _FOR_CLASSIFIERS:
        if getattr(args, name, None):
            raise InputError(Option(name), f" is for classifiers, and {args.model} is a tagger.")


def predict(args: Arguments, tagger: Tagger, write: Callable[[str], object]) -> None:
    _check_options(args)
    is_on_screen = args.output in (None, "-") and sys.stdout.isatty()
    for path in args.data:
        file = sentences.for_a_model(args, path, tagger, is_live=True)
        console.note(args, file.note)
        for batch in file.batches():
            lines = _cut(tagger, batch, file.layout) if tagger.cuts_text else _tagged(tagger, batch, file.layout)
            write(_printable(lines) if is_on_screen else lines)


def _tagged(tagger: Tagger, batch: list[Sentence], layout: SentenceLayout) -> str:
    tags = tagger.predict([sentence.tokens(layout) for sentence in batch])
    return "".join(files.written_back(sentence, own, layout) for sentence, own in zip(batch, tags, strict=True))


def _cut(tagger: Tagger, batch: list[Sentence], layout: SentenceLayout) -> str:
    if layout.kind == WORDS:
        texts = [sentence.lines[0] for sentence in batch]
    else:
        texts = ["".join(sentence.tokens(layout)) for sentence in batch if sentence.fields]
    return "".join(f"{' '.join(words)}\n" for words in tagger.predict(texts))


def _printable(lines: str) -> str:
    return "\n".join("\t".join(map(text.printable, line.split("\t"))) for line in lines.split("\n"))


def evaluate(args: Arguments, tagger: Tagger) -> None:
    _check_options(args)
    metrics = sentences.tested_on(args, list(args.data), tagger)
    if not args.json:
        print(metrics)
        return
    facts = {name: getattr(metrics, name) for name in ("sentences", "tokens", "accuracy", "precision", "recall", "f1")}
    console.print_json(facts | {"labels": metrics.by_label()})


def explain(args: Arguments, tagger: Tagger) -> None:
    _check_options(args)
    tokens = [own for path in args.data for own in sentences.for_a_model(args, path, tagger).all_tokens()]
    if not all(1 <= row <= len(tokens) for row in args.rows):
        raise InputError(f"--rows takes sentence numbers from 1 to {len(tokens):,}.")
    chosen = ["".join(tokens[row - 1]) if tagger.cuts_text else tokens[row - 1] for row in args.rows]
    explained = TaggerExplanation(tagger, tagger.features_of(chosen))
    reasons = [explained.sentence(number) for number in range(len(chosen))]
    if args.json:
        rows = [{"row": row, "tokens": [*map(asdict, own)]} for row, own in zip(args.rows, reasons, strict=True)]
        strongest = {str(tag): names for tag, names in explained.strongest.items()}
        console.print_json({"strongest": strongest, "transitions": explained.transitions, "rows": rows})
    elif reasons:
        print(*(parts for own in reasons for parts in own), sep="\n\n")
    else:
        print(explained.report(console.width()))
