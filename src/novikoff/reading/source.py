"""Opening a data file, compressed or not, and its text a block at a time."""

import io
import lzma
import os
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from os import PathLike
from pathlib import Path
from typing import IO

from novikoff.base.errors import ANY, InputError, Option

MAX_LINE = 2**26
COMPRESSED = re.compile(rb"\x1f\x8b|BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd")
WORKBOOK = "xl/workbook.xml"
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_ENCODINGS_BEFORE_UNICODE = ("gb18030", "cp1252", "big5hkscs", "cp932", "cp1251")


def refuse_format(name: str, kind: str) -> InputError:
    formats = "CSV, JSON Lines, LIBSVM, ARFF, xlsx or Parquet"
    return InputError(f"{name} is {kind}, which novikoff does not read. Save it as {formats}.")


class Source:
    """A file that can be read any number of times, or a folder. A pipe is first copied to a temporary file."""

    is_live = False

    def __init__(self, path: str | PathLike[str], piped: Iterable[bytes] | None = None) -> None:
        """`piped` has the content of a pipe that is open already."""
        self.name = "standard input" if str(path) == "-" else str(path)
        self.path = Path(path)
        self.is_folder = str(path) != "-" and self.path.is_dir()
        if str(path) == "-" or not (self.is_folder or self.path.is_file()):
            self._copy_pipe(piped or _chunks_of(path))
        self._stamp = self._size_and_time()
        self.size = self._stamp[0]
        self._member = None if self.is_folder else self._member_of_zip()

    def _copy_pipe(self, chunks: Iterable[bytes]) -> None:
        self._copy = tempfile.TemporaryDirectory()
        self.path = Path(self._copy.name, "input")
        with self.path.open("wb") as copy:
            copy.writelines(chunks)

    def _size_and_time(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    def check_unchanged(self) -> None:
        if self._size_and_time() != self._stamp:
            raise InputError(f"The file {self.name} changed while it was in use.")

    def _member_of_zip(self) -> str | None:
        with self.path.open("rb") as file:
            if file.read(4) != b"PK\x03\x04":
                return None
        with self._intact(), zipfile.ZipFile(self.path) as archive:
            names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]
        if WORKBOOK in names:
            return None
        if len(names) != 1:
            raise InputError(f"{self.name} is a zip archive of {len(names)} files, not of one. Unpack it first.")
        return names[0]

    @contextmanager
    def _intact(self) -> Iterator[None]:
        try:
            yield
        except errors_of_damage() as error:
            if getattr(error, "errno", None):  # the system's, and no fault of the content
                raise
            raise InputError(f"{self.name} is a damaged compressed file: {str(error).rstrip('.')}.") from None

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        self.check_unchanged()
        with self._intact(), ExitStack() as stack:
            if self._member is not None:
                yield stack.enter_context(stack.enter_context(zipfile.ZipFile(self.path)).open(self._member))
                return
            # Opened by number, so that its content tells its compression and its name does not.
            nameless = stack.enter_context(open(os.open(self.path, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb"))
            if not COMPRESSED.match(nameless.peek(8)):  # which spares a small job the import
                yield nameless
                return
            from xopen import xopen

            yield stack.enter_context(xopen(nameless, "rb", threads=0))

    @property
    def start(self) -> bytes:
        if self.is_folder:
            return b""
        with self.open() as file:
            return file.read(16)

    def detect_encoding(self) -> str:
        with self.open() as file:
            return detect_encoding(file.read(2**24), self.name)

    def blocks(self, encoding: str, size: int, skip_lines: int = 0) -> Iterator[str]:
        """Yield blocks of whole lines, each line ending in a line feed."""
        with (
            encoding_errors(self.name, encoding, self._first_bad_line),
            self.open() as file,
            io.TextIOWrapper(file, encoding) as lines,
        ):
            for _ in range(skip_lines):
                if not self._line(lines):
                    return
            while block := lines.read(size) + self._line(lines):
                yield tidy_block(block, self.name)

    def _first_bad_line(self, encoding: str) -> int | None:
        with self.open() as file, io.TextIOWrapper(file, encoding, "replace") as lines:
            return next((number for number, line in enumerate(lines, 1) if "\ufffd" in line), None)

    def _line(self, lines: IO[str]) -> str:
        line = lines.readline(MAX_LINE)
        if len(line) == MAX_LINE:
            raise InputError(f"{self.name} has a line past the limit of {MAX_LINE:,} characters.")
        return line


def _chunks_of(path: str | PathLike[str]) -> Iterator[bytes]:
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else open(path, "rb") as pipe:
        while chunk := pipe.read(2**20):
            yield chunk


def detect_encoding(data: bytes, name: str) -> str:
    if data.isascii() and b"\0" not in data:
        return "utf-8"
    import chardet

    found = chardet.detect(_telling_part(data), include_encodings=_ENCODINGS + _ENCODINGS_BEFORE_UNICODE)
    if found["encoding"] is None and b"\0" in data:
        raise refuse_format(name, "binary data")
    return "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"]).lower()


@contextmanager
def encoding_errors(name: str, encoding: str, bad_line: Callable[[str], int | None] = lambda _: None) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        line = bad_line(encoding) if isinstance(error, UnicodeDecodeError) else None
        problem = (
            f"{name} is not all {encoding} text. Name"
            if line is None
            else f"{name}, line {line} is not {encoding} text. Fix it, or name"
        )
        raise InputError(f"{problem} its encoding with ", Option("encoding", ANY)) from None
    except LookupError:
        raise InputError(f"There is no text encoding called {encoding!r}.") from None


def tidy_block(block: str, name: str) -> str:
    if "\0" in block:
        raise refuse_format(name, "binary data")
    block = block.removeprefix("\ufeff").replace("\n\ufeff", "\n")  # as files that were joined have it
    return block if block.endswith("\n") else block.removesuffix("\x1a") + "\n"


def errors_of_damage() -> tuple[type[Exception], ...]:
    """The exceptions that a damaged compressed file raises, including those of xopen's faster decompressors."""
    names = {
        "isal.igzip_lib": "IsalError",
        "zlib_ng.zlib_ng": "error",
        "backports.zstd": "ZstdError",
        "compression.zstd": "ZstdError",
    }
    faster = [getattr(sys.modules[module], name) for module, name in names.items() if module in sys.modules]
    return EOFError, OSError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error, *faster


def _telling_part(data: bytes) -> bytes:
    """The distinct non-ASCII words, for the encoding detector, which would miss a few among thousands of digits."""
    if b"\0" in data[:1000] or data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):
        return data[: 2**16]
    start = max(0, len(data) - len(data.lstrip(bytes(range(128)))) - 100)
    words = re.findall(rb"[0-9@-\xff]+", data[start : start + 2**17])
    is_cut = len(data) > start + 2**17
    telling = dict.fromkeys(word for word in words[: -1 if is_cut else None] if not word.isascii())
    sound = [word for word in telling if "\ufffd" not in word.decode(errors="replace")]
    return b" ".join(
        sound if 3 * len(sound) >= 2 * len(telling) else telling
    )  # a damaged word must not outvote the rest
