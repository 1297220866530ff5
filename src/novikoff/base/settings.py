"""The options of one run, checked against each other."""

from dataclasses import dataclass
from typing import Any

from novikoff.base.errors import InputError, Option
from novikoff.base.options import OPTIONS, CommonOptions, CurveOptions, KernelOptions, PenaltyOptions, check_option


@dataclass
class Settings(CurveOptions, KernelOptions, PenaltyOptions, CommonOptions):
    algorithm: str = "classic"  # a key of `training.variants.VARIANTS`

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name in OPTIONS and value is not OPTIONS[name].default:
                check_option(name, value)
        if self.penalty is not None:
            self._check_penalty()
        if self.exact:
            self._require_for(Option("exact", True), standardize=False, penalty=None, kernel="linear")
            if self.has_auto_margin:
                raise InputError(Option("exact", True), " needs a number for ", Option("margin"), ", such as 0.")
        if self.pick == "all":
            self._require_for(Option("pick", "all"), algorithm="classic", shuffle=False, penalty=None)
        if self.standardize and self.kernel not in ("linear", "rbf", "poly"):
            raise InputError(Option("standardize"), " cannot work with a precomputed or callable kernel.")

    def _require_for(self, option: Option, **wanted: object) -> None:
        for name, value in wanted.items():
            if getattr(self, name) != value:
                raise InputError(option, " cannot work with ", Option(name, getattr(self, name)), ".")

    def _check_penalty(self) -> None:
        if self.trace:
            raise InputError(
                Option("trace"), " cannot work with a penalty, which also moves the weights between updates."
            )
        if self.max_iter is None:
            raise InputError(Option("max_iter", None), " cannot work with a penalty, which can prevent convergence.")
        if self.eta0 * self.alpha >= 1:
            product = Option("eta0"), " × ", Option("alpha")
            raise InputError("With a penalty, ", *product, " must be below 1, or each step erases the weights.")

    def differences(self, other: "Settings") -> dict[str, Any]:
        """The options whose values differ from the other's, with their values here."""
        return {name: value for name, value in vars(self).items() if value != getattr(other, name)}

    @property
    def has_auto_margin(self) -> bool:
        """Whether the margin is automatic. None means "auto" if the rows are shuffled or standardised."""
        return self.margin == "auto" or (self.margin is None and (self.shuffle or self.standardize))

    @property
    def wants_probabilities(self) -> bool:
        return self.probability or self.threshold is not None

    @property
    def is_penalised(self) -> bool:
        return self.penalty is not None and self.alpha > 0

    @property
    def stops_on_plateau(self) -> bool:
        return self.tol is not None or self.early_stopping

    @property
    def has_stopping_rule(self) -> bool:
        return self.max_iter != "auto" or self.max_updates is not None or self.stops_on_plateau
