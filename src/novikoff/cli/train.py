import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from novikoff.base import text
from novikoff.base.errors import InputError
from novikoff.cli import console, in_memory, large_data, metrics, options, report, sentences
from novikoff.cli.arguments import Arguments
from novikoff.cli.evaluate import tested_on
from novikoff.cli.flags import in_flags
from novikoff.cli.report import Report
from novikoff.reading.holding import RowStore
from novikoff.reading.spill import Spill
from novikoff.reading.survey import Survey, survey
from novikoff.reading.table import Table
from novikoff.survey.giveaways import giveaways
from novikoff.training.saving import files
from novikoff.training.trace import Trace
from novikoff.training.trained import Trained
from novikoff.training.variants import VARIANTS

if TYPE_CHECKING:
    from novikoff.plot import Drawing


def run(args: Arguments) -> None:
    with options.naming_what_asked_for_a_trace(args):
        _train(args)


def _train(args: Arguments) -> None:
    checkpoint = _checkpoint_path(args)
    pictures = [args.plot, args.history, args.animate]
    console.check_outputs([args.trace_file, *pictures, *{args.output, checkpoint}], [*args.data, args.test])
    console.check_outputs([args.trace_file, *pictures], [args.start_from])
    sentences.refuse_if_tagged(args)
    saved = files.read(args.start_from, Trained) if args.start_from else None
    settings = options.settings_from(args, saved.asked if saved else None)
    on_cluster = args.workers or args.scheduler
    is_large = bool(args.stream or checkpoint or on_cluster)
    if is_large:
        large_data.check(args, settings)
    resume_from = None if args.resume is None else args.resume or checkpoint
    resumed = files.read(resume_from, Trained) if resume_from and os.path.exists(resume_from) else None

    with console.Bar(args) as bar:
        store = RowStore(is_large, None if on_cluster else Spill())
        surveyed = _read(args, store, saved or resumed, bar)
        table = surveyed.table
        if VARIANTS[settings.algorithm].takes_gaps and not (saved or resumed):
            table.encoding = replace(table.encoding, keeps_gaps=True)
        settings = options.with_classes(settings, table.classes)
        test = _test_table(args, table)  # before the work, so that a bad file is found at once
        if store.sample_only:
            result = large_data.train(args, settings, surveyed, store, checkpoint, resumed, bar)
        else:
            result = in_memory.train(args, settings, table, store, saved, bar)
    trained = result.trained
    if args.output:
        files.write(trained, args.output)
    _write_files(args, result)  # before anything is printed, which could fail

    console.note(args, *table.notes(), *surveyed.notes, *result.notes)
    if trained.columns.encoding is not None:
        console.note(args, *giveaways(trained.columns.encoding, result.samples.X, result.samples.labels))
    if test is not None:
        encoding = trained.columns.encoding or test.encoding
        result.test = tested_on(args, Table(test.readers, encoding, trained.classes, needs_labels=True), trained.model)
    console.note(args, *metrics.no_better_than_baseline(trained.model, result.fairest_test))
    console.note(args, *metrics.way_to_curves(trained, result.rows))
    if args.json:
        report.print_json(args, result)
    else:
        report.print_text(args, result)
    if args.show:
        _boundary(result).show()


def _checkpoint_path(args: Arguments) -> str | None:
    if args.checkpoint is None and args.resume is None:
        return None
    path = args.checkpoint or args.resume or args.output
    if not path:
        raise InputError("--checkpoint and --resume need a file: name one, or give -o.")
    if os.path.exists(path) and path != args.output:
        files.read(path, Trained)  # the option may have taken a data file for its own; that must not be replaced
    return path


def _read(args: Arguments, store: RowStore, trained: Trained | None, bar: console.Bar) -> Survey:
    """Read the training files. A model that training goes on from has settled the columns and classes already."""
    reading = console.reading_options(args)
    if trained is None:
        return survey(args.data, reading, store, bar.for_rows("reading"))
    table = Table.for_model(args.data, reading, trained.model, needs_labels=True)
    sizes = np.zeros(len(trained.classes), np.int64)
    for batch in store.watch(table.batches(bar.for_rows("reading"))):
        sizes += np.bincount(table.labels([batch]), minlength=len(sizes))[: len(sizes)]
    if not store.seen:
        raise table.no_rows()
    return Survey(table, sizes, [])


def _test_table(args: Arguments, table: Table) -> Table | None:
    if not args.test:
        return None
    reading = replace(console.reading_options(args), weights=None, group=None, missing=())
    return Table.like([args.test], reading, table.encoding, table.classes, needs_labels=True)


def _write_files(args: Arguments, result: Report) -> None:
    trained = result.trained
    if args.trace_file and trained.trace is not None:
        _write_trace(args, trained.trace, args.trace_file)
    if args.animate:
        _animate(args, result, args.animate)
    if args.history:
        from novikoff import plot

        samples = result.samples
        every_row = (samples.X, samples.labels) if result.rows == len(samples.labels) else ()
        plot.history(trained, *every_row).save(args.history)
    if args.plot:
        _boundary(result).save(args.plot)


def _write_trace(args: Arguments, trace: Trace, path: str) -> None:
    kind = Path(path).suffix.lower()
    if kind == ".md":
        trace.to_markdown(path, digits=args.digits, visits=args.visits)
    elif kind == ".tex":
        trace.to_latex(path, digits=args.digits, visits=args.visits)
    else:
        trace.to_csv(path, visits=args.visits)


def _animate(args: Arguments, result: Report, path: str) -> None:
    from novikoff.player.film import Film
    from novikoff.player.page import write_page
    from novikoff.player.story import Story

    story = Story(result.trained, in_flags)
    if path.lower().endswith(".html"):  # it needs no matplotlib, whose import would take longer
        film = Film(story, text.listing(Path(name).name for name in args.data))
        write_page(film.as_json(), path)
        notice = film.notice
    else:
        from novikoff.plot import Animation

        animation = Animation(story)
        animation.save(path)
        notice = animation.notice
    if notice:
        result.notes.append(notice)


def _boundary(result: Report) -> "Drawing":
    from novikoff import plot

    X, y, held_out = result.all_rows()
    return plot.boundary(result.trained, X, y, held_out=held_out)
