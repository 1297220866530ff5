"""What a command line can hold. Each command's parser sets its own options among these.

Those of `Settings` and of the reading `Options` go by their own names, and are absent unless given.
"""

from argparse import Namespace
from collections.abc import Sequence


class Arguments(Namespace):
    command: str
    data: Sequence[str]
    model: str
    output: str | None
    json: bool
    quiet: bool
    # Testing.
    folds: int | None
    holdout: float | None
    test: str | None
    group: str | None
    # Watching.
    trace: bool
    trace_file: str | None
    visits: bool
    digits: int
    animate: str | None
    plot: str | None
    history: str | None
    show: bool
    curves: bool
    verbose: bool
    bound: bool
    # Where a run starts, and how it goes through the rows.
    init: list[float] | None
    order: list[int] | None
    start_from: str | None
    stream: bool
    checkpoint: str | None
    resume: str | None
    workers: int | None
    scheduler: str | None
    save_every: float
    id: str | None
    # Predicting and explaining.
    probabilities: bool
    threshold: float | None
    thresholds: bool
    unsure: float | None
    scores: bool
    copy: Sequence[str]
    rows: Sequence[int]
    top: int | None
    seed: int
    # Separability.
    remove: bool
    positive: str | None
    fit_intercept: bool
    budget: float | None
    # The other commands.
    segment: bool
    label: str
    points: str
    port: int
    browser: bool
    float32: bool
    shell: str
