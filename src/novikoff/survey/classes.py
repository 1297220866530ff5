"""The classes of a label column, and each row's class number."""

import json
from collections.abc import Iterable

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Integers, Labels
from novikoff.base.errors import ANY, InputError, Message, Option
from novikoff.linear.labels import MAX_CLASSES
from novikoff.model.cells.batch import Batch, Texts
from novikoff.model.cells.spellings import UNKNOWN, Vocabulary, is_number, spelling
from novikoff.survey.census import Tally

FEW = 20  # distinct values


def classes_of(label: Tally, column: str, sample: Batch, named: Iterable[str], least: int) -> Labels:
    """The sorted classes: numbers or booleans if that gives each label back as it was typed, and text otherwise."""
    names = list(dict.fromkeys([*label.categories, *(spelling(name) for name in named)]))
    _refuse_what_are_not_classes(label, column, names, sample, least)
    if set(names) == {"False", "True"}:
        return np.array([False, True])
    if all(is_number(name) and _reads_back(name) for name in names):
        return np.sort([json.loads(name) for name in names])
    commonest_typing = {spelling(typed, label.decimal): typed for typed, _ in reversed(label.typed.most_common())}
    return np.array(sorted(commonest_typing.get(name, name) for name in names), dtype=object)


def _reads_back(name: str) -> bool:
    if name.lstrip("-").isdigit():
        return name == str(int(name)) and len(name) <= 18
    return name == repr(float(name))


def _refuse_what_are_not_classes(label: Tally, title: str, names: list[str], sample: Batch, least: int) -> None:
    counts = label.categories
    words = [name for name in names if not is_number(name)]
    if words and len(names) - len(words) > 1 and 0 < sum(counts[word] for word in words) <= max(1, label.rows // 100):
        place, word = label.first_word
        place = place._replace(column=title)
        raise InputError(f"{place}: the label {word[:80]!r} is not a number, though the others are.")
    column = f"The label column {title!r}"
    if len(names) < least:
        way_out = " To train on it all the same, name both classes with ", Option("classes", ANY), "."
        problem = f"{column} holds only one class ({text.listing(names)})."
        raise InputError(problem, *way_out, *_other_labels(sample, label.name))
    has_fractions = not words and any("." in name or "e" in name for name in names)
    most = max(2, min(FEW, label.rows / 2)) if has_fractions else max(FEW, label.rows / 2)
    if len(counts) > most:
        examples = ", ".join(text.shortened(name, 30) for name in names[:3])
        raise InputError(
            f"{column} looks {'like names' if words else 'continuous'}, not like classes: "
            f"{label.rows:,} rows hold {len(names):,} distinct values, such as {examples}.",
            *_other_labels(sample, label.name),
        )
    if len(names) > MAX_CLASSES:
        raise InputError(f"{column} has more than the limit of {MAX_CLASSES:,} classes.")


def distinct_counts(sample: Batch) -> dict[str, int]:
    first_rows = sample.numbers[:2000].T[:1000]
    counts = {name: len(np.unique(column)) for name, column in zip(sample.number_names, first_rows, strict=False)}
    return counts | {name: len(cells.values) for name, cells in sample.texts.items()}


def _other_labels(sample: Batch, label: str) -> Message:
    most = max(2, min(FEW, len(sample) / 3))
    likely = [repr(name) for name, count in distinct_counts(sample).items() if name != label and 2 <= count <= most]
    if not likely:
        return []
    return [f" These columns look like labels: {text.listing(likely)}. Choose one with ", Option("label", ANY)]


class LabelCoder:
    """A map from labels to class numbers. Labels that it does not know are added after its own classes."""

    def __init__(self, classes: Labels) -> None:
        self.classes = classes
        self._own = len(classes)
        self._vocabulary = Vocabulary(classes.tolist())

    @property
    def strangers(self) -> Labels:
        return self.classes[self._own :]

    def numbers(self, cells: Texts, origin: str) -> Integers:
        numbers = [self._vocabulary.number(value, cells.decimal) for value in cells.values]
        if UNKNOWN in numbers:
            pairs = zip(cells.values, numbers, strict=True)
            self._add(sorted({spelling(value, cells.decimal) for value, number in pairs if number == UNKNOWN}), origin)
            return self.numbers(cells, origin)
        return np.array(numbers, np.int16)[cells.codes]

    def _add(self, names: list[str], origin: str) -> None:
        if len(self.classes) + len(names) > min(MAX_CLASSES, 2 * self._own + FEW):
            own = text.listing(self.classes[: self._own])
            raise InputError(f"{origin} has labels such as {text.listing(names, 3)}; the classes are {own}.")
        are_numbers = self.classes.dtype.kind in "iuf" and all(is_number(name) and _reads_back(name) for name in names)
        added = np.array([json.loads(name) for name in names]) if are_numbers else np.array(names, dtype=object)
        self.classes = np.concatenate([self.classes, added])
        self._vocabulary = Vocabulary(self.classes.tolist())
