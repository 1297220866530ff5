"""How `novikoff train` tests its model on rows that it did not train on, whether it is asked to or not."""

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from novikoff.analysis import splits, trials
from novikoff.analysis.trials import LabelledRows
from novikoff.base.arrays import cells
from novikoff.cli.arguments import Arguments
from novikoff.cli.console import Bar
from novikoff.cli.report import Report
from novikoff.training.fitting import Start
from novikoff.training.variants import VARIANTS

ROWS_OF_A_REAL_TABLE = 200
_FOLDS_WORK = 2e7  # cells that training visited, up to which five folds add little to the command's time
_ROWS_FOR_ONE_FOLD = 10_000  # from which one fold tells the accuracy to about a point
_MOST_ROWS_FOR_A_FOLD = 100_000
_OPTIONS_OF_AN_EXERCISE = ("eta0", "max_iter", "max_updates", "pick", "zero", "exact", "trace", "shuffle", "margin")


def is_for_a_practitioner(args: Arguments, report: Report) -> bool:
    """Whether the reader wants to know how good the model is, and not how a run of the textbook's rule went."""
    asked = report.trained.asked
    variant = VARIANTS[asked.algorithm]
    if args.order or args.init or asked.trace or args.bound or args.verbose:
        return False
    if not variant.is_meant_to_converge:
        return True
    is_the_textbooks = variant.fallback_settings(asked) is not None and report.trained.learner.combination is None
    is_particular = not asked.differences(variant.settings_with()).keys().isdisjoint(_OPTIONS_OF_AN_EXERCISE)
    return report.rows >= ROWS_OF_A_REAL_TABLE and not (is_the_textbooks and is_particular)


def cross_validate(args: Arguments, report: Report, rows: LabelledRows, bar: Bar, start: Start = Start()) -> None:
    """Add to the report the folds that the user asked for, or else those that a practitioner needs."""
    report.leads_with_its_test = is_for_a_practitioner(args, report)
    trained = report.trained
    if args.folds:
        settings = trained.asked
        outsides: Any = splits.stratified_folds(rows.labels, args.folds, trained.learner.seed, rows.groups)
        count = args.folds
    elif report.leads_with_its_test and _can_be_tested(args, rows):
        settings = trained.settings  # so that no fold looks for the proof again
        is_quick = report.rows < _ROWS_FOR_ONE_FOLD and _work_of(report) < _FOLDS_WORK
        count = splits.USUAL_FOLDS if is_quick else 1
        rows = rows.thinned_to(_MOST_ROWS_FOR_A_FOLD)
        outsides = splits.stratified_folds(rows.labels, splits.USUAL_FOLDS, trained.learner.seed, rows.groups)
    else:
        return
    twins = trials.Twins()
    for number, outside in enumerate(islice(outsides, count), 1):
        progress = bar.for_passes(f"fold {number} of {count}", None)
        fold = trials.train(replace(settings, trace=False, verbose=0), rows, outside, start, progress=progress)
        assert fold.held_out is not None
        report.folds.append(trials.confusion_on(fold.trained.model, fold.held_out, rows.classes))
        twins.add(fold, rows.classes)
    report.notes += twins.notes()
    if len(rows.labels) < report.rows:
        report.notes.append(
            f"The test was made on a sample of {len(rows.labels):,} rows, so the model may be a little better."
        )


def _can_be_tested(args: Arguments, rows: LabelledRows) -> bool:
    """Whether the rows can be cross-validated. With a saved model they cannot, as it may have seen any of them."""
    labels = rows.labels if rows.weights is None else rows.labels[rows.weights > 0]
    has_enough = int(np.count_nonzero(np.bincount(labels) >= splits.USUAL_FOLDS)) >= 2
    has_groups = rows.groups is None or int(rows.groups.max()) + 1 >= splits.USUAL_FOLDS
    is_square = getattr(args, "kernel", None) == "precomputed"
    return has_enough and has_groups and not (args.holdout or args.test or args.start_from or is_square)


def _work_of(report: Report) -> float:
    learner = report.trained.learner
    X = report.samples.X
    work = learner.passes * learner.pass_work(report.rows, cells(X) / X.shape[0])
    return work * splits.USUAL_FOLDS if report.trained.asked.wants_probabilities else work
