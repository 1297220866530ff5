"""Whether a checkpoint belongs to these rows and options."""

import hashlib
from collections.abc import Callable, Iterable

import numpy as np

from novikoff.base.arrays import cells, even_fractions, stack
from novikoff.base.errors import InputError, Option
from novikoff.base.settings import Settings
from novikoff.linear.samples import SAMPLE_CELLS, Samples
from novikoff.training.outcome import Ending
from novikoff.training.trained import Trained

SAMPLE_DIGEST = "sample:"  # format 1 hashed only a sample of a checkpoint's rows
_LIMITS = ("max_iter", "max_updates")
_OF_NO_EFFECT = ("n_jobs", "verbose")


def digest_of(batches: Iterable[Samples]) -> str:
    """A hash of every row and label, wherever the batches end."""
    labels, values, columns, lengths = hashes = [hashlib.sha256() for _ in range(4)]
    for batch in batches:
        X = batch.X
        labels.update(batch.labels.data)
        if isinstance(X, np.ndarray):
            values.update(X.data)
        else:
            values.update(X.data.data)
            columns.update(X.indices.astype(np.int64).data)
            lengths.update(np.diff(X.indptr).astype(np.int64).data)
    return hashlib.sha256(b"".join(part.digest() for part in hashes)).hexdigest()


def can_go_on(checkpoint: Trained, settings: Settings) -> bool:
    """Refuses other options. A pass that was cut short cannot be taken up again, so that run must start afresh."""
    changed = settings.differences(checkpoint.asked)
    may_change = _OF_NO_EFFECT if checkpoint.fell_back else _OF_NO_EFFECT + _LIMITS
    for name in changed:
        if name not in may_change:
            raise InputError("The checkpoint's run had another ", Option(name), ". Resume with the same options.")
    return not (checkpoint.outcome.ending is Ending.UPDATE_LIMIT and "max_updates" in changed)


def is_digest_of(digest: str, batches: Callable[[], Iterable[Samples]], rows: int, rows_held: int) -> bool:
    """Format 1 halved its sample until it was small enough, so each size from today's upwards is tried."""
    if not digest.startswith(f"{SAMPLE_DIGEST}{rows}:"):
        return False
    for halvings in range(round(np.log2(rows / rows_held)), -1, -1):
        parts = []
        first = 0
        for batch in batches():
            parts.append(
                batch.take(np.flatnonzero(even_fractions(first + np.arange(len(batch.labels))) < 0.5**halvings))
            )
            first += len(batch.labels)
        sample = Samples.of(stack([part.X for part in parts]), np.concatenate([part.labels for part in parts]))
        if digest.endswith(sample.fingerprint()):
            return True
        if cells(sample.X) > 8 * SAMPLE_CELLS:
            break
    return False
