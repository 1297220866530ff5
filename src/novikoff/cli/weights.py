"""A model's weights, as much of them as a terminal can show."""

from collections.abc import Iterator

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Floats, Integers
from novikoff.cli import console
from novikoff.training.model import Model

_MOST_LINES = 12
_MOST_IN_A_VECTOR = 12
_NUMBER_WIDTH = 15


def lines(model: Model) -> Iterator[str]:
    learner = model.learner
    if learner.support is not None and learner.support.seen <= _MOST_IN_A_VECTOR:
        yield f"α = {text.vector(learner.alpha)}"
    elif learner.support is not None:
        yield f"α is above 0 on {text.count(len(learner.support.index), 'support row')}"
    if model.settings.kernel != "linear":
        return
    if not learner.is_linear:
        yield f"Predictions come from the {learner.combination}. The last weights:"
    vectors = list(_as_vectors(model)) if model.width <= _MOST_IN_A_VECTOR and learner.vectors <= _MOST_LINES else []
    fits = all(len(line) <= console.width() for line in vectors)
    if vectors and fits and not (model.inputs.has_names and (learner.vectors > 1 or model.width > 4)):
        yield from vectors
    elif (learner.vectors + 2) * _NUMBER_WIDTH <= console.width() and not model.inputs.groups:
        yield "\n" + _as_table(model)
    else:
        yield "\n" + _strongest_by_class(model)


def _as_vectors(model: Model) -> Iterator[str]:
    if model.inputs.has_names:
        yield text.printable(f"x = ({', '.join(model.names_of(np.arange(model.width)))})")
    linear = model.linear
    for name, weights, bias in zip(model.classes, linear.weights, linear.bias, strict=False):
        owner = f"{text.printable(name)}: " if len(linear.bias) > 1 else ""
        size = np.abs(weights).max()
        yield f"{owner}w = {text.vector(weights, 7, beside=size)}, b = {text.number(bias, 7, beside=size)}"


def _effects(model: Model) -> tuple[Integers, Floats]:
    """The features, and for the first classes each weight × its column's spread, where that is known."""
    features = model.features_of_the_learner
    weights = model.for_the_learner(model.linear.weights[: max(_MOST_LINES, console.width() // _NUMBER_WIDTH)])
    moments = model.learner.fitted.moments
    return features, weights if moments is None else weights * np.sqrt(moments.variance)


def _largest(values: Floats, count: int) -> Integers:
    """Their places, the largest first. Sorting all of a million would take longer than training."""
    count = min(count, len(values))
    near = np.flatnonzero(~(values < np.partition(values, -count)[-count]))
    return near[np.argsort(-values[near], kind="stable")[:count]]


def _as_table(model: Model) -> str:
    features, effects = _effects(model)
    chosen = features
    if model.width > _MOST_LINES:
        chosen = features[_largest(np.abs(effects).max(axis=0), _MOST_LINES)]
    linear = model.linear
    vectors = len(linear.bias)
    room = console.width() - vectors * _NUMBER_WIDTH
    body = [
        [text.shortened(name, room), *(text.number(weight, 7) for weight in linear.weights[:, feature])]
        for feature, name in zip(chosen, model.names_of(chosen), strict=True)
    ]
    body.append(["b", *(text.number(bias, 7) for bias in linear.bias)])
    title = f"{_MOST_LINES} of the {model.width:,} features" if model.width > _MOST_LINES else "feature"
    classes = [text.shortened(name, _NUMBER_WIDTH - 2) for name in model.classes] if vectors > 1 else ["w"]
    return text.table([title, *classes], body)


def _strongest_by_class(model: Model) -> str:
    features, effects = _effects(model)
    by_class = effects if len(effects) > 1 else np.concatenate([-effects, effects])
    shown = by_class[:_MOST_LINES]
    strongest = np.array([_largest(row, 8) for row in shown])
    names = np.array(model.names_of(features[strongest.ravel()], short=True), dtype=object).reshape(strongest.shape)
    room = console.width() // 3
    pairs = [("class", f"strongest of {model.width:,} features")]
    for name, row, places, own in zip(model.classes, shown, strongest, names, strict=False):
        listed = ", ".join(own[row[places] > 0])
        pairs.append((text.shortened(name, room), text.shortened(listed, console.width() - room - 2)))
    more = len(model.classes) - len(shown)
    return text.fields(pairs) + (f"\n... and {text.count(more, 'more class')}" if more else "")
