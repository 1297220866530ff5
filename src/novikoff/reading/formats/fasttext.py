"""fastText's lines: a word that starts with __label__, and the text."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from novikoff.base import text
from novikoff.base.errors import InputError
from novikoff.model.cells.batch import Batch, Texts
from novikoff.reading.reader import File, Job, Reader

_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_LABELLED_LINE = re.compile(r"\s*__label__[^\s,;]+(?:\s|$)|[^\t]*\s__label__\S+\s*$")


def open_if_its_own(file: File) -> Reader | None:
    lines = (
        [line for line in file.sample[1].split("\n", 50)[:50] if line.strip()] if "__label__" in file.sample[1] else []
    )
    if 2 * sum(bool(_LABELLED_LINE.match(line)) for line in lines) <= len(lines) or file.options.separator:
        return None
    return FastTextReader(file)


class FastTextReader(Reader):
    description = "fastText's lines"
    has_header = True

    def __init__(self, file: File) -> None:
        super().__init__(file)
        self._file = file
        self.names = ["text", "label"]
        known = self.options.known
        if known is not None and len(known.encoding.columns) == 1:  # a lone column has no name to go by
            self.names = [known.encoding.columns[0].name, known.encoding.label or "label"]
            self.has_header = known.encoding.has_header
            if not self.has_header and len(known.encoding.names) == 2:
                self.names = known.encoding.names
        self._label = known.encoding.label if known and known.encoding.label in self.names else self.names[1]
        self._text = next(name for name in self.names if name != self._label)
        self.texts = [self._text]

    def jobs(self, wanted: list[str], as_text: set[str]) -> Iterator[Job]:
        line = self.options.skip_lines + 1
        for block in self._file.blocks(line - 1):
            yield partial(self._parse, block, line)
            line += block.count("\n")

    def _parse(self, block: str, first_line: int) -> Batch:
        texts = []
        labels = []
        lines = []
        for number, line in enumerate(block.split("\n"), first_line):
            found = _LABEL.findall(line)
            if len(set(found)) > 1:
                raise InputError(
                    f"{self.name}, line {number} has several labels: {text.listing(found)}. A row can have only one."
                )
            if line.strip():
                texts.append(_LABEL.sub("", line))
                labels.append(found[0] if found else None)
                lines.append(number)
        cells = {self._text: Texts.of_list(texts), self._label: Texts.of_list(labels)}
        return Batch(np.zeros((len(lines), 0)), (), cells, np.array(lines, np.int64), self.name)
