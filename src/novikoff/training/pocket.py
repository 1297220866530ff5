"""Gallant's pocket: the weights with the fewest training errors so far.

The rule never looks at the pocket, so candidates are rebuilt from the update log and judged many at a time.
Matrix products count the errors that rounding cannot explain, and drop a candidate once it cannot win.
The few that are left get an exact count.
"""

import numpy as np

from novikoff.data import Samples, blocks, cells, dense
from novikoff.model import Model
from novikoff.predictors import Linear
from novikoff.proofs.checks import squared_norms
from novikoff.trace.running import plane_changes

_MOST_CANDIDATES = 256
_BETTER = 1 - 1e-12  # weighted counts that differ only by rounding are a tie


class Pocket:
    def __init__(self, model: Model, samples: Samples) -> None:
        assert model.pocket is not None
        self.model, self.samples = model, samples
        self.weights = np.zeros(len(samples.labels), np.float32 if not len(samples.importance) else np.float64)
        self.weights[samples.active] = samples.importance[samples.active] if len(samples.importance) else 1
        self.radius = np.sqrt(squared_norms(samples.X).max() + 1)
        self.live = model.weights_of(model.state.live).plane
        self.errors = self._count(model.pocket)
        self._records = [(0, self.errors)]  # the updates made, and the pocket's errors from then on
        self._judged, self._first_pass = 0, model.count("passes")

    def _count(self, plane: np.ndarray) -> float:
        predicted = Linear.of(plane, self.model.rule.forgiven, self.model.settings.n_jobs).classify(self.samples.X)
        return float(self.weights.sum(where=predicted != self.samples.labels, dtype=np.float64))

    def consider(self, log: np.ndarray) -> None:
        model = self.model
        for part in blocks(len(log), self.live.size, min(2**21, _MOST_CANDIDATES * self.live.size)):
            rows = self.samples.X[log["row"][part]]
            candidates = plane_changes(log[part], model.scaling.update_by(rows, model.rule.bias_rate), len(self.live))
            candidates[0] += self.live
            self.live = np.cumsum(candidates, axis=0, out=candidates)[-1]
            for number, least in zip(*self._contenders(candidates), strict=True):
                if least < _BETTER * self.errors and (errors := self._count(candidates[number])) < _BETTER * self.errors:
                    model.pocket, self.errors = candidates[number].copy(), errors
                    self._records.append((self._judged + part.start + number + 1, errors))
        self._judged += len(log)

    def _contenders(self, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The candidates that may beat the pocket, and the least errors that each can have."""
        X, labels = self.samples.X, self.samples.labels
        alive, least, vectors = np.arange(len(candidates)), np.zeros(len(candidates)), candidates.shape[1]
        with np.errstate(all="ignore"):
            # Scores then lie within ±1, and single precision is off by less than `doubt`.
            sizes = np.linalg.norm(candidates, axis=2).max(axis=1) * self.radius
            kind = np.float32 if X.shape[1] < 1000 and self.radius < 1e4 else np.float64
            planes = (candidates / sizes[:, None, None]).astype(kind).transpose(2, 1, 0)
        doubt = 2 * (X.shape[1] + 4) * np.finfo(kind).eps
        for block in blocks(len(labels), len(alive) * vectors + cells(X) / len(labels), 2**19):
            scores = dense(X[block].astype(kind) @ planes[:-1].reshape(X.shape[1], -1), kind)
            scores = scores.reshape(-1, vectors, len(alive))
            scores += planes[-1]
            if vectors == 1:
                shortfall = scores[:, 0]
                shortfall *= (1 - 2 * labels[block, None]).astype(kind)
            else:
                shortfall = scores.max(axis=1) - scores[np.arange(len(scores)), labels[block]]
            least += self.weights[block] @ np.greater(shortfall, doubt, out=shortfall, casting="unsafe")
            if not (kept := least < self.errors).all():
                alive, least, planes = alive[kept], least[kept], planes[:, :, kept]
            if not len(alive):
                break
        return alive, least

    def conclude(self, converged: bool) -> None:
        history = self.model.history[self._first_pass :]
        updates, errors = np.array(self._records).T
        history["pocket_errors"] = errors[np.searchsorted(updates, np.cumsum(history["updates"]), "right") - 1]
        if converged:
            self.model.pocket = self.model.weights_of(self.model.state.live).plane
