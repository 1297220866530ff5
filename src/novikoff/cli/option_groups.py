"""The long lists of options: those of training, and those of reading, which most commands share."""

import argparse
from typing import Any, get_args

from novikoff.base.options import KernelName, PenaltyName, Pick, Zero
from novikoff.cli import values

_SWITCH = argparse.BooleanOptionalAction


def _group(parser: Any, title: str) -> Any:
    """The `add_argument` of a new group, whose options go by Python's parameter names and are absent unless given."""
    return parser.add_argument_group(title, argument_default=argparse.SUPPRESS).add_argument


def add_training(parser: Any) -> None:
    from novikoff.training.variants import VARIANTS  # which the other commands need not wait for

    add = parser.add_argument
    add("-o", "--output", metavar="MODEL", help="save the model")
    add(
        "--algorithm",
        choices=list(VARIANTS),
        help="classic (the default) is the textbook's; additive is best on a real table",
    )
    add("--probability", action=_SWITCH, default=argparse.SUPPRESS, help="let the model give probabilities")
    unless_given = {"default": argparse.SUPPRESS}
    add("--positive", **unless_given, metavar="CLASS", help="of two classes, the one that F1 and --threshold refer to")
    threshold = {"type": values.number_or("f1"), "metavar": "P|f1", **unless_given}
    add("--threshold", **threshold, help="predict the positive class from probability P on; f1 picks the best P")

    add("--trace", action="store_true", help="print the table of updates")
    film = values.ending_in(".html", ".gif", ".pdf")
    add("--animate", type=film, metavar="FILE", help="write a player (.html), a film (.gif) or slides (.pdf)")
    add("--plot", type=values.picture, metavar="FILE", help="draw the rows and the boundary")

    add = parser.add_mutually_exclusive_group().add_argument
    add("--folds", type=values.at_least(2), metavar="K", help="stratified cross-validation")
    add("--holdout", type=values.rows_or_share, metavar="N", help="test on the last N rows, or a share such as 0.2")
    add("--test", metavar="FILE", help="test on another file")

    parser.add_argument("--group", metavar="COL", help="keep the rows with one value of COL on one side of each test")

    add = parser.add_argument_group("for teachers: more views of the run").add_argument
    add("--history", type=values.picture, metavar="FILE", help="draw the run's history")
    add("--show", action="store_true", help="show the boundary in a window")
    add("--trace-file", metavar="FILE", help="save every update, as .md, .tex or CSV")
    add("--visits", action="store_true", help="in a trace, list the rows that needed no update too")
    add("--digits", type=values.digits, default=8, metavar="N", help="significant digits in a trace (default 8)")
    add("--verbose", action="store_true", help="print the table of passes")
    add("--bound", action="store_true", help="print Novikoff's bound beside the updates made")

    _add_the_rule(_group(parser, "for students: change the rule"))
    _add_stopping(_group(parser, "for students: say when to stop (otherwise each algorithm decides)"))
    _add_curves(_group(parser, "for --algorithm additive"))
    _add_kernels(_group(parser, "for a curved boundary: kernels"))
    _add_large_data(parser.add_argument_group("for data that is larger than memory").add_argument)


def _add_the_rule(add: Any) -> None:
    add("--eta", dest="eta0", type=float, metavar="X", help="step size (default 1)")
    add("--shuffle", action=_SWITCH, help="a new row order on each pass")
    add("--pick", choices=get_args(Pick), help="which mistake to update on; 'all' takes them in one step")
    add("--exact", action="store_true", help="take decimals as typed, as a calculation by hand does")
    add("--zero", choices=get_args(Zero), help="what a score of exactly 0 counts as")
    add("--margin", type=values.number_or("auto"), metavar="X", help="the update margin: update while y(w·x + b) ≤ X")
    add("--standardize", action=_SWITCH, help="train as on standardised columns")
    add("--no-intercept", dest="fit_intercept", action="store_false", help="keep b at 0")
    add("--class-weight", type=values.class_weights, metavar="balanced|CLASS=W,..", help="multiply each class's steps")
    add("--weights", default=None, metavar="COL", help="a column of row weights")
    add("--penalty", choices=get_args(PenaltyName), help="shrink the weights")
    add("--alpha", type=float, metavar="X", help="the penalty's strength, not the dual form's α (default 0.0001)")
    add("--l1-ratio", type=float, metavar="X", help="elasticnet's share of L1 (default 0.15)")
    add("--init", type=values.listed(float), default=None, metavar="W1,..,B", help="starting weights, then the bias")
    add("--warm-start", dest="start_from", default=None, metavar="MODEL", help="go on training a saved model")
    add("--seed", dest="random_state", type=int, metavar="N", help="the seed of the random row orders (default 0)")
    add("--jobs", dest="n_jobs", type=int, metavar="N", help="threads; the result does not depend on it")


def _add_stopping(add: Any) -> None:
    add("--max-iter", type=values.passes, metavar="N|none", help="the most passes; with 'none' there is no limit")
    add("--max-updates", type=int, metavar="N", help="stop after N updates")
    add(
        "--order",
        type=values.listed(int),
        default=None,
        metavar="ROW,..",
        help="visit only these rows, in this order (the first is 1)",
    )
    add("--tol", type=float, metavar="X", help="stop when a pass's mean loss stops falling by X")
    add("--early-stopping", action="store_true", help="stop when the error on a validation share stops falling")
    add("--validation-fraction", type=float, metavar="X", help="that share (default 0.1)")
    add("--n-iter-no-change", type=int, metavar="N", help="passes with no gain before either stops the run (default 5)")


def _add_curves(add: Any) -> None:
    columns = values.listed(str)
    add("--pairs", type=values.pairs, metavar="N|A:B,..", help="how many pairs of columns get a table, or which")
    add(
        "--increasing",
        type=columns,
        default=[],
        metavar="COL,..",
        help="the positive class's score only rises with these",
    )
    add("--decreasing", type=columns, default=[], metavar="COL,..", help="it only falls with these")


def _add_kernels(add: Any) -> None:
    gamma = values.number_or("scale", "auto")
    add("--kernel", choices=get_args(KernelName), help="for the dual form")
    add("--gamma", type=gamma, metavar="X", help="the factor in rbf and poly, not Novikoff's γ (default scale)")
    add("--degree", type=int, metavar="N", help="of poly (default 3)")
    add("--coef0", type=float, metavar="X", help="poly's constant (default 0)")
    add("--cache-size", type=float, metavar="MB", help="memory for kernel values (default 200)")
    add("--average", action="store_true", help="predict with α averaged over the run")


def _add_large_data(add: Any) -> None:
    add("--stream", action="store_true", help="hold only a batch of rows at a time; automatic if they do not fit")
    add("--checkpoint", nargs="?", const="", metavar="FILE", help="stream, and save after each pass (default: to -o)")
    add("--resume", nargs="?", const="", metavar="FILE", help="go on from the checkpoint, if there is one")
    add("--workers", type=values.at_least(1), metavar="N", help="mix the passes of N local Dask workers")
    add("--scheduler", metavar="ADDRESS", help="the same on a Dask cluster whose workers see the files")


def add_reading(parser: Any, has_a_model: bool, surveys: bool) -> None:
    """Add the options for reading a file. Those that settle the columns apply only where no model has done so."""
    add = _group(parser, "for a file that is read wrongly (COL is a name, or a number from 1)")
    columns = {"type": values.listed(str), "action": "extend", "metavar": "COL,.."}
    add("--ignore", **columns, help="leave these columns out")
    if has_a_model:
        add("--label", metavar="COL", help="the column of labels, if it has another name than in training")
        add("--first-index", type=int, choices=(0, 1), help="of a LIBSVM file, for a model that was fitted in Python")
    else:
        add("--categories", "--text", dest="text", **columns, help="treat these columns as categories")
        add("--words", **columns, help="treat these columns as free text")
        add("--numbers", **columns, help="treat these columns as numbers, even with leading zeros")
        add("--day-first", action=_SWITCH, help="whether 01/02/2024 is in February")
        add("--year-first", action="store_true", help="23-01-13 is in 2023")
        add("--exact-text", action="store_true", help="keep Yes and yes apart, and take NA and ? as text")
    if surveys and not has_a_model:
        add("--keep", **columns, help="keep columns that look like ids")
        add("--classes", type=values.listed(str), metavar="A,B", help="name classes that the rows do not show")
    add("--missing", action="append", metavar="TEXT", help="one more way to write a missing value")
    add("--separator", type=values.separator, metavar="C", help="a character, tab or space")
    add("--decimal", choices=(".", ","), metavar=".|,", help="the decimal mark")
    add("--header", action=_SWITCH, help="whether the table starts with column names")
    add("--skip-lines", type=values.at_least(0), metavar="N", help="skip the first N lines")
    add("--skip-bad-lines", action="store_true", help="skip and count ragged or stray lines")
    add("--encoding", metavar="NAME", help="such as utf-8 or latin-1")
    add("--sheet", metavar="NAME", help="of an xlsx file")
    add("--batch-bytes", type=values.at_least(1), metavar="N", help="how much to read at a time (default 8 MiB)")
