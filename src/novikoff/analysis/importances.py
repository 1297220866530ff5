"""scikit-learn's `feature_importances_`, from what a model has kept of its training rows."""

from dataclasses import replace

import numpy as np

from novikoff.analysis.explanations import Explanation
from novikoff.base.arrays import Floats
from novikoff.model.model import Averages, Model


def importances_of(model: Model, count: int) -> Floats:
    """The importance of each of the `count` columns that the model was given, as shares that add up to 1.

    Each column of a pair gets half of the pair's. The textbook's rule keeps no variances, so there each feature's is 1.
    """
    if model.averages is None or model.averages.variances is None:
        width = model.columns.scored_width
        model = replace(model, averages=Averages(np.zeros(width), np.ones(width)))
    found = Explanation(model, np.zeros((1, model.columns.width))).importance
    by_name = {entry["column"]: entry["importance"] for entry in found}
    for pair in set(model.columns.sources().names_of_pairs(model.scorer.paired_features)):
        for name in pair:
            by_name[name] += by_name[" × ".join(pair)] / 2
    encoding = model.columns.encoding
    names = encoding.names if encoding and encoding.has_columns else model.columns.names_of(np.arange(count))
    importances = np.array([by_name.get(name, 0.0) for name in names[:count]])
    return importances / (importances.sum() or 1.0)
