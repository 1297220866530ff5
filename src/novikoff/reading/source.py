"""Opening a data file: what kind it is, and its text a block at a time."""

import gzip
import io
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import IO, Any

from novikoff.encoding.gaps import missing_marks
from novikoff.errors import InputError

MAX_LINE = 2**26
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
_SIGNATURES = {
    b"PAR1": "parquet",
    b"PK\x03\x04": "zip",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"GIF8": "a GIF image",
    b"%PDF-": "a PDF document",
    b"\xd0\xcf\x11\xe0": "an old Office file (xls or doc)",
    b"\x93NUMPY": "a NumPy array",
    b"\x89HDF": "an HDF5 file",
    b"MATLAB 5": "a MATLAB file",
    b"SQLite format": "an SQLite database",
    b"ARROW1": "an Arrow file",
    b"\x00\x00\x08": "an IDX array",
    b"\x80\x04\x95": "a Python pickle",
    b"\x80\x05\x95": "a Python pickle",
    b"BZh91AY": "a bzip2 archive",
    b"\xfd7zXZ": "an xz archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
}


@dataclass(frozen=True)
class Options:
    """What the user says about a file. Whatever is left unsaid is worked out from it."""

    label: str | int | None = None
    ignore: tuple[str | int, ...] = ()
    keep: tuple[str | int, ...] = ()
    text: tuple[str | int, ...] = ()
    copy: tuple[str | int, ...] = ()
    weights: str | int | None = None
    missing: tuple[str, ...] = ()
    exact_text: bool = False
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip_lines: int = 0
    skip_bad_lines: bool = False
    encoding: str | None = None
    sheet: str | None = None
    first_index: int | None = None
    batch_bytes: int = 2**23
    share: tuple[int, int] = (0, 1)  # (k, n) reads only every n-th batch, from the k-th
    known_names: frozenset[str] = frozenset()  # a model's columns and categories, which tell a header from a row
    known_values: frozenset[str] = frozenset()

    @property
    def marks(self) -> tuple[str, ...]:
        """The ways to write a missing value."""
        return missing_marks(self.missing, self.exact_text)


def refuse_format(name: str, kind: str) -> InputError:
    return InputError(f"{name} is {kind}, which novikoff does not read. Save it as CSV, LIBSVM, xlsx or Parquet.")


class Source:
    """A file that can be read any number of times. A pipe is first copied to a temporary file."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.name = "standard input" if str(path) == "-" else str(path)
        self._path, self._copy = Path(path), None
        if str(path) == "-" or not self._path.is_file():
            with ExitStack() as stack:
                pipe = sys.stdin.buffer if str(path) == "-" else stack.enter_context(open(path, "rb"))
                self._copy = tempfile.TemporaryDirectory()
                self._path = Path(self._copy.name, "input")
                shutil.copyfileobj(pipe, stack.enter_context(self._path.open("wb")))
        self._stamp = self._size_and_time()
        self.size = self._stamp[0]
        with self._path.open("rb") as file:
            self.zipped = file.read(2) == b"\x1f\x8b"
        with self.open() as file:
            start = file.read(16)
        self.kind = next((kind for magic, kind in _SIGNATURES.items() if start.startswith(magic)), "text")

    def _size_and_time(self) -> tuple[int, int]:
        status = self._path.stat()
        return status.st_size, status.st_mtime_ns

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self._size_and_time() != self._stamp:
            raise InputError(f"The file {self.name} changed while it was in use.")
        opener: Any = gzip.open if self.zipped else open
        try:
            with opener(self._path, "rb") as file:
                yield file
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{self.name} is a damaged gzip file: {error}.") from None

    def detect_encoding(self) -> str:
        import chardet

        with self.open() as file:
            data = file.read(2**24)
        # Only the stretch around the first byte past ASCII tells encodings apart.
        start = 0 if data.isascii() else max(0, len(data) - len(data.lstrip(bytes(range(128)))) - 1000) & ~1
        found = chardet.detect(data[start : start + 2**16], include_encodings=_ENCODINGS)["encoding"]
        if found is None and b"\0" in data:
            raise refuse_format(self.name, "binary data")
        return "utf-8" if found in (None, "ascii") else found.lower()

    def blocks(self, encoding: str, size: int, skip_lines: int = 0) -> Iterator[str]:
        """Whole lines, each ending in a line feed, and never cut inside a quoted field."""
        try:
            with self.open() as file, io.TextIOWrapper(file, encoding) as lines:
                for _ in range(skip_lines):
                    if not self._line(lines):
                        return
                while block := lines.read(size) + self._line(lines):
                    quotes = block.count('"') if '"' in block else 0
                    rest: list[str] = []
                    while quotes % 2 and len(rest) < 1000:
                        rest.append(self._line(lines))
                        quotes += rest[-1].count('"')
                    block += "".join(rest)
                    if "\0" in block:
                        raise refuse_format(self.name, "binary data")
                    yield block if block.endswith("\n") else block.removesuffix("\x1a") + "\n"
        except UnicodeError:
            raise InputError(f"{self.name} is not all {encoding} text. Name its encoding with --encoding.") from None
        except LookupError:
            raise InputError(f"There is no text encoding called {encoding!r}.") from None

    def _line(self, lines: IO[str]) -> str:
        line = lines.readline(MAX_LINE)
        if len(line) == MAX_LINE:
            raise InputError(f"{self.name} has a line past the limit of {MAX_LINE:,} characters.")
        return line
