"""Telling how a file of sentences is laid out, from its first lines."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from typing import Any

from novikoff.base.errors import ANY, InputError, Option
from novikoff.model.columns.sentence_layout import COLUMNS, CONLLU, CONLLU_NAMES, SLASHES, WORDS, SentenceLayout
from novikoff.model.schemes import are_span_tags
from novikoff.reading.sentences.files import FIELD, NUMBER, REMARK, fields_of, is_a_break

_SAMPLE_LINES = 20_000
_ROWS_TO_TELL = 20
_NAME = r"(?:words?|tokens?|form|lemma|tags?|labels?|u?pos|ner|chunk|(?:\w+_)?id)"
_HEADER = re.compile(rf"{_NAME}(?:[ \t]+{_NAME})+\s*", re.IGNORECASE)
_WORDS_FOR_A_TAG = 10  # different ones
_BLANKS = frozenset(("-", "_", "", "-X-"))


class FirstLines:
    """The first lines of a file, from which its layout is told."""

    def __init__(self, head: str, name: str, may_grow: bool = False) -> None:
        self.name = name
        self.may_grow = may_grow  # they are all that a pipe has sent so far
        lines = head.split("\n")[:-1][:_SAMPLE_LINES]
        self.has_header = _starts_with_a_header(lines)
        lines = lines[self.has_header :]
        self.lines = [line for line in lines if not is_a_break(line) and not REMARK.match(line)]
        plain = [line for line in self.lines if not line.startswith("#")] or self.lines
        self.has_tabs = 2 * sum("\t" in line.strip() for line in plain) > len(plain)
        rows = [fields_of(line, self.has_tabs) for line in plain]
        self.width, usual = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
        self.is_even = usual >= 0.9 * len(rows) > 0
        self.rows = [row for row in rows if len(row) == self.width]
        self.is_numbered = (
            self.width > 1 and all(NUMBER.fullmatch(row[0]) for row in self.rows) and _count_up(self.rows)
        )
        self.has_remarks = any(REMARK.match(line) or line.startswith("-DOCSTART-") for line in lines)
        self.breaks = sum(is_a_break(line) and not is_a_break(before) for before, line in pairwise(lines))
        self.lengths = {len(list(own)) for is_blank, own in groupby(lines, is_a_break) if not is_blank}  # of its blocks

    @property
    def is_conllu(self) -> bool:
        return self.is_numbered and self.has_tabs and self.width == len(CONLLU_NAMES)

    @property
    def is_a_list_of_words(self) -> bool:
        """Whether the file has one word on each line, and a blank line after each sentence."""
        return self.width == 1 and len(self.rows) > self.breaks > 0

    @property
    def slashes(self) -> int:
        """How many parts each token has, if nearly all are like word/TAG or word/POS/TAG, and otherwise 0."""
        counts = [token[1:-1].count("/") for line in self.lines for token in FIELD.findall(line)]
        return 1 + Counter(counts).most_common(1)[0][0] if counts and counts.count(0) < 0.1 * len(counts) else 0

    def column(self, place: int) -> list[str]:
        return [row[place] for row in self.rows if not self.is_numbered or row[0].isdecimal()]

    def has_spans_in(self, place: int) -> bool:
        return are_span_tags(list(set(self.column(place))))


def _starts_with_a_header(lines: list[str]) -> bool:
    if not lines or not _HEADER.fullmatch(lines[0]):
        return False
    last_name = lines[0].split()[-1:]
    return all(line.split()[-1:] != last_name for line in lines[1:])  # or it is a tag


def _count_up(rows: list[list[str]]) -> bool:
    numbers = [int(row[0]) for row in rows if row[0].isdecimal() and len(row[0]) < 10]
    steps = sum(after in (before + 1, 0, 1) for before, after in pairwise(numbers))
    return bool(numbers) and numbers[0] <= 1 and steps >= 0.9 * (len(numbers) - 1)


def looks_tagged(sample: FirstLines) -> bool:
    """Whether this is surely a file of sentences, and no table."""
    if sample.slashes > 1:
        tags = [token.rpartition("/")[2] for line in sample.lines for token in FIELD.findall(line)]
        like_tags = sum(tag.isupper() or (tag.isalpha() and len(tag) < 3) for tag in tags)
        return sample.width > 1 and not sample.has_tabs and 2 * like_tags > len(tags)
    if not sample.is_even or sample.width < 2:
        return False
    words = sample.column(int(sample.is_numbered))
    if sum(any(map(str.isalpha, word)) and word[-1] not in ",;" for word in words) < len(words) / 3:
        return False
    if sample.is_conllu:
        return bool(sample.breaks or sample.has_remarks)
    if any(map(sample.has_spans_in, range(sample.width))):
        return len(sample.rows) > sample.breaks >= 3
    return sample.breaks >= 10 and len(sample.lengths) >= 5


def place_of(name: str, layout: SentenceLayout) -> int:
    if layout.kind == CONLLU and name.upper() in CONLLU_NAMES:
        return CONLLU_NAMES.index(name.upper())
    if not name.isdecimal() or not 1 <= int(name) <= layout.width:
        names = f", or one of {', '.join(CONLLU_NAMES[1:])}" if layout.kind == CONLLU else ""
        raise InputError(f"There is no column {name!r}. Give a number from 1 to {layout.width}{names}.")
    return int(name) - 1


def layout_for_training(
    sample: FirstLines, label: str | None, ignored: Sequence[str], kept: Sequence[str]
) -> SentenceLayout:
    """The layout of a training file: which columns hold the word, the features and the tag.

    The columns between the word and the tag are features. Those after the tag often depend on it.
    """
    if sample.is_conllu:
        layout = SentenceLayout(CONLLU, True, sample.width, (1,), CONLLU_NAMES.index("UPOS"), True)
    elif sample.slashes:
        layout = SentenceLayout(SLASHES, width=sample.slashes, label=sample.slashes - 1)
    elif sample.width > 1 + sample.is_numbered and (sample.is_even or sample.has_tabs or sample.breaks):
        word = _likely_word(sample)
        tag = _likely_label(sample, word)
        layout = SentenceLayout(
            COLUMNS, sample.has_tabs, sample.width, (word,), tag, sample.is_numbered, sample.has_header
        )
    else:
        ways = "Give a token and its tag on each line, with a blank line after each sentence, or lines of word/TAG."
        raise InputError(
            f"{sample.name} has no tags. {ways} To learn to cut text into words, give ", Option("segment"), "."
        )
    word = layout.inputs[0]
    assert layout.label is not None
    tag = layout.label if label is None else place_of(label, layout)
    if tag == word and layout.kind == COLUMNS and layout.width == 2:
        word = 1 - tag
    if tag == word:
        raise InputError(f"The tags cannot be in {layout.name_of(word)}, which holds the words.")
    between = [] if layout.kind == CONLLU else range(word + 1, tag)
    others = {place for place in between if layout.kind == SLASHES or not _BLANKS.issuperset(sample.column(place))}
    left_out = {place_of(name, layout) for name in ignored}
    if word in left_out:
        raise InputError(f"The words are in {layout.name_of(word)}, so that cannot be ignored.")
    others = (others | {place_of(name, layout) for name in kept}) - left_out
    return layout._replace(inputs=(word, *sorted(others - {word, tag})), label=tag)


def _likely_word(sample: FirstLines) -> int:
    """The first column that holds neither numbers of tokens, nor names of sentences, nor tags."""
    columns = [sample.column(place) for place in range(sample.width)]
    variety = max(len(set(cells)) for cells in columns)
    for place in range(sample.is_numbered, sample.width):
        cells = columns[place]
        runs = len([*groupby(cells)])
        stands_in_runs = 3 * runs < len(cells) and runs == len(set(cells))
        is_an_id = stands_in_runs and sample.width > 2 and len(cells) >= _ROWS_TO_TELL
        if is_an_id and runs > 1 and not sample.breaks:
            raise InputError(
                f"Column {place + 1} of {sample.name} seems to name the sentences. Put a blank line after each one."
            )
        are_numbers = all(map(str.isdecimal, cells)) and _count_up([[cell] for cell in cells]) and place > 0
        are_tags = sample.has_spans_in(place) or (sample.width == 2 and _WORDS_FOR_A_TAG * len(set(cells)) < variety)
        if not (is_an_id or are_numbers or are_tags):
            return place
    return int(sample.is_numbered)


def _likely_label(sample: FirstLines, word: int) -> int:
    """The last column that is mostly filled."""
    places = range(sample.width - 1, word, -1) or range(word - 1, -1, -1)
    filled = [place for place in places if 2 * sum(cell in _BLANKS for cell in sample.column(place)) < len(sample.rows)]
    return (filled or places)[0]


def layout_for_a_model(
    sample: FirstLines, trained: SentenceLayout | None, columns: int, tags: Iterable[Any]
) -> SentenceLayout:
    """The layout of a file that a model is to tag. Each token must have `columns` input columns.

    The model's own, with or without the tags; or one sentence to a line. `columns` is what a token must have.
    """
    known = set(map(str, tags))
    if sample.is_conllu:
        if trained is not None and trained.kind == CONLLU:
            return trained
        with_tags = [place for place in (3, 4, 5, 7, 9) if _are_among(known, sample.column(place))]
        empty = [place for place in (3, 4, 9) if _BLANKS.issuperset(sample.column(place))]
        if not with_tags and not empty:
            raise InputError(f"{sample.name} has no column that is empty or holds the model's tags.")
        label = [*with_tags, *empty][0]
        inputs = [place for place in (1, 3, 4, 2, 5) if place != label]
        return SentenceLayout(CONLLU, True, sample.width, tuple(inputs[:columns]), label, True)
    last_parts = [token.rpartition("/")[2] for line in sample.lines for token in FIELD.findall(line)]
    if sample.slashes > columns and _are_among(known, last_parts):
        if trained is not None and (trained.kind, trained.width) == (SLASHES, sample.slashes):
            return trained
        return SentenceLayout(SLASHES, width=sample.slashes, inputs=tuple(range(columns)), label=sample.slashes - 1)
    if columns > 1 and sample.slashes == columns:
        return SentenceLayout(SLASHES, width=columns, inputs=tuple(range(columns)))
    if layout := _in_columns(sample, trained, columns, known):
        return layout
    if columns == 1 or not sample.lines:
        return SentenceLayout(WORDS)
    raise InputError(
        f"The model needs {columns} columns for each token, and {sample.name} does not have them. "
        "To tag plain words, train with the other columns under ",
        Option("ignore", ANY),
    )


def _in_columns(
    sample: FirstLines, trained: SentenceLayout | None, columns: int, known: set[str]
) -> SentenceLayout | None:
    """The layout with one token on each line, or None if the lines are more likely whole sentences."""
    layout = SentenceLayout(
        COLUMNS, sample.has_tabs, sample.width, is_numbered=sample.is_numbered, has_header=sample.has_header
    )
    is_a_table = sample.has_tabs or sample.has_remarks or sample.is_a_list_of_words
    inputs = tuple(range(sample.is_numbered, sample.is_numbered + columns))
    if trained is not None and (trained.kind, trained.is_numbered) == (COLUMNS, sample.is_numbered):
        assert trained.label is not None
        if sample.width == trained.width and _has_tags_in(sample, trained.label, known | _BLANKS):
            return layout._replace(inputs=trained.inputs, label=trained.label)
        if sample.width > max(trained.inputs) and not _has_tags_in(sample, trained.inputs[0], known):
            inputs = trained.inputs
    may_be_a_sentence = not is_a_table and len(sample.rows) == 1 and sample.width > columns + 1
    later = () if may_be_a_sentence else range(sample.width - 1, inputs[-1], -1)
    label = next((place for place in later if _has_tags_in(sample, place, known)), None)
    has_just_the_inputs = columns > 1 and sample.width == inputs[-1] + 1
    if sample.width > inputs[-1] and (label is not None or (sample.is_even and (is_a_table or has_just_the_inputs))):
        return layout._replace(inputs=inputs, label=label)
    return None


def _has_tags_in(sample: FirstLines, place: int, known: set[str]) -> bool:
    """Whether this column mostly holds known tags.

    A full stop is a tag in some sets. But it also ends a line of words, so it is no evidence.
    """
    cells = sample.column(place)
    if sample.has_tabs:
        return _are_among(known, cells)
    telling = [cell for cell in cells if cell in _BLANKS or any(map(str.isalnum, cell))]
    return 2 * len(sample.rows) > len(sample.lines) and _are_among(known, cells) and _are_among(known, telling)


def _are_among(known: set[str], cells: list[str]) -> bool:
    return 2 * sum(cell in known for cell in cells) > len(cells)
