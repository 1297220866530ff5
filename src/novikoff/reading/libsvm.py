"""Reading LIBSVM text: a label, then index:value pairs."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from novikoff.encoding.cells import Batch, trimmed
from novikoff.errors import InputError
from novikoff.reading.base import Reader, line_count
from novikoff.reading.source import Options, Source

MAX_INDEX = 2**26
_IS_GAP = np.isin(np.arange(256), list(b" \t\n"))


class LibsvmReader(Reader):
    is_libsvm = True

    def __init__(self, source: Source, encoding: str, options: Options) -> None:
        super().__init__(source.name, options)
        if options.ignore or options.text or options.keep or options.weights or options.label not in (None, 1, "1"):
            raise InputError(f"{source.name} is a LIBSVM file, which has no columns to choose: its label comes first.")
        self._source, self._encoding = source, encoding
        self.names, self.description = ["label"], "LIBSVM"

    def jobs(self, wanted: list[str], as_text: set[str]) -> Iterator[Callable[[], Batch]]:
        line = self.options.skip_lines + 1
        for block in self._source.blocks(self._encoding, self.options.batch_bytes, line - 1):
            if "#" in block or "q" in block:
                block = pl.Series([block]).str.replace_all(r"#.*|qid:\d+", "")[0]
            data = block.removeprefix("\ufeff").encode()
            yield partial(self._parse, data, line)
            line += line_count(data)

    def _parse(self, data: bytes, first_line: int) -> Batch:
        codes = np.frombuffer(data, np.uint8)
        ends = np.flatnonzero(codes <= ord(" "))
        ends = ends[_IS_GAP[codes[ends]]]
        starts, line_ends = np.append(0, ends[:-1] + 1), ends[codes[ends] == ord("\n")]

        # One word a line is a two-column CSV file, which polars parses on all cores.
        listed = data.replace(b"\t", b"\n").replace(b" ", b"\n")
        if (empty := ends == starts).any():
            listed = np.delete(np.frombuffer(listed, np.uint8), ends[empty]).tobytes()
            starts, ends = starts[~empty], ends[~empty]
        words = pl.read_csv(
            b"0:0\n" + listed,
            has_header=False,
            separator=":",
            quote_char=None,
            schema={"index": pl.Float64, "value": pl.Float64},
            ignore_errors=True,
            truncate_ragged_lines=True,
        )[1:]

        # Each line that has words is a row, and its first word is its label, unless that is a pair.
        bounds = np.append(0, ends.searchsorted(line_ends, "right"))
        lines = np.flatnonzero(np.diff(bounds))
        firsts = bounds[lines]
        heads = [data[start:end] for start, end in zip(starts[firsts].tolist(), ends[firsts].tolist(), strict=True)]
        labels = pl.Series("label", heads, pl.Binary).cast(pl.String)
        labelled = ~labels.str.contains(":", literal=True).to_numpy()
        chosen = np.delete(np.arange(len(ends)), firsts[labelled])
        sizes = np.diff(bounds)[lines] - labelled
        offsets = np.append(0, sizes.cumsum())
        indices, values = (column.to_numpy()[chosen] for column in words)

        def record(row: int) -> str:
            return data[starts[firsts[row]] : line_ends[lines[row]]].decode()

        sound = np.isfinite(values) & (indices >= 0) & (indices == np.floor(indices))
        if np.count_nonzero(codes == ord(":")) != len(chosen) or not sound.all():
            sound &= np.add.reduceat(codes == ord(":"), starts)[chosen] == 1
        rows_of_pairs = offsets.searchsorted(np.flatnonzero(~sound), "right") - 1
        bad = np.bincount(rows_of_pairs, minlength=len(lines)) > 0
        if (bare := sizes == 0).any():  # a lone word is a row of zeros only if it can be a label
            known = labels.cast(pl.Float64, strict=False).is_not_null() | labels.is_in(labels.filter(~bare).implode())
            bad |= bare & ~known.to_numpy()
        if bad.any():
            problem = "is not a label and index:value pairs of finite numbers"
            self.reject((first_line + lines[bad]).tolist(), record(int(bad.argmax())), problem)
            indices[np.repeat(bad, sizes)] = 0
        if len(indices) and indices.max() > MAX_INDEX:
            line = first_line + lines[offsets.searchsorted(indices.argmax(), "right") - 1]
            raise InputError(
                f"{self.name}, line {line}: the index {indices.max():,.0f} is past the limit of {MAX_INDEX:,}."
            )

        matrix = csr_array((values, indices.astype(np.int32), offsets.astype(np.int32)), (len(lines), MAX_INDEX + 1))
        matrix.sum_duplicates()
        if (twice := ~bad & (np.diff(matrix.indptr) < sizes)).any():
            self.reject((first_line + lines[twice]).tolist(), record(int(twice.argmax())), "gives an index twice")
        labels = trimmed(labels.set(pl.Series(~labelled), None), self.options.marks)
        return Batch(labels.to_frame(), first_line + lines, self.name, matrix=matrix).filter(~(bad | twice))
