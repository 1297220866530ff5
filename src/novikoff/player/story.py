"""A run in words: each update worked through, then the proof, then the model that was returned."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Floats, dense
from novikoff.base.errors import InputError, Message, Option, worded
from novikoff.linear.predictors import leads_of
from novikoff.proofs import Separability
from novikoff.proofs.wording import conflict_meaning, conflict_sentence
from novikoff.training.model import Model
from novikoff.training.trace import Trace

_DIGITS = 5
_MOST_IN_A_VECTOR = 3
_MOST_NAMED = 4


class Caption(NamedTuple):
    heading: str
    lines: list[str]
    result: str


class Story:
    def __init__(self, model: Model, word: Callable[[Message], str] = worded) -> None:
        """`word` names the options that the outcome mentions."""
        if model.trace is None:
            raise InputError("An animation needs a model that was trained with ", Option("trace", True), ".")
        self.model = model
        self.trace: Trace = model.trace
        self.classes = [text.shortened(name, 30) for name in model.classes]
        self._word = word

    @property
    def algorithm(self) -> str:
        settings = self.model.asked if self.model.textbook_trace is not None else self.model.settings
        facts = [f"{settings.algorithm.capitalize()} perceptron", f"η = {text.number(settings.eta0)}"]
        if not self.trace.is_linear:
            facts.insert(1, f"{settings.kernel if isinstance(settings.kernel, str) else 'custom'} kernel")
        if self.trace.rule.margin:
            facts.append(f"update margin {_number(self.trace.rule.margin)}")
        if settings.standardize:
            facts.append("standardised columns")
        return ", ".join(facts)

    def start(self) -> Caption:
        lines = ["A row is a mistake if y(w·x + b) ≤ 0. Then w ← w + η·y·x and b ← b + η·y."]
        if self.trace.vectors > 1:
            lines = ["A mistaken row is added to its own class's weights, and taken from its best rival's."]
        elif self.trace.dual:
            lines = ["A row is a mistake if y × its score ≤ 0. Then its α ← α + η, and b ← b + η·y."]
        if self.trace.steps_on_all:
            lines.append("Each update adds up the steps of all current mistakes.")
        if self.trace.vectors == 1 and len(self.classes) == 2:
            lines.append(f"Class {self.classes[0]} is y = -1, and class {self.classes[1]} is y = +1.")
        return Caption("The start", lines, self._weights(self.trace.planes_at(np.array([0]))[0]))

    def update(self, update: int, before: Floats, after: Floats, scores: Floats) -> Caption:
        """`before` and `after` are the weights, and `scores` those that the mistaken row had."""
        trace = self.trace
        entry: Any = trace.log[trace.first_entries[update]]
        heading = f"Update {update + 1:,} of {len(trace):,}: "
        if trace.steps_on_all:
            rows = trace.rows_of(update) + 1
            heading += f"{text.count(len(rows), 'row')} at once"
            lines = [f"The step is the sum of η·y·x over rows {text.listing(rows)}.", *self._changes(before, after)]
            return Caption(heading, lines, self._weights(after))

        x = dense(trace.samples.X[[trace.sample_row[update]]])[0]
        lead = leads_of(scores[None], np.array([entry["own"]]))[0][0]
        is_wrong = lead <= 0 or not trace.rule.margin
        heading += f"row {entry['row'] + 1:,} is {'a mistake' if is_wrong else 'right, but within the margin'}"
        if trace.vectors > 1:
            lines = self._among_classes(entry, x, scores)
        else:
            lines = self._between_two(entry, x, before, after, scores[0])
        if trace.dual:
            alpha = self.alpha_after(update)
            old = _number(alpha - entry["step"], alpha)
            lines.append(f"α of row {entry['row'] + 1} ← {old} + {_number(entry['step'])}")
        if trace.cycle is not None and update + 1 == sum(trace.cycle):
            lines.append(trace.cycle_sentence())
        return Caption(heading, lines, self._weights(after))

    def alpha_after(self, update: int) -> float:
        """That of the update's own row."""
        rows = self.trace.sample_row[: update + 1]
        return float(self.trace.log["step"][: update + 1][rows == rows[-1]].sum())

    def proof(self, proof: Separability) -> Caption:
        conflict = proof.conflict
        shares = zip(conflict.rows.tolist(), conflict.labels, conflict.weights, strict=True)
        listed = [f"row {row + 1} (class {text.shortened(name, 30)}) × {_number(share)}" for row, name, share in shares]
        lines = [*filter(None, [self.trace.cycle_sentence()]), conflict_meaning(proof), text.listing(listed)]
        return Caption("The proof: the classes are not separable", lines, f"{conflict_sentence(proof).capitalize()}.")

    def end(self, errors: int, rows: int) -> Caption:
        model = self.model
        lines = [text.printable(self._word(model.outcome.message(model.asked)))]
        lines.append(f"The model makes {text.count(errors, 'error') if errors else 'no error'} in {rows:,} rows.")
        weights = self._weights(model.linear.table) if model.learner.is_linear else ""
        heading = "The model that is returned"
        if model.learner.combination:
            heading += f": the {model.learner.combination}"
        elif model.learner.kept_name:
            heading += f": the {model.learner.kept_name}"
        return Caption(heading, lines, weights)

    def _between_two(self, entry: np.void, x: Floats, before: Floats, after: Floats, score: float) -> list[str]:
        trace = self.trace
        y = 2 * int(entry["own"]) - 1
        size = max(np.abs(before).max(), np.abs(after).max())
        w = before[0, :-1]
        b = _factor(before[0, -1], size)
        shown_score = _number(score, size)
        is_short = len(x) <= _MOST_IN_A_VECTOR
        row = f"x = {_vector(x)}" if is_short else f"Its class is {self.classes[entry['own']]}"
        lines = [f"{row}, y = {y:+d}"]
        if trace.is_linear and is_short:
            by_a_reader = float(_shown(w, size) @ _shown(x)) + float(b.strip("()"))
            equals = "=" if _number(by_a_reader, size) == shown_score else "≈"
            lines.append(f"w·x + b = {_vector(w, size)}·{_vector(x)} + {b} {equals} {shown_score}")
        product = _number(y * score, size)
        lines.append(f"y × score = {_factor(y)} × {_factor(score, size)} = {product} ≤ {_number(trace.rule.margin)}")

        step = f"{_number(entry['step'])} × {_factor(y)}"
        if trace.is_linear and (not is_short or trace.kernel.scaling.gain is not None):
            return lines + self._changes(before, after)
        if trace.is_linear:
            from_shown = _shown(w, size) + float(_number(entry["step"])) * y * _shown(x)
            new = _vector(after[0, :-1], size)
            equals = "=" if _vector(from_shown, size) == new else "≈"
            lines.append(f"w ← {_vector(w, size)} + {step} × {_vector(x)} {equals} {new}")
        if trace.rule.bias_rate:
            lines.append(f"b ← {_number(before[0, -1], size)} + {step}")
        return lines

    def _among_classes(self, entry: np.void, x: Floats, scores: Floats) -> list[str]:
        own = self.classes[entry["own"]]
        rival = self.classes[entry["rival"]]
        size = np.abs(scores).max()
        largest = np.sort(np.argsort(-np.abs(x), kind="stable")[:_MOST_NAMED])
        cells = [f"{name} = {_number(x[column])}" for column, name in zip(largest, self.names(largest), strict=True)]
        return [
            ", ".join(cells) + (", ..." if len(x) > _MOST_NAMED else ""),
            f"Its class, {own}, scores {_number(scores[entry['own']], size)}.",
            f"Its best rival, {rival}, scores {_number(scores[entry['rival']], size)}.",
            f"{_number(entry['step'])} × the row is added to {own}, and taken from {rival}.",
        ]

    def _changes(self, before: Floats, after: Floats) -> list[str]:
        """The weights that moved most, by name."""
        if len(before) > 1:
            return []
        size = max(np.abs(before).max(), np.abs(after).max())
        moved = np.abs(after - before)[0, :-1]
        columns = np.sort(np.argsort(-moved, kind="stable")[:_MOST_NAMED])
        names = [*(f"weight of {name}" for name in self.names(columns)), "b"]
        return [
            f"{name}: {_number(before[0, column], size)} → {_number(after[0, column], size)}"
            for name, column in zip(names, [*columns, -1], strict=True)
        ]

    def names(self, columns: np.ndarray) -> list[str]:
        inputs = self.model.inputs
        if inputs.feature_names or (inputs.encoding is not None and inputs.encoding.has_header):
            return [text.shortened(name, 30) for name in self.model.names_of(columns, short=True)]
        return ["x" + str(column + 1).translate(_SUBSCRIPTS) for column in columns]

    def _weights(self, table: Floats) -> str:
        size = np.abs(table).max()
        if len(table) > 1:
            if not self.trace.is_linear or table.size > 16:
                return ""
            planes = zip(self.classes, table, strict=True)
            return "\n".join(f"{name}: w = {_vector(w[:-1], size)}, b = {_number(w[-1], size)}" for name, w in planes)
        bias = f"b = {text.number(table[0, -1], 7, size)}"
        return f"w = {text.vector(table[0, :-1], 7, 6, size)}, {bias}" if self.trace.is_linear else bias


_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def _number(value: float, beside: float = 0.0) -> str:
    return text.number(value, _DIGITS, beside)


def _factor(value: float, beside: float = 0.0) -> str:
    shown = _number(value, beside)
    return f"({shown})" if shown.startswith("-") else shown


def _vector(values: Floats, beside: float = 0.0) -> str:
    return text.vector(values, _DIGITS, beside=beside)


def _shown(values: Floats, beside: float = 0.0) -> Floats:
    """As a reader would take them from the page."""
    return np.array([float(_number(value, beside)) for value in values])
