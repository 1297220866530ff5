"""A model's weights, as much of them as a terminal can show."""

from collections.abc import Iterator

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Floats, Integers
from novikoff.cli import console
from novikoff.training.trained import Trained

_MOST_LINES = 12
_MOST_IN_A_VECTOR = 12
_NUMBER_WIDTH = 15


def lines(trained: Trained) -> Iterator[str]:
    learner = trained.learner
    if learner.support is not None and learner.support.seen <= _MOST_IN_A_VECTOR:
        yield f"α = {text.vector(learner.alpha)}"
    elif learner.support is not None:
        yield f"α is above 0 on {text.count(len(learner.support.index), 'support row')}"
    if trained.settings.kernel != "linear":
        return
    if not learner.is_linear:
        yield f"Predictions come from the {learner.combination}. The last weights:"
    vectors = (
        list(_as_vectors(trained)) if trained.width <= _MOST_IN_A_VECTOR and learner.vectors <= _MOST_LINES else []
    )
    fits = all(len(line) <= console.width() for line in vectors)
    if vectors and fits and not (trained.columns.has_names and (learner.vectors > 1 or trained.width > 4)):
        yield from vectors
    elif (learner.vectors + 2) * _NUMBER_WIDTH <= console.width() and not trained.columns.groups:
        yield "\n" + _as_table(trained)
    else:
        yield "\n" + _strongest_by_class(trained)


def _as_vectors(trained: Trained) -> Iterator[str]:
    if trained.columns.has_names:
        yield text.printable(f"x = ({', '.join(trained.columns.names_of(np.arange(trained.width)))})")
    linear = trained.linear
    for name, weights, bias in zip(
        trained.classes, trained.sign * linear.weights, trained.sign * linear.bias, strict=False
    ):
        owner = f"{text.printable(name)}: " if len(linear.bias) > 1 else ""
        size = np.abs(weights).max()
        yield f"{owner}w = {text.vector(weights, 7, beside=size)}, b = {text.number(bias, 7, beside=size)}"


def _effects(trained: Trained) -> tuple[Integers, Floats]:
    """The features, and for the first classes each weight × its column's spread, where that is known."""
    weights = trained.scored_linear.weights[: max(_MOST_LINES, console.width() // _NUMBER_WIDTH)]
    features = np.arange(weights.shape[1])
    moments = trained.learner.fitted.moments
    return features, weights if moments is None else weights * np.sqrt(moments.variance)


def _largest(values: Floats, count: int) -> Integers:
    """The positions of the largest values, the largest first. Sorting a million would take longer than training."""
    count = min(count, len(values))
    near = np.flatnonzero(~(values < np.partition(values, -count)[-count]))
    return near[np.argsort(-values[near], kind="stable")[:count]]


def _as_table(trained: Trained) -> str:
    features, effects = _effects(trained)
    chosen = features
    if trained.width > _MOST_LINES:
        chosen = features[_largest(np.abs(effects).max(axis=0), _MOST_LINES)]
    linear = trained.scored_linear
    vectors = len(linear.bias)
    room = console.width() - vectors * _NUMBER_WIDTH
    body = [
        [text.shortened(name, room), *(text.number(weight, 7) for weight in trained.sign * linear.weights[:, feature])]
        for feature, name in zip(chosen, trained.columns.scored_names(chosen), strict=True)
    ]
    body.append(["b", *(text.number(bias, 7) for bias in trained.sign * linear.bias)])
    title = f"{_MOST_LINES} of the {trained.width:,} features" if trained.width > _MOST_LINES else "feature"
    classes = [text.shortened(name, _NUMBER_WIDTH - 2) for name in trained.classes] if vectors > 1 else ["w"]
    return text.table([title, *classes], body)


def _strongest_by_class(trained: Trained) -> str:
    features, effects = _effects(trained)
    by_class = effects if len(effects) > 1 else np.concatenate([-effects, effects])
    shown = by_class[:_MOST_LINES]
    strongest = np.array([_largest(row, 8) for row in shown])
    names = np.array(trained.columns.scored_names(features[strongest.ravel()], short=True), dtype=object).reshape(
        strongest.shape
    )
    room = console.width() // 3
    pairs = [("class", f"strongest of {trained.width:,} features")]
    for name, row, places, own in zip(trained.classes, shown, strongest, names, strict=False):
        listed = ", ".join(own[row[places] > 0])
        pairs.append((text.shortened(name, room), text.shortened(listed, console.width() - room - 2)))
    more = len(trained.classes) - len(shown)
    return text.fields(pairs) + (f"\n... and {text.count(more, 'more class')}" if more else "")
