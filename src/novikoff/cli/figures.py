"""How good a model is, in words."""

from novikoff.analysis.metrics import Confusion
from novikoff.base import text
from novikoff.training.model import Model

Figures = dict[str, float | None]
_NAMES = {"auc": "AUC", "f1": "F1"}
_FEW_ROWS = 20  # below this, a comparison with the commonest class says nothing
_ROWS_FOR_CURVES = 100


def beside_accuracy(figures: Figures) -> str:
    shown = [f"{name} {figures[key]:.3f}" for key, name in _NAMES.items() if figures[key] is not None]
    return ", ".join([*shown, f"commonest class {text.percent(figures['baseline'])}"])


def no_better_than_baseline(model: Model, confusion: Confusion) -> list[str]:
    """A warning with the way out, if it is due. With class weights, the user has traded accuracy away."""
    settings = model.settings
    if confusion.rows < _FEW_ROWS or confusion.accuracy > confusion.baseline or confusion.baseline == 1:
        return []
    if settings.class_weight is not None and (confusion.auc or 1) > 0.6:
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
    return ["For a better model of a real table, try --algorithm additive, which learns a curve for each number."]
