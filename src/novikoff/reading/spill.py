"""Parsed batches on disk, so that later passes need not parse their text again."""

import pickle
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO

from novikoff.model.cells.batch import Batch
from novikoff.reading.reader import ahead


class Spill:
    """A temporary file of batches. It has no name, so no one else can reach it, and it goes with the process.

    It gives up, and is no longer `whole`, rather than take more than half of the free space.
    """

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._count = 0
        self._room = 0
        self.whole = True

    def clear(self) -> None:
        if self._file:
            with suppress(OSError):  # it may fail to write out what it is about to discard
                self._file.close()
        self._file = None
        self._count = 0

    def add(self, batches: Iterable[Batch]) -> None:
        try:
            for batch in batches if self.whole else ():
                if self._file is None:
                    self._file = tempfile.TemporaryFile()  # noqa: SIM115
                    self._room = shutil.disk_usage(tempfile.gettempdir()).free // 2
                pickle.dump(batch, self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
                self._count += 1
                if self._file.tell() > self._room:
                    raise OSError
        except OSError:
            self.clear()
            self.whole = False

    def __iter__(self) -> Iterator[Batch]:
        if self._file:
            self._file.seek(0)
            yield from ahead([partial(pickle.load, self._file)] * self._count, threads=1)
