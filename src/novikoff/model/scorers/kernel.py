"""The dual form with a kernel: the score is a sum over the support rows."""

from dataclasses import dataclass
from typing import Annotated, Any

from novikoff.base.arrays import Floats, Integers, Matrix
from novikoff.base.parts import Shape
from novikoff.linear.kernels import Kernel
from novikoff.linear.matrices import MAX_ROWS, check_finite
from novikoff.model.scorers.base import Scorer


@dataclass(eq=False)
class KernelSum(Scorer):
    kind = "kernel"
    kernel: Kernel
    rows: Annotated[Any, Shape("support", "stored features")]  # through the kernel's `scaling.apply`
    index: Annotated[Integers, Shape("support", below=MAX_ROWS)]  # among the training rows
    weights: Annotated[Floats, Shape("vectors", "support")]
    bias: Annotated[Floats, Shape("vectors")]
    class_at_zero: Any

    def __post_init__(self) -> None:
        self.cost = len(self.index)

    def scores(self, X: Matrix) -> Floats:
        check_finite(X)
        return self.kernel.weighted_sum(self.kernel.scaling.apply(X), self.rows, self.index, self.weights) + self.bias

    def fits(self, features: int, vectors: int) -> bool:
        if self.kernel.function == "precomputed":
            return bool((self.index < features).all())
        return self.rows.shape[1] == features
