from argparse import Namespace
from dataclasses import replace

import numpy as np

from novikoff import proofs
from novikoff.cli import console
from novikoff.reading.dataset import read_all


def run(args: Namespace) -> None:
    console.check_outputs([args.plot], args.data)
    dataset = read_all(args.data, replace(console.reading_options(args), may_have_one_class=True))
    X, y = dataset.X, dataset.y
    if args.positive is not None:
        from novikoff.encoding.spellings import class_called

        positive = class_called(args.positive, np.unique(y))
        y = y == positive
    proof = proofs.separability(X, y, fit_intercept=args.fit_intercept, budget=args.budget or proofs.BUDGET)
    if args.positive is not None:
        proof = proof.with_class_names(np.array(["the rest", positive], dtype=object))
    lines = dataset.lines if len(args.data) == 1 else None
    drawing = None
    if args.plot or args.show:
        from novikoff import plot

        names = dataset.feature_names if dataset.encoding.has_header and X.shape[1] <= 3 else None
        drawing = plot.separability(proof, X, y, feature_names=names)
        if args.plot:  # before anything is printed, which could fail
            drawing.save(args.plot)
    console.note(args, *dataset.messages)
    if args.json:
        figures = {
            name: getattr(proof, name)
            for name in ("separable", "margin", "radius", "gamma", "mistake_bound", "conflict_weights", "reason")
        }
        rows = proof.conflict_rows
        console.print_json(
            figures
            | {
                "conflict_rows": None if rows is None else rows + 1,
                "conflict_lines": None if rows is None else dataset.lines[rows],
            }
            | {"weights": proof.coef, "bias": proof.intercept, "classes": proof.classes}
            | {"against_rest": {str(name): each.separable for name, each in proof.against_rest.items()}}
        )
    else:
        print(proof.report(lines))
    if drawing is not None and args.show:
        drawing.show()
