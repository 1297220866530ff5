"""Deciding from a census what each column is for, and what the classes are."""

from collections import Counter
from dataclasses import replace

import numpy as np

from novikoff import text
from novikoff.encoding.cells import Batch
from novikoff.encoding.encoding import Column, Encoding, not_a_number
from novikoff.encoding.spellings import is_number
from novikoff.errors import InputError
from novikoff.labels import MAX_CLASSES
from novikoff.reading.census import MAX_CATEGORIES, Census

_FEW = 20  # distinct values


def text_columns(census: Census, forced: set[str]) -> set[str]:
    """A column of numbers with a few words in it is mistyped, and never silently becomes categories."""
    chosen = set(forced)
    for name, numbers in zip(census.names, census.numbers, strict=True):
        if (words := census.words[name]) and name not in forced:
            if numbers >= words and (words < 3 or 5 * words < numbers) and name.casefold() != "id":
                raise not_a_number(*census.first_word[name])
            chosen.add(name)
    return chosen


def choose_columns(
    census: Census, names: list[str], as_text: set[str], kept: set[str]
) -> tuple[list[Column], list[str]]:
    """The feature columns, and notes on those left out. `census` must have read `as_text` as text."""
    columns, left_out = [], []
    for place, name in enumerate(census.names):
        seen, reason = census.values.get(name, Counter()), None
        if name in as_text and name not in kept and name.casefold() != "id":
            numerals = sum(map(is_number, seen))
            if numerals > _FEW and len(seen) - numerals <= 3:  # measurements, with a word for "none"
                raise not_a_number(*census.first_word[name])
        if not census.numbers[place] and not seen:
            reason = "empty"
        elif len(seen) > MAX_CATEGORIES and name in as_text:
            reason = f"more than {MAX_CATEGORIES:,} distinct values"
        elif name in kept or len(census.names) == 1:
            pass
        elif name.casefold() == "id":
            reason = "an id"
        elif (
            name == census.first
            and names[0] == census.names[0]
            and name not in as_text
            and census.first_counts_rows
            and census.rows >= 10
        ):
            reason = "it counts the rows"
        elif name == names[0] == "column 1" and names[1] != "column 2":
            reason = "an unnamed index"
        elif name in as_text and seen.total() >= 10 and len(seen) >= 0.9 * seen.total():
            reason = "text that is nearly all distinct"
        if reason:
            left_out.append(f"{name} ({reason})")
        else:
            columns.append(Column(name, categories=[] if name in as_text else None))
    notes = [f"Left out {text.listing(left_out)}. --keep brings a column back."] if left_out else []
    if not columns:
        raise InputError(" ".join(["No column is left to learn from besides the label.", *notes]))
    if encoded := [column.name for column in columns if column.categories is not None]:
        notes.append(f"One-hot encoded {text.count(len(encoded), 'text column')}: {text.listing(encoded)}.")
    return columns, notes


def fitted(encoding: Encoding, census: Census) -> Encoding:
    """The encoding with the categories, fill values and LIBSVM width of these rows."""
    if encoding.first_index is not None:
        least, greatest = census.indices
        return replace(encoding, first_index=least, index_count=max(greatest - least + 1, 1))
    places, columns = {name: place for place, name in enumerate(census.names)}, []
    for column in encoding.columns:
        if column.categories is None:
            columns.append(Column(column.name, census.mean(places[column.name])))
        else:
            seen = census.values.get(column.name) or Counter([""])
            categories = sorted(seen, key=lambda name: (name.casefold(), name))
            columns.append(Column(column.name, max(categories, key=seen.__getitem__), categories))
    return replace(encoding, columns=columns)


def classes_of(census: Census, label: str, sample: Batch) -> np.ndarray:
    """The sorted classes: numbers if every label is one, and text otherwise."""
    labels = census.labels
    words = [name for name in labels if not is_number(name)]
    if words and len(labels) - len(words) > 1 and sum(labels[word] for word in words) <= max(1, census.rows // 100):
        place, word = census.first_word[label]
        raise InputError(f"{place}: the label {word[:80]!r} is not a number, though the others are.")
    fractions = not words and any("." in name or "e" in name for name in labels)
    many = len(labels) > _FEW and 2 * len(labels) > census.rows
    if many or len(labels) < 2 or (fractions and len(labels) > max(2, min(_FEW, census.rows / 5))):
        likely = [
            repr(cells.name)
            for cells in sample.frame
            if cells.name != label and 2 <= cells.n_unique() <= max(2, min(_FEW, len(cells) / 3))
        ]
        hint = f" These columns look like labels: {text.listing(likely)}. Choose one with --label." if likely else ""
        if len(labels) < 2:
            raise InputError(f"The label column {label!r} holds only one class ({text.listing(labels)}).{hint}")
        raise InputError(
            f"The label column {label!r} looks {'like names' if words else 'continuous'}, not like classes: "
            f"{census.rows:,} rows hold {len(labels):,} distinct values, "
            f"such as {text.listing(labels, 3).partition(' and ')[0]}.{hint}"
        )
    if len(labels) > MAX_CLASSES:
        raise InputError(f"The label column {label!r} has more than the limit of {MAX_CLASSES:,} classes.")
    if labels.keys() == {"False", "True"}:
        return np.array([False, True])
    if words or any(len(name) > 18 for name in labels if not fractions):
        return np.array(sorted(labels), dtype=object)
    return np.sort([float(name) if fractions else int(name) for name in labels])
