from dataclasses import replace
from typing import Any

import numpy as np

from novikoff import proofs
from novikoff.analysis.questions import separability_of_complete_rows
from novikoff.base import text
from novikoff.base.arrays import Integers
from novikoff.cli import console
from novikoff.cli.arguments import Arguments
from novikoff.linear.samples import samples_from
from novikoff.model.cells.spellings import class_called
from novikoff.proofs import Separability
from novikoff.proofs.findings import Removal
from novikoff.reading.dataset import read_all


def run(args: Arguments) -> None:
    console.check_outputs([args.plot], args.data)
    dataset = read_all(args.data, replace(console.reading_options(args), may_have_one_class=True), with_fills=False)
    X = dataset.X
    y = dataset.y
    if args.positive is not None:
        positive = class_called(args.positive, np.unique(y))
        y = y == positive
    columns = proofs.UserColumns(dataset.encoding.names_of)
    budget = args.budget or proofs.BUDGET
    proof = separability_of_complete_rows(*samples_from(X, y), dataset.is_complete, args.fit_intercept, budget, columns)
    if args.positive is not None:
        proof = proof.with_class_names(np.array(["the rest", positive], dtype=object))
    removal = proof.fewest_to_remove(args.budget) if args.remove else None
    drawing = None
    if args.plot or args.show:
        from novikoff import plot

        names = dataset.feature_names if dataset.encoding.has_header and X.shape[1] <= 3 else None
        drawing = plot.separability(proof, X, y, feature_names=names)
        if args.plot:  # before anything is printed, which could fail
            drawing.save(args.plot)

    console.note(args, *dataset.messages)
    if args.json and proof.rows_with_gaps is not None:
        console.note(
            args, f"The verdict is on the complete rows, without {len(proof.rows_with_gaps):,} that have gaps."
        )
    widest = max(dataset.encoding.columns, key=lambda column: column.width, default=None)
    if proof.separable and widest is not None and widest.width > max(len(y) / 4, 10):
        console.note(
            args,
            f"Column {widest.name!r} makes {widest.width:,} features for {len(y):,} rows, which could separate "
            "almost any labels. --ignore leaves it out.",
        )
    lines = dataset.lines if len(args.data) == 1 else None
    if args.json:
        console.print_json(_verdict(proof, dataset.lines) | _certainty(proof) | _removal(removal, dataset.lines))
    else:
        print(proof.report(lines))
        if removal is not None:
            print("\n" + text.fields(removal.facts(1, lines)))
        elif proof.separable is False:
            console.note(args, "--remove finds the fewest rows whose removal makes the classes separable.")
    if drawing is not None and args.show:
        drawing.show()


def _verdict(proof: Separability, lines: Integers) -> dict[str, Any]:
    names = "separable", "margin", "radius", "gamma", "mistake_bound", "conflict_weights", "reason", "classes"
    rows = proof.conflict_rows
    return {name: getattr(proof, name) for name in names} | {
        "conflict_rows": None if rows is None else rows + 1,
        "conflict_lines": None if rows is None else lines[rows],
        "weights": proof.coef,
        "bias": proof.intercept,
        "against_rest": {str(name): each.separable for name, each in proof.against_rest.items()},
    }


def _certainty(proof: Separability) -> dict[str, Any]:
    rows = proof.certain_rows
    return {
        "certain_rows": None if rows is None else rows + 1,
        "certain_columns": proof.certain_columns,
        "certain_weights": proof.certain_coef,
        "certain_bias": proof.certain_intercept,
    }


def _removal(removal: Removal | None, lines: Integers) -> dict[str, Any]:
    if removal is None:
        return {"remove": None}
    facts = {"rows": removal.rows + 1, "lines": lines[removal.rows], "proved": removal.proved}
    return {"remove": facts | {"lower_bound": removal.lower_bound, "weights": removal.coef, "bias": removal.intercept}}
