"""How good a model is, in words."""

from typing import Any

from novikoff.analysis.metrics import Confusion
from novikoff.base import text
from novikoff.model.model import Model
from novikoff.training.trained import Trained

Metrics = dict[str, float | None]
_FEW_ROWS = 20  # below this, a comparison with the commonest class says nothing
_ROWS_FOR_CURVES = 100
_WAYS_OUT = {
    "classic": "The rule's last weights are erratic on noisy rows: train with --algorithm averaged.",
    "additive": "Try --class-weight balanced to find a rare class.",
    "online": "Its columns may say little about the label.",
}


def beside_accuracy(metrics: Metrics, model: Model) -> str:
    shown = [] if metrics["auc"] is None else [f"AUC {metrics['auc']:.3f}"]
    f1 = f"F1 {metrics['f1']:.3f}"
    shown.append(f"mean {f1}" if model.decision.positive is None else f"{f1} for class {positive_of(model)}")
    return f"{', '.join(shown)}; the commonest class has {text.percent(metrics['baseline'])} of the rows"


def positive_of(model: Model) -> str:
    return text.shortened(model.classes[model.decision.positive or 0], 24)


def positive_in_json(model: Model) -> dict[str, Any]:
    return {"positive": model.positive_class, "threshold": model.decision.stated_threshold}


def decision_of(model: Model) -> str:
    """How a model with probabilities chooses a class, in words."""
    if model.decision.stated_threshold is not None:
        return f"{positive_of(model)} if its probability is at least {model.decision.stated_threshold:.4g}"
    return "the likeliest class" if model.decision.goes_by_probability else "the class with the highest score"


def no_better_than_baseline(model: Model, confusion: Confusion) -> list[str]:
    """A warning if accuracy is no better than the baseline, unless class weights or a threshold traded it away."""
    if confusion.rows < _FEW_ROWS or confusion.accuracy > confusion.baseline or confusion.baseline == 1:
        return []
    if model.decision.trades_accuracy and (confusion.auc or 1) > 0.6:
        return []
    warning = (
        f"Accuracy of {text.percent(confusion.accuracy)} is no better than always naming the commonest class, "
        f"which gets {text.percent(confusion.baseline)}."
    )
    way_out = _WAYS_OUT.get(
        model.algorithm, "Try --class-weight balanced to find a rare class, or --algorithm additive."
    )
    return [f"{warning} {way_out}"]


def way_to_curves(trained: Trained, rows: int) -> list[str]:
    """Advice to try the additive algorithm, if the default run fell back on a real table."""
    encoding = trained.columns.encoding
    has_numbers = encoding is not None and any(not column.reads_text for column in encoding.columns)
    if not (trained.fell_back and has_numbers and rows >= _ROWS_FOR_CURVES):
        return []
    return [
        "For a better model of a real table, try --algorithm additive, which learns a curve for each numeric column."
    ]
