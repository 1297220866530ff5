"""Counting the votes of the voted perceptron."""

import numpy as np


def count_votes(
    products: np.ndarray, log: np.ndarray, lives: np.ndarray, forgiven: int, scores: np.ndarray, votes: np.ndarray
) -> None:
    """Replay the log on each row's scores. Before update u, the weights vote lives[u] times.

    products[i, r] is the inner product of row i with the log's row r, the constant 1 included.
    """
    for i in range(len(products)):
        if scores.shape[1] == 1:
            value, positive, everyone = scores[i, 0], 0.0, 0.0
            for u in range(len(log)):
                positive += lives[u] * ((value > 0) | ((value == 0) & (forgiven == 1)))
                everyone += lives[u]
                value += (2.0 * log[u]["own"] - 1.0) * log[u]["step"] * products[i, log[u]["row"]]
            votes[i, 0] += everyone - positive
            votes[i, 1] += positive
            continue
        for u in range(len(log)):
            winner, best = 0, scores[i, 0]
            for c in range(1, scores.shape[1]):
                winner = c if scores[i, c] > best else winner
                best = max(best, scores[i, c])
            votes[i, winner] += lives[u]
            change = log[u]["step"] * products[i, log[u]["row"]]
            scores[i, log[u]["own"]] += change
            scores[i, log[u]["rival"]] -= change
