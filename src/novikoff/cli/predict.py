from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from novikoff.base.arrays import Matrix
from novikoff.base.atomic import replacing
from novikoff.cli import console, options
from novikoff.cli.answers import Answers, Lines, needs_probabilities
from novikoff.cli.arguments import Arguments
from novikoff.storage import models
from novikoff.tables.encoding.cells import Texts
from novikoff.tables.reading.live import open_as_it_comes
from novikoff.tables.reading.table import COPIED, Table
from novikoff.tagging.tagger import Tagger
from novikoff.training.model import Model
from novikoff.training.online.perceptron import OnlinePerceptron


def run(args: Arguments) -> None:
    output = None if args.output == "-" else args.output
    console.check_outputs([output], [args.model, *args.data])
    model = models.read(args.model, object)
    if isinstance(model, Tagger):
        from novikoff.cli import saved_tagger

        with _writer(output) as write:
            saved_tagger.predict(args, model, write)
        return
    if isinstance(model, OnlinePerceptron):
        _predict_online(args, model, output)
        return
    assert isinstance(model, Model)
    _predict(args, options.deciding(args, model), output)


def _predict(args: Arguments, model: Model, output: str | None) -> None:
    if needs_probabilities(args):
        model.require_probabilities()
    lines = Lines(args, model.classes.tolist(), for_a_spreadsheet=output is not None)
    if args.top and model.threshold not in (None, 0.5):
        console.note(args, "--top lists the likeliest labels, and does not use the model's threshold.")
    table = _table(args, model)
    with _writer(output) as write, console.Bar(args) as bar:
        if args.copy:
            write(lines.header([*map(table.readers[0].column, args.copy)], table.encoding.label))
        for batch in table.batches(None if table.readers[0].is_live else bar.for_rows("predicting")):
            copied = [batch.texts[f"{COPIED}{name}"] for name in args.copy]
            write(lines.of(copied, _answers(args, model, table.features(batch))))
    console.note(args, *table.notes())


def _answers(args: Arguments, model: Model, X: Matrix) -> Answers:
    if not (args.scores or needs_probabilities(args)):
        return Answers(model.decider.classify(X))
    scores = model.decider.scores(X)
    probabilities = model.probabilities(scores) if needs_probabilities(args) else None
    return Answers(model.decider.winners(scores), scores, probabilities)


def _table(args: Arguments, model: Model) -> Table:
    reading = console.reading_options(args)
    if len(args.data) > 1:
        return Table.for_model(args.data, reading, model, needs_labels=False)
    return open_as_it_comes(args.data[0], lambda source: Table.for_model([source], reading, model, needs_labels=False))


def _predict_online(args: Arguments, model: OnlinePerceptron, output: str | None) -> None:
    from novikoff.cli.saved_online import OnlineDecision, files_for

    decision = OnlineDecision(args, model)
    lines = Lines(args, decision.classes.tolist(), for_a_spreadsheet=output is not None)
    with _writer(output) as write:
        for number, file in enumerate(files_for(args, model)):
            if args.copy and not number:
                write(lines.header(file.copied, model.memory.table.label))
            for records in filter(None, map(list, file.batches())):
                copied = [*map(Texts.of_list, zip(*(record.copied for record in records), strict=True))]
                write(lines.of(copied, Answers(*decision.answers(records))))


@contextmanager
def _writer(path: str | None) -> Iterator[Callable[[str], object]]:
    if path is None:
        yield partial(print, end="", flush=True)
    else:
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            yield file.write
