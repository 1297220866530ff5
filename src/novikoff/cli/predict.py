from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from novikoff.base.atomic import replacing
from novikoff.cli import console
from novikoff.cli.answers import Answers, Lines, needs_probabilities
from novikoff.cli.arguments import Arguments
from novikoff.model.model import Model
from novikoff.reading.rows import Rows, rows_for


def run(args: Arguments) -> None:
    output = None if args.output == "-" else args.output
    console.check_outputs([output], [args.model, *args.data])
    model = Model.load(args.model)
    with _writer(output) as write:
        console.commands_for(model, "predict").predict(args, model, write)


def predict(args: Arguments, model: Model, write: Callable[[str], object]) -> None:
    model = console.deciding(args, model)
    if needs_probabilities(args):
        model.decision.require_probabilities()
    lines = Lines(args, model.classes.tolist(), for_a_spreadsheet=args.output not in (None, "-"))
    if args.top and model.decision.threshold not in (None, 0.5):
        console.note(args, "--top lists the likeliest labels, and does not use the model's threshold.")
    rows = rows_for(model, args.data, console.reading_options(args), needs_labels=False)
    if args.copy:
        write(lines.header(*rows.header()))
    with console.Bar(args) as bar:
        for batch in rows.batches(None if rows.is_live else bar.for_rows("predicting")):
            write(lines.of(rows.copied(batch), _answers(args, model, rows, batch)))
    console.note(args, *rows.notes())


def _answers(args: Arguments, model: Model, rows: Rows, batch: Any) -> Answers:
    few = rows.few_features(batch)
    if few is None and not (args.scores or needs_probabilities(args)):
        return Answers(model.classify(rows.features(batch)))
    scores = model.scores(rows.features(batch)) if few is None else model.scorer.scores_of_few(few)
    return Answers(model.winners(scores), scores, model.probabilities(scores) if needs_probabilities(args) else None)


@contextmanager
def _writer(path: str | None) -> Iterator[Callable[[str], object]]:
    if path is None:
        yield partial(print, end="", flush=True)
    else:
        with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            yield file.write
