"""Training on some rows and testing on the others. All that is learned from the columns comes from the first."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from novikoff.analysis.calibration import fit_with_any_probabilities
from novikoff.analysis.metrics import MOST_SCORES, Confusion, Scored
from novikoff.base import text
from novikoff.base.arrays import Flags, Floats, Integers, Labels, Matrix
from novikoff.base.settings import Settings
from novikoff.linear.products import row_keys
from novikoff.linear.samples import Samples, weighted_samples
from novikoff.model.columns.table import TableColumns
from novikoff.model.model import Model
from novikoff.training.fitting import OnEachPass, Start
from novikoff.training.trained import Trained


@dataclass
class LabelledRows:
    X: Matrix
    columns: TableColumns
    labels: Integers
    classes: Labels
    weights: Floats | None = None
    groups: Integers | None = None  # of rows that must stay on one side of a split
    encode_from: Callable[[Flags], tuple[Matrix, TableColumns]] | None = None  # if the features depend on the rows

    def thinned_to(self, most: int) -> "LabelledRows":
        """An even sample of the rows, if there are more than `most`. It gives nearly the same features as all."""
        if len(self.labels) <= most:
            return self
        kept = Samples.of(self.X, self.labels).spread_evenly(most)
        kept = kept[np.diff(kept, prepend=-1) > 0]
        weights = None if self.weights is None else self.weights[kept]
        groups = None if self.groups is None else np.unique(self.groups[kept], return_inverse=True)[1]
        return LabelledRows(self.X[kept], self.columns, self.labels[kept], self.classes, weights, groups)


class Trial(NamedTuple):
    trained: Trained
    trained_on: Samples
    held_out: Samples | None  # its labels count among all the classes, of which the model may lack some


def train(
    settings: Settings,
    rows: LabelledRows,
    chosen: Flags | None = None,
    start: Start = Start(),
    order: Integers | None = None,
    progress: OnEachPass | None = None,
) -> Trial:
    """Train on the chosen rows, or on all."""
    everything = Samples.of(rows.X, rows.labels, rows.weights)
    columns = rows.columns
    classes = rows.classes
    part = everything
    held_out = None
    if chosen is not None:
        if rows.encode_from is not None:
            everything.X, columns = rows.encode_from(chosen)
        part = everything.take(np.flatnonzero(chosen))
        held_out = everything.take(np.flatnonzero(~chosen))
        if start.trained is None and not columns.classes_are_fixed:
            present, labels = np.unique(part.labels, return_inverse=True)
            classes = classes[present]
            part = replace(part, labels=labels.astype(np.int16))
    samples = weighted_samples(part.X, part.labels, classes, settings.class_weight, part.weights)
    trained = fit_with_any_probabilities(settings, samples, classes, columns, start, order, progress, part.weights)
    return Trial(trained, samples, held_out)


class Twins:
    """Test rows that also stand among the training rows. They show the model's memory, and not its skill."""

    def __init__(self) -> None:
        self.count = 0
        self.others = 0
        self.errors = 0  # among the others

    def add(self, trial: Trial, classes: Labels) -> None:
        assert trial.held_out is not None
        has_twin = np.isin(row_keys(trial.held_out.X), row_keys(trial.trained_on.X))
        others = trial.held_out.take(np.flatnonzero(~has_twin))
        self.count += int(has_twin.sum())
        self.others += len(others.labels)
        if len(others.labels):
            self.errors += confusion_on(trial.trained.model, others, classes, with_auc=False).errors

    def notes(self) -> list[str]:
        tested = self.count + self.others
        if self.count < 0.01 * tested:
            return []
        note = f"Test rows that are copies of training rows: {self.count:,} of {tested:,}."
        if self.others:
            note += f" On the other {self.others:,}, the accuracy is {text.percent(1 - self.errors / self.others)}."
        return [note]


def confusion_on(model: Model, samples: Samples, classes: Labels, with_auc: bool = True) -> Confusion:
    """The model's confusion matrix on the samples. Their labels index `classes`, which include the model's."""
    numbers = np.array([classes.tolist().index(name) for name in model.classes.tolist()])
    scored: tuple[Scored, ...] = ()
    if not with_auc or len(samples.labels) * len(numbers) > MOST_SCORES or len(numbers) < 2:
        predicted = model.classify(samples.X)
    else:
        scored = (Scored(samples.labels, model.scores(samples.X), numbers),)
        predicted = model.winners(scored[0].scores)
    confusion = Confusion.of(samples.labels, numbers[predicted], len(classes))
    positive = model.decision.positive
    return replace(confusion, scored=scored, positive=None if positive is None else int(numbers[positive]))
