import numpy as np

from novikoff.analysis import trials
from novikoff.analysis.metrics import MOST_SCORES, Confusion
from novikoff.analysis.thresholds import USUAL
from novikoff.base import text
from novikoff.base.errors import InputError
from novikoff.cli import console, metrics
from novikoff.cli.arguments import Arguments
from novikoff.linear.labels import require_just_two
from novikoff.linear.samples import Samples
from novikoff.model.model import Model
from novikoff.reading.rows import Rows, rows_for

_WIDEST_MATRIX = 30
Thresholds = list[dict[str, float | None]]


def run(args: Arguments) -> None:
    model = Model.load(args.model)
    console.commands_for(model, "evaluate").evaluate(args, model)


def evaluate(args: Arguments, model: Model) -> None:
    model = console.deciding(args, model)
    if args.thresholds:
        model.decision.require_probabilities()
    rows = rows_for(model, args.data, console.reading_options(args), needs_labels=True)
    confusion = tested_on(args, rows, model)
    classes = rows.classes
    console.note(args, *metrics.no_better_than_baseline(model, confusion))
    thresholds = _thresholds(model, confusion) if args.thresholds else None
    if args.json:
        _print_json(model, confusion, classes.tolist(), thresholds)
        return
    _print_text(model, confusion, classes.tolist())
    if thresholds:
        print(f"\n{_table_of(model, thresholds)}")


def _thresholds(model: Model, confusion: Confusion) -> Thresholds:
    require_just_two(model.classes, "thresholds")
    precision_recall = confusion.precision_recall(model.decision.calibration)
    if precision_recall is None or model.decision.stated_threshold is None:
        raise InputError(f"--thresholds needs a model of two classes, and at most {MOST_SCORES:,} rows.")
    return [precision_recall.at(threshold) for threshold in sorted({*USUAL, model.decision.stated_threshold})]


def _table_of(model: Model, thresholds: Thresholds) -> str:
    body = []
    for row in thresholds:
        mark = "the model's" if row["threshold"] == model.decision.stated_threshold else ""
        body.append(
            [f"{row['threshold']:.3g}", _share(row["precision"]), _share(row["recall"]), f"{row['flagged']:,}", mark]
        )
    table = text.table(["threshold", "precision", "recall", f"rows called {metrics.positive_of(model)}", ""], body)
    return "\n".join(line.rstrip() for line in table.splitlines())


def _average_precision(confusion: Confusion) -> float | None:
    precision_recall = confusion.precision_recall()
    return None if precision_recall is None else precision_recall.average_precision


def _print_json(model: Model, confusion: Confusion, classes: list[object], thresholds: Thresholds | None) -> None:
    facts = {
        "rows": confusion.rows,
        **confusion.metrics(),
        "error_rate": confusion.errors / confusion.rows,
        **metrics.positive_in_json(model),
        "average_precision": _average_precision(confusion),
        "precision": confusion.precision,
        "recall": confusion.recall,
        "classes": classes,
        "confusion": confusion.counts,
        "thresholds": thresholds,
    }
    console.print_json(facts)


def _print_text(model: Model, confusion: Confusion, classes: list[object]) -> None:
    facts = {
        "rows": f"{confusion.rows:,}",
        "accuracy": text.percent(confusion.accuracy),
        "error rate": f"{text.percent(confusion.errors / confusion.rows)} ({text.count(confusion.errors, 'error')})",
        "also": metrics.beside_accuracy(confusion.metrics(), model),
    }
    if (precision := _average_precision(confusion)) is not None:
        facts[""] = f"average precision {precision:.3f} for {metrics.positive_of(model)}"
    if model.decision.calibration is not None:
        facts["decision"] = metrics.decision_of(model)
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


def tested_on(args: Arguments, rows: Rows, model: Model) -> Confusion:
    confusion = Confusion(np.zeros((0, 0), np.int64))
    with console.Bar(args) as bar:
        for batch in rows.batches(bar.for_rows("testing")):
            samples = Samples.of(rows.features(batch), rows.labels([batch]))
            confusion += trials.confusion_on(model, samples, rows.classes)
    if not confusion.rows:
        raise rows.no_rows()
    strangers = text.listing(rows.coder.strangers)
    if not confusion.class_sizes[: len(model.classes)].any():
        raise InputError(
            f"{rows.name} has the labels {strangers}, but the model's classes are {text.listing(model.classes)}."
        )
    console.note(args, *rows.notes())
    if strangers:
        console.note(args, f"The model never saw the class {strangers}; those rows count as errors.")
    return confusion
