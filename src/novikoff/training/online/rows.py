"""A row that is a dict, as numbers and terms."""

import math
from collections.abc import Hashable, Mapping
from itertools import pairwise
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from novikoff.base.errors import InputError
from novikoff.tables.encoding.gaps import is_missing
from novikoff.tables.encoding.word_rules import WORD_RULES

MAX_ROW_FEATURES = 100_000
_PLAIN = {float, int, bool}


class RowFeatures(NamedTuple):
    numbers: dict[Hashable, float]
    terms: dict[tuple[Hashable, str], float]  # by their column and their text


def features_in(row: Any, word_rule: str) -> RowFeatures:
    """None and NaN are missing. A text's words and word pairs share a length of 1, so a category is just one word."""
    if type(row) is dict and len(row) <= MAX_ROW_FEATURES and _PLAIN.issuperset(map(type, row.values())):
        return RowFeatures(row, {})
    if not isinstance(row, Mapping):
        raise InputError(f"A row must be a dict of numbers or text, not a {type(row).__name__}.")
    features = RowFeatures({}, {})
    for column, value in row.items():
        if isinstance(value, str):
            words = WORD_RULES[word_rule].words(value)
            terms = dict.fromkeys([*words, *map(" ".join, pairwise(words))])
            share = 1 / math.sqrt(len(terms) or 1)
            features.terms.update({(column, term): share for term in terms})
        elif isinstance(value, Number | np.bool_) and not isinstance(value, complex | np.complexfloating):
            features.numbers[column] = _as_float(value)
        elif isinstance(value, np.ndarray) or not is_missing(value):
            raise InputError(f"Column {column!r} holds a {type(value).__name__}, not a number or text.")
    if len(features.numbers) + len(features.terms) > MAX_ROW_FEATURES:
        raise InputError(f"A row may have up to {MAX_ROW_FEATURES:,} numbers and terms.")
    return features


def _as_float(value: Any) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf
