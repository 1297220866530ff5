"""Deciding from a census what each column is for."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from itertools import filterfalse, islice

import numpy as np

from novikoff.base import text
from novikoff.base.errors import ANY, InputError, Message, Option
from novikoff.model.cells.batch import Batch
from novikoff.model.cells.calendar import DateOrder
from novikoff.model.cells.spellings import is_number, tags_in
from novikoff.model.columns.encoding import Encoding
from novikoff.model.columns.kinds.base import KINDS, Column, Evidence
from novikoff.model.columns.kinds.category import MAX_CATEGORIES, Category
from novikoff.model.columns.kinds.gap_codes import NumberWithGapCodes, could_be_gap_codes, gap_codes_in
from novikoff.model.columns.kinds.number import Number, not_a_number
from novikoff.model.columns.kinds.words import Words
from novikoff.survey.census import Census, Tally
from novikoff.survey.classes import FEW

Batches = Callable[[], Iterable[Batch]]
_WORDS_FOR_NONE = 3  # that a column of measurements may hold


@dataclass(frozen=True)
class ColumnChoices:
    """What the user says about the columns."""

    kinds: dict[str, type[Column]]
    kept: frozenset[str] = frozenset()
    date_order: DateOrder | None = None
    index: Collection[str] = ()  # columns that only name the rows


def is_an_id(name: str) -> bool:
    return name.casefold() == "id"


def kinds_of(census: Census, choices: ColumnChoices) -> dict[str, type[Column]]:
    kinds = {}
    for name, tally in census.columns.items():
        if name in choices.kinds:
            kinds[name] = choices.kinds[name]
        elif not tally.typed:
            kinds[name] = Number
        elif name not in choices.index and _is_mistyped(tally, name in choices.kept):
            raise not_a_number(*tally.first_word)
        else:
            kinds[name] = next(kind for kind in map(Column.of_kind, KINDS) if kind.claims(tally))
    return kinds


def _is_mistyped(tally: Tally, is_kept: bool) -> bool:
    """Whether a column holds numbers with a few stray words. Such a column must not silently become categories."""
    if not tally.words or not tally.numbers or is_an_id(tally.name):
        return False
    if tally.numbers >= tally.words and (tally.words < 3 or 5 * tally.words < tally.numbers):
        return True
    words = list(islice(filterfalse(is_number, tally.values), _WORDS_FOR_NONE + 1))  # free text needs no longer look
    return not is_kept and len(words) <= _WORDS_FOR_NONE and len(tally.values) - len(words) > FEW


def choose_columns(
    census: Census, kinds: dict[str, type[Column]], choices: ColumnChoices, index: dict[str, str], batches: Batches
) -> tuple[list[Column], list[Message]]:
    """The feature columns, and notes on what was decided. `index` has the columns that only name the rows, and how."""
    reasons = {}
    for name, tally in census.columns.items():
        is_wanted = name in choices.kept or name in choices.kinds or len(kinds) == 1
        reason = _why_unusable(tally, kinds[name]) or ("" if is_wanted else _why_useless(tally, kinds[name]))
        if not is_wanted and not is_an_id(name):
            reason = index.get(name, reason)
        if reason:
            reasons[name] = reason
    notes: list[Message] = []
    if reasons:
        left_out = text.listing(f"{name} ({reason})" for name, reason in reasons.items())
        way_out: Message = [" ", Option("keep", ANY), " brings a column back."] if census.label.name else []
        notes.append([f"Left out {left_out}.", *way_out])
    if len(reasons) == len(kinds):
        raise InputError("No column is left to learn from besides the label. ", *(notes[0] if notes else ()))

    chosen = {name: kind for name, kind in kinds.items() if name not in reasons}
    only, kind = next(iter(kinds.items()))
    if len(kinds) == 1 and not choices.kinds and _is_nearly_all_distinct(census.columns[only], kind):
        chosen[only] = Words  # names or codes are all that there is, and their pieces may tell
    in_order = sorted(chosen, key=lambda name: chosen[name] is Words)
    columns = [chosen[name].learn(evidence_of(census, name, batches, choices.date_order)) for name in in_order]
    columns = _with_gap_codes(columns, census, batches)
    return columns, notes + _notes_on(columns, census, choices)


def evidence_of(census: Census, name: str, batches: Batches, date_order: DateOrder | None = None) -> Evidence:
    return Evidence(
        census.columns[name],
        lambda: (batch.as_texts(name) for batch in batches()),
        lambda: (batch.as_numbers((name,))[:, 0] for batch in batches()),
        date_order,
    )


def _with_gap_codes(columns: list[Column], census: Census, batches: Batches) -> list[Column]:
    tallies = [census.columns[column.name] for column in columns]
    ends = np.array([(tally.least, tally.greatest) for tally in tallies])
    for place in np.flatnonzero(could_be_gap_codes(ends).any(axis=1)).tolist():
        if isinstance(columns[place], Number) and not tallies[place].exact_text:
            evidence = evidence_of(census, columns[place].name, batches)
            if codes := gap_codes_in(evidence.numbers()):
                columns[place] = NumberWithGapCodes.with_codes(codes, evidence)
    return columns


def _why_unusable(tally: Tally, kind: type[Column]) -> str:
    if not tally.filled and kind is not Number:
        return "empty"
    if kind is Category and tally.has_too_many_values:
        return (
            f"more than {MAX_CATEGORIES:,} distinct values"
            if len(tally.typed) > MAX_CATEGORIES
            else "cells too long for categories"
        )
    return ""


def _why_useless(tally: Tally, kind: type[Column]) -> str:
    if not tally.filled:
        return "empty"
    if is_an_id(tally.name):
        return "it only identifies the rows"
    if _is_nearly_all_distinct(tally, kind):
        return "text that is nearly all distinct"
    return ""


def _is_nearly_all_distinct(tally: Tally, kind: type[Column]) -> bool:
    return kind is Category and tally.filled >= 10 and len(tally.values) >= 0.9 * tally.filled


def _notes_on(columns: list[Column], census: Census, choices: ColumnChoices) -> list[Message]:
    notes: list[Message] = []
    for kind in map(Column.of_kind, KINDS):
        names = [column.name for column in columns if isinstance(column, kind)]
        if names and kind.note:
            notes.append([kind.note.format(count=text.count(len(names), kind.noun), names=text.listing(names))])
    coded = [column for column in columns if isinstance(column, NumberWithGapCodes)]
    if coded:
        listed = text.listing(f"{text.listing(map(text.number, column.codes))} in {column.name}" for column in coded)
        as_typed: Message = [" ", Option("exact_text", True), " takes it as typed."] if census.label.name else []
        notes.append([f"Took {listed} as a missing value, since it lies far from all the others.", *as_typed])
    codes = [name for name, tally in census.columns.items() if tally.values and tally.holds_codes]
    codes = [name for name in codes if name not in choices.kinds and not is_an_id(name)]
    if codes and census.label.name:
        notes.append(note_on_codes(codes))
    if sum("|" in name for name in census.label.categories) > 1 or any(
        len(tags_in(name)) > 1 for name in census.label.merged
    ):
        notes.append(["The labels are sets of tags. Each set is one class, whatever the order of its tags."])
    tallies = [census.label, *(census.columns[column.name] for column in columns if isinstance(column, Category))]
    merged = [f"{old!r} as {new!r}" for tally in tallies for old, new in tally.merged.items()]
    if merged:
        way_out: Message = [" ", Option("exact_text", True), " keeps them apart."] if census.label.name else []
        notes.append([f"Took {text.listing(merged)}.", *way_out])
    return notes


def note_on_codes(names: Iterable[object]) -> Message:
    taken = f"Took {text.listing(names)} as codes, because of the leading zeros. "
    return [taken, Option("numbers", ANY), " reads a column as numbers."]


def relearned(encoding: Encoding, batches: Batches) -> Encoding:
    """The encoding as some of its rows alone would give it."""
    census = Census((column.name for column in encoding.columns), None, batches(), encoding.marks, encoding.exact_text)
    columns = [column.relearn(evidence_of(census, column.name, batches)) for column in encoding.columns]
    return replace(encoding, columns=columns)
