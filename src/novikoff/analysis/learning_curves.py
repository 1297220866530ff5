"""The error on held-out rows after each pass. A run keeps no weights of past passes, so it is made again."""

from dataclasses import replace

import numpy as np

from novikoff.base.arrays import Floats, Integers, Labels, Matrix
from novikoff.base.errors import InputError
from novikoff.linear.samples import Samples
from novikoff.training import fitting
from novikoff.training.sources.memory import InMemory
from novikoff.training.trained import Trained


def held_out_errors(trained: Trained, samples: Samples, X: Matrix, y: Labels) -> tuple[Integers, Floats]:
    """The passes, and the share of the rows X that the model would have got wrong, had it stopped there."""
    errors: dict[int, float] = {}

    def note(so_far: Trained) -> None:
        errors[so_far.learner.passes] = float(np.mean(so_far.classes[so_far.model.classify(X)] != y))

    settings = replace(trained.settings, random_state=trained.learner.seed, trace=False, verbose=0)
    if settings.early_stopping:  # a trace has the rows after the split
        is_used = np.ones(len(samples.labels)) if samples.weights is None else samples.weights
        samples = replace(samples, active=np.flatnonzero(is_used).astype(samples.active.dtype))
    source = InMemory(samples, trained.classes)
    if settings.early_stopping:
        source.hold_out(settings.validation_fraction, trained.learner.seed)
    again = fitting.fit(settings, source, trained.columns, save=note)
    if not np.allclose(again.model.scores(X), trained.model.scores(X)):
        raise InputError(
            "The run cannot be repeated from these rows. It must be one fit from a zero start, "
            "with trace=True if it had sample weights."
        )
    if again.outcome.best_pass is None:
        note(again)
    return np.array([*errors]), np.array([*errors.values()])
