import numpy as np

from novikoff.analysis import trials
from novikoff.analysis.metrics import Confusion
from novikoff.base import text
from novikoff.base.errors import InputError
from novikoff.cli import console, figures
from novikoff.cli.arguments import Arguments
from novikoff.linear.samples import Samples
from novikoff.storage import models
from novikoff.tables.reading.table import Table
from novikoff.training.model import Model

_WIDEST_MATRIX = 30


def run(args: Arguments) -> None:
    model = models.read(args.model, Model)
    table = Table.for_model(args.data, console.reading_options(args), model, needs_labels=True)
    confusion = tested_on(args, table, model)
    classes = table.classes.tolist()
    console.note(args, *figures.no_better_than_baseline(model, confusion))
    if args.json:
        _print_json(confusion, classes)
    else:
        _print_text(confusion, classes)


def _print_json(confusion: Confusion, classes: list[object]) -> None:
    facts = {
        "rows": confusion.rows,
        **confusion.figures(),
        "error_rate": confusion.errors / confusion.rows,
        "precision": confusion.precision,
        "recall": confusion.recall,
        "classes": classes,
        "confusion": confusion.counts,
    }
    console.print_json(facts)


def _print_text(confusion: Confusion, classes: list[object]) -> None:
    facts = {
        "rows": f"{confusion.rows:,}",
        "accuracy": text.percent(confusion.accuracy),
        "error rate": f"{text.percent(confusion.errors / confusion.rows)} ({text.count(confusion.errors, 'error')})",
        "beside it": figures.beside_accuracy(confusion.figures()),
    }
    print(text.fields(facts.items()), end="\n\n")
    names = [text.shortened(name, console.width() - 30) for name in classes]
    if len(names) <= _WIDEST_MATRIX:
        body = [[name, *row] for name, row in zip(names, confusion.counts, strict=True)]
        room = max(console.width() // (len(names) + 1) - 2, 4)
        matrix = text.table(["true \\ predicted", *(text.shortened(name, room) for name in names)], body)
        if len(matrix.partition("\n")[0]) <= console.width():
            print(matrix, end="\n\n")
    columns = names, map(_share, confusion.precision), map(_share, confusion.recall), confusion.class_sizes
    print(text.table(["class", "precision", "recall", "rows"], zip(*columns, strict=True)))


def _share(share: float | None) -> str:
    return "-" if share is None else text.percent(share)


def tested_on(args: Arguments, table: Table, model: Model) -> Confusion:
    confusion = Confusion(np.zeros((0, 0), np.int64))
    with console.Bar(args) as bar:
        for batch in table.batches(bar.for_rows("testing")):
            samples = Samples.of(table.features(batch), table.labels([batch]))
            confusion += trials.confusion_on(model, samples, table.classes)
    name = table.name
    strangers = text.listing(table.coder.strangers)
    if not confusion.rows:
        raise table.no_rows()
    if not confusion.class_sizes[: len(model.classes)].any():
        raise InputError(
            f"{name} has the labels {strangers}, but the model's classes are {text.listing(model.classes)}."
        )
    console.note(args, *table.notes())
    if strangers:
        console.note(args, f"The model never saw the class {strangers}; those rows count as errors.")
    return confusion
