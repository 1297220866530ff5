"""Counting the votes of the voted perceptron."""

from novikoff.base.arrays import Floats, Records


def count_votes(
    products: Floats, log: Records, lives: Floats, zero_is_positive: bool, scores: Floats, votes: Floats
) -> None:
    """Replay the log on each row's starting scores. The weights before update u vote lives[u] times.

    products[i, r] is the inner product of row i with the log's row r, the constant 1 included.
    """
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
