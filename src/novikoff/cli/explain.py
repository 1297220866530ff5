from dataclasses import asdict

from novikoff.analysis.explanations import Explanation
from novikoff.base.arrays import stack
from novikoff.base.errors import InputError
from novikoff.cli import console
from novikoff.cli.arguments import Arguments
from novikoff.linear.matrices import as_matrix
from novikoff.model.model import Model
from novikoff.reading.rows import rows_for


def run(args: Arguments) -> None:
    console.check_outputs([args.plot], [args.model, *args.data])
    model = Model.load(args.model)
    console.commands_for(model, "explain").explain(args, model)


def explain(args: Arguments, model: Model) -> None:
    data = rows_for(model, args.data, console.reading_options(args), needs_labels=False)
    parts = [*map(data.features, data.batches())]
    if not parts:
        raise data.no_rows()
    explained = Explanation(model, as_matrix(stack(parts)))
    count = sum(part.shape[0] for part in parts)
    console.note(args, *data.notes())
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
