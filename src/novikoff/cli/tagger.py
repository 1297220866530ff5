import time
from dataclasses import fields, replace
from functools import partial
from itertools import chain
from typing import Any

from novikoff.analysis.tag_metrics import TagMetrics
from novikoff.base import text
from novikoff.base.errors import InputError
from novikoff.cli import console, sentences
from novikoff.cli.arguments import Arguments
from novikoff.cli.sentences import SentenceFile
from novikoff.model.cells.sentences import Sentences
from novikoff.model.segmenter import as_characters
from novikoff.reading.sentences import layouts
from novikoff.training.saving import files
from novikoff.training.sequences import SequenceLearner, TaggerSettings


def run(args: Arguments) -> None:
    console.check_outputs([args.output], [*args.data, args.test])
    chosen = {field.name: getattr(args, field.name) for field in fields(TaggerSettings) if field.name in args}
    if args.start_from:
        tagger = files.read(args.start_from, SequenceLearner)
        tagger.settings = replace(tagger.settings, **chosen)
    else:
        tagger = SequenceLearner(TaggerSettings(**chosen), cuts_text=args.segment)
    if args.segment and not tagger.cuts_text:
        raise InputError(f"--segment cannot go on with {args.start_from}, which tags words.")
    if (args.start_from or args.segment) and ("ignore" in args or "keep" in args):
        raise InputError("--ignore and --keep cannot work with --warm-start or --segment.")
    tokens, tags = _read(args, tagger)

    started = time.perf_counter()
    with console.Bar(args) as bar:
        tagger.train(tokens, tags, tagger.planned_passes, partial(bar.show, "training", unit="sentences"))
    seconds = time.perf_counter() - started
    if args.output:
        files.write(tagger, args.output)
    test = sentences.tested_on(args, [args.test], tagger.model) if args.test else None
    if args.json:
        _print_json(tagger, tokens, test, seconds)
    else:
        _print_text(tagger, tokens, test, seconds)


def _read(args: Arguments, tagger: SequenceLearner) -> tuple[Sentences, list[Any]]:
    opened = [_open(args, path, tagger, is_first=not number) for number, path in enumerate(args.data)]
    for file in opened:
        console.note(args, file.note)
    if tagger.cuts_text:
        words = [own for file in opened for own in file.all_tokens()]
        if max(map(len, words), default=0) < 2:
            raise InputError(f"{opened[0].name} shows no cuts. Put a space between each two words, or give CoNLL-U.")
        all_words = [*chain.from_iterable(words)]
        if max(map(len, all_words)) < 2:
            raise InputError(f"{opened[0].name} has no word of two characters. Put whole words, with spaces between.")
        if "".join(all_words).count("|") > len(all_words):
            raise InputError(f"{opened[0].name} seems to have bars between its words. Put spaces there instead.")
        return as_characters(words)
    tokens, tags = zip(*(file.tokens_and_tags() for file in opened), strict=True)
    all_tags = [tag for in_a_file in tags for own in in_a_file for tag in own]
    return Sentences.of(chain.from_iterable(tokens)), all_tags


def _open(args: Arguments, path: str, tagger: SequenceLearner, is_first: bool) -> SentenceFile:
    if tagger.cuts_text:
        return SentenceFile(args, path, sentences.of_words)
    if args.start_from:
        return sentences.for_a_model(args, path, tagger.model)
    options = console.reading_options(args)
    label = None if options.label is None else str(options.label)
    choices: Any = {"label": label, "ignored": options.ignore, "kept": options.keep}
    file = SentenceFile(args, path, partial(layouts.layout_for_training, **choices))
    if is_first:
        tagger.layout = file.layout
    if tagger.layout is not None and len(tagger.layout.inputs) != len(file.layout.inputs):
        raise InputError(f"{file.name} has {file.layout.description()}, unlike the first file.")
    return file


def _print_json(tagger: SequenceLearner, tokens: Sentences, test: TagMetrics | None, seconds: float) -> None:
    facts = {
        "sentences": tokens.size,
        "tokens": len(tokens.tokens),
        "tags": tagger.tags,
        "scheme": tagger.scheme,
        "passes": tagger.passes,
        "updates": tagger.updates,
        "seconds": seconds,
    }
    tested = {f"test_{name}": test and getattr(test, name) for name in ("accuracy", "precision", "recall", "f1")}
    console.print_json(facts | tested)


def _print_text(tagger: SequenceLearner, tokens: Sentences, test: TagMetrics | None, seconds: float) -> None:
    size = text.count(len(tokens.tokens), "character" if tagger.cuts_text else "token")
    facts = {"trained on": f"{text.count(tokens.size, 'sentence')}, {size}"}
    if not tagger.cuts_text:
        scheme = f" ({tagger.scheme})" if tagger.scheme else ""
        facts["tags"] = text.shortened(
            f"{len(tagger.tags):,}{scheme}: {text.listing(tagger.tags)}", console.width() - 12
        )
    facts["run"] = f"{text.count(tagger.updates, 'update')}, {text.count(tagger.passes, 'pass')}, {seconds:.2f} s"
    if test is not None:
        facts["test"] = test.summary()
    print(text.fields(facts.items()))
