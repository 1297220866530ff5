"""What `novikoff train` found, for people and as JSON."""

from argparse import Namespace
from dataclasses import dataclass, field

import numpy as np

from novikoff import text
from novikoff.cli import console
from novikoff.cli.options import in_flags
from novikoff.data import Matrix, Samples, stack
from novikoff.model import Model
from novikoff.training.verdict import novikoff_bound

_MOST_WEIGHTS = 12
_MOST_PASSES = 200
_LARGEST_GRAM = 10


@dataclass
class Score:
    rows: int
    errors: int

    @classmethod
    def of(cls, model: Model, X: Matrix, y: np.ndarray) -> "Score":
        return cls(len(y), int(np.count_nonzero(model.predict(X) != y)))

    @property
    def accuracy(self) -> float:
        return (self.rows - self.errors) / self.rows

    def __str__(self) -> str:
        errors = text.count(self.errors, "error") if self.errors else "no error"
        return f"{errors} in {text.count(self.rows, 'row')}, accuracy {text.percent(self.accuracy)}"


@dataclass
class Outcome:
    model: Model
    samples: Samples  # the training rows, or a sample of them
    rows: int
    seconds: float
    notes: list[str] = field(default_factory=list)
    lines: np.ndarray | None = None
    held_out: tuple[Matrix, np.ndarray] | None = None
    test: Score | None = None
    folds: list[float] = field(default_factory=list)

    def training_score(self) -> Score:
        labels = self.samples.labels
        return Score(len(labels), int(np.count_nonzero(self.model.predictor.classify(self.samples.X) != labels)))

    def all_rows(self) -> tuple[Matrix, np.ndarray, np.ndarray | None]:
        X, y = self.samples.X, self.model.classes[self.samples.labels]
        if self.held_out is None:
            return X, y, None
        return (
            stack([X, self.held_out[0]]),
            np.concatenate([y, self.held_out[1]]),
            len(y) + np.arange(len(self.held_out[1])),
        )

    def verdict(self) -> str:
        message, proof = in_flags(self.model.message), self.model.proof
        if proof is not None and proof.separable is False and self.lines is not None:
            rows = np.unique(proof.conflict_rows)
            if (self.lines[rows] != rows + 1).any():
                message = message.replace(" conflict.", f" conflict (lines {text.listing(self.lines[rows])}).", 1)
        return message


def print_json(args: Namespace, outcome: Outcome) -> None:
    model, weights, bias = outcome.model, None, None
    if model.settings.kernel == "linear":
        weights, bias = (part[0] if len(part) == 1 else part for part in (model.linear.weights, model.linear.bias))
    facts = {
        "rows": outcome.rows,
        "features": model.width,
        "classes": model.classes,
        "algorithm": model.settings.algorithm,
        "status": model.status,
        "message": outcome.verdict(),
        "passes": model.count("passes"),
        "updates": model.count("updates"),
        "weights": weights,
        "bias": bias,
        "train_accuracy": outcome.training_score().accuracy,
        "test_accuracy": outcome.test and outcome.test.accuracy,
        "cv_accuracy": float(np.mean(outcome.folds)) if outcome.folds else None,
        "seconds": outcome.seconds,
    }
    if model.support is not None:
        facts["alpha"] = model.alpha
    if args.bound:
        proof, _ = novikoff_bound(model, outcome.samples)
        facts["mistake_bound"] = proof.mistake_bound if proof else None
    if model.fell_short:
        console.note(args, outcome.verdict())
    if args.trace:
        console.note(args, *repr(model.trace).splitlines())
    console.print_json(facts)


def print_text(args: Namespace, outcome: Outcome) -> None:
    model, samples = outcome.model, outcome.samples
    if args.trace and model.trace is not None:
        if model.support is not None and outcome.rows <= _LARGEST_GRAM:
            gram = model.kernel.gram(model.scaling.apply(samples.X), np.arange(outcome.rows))
            print(
                text.table(
                    ["Gram", *range(1, outcome.rows + 1)],
                    [[n, *map(text.number, row)] for n, row in enumerate(gram, 1)],
                )
                + "\n"
            )
        print(f"{model.trace!r}\n")
    if args.verbose:
        print(_passes_table(model) + "\n")
    print(text.printable(outcome.verdict()))
    print(*_weights_lines(model), sep="\n")

    classes = (
        text.listing(model.classes)
        if len(model.classes) > 2
        else f"{model.classes[0]} (y = -1), {model.classes[-1]} (y = +1)"
    )
    work = f"{text.count(model.count('updates'), 'update')}, {text.count(model.count('passes'), 'pass')}"
    sampled = f" (a sample of the {outcome.rows:,})" if len(samples.labels) < outcome.rows else ""
    facts = [
        ("algorithm", f"{model.settings.algorithm}, {work}"),
        ("classes", classes),
        ("training", f"{outcome.training_score()}{sampled}"),
    ]
    if outcome.test:
        facts.append(("test", str(outcome.test)))
    if folds := outcome.folds:
        facts.append(
            (
                f"{len(folds)} folds",
                f"accuracy {text.percent(np.mean(folds))}, "
                f"from {text.percent(min(folds))} to {text.percent(max(folds))}",
            )
        )
    if args.bound:
        proof, reason = novikoff_bound(model, samples)
        figures = proof and [text.number(value or 0, 6) for value in (proof.radius, proof.gamma, proof.mistake_bound)]
        facts.append(
            (
                "bound",
                f"{model.count('updates'):,} ≤ (R/γ)² = ({figures[0]} / {figures[1]})² = {figures[2]}"
                if figures
                else f"none: {reason}",
            )
        )
    seconds = outcome.seconds
    facts.append(("time", f"{seconds * 1000:.3g} ms" if seconds < 0.999 else f"{seconds:,.2f} s"))
    print("\n" + text.fields(facts))


def _weights_lines(model: Model) -> list[str]:
    lines = []
    if model.support is not None:
        few = model.support.seen <= _MOST_WEIGHTS
        lines.append(
            f"α = {text.vector(model.alpha)}"
            if few
            else f"α is above 0 on {text.count(len(model.support.index), 'support row')}"
        )
    if model.settings.kernel != "linear":
        return lines
    weights, bias = model.linear.weights, model.linear.bias
    if model.ballot is not None:
        lines.append("Predictions come from the vote. The last weights:")
    if model.columns is not None and model.columns.has_header:
        names = model.columns.feature_names()
        shown = [
            [names[j], *(text.number(value, 7) for value in weights[:_MOST_WEIGHTS, j])]
            for j in range(min(model.width, _MOST_WEIGHTS))
        ]
        more = [[f"... {model.width:,} in all", *[""] * len(bias[:_MOST_WEIGHTS])]] * (model.width > _MOST_WEIGHTS)
        last = ["b", *(text.number(value, 7) for value in bias[:_MOST_WEIGHTS])]
        if len(bias) > 1 or model.width > 4:
            return [
                *lines,
                "",
                text.table(
                    ["feature", *(model.classes[:_MOST_WEIGHTS] if len(bias) > 1 else ["w"])], [*shown, *more, last]
                ),
            ]
        lines.append(text.printable(f"x = ({', '.join(names)})"))
    for name, vector, offset in zip(model.classes[:_MOST_WEIGHTS], weights, bias, strict=False):
        lines.append(
            f"{f'{text.printable(name)}: ' * (len(bias) > 1)}w = {text.vector(vector, 7)}, b = {text.number(offset, 7)}"
        )
    return lines


def _passes_table(model: Model) -> str:
    records = model.history
    names = [name for name in records.dtype.names or () if not np.isnan(records[name]).all()]
    shown = np.r_[: len(records)] if len(records) <= _MOST_PASSES else np.r_[:20, len(records) - 20 : len(records)]
    return text.table(["pass", *names], [[n + 1, *(text.number(records[name][n]) for name in names)] for n in shown])
