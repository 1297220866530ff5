"""How good a model is, in words."""

from typing import Any, Protocol

from novikoff.analysis.metrics import Confusion
from novikoff.base import text
from novikoff.base.arrays import Labels
from novikoff.linear.probabilities import Calibration
from novikoff.training.model import Model

Figures = dict[str, float | None]
_FEW_ROWS = 20  # below this, a comparison with the commonest class says nothing
_ROWS_FOR_CURVES = 100


class Deciding(Protocol):
    """A model's classes, and how it chooses among them."""

    @property
    def classes(self) -> Labels: ...

    @property
    def positive(self) -> int | None: ...

    @property
    def stated_threshold(self) -> float | None: ...

    @property
    def goes_by_probability(self) -> bool: ...

    @property
    def calibration(self) -> Calibration | None: ...


def beside_accuracy(figures: Figures, model: Deciding) -> str:
    shown = [] if figures["auc"] is None else [f"AUC {figures['auc']:.3f}"]
    f1 = f"F1 {figures['f1']:.3f}"
    shown.append(f"mean {f1}" if model.positive is None else f"{f1} for class {positive_of(model)}")
    return f"{', '.join(shown)}; the commonest class has {text.percent(figures['baseline'])} of the rows"


def positive_of(model: Deciding) -> str:
    return text.shortened(model.classes[model.positive or 0], 24)


def positive_in_json(model: Deciding) -> dict[str, Any]:
    positive = None if model.positive is None else model.classes.tolist()[model.positive]
    return {"positive": positive, "threshold": model.stated_threshold}


def decision_of(model: Deciding) -> str:
    """Of a model with probabilities."""
    if model.stated_threshold is not None:
        return f"{positive_of(model)} if its probability is at least {model.stated_threshold:.4g}"
    return "the likeliest class" if model.goes_by_probability else "the class with the highest score"


def no_better_than_baseline(model: Model, confusion: Confusion) -> list[str]:
    """A warning with the way out, if it is due. Class weights or a threshold trade accuracy away on purpose."""
    settings = model.settings
    if confusion.rows < _FEW_ROWS or confusion.accuracy > confusion.baseline or confusion.baseline == 1:
        return []
    if (settings.class_weight is not None or model.threshold not in (None, 0.5)) and (confusion.auc or 1) > 0.6:
        return []
    warning = (
        f"Accuracy of {text.percent(confusion.accuracy)} is no better than always naming the commonest class, "
        f"which gets {text.percent(confusion.baseline)}."
    )
    if not model.learner.combination and settings.kernel == "linear":
        return [f"{warning} The rule's last weights are erratic on noisy rows: train with --algorithm averaged."]
    if model.learner.has_curves:
        return [f"{warning} Try --class-weight balanced to find a rare class."]
    return [f"{warning} Try --class-weight balanced to find a rare class, or --kernel rbf for a curved boundary."]


def way_to_curves(model: Model, rows: int) -> list[str]:
    """When the default run falls back on a real table."""
    encoding = model.inputs.encoding
    has_numbers = encoding is not None and any(not column.reads_text for column in encoding.columns)
    if not (model.fell_back and has_numbers and rows >= _ROWS_FOR_CURVES):
        return []
    return [
        "For a better model of a real table, try --algorithm additive, which learns a curve for each numeric column."
    ]
