"""Every kind of model. A new kind joins `KINDS`, and `test_laws.py` then holds the five laws for it."""

import csv
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import novikoff

MOODS = {"no": "awful slow broken late rude", "yes": "lovely quick kind cheap fresh", "maybe": "fair plain so-so usual"}
PLACES = ["Addis Ababa", "Lima", "Oslo", "São Paulo", "La Paz"]
PEOPLE = ["Ada", "Ravi Shankar", "Mei Ling", "Olu"]


def records(count, seed, classes=2):
    """Rows with each kind of column, gaps and gap codes. Each column tells a little of the label."""
    random = np.random.default_rng(seed)
    labels = random.choice(list(MOODS)[:classes], count).tolist()
    rows = []
    for label in labels:
        level = list(MOODS).index(label)
        said = label if random.random() < 0.7 else random.choice(list(MOODS))
        rows.append(
            {
                "size": None if random.random() < 0.1 else round(random.normal(2 * level), 2),
                "depth": -999 if random.random() < 0.1 else round(random.normal(level), 1),
                "shop": random.choice(["north", "south", "east", None][level : level + 3]),
                "day": str(np.datetime64("2024-01-01T08:00") + random.integers(500_000)).replace("T", " "),
                "note": " ".join(random.choice([*MOODS[said].split(), *["it", "was", "a", "very", "day"]], 6)),
            }
        )
    return rows, labels


def sentences(count, seed, classes=2):
    random = np.random.default_rng(seed)
    X = []
    y = []
    for _ in range(count):
        parts = [(random.choice(PEOPLE), "PER"), ("flew to", ""), (random.choice(PLACES), "LOC")]
        if classes > 2:
            parts.append((random.choice(["on Monday", "next week"]), "DAY"))
        words = [(word, label, place) for text, label in parts for place, word in enumerate(text.split())]
        X.append([word for word, _, _ in words])
        y.append([f"{'I' if place else 'B'}-{label}" if label else "O" for _, label, place in words])
    return X, y


def unspaced(count, seed, classes=2):
    random = np.random.default_rng(seed)
    words = ["我们", "喜欢", "猫", "小狗", "看", "电影院", "明天", "图书馆"][: 3 * classes]
    y = [random.choice(words, random.integers(2, 7)).tolist() for _ in range(count)]
    return ["".join(own) for own in y], y


@dataclass
class Batch:
    """A kind that trains on a table. The others differ where they say so."""

    name: str
    make: Callable
    classes: int = 2
    can_grow: bool = True  # it learns a new class
    takes_rows = True
    bad_rows = ([{"size": "many", "note": "new words"}], ["other"])

    def data(self, count, seed, classes=None):
        return records(count, seed, classes or self.classes)

    def fit(self, X, y):
        return self.make().fit(X, y)

    def go_on(self, estimator, X, y):
        estimator.partial_fit(X, y)

    def labels(self, estimator, X):
        return list(estimator.predict(X))

    def write(self, X, path):
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(X[0]))
            writer.writeheader()
            writer.writerows(X)

    def printed(self, X, labels):
        return labels


class Online(Batch):
    def fit(self, X, y):
        estimator = self.make()
        self.go_on(estimator, X, y)
        return estimator

    def go_on(self, estimator, X, y):
        for row, label in zip(X, y, strict=True):
            estimator.learn_one(row, label)

    def labels(self, estimator, X):
        return [estimator.predict_one(row) for row in X]


class Tagging(Batch):
    takes_rows = False
    bad_rows = ([["Bo", "sang"]], [["B-NEW"]])

    def data(self, count, seed, classes=None):
        return sentences(count, seed, classes or self.classes)

    def write(self, X, path):
        path.write_text("".join(" ".join(words) + "\n" for words in X), "utf-8")

    def printed(self, X, labels):
        return [" ".join(map("/".join, zip(*own, strict=True))) for own in zip(X, labels, strict=True)]


class Cutting(Tagging):
    bad_rows = (None, [["新词", 7]])

    def data(self, count, seed, classes=None):
        return unspaced(count, seed, classes or self.classes)

    def fit(self, X, y):
        return self.make().fit(y)

    def go_on(self, estimator, X, y):
        estimator.partial_fit(y)

    def write(self, X, path):
        path.write_text("".join(f"{own}\n" for own in X), "utf-8")

    def printed(self, X, labels):
        return [" ".join(words) for words in labels]


KINDS = [
    Batch("fallback", novikoff.Perceptron),
    Batch("classic", lambda: novikoff.Perceptron(max_iter=None, max_updates=3000, standardize=True)),
    Batch("averaged", lambda: novikoff.AveragedPerceptron(penalty="l1", probability=True), classes=3),
    Batch("threshold", lambda: novikoff.AveragedPerceptron(threshold=0.3, positive="no"), can_grow=False),
    Batch("additive", lambda: novikoff.AdditivePerceptron(probability=True)),
    Batch("additive with pairs", lambda: novikoff.AdditivePerceptron(pairs=[("size", "shop"), ("depth", "day")])),
    Batch("additive, three classes", novikoff.AdditivePerceptron, classes=3),
    Batch("pocket", lambda: novikoff.PocketPerceptron(standardize=True, max_updates=200)),
    Batch("voted", novikoff.VotedPerceptron, can_grow=False),
    Batch("dual", novikoff.DualPerceptron),
    Batch("kernel", lambda: novikoff.DualPerceptron(kernel="rbf", standardize=True), can_grow=False),
    Online("online", novikoff.OnlinePerceptron),
    Online("online, three classes", novikoff.OnlinePerceptron, classes=3),
    Tagging("tagger", novikoff.StructuredPerceptron),
    Cutting("segmenter", novikoff.Segmenter, can_grow=False),
]
