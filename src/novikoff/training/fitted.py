"""All that the settings leave to the data: the scaling, the update margin and a kernel's gamma."""

from dataclasses import dataclass

from novikoff.base.settings import Settings
from novikoff.linear.groups import Groups, outside
from novikoff.linear.moments import Moments
from novikoff.linear.scaling import UNSCALED, Scaling


@dataclass(frozen=True)
class FittedSettings:
    scaling: Scaling
    margin: float
    gamma: float
    moments: Moments | None  # of the rows so far; with none, the rest stays as it is
    groups: Groups = ()

    def is_valid(self) -> object:
        return self.margin >= 0 and self.gamma > 0

    @classmethod
    def of(cls, settings: Settings, width: int, moments: Moments | None, groups: Groups) -> "FittedSettings":
        margin = 0.0 if isinstance(settings.margin, str) else float(settings.margin or 0)
        if moments is None:
            return cls(UNSCALED, margin, _gamma(settings, width, 1.0), None, groups)
        is_alone = outside(groups, width)
        scaling = UNSCALED
        squares = moments.variance + moments.mean**2  # each column's share of a row's squared length
        spread = float(moments.variance.mean() + moments.mean.var())
        if settings.standardize:
            scaling = Scaling.standard(moments, settings.fit_intercept, settings.penalty is not None, groups)
            squares[is_alone] = moments.standard_variance[is_alone]
            squares[~is_alone] *= max(1.0, squares[is_alone].sum())
            spread = float(squares.mean())
        elif settings.kernel == "rbf":
            scaling = Scaling.near_zero(moments)
        if settings.has_auto_margin:
            of_groups = sum(group.margin_factor * squares[group.features].sum() for group in groups)
            margin = float(settings.eta0 * (squares[is_alone].sum() + of_groups))
        return cls(scaling, margin, _gamma(settings, width, spread), moments, groups)


def _gamma(settings: Settings, width: int, spread: float) -> float:
    if settings.gamma == "scale":
        return 1 / (width * (spread or 1.0))
    if settings.gamma == "auto":
        return 1 / width
    return float(settings.gamma)
