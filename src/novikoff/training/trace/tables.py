"""A trace as a table: printed, as a data frame, or for a handout. Updates and rows count from 1."""

import csv
import re
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Floats, Integers, blocks
from novikoff.base.atomic import replacing
from novikoff.base.errors import InputError
from novikoff.base.text import TextTable
from novikoff.training.trace.visits import UpdatesAndVisits

if TYPE_CHECKING:
    import polars as pl

_PRINTED_UPDATES = 200
_MOST_CELLS = 10**7  # in a table that is held whole
_LINES_ON_A_PAGE = 36
_LATEX_NAMES = {"w": "$w$", "b": "$b$", "α": r"$\alpha$", "y(w·x + b)": r"$y(w \cdot x + b)$"}
FilePath = str | PathLike[str]


class Trace(UpdatesAndVisits):
    """Every update of a run.

    One entry per update in each of `row`, `loss`, `errors`, `coef`, `intercept` and, for the dual form, `alpha`.
    """

    def __repr__(self) -> str:
        parts = self.heading, text.table(*self.abridged()), self.cycle_sentence(), self.by_hand
        return "\n\n".join(filter(None, parts))

    def _repr_html_(self) -> str:
        remarks = "".join(f"<p>{remark}</p>" for remark in (self.cycle_sentence(), self.by_hand) if remark)
        heading = f"<p>{self.heading}</p>" if self.heading else ""
        return heading + text.html_table(*self.abridged()) + remarks

    @property
    def heading(self) -> str:
        """A note that the model comes from a second run and not from this one, or an empty string."""
        if not self.was_given_up:
            return ""
        shown = "The textbook's run" if self.cycle is None else "The start of the textbook's run"
        return f"{shown}. It did not converge, so the model comes from a second, averaged run."

    def to_frame(self, visits: bool = False) -> "pl.DataFrame":
        """A polars frame, at full precision, that starts with step 0. `visits` adds the rows that needed no update."""
        import polars as pl

        columns, states = self._steps(visits)
        columns |= dict(zip(self._number_names(), self._numbers_at(states).T, strict=True))
        frame = pl.DataFrame({name.replace(" ", "_"): values for name, values in columns.items()}, strict=False)
        return frame.rename({self._lead_name.replace(" ", "_"): "lead"}, strict=False)

    def to_markdown(self, path: FilePath | None = None, *, digits: int = 8, visits: bool = False) -> str:
        """The table in Markdown, with step 0 and the errors after each update. It is also written to any `path`."""
        parts = self.heading, text.markdown_table(*self.handout(digits, visits)), self.by_hand
        return _delivered("\n\n".join(filter(None, parts)), path)

    def to_latex(self, path: FilePath | None = None, *, digits: int = 8, visits: bool = False) -> str:
        """The table as a LaTeX `tabular`, which needs no package. A long one is split, so that pages can break."""
        header, body = self.handout(digits, visits)
        paragraphs = [self.heading] if self.heading else []
        for first in range(0, len(body), _LINES_ON_A_PAGE):
            lines = [rf"\begin{{tabular}}{{{'r' * len(header)}}}", r"\hline"]
            lines += [" & ".join(_LATEX_NAMES.get(name, name) for name in header) + r" \\", r"\hline"]
            lines += [" & ".join(map(_in_latex, row)) + r" \\" for row in body[first : first + _LINES_ON_A_PAGE]]
            paragraphs.append("\n".join([*lines, r"\hline", r"\end{tabular}"]))
        return _delivered("\n\n".join(paragraphs) + "\n", path)

    def to_csv(self, path: FilePath, *, visits: bool = False) -> None:
        """Write every update at full precision, however many there are."""
        if visits:
            _delivered(self.to_frame(visits=True).write_csv(), path)
            return
        names = self._number_names()
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["update", "row", "loss_before", *names])
            for block in blocks(len(self), len(names) + 3, 2**20):
                updates = np.arange(block.start, block.stop)
                values = np.column_stack([self.loss_at(updates), self._numbers_at(updates + 1)]) + 0.0
                numbered = zip(updates.tolist(), values.tolist(), strict=True)
                writer.writerows([update + 1, self._rows_cell(update), *rest] for update, rest in numbered)

    def abridged(self, digits: int = 8) -> TextTable:
        """The table of updates as in Li Hang's book. A long run shows only its first and last 20."""
        count = len(self)
        updates = np.arange(count) if count <= _PRINTED_UPDATES else np.r_[:20, count - 20 : count]
        header, body = self._worded(self._update_columns(updates), updates + 1, digits)
        if len(updates) < count:
            body.insert(20, ["..."] * len(header))
        return header, body

    def handout(self, digits: int = 8, visits: bool = False) -> TextTable:
        return self._worded(*self._steps(visits), digits)

    def cycle_sentence(self) -> str:
        if self.cycle is None:
            return ""
        first, length = self.cycle
        earlier = f"after update {first:,}" if first else "at the start"
        return (
            f"After update {first + length:,} the weights are as they were {earlier}, "
            f"so the rule repeats {text.count(length, 'update')} for ever."
        )

    @property
    def _lead_name(self) -> str:
        return "y(w·x + b)" if self.vectors == 1 else "lead"

    def _steps(self, visits: bool) -> tuple[dict[str, Any], Integers]:
        """The first columns of a whole table, and the state that each of its lines shows."""
        lines = self.visit_count if visits else len(self)
        if lines * len(self._number_names()) > _MOST_CELLS:
            raise InputError(f"The table would have over {_MOST_CELLS:,} numbers. A CSV file of updates has no limit.")
        if visits:
            made = self.visits()
            states = made.after
            columns: dict[str, Any] = {
                "visit": range(1, lines + 1),
                "pass": made.passes.tolist(),
                "row": (made.rows + 1).tolist(),
                self._lead_name: (self.leads_at(made) + 0.0).tolist(),
                "mistake": made.is_mistake.tolist(),
                "update": states.tolist(),
            }
        else:
            states = np.arange(1, lines + 1)
            columns = self._update_columns(states - 1)
        states = np.append(0, states)
        columns = {name: [0 if name in ("visit", "update") else None, *cells] for name, cells in columns.items()}
        columns["errors"] = self.errors_at(np.arange(len(self) + 1))[states].tolist()
        return columns, states

    def _update_columns(self, updates: Integers) -> dict[str, Any]:
        columns = {"update": (updates + 1).tolist(), "row": [self._rows_cell(update) for update in updates]}
        if self.vectors > 1 and not self.steps_on_all:
            columns["rival"] = (self.log["rival"][updates] + 1).tolist()
        return columns | {"loss before": self.loss_at(updates).tolist()}

    def _rows_cell(self, update: int) -> int | str:
        if self.steps_on_all:
            return text.listing(self.rows_of(update) + 1, most=20)
        return int(self.row[update]) + 1

    def _number_names(self) -> list[str]:
        names = [*(f"w{column}" for column in range(1, self.start.shape[1])), "b"]
        if self.vectors > 1:
            names = [f"class{c + 1}_{name}" for c in range(self.vectors) for name in names]
        if self.dual:
            names += [f"alpha{row + 1}" for row in range(len(self.samples.labels))]
        return names

    def _numbers_at(self, states: Integers) -> Floats:
        planes = (self.sign * self.planes_at(states) + 0.0).reshape(len(states), -1)
        return np.hstack([planes, self.alphas_at(states)]) if self.dual else planes

    def _worded(self, columns: dict[str, Any], states: Integers, digits: int) -> TextTable:
        planes = self.sign * self.planes_at(states) + 0.0
        size = np.abs(planes).max(initial=0)
        errors = {name: columns.pop(name) for name in ["errors"] if name in columns}
        columns = {name: [_cell(value, digits, size) for value in cells] for name, cells in columns.items()}
        if self.is_linear:
            columns["w"] = [" ".join(text.vector(w[:-1], digits, beside=size) for w in plane) for plane in planes]
        if self.vectors > 1:
            columns["b"] = [text.vector(plane[:, -1], digits, beside=size) for plane in planes]
        else:
            columns["b"] = [text.number(plane[0, -1], digits, size) for plane in planes]
        if self.dual:
            columns["α"] = [text.vector(alpha, digits) for alpha in self.alphas_at(states)]
        columns |= errors
        return list(columns), [list(line) for line in zip(*columns.values(), strict=True)]


def _cell(value: Any, digits: int, size: float) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return text.number(value, digits, size) if isinstance(value, float) else str(value)


def _in_latex(cell: Any) -> str:
    shown = str(cell)
    if not shown or re.search("[a-df-z]", shown):
        return shown
    return "$" + re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", shown).replace(") (", r")\ (") + "$"


def _delivered(content: str, path: FilePath | None) -> str:
    if path is not None:
        with replacing(path) as draft:
            draft.write_text(content, encoding="utf-8", newline="")
    return content
