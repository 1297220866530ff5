import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl

from novikoff import text
from novikoff.cli import console
from novikoff.errors import InputError
from novikoff.reading.table import COPIED, Table
from novikoff.storage import model_file
from novikoff.storage.atomic import replacing


def run(args: Namespace) -> None:
    output = None if args.output == "-" else args.output
    console.check_outputs([output], [args.model, *args.data])
    options, model = console.reading_options(args), model_file.read(args.model)
    table = Table.for_model(args.data, options, model, needs_labels=False)
    as_csv = bool(output or args.scores or args.copy)

    def spell(cell: Any) -> str:
        shown = text.inert(cell) if output else text.printable(cell)
        # Spreadsheets split on semicolons too.
        return '"' + shown.replace('"', '""') + '"' if as_csv and set(shown) & set(',;"') else shown

    names = pl.Series("label", map(spell, model.classes.tolist()))
    if args.copy and table.readers[0].is_libsvm:
        raise InputError("A LIBSVM file has no columns for --copy.")
    with _writer(output) as write, console.Bar(args) as bar:
        table.watcher = lambda rows: bar.show("predicting", rows, None, "rows")
        if args.copy:
            scored = [f"score {name}" for name in model.classes] if len(names) > 2 else ["score"]
            header = [*map(table.readers[0].column, args.copy), table.encoding.label, *scored * args.scores]
            write(",".join(map(spell, header)) + "\n")
        for batch in table.batches():
            X = table.encoding.encode(batch, table.events)
            scores = model.predictor.scores(X) if args.scores else None
            chosen = model.predictor.classify(X) if scores is None else model.predictor.winners(scores)
            copied = (batch.frame[f"{COPIED}{name}"].fill_null("") for name in args.copy)
            columns = [pl.Series(f"copy {n}", map(spell, cells)) for n, cells in enumerate(copied)]
            columns += [
                names.gather(chosen.clip(max=len(names) - 1)),
                *([] if scores is None else pl.DataFrame(scores, orient="row")),
            ]
            write(pl.DataFrame(columns).write_csv(include_header=False, quote_style="never"))
    console.note(args, *table.notes())


@contextmanager
def _writer(path: str | None) -> Iterator[Callable[[str], int]]:
    if path is None:
        yield sys.stdout.write
    else:
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            yield file.write
