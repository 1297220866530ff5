"""The parameters and attributes in each estimator's `help()`, with that estimator's own defaults."""

import inspect
import textwrap

from novikoff.base.options import OPTIONS
from novikoff.training.learner import Learner

_ATTRIBUTES = {
    "coef_": (
        "array of shape (1, n_features) or (n_classes, n_features)",
        "The weights, in the units of X. Like all fitted arrays, it is read-only.",
    ),
    "feature_importances_": ("array of shape (n_features_in_,)", "Each column's share, if the score is a sum."),
    "intercept_": ("array of shape (1,) or (n_classes,)", "The bias of each weight vector."),
    "classes_": (
        "array of shape (n_classes,)",
        "The labels, sorted. Of two, `coef_` and the scores favour the second.",
    ),
    "positive_": ("label or None", "Of two classes, the one that the threshold speaks of."),
    "threshold_": ("float or None", "The probability from which `predict` names that class."),
    "n_features_in_": ("int", "The number of columns of X."),
    "feature_names_in_": ("array of str", "Their names, if X was a data frame."),
    "encoded_names_": ("list of str", "The name of each weight in `coef_`, such as colour=red."),
    "notes_": ("list of str", "What was decided about the columns of a raw data frame."),
    "n_iter_": ("int", "The passes made, the final clean one included."),
    "n_updates_": ("int", "The updates made."),
    "status_": ('{"converged", "not_separable", "limit", "early_stop"}', "How training ended."),
    "converged_": ("bool", "Whether a pass found no mistake, and the model is right on every row trained on."),
    "message_": ("str", "Why training ended, in a sentence."),
    "algorithm_": ("str", 'The algorithm behind the model: "averaged" when the default run fell back on it.'),
    "history_": ("record array", "For each pass: its `updates` and `loss`, and `errors` and `pocket_errors` after it."),
    "trace_": ("Trace or None", "Every update, if `trace` is on."),
    "separability_": ("Separability or None", "The proof, if training looked for one."),
    "training_": ("Trained", "The run that gave the model, from which training can go on."),
    "model_": ("Trained", "The trained model alone, with no training code behind it."),
}
_DUAL_ATTRIBUTES = {
    "alpha_": ("array of shape (n_rows,)", "For each training row, η × its updates."),
    "support_": ("array of int", "The training rows with α above 0."),
    "dual_coef_": ("array", "What each support row's kernel value is multiplied by in the scores."),
}


def complete(own_text: str, variant: type[Learner]) -> str:
    summary, _, example = inspect.cleandoc(own_text).partition("\n\n>>>")
    defaults = variant.settings_with()
    lines = [summary, "", "Parameters", "----------"]
    for name in variant.options():
        kind = OPTIONS[name].metadata["allowed"].description.replace("'", '"')
        meaning = OPTIONS[name].metadata["meaning"]
        default = repr(getattr(defaults, name)).replace("'", '"')
        lines += _entry(name, f"{kind}, default={default}", meaning)
    lines += ["", "Attributes", "----------"]
    attributes = _ATTRIBUTES | _DUAL_ATTRIBUTES if "kernel" in variant.options() else _ATTRIBUTES
    if "pairs" in variant.options():
        attributes = attributes | {"pairs_": ("list of (str, str)", "The pairs of columns that have a table.")}
    for name, (kind, meaning) in attributes.items():
        if variant.may_have_weights or name != "coef_":
            lines += _entry(name, kind, meaning)
    if example:
        lines += ["", "Examples", "--------", f">>>{example}"]
    return "\n".join(lines) + "\n"


def _entry(name: str, kind: str, meaning: str) -> list[str]:
    return [f"{name} : {kind}", *textwrap.wrap(meaning, 76, initial_indent="    ", subsequent_indent="    ")]
