"""One update of a trace, worked through in words and numbers."""

from dataclasses import dataclass

import numpy as np

from novikoff import text
from novikoff.arrays import dense
from novikoff.model import Model
from novikoff.predictors import KernelSum, Linear, Predictor
from novikoff.trace import Trace


@dataclass
class Step:
    row: int  # in the trace's samples
    before: Predictor
    after: Predictor
    heading: str
    arithmetic: list[str]
    result: str


def _number(value: float) -> str:
    return text.number(value, 5)


def _factor(value: float) -> str:
    return f"({_number(value)})" if value < 0 else _number(value)


def _vector(values: np.ndarray) -> str:
    return text.vector(values, 5, most=4)


def predictor_after(trace: Trace, count: int, class_at_zero: int) -> Linear | KernelSum:
    """The live weights once `count` updates have been made."""
    if trace.is_linear:
        return Linear.of(trace.full_planes[count - 1] if count else trace.start, class_at_zero)
    log, (rows, places) = trace.log[:count], np.unique(trace.sample_row[:count], return_inverse=True)
    signed = np.zeros((max(2, len(trace.start)), len(rows)))
    np.add.at(signed, (log["own"], places), log["step"])
    np.add.at(signed, (log["rival"], places), -log["step"])
    signed = signed[-len(trace.start) :]
    bias = trace.start[:, -1] + trace.bias_rate * signed.sum(axis=1)
    return KernelSum(trace.kernel, trace.kernel.scaling.apply(trace.samples.X[rows]), rows, signed, bias, class_at_zero)


def step_of(model: Model, trace: Trace, update: int) -> Step:
    entry, row = trace.log[update], int(trace.sample_row[update])
    before, after = (predictor_after(trace, count, model.learner.rule.class_at_zero) for count in (update, update + 1))
    x, eta, own, rival = (dense(trace.samples.X[[row]])[0], _number(entry["step"]), entry["own"], entry["rival"])
    scores, limit = before.scores(trace.samples.X[[row]])[0], _number(model.learner.rule.margin)
    if len(scores) > 1:
        mine, other = (text.printable(model.classes[c]) for c in (own, rival))
        lines = [
            f"x = {_vector(x)}, class {mine}",
            f"score of {mine} = {_number(scores[own])}",
            f"best rival, {other} = {_number(scores[rival])}",
            f"lead = {_number(scores[own] - scores[rival])} ≤ {limit}",
        ]
        result = f"{eta} × the row is added to {mine}, and taken from {other}"
    else:
        y = 2 * own - 1
        lines, result = [f"x = {_vector(x)}, y = {y:+d}"], f"b = {_number(after.bias[0])}"
        if isinstance(before, Linear):
            lines.append(
                f"w·x + b = {_vector(before.weights[0])}·{_vector(x)} + {_factor(before.bias[0])} = "
                f"{_number(scores[0])}"
            )
        lines.append(f"y × score = {_factor(y)} × {_factor(scores[0])} = {_number(y * scores[0])} ≤ {limit}")
        if trace.dual:
            alpha = trace.log["step"][:update][trace.sample_row[:update] == row].sum()
            lines.append(f"α of row {entry['row'] + 1} ← {_number(alpha)} + {eta}")
        changes = f"{eta} × {_factor(y)} × {_vector(x)}", f"{eta} × {_factor(y)}"
        if isinstance(before, Linear) and isinstance(after, Linear):
            if model.settings.standardize:
                lines.append("the step on standardised columns gives")
                changes = (_vector(after.weights[0] - before.weights[0]), _factor(after.bias[0] - before.bias[0]))
            lines.append(f"w ← {_vector(before.weights[0])} + {changes[0]}")
            result = f"w = {text.vector(after.weights[0], most=4)}, b = {text.number(after.bias[0])}"
        if trace.bias_rate:
            lines.append(f"b ← {_number(before.bias[0])} + {changes[1]}")
    heading = (
        f"Update {update + 1:,} of {len(trace):,}: row {entry['row'] + 1:,} was "
        f"{'within the margin' if model.learner.rule.margin else 'a mistake'}"
    )
    if update + 1 == len(trace) and model.outcome.status == "converged":
        lines.append("After this, a whole pass finds no mistake.")
    return Step(row, before, after, heading, lines, result)
