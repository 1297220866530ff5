import os
from argparse import Namespace
from dataclasses import replace

from novikoff.cli import console, in_memory, large_data, options, report
from novikoff.cli.evaluate import confusion_on
from novikoff.errors import InputError
from novikoff.reading.holding import Holder
from novikoff.reading.spill import Spill
from novikoff.reading.table import Table
from novikoff.storage import model_file
from novikoff.storage.atomic import replacing


def run(args: Namespace) -> None:
    checkpoint = _checkpoint_path(args)
    outputs = [args.trace_file, args.plot, args.history, args.animate]
    console.check_outputs([*outputs, *{args.output, checkpoint}], [*args.data, args.test])
    console.check_outputs(outputs, [args.start_from])
    saved = model_file.read(args.start_from) if args.start_from else None
    settings, reading = options.settings_from(args, saved.asked if saved else None), console.reading_options(args)
    large = bool(args.stream or checkpoint or args.workers or args.scheduler)
    if large:
        large_data.check(args, settings)

    with console.Bar(args) as bar:
        holder = Holder(large, None if args.workers or args.scheduler else Spill())
        table = (
            Table.for_model(args.data, reading, saved, needs_labels=True)
            if saved
            else Table.for_training(args.data, reading)
        )
        table.watcher = lambda rows: bar.show("reading", rows, None, "rows")
        if saved:
            table.take_classes(saved.classes, holder.watch(table.batches()))
        else:
            table.survey(holder)
        settings = options.with_classes(settings, table.classes)
        test = (
            Table.like([args.test], replace(reading, weights=None), table.encoding, needs_labels=True)
            if args.test
            else None
        )
        if holder.sample_only:
            result = large_data.train(args, settings, table, holder, checkpoint, bar)
        else:
            result = in_memory.train(args, settings, table, holder, saved, bar)
    model = result.model
    console.note(args, *table.notes(), *result.notes)
    if model.fell_back and model.trace is not None:
        console.note(
            args,
            "The textbook's rule did not converge, so this traces the averaged run that took over, which is "
            "shuffled and standardised. To watch the textbook's rule itself, give --max-iter N.",
        )
    if args.output:
        model_file.write(model, args.output)
    if test is not None:
        test.classes = model.classes
        result.test = confusion_on(args, test, model)
    if args.trace_file and model.trace is not None:
        with replacing(args.trace_file) as draft:
            model.trace.to_csv(draft)
    (report.print_json if args.json else report.print_text)(args, result)
    if args.plot or args.show or args.history or args.animate:
        _draw(args, result)


def _checkpoint_path(args: Namespace) -> str | None:
    if args.checkpoint is None and args.resume is None:
        return None
    if not (path := args.checkpoint or args.resume or args.output):
        raise InputError("--checkpoint and --resume need a file: name one, or give -o.")
    if os.path.exists(path) and path != args.output:
        model_file.read(path)  # the option may have taken a data file for its own; that must not be replaced
    return path


def _draw(args: Namespace, result: report.Report) -> None:
    from novikoff import plot
    from novikoff.cli.plot import deliver

    model, samples = result.model, result.samples
    if args.history:
        whole = (samples.X, samples.labels) if result.rows == len(samples.labels) else ()
        plot.history(model, *whole).save(args.history)
    if args.animate:
        console.note(args, *filter(None, [plot.animate(model, args.animate).notice]))
    if args.plot or args.show:
        X, y, held_out = result.all_rows()
        deliver(plot.boundary(model, X, y, held_out=held_out), args.plot, args.show)
