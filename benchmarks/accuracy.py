"""Five-fold accuracy on the public data's raw columns, and the averaged perceptron's choice of defaults."""

import numpy as np
from sklearn import linear_model
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import novikoff
from benchmarks import harness
from novikoff.arrays import dense

FILES = {
    "iris.data": {},
    "sonar.csv": {},
    "banknote_authentication.csv": {},
    "wdbc_kaggle.csv": {"label": "diagnosis"},
    "breast-cancer-wisconsin.data": {"ignore": 1},
    "winequality-red.csv": {},
    "agaricus-lepiota.data": {"label": 1},
    "Rice.xlsx": {"label": "Class"},
    "bank.csv": {},
    "heart_scale": {},
    "a1a": {},
    "hw1_15_train.dat": {},
    "optdigits.tra": {},
}


def accuracy(model, rows):
    folds = StratifiedKFold(5, shuffle=True, random_state=harness.SEED)
    return 100 * cross_val_score(model, dense(rows.X), rows.y, cv=folds, error_score="raise").mean()


def main():
    if not harness.has_public_data():
        return
    sets = {name: novikoff.read(harness.PUBLIC / name, **options) for name, options in FILES.items()}
    models = {
        "`Perceptron()`": novikoff.Perceptron(),
        "`AveragedPerceptron()`": novikoff.AveragedPerceptron(),
        "`VotedPerceptron()`": novikoff.VotedPerceptron(),
        "scikit-learn's `Perceptron()`": linear_model.Perceptron(),
        "Standardised logistic regression": make_pipeline(StandardScaler(), linear_model.LogisticRegression()),
    }
    harness.header("Data", *models)
    table = np.array([[accuracy(model, rows) for model in models.values()] for rows in sets.values()])
    for name, scores in zip([*sets, "Mean"], [*table, table.mean(axis=0)], strict=True):
        harness.row(name, *(f"{score:.1f}" for score in scores))

    shares = 0, 0.25, 1, 4, 16
    harness.header("Passes", *(f"Margin {share} × auto" for share in shares))
    for passes in (5, 20, 60):
        scores = [
            [accuracy(novikoff.AveragedPerceptron(max_iter=passes, margin=share * varying), rows) for share in shares]
            for rows in sets.values()
            for varying in [np.count_nonzero(np.ptp(dense(rows.X), axis=0))]
        ]
        harness.row(passes, *(f"{score:.1f}" for score in np.mean(scores, axis=0)))

    test, a1a = novikoff.read(harness.PUBLIC / "a1a.t", like=sets["a1a"]), sets["a1a"]
    print(f"\nAveraged, a1a → a1a.t: {novikoff.AveragedPerceptron().fit(a1a.X, a1a.y).score(test.X, test.y):.3f}.")
