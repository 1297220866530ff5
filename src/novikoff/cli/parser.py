"""The commands and their options."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn, get_args

from novikoff import __version__
from novikoff.cli import values
from novikoff.errors import InputError
from novikoff.settings import KernelName, PenaltyName, Pick, Zero
from novikoff.training.variants import VARIANTS

_EXAMPLES = {
    "train": [
        "train examples/three_points.txt --trace",
        "train examples/hundred_points.txt --holdout 20 --plot boundary.png -o model.json",
        "train customers.csv --label churned --algorithm averaged --folds 5",
    ],
    "predict": ["predict model.json new_rows.csv -o labels.csv"],
    "evaluate": ["evaluate model.json test.csv"],
    "separable": ["separable examples/xor.txt --plot conflict.png", "separable iris.csv --positive setosa"],
    "plot": ["plot model.json examples/hundred_points.txt -o boundary.svg"],
    "play": ["play", "play xor", "play examples/eight_points.txt"],
    "export": ["export model.json -o model.onnx"],
    "completion": ["completion bash > ~/.local/share/bash-completion/completions/novikoff"],
}
_MAY_START_WITH_A_DASH = ("--init", "--class-weight", "--positive", "--missing", "--coef0", "--classes")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:].rstrip('.')}. See `{self.prog} --help`.")


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    joined: list[str] = []
    for argument in arguments or ["--help"]:
        if joined and joined[-1] in _MAY_START_WITH_A_DASH:
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    args, unknown = build().parse_known_args(joined)
    if unknown:
        raise InputError(f"{args.command} does not take {' '.join(unknown)}. See `novikoff {args.command} --help`.")
    return args


def build() -> argparse.ArgumentParser:
    def style(examples: list[str]) -> dict[str, Any]:
        epilog = "examples:\n" + "\n".join(f"  novikoff {example}" for example in examples)
        return {"epilog": epilog, "formatter_class": argparse.RawDescriptionHelpFormatter, "allow_abbrev": False}

    description = "The perceptron: exact, fast, and always ending with an answer."
    parser = _Parser("novikoff", description=description, **style([lines[0] for lines in _EXAMPLES.values()][:4]))
    parser.add_argument("--version", action="version", version=f"novikoff {__version__}")
    parser.set_defaults(quiet=False)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, *operands: str) -> Any:
        usage = f"novikoff {name} {' '.join(operands)} [options]"
        sub = commands.add_parser(
            name,
            prog=f"novikoff {name}",
            help=purpose,
            description=f"{purpose.capitalize()}.",
            usage=usage,
            **style(_EXAMPLES[name]),
        )
        if "MODEL" in operands:
            sub.add_argument("model", metavar="MODEL", help="a model file")
        if "DATA..." in operands:
            sub.add_argument(
                "data",
                metavar="DATA",
                nargs="+",
                help="delimited text, LIBSVM, ARFF, xlsx or Parquet files; - is standard input",
            )
            sub.add_argument("-q", "--quiet", action="store_true", help="print no notes and no progress")
        if name in ("train", "evaluate", "separable"):
            sub.add_argument("--json", action="store_true", help="print one JSON object and nothing else")
        return sub

    train = command("train", "train a perceptron", "DATA...")
    _add_training(train)
    predict = command("predict", "print one label for each row", "MODEL", "DATA...")
    predict.add_argument("--scores", action="store_true", help="follow each label with its scores")
    predict.add_argument(
        "--copy", type=values.listed(str), default=(), metavar="COL,..", help="put these columns first, under a header"
    )
    predict.add_argument("-o", "--output", metavar="FILE", help="write CSV to this file instead")
    evaluate = command("evaluate", "measure a model on labelled rows", "MODEL", "DATA...")
    separable = command("separable", "prove whether a hyperplane separates the classes", "DATA...")
    separable.add_argument("--positive", metavar="CLASS", help="ask about this class against the rest")
    separable.add_argument(
        "--no-intercept", dest="fit_intercept", action="store_false", help="only planes through the origin"
    )
    separable.add_argument(
        "--budget", type=values.positive, metavar="WORK", help="operations to spend before giving up (default 2e11)"
    )
    separable.add_argument(
        "--plot", type=values.picture, metavar="FILE", help="draw the hulls, and the separator or the conflict"
    )
    separable.add_argument("--show", action="store_true", help="show that picture in a window")
    plot = command("plot", "draw a model's boundary among the rows", "MODEL", "DATA...")
    plot.add_argument(
        "-o", "--output", type=values.picture, metavar="FILE", help="PNG, SVG or PDF (default: MODEL's name as .png)"
    )
    plot.add_argument("--show", action="store_true", help="open a window")
    plot.add_argument("--history", action="store_true", help="draw the run's history instead")
    play = command("play", "move points in a browser, and watch the run change", "[DATA]")
    play.add_argument("data", metavar="DATA", nargs="?", default="random", help="a file, or a set such as xor")
    play.add_argument("--port", type=values.port, default=0, metavar="N", help="default: any free one")
    play.add_argument("--no-browser", dest="browser", action="store_false", help="only print the address")
    export = command("export", "write a linear model as ONNX", "MODEL", "-o FILE")
    export.add_argument("-o", "--output", metavar="FILE", required=True)
    export.add_argument("--float32", action="store_true", help="take float32 input instead of float64")
    command("completion", "print a completion script for a shell", "SHELL").add_argument(
        "shell", choices=("bash", "zsh", "tcsh")
    )
    for sub in (train, predict, evaluate, separable, plot, play):
        _add_reading(sub, settles_columns=sub in (train, separable, play))
    return parser


def _add_training(parser: Any) -> None:
    parser.add_argument("-o", "--output", metavar="MODEL", help="save the model")
    parser.add_argument("--algorithm", choices=list(VARIANTS), help="default: classic, or dual if --kernel is given")

    # These go by the names of the estimators' parameters, and are absent unless given.
    def group(title: str) -> Any:
        return parser.add_argument_group(title, argument_default=argparse.SUPPRESS).add_argument

    add, switch = group("the rule"), argparse.BooleanOptionalAction
    add("--eta", dest="eta0", type=float, metavar="X", help="step size (default 1)")
    add("--shuffle", action=switch, help="a new row order on each pass")
    add("--pick", choices=get_args(Pick), help="which mistake to fix")
    add("--zero", choices=get_args(Zero), help="what a score of exactly 0 counts as")
    add("--exact", action="store_true", help="take decimals as typed, as a calculation by hand does")
    add("--margin", type=values.number_or("auto"), metavar="X", help="update while y(w·x + b) ≤ X")
    add("--standardize", action=switch, help="train as on standardised columns")
    add("--no-intercept", dest="fit_intercept", action="store_false", help="keep b at 0")
    add("--class-weight", type=values.class_weights, metavar="balanced|CLASS=W,..", help="multiply each class's steps")
    add("--penalty", choices=get_args(PenaltyName), help="shrink the weights")
    add("--alpha", type=float, metavar="X", help="the penalty's strength (default 0.0001)")
    add("--l1-ratio", type=float, metavar="X", help="elasticnet's share of L1 (default 0.15)")
    add("--seed", dest="random_state", type=int, metavar="N", help="default 0")
    add("--jobs", dest="n_jobs", type=int, metavar="N", help="threads; the result does not depend on it")
    add("--init", type=values.listed(float), default=None, metavar="W1,..,B", help="starting weights, then the bias")
    add("--warm-start", dest="start_from", default=None, metavar="MODEL", help="go on training a saved model")
    add("--weights", default=None, metavar="COL", help="a column of row weights")

    add = group("stopping (with none of these, a run that does not converge gives the averaged model)")
    add(
        "--max-iter",
        type=values.passes,
        metavar="N|none",
        help="passes; none runs until converged or proven not separable",
    )
    add("--max-updates", type=int, metavar="N", help="updates")
    add(
        "--order", type=values.listed(int), default=None, metavar="ROW,..", help="visit just these rows, counted from 1"
    )
    add("--tol", type=float, metavar="X", help="stop when the mean loss stops falling by X")
    add("--early-stopping", action="store_true", help="stop when the error on a validation share stops falling")
    add("--validation-fraction", type=float, metavar="X", help="that share (default 0.1)")
    add("--n-iter-no-change", type=int, metavar="N", help="passes to wait for either (default 5)")

    add = group("kernels")
    add("--kernel", choices=get_args(KernelName), help="for the dual form")
    add("--gamma", type=values.number_or("scale", "auto"), metavar="X", help="width of rbf and poly (default scale)")
    add("--degree", type=int, metavar="N", help="of poly (default 3)")
    add("--coef0", type=float, metavar="X", help="poly's constant (default 0)")
    add("--cache-size", type=float, metavar="MB", help="memory for kernel values (default 200)")
    add("--average", action="store_true", help="predict with α averaged over the run")

    add = parser.add_argument_group("testing").add_mutually_exclusive_group().add_argument
    add("--test", metavar="FILE", help="test on another file")
    add("--holdout", type=values.rows_or_share, metavar="N", help="test on the last N rows, or a share such as 0.2")
    add("--folds", type=values.at_least(2), metavar="K", help="stratified cross-validation")

    add = parser.add_argument_group("watching").add_argument
    add("--trace", action="store_true", help="print the table of updates")
    add("--trace-file", metavar="FILE", help="save every update, as .md, .tex or CSV")
    add("--visits", action="store_true", help="in either, list the rows that needed no update too")
    add("--digits", type=values.at_least(1), default=8, metavar="N", help="significant digits in those (default 8)")
    add("--verbose", action="store_true", help="print the table of passes")
    add("--bound", action="store_true", help="print Novikoff's bound beside the updates made")
    add("--plot", type=values.picture, metavar="FILE", help="draw the rows and the boundary")
    add("--history", type=values.picture, metavar="FILE", help="draw the run's history")
    add(
        "--animate",
        type=values.ending_in(".html", ".gif", ".pdf"),
        metavar="FILE",
        help="a player (.html), a film (.gif) or slides (.pdf)",
    )
    add("--show", action="store_true", help="show the boundary in a window")

    add = parser.add_argument_group("large data").add_argument
    add(
        "--stream",
        action="store_true",
        help="read the files again for each pass; automatic if they do not fit in memory",
    )
    add("--checkpoint", nargs="?", const="", metavar="FILE", help="stream, and save after each pass (default: to -o)")
    add("--resume", nargs="?", const="", metavar="FILE", help="go on from the checkpoint, if there is one")
    add("--workers", type=values.at_least(1), metavar="N", help="mix the passes of N local Dask workers")
    add("--scheduler", metavar="ADDRESS", help="the same on a Dask cluster whose workers see the files")


def _add_reading(parser: Any, settles_columns: bool) -> None:
    add = parser.add_argument_group(
        "reading (COL is a name or a number from 1)", argument_default=argparse.SUPPRESS
    ).add_argument
    columns = {"type": values.listed(str), "action": "extend", "metavar": "COL,.."}
    add("--label", metavar="COL", help="default: the last column")
    add("--ignore", **columns, help="leave these columns out")
    if settles_columns:
        add("--keep", **columns, help="keep columns that look like ids")
        add("--text", **columns, help="treat these columns as categories")
        add("--words", **columns, help="treat these columns as free text")
        add("--classes", type=values.listed(str), metavar="A,B", help="name classes that the rows do not show")
        add("--day-first", action=argparse.BooleanOptionalAction, help="whether 01/02/2024 is in February")
        add("--exact-text", action="store_true", help="keep Yes and yes apart, and take NA and ? as text")
    add("--missing", action="append", metavar="TEXT", help="one more way to write a missing value")
    add("--separator", type=values.separator, metavar="C", help="a character, tab or space")
    add("--decimal", choices=(".", ","), metavar=".|,", help="the decimal mark")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the table starts with column names")
    add("--skip-lines", type=values.at_least(0), metavar="N", help="pass over the first N lines")
    add("--skip-bad-lines", action="store_true", help="skip and count ragged or stray lines")
    add("--encoding", metavar="NAME", help="such as utf-8 or latin-1")
    add("--sheet", metavar="NAME", help="of an xlsx file")
    add("--first-index", type=int, choices=(0, 1), help="of a LIBSVM file, for a model that was fitted in Python")
    add("--batch-bytes", type=values.at_least(1), metavar="N", help="how much to read at a time (default 8 MiB)")
