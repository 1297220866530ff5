"""From raw text to a model, with default settings: accuracy, time, memory and the size of the file."""

import pickle
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import fasttext
import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import novikoff
from benchmarks import harness, public
from benchmarks.harness import duration, race, ratio


def with_fasttext(train, test, y_train, folder):
    """Its predictions and its seconds, with 25 epochs and word pairs."""
    classes, numbers = np.unique(y_train, return_inverse=True)
    order = np.random.default_rng(harness.SEED).permutation(len(numbers))
    path = folder / "fasttext.txt"
    path.write_text("".join(f"__label__{numbers[row]} {train[row].lower()}\n" for row in order), encoding="utf-8")
    started = time.perf_counter()
    model = fasttext.train_supervised(str(path), epoch=25, wordNgrams=2, lr=0.5, thread=2, verbose=0)
    seconds = time.perf_counter() - started
    labels, _ = model.predict([text.lower() for text in test])
    return classes[[int(best.removeprefix("__label__")) for (best,) in labels]], seconds


def compare(name, train, test, y_train, y_test, folder):
    ours = novikoff.Perceptron()
    theirs = make_pipeline(public.vectoriser(), LinearSVC())
    texts = public.joined(train)
    tests = public.joined(test)
    our_time, their_time = race(partial(ours.fit, train, y_train), partial(theirs.fit, texts, y_train))
    predicted, fasttext_time = with_fasttext(texts, tests, y_train, folder)
    on_tfidf = novikoff.AveragedPerceptron().fit(theirs[0].transform(texts), y_train)
    accuracies = [
        ours.score(test, y_test),
        theirs.score(tests, y_test),
        np.mean(predicted == y_test),
        on_tfidf.score(theirs[0].transform(tests), y_test),
    ]
    novikoff.save(ours, folder / "model.json")
    sizes = f"{(folder / 'model.json').stat().st_size / 1e6:.1f} / {len(pickle.dumps(theirs)) / 1e6:.1f}"
    speeds = duration(our_time), ratio(their_time, our_time), ratio(fasttext_time, our_time)
    harness.row(name, *(f"{100 * share:.1f}" for share in accuracies), *speeds, sizes)
    return *accuracies, their_time / our_time, fasttext_time / our_time


def ten_times_the_rows(frame, y):
    """Each copy has its words in another order, so that no row repeats."""
    random = np.random.default_rng(harness.SEED)
    texts = [" ".join(random.permutation(text.split())) for text in public.joined(frame) * 10]
    small = partial(novikoff.Perceptron().fit, pd.DataFrame({"text": texts[: len(y)]}), y)
    large = partial(novikoff.Perceptron().fit, pd.DataFrame({"text": texts}), np.tile(y, 10))
    small_time, large_time = race(small, large)
    memory = harness.added_memory(large) / harness.added_memory(small)
    print(f"\nTen times the rows takes {large_time / small_time:.1f} times as long, and {memory:.1f} times the memory.")


def main():
    if not harness.has_public_data():
        return
    accuracies = "`Perceptron()`", "`LinearSVC`", "fastText", "Averaged on TF-IDF"
    harness.header("Data", *accuracies, "Time", "`LinearSVC`", "fastText", "File MB, ours / pickle")
    sets = list(public.texts())
    with tempfile.TemporaryDirectory() as folder:
        columns = np.array([compare(*each, Path(folder)) for each in sets]).T
    means = (f"{100 * column.mean():.1f}" for column in columns[:4])
    harness.row("Mean", *means, "", *(f"{statistics.geometric_mean(column):.1f}x" for column in columns[4:]), "")
    _, frame, _, y, _ = sets[2]
    ten_times_the_rows(frame, y)
