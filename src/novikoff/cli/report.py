"""What `novikoff train` found, for people and as JSON."""

from argparse import Namespace
from collections.abc import Iterator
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
    model = outcome.model
    if args.trace:
        if model.support is not None and outcome.rows <= _LARGEST_GRAM:
            print(_gram_table(model, outcome.samples), end="\n\n")
        print(repr(model.trace), end="\n\n")
    if args.verbose:
        print(_passes_table(model), end="\n\n")
    print(
        text.printable(outcome.verdict()),
        *_weights_lines(model),
        "",
        text.fields(_facts(args, outcome).items()),
        sep="\n",
    )


def _facts(args: Namespace, outcome: Outcome) -> dict[str, str]:
    model, seconds, updates = outcome.model, outcome.seconds, outcome.model.count("updates")
    work = f"{text.count(updates, 'update')}, {text.count(model.count('passes'), 'pass')}"
    facts = {
        "algorithm": f"{model.settings.algorithm}, {work}",
        "classes": text.listing(model.classes),
        "training": str(outcome.training_score()),
    }
    if len(model.classes) == 2:
        facts["classes"] = "{} (y = -1), {} (y = +1)".format(*model.classes)
    if len(outcome.samples.labels) < outcome.rows:
        facts["training"] += f" (a sample of the {outcome.rows:,})"
    if outcome.test:
        facts["test"] = str(outcome.test)
    if folds := outcome.folds:
        mean, least, most = (text.percent(pick(folds)) for pick in (np.mean, min, max))
        facts[f"{len(folds)} folds"] = f"accuracy {mean}, from {least} to {most}"
    if args.bound:
        proof, reason = novikoff_bound(model, outcome.samples)
        facts["bound"] = f"none: {reason}"
        if proof:
            facts["bound"] = f"{updates:,} ≤ (R/γ)² = ({proof.radius:g} / {proof.gamma:g})² = {proof.mistake_bound:g}"
    return facts | {"time": f"{seconds * 1000:.3g} ms" if seconds < 0.999 else f"{seconds:,.2f} s"}


def _weights_lines(model: Model) -> Iterator[str]:
    if model.support is not None and model.support.seen <= _MOST_WEIGHTS:
        yield f"α = {text.vector(model.alpha)}"
    elif model.support is not None:
        yield f"α is above 0 on {text.count(len(model.support.index), 'support row')}"
    if model.settings.kernel != "linear":
        return
    if model.ballot is not None:
        yield "Predictions come from the vote. The last weights:"
    planes, classes = model.linear.plane[:_MOST_WEIGHTS], model.classes[:_MOST_WEIGHTS]
    names = model.columns.feature_names() if model.columns is not None and model.columns.has_header else None
    if names and (len(planes) > 1 or model.width > 4):
        names.append("b")
        body = [
            [names[j], *(text.number(value, 7) for value in planes[:, j])]
            for j in [*range(model.width)[:_MOST_WEIGHTS], -1]
        ]
        if model.width > _MOST_WEIGHTS:
            body.insert(-1, [f"... {model.width:,} in all", *[""] * len(planes)])
        yield "\n" + text.table(["feature", *(classes if len(planes) > 1 else ["w"])], body)
        return
    if names:
        yield text.printable(f"x = ({', '.join(names)})")
    for name, plane in zip(classes, planes, strict=False):
        owner = f"{text.printable(name)}: " if len(planes) > 1 else ""
        yield f"{owner}w = {text.vector(plane[:-1], 7)}, b = {text.number(plane[-1], 7)}"


def _gram_table(model: Model, samples: Samples) -> str:
    gram = model.kernel.gram(model.scaling.apply(samples.X), np.arange(len(samples.labels)))
    return text.table(
        ["Gram", *range(1, len(gram) + 1)], [[n, *map(text.number, row)] for n, row in enumerate(gram, 1)]
    )


def _passes_table(model: Model) -> str:
    records = model.history
    names = [name for name in records.dtype.names or () if not np.isnan(records[name]).all()]
    shown = np.r_[: len(records)] if len(records) <= _MOST_PASSES else np.r_[:20, len(records) - 20 : len(records)]
    return text.table(["pass", *names], [[n + 1, *(text.number(records[name][n]) for name in names)] for n in shown])
