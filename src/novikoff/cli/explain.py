from dataclasses import asdict

from novikoff.analysis.explanations import Explained, Explanation
from novikoff.analysis.online_explanations import OnlineExplanation
from novikoff.base.errors import InputError
from novikoff.cli import console, saved_tagger
from novikoff.cli.arguments import Arguments
from novikoff.cli.saved_online import files_for
from novikoff.storage import models
from novikoff.tables.reading.dataset import hold_all, require_all
from novikoff.tables.reading.table import Table, features_of
from novikoff.tagging.tagger import Tagger
from novikoff.training.model import Model
from novikoff.training.online.perceptron import OnlinePerceptron


def run(args: Arguments) -> None:
    console.check_outputs([args.plot], [args.model, *args.data])
    model = models.read(args.model, object)
    if isinstance(model, Tagger):
        saved_tagger.explain(args, model)
        return
    if isinstance(model, OnlinePerceptron):
        explained, count = _explain_online(args, model)
    else:
        assert isinstance(model, Model)
        explained, count = _explain(args, model)
    if not all(1 <= row <= count for row in args.rows):
        raise InputError(f"--rows takes row numbers from 1 to {count:,}.")
    rows = [explained.row(row - 1) for row in args.rows]
    if args.plot:
        from novikoff import plot

        plot.explanation(explained, row=rows[0].row if rows else None).save(args.plot)
    if args.json:
        strongest = {str(name): terms for name, terms in explained.strongest.items()}
        parts = [asdict(row) | {"row": row.row + 1} for row in rows]
        console.print_json({"importance": explained.importance, "strongest": strongest, "rows": parts})
    elif rows:
        print(*(f"Row {row.row + 1:,}\n{row!r}" for row in rows), sep="\n\n")
    else:
        print(explained.report(console.width()))


def _explain(args: Arguments, model: Model) -> tuple[Explained, int]:
    table = Table.for_model(args.data, console.reading_options(args), model, needs_labels=False)
    store = hold_all(table)
    require_all(table, store)
    explained = Explanation(model, features_of(store.rows, table.encoding, table.events))
    console.note(args, *table.notes())
    return explained, store.seen


def _explain_online(args: Arguments, model: OnlinePerceptron) -> tuple[Explained, int]:
    rows = [record.row for file in files_for(args, model) for batch in file.batches() for record in batch]
    return OnlineExplanation(model, rows), len(rows)
