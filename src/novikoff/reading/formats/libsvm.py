"""LIBSVM text: a label, then index:value pairs."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from novikoff.base.arrays import Flags, Integers
from novikoff.base.errors import InputError, Option
from novikoff.compiler.running import Loop
from novikoff.linear.matrices import MAX_ROWS
from novikoff.loops import pairs
from novikoff.model.cells.batch import Batch, Texts
from novikoff.reading.reader import File, Job, Reader
from novikoff.reading.splitting import count_of

MAX_INDEX = 2**26
_READ_PAIRS = Loop(pairs.read_pairs)
_QUERY = re.compile(r"qid:\d+")
_ODD_PAIR = re.compile(rb"([-+.\deE]+):([-+.\deE]+)[ \t\n#]")
_PAIR = re.compile(r"(qid|-?\d+):[^:,;]+")


def open_if_its_own(file: File) -> Reader | None:
    lines = (line.partition("#")[0].split(None, 2) for line in file.sample[1].split("\n"))
    rows = [words for words in lines if len(words) > 1]
    with_pairs = sum(_PAIR.fullmatch(words[1]) is not None and ":" in words[-1] for words in rows)
    is_a_clock = all(re.fullmatch(r"[0-2]\d:[0-5]\d", words[1]) and words[0].count("-") == 2 for words in rows)
    if 2 * with_pairs <= len(rows) or is_a_clock or file.options.separator is not None:
        return None
    return LibsvmReader(file)


class LibsvmReader(Reader):
    has_columns = False
    description = "LIBSVM"

    def __init__(self, file: File) -> None:
        super().__init__(file)
        options = file.options
        chooses_columns = any((options.ignore, options.text, options.words, options.numbers, options.keep))
        if chooses_columns or options.weights or options.label not in (None, 1, "1"):
            raise InputError(f"{self.name} is a LIBSVM file, which has no columns to choose: its label comes first.")
        if options.copy:
            raise InputError("A LIBSVM file has no columns for ", Option("copy"), ".")
        self._file = file
        self.names = ["label"]

    def jobs(self, wanted: list[str], as_text: set[str]) -> Iterator[Job]:
        line = self.options.skip_lines + 1
        for block in self._file.blocks(line - 1):
            data = (_QUERY.sub("", block) if "q" in block else block).encode()
            count = count_of("\n", data)
            yield partial(self._parse, data, line, count)
            line += count

    def _parse(self, data: bytes, first_line: int, count: int) -> Batch:
        block = _Block(data, count)
        lines = first_line + block.lines
        labels = Texts.of_list(block.labels)
        for place, label in enumerate(labels.values):
            if re.fullmatch(r"\d+(,\d+)+,?", label):
                line = lines[labels.first_row_of(place)]
                raise InputError(
                    f"{self.name}, line {line} has the labels {label}. A multi-label file is not supported."
                )

        is_bad = block.has_a_bad_pair | block.is_a_stray_word(labels)
        if is_bad.any():
            problem = "is not a label and index:value pairs of finite numbers"
            self.reject(lines[is_bad].tolist(), block.record(int(is_bad.argmax())), problem)
            block.indices[np.repeat(is_bad, block.sizes)] = 0
        if len(block.indices) and block.indices.max() > MAX_INDEX:
            line = lines[block.rows_of(block.indices.argmax())]
            raise InputError(
                f"{self.name}, line {line}: the index {block.index_as_typed():,.0f} is past the limit of {MAX_INDEX:,}."
            )

        from scipy.sparse import csr_array  # only now, so that other threads parse while it loads

        parts = block.values, block.indices, block.offsets.astype(np.int32)
        matrix = csr_array(parts, (len(lines), MAX_INDEX + 1))
        matrix.sum_duplicates()
        repeats = ~is_bad & (np.diff(matrix.indptr) < block.sizes)
        if repeats.any():
            self.reject(lines[repeats].tolist(), block.record(int(repeats.argmax())), "gives an index twice")
        batch = Batch(np.zeros((len(lines), 0)), (), {"label": labels}, lines, self.name, matrix)
        return batch.filter(~(is_bad | repeats))


class _Block:
    """A block of whole LIBSVM lines. Each line that has words is a row."""

    def __init__(self, data: bytes, lines: int) -> None:
        self._data = data
        most = len(data) // 2 + 1  # words; room that is never written takes no memory
        out = pairs.Pairs(
            np.empty((lines + 1, 4), np.int64), np.empty(most, np.int32), np.empty(most), np.empty(most, np.int64)
        )
        count = _READ_PAIRS(len(data), np.frombuffer(data, np.uint8), out)
        rows = out.rows[:count]
        self._starts = rows[:, pairs.START]
        self.lines = rows[:, pairs.LINE]
        spans = zip(self._starts.tolist(), rows[:, pairs.LABEL_END].tolist(), strict=True)
        self.labels = [data[start:end].decode() for start, end in spans]
        self.offsets = out.rows[: count + 1, pairs.FIRST_PAIR]
        self.sizes = np.diff(self.offsets)
        self.indices = out.indices[: self.offsets[-1]]
        self.values = out.values[: self.offsets[-1]]
        self.has_a_bad_pair = np.zeros(count, bool)
        self._largest_odd_index = 0.0
        odd = np.flatnonzero(np.isnan(self.values))
        for place, start in zip(odd.tolist(), out.odd_words[: len(odd)].tolist(), strict=True):
            self._read_odd_word(place, start)

    def _read_odd_word(self, place: int, start: int) -> None:
        """Read a pair that the loop left to Python, because it is hard to round or malformed."""
        found = _ODD_PAIR.match(self._data, start)
        with suppress(ValueError):
            if found and math.isfinite(value := float(found[2])):
                index = float(found[1])
                if index >= 0 and index.is_integer():
                    self._largest_odd_index = max(self._largest_odd_index, index)
                    self.indices[place] = min(index, MAX_ROWS)
                    self.values[place] = value
                    return
        self.has_a_bad_pair[self.rows_of(np.intp(place))] = True

    def index_as_typed(self) -> float:
        """The block's largest feature index, as it was typed."""
        return max(self._largest_odd_index, float(self.indices.max()))

    def record(self, row: int) -> str:
        start = self._starts[row]
        return self._data[start : self._data.index(b"\n", start)].decode()

    def rows_of(self, pairs: Integers | np.integer) -> Integers:
        return np.asarray(self.offsets.searchsorted(pairs, "right") - 1)

    def is_a_stray_word(self, labels: Texts) -> Flags:
        """For each row, whether it is a lone word that cannot be a label. A lone label is a row of zeros."""
        is_alone = self.sizes == 0
        if not is_alone.any():
            return is_alone
        could_be_a_label = labels.by_row(np.isfinite(labels.numbers), False) | np.isin(
            labels.codes, labels.codes[~is_alone]
        )
        return is_alone & ~could_be_a_label
