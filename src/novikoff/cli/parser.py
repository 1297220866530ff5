"""The commands and their options. Each command's help leads with its common ones."""

import argparse
import glob
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

from novikoff import __version__
from novikoff.base.errors import InputError
from novikoff.cli import values
from novikoff.cli.arguments import Arguments
from novikoff.cli.option_groups import add_reading, add_training

_MAY_START_WITH_A_DASH = ("--init", "--class-weight", "--positive", "--missing", "--coef0", "--classes")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:].rstrip('.')}. See `{self.prog} --help`.")


def parse(arguments: Sequence[str]) -> Arguments:
    joined: list[str] = []
    for argument in arguments or ["--help"]:
        if joined and joined[-1] in _MAY_START_WITH_A_DASH:
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    args, unknown = build(joined[0]).parse_known_args(joined, Arguments())
    if unknown:
        raise InputError(f"{args.command} does not take {' '.join(unknown)}. See `novikoff {args.command} --help`.")
    if "data" in args:
        args.data = [path for pattern in args.data for path in _files_matching(pattern)]
    return args


def _files_matching(pattern: str) -> list[str]:
    """Expand * and ?, which the shells of Windows leave to the program. A name that matches nothing stays."""
    if os.path.lexists(pattern):
        return [pattern]
    return sorted(glob.glob(pattern.replace("[", "[[]"))) or [pattern]


def build(only: str | None = None) -> argparse.ArgumentParser:
    """The parser, with the options of every command, or to save time, of `only` one."""
    examples = [_COMMANDS[name].examples[0] for name in ("train", "predict", "separable", "play")]
    description = "Train and use perceptrons."
    parser = _Parser("novikoff", description=description, **_style(examples))
    parser.add_argument("--version", action="version", version=f"novikoff {__version__}")
    parser.set_defaults(quiet=False)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in _COMMANDS.items():
        sub = commands.add_parser(
            name,
            prog=f"novikoff {name}",
            help=command.purpose,
            description=f"{command.purpose[0].upper()}{command.purpose[1:]}.",
            usage=f"novikoff {name} {command.operands} [options]",
            **_style(command.examples),
        )
        if only not in (None, name):
            continue
        if "MODEL" in command.operands:
            sub.add_argument("model", metavar="MODEL", help="a model file")
        if name == "tagger":
            command.add_options(sub)
            continue
        if "DATA..." in command.operands:
            formats = (
                "CSV or other delimited text, JSON Lines, LIBSVM, fastText, ARFF, xlsx or Parquet; - is standard input"
            )
            sub.add_argument("data", metavar="DATA", nargs="+", help=formats)
        if "DATA" in command.operands and "MODEL" not in command.operands:
            label = "the column of labels (default: the last)"
            sub.add_argument("--label", metavar="COL", default=argparse.SUPPRESS, help=label)
        command.add_options(sub)
        if name in ("train", "evaluate", "explain", "suspects", "separable", "online"):
            sub.add_argument("--json", action="store_true", help="print one JSON object and nothing else")
        if name != "completion":
            sub.add_argument("-q", "--quiet", action="store_true", help="print no notes and no progress")
        if "DATA" in command.operands:
            add_reading(sub, has_a_model="MODEL" in command.operands, surveys=name != "online")
    return parser


def _style(examples: Sequence[str]) -> dict[str, Any]:
    epilog = "examples:\n" + "\n".join(f"  novikoff {example}" for example in examples)
    return {"epilog": epilog, "formatter_class": argparse.RawDescriptionHelpFormatter, "allow_abbrev": False}


def _add_decision(add: Any) -> None:
    add("--positive", metavar="CLASS", help="of two classes, the one that F1 and thresholds refer to")
    add("--threshold", type=values.share, metavar="P", help="predict that class if its probability is at least P")


def _evaluate(parser: Any) -> None:
    parser.add_argument("--thresholds", action="store_true", help="show what each threshold would give")
    _add_decision(parser.add_argument)


def _predict(parser: Any) -> None:
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", help="write CSV to this file instead")
    add("--probabilities", action="store_true", help="follow each label with each class's probability")
    add("--top", type=values.at_least(1), metavar="K", help="print the K likeliest labels, each with its probability")
    add(
        "--unsure",
        type=values.share,
        metavar="P",
        help="leave the label empty, or mark a --top row, if no class reaches P",
    )
    _add_decision(add)
    add("--scores", action="store_true", help="follow each label with its scores")
    add("--copy", type=values.listed(str), default=(), metavar="COL,..", help="put these columns first, with a header")


def _explain(parser: Any) -> None:
    add = parser.add_argument
    add("--rows", type=values.listed(int), default=(), metavar="N,..", help="split these rows' scores into parts")
    add("--plot", type=values.picture, metavar="FILE", help="draw a bar chart; with --rows, of the first")


def _suspects(parser: Any) -> None:
    add = parser.add_argument
    add("--top", type=values.at_least(1), metavar="N", help="rows to list (default 20, or all with --json)")
    add("--seed", type=values.at_least(0), default=0, metavar="N", help="of the folds (default 0)")


def _separable(parser: Any) -> None:
    add = parser.add_argument
    add("--remove", action="store_true", help="find the fewest rows whose removal makes the classes separable")
    add("--positive", metavar="CLASS", help="ask about this class against the rest")
    add("--plot", type=values.picture, metavar="FILE", help="draw the hulls, and the separator or the conflict")
    add("--show", action="store_true", help="show that picture in a window")
    add("--no-intercept", dest="fit_intercept", action="store_false", help="only planes through the origin")
    add("--budget", type=values.positive, metavar="WORK", help="operations to spend (default 2e11; --remove 2e10)")


def _online(parser: Any) -> None:
    add = parser.add_argument
    unless_given = {"default": argparse.SUPPRESS, "metavar": "N"}
    add("-o", "--output", metavar="MODEL", help="save the model: at intervals, at the end, and when stopped")
    add("--warm-start", dest="start_from", metavar="MODEL", help="go on with a saved online model")
    add("--id", metavar="COL", help="join a late label to the row with this id, so that it needs no other cells")
    add("--save-every", type=values.positive, default=60, metavar="SECONDS", help="between two saves (default 60)")
    add("--probabilities", action="store_true", help="follow each label with each known class's probability")
    add("--copy", type=values.listed(str), default=(), metavar="COL,..", help="put these columns first, with a header")
    add("--half-life", type=values.positive, **unless_given, help="rows until old weights count half (default 1000)")
    add("--max-features", type=values.at_least(1), **unless_given, help="the most to keep (default 1048576)")


def _tagger(parser: Any) -> None:
    add = parser.add_argument
    unless_given = {"default": argparse.SUPPRESS}
    columns = {"type": values.listed(str), "metavar": "COL,..", **unless_given}
    add("data", metavar="DATA", nargs="+", help="CoNLL-U, CoNLL columns or lines of word/TAG; - is standard input")
    add("-o", "--output", metavar="MODEL", help="save the model")
    add("--test", metavar="FILE", help="test on another file")
    add("--label", metavar="COL", **unless_given, help="the column of tags (default: UPOS, or the last that is filled)")
    add("--ignore", **columns, help="do not use these columns between the word and the tag as features")
    add("--keep", **columns, help="use these other columns as features too")
    add("--segment", action="store_true", help="learn to cut text into words, from CoNLL-U or lines of spaced words")
    add("--max-iter", type=values.at_least(1), metavar="N", **unless_given, help="passes (default 10)")
    add("--margin", type=float, metavar="X", **unless_given, help="added to each wrong tag's score in training")
    add("--seed", type=values.at_least(0), metavar="N", **unless_given, help="of the sentences' order (default 0)")
    add("--warm-start", dest="start_from", metavar="MODEL", help="go on training a saved tagger")
    add("--encoding", metavar="NAME", **unless_given, help="such as utf-8 or latin-1")
    add("--json", action="store_true", help="print one JSON object and nothing else")
    add("-q", "--quiet", action="store_true", help="print no notes and no progress")


def _play(parser: Any) -> None:
    add = parser.add_argument
    add("points", metavar="DATA", nargs="?", default="random", help="a file with two features, or a set such as xor")
    add("--port", type=values.port, default=0, metavar="N", help="default: 19620, or any free one")
    add("--no-browser", dest="browser", action="store_false", help="only print the address")


def _plot(parser: Any) -> None:
    add = parser.add_argument
    add("-o", "--output", type=values.picture, metavar="FILE", help="PNG, SVG or PDF (default: MODEL's name as .png)")
    add("--show", action="store_true", help="open a window")
    add("--history", action="store_true", help="draw the run's history instead")
    add("--curves", action="store_true", help="draw what each column adds to the score instead")


def _export(parser: Any) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", required=True)
    parser.add_argument("--float32", action="store_true", help="take float32 input instead of float64")


def _completion(parser: Any) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "tcsh"))


class _Command(NamedTuple):
    purpose: str
    operands: str
    add_options: Callable[[Any], None]
    examples: list[str]


_COMMANDS = {
    "train": _Command(
        "train a perceptron",
        "DATA...",
        add_training,
        [
            "train examples/three_points.txt --trace --animate player.html",
            "train examples/hundred_points.txt --holdout 20 --plot boundary.png -o model.json",
            "train customers.csv --label churned --folds 5 --probability -o model.json",
        ],
    ),
    "predict": _Command(
        "print one label for each row, or tag sentences",
        "MODEL DATA...",
        _predict,
        ["predict model.json new_rows.csv -o labels.csv"],
    ),
    "evaluate": _Command(
        "measure a model on labelled rows", "MODEL DATA...", _evaluate, ["evaluate model.json test.csv"]
    ),
    "explain": _Command(
        "tell which columns and words a model depends on",
        "MODEL DATA...",
        _explain,
        ["explain model.json customers.csv --plot columns.png", "explain model.json customers.csv --rows 7"],
    ),
    "suspects": _Command("list the rows whose labels may be wrong", "DATA...", _suspects, ["suspects customers.csv"]),
    "separable": _Command(
        "prove whether a hyperplane separates the classes",
        "DATA...",
        _separable,
        ["separable examples/xor.txt --remove --plot conflict.png", "separable iris.csv --positive setosa"],
    ),
    "online": _Command(
        "predict each row of a stream, and then learn from it",
        "DATA...",
        _online,
        ["online - -o live.json < events.csv", "online more.csv --warm-start live.json -o live.json"],
    ),
    "tagger": _Command(
        "train a tagger of words, or a segmenter of text",
        "DATA...",
        _tagger,
        ["tagger examples/trips.conll -o trips.json", "tagger train.conllu --label XPOS --test test.conllu"],
    ),
    "play": _Command(
        "move points in a browser, and watch the run change",
        "[DATA]",
        _play,
        ["play xor", "play examples/eight_points.txt"],
    ),
    "plot": _Command(
        "draw a model's boundary among the rows",
        "MODEL DATA...",
        _plot,
        ["plot model.json examples/hundred_points.txt -o boundary.svg"],
    ),
    "export": _Command(
        "write a linear or additive model as ONNX", "MODEL -o FILE", _export, ["export model.json -o model.onnx"]
    ),
    "completion": _Command(
        "print a completion script for a shell",
        "SHELL",
        _completion,
        ["completion bash > ~/.local/share/bash-completion/completions/novikoff"],
    ),
}
