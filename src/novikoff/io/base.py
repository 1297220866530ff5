"""What every reader offers."""

from collections.abc import Iterator

from novikoff import text
from novikoff.errors import InputError
from novikoff.io.cells import Batch
from novikoff.io.source import Options


class Reader:
    names: list[str]
    has_header = False
    is_libsvm = False
    description = ""

    def __init__(self, name: str, options: Options) -> None:
        self.name, self.options = name, options
        self.bad_lines: set[int] = set()
        self.comments: set[int] = set()

    def batches(self, wanted: list[str], as_text: set[str]) -> Iterator[Batch]:
        """The wanted columns, from the start of the file. Those `as_text` keep their spelling."""
        raise NotImplementedError

    def takes(self, number: int) -> bool:
        return number % self.options.share[1] == self.options.share[0]

    def column(self, reference: str | int) -> str:
        """A column by its name, or by its number from 1."""
        wanted = " ".join(str(reference).split())
        if isinstance(reference, str) and wanted in self.names:
            return wanted
        if wanted.isdecimal() and len(wanted) < 9 and 1 <= int(wanted) <= len(self.names):
            return self.names[int(wanted) - 1]
        alike = [name for name in self.names if name.casefold() == wanted.casefold()]
        if len(alike) == 1:
            return alike[0]
        choices = text.listing(self.names, 30) if self.has_header else f"numbered 1 to {len(self.names)}"
        raise InputError(f"{self.name} has no column {wanted!r}. Its columns are {choices}.")

    def reject(self, lines: list[int], first: str, problem: str) -> None:
        if not self.options.skip_bad_lines:
            raise InputError(
                f"{self.name}, line {lines[0]} {problem}: {first[:80]!r}. Fix it, "
                "or skip such lines with --skip-bad-lines."
            )
        self.bad_lines.update(lines)

    def notes(self) -> list[str]:
        skipped = (self.bad_lines, "bad line"), (self.comments, "comment line")
        return [
            f"Skipped {text.count(len(lines), kind)} of {self.name}: {text.listing(sorted(lines))}."
            for lines, kind in skipped
            if lines
        ]
