"""Five-fold accuracy and AUC on raw public tables, with default settings."""

import numpy as np
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

import novikoff
from benchmarks import harness, public


def figures(model, frame, y):
    """Percent right, and AUC if there are two classes."""
    accuracies = []
    areas = []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=harness.SEED).split(frame, y):
        fitted = clone(model).fit(frame.iloc[train], y[train])
        accuracies.append(fitted.score(frame.iloc[test], y[test]))
        scores = fitted.decision_function(frame.iloc[test])
        areas.append(roc_auc_score(y[test], scores) if scores.ndim == 1 else np.nan)
    return 100 * np.mean(accuracies), 100 * np.mean(areas)


def show(name, results):
    harness.row(name, *(f"{right:.1f} / {area:.1f}".removesuffix(" / nan") for right, area in results))


def main():
    if not harness.has_public_data():
        return
    models = {
        "`Perceptron()`": novikoff.Perceptron(),
        "`AveragedPerceptron()`": novikoff.AveragedPerceptron(),
        "`AdditivePerceptron()`": novikoff.AdditivePerceptron(),
        "Logistic regression": public.logistic_pipeline(),
        "LightGBM": public.boosted_pipeline(),
    }
    harness.header("Data", *models)
    table = []
    for name, frame, y in public.tables():
        table.append([figures(model, frame, y) for model in models.values()])
        show(name, table[-1])
    show("Mean", np.nanmean(table, axis=0))
