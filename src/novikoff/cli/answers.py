"""Predictions as lines: any copied cells, the label, and then any scores or probabilities."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import orjson

from novikoff.base.arrays import Floats, Integers
from novikoff.base.errors import InputError
from novikoff.cli.arguments import Arguments
from novikoff.cli.console import spelled


class Answers(NamedTuple):
    chosen: Integers
    scores: Floats | None = None
    probabilities: Floats | None = None


def needs_probabilities(args: Arguments) -> bool:
    return args.probabilities or args.top is not None or args.unsure is not None


class Lines:
    def __init__(self, args: Arguments, classes: Sequence[Any], for_a_spreadsheet: bool) -> None:
        if args.top and args.threshold is not None:
            raise InputError("--top lists the likeliest labels, so it cannot work with --threshold.")
        self._args = args
        self._classes = classes
        self._top = min(args.top or 0, len(classes))
        is_csv = bool(for_a_spreadsheet or args.scores or args.probabilities or args.copy or args.top)
        self._spelled = partial(spelled, for_a_spreadsheet=for_a_spreadsheet, is_csv=is_csv)
        self._labels = np.array([*map(self._spelled, classes), ""], object)

    def header(self, copied: Sequence[str], label: str | None) -> str:
        label = label or "label"
        ranked = [name for rank in range(1, self._top + 1) for name in (f"{label} {rank}", f"probability {rank}")]
        names = [*copied, *(ranked or [label])]
        if self._top and self._args.unsure is not None:
            names.append("unsure")
        if self._args.scores:
            names += [f"score {name}" for name in self._classes] if len(self._classes) > 2 else ["score"]
        if self._args.probabilities:
            names += [f"probability {name}" for name in self._classes]
        return ",".join(map(self._spelled, names)) + "\n"

    def of(self, copied: Sequence[list[str | None]], answers: Answers) -> str:
        columns = [[*map(self._spelled_cell, cells)] for cells in copied]
        columns += self._labels_of(answers)
        for is_wanted, table in (self._args.scores, answers.scores), (self._args.probabilities, answers.probabilities):
            if is_wanted and table is not None:
                columns.append(_written(table))
        lines = columns[0] if len(columns) == 1 else map(",".join, zip(*columns, strict=True))
        return "\n".join(lines) + "\n"

    def _spelled_cell(self, cell: str | None) -> str:
        return cell if cell and cell.isalnum() else self._spelled(cell or "")

    def _labels_of(self, answers: Answers) -> list[list[str]]:
        probabilities = answers.probabilities
        if probabilities is None:
            return [self._labels[answers.chosen].tolist()]
        is_unsure = probabilities.max(axis=1) < (self._args.unsure or 0)
        if not self._top:
            return [self._labels[np.where(is_unsure, -1, answers.chosen)].tolist()]
        ranks = np.argsort(-probabilities, axis=1, kind="stable")[:, : self._top]
        columns = []
        for numbers, shares in zip(ranks.T, np.take_along_axis(probabilities, ranks, axis=1).T, strict=True):
            columns += [self._labels[numbers].tolist(), _written(shares[:, None])]
        if self._args.unsure is not None:
            columns.append(np.where(is_unsure, "unsure", "").tolist())
        return columns


def _written(table: Floats) -> list[str]:
    """Each row's numbers with commas between. orjson writes them several times as fast as Python does."""
    return orjson.dumps(np.ascontiguousarray(table), option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].decode().split("],[")
