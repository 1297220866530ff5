"""LIBSVM text: a label, then index:value pairs."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from novikoff.arrays import Flags, Floats, Integers
from novikoff.encoding.cells import Batch, Texts
from novikoff.errors import InputError
from novikoff.reading.reader import File, Job, Reader, count_of

MAX_INDEX = 2**26
_IS_GAP = np.isin(np.arange(256), list(b" \t\n"))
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
    is_libsvm = True
    description = "LIBSVM"

    def __init__(self, file: File) -> None:
        super().__init__(file)
        options = file.options
        chooses_columns = options.ignore or options.text or options.words or options.keep or options.weights
        if chooses_columns or options.label not in (None, 1, "1"):
            raise InputError(f"{self.name} is a LIBSVM file, which has no columns to choose: its label comes first.")
        self._file = file
        self.names = ["label"]

    def jobs(self, wanted: list[str], as_text: set[str]) -> Iterator[Job]:
        line = self.options.skip_lines + 1
        for block in self._file.blocks(line - 1):
            if "#" in block or "q" in block:
                block = pl.Series([block]).str.replace_all(r"#.*|qid:\d+", "")[0]
            data = block.encode()
            if not data.isspace():
                yield partial(self._parse, data, line)
            line += count_of("\n", data)

    def _parse(self, data: bytes, first_line: int) -> Batch:
        from scipy.sparse import csr_array

        block = _Block(data)
        lines = first_line + block.lines
        labels = Texts.of_list(block.labels)
        for place, label in enumerate(labels.values):
            if re.fullmatch(r"\d+(,\d+)+,?", label):
                line = lines[labels.first_row_of(place)]
                raise InputError(
                    f"{self.name}, line {line} has the labels {label}. A multi-label file is not supported."
                )

        is_bad = block.has_a_bad_pair() | block.is_a_stray_word(labels)
        if is_bad.any():
            problem = "is not a label and index:value pairs of finite numbers"
            self.reject(lines[is_bad].tolist(), block.record(int(is_bad.argmax())), problem)
            block.indices[np.repeat(is_bad, block.sizes)] = 0
        if len(block.indices) and block.indices.max() > MAX_INDEX:
            line = lines[block.rows_of(block.indices.argmax())]
            raise InputError(
                f"{self.name}, line {line}: the index {block.indices.max():,.0f} is past the limit of {MAX_INDEX:,}."
            )

        parts = block.values, block.indices.astype(np.int32), block.offsets.astype(np.int32)
        matrix = csr_array(parts, (len(lines), MAX_INDEX + 1))
        matrix.sum_duplicates()
        repeats = ~is_bad & (np.diff(matrix.indptr) < block.sizes)
        if repeats.any():
            self.reject(lines[repeats].tolist(), block.record(int(repeats.argmax())), "gives an index twice")
        batch = Batch(np.zeros((len(lines), 0)), (), {"label": labels}, lines, self.name, matrix)
        return batch.filter(~(is_bad | repeats))


class _Block:
    """Each line that has words is a row, and its first word is its label, unless that is a pair."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._codes = np.frombuffer(data, np.uint8)
        ends = np.flatnonzero(self._codes <= ord(" "))
        ends = ends[_IS_GAP[self._codes[ends]]]
        starts = np.append(0, ends[:-1] + 1)
        self._line_ends = ends[self._codes[ends] == ord("\n")]
        is_empty = ends == starts
        indices, values = _parsed_words(data, ends[is_empty])
        self._starts = starts[~is_empty]
        ends = ends[~is_empty]

        bounds = np.append(0, ends.searchsorted(self._line_ends, "right"))
        self.lines = np.flatnonzero(np.diff(bounds))
        self._firsts = bounds[self.lines]
        spans = zip(self._starts[self._firsts].tolist(), ends[self._firsts].tolist(), strict=True)
        heads = [data[start:end].decode() for start, end in spans]
        self.labels = [None if ":" in head else head for head in heads]
        is_labelled = np.array([label is not None for label in self.labels], bool)
        self._is_pair = np.ones(len(ends), bool)
        self._is_pair[self._firsts[is_labelled]] = False
        self.indices = indices[self._is_pair]
        self.values = values[self._is_pair]
        self.sizes = np.diff(bounds)[self.lines] - is_labelled
        self.offsets = np.append(0, self.sizes.cumsum())

    def record(self, row: int) -> str:
        return self._data[self._starts[self._firsts[row]] : self._line_ends[self.lines[row]]].decode()

    def rows_of(self, pairs: Integers | np.integer) -> Integers:
        return np.asarray(self.offsets.searchsorted(pairs, "right") - 1)

    def has_a_bad_pair(self) -> Flags:
        is_sound = np.isfinite(self.values) & (self.indices >= 0) & (self.indices == np.floor(self.indices))
        is_colon = self._codes == ord(":")
        if np.count_nonzero(is_colon) != len(self.values) or not is_sound.all():
            is_sound &= np.add.reduceat(is_colon, self._starts)[self._is_pair] == 1
        return np.bincount(self.rows_of(np.flatnonzero(~is_sound)), minlength=len(self.lines)) > 0

    def is_a_stray_word(self, labels: Texts) -> Flags:
        """A lone word is a row of zeros only if it can be a label."""
        is_alone = self.sizes == 0
        if not is_alone.any():
            return is_alone
        could_be_a_label = labels.by_row(np.isfinite(labels.numbers), False) | np.isin(
            labels.codes, labels.codes[~is_alone]
        )
        return is_alone & ~could_be_a_label


def _parsed_words(data: bytes, empty_words: Integers) -> tuple[Floats, Floats]:
    """One word to a line is a two-column CSV file, which polars parses on all cores. NaN where it cannot."""
    listed = data.replace(b"\t", b"\n").replace(b" ", b"\n")
    if len(empty_words):
        listed = np.delete(np.frombuffer(listed, np.uint8), empty_words).tobytes()
    words = pl.read_csv(
        b"0:0\n" + listed,
        has_header=False,
        separator=":",
        quote_char=None,
        schema={"index": pl.Float64, "value": pl.Float64},
        ignore_errors=True,
        truncate_ragged_lines=True,
    )
    return words["index"].to_numpy()[1:], words["value"].to_numpy()[1:]
