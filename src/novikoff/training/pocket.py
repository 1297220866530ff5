"""Gallant's pocket: the weights with the fewest training errors so far.

The rule never looks at the pocket, so candidates are rebuilt from the update log and judged many at a time.
Matrix products count the errors that rounding cannot explain, and drop a candidate once it cannot win.
The few that are left get an exact count.
"""

from dataclasses import replace

import numpy as np

from novikoff.data import Matrix, Samples, blocks, cells, is_sparse
from novikoff.model import Model
from novikoff.predictors import Linear
from novikoff.proofs.checks import squared_norms
from novikoff.proofs.system import used_columns
from novikoff.scaling import Scaling
from novikoff.trace.running import plane_changes

_MOST_CANDIDATES = 256
_TIE = 1e-12  # weighted counts that differ only by rounding are a tie


class Pocket:
    def __init__(self, model: Model, samples: Samples) -> None:
        assert model.pocket is not None
        # Columns that no row uses never change, so wide sparse data costs only the others.
        self.model, (X, self.used) = model, used_columns(samples.X)
        self.samples = samples = replace(samples, X=X)
        self.scaling = Scaling(*(part[self.used] if len(part) else part for part in vars(model.scaling).values()))
        self.columns = np.append(np.arange(model.width)[self.used], model.width)
        self.weights = np.zeros(len(samples.labels), np.float32 if not len(samples.importance) else np.float64)
        self.weights[samples.active] = samples.importance[samples.active] if len(samples.importance) else 1
        self.radius = np.sqrt(squared_norms(samples.X).max() + 1)
        self.live = model.weights_of(model.state.live).plane[:, self.columns]
        self.errors = self._count(model.pocket[:, self.columns])
        self._best: np.ndarray | None = None
        self._records = [(0, self.errors)]  # the updates made, and the pocket's errors from then on
        self._judged, self._first_pass = 0, model.count("passes")

    def _count(self, plane: np.ndarray) -> float:
        predicted = Linear.of(plane, self.model.rule.forgiven, n_jobs=1).classify(self.samples.X)  # BLAS has the cores
        return float((self.weights * (predicted != self.samples.labels)).sum(dtype=np.float64))

    def consider(self, log: np.ndarray) -> None:
        model = self.model
        for part in blocks(len(log), self.live.size, min(2**21, _MOST_CANDIDATES * self.live.size)):
            rows = self.samples.X[log["row"][part]]
            candidates = plane_changes(log[part], self.scaling.update_by(rows, model.rule.bias_rate), len(self.live))
            candidates[0] += self.live
            self.live = np.cumsum(candidates, axis=0, out=candidates)[-1]
            self._judge(candidates, self._judged + part.start)
        self._judged += len(log)

    def _judge(self, candidates: np.ndarray, made_before: int) -> None:
        """Only each pass's best is ever seen, so within a pass the most promising are counted first."""
        alive, least = self._contenders(candidates)
        passes = np.searchsorted(self._pass_ends(), made_before + alive, "right")
        for place in np.lexsort((least, passes)):
            made = made_before + alive[place] + 1
            wins_ties = made < self._records[-1][0]
            to_beat = self.errors * (1 + _TIE) + 1e-300 if wins_ties else self.errors * (1 - _TIE)
            if least[place] < to_beat and (errors := self._count(candidates[alive[place]])) < to_beat:
                self._best, self.errors = candidates[alive[place]].copy(), errors
                self._records.append((made, errors))

    def _pass_ends(self) -> np.ndarray:
        return np.cumsum(self.model.history["updates"][self._first_pass :])

    def _contenders(self, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The candidates that may beat the pocket, and the least errors that each can have."""
        X, labels, weights = self.samples.X, self.samples.labels, self.weights
        alive, least, vectors = np.arange(len(candidates)), np.zeros(len(candidates)), candidates.shape[1]
        kind = np.float32 if X.shape[1] < 1000 and self.radius < 1e4 else np.float64
        doubt = 2 * (X.shape[1] + 4) * np.finfo(kind).eps  # for scores within ±1
        with np.errstate(all="ignore"):
            sizes = np.linalg.norm(candidates, axis=2).max(axis=1) * self.radius
            planes = (
                np.nan_to_num(candidates / sizes[:, None, None], posinf=0, neginf=0).astype(kind).transpose(2, 1, 0)
            )
        for block in blocks(len(labels), len(alive) * vectors + cells(X) / len(labels), 2**19):
            signs = (1 - 2 * labels[block] if vectors == 1 else np.ones_like(labels[block])).astype(kind)
            scores = _extended(X[block], signs) @ planes.reshape(len(planes), -1)
            if vectors > 1:
                scores = scores.reshape(-1, vectors, len(alive))
                scores = scores.max(axis=1) - scores[np.arange(len(scores)), labels[block]]
            least += weights[block] @ (scores > doubt).astype(weights.dtype)
            if not (kept := least < self.errors).all():
                alive, least, planes = alive[kept], least[kept], planes[:, :, kept]
            if not len(alive):
                break
        return alive, least

    def conclude(self, converged: bool) -> None:
        made, errors = np.array(self._records).T
        latest = np.searchsorted(np.maximum.accumulate(made), self._pass_ends(), "right") - 1
        self.model.history["pocket_errors"][self._first_pass :] = errors[latest]
        if converged or self._best is not None:
            self.model.pocket = self.model.weights_of(self.model.state.live).plane
            if not converged:
                self.model.pocket[:, self.columns], self._best = self._best, None


def _extended(X: Matrix, signs: np.ndarray) -> Matrix:
    """The rows sign × (x, 1), in the signs' precision."""
    if is_sparse(X):
        from scipy import sparse

        return sparse.hstack([sparse.diags_array(signs) @ X.astype(signs.dtype), signs[:, None]], format="csr")
    return np.column_stack([X.astype(signs.dtype) * signs[:, None], signs])
