"""Counting the votes of the voted perceptron."""

import numpy as np

from novikoff.arrays import Floats, Records, blocks
from novikoff.loops.twins import compiled_as


def _count_row_by_row(
    products: Floats, log: Records, lives: Floats, zero_is_positive: bool, scores: Floats, votes: Floats
) -> None:
    for i in range(len(products)):
        if scores.shape[1] == 1:
            score = scores[i, 0]
            positive = 0.0
            everyone = 0.0
            for u in range(len(log)):
                positive += lives[u] * ((score > 0) | ((score == 0) & zero_is_positive))
                everyone += lives[u]
                score += (2.0 * log[u]["own"] - 1.0) * log[u]["step"] * products[i, log[u]["row"]]
            votes[i, 0] = everyone - positive
            votes[i, 1] = positive
            continue
        for u in range(len(log)):
            winner = 0
            best = scores[i, 0]
            for c in range(1, scores.shape[1]):
                winner = c if scores[i, c] > best else winner
                best = max(best, scores[i, c])
            votes[i, winner] += lives[u]
            change = log[u]["step"] * products[i, log[u]["row"]]
            scores[i, log[u]["own"]] += change
            scores[i, log[u]["rival"]] -= change


@compiled_as(_count_row_by_row)
def count_votes(
    products: Floats, log: Records, lives: Floats, zero_is_positive: bool, scores: Floats, votes: Floats
) -> None:
    """Replay the log on each row's starting scores. The weights before update u vote lives[u] times.

    products[i, r] is the inner product of row i with the log's row r, the constant 1 included.
    """
    vectors = scores.shape[1]
    steps = signed_steps(log[:-1], vectors)
    for block in blocks(len(products), len(log) * vectors, 2**20):
        changes = products[block][:, log["row"][:-1], None] * steps
        running = np.concatenate([scores[block, None], changes], axis=1).cumsum(axis=1)
        if vectors > 1:
            winners = running.argmax(axis=2)
        else:
            winners = running[:, :, 0] >= 0 if zero_is_positive else running[:, :, 0] > 0
        for c in range(votes.shape[1]):
            votes[block, c] = (winners == c) @ lives


def signed_steps(log: Records, vectors: int) -> Floats:
    """Each update's step on each weight vector."""
    steps = np.zeros((len(log), max(2, vectors)))
    updates = np.arange(len(log))
    steps[updates, log["own"]] = log["step"]
    steps[updates, log["rival"]] = -log["step"]
    return steps[:, -vectors:]
