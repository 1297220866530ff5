"""What the commands share: notes, progress, reading options, and care for the user's files."""

import math
import os
import shutil
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from novikoff import text
from novikoff.errors import InputError
from novikoff.learner import Learner
from novikoff.reading.source import Options


def note(args: Namespace, *sentences: str) -> None:
    for sentence in () if args.quiet else sentences:
        print(text.printable(sentence), file=sys.stderr)


def print_json(facts: dict[str, Any]) -> None:
    """NaN and infinity become null."""
    import orjson

    def listed(array: Any) -> Any:
        is_plain = array.dtype.kind == "f" and array.ndim and not array.flags.c_contiguous
        return array.copy() if is_plain else array.tolist()

    line = orjson.dumps(facts, default=listed, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    print(text.json_safe(line))


def reading_options(args: Namespace) -> Options:
    given = {field.name: getattr(args, field.name) for field in fields(Options) if field.name in args}
    values: Any = {name: tuple(value) if isinstance(value, list) else value for name, value in given.items()}
    return Options(**values)


def same_file(one: str, other: str) -> bool:
    if os.path.exists(one) and os.path.exists(other):
        return os.path.isfile(one) and os.path.samefile(one, other)
    return os.path.realpath(one) == os.path.realpath(other)


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuse, before any work is done, what would destroy an input or could not be written."""
    written: list[str] = []
    sources = ["/dev/stdin" if path == "-" else path for path in inputs if path]
    for path in filter(None, outputs):
        if any(same_file(path, source) for source in sources):
            raise InputError(f"{path} is an input of this command, and will not be overwritten. Choose another name.")
        if any(same_file(path, other) for other in written):
            raise InputError(f"{path} is named for two outputs. Choose another name for one.")
        if os.path.isdir(path) or not Path(path).parent.is_dir():
            raise InputError(
                f"Cannot write {path}: {'it is a folder' if os.path.isdir(path) else 'its folder does not exist'}."
            )
        written.append(path)


class Bar:
    """A progress bar on a terminal, once a job has lasted a second."""

    def __init__(self, args: Namespace) -> None:
        self._due = time.monotonic() + 1 if sys.stderr.isatty() and not args.quiet else math.inf
        self._bar: Any = None
        self._title = ""

    def show(self, title: str, done: int, total: int | None, unit: str, detail: str = "") -> None:
        if time.monotonic() < self._due:
            return
        if self._title != title or done < self._bar.n:
            from tqdm import tqdm

            self.close()
            columns, lines = shutil.get_terminal_size()  # tqdm draws nothing on a terminal of unknown size
            style = {"leave": False, "miniters": 0, "ncols": columns - 1, "nrows": lines}
            self._bar, self._title = tqdm(None, title, total, initial=done, unit=f" {unit}", **style), title
        self._bar.set_postfix_str(detail, refresh=False)
        self._bar.update(done - self._bar.n)

    def for_passes(self, title: str, total: int | None) -> Callable[[Learner], None]:
        def show(learner: Learner) -> None:
            self.show(title, learner.passes, total, "passes", text.count(learner.updates, "update"))

        return show

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._title = ""

    def __enter__(self) -> "Bar":
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()
