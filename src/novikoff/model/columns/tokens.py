"""Numbering the features of tokens: those of the templates, or the user's own."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, count, islice, repeat
from numbers import Real
from typing import Annotated, Any, Self

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.base.errors import InputError
from novikoff.base.parts import Shape
from novikoff.compiler.running import Loop
from novikoff.loops import tagging as loops
from novikoff.loops.tagging import FULL, NO_VIEW, PARTS, UNKNOWN, Tokens
from novikoff.loops.weights import NOTHING
from novikoff.model.cells.sentences import Sentences
from novikoff.model.cells.terms import cells_for
from novikoff.model.columns import templates
from novikoff.model.columns.base import Caller, Columns
from novikoff.model.columns.sentence_layout import SentenceLayout

MAX_COLUMNS = 20
OUTSIDE = ("(before the start)", "(after the end)")  # the first two strings; see `loops.tagging.BEFORE`
_FIND_FEATURES = Loop(loops.find_features)
_NO_ENTRIES = np.zeros((0, 1 + PARTS), np.int32)
_LARGEST = 1e30
_LARGE = 5.0  # past this, a number would swamp the other features
_TOKENS_TO_TELL = 3


@dataclass(eq=False)
class TokenColumns(Columns):
    unit = "sentences"
    strings: dict[str, int]  # the number of each that training met

    def is_valid(self) -> object:
        return [*self.strings.values()] == [*range(len(self.strings))]

    @property
    def scored_width(self) -> int:
        return len(self)

    def features_of(self, X: Any, caller: Caller = Caller()) -> Sentences:
        return Sentences.of(X)

    def __len__(self) -> int:
        raise NotImplementedError

    def of(self, sentences: Sentences, grows: bool) -> Tokens:
        """Each token's features. Unknown ones are added if `grows`, or else left out. A refusal changes nothing."""
        raise NotImplementedError

    def names_of(self, features: Integers) -> list[str]:
        raise NotImplementedError

    def only(self, features: Integers) -> Self:
        """A copy with just these features, numbered anew in this order."""
        raise NotImplementedError

    def _numbers(self, strings: list[str], grows: bool) -> Integers:
        if grows:
            new = [string for string in dict.fromkeys(strings) if string not in self.strings]
            self.strings.update(zip(new, count(len(self.strings))))
        return np.fromiter(map(self.strings.get, strings, repeat(UNKNOWN)), np.int32, len(strings))


def _numbered(strings: Iterable[str]) -> dict[str, int]:
    return dict(zip(strings, count()))


def for_tokens_like(tokens: list[Any]) -> TokenColumns:
    token = tokens[0]
    first = tokens[:_TOKENS_TO_TELL]
    are_uneven = len({len(each) for each in first if isinstance(each, list)}) > 1
    look_like_features = [*map(_is_a_list_of_features, first)]
    if isinstance(token, Mapping | set) or all(look_like_features) or (are_uneven and any(look_like_features)):
        return OwnFeatures({})
    columns = len(token) if isinstance(token, tuple | list) else 1
    if not 1 <= columns <= MAX_COLUMNS:
        raise InputError(f"A token may have from 1 to {MAX_COLUMNS} columns, not {columns}. For more, use a dict.")
    return Templated.new(templates.for_columns(columns), columns)


def _is_a_list_of_features(token: Any) -> bool:
    return isinstance(token, list) and any(part == "bias" or "=" in str(part)[1:] for part in token)


def _distinct(items: Iterable[Any], size: int) -> tuple[list[Any], Integers]:
    number_of: dict[Any, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(number_of.__getitem__, items), np.int32, size)
    return list(number_of), numbers


@dataclass(eq=False)
class Templated(TokenColumns):
    """Features from templates. Each is a template, with the string of each of its parts."""

    kind = "templates"
    templates: list[str]
    columns: int
    entries: Annotated[Integers, Shape("features", 1 + PARTS, below=2**31)]
    layout: SentenceLayout | None = None  # how the command line read its file

    @classmethod
    def new(cls, names: Iterable[str], columns: int) -> Self:
        return cls(_numbered(OUTSIDE), list(names), columns, _NO_ENTRIES)

    def is_valid(self) -> object:
        entries_fit = (self.entries < [len(self.templates), *[len(self.strings)] * PARTS]).all()
        sizes_fit = 0 < len(self.templates) < 1000 and self.columns > 0
        return super().is_valid() and entries_fit and sizes_fit and tuple(islice(self.strings, 2)) == OUTSIDE

    def __post_init__(self) -> None:
        names = self.templates
        columns = min(self.columns, MAX_COLUMNS)
        parts = [templates.parsed(name) for name in names]
        self._views = list(dict.fromkeys(view for own in parts for view, _ in own))
        if not set(self._views) <= {*templates.VIEWS, *(f"column{number + 1}" for number in range(columns))}:
            raise ValueError("its templates are not known")
        self._parts = np.full((len(names), PARTS, 2), NO_VIEW, np.int64)
        for number, own in enumerate(parts):
            for place, (view, offset) in enumerate(own):
                self._parts[number, place] = self._views.index(view), offset
        self.entries = self.entries.astype(np.int32, order="C")
        self._make_room(len(self.entries) + 1)

    def __len__(self) -> int:
        return len(self.entries)

    def _make_room(self, room: int) -> None:
        self._room = np.pad(self.entries, ((0, room - len(self)), (0, 0)))
        self.entries = self._room[: len(self)]
        self._cells = cells_for(loops.feature_key(*self.entries.astype(np.uint64).T), room)

    def __getstate__(self) -> tuple[Any, ...]:
        return self.strings, self.templates, self.columns, self.entries, self.layout

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        Templated.__init__(self, *state)

    def _columns_of(self, sentences: Sentences) -> tuple[list[list[str]], Integers]:
        """The columns of the distinct tokens, and each token's position among those tokens."""
        tokens = sentences.tokens
        kinds = set(map(type, tokens))
        if self.columns == 1 and all(issubclass(kind, str) for kind in kinds):
            words, numbers = _distinct(tokens, len(tokens))
            return [words], numbers
        if kinds <= {tuple, list} and set(map(len, tokens)) <= {self.columns}:
            rows, numbers = _distinct(tokens if kinds == {tuple} else map(tuple, tokens), len(tokens))
            if not set(map(type, chain.from_iterable(rows))) <= {str}:  # 2 and 2.0 are equal, but not as text
                rows, numbers = _distinct((tuple(map(str, token)) for token in tokens), len(tokens))
            return [[*map(str, column)] for column in zip(*rows, strict=True)] or [[]] * self.columns, numbers
        wanted = "a word" if self.columns == 1 else f"a tuple of {self.columns} columns"
        for place, token in enumerate(tokens):
            fits = isinstance(token, tuple | list) and len(token) == self.columns
            if not (isinstance(token, str) if self.columns == 1 else fits):
                raise InputError(f"{sentences.place_of(place)} is {repr(token)[:60]}, but the model needs {wanted}.")
        return self._columns_of(sentences._replace(tokens=[*map(tuple, tokens)]))

    def of(self, sentences: Sentences, grows: bool) -> Tokens:
        columns, words = self._columns_of(sentences)
        as_typed = [word if word.isascii() else unicodedata.normalize("NFC", word) for word in columns[0]]
        lower = [*map(str.lower, as_typed)]
        strings: list[str] = []
        for view in self._views if as_typed else ():
            is_a_column = view not in templates.VIEWS
            strings += (
                columns[int(view.removeprefix("column")) - 1] if is_a_column else templates.VIEWS[view](as_typed, lower)
            )
        views = self._numbers(strings, grows).reshape(len(self._views), len(as_typed)).T.copy()
        work = len(words) * len(self.templates)
        tokens = Tokens(np.empty(work, np.int32), NOTHING, np.zeros(len(words) + 1, np.int64), sentences.starts)
        if grows and len(self._room) < 2 * len(words):
            self._make_room(len(self) + 4 * len(words) + 1000)
        while True:
            room = self._room if grows else _NO_ENTRIES
            known = _FIND_FEATURES(work, views, words, self._parts, self._cells, room, tokens, len(self))
            if grows:
                self.entries = self._room[: len(self._room) if known == FULL else known]
            if known != FULL:
                return tokens._replace(features=tokens.features[: tokens.starts[-1]])
            self._make_room(2 * len(self) + 1000)

    def names_of(self, features: Integers) -> list[str]:
        strings = list(self.strings)
        names = []
        for template, *values in self.entries[features].tolist():
            parts = zip(self.templates[template].split(), values, strict=False)
            names.append(" ".join(f"{part}={strings[value]}" for part, value in parts) or "bias")
        return names

    def only(self, features: Integers) -> Self:
        entries = self.entries[features]
        is_used = np.zeros(len(self.strings), bool)
        is_used[: len(OUTSIDE)] = True
        is_used[entries[:, 1:]] = True
        entries[:, 1:] = (is_used.cumsum() - 1)[entries[:, 1:]]
        strings = [string for string, is_kept in zip(self.strings, is_used.tolist(), strict=True) if is_kept]
        return replace(self, strings=_numbered(strings), entries=entries)


@dataclass(eq=False)
class OwnFeatures(TokenColumns):
    """The user's features, as in sklearn-crfsuite: text gives the feature key:value, and a number is key's value."""

    kind = "own features"
    scales: dict[str, float] = field(default_factory=dict)  # by which the features with large values are divided

    def is_valid(self) -> object:
        return super().is_valid() and min(self.scales.values(), default=1) >= 1

    def __len__(self) -> int:
        return len(self.strings)

    def of(self, sentences: Sentences, grows: bool) -> Tokens:
        tokens = sentences.tokens
        try:
            items, numbers = _distinct(chain.from_iterable(map(dict.items, tokens)), -1)
        except TypeError:  # some token is nested, or is no dict
            tokens = [list(_flattened(token, "", sentences, place)) for place, token in enumerate(tokens)]
            items, numbers = _distinct(chain.from_iterable(tokens), -1)
        names = [f"{key}:{value}" if isinstance(value, str) else str(key) for key, value in items]
        values = np.array([_value_of(*item) for item in items], np.float64)
        if grows:
            self._learn_scales(names, values, np.bincount(numbers))
        if self.scales:
            scales = np.array([self.scales.get(name, 0.0) for name in names])
            is_scaled = scales > 0
            values[is_scaled] = (values[is_scaled] / scales[is_scaled]).clip(-_LARGE, _LARGE)
        features = np.where(values != 0, self._numbers(names, grows), UNKNOWN).astype(np.int32)[numbers]
        is_kept = features != UNKNOWN
        starts = np.append(0, is_kept.cumsum())[np.cumsum([0, *map(len, tokens)])]
        are_all_1 = np.isin(values, (0, 1)).all()
        return Tokens(features[is_kept], NOTHING if are_all_1 else values[numbers[is_kept]], starts, sentences.starts)

    def _learn_scales(self, names: list[str], values: Floats, counts: Integers) -> None:
        """Scale each new feature that has large values by their geometric mean, which one outlier hardly moves."""
        large = {names[place] for place in np.flatnonzero(np.abs(values) > _LARGE).tolist()} - self.strings.keys()
        places_of = defaultdict(list)
        for place, name in enumerate(names if large else ()):
            if name in large and values[place]:
                places_of[name].append(place)
        for name, places in places_of.items():
            mean = np.exp(np.average(np.log(np.abs(values[places])), weights=counts[places]))
            self.scales[name] = max(float(mean), 1.0)

    def names_of(self, features: Integers) -> list[str]:
        strings = list(self.strings)
        return [strings[feature] for feature in features.tolist()]

    def only(self, features: Integers) -> Self:
        return type(self)(_numbered(self.names_of(features)), self.scales.copy())


def _flattened(token: Any, prefix: str, sentences: Sentences, place: int) -> Iterator[tuple[str, Any]]:
    if isinstance(token, list | set):
        yield from ((f"{prefix}{name}", 1.0) for name in (sorted(token) if isinstance(token, set) else token))
        return
    if not isinstance(token, Mapping):
        raise InputError(f"{sentences.place_of(place)} is {repr(token)[:60]}, but the model needs a dict of features.")
    for key, value in token.items():
        if isinstance(value, Mapping | list | set):
            yield from _flattened(value, f"{prefix}{key}:", sentences, place)
        else:
            yield f"{prefix}{key}", _value_of(key, value) if isinstance(value, np.ndarray) else value


def _value_of(key: Any, value: Any) -> float:
    if isinstance(value, str):
        return 1.0
    if value is None:
        return 0.0
    if not isinstance(value, Real | np.bool_) or not abs(float(value)) < _LARGEST:
        raise InputError(f"The feature {key!r} is {repr(value)[:60]}. It must be text, or a number within ±{_LARGEST}.")
    return float(value)
