"""A vote of all the weight vectors of a run. Their scores are running sums over the log of updates."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from novikoff.base.arrays import Floats, Matrix, Records, blocks
from novikoff.base.parts import Shape
from novikoff.compiler.running import Loop
from novikoff.linear.kernels import Kernel
from novikoff.loops.state import UPDATE
from novikoff.loops.votes import count_votes
from novikoff.model.scorers.base import Scorer
from novikoff.model.scorers.linear import Linear

_COUNT_VOTES = Loop(count_votes)


@dataclass(eq=False)
class Votes(Scorer):
    kind = "vote"
    kernel: Kernel
    rows: Annotated[Any, Shape("rows", "features")]  # through the kernel's `scaling.apply`
    log: Annotated[Records, Shape("updates", dtype=UPDATE)]
    visits: int
    start: Linear
    bias_rate: float

    def __post_init__(self) -> None:
        self.class_at_zero = self.start.class_at_zero
        self.cost = len(self.log)

    def fits(self, features: int, vectors: int) -> bool:
        return self.start.fits(features, vectors) and is_a_log_of(self.log, self.rows.shape[0], max(vectors, 2))

    def scores(self, X: Matrix) -> Floats:
        """Each class's share of the votes; for two classes, the second's share less the first's."""
        running = self.start.scores(X)
        votes = np.zeros((len(running), max(2, running.shape[1])))
        if len(self.log):
            self._count(self.kernel.scaling.apply(X), running, votes)
        else:
            votes[np.arange(len(votes)), self.winners(running)] = 1
        if running.shape[1] == 1:
            return votes[:, 1:] - votes[:, :1]
        return votes

    def _count(self, X: Matrix, running: Floats, votes: Floats) -> None:
        end_of_run = np.array([(self.visits, 0.0, 0, 0, 0)], UPDATE)
        log = np.append(self.log, end_of_run)
        lives = np.diff(log["visit"], prepend=0).astype(np.float64)
        inner_products = self.kernel.against(self.rows, log["row"])
        for block in blocks(len(votes), len(log)):
            products = inner_products(X[block]) + self.bias_rate
            work = (len(votes) - block.start) * len(log) * running.shape[1]
            _COUNT_VOTES(work, products, log, lives, self.class_at_zero == 1, running[block], votes[block])
        votes /= self.visits


def is_a_log_of(log: Records, rows: int, classes: int) -> bool:
    """Whether every row and class in a log of updates is within these counts."""
    limits = {"row": rows, "own": classes, "rival": classes, "visit": 2**63}
    return all(((log[field] >= 0) & (log[field] < limit)).all() for field, limit in limits.items())
