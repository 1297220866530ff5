from argparse import Namespace

import numpy as np

from novikoff import text
from novikoff.cli import console
from novikoff.errors import InputError
from novikoff.io import model_file
from novikoff.io.table import Table
from novikoff.model import Model

_WIDEST_MATRIX = 30


def run(args: Namespace) -> None:
    options, model = console.reading_options(args), model_file.read(args.model)
    table = Table.for_model(args.data, options, model, needs_labels=True)
    confusion = confusion_on(args, table, model)
    right, rows, classes = confusion.diagonal(), int(confusion.sum()), table.classes.tolist()
    precision, recall = (
        [hits / total if total else None for hits, total in zip(right, confusion.sum(axis), strict=True)]
        for axis in (0, 1)
    )
    errors = rows - int(right.sum())
    if args.json:
        rates = {
            "accuracy": (rows - errors) / rows,
            "error_rate": errors / rows,
            "precision": precision,
            "recall": recall,
        }
        return console.print_json({"rows": rows, **rates, "classes": classes, "confusion": confusion})
    print(
        text.fields(
            [
                ("rows", f"{rows:,}"),
                ("accuracy", text.percent(1 - errors / rows)),
                ("error rate", f"{text.percent(errors / rows)} ({text.count(errors, 'error')})"),
            ]
        )
    )
    if len(classes) <= _WIDEST_MATRIX:
        print(
            "\n"
            + text.table(
                ["true \\ predicted", *classes], [[name, *row] for name, row in zip(classes, confusion, strict=True)]
            )
        )
    shares = (["-" if share is None else text.percent(share) for share in column] for column in (precision, recall))
    print(
        "\n"
        + text.table(
            ["class", "precision", "recall", "rows"], list(zip(classes, *shares, confusion.sum(axis=1), strict=True))
        )
    )
    return None


def confusion_on(args: Namespace, table: Table, model: Model) -> np.ndarray:
    """True classes down, predicted ones across. Labels that the model does not know come last."""
    confusion = np.zeros((0, 0), np.int64)
    with console.Bar(args) as bar:
        table.watcher = lambda rows: bar.show("testing", rows, None, "rows")
        for batch in table.batches():
            table.take_classes(table.classes, [batch])
            confusion = np.pad(confusion, (0, len(table.classes) - len(confusion)))
            predicted = model.predictor.classify(table.encoding.encode(batch, table.events))
            np.add.at(confusion, (table.labels(batch), predicted.clip(max=len(model.classes) - 1)), 1)
    name, strangers = table.readers[0].name, text.listing(table.classes[len(model.classes) :])
    if not confusion.any():
        raise InputError(f"{name} has no labelled rows of data.")
    if not confusion[: len(model.classes)].any():
        raise InputError(
            f"{name} has the labels {strangers}, but the model's classes are {text.listing(model.classes)}."
        )
    console.note(
        args,
        *table.notes(),
        *([f"The model never saw the class {strangers}; those rows count as errors."] * bool(strangers)),
    )
    return confusion
