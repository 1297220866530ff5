"""What training produces: the state that it can go on from, and the predictor that this state stands for."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from novikoff.data import Matrix, dense, stack
from novikoff.errors import InputError
from novikoff.kernels import Kernel
from novikoff.loops.state import IN_ORDER, MOST_RECORDS, RANDOM_MISTAKE, SHUFFLED, Plane, Rule, State
from novikoff.predictors import KernelSum, Linear, Predictor, Votes
from novikoff.scaling import Scaling, times_columns
from novikoff.settings import Settings
from novikoff.trace import Trace

STATUSES = ("converged", "not_separable", "limit", "early_stop")


@dataclass
class Support:
    """The dual form's rows with α above 0. The state's weights have one column for each."""

    rows: Matrix
    index: np.ndarray  # among all the rows seen
    labels: np.ndarray
    seen: int
    last_batch: str


@dataclass
class Ballot:
    """The voted perceptron's starting weights, and the rows and log of its updates, in parts."""

    weights: np.ndarray
    bias: np.ndarray
    rows: list[Matrix]
    logs: list[np.ndarray]

    def merged(self) -> tuple[Matrix, np.ndarray]:
        offsets = np.cumsum([0, *(part.shape[0] for part in self.rows[:-1])])
        log = np.concatenate(self.logs)
        log["row"] += np.repeat(offsets, [len(part) for part in self.logs]).astype(np.int32)
        self.rows, self.logs = [stack(self.rows)], [log]
        return self.rows[0], log


@dataclass
class Model:
    asked: Settings
    settings: Settings  # what ran, which differs when the default run fell back on averaging
    classes: np.ndarray
    width: int
    scaling: Scaling
    state: State
    passes: np.ndarray  # the history, with room to grow
    seed: int
    margin: float
    gamma: float
    pocket: np.ndarray | None = None  # the best weights so far, as a `Linear.plane`
    support: Support | None = None
    ballot: Ballot | None = None
    status: str = "limit"
    message: str = ""
    feature_names: list[str] | None = None
    columns: Any = None  # how the columns of a file became features: an `io.encoding.Encoding`
    classes_fixed: bool = False
    textbook_steps: bool = True  # it began at zero, and no row had a weight of its own
    digest: str = ""  # of the rows that a checkpoint belongs to
    trace: Trace | None = field(default=None, repr=False)
    proof: Any = field(default=None, repr=False)

    def count(self, name: str) -> int:
        return int(self.state.tally[name][0])

    @property
    def history(self) -> np.ndarray:
        return self.passes[: self.count("passes")]

    @property
    def latest(self) -> int:
        """Where the pass under way is recorded."""
        return min(self.count("passes"), MOST_RECORDS - 1)

    @property
    def fell_back(self) -> bool:
        return self.settings.averages != self.asked.averages

    @property
    def fell_short(self) -> bool:
        """Whether the run was meant to converge and did not. Averaging plans its own number of passes."""
        planned = not self.asked.has_stopping_rule and self.proof is None
        return self.status in ("limit", "not_separable") and not planned

    @property
    def is_linear(self) -> bool:
        return self.settings.kernel == "linear" and self.ballot is None

    @property
    def alpha(self) -> np.ndarray:
        assert self.support is not None
        signed, support = self.state.live.weights, self.support
        alpha = np.zeros(support.seen)
        alpha[support.index] = np.abs(signed[support.labels * (len(signed) > 1), np.arange(len(support.index))])
        return alpha

    @cached_property
    def rule(self) -> Rule:
        settings = self.settings
        strength = float(settings.eta0 * settings.alpha) if settings.penalty else 0.0
        l1_share = {"l1": 1.0, "l2": 0.0}.get(settings.penalty or "l2", float(settings.l1_ratio))
        return Rule(
            eta=float(settings.eta0),
            margin=float(self.margin),
            forgiven={"mistake": -1, "negative": 0, "positive": 1}[settings.zero],
            bias_rate=float(settings.fit_intercept),
            penalised=strength > 0,
            decay=1 - (1 - l1_share) * strength,
            shrink=l1_share * strength,
            two_classes=len(self.classes) <= 2,
            dual=settings.algorithm == "dual",
            ordering=RANDOM_MISTAKE if settings.pick == "random" else SHUFFLED if settings.shuffle else IN_ORDER,
            seed=self.seed,
        )

    @property
    def kernel(self) -> Kernel:
        settings = self.settings
        return Kernel(settings.kernel, self.scaling, self.gamma, settings.degree, settings.coef0, settings.cache_size)

    def final_plane(self, last: bool = False) -> Plane:
        """The average of the weights if the run keeps one, or else the last."""
        live, lag, _, (tally,) = self.state
        if last or not len(lag.bias) or not tally["visits"]:
            return live._replace(weights=live.weights * tally["scale"])
        clock = tally["mass"] if self.rule.penalised else tally["visits"]
        weights = live.weights * (clock / tally["visits"]) - lag.weights / tally["visits"]
        return Plane(weights, live.bias - lag.bias / tally["visits"], live.tilt - lag.tilt / tally["visits"])

    def weights_of(self, plane: Plane) -> Linear:
        """A plane in the caller's units. The dual form's w is the sum of α·y·x."""
        if self.support is not None:
            rows, signed, scaling = self.support.rows, plane.weights, self.scaling
            bias = plane.bias + (signed @ (scaling.centre - scaling.pull(rows)) if len(scaling.mean) else 0)
            weights = np.array([_sum_rows(rows, factors) for factors in signed])
            plane = Plane(times_columns(weights, scaling.gain), bias, signed.sum(axis=1))
        weights, bias = self.scaling.to_user(plane)
        if not (np.isfinite(weights).all() and np.isfinite(bias).all()):
            raise InputError(
                "The weights overflow the range of floating-point numbers. Rescale the data or lower eta0."
            )
        return Linear(weights, bias, self.rule.forgiven, self.settings.n_jobs)

    @cached_property
    def linear(self) -> Linear:
        if self.pocket is not None:
            return Linear.of(self.pocket, self.rule.forgiven, self.settings.n_jobs)
        return self.weights_of(self.final_plane())

    @cached_property
    def predictor(self) -> Predictor:
        if self.ballot is not None:
            start = Linear(self.ballot.weights, self.ballot.bias, self.rule.forgiven)
            return Votes(self.kernel, *self.ballot.merged(), self.count("visits"), start, self.rule.bias_rate)
        if self.support is not None and not self.is_linear:
            weights, bias, _ = self.final_plane()
            return KernelSum(self.kernel, self.support.rows, self.support.index, weights, bias, self.rule.forgiven)
        return self.linear

    def changed(self) -> None:
        """Forget what was worked out from the state."""
        vars(self).pop("linear", None)
        vars(self).pop("predictor", None)

    def predict(self, X: Matrix) -> np.ndarray:
        # A stream can start with a single class, hence the clipping.
        return self.classes.take(self.predictor.classify(X), mode="clip")


def _sum_rows(rows: Matrix, factors: np.ndarray) -> np.ndarray:
    """Summed row after row, which BLAS would not do."""
    if isinstance(rows, np.ndarray) and len(rows):
        return np.cumsum(dense(rows) * factors[:, None], axis=0)[-1] + 0.0
    return dense(factors @ rows)
