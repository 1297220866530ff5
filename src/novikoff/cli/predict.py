import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import polars as pl

from novikoff import text
from novikoff.cli import console
from novikoff.io import model_file
from novikoff.io.atomic import replacing
from novikoff.io.table import Table
from novikoff.predictors import winners


def run(args: Namespace) -> None:
    output = None if args.output == "-" else args.output
    console.check_outputs([output], [args.model, *args.data])
    options, model = console.reading_options(args), model_file.read(args.model)
    table = Table.for_model(args.data, options, model, needs_labels=False)
    spell = text.inert if output else text.printable
    names = pl.Series(
        [_quoted(spell(name)) if output or args.scores else spell(name) for name in model.classes.tolist()]
    )
    with _writer(output) as write, console.Bar(args) as bar:
        table.watcher = lambda rows: bar.show("predicting", rows, None, "rows")
        for batch in table.batches():
            X = table.encoding.encode(batch, table.events)
            scores = model.predictor.scores(X) if args.scores else None
            chosen = model.predictor.classify(X) if scores is None else winners(scores, model.rule.forgiven)
            lines = names.gather(chosen.clip(max=len(names) - 1)).to_frame()
            lines = lines if scores is None else lines.hstack(pl.DataFrame(scores, orient="row"))
            write(lines.write_csv(include_header=False, quote_style="never"))
    console.note(args, *table.notes())


def _quoted(name: str) -> str:
    """Spreadsheets split on semicolons too."""
    return '"' + name.replace('"', '""') + '"' if set(name) & set(',;"') else name


@contextmanager
def _writer(path: str | None) -> Iterator[Callable[[str], int]]:
    if path is None:
        yield sys.stdout.write
    else:
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            yield file.write
