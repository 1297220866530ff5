"""The parameters and attributes in each estimator's `help()`, with that estimator's own defaults."""

import inspect
import textwrap

from novikoff.training.learner import Learner

_PARAMETERS = {
    "eta0": ("float", "The step size η."),
    "max_iter": (
        'int, "auto" or None',
        'The most passes over the rows. "auto" leaves it to the algorithm. None runs until the rule converges or '
        "the classes are proved not separable.",
    ),
    "max_updates": ("int or None", "Stop after this many updates."),
    "shuffle": ("bool", "Take the rows in a new order on each pass."),
    "pick": (
        '{"next", "random", "all"}',
        "Fix the next mistake in order, one drawn uniformly from all current mistakes, or all of them in one step.",
    ),
    "zero": ('{"mistake", "positive", "negative"}', "What a score of exactly 0 counts as."),
    "margin": (
        'float, "auto" or None',
        'Update while y(w·x + b) ≤ margin. "auto" is what one update adds to a typical row\'s own score. '
        'None is "auto", but 0 if neither `shuffle` nor `standardize` is on.',
    ),
    "standardize": ("bool", "Train as on standardised columns. `coef_` stays in the units of X."),
    "trace": ("bool", "Record every update in `trace_`."),
    "exact": ("bool", "Take decimal inputs as typed, as a calculation by hand does, so that rounding breaks no tie."),
    "probability": ("bool", "Calibrate `predict_proba`, on held-out scores. Labels then go by the probabilities."),
    "positive": (
        "label or None",
        "Of two classes, the one that `threshold` speaks of. None is the second, in sorted order.",
    ),
    "threshold": (
        'float, "f1" or None',
        'Predict the positive class from this probability on. "f1" picks it on held-out scores. '
        "It implies `probability`.",
    ),
    "random_state": ("int, RandomState or None", "The seed of the row orders."),
    "fit_intercept": ("bool", "Learn the bias b. If False, the boundary passes through the origin."),
    "class_weight": (
        'dict, "balanced" or None',
        'Multiplies the steps on each class\'s rows. "balanced" gives each class the same weight in all.',
    ),
    "warm_start": ("bool", "Let `fit` go on from the last model, and its counts too."),
    "verbose": ("int", "If above 0, print each pass."),
    "n_jobs": (
        "int or None",
        "The most threads. None uses up to eight cores, and -1 all. Results do not depend on it.",
    ),
    "tol": ("float or None", "Stop when the mean loss has not fallen by this much for `n_iter_no_change` passes."),
    "early_stopping": ("bool", "Stop when the error on rows that are set aside has stopped falling."),
    "validation_fraction": ("float", "The share of the rows that `early_stopping` sets aside."),
    "n_iter_no_change": ("int", "The passes that `tol` and `early_stopping` wait for a gain."),
    "penalty": ('{"l1", "l2", "elasticnet"} or None', "Shrink the weights a little on each visit."),
    "alpha": ("float", "The strength of the penalty."),
    "l1_ratio": ("float", 'The share of L1 in the "elasticnet" penalty.'),
    "kernel": (
        '{"linear", "rbf", "poly", "precomputed"} or callable',
        "What takes the place of the inner product. A function takes two matrices of rows.",
    ),
    "gamma": (
        'float, "scale" or "auto"',
        'The factor in "rbf" and "poly". "scale" is 1 / (n_features × X.var()), and "auto" is 1 / n_features.',
    ),
    "degree": ("int", 'The power in "poly".'),
    "coef0": ("float", 'The constant in "poly".'),
    "cache_size": ("float", "Megabytes of memory for kernel values."),
    "average": ("bool", "Predict with α averaged over the run, which is the choice for noisy data."),
}
_ATTRIBUTES = {
    "coef_": (
        "array of shape (1, n_features) or (n_classes, n_features)",
        "The weights, in the units of X. Like all fitted arrays, it is read-only.",
    ),
    "intercept_": ("array of shape (1,) or (n_classes,)", "The bias of each weight vector."),
    "classes_": ("array of shape (n_classes,)", "The labels, sorted. Of two, the second is y = +1."),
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
    "model_": ("Model", "The trained core, which the command line, the plots and the model files share."),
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
        kind, meaning = _PARAMETERS[name]
        default = repr(getattr(defaults, name)).replace("'", '"')
        lines += _entry(name, f"{kind}, default={default}", meaning)
    lines += ["", "Attributes", "----------"]
    attributes = _ATTRIBUTES | _DUAL_ATTRIBUTES if "kernel" in variant.options() else _ATTRIBUTES
    for name, (kind, meaning) in attributes.items():
        if not (variant.has_curves and name == "coef_"):
            lines += _entry(name, kind, meaning)
    if example:
        lines += ["", "Examples", "--------", f">>>{example}"]
    return "\n".join(lines) + "\n"


def _entry(name: str, kind: str, meaning: str) -> list[str]:
    return [f"{name} : {kind}", *textwrap.wrap(meaning, 76, initial_indent="    ", subsequent_indent="    ")]
