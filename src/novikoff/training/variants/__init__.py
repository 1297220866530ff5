"""The variants of the perceptron, one to a module. docs/architecture.md says how to add one."""

from novikoff.training.learner import Learner
from novikoff.training.variants import additive, averaged, classic, dual, pocket, voted

VARIANTS: dict[str, type[Learner]] = {
    variant.name: variant
    for variant in (
        classic.Classic,
        dual.Dual,
        pocket.Pocket,
        averaged.Averaged,
        voted.Voted,
        additive.Additive,
    )
}
