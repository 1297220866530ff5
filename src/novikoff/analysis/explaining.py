"""`explain`, for a model or an estimator and the rows as it takes them."""

from typing import Any

from novikoff.analysis.explanations import Explanation
from novikoff.analysis.tag_explanations import TaggerExplanation
from novikoff.base.errors import InputError
from novikoff.model.model import model_of

_EXPLANATIONS: dict[str, Any] = {"rows": Explanation, "sentences": TaggerExplanation}


def explain(model: Any, X: Any = ()) -> Any:
    """Tell why a linear, additive or online model scores the rows of X as it does.

    The result has `importance`, which ranks X's own columns; `strongest`, the words and categories that speak for
    each class; and `row(i)`, which splits one row's score into parts. `plot.explanation` draws it.

    For a tagger, X is sentences. The result has `strongest`, `transitions` and `token(sentence, position)`.
    """
    model = model_of(model)
    if model.unit == "rows" and isinstance(X, tuple) and not X:
        raise InputError("explain needs some rows for this model: give X, such as the training rows.")
    return _EXPLANATIONS[model.unit](model, model.features_of(X))
