"""A pipe that is read while it is still being written, so that each line can be answered as it arrives."""

import codecs
import io
import os
import queue
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

from novikoff.base.errors import InputError
from novikoff.reading.source import COMPRESSED, MAX_LINE, Source, detect_encoding, encoding_errors, tidy_block

Opened = TypeVar("Opened")
_CHUNK_BYTES = 2**18
_CHUNKS_AHEAD = 128
_HEAD_BYTES = 2**22
_PAUSE_SECONDS = 0.02  # a pipe that is silent for this long has sent all that it has for now
_IDLE_SECONDS = 0.5
_LINES_TO_SETTLE = 40  # an error in the layout of fewer may pass when more have come
_NOT_LINES = re.compile(rb"PK\x03\x04|PAR1[\x00-\x08\x0e-\x1f]|(?i:(\s*%.*\n)*\s*@relation)")


class TooFewLines(InputError):
    """Too few lines have come through a pipe to tell its layout."""


class LivePipe(Source):
    """A pipe whose head can be read many times, to settle the layout. After `go_live`, the rest follows, once."""

    is_live = True

    def __init__(self, path: str) -> None:
        self.name = "standard input" if path == "-" else path
        self.is_folder = False
        self.size = 0
        self.has_ended = False
        self._goes_on = False
        self._chunks: queue.Queue[bytes | OSError] = queue.Queue(_CHUNKS_AHEAD)
        threading.Thread(target=self._listen, args=[path], daemon=True).start()
        self.head = b""
        self.wait_for_a_line()

    def _listen(self, path: str) -> None:
        try:
            # Unbuffered, so that this thread holds no lock when the program ends.
            pipe: Any = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer) if path == "-" else io.FileIO(path)
            while chunk := pipe.read(_CHUNK_BYTES):
                self._chunks.put(chunk)
            self._chunks.put(b"")
        except OSError as error:
            self._chunks.put(error)

    def _take(self, most: int, patience: float) -> bytes:
        """Wait for bytes, and take all that have come. An idle pipe gives none, so that Ctrl-C gets its turn."""
        taken = bytearray()
        with suppress(queue.Empty):
            while not self.has_ended and len(taken) < most:
                chunk = self._chunks.get(timeout=patience if taken else _IDLE_SECONDS)
                if isinstance(chunk, OSError):
                    raise chunk
                self.has_ended = not chunk
                taken += chunk
        return bytes(taken)

    def wait_for_a_line(self) -> None:
        while not self.has_ended and len(self.head) < MAX_LINE:
            more = self._take(_HEAD_BYTES, _PAUSE_SECONDS)
            self.head += more
            if b"\n" in more or b"\r" in more:
                return

    @property
    def may_wait(self) -> bool:
        """Whether more lines may yet come that would settle the layout."""
        return not self.has_ended and len(self.head) < MAX_LINE and self.head.count(b"\n") < _LINES_TO_SETTLE

    def go_live(self) -> None:
        self._goes_on = True

    def all_bytes(self) -> Iterator[bytes]:
        yield self.head
        while not self.has_ended:
            yield self._take(_HEAD_BYTES, 0)

    @property
    def start(self) -> bytes:
        return self.head[:16]

    def detect_encoding(self) -> str:
        return detect_encoding(self.head, self.name)

    def blocks(self, encoding: str, size: int, skip_lines: int = 0) -> Iterator[str]:
        for block in self._whole_lines(encoding, size):
            if skip_lines:
                *skipped, block = block.split("\n", skip_lines)
                skip_lines -= len(skipped)
            if block:
                yield block

    def _whole_lines(self, encoding: str, size: int) -> Iterator[str]:
        with encoding_errors(self.name, encoding):
            decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
            unfinished = ""
            for data in self._pieces(size):
                text = unfinished + decoder.decode(data)
                end = text.rfind("\n") + 1
                unfinished = text[end:]
                if len(unfinished) >= MAX_LINE:
                    raise InputError(f"{self.name} has a line past the limit of {MAX_LINE:,} characters.")
                if end:
                    yield tidy_block(text[:end], self.name)
            if self.has_ended and (rest := unfinished + decoder.decode(b"", final=True)):
                yield tidy_block(rest, self.name)

    def _pieces(self, size: int) -> Iterator[bytes]:
        for start in range(0, len(self.head), size):
            yield self.head[start : start + size]
        while self._goes_on and not self.has_ended:
            yield self._take(size, 0)


def open_as_it_comes(path: str, open_it: Callable[[Source], Opened]) -> Opened:
    """Open a file, or a pipe as soon as its first lines allow. `open_it` may raise `TooFewLines`."""
    if path != "-" and (os.path.isfile(path) or os.path.isdir(path) or not os.path.exists(path)):
        return open_it(Source(path))
    pipe = LivePipe(path)
    if _NOT_LINES.match(pipe.head) or COMPRESSED.match(pipe.head):
        return open_it(Source(path, pipe.all_bytes()))
    while True:
        try:
            opened = open_it(pipe)
        except InputError:
            if not pipe.may_wait:
                raise
            pipe.wait_for_a_line()
        else:
            pipe.go_live()
            return opened
