"""From raw text to a model, with default settings: accuracy, time and memory."""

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
from benchmarks.harness import race, ratio


def with_fasttext(train, y_train, folder):
    """Its model, its classes and its seconds, with 25 epochs and word pairs."""
    classes, numbers = np.unique(y_train, return_inverse=True)
    order = np.random.default_rng(harness.SEED).permutation(len(numbers))
    path = folder / "fasttext.txt"
    path.write_text("".join(f"__label__{numbers[row]} {train[row].lower()}\n" for row in order), encoding="utf-8")
    started = time.perf_counter()
    model = fasttext.train_supervised(str(path), epoch=25, wordNgrams=2, lr=0.5, thread=2, verbose=0)
    seconds = time.perf_counter() - started
    return model, classes, seconds


def compare(name, train, test, y_train, y_test, folder):
    """Three accuracies, and five ratios of time."""
    ours = novikoff.Perceptron()
    theirs = make_pipeline(public.vectoriser(), LinearSVC())
    texts = public.joined(train)
    tests = public.joined(test)
    our_fit, their_fit = race(partial(ours.fit, train, y_train), partial(theirs.fit, texts, y_train))
    fast, classes, fast_fit = with_fasttext(texts, y_train, folder)
    lowered = [text.lower() for text in tests]
    predicted = classes[[int(best.removeprefix("__label__")) for (best,) in fast.predict(lowered)[0]]]
    batch = race(partial(ours.predict, test), partial(theirs.predict, tests), partial(fast.predict, lowered))
    record = test[:1].to_dict("records")
    one = race(partial(ours.predict, record), partial(theirs.predict, tests[:1]), calls=50)
    accuracies = [ours.score(test, y_test), theirs.score(tests, y_test), np.mean(predicted == y_test)]
    ratios = [their_fit / our_fit, fast_fit / our_fit, batch[1] / batch[0], batch[2] / batch[0], one[1] / one[0]]
    show(name, accuracies, ratios)
    return *accuracies, *ratios


def show(name, accuracies, ratios):
    harness.row(name, " / ".join(f"{100 * share:.1f}" for share in accuracies), *(ratio(each, 1) for each in ratios))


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
    speeds = "`fit`: `LinearSVC`", "fastText", "`predict`: `LinearSVC`", "fastText", "One text: `LinearSVC`"
    harness.header("Data", "Accuracy, ours / `LinearSVC` / fastText", *speeds)
    sets = list(public.texts())
    with tempfile.TemporaryDirectory() as folder:
        columns = np.array([compare(*each, Path(folder)) for each in sets]).T
    show("Mean", columns[:3].mean(axis=1), map(statistics.geometric_mean, columns[3:]))
    _, frame, _, y, _ = sets[2]
    ten_times_the_rows(frame, y)
