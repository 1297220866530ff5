"""What `novikoff train` found, for people and as JSON."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from novikoff.analysis.explanations import Explanation
from novikoff.analysis.metrics import Confusion, mean_metrics
from novikoff.analysis.trials import confusion_on
from novikoff.base import text
from novikoff.base.arrays import Integers, Labels, Matrix, stack
from novikoff.base.errors import InputError
from novikoff.cli import console, metrics, weights
from novikoff.cli.arguments import Arguments
from novikoff.cli.flags import in_flags
from novikoff.linear.matrices import as_matrix
from novikoff.linear.samples import Samples
from novikoff.training.trained import Trained
from novikoff.training.verdict import novikoff_bound

_MOST_PASSES = 200
_LARGEST_GRAM = 10
_MOST_WEIGHTS = 2**26  # in the JSON
_ROWS_TO_EXPLAIN = 10_000
_SCORES_TO_EXPLAIN = 10**6
Fact = tuple[str, str]


@dataclass
class Report:
    trained: Trained
    samples: Samples  # the training rows, or a sample of them
    rows: int
    seconds: float
    notes: list[str] = field(default_factory=list)
    lines: Integers | None = None
    held_out: tuple[Matrix, Labels] | None = None
    test: Confusion | None = None
    folds: list[Confusion] = field(default_factory=list)
    leads_with_its_test: bool = False

    @cached_property
    def training(self) -> Confusion:
        return confusion_on(self.trained.model, self.samples, self.trained.classes, with_auc=False)

    @property
    def fairest_test(self) -> Confusion:
        return self.test or (sum(self.folds[1:], self.folds[0]) if self.folds else self.training)

    def all_rows(self) -> tuple[Matrix, Labels, Integers | None]:
        """The training rows followed by any held-out rows, and the positions of the held-out ones."""
        X = self.samples.X
        y = self.trained.classes[self.samples.labels]
        if self.held_out is None:
            return X, y, None
        more_X, more_y = self.held_out
        return stack([X, more_X]), np.concatenate([y, more_y]), len(y) + np.arange(len(more_y))

    def verdict(self) -> str:
        return in_flags(self.trained.outcome.message(self.trained.asked, self.lines))


def print_json(args: Arguments, report: Report) -> None:
    trained = report.trained
    facts = {
        "rows": report.rows,
        "features": trained.width,
        "classes": trained.classes,
        **metrics.positive_in_json(trained.model),
        "algorithm": trained.settings.algorithm,
        "status": trained.outcome.status,
        "message": report.verdict(),
        "passes": trained.learner.passes,
        "updates": trained.learner.updates,
        "weights": None,
        "bias": None,
        "train_accuracy": report.training.accuracy,
        "train_baseline": report.training.baseline,
        "seconds": report.seconds,
    }
    for prefix, found in (
        ("test", report.test and report.test.metrics()),
        ("cv", report.folds and mean_metrics(report.folds)),
    ):
        facts |= {f"{prefix}_{name}": found[name] if found else None for name in ("accuracy", "auc", "f1", "baseline")}
    if not trained.learner.is_meant_to_converge:
        facts["importance"] = (explained := _explained(report)) and explained.importance
    if trained.has_weights and trained.width * trained.learner.vectors <= _MOST_WEIGHTS:
        vectors = 0 if trained.learner.vectors == 1 else slice(None)
        facts["weights"] = trained.sign * trained.linear.weights[vectors] + 0.0
        facts["bias"] = trained.sign * trained.linear.bias[vectors] + 0.0
    if trained.learner.support is not None:
        facts["alpha"] = trained.learner.alpha
    if args.bound:
        proof, _ = novikoff_bound(trained, report.samples)
        facts["mistake_bound"] = proof.mistake_bound if proof else None
    if trained.fell_short:
        console.note(args, report.verdict())
    if args.trace:
        console.note(args, *_trace_text(args, trained).splitlines())
    console.print_json(facts)


def print_text(args: Arguments, report: Report) -> None:
    trained = report.trained
    if args.trace:
        if trained.learner.support is not None and report.rows <= _LARGEST_GRAM:
            print(_gram_table(trained, report.samples), end="\n\n")
        print(_trace_text(args, trained), end="\n\n")
    if args.verbose:
        if trained.outcome.fell_back:
            print("The passes of the averaged run:")
        print(_passes_table(trained), end="\n\n")
    if report.leads_with_its_test:
        _print_for_a_practitioner(args, report)
        return
    print(text.printable(report.verdict()), *weights.lines(trained), sep="\n", end="\n\n")
    print(text.fields(_facts(args, report)))


def _print_for_a_practitioner(args: Arguments, report: Report) -> None:
    """Print how well the model does on new rows, then the columns that it goes by, and last how it was trained."""
    print(text.fields(_test_facts(report)), end="\n\n")
    trained = report.trained
    explained = _explained(report) if trained.columns.has_names or not trained.has_weights else None
    if explained is not None:
        print(explained.report(console.width()), end="\n\n")
    if trained.learner.is_meant_to_converge:
        shown = weights.lines(trained) if explained is None or trained.outcome.status == "converged" else ()
        print(text.printable(report.verdict()), *shown, sep="\n", end="\n\n")
    print(text.fields([*_run_facts(report), ("time", _duration(report.seconds))]))


def _trace_text(args: Arguments, trained: Trained) -> str:
    trace = trained.trace
    if trace is None:
        return "The run made no pass."
    table = trace.handout(args.digits, visits=True) if args.visits else trace.abridged(args.digits)
    return "\n\n".join(filter(None, [trace.heading, text.table(*table), trace.cycle_sentence()]))


def _score(confusion: Confusion) -> str:
    errors = text.count(confusion.errors, "error") if confusion.errors else "no error"
    return f"{errors} in {text.count(confusion.rows, 'row')}, accuracy {text.percent(confusion.accuracy)}"


def _run_facts(report: Report) -> Iterator[Fact]:
    trained = report.trained
    if formula := trained.learner.kernel.formula:
        yield "kernel", formula
    if trained.outcome.fell_back:
        yield "textbook", f"its rule was stopped after {_work(trained.outcome.updates, trained.outcome.passes)}"
    yield "algorithm", f"{trained.settings.algorithm}, {_work(trained.learner.updates, trained.learner.passes)}"
    yield "classes", _classes(trained)
    if trained.decision.calibration is not None:
        yield "decision", metrics.decision_of(trained.model)


def _work(updates: int, passes: int) -> str:
    return f"{text.count(updates, 'update')}, {text.count(passes, 'pass')}"


def _test_facts(report: Report) -> Iterator[Fact]:
    """The accuracies to report. A practitioner gets the fairest first."""
    is_a_sample = len(report.samples.labels) < report.rows
    training = _score(report.training) + (f" (a sample of the {report.rows:,})" if is_a_sample else "")
    held_out = list(_held_out_facts(report))
    if report.leads_with_its_test:
        yield from held_out
    yield "training", training
    if not report.leads_with_its_test:
        yield from held_out
    if report.training.errors and not held_out:
        yield "", metrics.beside_accuracy(report.training.metrics(), report.trained.model)


def _held_out_facts(report: Report) -> Iterator[Fact]:
    if report.test:
        yield "test", _score(report.test)
        yield "", metrics.beside_accuracy(report.test.metrics(), report.trained.model)
    accuracies = [fold.accuracy for fold in report.folds]
    if len(accuracies) == 1:
        yield "held out", _score(report.folds[0])
    elif accuracies:
        mean, least, most = (text.percent(pick(accuracies)) for pick in (np.mean, min, max))
        yield f"{len(accuracies)} folds", f"accuracy {mean}, from {least} to {most}"
    if accuracies:
        yield "", metrics.beside_accuracy(mean_metrics(report.folds), report.trained.model)


def _facts(args: Arguments, report: Report) -> Iterator[Fact]:
    yield from _run_facts(report)
    yield from _test_facts(report)
    if columns := _strongest_columns(report):
        yield "important", text.shortened(", then ".join(columns), console.width() - 12)
    if args.bound:
        yield "bound", _bound(report)
    yield "time", _duration(report.seconds)


def _bound(report: Report) -> str:
    trained = report.trained
    proof, reason = novikoff_bound(trained, report.samples)
    if not proof:
        return f"none: {reason}"
    bound = f"(R/γ)² = ({proof.radius:g} / {proof.gamma:g})² = {proof.mistake_bound:g}"
    if trained.outcome.fell_back:
        return f"{trained.outcome.updates:,} ≤ {bound}, for the textbook's run"
    return f"{trained.learner.updates:,} ≤ {bound}"


def _duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.999 else f"{seconds:,.2f} s"


def _explained(report: Report) -> Explanation | None:
    X = report.samples.X
    model = report.trained.model
    rows = min(_ROWS_TO_EXPLAIN, _SCORES_TO_EXPLAIN // len(model.classes))
    try:
        return Explanation(model, as_matrix(X[:: X.shape[0] // rows + 1]))
    except InputError:  # its score is no sum, or its values are too large to square
        return None


def _strongest_columns(report: Report) -> list[str]:
    trained = report.trained
    encoding = trained.columns.encoding
    if not trained.learner.is_linear or encoding is None or len(encoding.columns) < 3:
        return []
    explained = _explained(report)
    return [] if explained is None else [entry["column"] for entry in explained.importance[:5]]


def _classes(trained: Trained) -> str:
    room = console.width() - 12
    names = [text.shortened(name, room // 2 - 12) for name in trained.classes]
    if len(names) == 2 and names[:: trained.sign] != ["-1", "1"]:
        negative, positive = names[:: trained.sign]
        return f"{negative} (y = -1), {positive} (y = +1)"
    listings = (text.listing(names, most) for most in range(8, 0, -1))
    return next((listing for listing in listings if len(listing) <= room), f"{len(names):,}")


def _gram_table(trained: Trained, samples: Samples) -> str:
    gram = trained.learner.kernel.gram_of_users(samples.X)
    return text.table(
        ["Gram", *range(1, len(gram) + 1)], [[n, *map(text.number, row)] for n, row in enumerate(gram, 1)]
    )


def _passes_table(trained: Trained) -> str:
    records = trained.history
    names = [name for name in records.dtype.names or () if not np.isnan(records[name]).all()]
    shown = np.r_[: len(records)] if len(records) <= _MOST_PASSES else np.r_[:20, len(records) - 20 : len(records)]
    return text.table(["pass", *names], [[n + 1, *(text.number(records[name][n]) for name in names)] for n in shown])
