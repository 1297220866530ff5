"""The oracle: the perceptron as a plain loop that shares no code with the package. Also small made-up data."""

from fractions import Fraction
from itertools import combinations

import numpy as np

LINE = np.array([[1.0], [2], [3], [4]]), np.array([-1, -1, 1, 1])
THREE_POINTS = np.array([[3.0, 3], [4, 3], [1, 1]]), np.array([1, 1, -1])
XOR = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([-1, 1, 1, -1])


def score(plane, x):
    total = 0.0
    for weight, value in zip(plane, x, strict=False):
        total += weight * value
    return total + plane[-1]


def predict(planes, x):
    scores = [score(plane, x) for plane in planes]
    return int(scores[0] > 0) if len(planes) == 1 else scores.index(max(scores))


def perceptron(
    X, labels, passes, eta=1.0, margin=0.0, zero="mistake", weights=None, bias=1.0, penalty=(0, 0), stops=True
):
    """Returns the planes (weights, then bias) after each visit, and the visits that made an update."""
    classes, width = max(labels) + 1, len(X[0])
    planes = [[0.0] * (width + 1) for _ in range(classes if classes > 2 else 1)]
    taken, owed = np.zeros((len(planes), width)), 0.0
    states, updates = [], []
    for _ in range(passes):
        before = len(updates)
        for i, (x, own) in enumerate(zip(X.tolist(), labels, strict=True)):
            if weights is not None and weights[i] == 0:
                continue
            scores = [score(plane, x) for plane in planes]
            if classes > 2:
                rival = max((c for c in range(classes) if c != own), key=scores.__getitem__)
                lead, moves = scores[own] - scores[rival], {own: 1, rival: -1}
            else:
                lead, moves = (2 * own - 1) * scores[0], {0: 2 * own - 1}
            planes = [[w * (1 - eta * penalty[1]) for w in plane[:-1]] + plane[-1:] for plane in planes]
            if lead <= margin and not (lead == 0 == margin and zero == ("negative", "positive", "")[min(own, 2)]):
                updates.append(len(states))
                for c, sign in moves.items():
                    step = sign * eta * (1 if weights is None else weights[i])
                    planes[c] = [w + step * value for w, value in zip(planes[c], [*x, bias], strict=True)]
            owed += eta * penalty[0]
            for c, j in np.ndindex(taken.shape) if penalty[0] else ():
                if x[j] and (w := planes[c][j]):
                    planes[c][j] = max(0, w - owed - taken[c, j]) if w > 0 else min(0, w + owed - taken[c, j])
                    taken[c, j] += planes[c][j] - w
            states.append(planes)
        if len(updates) == before and stops and not any(penalty):
            break
    return np.array(states), updates


def kernel_perceptron(gram, labels, passes, stops=True):
    """Returns α·y and b after each visit, for two classes."""
    signed, bias, states = np.zeros(len(labels)), 0.0, []
    for _ in range(passes):
        before = signed.copy()
        for i, y in enumerate(2 * labels - 1):
            if y * (gram[i] @ signed + bias) <= 0:
                signed[i] += y
                bias += y
            states.append([*signed, bias])
        if stops and (before == signed).all():
            break
    return np.array(states)


def exactly_separable(X, labels):
    """Fourier-Motzkin elimination on y(w·x + b) > 0, in fractions."""
    rows = {tuple(Fraction(int(2 * own - 1)) * int(v) for v in (*x, 1)) for x, own in zip(X, labels, strict=True)}
    for column in range(len(X[0]) + 1):
        scaled = {tuple(v / abs(row[column]) for v in row) for row in rows if row[column]}
        pairs = ((a, b) for a, b in combinations(scaled, 2) if a[column] != b[column])
        rows = {row for row in rows if not row[column]} | {tuple(map(sum, zip(*pair, strict=True))) for pair in pairs}
    return not rows


def plane_of(model):
    return np.column_stack([model.coef_, model.intercept_])


def small_data(seed, classes=2, decimals=1):
    """Few digits and many zeros, so that scores tie exactly or nearly. None makes Gaussian values."""
    random = np.random.default_rng(seed)
    rows, width = random.integers(classes + 4, 30), random.choice([1, 2, 3, 7, 8, 9, 17])
    X = random.normal(size=(rows, width)) if decimals is None else random.integers(-4, 5, (rows, width)) / 10**decimals
    X *= random.random(X.shape) < 0.8
    labels = random.integers(classes, size=rows)
    labels[:classes] = random.permutation(classes)
    return X, labels


def blobs(rows, width, noise=0.05, classes=2, seed=0, gap=0.0):
    """Rows labelled by a linear rule, less those within `gap` of its boundary, with some labels changed."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, width))
    scores = X @ random.normal(size=(width, classes)) / np.sqrt(width) + 0.2 * np.arange(classes)
    labels = (scores.argmax(axis=1) + (random.random(rows) < noise)) % classes
    clear = np.diff(np.sort(scores))[:, -1] >= gap
    return X[clear], labels[clear]
