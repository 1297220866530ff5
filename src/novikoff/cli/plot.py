import os
from pathlib import Path

from novikoff import plot
from novikoff.base.errors import InputError
from novikoff.cli import console
from novikoff.cli.arguments import Arguments
from novikoff.model.model import Model
from novikoff.reading.dataset import labelled_rows
from novikoff.reading.table import Table


def run(args: Arguments) -> None:
    if args.curves and args.history:
        raise InputError("--curves and --history are two pictures. Ask for one at a time.")
    output = args.output
    if output is None and not args.show and os.path.exists(output := f"{Path(args.model).stem}.png"):
        raise InputError(f"{output} exists already. Name the picture with -o, or open a window with --show.")
    console.check_outputs([output], [args.model, *args.data])
    model = Model.load(args.model)
    if model.columns.kind != "table":
        raise InputError(f"plot draws the model of a table, and {args.model} is {model.algorithm}.")
    table = Table.for_model(args.data, console.reading_options(args), model, needs_labels=not args.curves)
    if args.curves:
        drawing = plot.curves(model)
    else:
        rows = labelled_rows(table)
        console.note(args, *rows.messages)
        drawing = (plot.history if args.history else plot.boundary)(model, rows.X, rows.y)
    deliver(drawing, output, args.show)
    if output != args.output:
        console.note(args, f"Saved {output}.")


def deliver(drawing: plot.Drawing, path: str | None, show: bool) -> None:
    if path is not None:
        drawing.save(path)
    if show:
        drawing.show()
