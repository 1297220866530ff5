"""What encoding meets on its way, and what a user should be told of it."""

from collections import Counter
from dataclasses import dataclass, field

from novikoff.base import text
from novikoff.base.errors import Message, Option, warn

_ENOUGH_CELLS = 20  # to tell a pattern from chance


@dataclass
class Events:
    filled: int = 0
    unlabelled: Counter[str] = field(default_factory=Counter)  # rows, by what stood for their label
    looked_up: Counter[str] = field(default_factory=Counter)  # categories or words, by column,
    unseen: Counter[str] = field(default_factory=Counter)  # and those of them that training did not see
    lost: dict[str, None] = field(default_factory=dict)  # the columns in which some row's whole cell was unseen

    def notes(self, with_fills: bool = True) -> list[Message]:
        notes: list[Message] = []
        if self.unlabelled:
            skipped = f"Skipped {text.count(self.unlabelled.total(), 'row')} with no label."
            words = text.listing(repr(word) for word in self.unlabelled if word)
            way_out = f" It was written {words}; if that is a class, give ", Option("exact_text", True), "."
            notes.append([skipped, *(way_out if words else ())])
        if self.filled and with_fills:
            notes.append([f"Filled {text.count(self.filled, 'missing value')} with the mean of the training rows."])
        if unseen := [f"{count:,} in {name}" for name, count in sorted(self.unseen.items()) if count]:
            notes.append([f"Gave no weight to values that training did not see: {text.listing(unseen)}."])
        for name, count in sorted(self.unseen.items()):
            if (total := self.looked_up[name]) >= _ENOUGH_CELLS and 2 * count > total:
                problem = f"Training never saw {text.percent(count / total)} of the categories or words in {name!r}"
                notes.append([f"{problem}, so that column says little here. Is it the same kind of data?"])
        return notes

    def warn_of_unseen_cells(self) -> None:
        """Warn of what is true of some row by itself, in the same words however many rows came with it."""
        for name in self.lost:
            warn(f"A row's value in {name!r} got no weight, as training never saw it.")
