import numpy as np

from novikoff.analysis import trials
from novikoff.analysis.metrics import MOST_SCORES, Confusion, Scored
from novikoff.analysis.thresholds import USUAL
from novikoff.base import text
from novikoff.base.arrays import Labels
from novikoff.base.errors import InputError, Message
from novikoff.cli import console, figures, options, saved_tagger
from novikoff.cli.arguments import Arguments
from novikoff.cli.figures import Deciding
from novikoff.linear.labels import require_just_two
from novikoff.linear.samples import Samples
from novikoff.storage import models
from novikoff.tables.encoding.cells import Texts
from novikoff.tables.encoding.classes import LabelCoder
from novikoff.tables.reading.table import Table
from novikoff.tagging.tagger import Tagger
from novikoff.training.model import Model
from novikoff.training.online.perceptron import OnlinePerceptron

_WIDEST_MATRIX = 30
Thresholds = list[dict[str, float | None]]


def run(args: Arguments) -> None:
    saved = models.read(args.model, object)
    if isinstance(saved, Tagger):
        saved_tagger.evaluate(args, saved)
        return
    model: Deciding
    if isinstance(saved, OnlinePerceptron):
        model, confusion, classes = _test_online(args, saved)
    else:
        assert isinstance(saved, Model)
        model = saved = options.deciding(args, saved)
        if args.thresholds:
            saved.require_probabilities()
        table = Table.for_model(args.data, console.reading_options(args), saved, needs_labels=True)
        confusion = tested_on(args, table, saved)
        classes = table.classes
        console.note(args, *figures.no_better_than_baseline(saved, confusion))
    thresholds = _thresholds(model, confusion) if args.thresholds else None
    if args.json:
        _print_json(model, confusion, classes.tolist(), thresholds)
        return
    _print_text(model, confusion, classes.tolist())
    if thresholds:
        print(f"\n{_table_of(model, thresholds)}")


def _thresholds(model: Deciding, confusion: Confusion) -> Thresholds:
    require_just_two(model.classes, "thresholds")
    flagged = confusion.flagged(model.calibration)
    if flagged is None or model.stated_threshold is None:
        raise InputError(f"--thresholds needs a model of two classes, and at most {MOST_SCORES:,} rows.")
    return [flagged.at(threshold) for threshold in sorted({*USUAL, model.stated_threshold})]


def _table_of(model: Deciding, thresholds: Thresholds) -> str:
    body = []
    for row in thresholds:
        mark = "the model's" if row["threshold"] == model.stated_threshold else ""
        body.append(
            [f"{row['threshold']:.3g}", _share(row["precision"]), _share(row["recall"]), f"{row['flagged']:,}", mark]
        )
    table = text.table(["threshold", "precision", "recall", f"rows called {figures.positive_of(model)}", ""], body)
    return "\n".join(line.rstrip() for line in table.splitlines())


def _average_precision(confusion: Confusion) -> float | None:
    flagged = confusion.flagged()
    return None if flagged is None else flagged.average_precision


def _print_json(model: Deciding, confusion: Confusion, classes: list[object], thresholds: Thresholds | None) -> None:
    facts = {
        "rows": confusion.rows,
        **confusion.figures(),
        "error_rate": confusion.errors / confusion.rows,
        **figures.positive_in_json(model),
        "average_precision": _average_precision(confusion),
        "precision": confusion.precision,
        "recall": confusion.recall,
        "classes": classes,
        "confusion": confusion.counts,
        "thresholds": thresholds,
    }
    console.print_json(facts)


def _print_text(model: Deciding, confusion: Confusion, classes: list[object]) -> None:
    facts = {
        "rows": f"{confusion.rows:,}",
        "accuracy": text.percent(confusion.accuracy),
        "error rate": f"{text.percent(confusion.errors / confusion.rows)} ({text.count(confusion.errors, 'error')})",
        "also": figures.beside_accuracy(confusion.figures(), model),
    }
    if (precision := _average_precision(confusion)) is not None:
        facts[""] = f"average precision {precision:.3f} for {figures.positive_of(model)}"
    if model.calibration is not None:
        facts["decision"] = figures.decision_of(model)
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
    if not confusion.rows:
        raise table.no_rows()
    _check_labels(args, table.name, table.coder, confusion, *table.notes())
    return confusion


def _test_online(args: Arguments, model: OnlinePerceptron) -> tuple[Deciding, Confusion, Labels]:
    from novikoff.cli.saved_online import OnlineDecision, files_for

    decision = OnlineDecision(args, model)
    coder = LabelCoder(decision.classes)
    confusion = Confusion(np.zeros((0, 0), np.int64))
    for file in files_for(args, model, needs_labels=True):
        for batch in file.batches():
            if records := [record for record in batch if record.label is not None]:
                labels = coder.numbers(Texts.of_list([record.label for record in records]), records[0].origin)
                chosen, scores, _ = decision.answers(records)
                counts = Confusion.of(labels, chosen, len(coder.classes)).counts
                confusion += Confusion(
                    counts, (Scored(labels, scores, np.arange(len(decision.classes))),), decision.positive
                )
    if not confusion.rows:
        raise InputError(f"{args.data[0]} has no labelled rows of data.")
    _check_labels(args, args.data[0], coder, confusion)
    return decision, confusion, coder.classes


def _check_labels(args: Arguments, name: str, coder: LabelCoder, confusion: Confusion, *notes: Message) -> None:
    strangers = text.listing(coder.strangers)
    own = coder.classes[: len(coder.classes) - len(coder.strangers)]
    if not confusion.class_sizes[: len(own)].any():
        raise InputError(f"{name} has the labels {strangers}, but the model's classes are {text.listing(own)}.")
    console.note(args, *notes)
    if strangers:
        console.note(args, f"The model never saw the class {strangers}; those rows count as errors.")
