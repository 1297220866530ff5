"""`explain`, for an estimator and the rows as it takes them."""

from typing import Any

from novikoff.analysis.explanations import Explanation
from novikoff.analysis.online_explanations import OnlineExplanation
from novikoff.base.errors import InputError
from novikoff.estimators.base import BasePerceptron
from novikoff.estimators.tagging import Segmenter, StructuredPerceptron
from novikoff.tagging.explanations import TaggerExplanation
from novikoff.tagging.sentences import Sentences
from novikoff.training.online.perceptron import OnlinePerceptron


def explain(model: Any, X: Any = ()) -> Any:
    """Tell why a linear, additive or online model scores the rows of X as it does.

    The result has `importance`, which ranks X's own columns; `strongest`, the words and categories that speak for
    each class; and `row(i)`, which splits one row's score into parts. `plot.explanation` draws it.

    For a tagger, X is sentences. The result has `strongest`, `transitions` and `token(sentence, position)`.
    """
    if isinstance(model, StructuredPerceptron | Segmenter):
        return TaggerExplanation(model.tagger_, Sentences.of(map(list, X) if isinstance(model, Segmenter) else X))
    if isinstance(model, OnlinePerceptron):
        return OnlineExplanation(model, _as_dicts(X))
    if not isinstance(model, BasePerceptron):
        raise InputError(f"explain takes one of novikoff's estimators, not a {type(model).__name__}.")
    if isinstance(X, tuple) and not X:
        raise InputError("explain needs some rows for this model: give X, such as the training rows.")
    return Explanation(model.model_, model.features(X))


def _as_dicts(X: Any) -> list[Any]:
    import narwhals

    frame = narwhals.from_native(X, pass_through=True, eager_only=True)
    return frame.rows(named=True) if isinstance(frame, narwhals.DataFrame) else list(X)
