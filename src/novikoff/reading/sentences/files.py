"""Files of sentences: CoNLL-U, CoNLL's columns, lines of word/TAG, and lines of plain words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from novikoff.base import text
from novikoff.base.errors import InputError
from novikoff.model.cells.sentences import MAX_TOKENS
from novikoff.model.columns.sentence_layout import SLASHES, WORDS, SentenceLayout

NUMBER = re.compile(r"\d+([-.]\d+)?")
REMARK = re.compile(r"#+ ?[\w.-]+( [\w.-]+)? = |#+ (newdoc|newpar)\b|#(begin|end) document")
FIELD = re.compile("[^ \t]+")


@dataclass
class Sentence:
    """A sentence's tokens, with all the lines since the last sentence, so that the file can be written back."""

    lines: list[str] = field(default_factory=list)
    places: list[int] = field(default_factory=list)  # of the tokens among those
    fields: list[list[str]] = field(default_factory=list)  # of each token
    first_line: int = 1

    def tokens(self, layout: SentenceLayout) -> list[Any]:
        if len(layout.inputs) == 1:
            return [own[layout.inputs[0]] for own in self.fields]
        return [tuple([own[place] for place in layout.inputs]) for own in self.fields]

    def tags(self, layout: SentenceLayout) -> list[str]:
        assert layout.label is not None
        return [own[layout.label] for own in self.fields]


def fields_of(line: str, has_tabs: bool) -> list[str]:
    if has_tabs:
        return [own.strip(" ") for own in line.rstrip("\t ").split("\t")]
    return FIELD.findall(line)


def is_a_break(line: str) -> bool:
    return not line.strip(" \t") or line.startswith("-DOCSTART-")


def sentences_in(blocks: Iterable[str], layout: SentenceLayout, name: str) -> Iterator[list[Sentence]]:
    """The sentences that each block of whole lines completes. The last sentence may have no tokens."""
    sentence = Sentence()
    number = 0
    is_one_to_a_line = layout.kind in (SLASHES, WORDS)
    for block in blocks:
        done = []
        for line in block.split("\n")[:-1]:
            number += 1
            sentence.lines.append(line)
            if number == 1 and layout.has_header:
                continue
            try:
                is_over = (
                    _take_a_sentence(sentence, line, layout)
                    if is_one_to_a_line
                    else _take_a_token(sentence, line, layout)
                )
                if len(sentence.fields) > MAX_TOKENS:
                    raise InputError(f"the sentence has more than the limit of {MAX_TOKENS:,} tokens.")
            except InputError as error:
                raise InputError(f"{name}, line {number}: {error}") from None
            if is_over:
                done.append(sentence)
                sentence = Sentence(first_line=number + 1)
        if done:
            yield done
    if sentence.lines:
        yield [sentence]


def _take_a_sentence(sentence: Sentence, line: str, layout: SentenceLayout) -> bool:
    if layout.kind == WORDS:
        sentence.fields = [[word] for word in line.split()]
    elif not REMARK.match(line) and not line.startswith("# "):
        sentence.fields = [token.rsplit("/", layout.width - 1) for token in FIELD.findall(line)]
        for fields in sentence.fields:
            if len(fields) != layout.width or not all(fields):
                raise InputError(
                    f"{'/'.join(fields)[:80]!r} is not like word{'/TAG' * (layout.width - 1)}, as the others are."
                )
    return True


def _take_a_token(sentence: Sentence, line: str, layout: SentenceLayout) -> bool:
    """Add the line's token, if it has one, to the sentence. Returns True at the end of the sentence."""
    if is_a_break(line):
        return bool(sentence.fields)
    fields = fields_of(line, layout.has_tabs)
    if line[0] == "#" and _is_a_remark(line, layout, len(fields), is_within_a_sentence=bool(sentence.fields)):
        return False
    if len(fields) != layout.width:
        raise InputError(f"it has {text.count(len(fields), 'column')}, but the other lines have {layout.width}.")
    if layout.is_numbered and not fields[0].isdecimal():
        if not NUMBER.fullmatch(fields[0]):
            raise InputError(f"it starts with {fields[0][:80]!r}, but the other lines start with a token's number.")
        return False  # a multiword or an empty token
    sentence.places.append(len(sentence.lines) - 1)
    sentence.fields.append(fields)
    return False


def _is_a_remark(line: str, layout: SentenceLayout, width: int, is_within_a_sentence: bool) -> bool:
    """Whether a line that starts with # is a comment. A token may start with # too."""
    if layout.is_numbered:
        return True
    has_the_form = REMARK.match(line) is not None
    if has_the_form and line[1:2] == " " and not layout.has_tabs:
        return True
    if width == layout.width or (is_within_a_sentence and not line.startswith("#end")):
        return False
    is_prose = layout.has_tabs and " " in line and "\t" not in line
    return has_the_form or is_prose or line[1:2] in ("", " ", "#")


def written_back(sentence: Sentence, tags: Sequence[Any], layout: SentenceLayout) -> str:
    """The sentence's lines, with these tags in their column, or in a new last one."""
    lines = sentence.lines.copy()
    if layout.kind in (SLASHES, WORDS) and sentence.fields:
        lines[0] = " ".join(
            "/".join(_with_tag(own, tag, layout)) for own, tag in zip(sentence.fields, tags, strict=True)
        )
    for place, fields, tag in zip(sentence.places, sentence.fields, tags, strict=False):
        if layout.has_tabs or len(fields) == 1:
            lines[place] = "\t".join(_with_tag(fields, tag, layout))
        elif layout.label is None:
            lines[place] = f"{lines[place].rstrip()} {tag}"
        else:
            start, stop = list(FIELD.finditer(lines[place]))[layout.label].span()
            lines[place] = f"{lines[place][:start]}{tag}{lines[place][stop:]}"
    return "".join(f"{line}\n" for line in lines)


def _with_tag(fields: list[str], tag: Any, layout: SentenceLayout) -> list[str]:
    place = len(fields) if layout.label is None else layout.label
    return [*fields[:place], str(tag), *fields[place + 1 :]]
