"""A verdict on separability, in words and tables."""

from typing import TYPE_CHECKING, Any

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Integers
from novikoff.base.text import TextTable
from novikoff.linear.labels import positive_among, sign_for

if TYPE_CHECKING:
    from novikoff.proofs.result import Separability


def report(proof: "Separability", lines: Integers | None = None) -> str:
    shown = text.fields(facts_of(proof))
    if proof.separable is not False:
        return shown
    return f"{shown}\n\n{conflict_meaning(proof)}\n{text.table(*conflict_table(proof, lines))}"


def as_html(proof: "Separability") -> str:
    first, *others = facts_of(proof)
    shown = text.html_table(first, others)
    return shown + text.html_table(*conflict_table(proof)) if proof.separable is False else shown


def conflict_sentence(proof: "Separability") -> str:
    return f"rows {text.listing(np.unique(proof.conflict.rows) + 1)} conflict"


def conflict_meaning(proof: "Separability") -> str:
    if proof.fit_intercept and proof.conflict.class_count == 2:
        return "With the row weights below, both classes have the same mean, so their convex hulls meet:"
    return "With the row weights below, the updates on these rows cancel, so no model is right on all of them:"


def facts_of(proof: "Separability") -> list[list[str]]:
    facts = [["separable", {True: "yes", False: "no", None: f"undecided: {proof.reason}"}[proof.separable]]]
    if (left_out := proof.rows_with_gaps) is not None:
        facts.append(
            ["", f"on the complete rows; those with a missing number are left out: {text.listing(left_out + 1)}"]
        )
    if proof.separable and proof.witness is not None:
        facts += _separator_facts(proof)
    if proof.separable is False and proof.follow_up is not None:
        facts += _certainty_facts(proof)
    for name, result in proof.against_rest.items():
        verdict = {True: "separable", False: "not separable", None: "undecided"}[result.separable]
        facts.append([f"{name} against the rest", verdict])
    return facts


def _certainty_facts(proof: "Separability") -> list[list[str]]:
    rows = proof.certain_rows
    if rows is None:
        return [["quasi-separated rows", f"unknown. {proof.certain_reason}"]]
    if not len(rows):
        return [["quasi-separated rows", "none: a plane that puts any row on its right side puts another on the wrong"]]
    facts = [
        ["quasi-separated rows", f"{text.count(len(rows), 'row')}: {text.listing(rows + 1, 13)}"],
        ["", "one plane gets these rows strictly right, and no row wrong; they do not cause the conflict"],
        ["its columns", text.listing(proof.certain_columns or ["none: the bias alone"])],
    ]
    if len(proof.classes) == 2:
        weights = np.asarray(proof.certain_coef)
        bias = text.number(np.asarray(proof.certain_intercept).item(), 5)
        facts.append(["that plane", f"w = {text.vector(weights[weights != 0], 5, 8)}, b = {bias}"])
    return [*facts, ["meaning", "quasi-complete separation: logistic regression's weights grow without limit"]]


def _separator_facts(proof: "Separability") -> list[list[str]]:
    weights, bias = proof.separator
    facts = []
    if len(bias) == 1:
        size = max(weights.max(), -weights.min())
        name = "widest separator w" if proof.optimal else "separator w"
        sign = sign_for(positive_among(proof.classes, None))
        shown = weights[0] if sign > 0 else -weights[0]  # a product would fill the memory of a very wide w
        facts += [[name, text.vector(shown, 7, beside=size)], ["b", text.number(sign * bias[0], 7)]]
    at_least = "" if proof.optimal else "at least "
    for name, hedge, figure in (
        ("margin", at_least, proof.margin),
        ("radius R", "", proof.radius),
        ("γ", at_least, proof.gamma),
        ("mistake bound (R/γ)²", "", proof.mistake_bound),
    ):
        facts.append([name, hedge + text.number(figure or 0.0, 7)])
    return facts


def conflict_table(proof: "Separability", lines: Integers | None = None) -> TextTable:
    conflict = proof.conflict
    columns: dict[str, Any] = {"row": conflict.rows + 1}
    if lines is not None and (lines[conflict.rows] != conflict.rows + 1).any():
        columns["line"] = lines[conflict.rows]
    columns["class"] = conflict.labels
    if conflict.class_count > 2:
        columns["against"] = conflict.rivals
    columns["weight"] = [text.number(weight, 6) for weight in conflict.weights]
    return list(columns), [list(row) for row in zip(*columns.values(), strict=True)]
