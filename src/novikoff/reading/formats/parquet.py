"""Parquet: one file, or a folder of parts as Spark, Dask and pandas write them."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from novikoff.base.errors import InputError
from novikoff.model.cells.batch import Batch, distinct_names
from novikoff.model.cells.numerals import is_a_code
from novikoff.model.cells.values import batch_of, of_polars
from novikoff.reading.reader import File, Job, Reader

_FIRST_ROWS = 500
_SIGNATURE = b"PAR1"


def open_if_its_own(file: File) -> Reader | None:
    source = file.source
    if source.is_folder:
        return ParquetReader(file, _parts_of(source.path))
    if not source.start.startswith(_SIGNATURE):
        return None
    if _is_parquet(source.path):
        return ParquetReader(file, [source.path])
    with source.open() as compressed:
        return ParquetReader(file, [compressed.read()])


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == _SIGNATURE


def _parts_of(folder: Path) -> list[Path]:
    def in_counting_order(path: Path) -> list[str | int]:
        return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))]

    found = (path for path in folder.rglob("*") if path.is_file())
    visible = [path for path in found if not any(part[0] in "._" for part in path.relative_to(folder).parts)]
    parts = sorted(filter(_is_parquet, visible), key=in_counting_order)
    if not parts:
        raise InputError(f"{folder} is a folder with no Parquet files. Name the data files themselves.")
    return parts


class ParquetReader(Reader):
    has_header = True

    def __init__(self, file: File, parts: list[Path] | list[bytes]) -> None:
        super().__init__(file)
        self._file = file
        self.description = f"a folder of {len(parts):,} Parquet files" if file.source.is_folder else "Parquet"
        self.size = sum(len(part) if isinstance(part, bytes) else part.stat().st_size for part in parts)
        # polars knows only named time zones, and would otherwise give up on the whole file for a +05:30.
        os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
        with self._intact():
            keys = self._partition_keys(parts[0])
            self._scan = pl.scan_parquet(parts, glob=False, hive_partitioning=bool(keys))
            stored = self._scan.collect_schema()
            own = list(pl.read_parquet_schema(parts[0]))
            if codes := {key for key in _keys_with_codes(parts) if key in stored and key not in own}:
                in_folders = {key: pl.String if key in codes else stored[key] for key in stored if key not in own}
                self._scan = pl.scan_parquet(parts, glob=False, hive_partitioning=True, hive_schema=in_folders)
            index, order = _pandas_layout(parts[0])
        names = [*(key for key in keys if key in stored and key not in own), *own]
        if set(names) <= set(order):
            names.sort(key=order.index)
        names = [name for name in names if not name.startswith("__index_level_")]
        names.sort(key=lambda name: name not in index)  # first, so that the last column is still the label
        self.names = distinct_names(names)
        self.index = [name for name, original in zip(self.names, names, strict=True) if original in index]
        self.categories = [
            new for new, name in zip(self.names, names, strict=True) if stored[name] in (pl.Categorical, pl.Enum)
        ]
        place_of = {name: place for place, name in enumerate(stored)}
        self._place_of = {name: place_of[original] for name, original in zip(self.names, names, strict=True)}

    def _partition_keys(self, part: Path | bytes) -> list[str]:
        """The column names in Hive partition folders such as year=2024, within the folder that was named."""
        source = self._file.source
        folders = part.parent.relative_to(source.path).parts if source.is_folder and isinstance(part, Path) else ()
        return [folder.partition("=")[0] for folder in folders if "=" in folder]

    @contextmanager
    def _intact(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            reason = str(error).partition("\n")[0]
            problem = (
                "holds Parquet files that do not make one table"
                if self._file.source.is_folder
                else "is a damaged Parquet file"
            )
            raise InputError(f"{self.name} {problem}: {reason}") from None

    def jobs(self, wanted: list[str], as_text: set[str]) -> Iterator[Job]:
        self._file.source.check_unchanged()
        size = max(1, self.options.batch_bytes // (8 * len(wanted)))
        scan = self._select(wanted)
        done = 0
        with self._intact():
            # Slices of several batches, as each slice decodes its row groups from their start.
            while (part := scan.slice(done, 8 * size).collect()).height:
                for frame in part.iter_slices(size):
                    yield partial(self._batch, frame, wanted, as_text, done)
                    done += frame.height

    def first_rows(self, names: list[str]) -> Batch | None:
        with self._intact():
            if self._select(names[-1:]).collect_schema().dtypes() != [pl.String]:
                return None
            return self._batch(self._select(names).head(_FIRST_ROWS).collect(), names, set(), 0)

    def _select(self, names: list[str]) -> pl.LazyFrame:
        """Select these columns by position, as polars would take a name such as ^c$ for a pattern."""
        return self._scan.select(pl.nth(self._place_of[name]).alias(str(place)) for place, name in enumerate(names))

    def _batch(self, frame: pl.DataFrame, names: list[str], as_text: set[str], done: int) -> Batch:
        with self._intact():
            pairs = zip(names, frame.get_columns(), strict=True)
            columns = {
                name: of_polars(column.alias(name), name in as_text, self.options.usual_decimal)
                for name, column in pairs
            }
        return batch_of(columns, done + 1 + np.arange(frame.height), self.name, "row")


def _keys_with_codes(parts: list[Path] | list[bytes]) -> set[str]:
    """The partition keys that have a code for a value. polars would read the folder store=01 as the number 1."""
    folders = {folder.partition("=") for part in parts if isinstance(part, Path) for folder in part.parent.parts}
    return {key for key, _, value in folders if is_a_code(value)}


def _pandas_layout(part: Path | bytes) -> tuple[list[str], list[str]]:
    """The columns of the frame's index, and all its columns in order."""
    try:
        facts = json.loads(pl.read_parquet_metadata(part)["pandas"])
        index = [name for name in facts["index_columns"] if isinstance(name, str)]
        return index, [column["field_name"] for column in facts["columns"]]
    except (LookupError, TypeError, ValueError):
        return [], []
