"""The three forms that a trained model takes. Scores have one column for two classes, else one per class."""

from dataclasses import dataclass

import numpy as np

from novikoff.data import Matrix, blocks, cells, check_finite, is_sparse, refuse_not_finite, rows_of
from novikoff.kernels import Kernel
from novikoff.loops.rows import EPSILON
from novikoff.loops.runner import allowance, call, split_call
from novikoff.loops.scoring import classify
from novikoff.loops.state import UPDATE
from novikoff.loops.votes import count_votes
from novikoff.scaling import scores_of


def winners(scores: np.ndarray, forgiven: int) -> np.ndarray:
    if scores.shape[1] > 1:
        return scores.argmax(axis=1)
    return (scores[:, 0] >= 0 if forgiven == 1 else scores[:, 0] > 0).astype(np.intp)


@dataclass
class Linear:
    weights: np.ndarray
    bias: np.ndarray
    forgiven: int
    n_jobs: int | None = None

    @classmethod
    def of(cls, plane: np.ndarray, forgiven: int, n_jobs: int | None = None) -> "Linear":
        return cls(plane[:, :-1].copy(), plane[:, -1].copy(), forgiven, n_jobs)

    @property
    def plane(self) -> np.ndarray:
        """The weights, with the bias in a last column."""
        return np.column_stack([self.weights, self.bias])

    def scores(self, X: Matrix) -> np.ndarray:
        scores = scores_of(X, self.weights, self.bias, self.n_jobs)
        if not np.isfinite(scores).all():
            refuse_not_finite(X)
        return scores

    def classify(self, X: Matrix) -> np.ndarray:
        return self._classify_by_product(X) if allowance() else self._classify(X)

    def _classify_by_product(self, X: Matrix) -> np.ndarray:
        """Spares the loading of numba: the loop gets only the rows that rounding could decide."""
        with np.errstate(all="ignore"):
            scores, values = X @ self.weights.T + self.bias, X.data if is_sparse(X) else X
            peak = max(values.max(initial=0), -values.min(initial=0))
            sizes = float(peak) * np.abs(self.weights).sum(axis=1) + np.abs(self.bias)
            doubt = 4 * (X.shape[1] + 4) * EPSILON * sizes.max() + 1e-300
            gaps = np.abs(scores[:, 0]) if len(self.bias) == 1 else np.diff(np.sort(scores)[:, -2:])[:, 0]
        out, unsure = winners(scores, self.forgiven), np.flatnonzero(~(gaps > doubt))
        if len(unsure):
            out[unsure] = self._classify(X[unsure])
        return out

    def _classify(self, X: Matrix) -> np.ndarray:
        out = np.empty(X.shape[0], np.intp)
        arguments = rows_of(X), self.weights, self.bias, self.forgiven, out
        if not all(split_call(classify, len(out), cells(X) * len(self.bias), self.n_jobs, *arguments).values()):
            refuse_not_finite(X)
        return out


@dataclass
class KernelSum:
    kernel: Kernel
    rows: Matrix
    index: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    forgiven: int

    def scores(self, X: Matrix) -> np.ndarray:
        check_finite(X)
        return self.kernel.weighted_sum(self.kernel.scaling.apply(X), self.rows, self.index, self.weights) + self.bias

    def classify(self, X: Matrix) -> np.ndarray:
        return winners(self.scores(X), self.forgiven)


@dataclass
class Votes:
    """Each weight vector of a run votes once per visit that it lasted. They are rebuilt from the update log."""

    kernel: Kernel
    rows: Matrix
    log: np.ndarray
    visits: int
    start: Linear
    bias_rate: float

    def scores(self, X: Matrix) -> np.ndarray:
        """Each class's share of the votes; for two classes, the second's share less the first's."""
        running = self.start.scores(X)
        two_classes = running.shape[1] == 1
        votes = np.zeros((len(running), 2 if two_classes else running.shape[1]))
        if not len(self.log):
            votes[np.arange(len(votes)), winners(running, self.start.forgiven)] = 1
        else:
            log = np.append(self.log, np.array([(self.visits, 0.0, 0, 0, 0)], UPDATE))
            lives = np.diff(log["visit"], prepend=0).astype(np.float64)
            values, applied = self.kernel.against(self.rows, log["row"]), self.kernel.scaling.apply(X)
            for block in blocks(len(votes), len(log)):
                products = values(applied[block]) + self.bias_rate
                arguments = products, log, lives, self.start.forgiven, running[block], votes[block]
                call(count_votes, len(products) * len(log) * votes.shape[1], *arguments)
            votes /= self.visits
        return votes[:, 1:] - votes[:, :1] if two_classes else votes

    def classify(self, X: Matrix) -> np.ndarray:
        return winners(self.scores(X), self.start.forgiven)


Predictor = Linear | KernelSum | Votes
