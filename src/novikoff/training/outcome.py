"""How a run ended: the facts, and a message that each shell words with its own names for the options."""

from dataclasses import dataclass
from enum import Enum
from typing import Literal

from novikoff.base import text
from novikoff.base.arrays import Integers
from novikoff.base.errors import Message, Option
from novikoff.base.settings import Settings

Status = Literal["converged", "not_separable", "limit", "early_stop"]
_DAYS_OF_UPDATES = 1e12
COUNTLESS = 2.0**63  # updates


class Ending(Enum):
    CONVERGED = "converged"  # the model that is returned is right on every row
    PASS_LIMIT = "pass_limit"
    UPDATE_LIMIT = "update_limit"
    END_OF_ORDER = "end_of_order"
    PLATEAU = "plateau"
    PLAN_DONE = "plan_done"  # an average or a vote made the passes that it plans for itself
    NOT_SEPARABLE = "not_separable"
    SLOW = "slow"  # separable, but not within the budget
    UNDECIDED = "undecided"
    OUTWEIGHED = "outweighed"  # the last weights are right on every row, but their average or vote is not
    ROUNDED = "rounded"  # the rule converged, but rounding in the user's units loses some rows
    CHECKPOINT = "checkpoint"
    CLEAN_BATCH = "clean_batch"
    BATCH = "batch"


_STATUSES: dict[Ending, Status] = {
    Ending.CONVERGED: "converged",
    Ending.CLEAN_BATCH: "converged",
    Ending.NOT_SEPARABLE: "not_separable",
    Ending.PLATEAU: "early_stop",
}


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    passes: int = 0
    updates: int = 0
    limit: int | None = None  # the one that was met
    combination: str | None = None  # "average" or "vote"
    conflict_rows: tuple[int, ...] = ()  # from 0
    mistake_bound: float | None = None
    reason: str = ""  # why separability is undecided
    fell_back: bool = False  # these are the facts of the textbook's run, and the model is the averaged one's
    skipped_textbook: bool = False  # its rule was not even tried
    best_pass: int | None = None  # if early stopping went back to it
    by_hand: str = ""  # how a calculation by hand ends, if rounding made this run differ from it
    saved_message: str = ""  # a file of format 1 kept this, and not the facts behind it

    @property
    def status(self) -> Status:
        return _STATUSES.get(self.ending, "limit")

    @property
    def fell_short(self) -> bool:
        """Whether the run was meant to converge and did not."""
        return self.status in ("limit", "not_separable") and self.ending not in (Ending.PLAN_DONE, Ending.BATCH)

    def message(self, asked: Settings, lines: Integers | None = None) -> Message:
        """`lines` gives each row's line in its file."""
        if self.saved_message:
            return [self.saved_message]
        message = [*self._sentence(asked, lines)]
        if self.fell_back:
            message.insert(0, "The textbook's rule did not converge, so you get the averaged perceptron instead. ")
        if self.skipped_textbook:
            message.insert(
                0, "You get the averaged perceptron, because the textbook's rule gives a poor model of text. "
            )
        if self.best_pass is not None:
            message.append(f" The model is that of pass {self.best_pass:,}, the best on the rows set aside.")
        if self.by_hand:
            message += [f" {self.by_hand} ", Option("exact", True), " takes the numbers as typed."]
        return message

    def _sentence(self, asked: Settings, lines: Integers | None) -> Message:
        passes = text.count(self.passes, "pass")
        work = f"{text.count(self.updates, 'update')} in {passes}"
        unconverged = f", after {work}, without converging."
        match self.ending:
            case Ending.CONVERGED:
                return [f"Converged after {work}", ", on the rows not set aside." if asked.early_stopping else "."]
            case Ending.PASS_LIMIT:
                return ["Stopped at ", Option("max_iter", self.limit), unconverged]
            case Ending.UPDATE_LIMIT:
                return ["Stopped at ", Option("max_updates", self.limit), unconverged]
            case Ending.END_OF_ORDER:
                return ["Stopped at the end of the given order", unconverged]
            case Ending.CHECKPOINT:
                return ["Stopped at a checkpoint", unconverged]
            case Ending.PLATEAU:
                watched = "validation error" if asked.early_stopping else "loss"
                wait = text.count(asked.n_iter_no_change, "pass")
                return [f"Stopped early, as the {watched} had not improved for {wait}", unconverged]
            case Ending.PLAN_DONE:
                return [
                    f"The model is the {self.combination} of the weights over {passes}."
                    if self.combination
                    else f"Made {passes}."
                ]
            case Ending.NOT_SEPARABLE:
                return [f"The classes are not separable: {self._conflict(lines)}."]
            case Ending.UNDECIDED:
                return [
                    f"No convergence in {passes}, and it is undecided whether the classes are separable: {self.reason}."
                ]
            case Ending.SLOW:
                return self._slowness(asked, passes)
            case Ending.OUTWEIGHED:
                outweighed = f"After {work} the last weights are right on every row, but the earlier ones outweigh them"
                if self.limit is None:
                    return [f"{outweighed} in the {self.combination}, on a row that lies on the boundary."]
                return [
                    f"{outweighed} in the {self.combination}. A larger ",
                    Option("max_iter"),
                    " makes the last weights count for more.",
                ]
            case Ending.ROUNDED:
                return [
                    f"The rule found no mistake after {work}, but the model gets some rows wrong by a rounding error. "
                    "Subtract any large constant from the columns, or set a ",
                    Option("margin"),
                    ".",
                ]
            case Ending.CLEAN_BATCH:
                return ["The last batch needed no update."]
            case Ending.BATCH:
                return ["The model has not converged on the last batch."]

    def _conflict(self, lines: Integers | None) -> str:
        rows = [row + 1 for row in self.conflict_rows]
        conflict = f"rows {text.listing(rows)} conflict"
        if lines is not None and (in_file := lines[list(self.conflict_rows)].tolist()) != rows:
            return f"{conflict} (lines {text.listing(in_file)})"
        return conflict

    def _slowness(self, asked: Settings, passes: str) -> Message:
        if asked.penalty:
            return [f"The classes are separable, but with the penalty the rule did not converge in {passes}."]
        need = f"more than {passes}"
        if self.mistake_bound is not None:
            need += f" (Novikoff's bound is {self.mistake_bound:.3g} updates)"
        slowly = f"The classes are separable, but the rule needs {need}. "
        if (self.mistake_bound or 0) > COUNTLESS:
            way_out = " would not finish. Subtract any large constant from the columns, or set "
            return [slowly, "Even ", Option("max_iter", None), way_out, Option("standardize", True), "."]
        hint: Message = (
            [] if asked.standardize else [", and ", Option("standardize", True), " may make it much shorter"]
        )
        wait = ", which may take days" if (self.mistake_bound or 0) > _DAYS_OF_UPDATES else ""
        return [slowly, Option("max_iter", None), f" lets it run to the end{wait}", *hint, "."]
