"""Reading LIBSVM text: a label, then index:value pairs."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from novikoff.errors import InputError
from novikoff.io.base import Reader
from novikoff.io.cells import Batch, trimmed
from novikoff.io.source import Options, Source

MAX_INDEX = 2**26


class LibsvmReader(Reader):
    is_libsvm = True

    def __init__(self, source: Source, encoding: str, options: Options) -> None:
        super().__init__(source.name, options)
        if options.ignore or options.text or options.keep or options.weights or options.label not in (None, 1, "1"):
            raise InputError(f"{source.name} is a LIBSVM file, which has no columns to choose: its label comes first.")
        self._source, self._encoding = source, encoding
        self.names, self.description = ["label"], "LIBSVM"

    def batches(self, wanted: list[str], as_text: set[str]) -> Iterator[Batch]:
        first = self.options.skip_lines + 1
        for number, block in enumerate(self._source.blocks(self._encoding, self.options.batch_bytes, first - 1)):
            records = pl.Series([block.removeprefix("\ufeff")]).str.split("\n")[0][:-1]
            if "#" in block or "qid:" in block:
                records = records.str.replace_all(r"#.*|qid:\d+", "")
            if "\t" in block or "  " in block or "qid:" in block:
                records = records.str.replace_all(r"\s+", " ")
            table = pl.DataFrame({"record": records.str.strip_chars()}).with_row_index("line", 0)
            if (table := table.filter(pl.col("record") != "")).height and self.takes(number):
                yield self._parse(table["record"], table["line"].to_numpy().astype(np.int64) + first)
            first += len(records)

    def _parse(self, records: pl.Series, lines: np.ndarray) -> Batch:
        from scipy.sparse import csr_array

        parts = records.str.splitn(" ", 2).struct.unnest()
        labels, rest = parts["field_0"].alias("label"), parts["field_1"]
        if (unlabelled := labels.str.contains(":", literal=True)).any():
            labels, rest = labels.set(unlabelled, None), records.zip_with(unlabelled, rest)
        sizes = (rest.str.count_matches(" ", literal=True) + 1).fill_null(0).to_numpy()
        starts = np.append(0, np.cumsum(sizes, dtype=np.int64))
        # One pair a line is a two-column CSV file, which polars parses on all cores.
        pairs = pl.read_csv(
            b"0:0\n" + rest.drop_nulls().str.join("\n")[0].encode().replace(b" ", b"\n"),
            has_header=False,
            separator=":",
            quote_char=None,
            schema={"index": pl.Float64, "value": pl.Float64},
            ignore_errors=True,
            truncate_ragged_lines=True,
        )[1:]
        indices, values = pairs["index"].to_numpy(), pairs["value"].to_numpy()

        def row_of(positions: np.ndarray | np.integer) -> np.ndarray:
            return np.searchsorted(starts, positions, "right") - 1

        bad = rest.str.count_matches(":", literal=True).fill_null(0).to_numpy() != sizes
        bad[row_of(np.flatnonzero(~(np.isfinite(values) & (indices >= 0) & (indices == np.floor(indices)))))] = True
        bad |= ((sizes == 0) & labels.cast(pl.Float64, strict=False).is_null().to_numpy()) & (
            ~labels.is_in(labels.filter(sizes > 0).implode()).fill_null(False).to_numpy()
        )
        if bad.any():
            self.reject(
                lines[bad].tolist(),
                records[int(bad.argmax())],
                "is not a label and index:value pairs of finite numbers",
            )
            return self._parse(records.filter(~bad), lines[~bad])
        if len(indices) and indices.max() > MAX_INDEX:
            line = lines[row_of(indices.argmax())]
            raise InputError(
                f"{self.name}, line {line}: the index {indices.max():,.0f} is past the limit of {MAX_INDEX:,}."
            )

        matrix = csr_array(
            (values.copy(), indices.astype(np.int32), starts.astype(np.int32)), shape=(len(lines), MAX_INDEX + 1)
        )
        if not matrix.has_canonical_format:
            matrix.sum_duplicates()
            if matrix.nnz < len(values):
                twice = np.diff(matrix.indptr) < sizes
                self.reject(lines[twice].tolist(), records[int(twice.argmax())], "gives an index twice")
                return self._parse(records.filter(~twice), lines[~twice])
        return Batch(trimmed(labels, self.options.missing).to_frame(), lines, self.name, matrix=matrix)
