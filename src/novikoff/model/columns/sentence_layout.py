"""Where a file of sentences has its words and tags. A tagger keeps this, and reads later files alike."""

from typing import NamedTuple

from novikoff.base import text

CONLLU, COLUMNS, SLASHES, WORDS = "CoNLL-U", "columns", "word/TAG lines", "lines of words"
CONLLU_NAMES = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")


class SentenceLayout(NamedTuple):
    kind: str
    has_tabs: bool = False
    width: int = 1  # the fields on a line, or in a token of word/TAG
    inputs: tuple[int, ...] = (0,)  # the word's field, and any others that the tagger sees
    label: int | None = None  # the tag's
    is_numbered: bool = False
    has_header: bool = False

    def is_valid(self) -> object:
        return len(self.inputs) > 0 and max(*self.inputs, self.label or 0) < self.width

    def name_of(self, place: int) -> str:
        return CONLLU_NAMES[place] if self.kind == CONLLU else f"column {place + 1}"

    def description(self) -> str:
        if self.kind not in (CONLLU, COLUMNS):
            return self.kind
        word, *others = map(self.name_of, self.inputs)
        tags = "" if self.label is None else f", tags from {self.name_of(self.label)}"
        kind = self.kind if self.kind == CONLLU else text.count(self.width, "column")
        if self.has_header:
            kind += " below a header"
        return f"{kind}, with words from {word}{tags}" + (f", and {text.listing(others)} as features" if others else "")
