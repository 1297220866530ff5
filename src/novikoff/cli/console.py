"""What the commands share: notes, progress, reading options, and care for the user's files."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable
from dataclasses import fields
from functools import cache
from importlib import import_module
from typing import Any, TextIO

from novikoff.base import progress, text
from novikoff.base.atomic import destination
from novikoff.base.errors import InputError, Message, is_closed_pipe
from novikoff.base.packing import as_json
from novikoff.cli.arguments import Arguments
from novikoff.cli.flags import in_flags
from novikoff.model.cells.spellings import class_called
from novikoff.model.model import Model
from novikoff.reading.options import Options


def note(args: Arguments, *messages: str | Message) -> None:
    for message in () if args.quiet else messages:
        say(message if isinstance(message, str) else in_flags(message))


def say(sentence: str) -> None:
    """Print a sentence on standard error. If nobody reads that any more, the job still goes on."""
    try:
        print(text.printable(sentence), file=sys.stderr, flush=True)
    except OSError as error:
        if not is_closed_pipe(error):
            raise
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def spelled(cell: Any, for_a_spreadsheet: bool, is_csv: bool) -> str:
    shown = text.inert(cell) if for_a_spreadsheet else text.printable(cell)
    if is_csv and set(shown) & set(',;"'):  # spreadsheets split on semicolons too
        return '"' + shown.replace('"', '""') + '"'
    return shown


def width() -> int:
    return max(shutil.get_terminal_size((100, 24)).columns, 40)


def print_json(facts: dict[str, Any]) -> None:
    """Print the facts as JSON, with null for NaN and infinity."""

    def listed(array: Any) -> Any:
        is_scattered = array.dtype.kind == "f" and array.ndim and not array.flags.c_contiguous
        return array.copy() if is_scattered else array.tolist()

    print(text.json_safe(as_json(facts, listed).decode()))


def reading_options(args: Arguments) -> Options:
    given = {field.name: getattr(args, field.name) for field in fields(Options) if field.name in args}
    values: Any = {name: tuple(value) if isinstance(value, list) else value for name, value in given.items()}
    return Options(**values)


def _same_file(one: str, other: str) -> bool:
    if os.path.exists(one) and os.path.exists(other):
        return os.path.isfile(one) and os.path.samefile(one, other)
    return os.path.realpath(one) == os.path.realpath(other)


def _is_part_of(path: str, source: str) -> bool:
    return (
        os.path.isdir(source)
        and os.path.exists(path)
        and os.path.realpath(path).startswith(os.path.realpath(source) + os.sep)
    )


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuse, before any work is done, what would destroy an input or could not be written."""
    written: list[str] = []
    sources = ["/dev/stdin" if path == "-" else path for path in inputs if path]
    for path in filter(None, outputs):
        target = destination(path)
        if any(_same_file(path, source) or _is_part_of(path, source) for source in sources):
            raise InputError(f"{path} is an input of this command, and will not be overwritten. Choose another name.")
        if isinstance(target, int):
            continue
        if any(_same_file(path, other) for other in written):
            raise InputError(f"{path} is named for two outputs. Choose another name for one.")
        if target.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder.")
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {path}: its folder does not exist.")
        written.append(path)


def compiling_notice(args: Arguments) -> Callable[[], None]:
    @cache  # once is enough
    def notice() -> None:
        note(args, "Compiling this job's loops, which takes a few seconds. Later runs will use the result.")

    return notice


class Bar(progress.Bar):
    def __init__(self, args: Arguments) -> None:
        super().__init__(not args.quiet and sys.stderr.isatty())

    def for_rows(self, title: str) -> Callable[[int], None]:
        return lambda rows: self.show(title, rows, None, "rows")

    def for_passes(self, title: str, total: int | None) -> Callable[[Any], None]:
        def show(learner: Any) -> None:
            self.show(title, learner.passes, total, "passes", text.count(learner.updates, "update"))

        return show


def commands_for(model: Model, command: str) -> Any:
    """The module that carries out a command for a model that takes rows, or for one that takes sentences."""
    return import_module(f"novikoff.cli.{command if model.unit == 'rows' else 'saved_tagger'}")


def deciding(args: Arguments, model: Model) -> Model:
    """The model under --positive and --threshold, for this command alone."""
    positive = None if args.positive is None else class_called(args.positive, model.classes)
    return model.deciding(positive, args.threshold)
