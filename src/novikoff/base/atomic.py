"""Writing a file so that it is either whole or untouched."""

import errno
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

_MOST_LINKS = 40


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Gives a path to write to, whose content goes to `path` only if the block ends well."""
    target = destination(path)
    is_a_stream = isinstance(target, int) or (target.exists() and not target.is_file())
    try:
        with _appending(target, Path(path).suffix) if is_a_stream else _swapping(Path(str(target))) as draft:
            yield draft
    except OSError as error:
        if error.filename is None or Path(error.filename).name.startswith("."):
            error.filename = str(path)
        raise


def destination(path: str | PathLike[str]) -> Path | int:
    """The file at the end of any links; or the number of one that is open already, such as /dev/stdout."""
    place = os.path.abspath(path)
    for _ in range(_MOST_LINKS):
        folder = os.path.realpath(os.path.dirname(place))
        name = os.path.basename(place)
        if re.fullmatch(rf"/dev/fd|/proc/{os.getpid()}(/task/\d+)?/fd", folder) and name.isdecimal():
            return int(name)
        if not os.path.islink(place):
            return Path(folder, name)
        place = os.path.join(folder, os.readlink(place))
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), str(path))


@contextmanager
def _swapping(target: Path) -> Iterator[Path]:
    draft = target.with_name(f".{target.stem[:50]}.{os.urandom(4).hex()}{target.suffix}")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("ab") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _appending(target: Path | int, suffix: str) -> Iterator[Path]:
    """Give a draft file that is then copied to a stream.

    Opening /dev/stdout by its name would erase the file behind it.
    """
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, f".draft{suffix}")
        yield draft
        # A reader such as `head` may have all that it wants, and the other outputs are still due.
        with suppress(BrokenPipeError), draft.open("rb") as content:
            sys.stdout.flush()
            with open(os.dup(target) if isinstance(target, int) else target, "wb") as stream:
                shutil.copyfileobj(content, stream)
