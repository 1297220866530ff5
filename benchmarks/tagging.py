"""The tagger beside CRFsuite on the same features, NLTK and rustling. Times include making the features."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pycrfsuite
from nltk.tag.perceptron import PerceptronTagger
from rustling.perceptron_pos_tagger import AveragedPerceptron as Rustling

import novikoff
from benchmarks import harness
from benchmarks.harness import duration, race, ratio
from novikoff.analysis.tag_metrics import TagMetrics
from novikoff.model.columns import templates
from novikoff.model.segmenter import as_characters
from novikoff.reading.sentences import files, layouts
from novikoff.reading.source import Source

SETS = (
    ("CoNLL-2000 chunks", "conll2000_train.txt.gz", "conll2000_test.txt.gz", None),
    ("French parts of speech", "fr_sequoia-ud-train.conllu.gz", "fr_sequoia-ud-test.conllu.gz", None),
    ("English entities", "en_ewt-ud-dev.iob2.gz", "en_ewt-ud-test.iob2.gz", None),
    ("WNUT 2017 entities", "wnut17train.conll.gz", "wnut17test.conll.gz", None),
    ("Chinese words", "zh_gsdsimp-ud-dev.conllu.gz", "zh_gsdsimp-ud-test.conllu.gz", None),
)
LBFGS = {"c1": 0.05, "c2": 0.05, "max_iterations": 100}


def read(name, label=None):
    blocks = list(Source(harness.SHARED / "sequences" / name).blocks("utf-8", 2**20))
    layout = layouts.layout_for_training(layouts.Sample(blocks[0], name), label, (), ())
    sentences = [own for batch in files.sentences_in(blocks, layout, name) for own in batch if own.fields]
    return [own.tokens(layout) for own in sentences], [own.tags(layout) for own in sentences]


def as_strings(sentence, names):
    """Our templates, as a user of CRFsuite would write them out."""
    columns = [sentence] if isinstance(sentence[0], str) else [list(column) for column in zip(*sentence, strict=True)]
    lower = [word.lower() for word in columns[0]]
    views = {name: view(columns[0], lower) for name, view in templates.VIEWS.items()}
    views |= {f"column{number}": column for number, column in enumerate(columns, 1)}
    padded = {name: ["<", "<", *values, ">", ">"] for name, values in views.items()}
    by_template = []
    for name, parts in names:
        shifted = [padded[view][2 + offset :][: len(lower)] for view, offset in parts]
        by_template.append([*map(" ".join, zip([name] * len(lower), *shifted, strict=True))])
    return list(zip(*by_template, strict=True))


def crfsuite(algorithm, options, names, X, y, path):
    """A function that tags, and the seconds that training took."""
    started = time.perf_counter()
    parsed = [(name, templates.parsed(name)) for name in names]
    trainer = pycrfsuite.Trainer(algorithm, options, verbose=False)
    for sentence, tags in zip(X, y, strict=True):
        trainer.append(as_strings(sentence, parsed), tags)
    trainer.train(str(path))
    seconds = time.perf_counter() - started
    tagger = pycrfsuite.SequenceLearner()
    tagger.open(str(path))
    return lambda sentences: [tagger.tag(as_strings(sentence, parsed)) for sentence in sentences], seconds


def by_character(sentences):
    characters, tags = as_characters(sentences)
    return characters.split(characters.tokens), characters.split(tags)


def compare(name, train, test, label, folder):
    X, y = read(train, label)
    new_X, new_y = read(test, label)
    if name == "Chinese words":
        ours = novikoff.Segmenter()
        fit = partial(ours.fit, X)
        predict = partial(ours.predict, ["".join(words) for words in new_X])
        evaluate = partial(ours.evaluate, new_X)
        (X, y), (new_X, new_y) = by_character(X), by_character(new_X)
    else:
        ours = novikoff.StructuredPerceptron()
        fit = partial(ours.fit, X, y)
        predict = partial(ours.predict, new_X)
        evaluate = partial(ours.evaluate, new_X, new_y)
    (seconds,) = race(lambda: fit().model_)
    names = ours.model_.columns.templates
    perceptron, perceptron_seconds = crfsuite("ap", {"max_iterations": ours.n_iter_}, names, X, y, folder / "ap")
    lbfgs, lbfgs_seconds = crfsuite("lbfgs", LBFGS, names, X, y, folder / "lbfgs")
    has_spans = bool(ours.scheme_)
    figures = [evaluate(), *(TagMetrics(has_spans).add(new_y, peer(new_X)) for peer in (perceptron, lbfgs))]
    scores = [100 * (each.f1 if has_spans else each.accuracy) for each in figures]
    tagging = race(predict, partial(lbfgs, new_X))
    novikoff.save(ours, folder / "ours")
    sizes = " / ".join(f"{(folder / file).stat().st_size / 1e6:.1f}" for file in ("ours", "ap", "lbfgs"))
    ratios = ratio(perceptron_seconds, seconds), ratio(lbfgs_seconds, seconds), ratio(tagging[1], tagging[0])
    harness.row(name, " / ".join(f"{score:.1f}" for score in scores), duration(seconds), *ratios, sizes)
    return scores


def parts_of_speech():
    X, y = read("conll2000_train.txt.gz", "2")
    new_X, new_y = read("conll2000_test.txt.gz", "2")
    ours = novikoff.StructuredPerceptron().fit(X, y)
    nltk = PerceptronTagger(load=False)
    nltk.train([list(zip(*pair, strict=True)) for pair in zip(X, y, strict=True)])
    rustling = Rustling()
    rustling.fit(X, y)
    taggers = {
        "`StructuredPerceptron`": partial(ours.predict, new_X),
        "NLTK": lambda: [[tag for _, tag in nltk.tag(sentence)] for sentence in new_X],
        "rustling": partial(rustling.predict, new_X),
    }
    times = race(*taggers.values())
    harness.header("CoNLL-2000 parts of speech", "Accuracy", "Tagging", "Ratio")
    for (name, tag), seconds in zip(taggers.items(), times, strict=True):
        right = TagMetrics(False).add(new_y, tag()).accuracy
        harness.row(name, f"{100 * right:.1f}", duration(seconds), ratio(seconds, times[0]))


def main():
    if not harness.has_public_data():
        return
    ratios = "CRFsuite's perceptron", "Its L-BFGS", "Tagging: CRFsuite"
    harness.header("Data", "F1 or accuracy, ours / perceptron / L-BFGS", "Training", *ratios, "File MB, in that order")
    with tempfile.TemporaryDirectory() as folder:
        scores = [compare(*each, Path(folder)) for each in SETS]
    harness.row("Mean", " / ".join(f"{score:.1f}" for score in np.mean(scores, axis=0)), *[""] * 5)
    parts_of_speech()
