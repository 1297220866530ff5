"""Training on Dask collections."""

from typing import Any

import numpy as np

from novikoff.base.errors import InputError, require_extra
from novikoff.training import fitting
from novikoff.training.model import Inputs


def fit(estimator: Any, X: Any, y: Any) -> Any:
    """Fit a `Perceptron` or `AveragedPerceptron` by iterative parameter mixing, and return it.

    Each partition makes a pass, and the weights are mixed after each. They are **not** the weights of a
    sequential run. Work goes to the current `dask.distributed.Client`, or to Dask's threads if there is none.

    Parameters
    ----------
    X : Dask array, of dense or sparse blocks, or Dask data frame of numbers
    y : Dask array or series, partitioned like X
    """
    require_extra("dask", "dask")
    from novikoff.training.sources import cluster

    if not hasattr(type(estimator), "model_"):
        raise InputError(f"fit takes one of novikoff's estimators, not a {type(estimator).__name__}.")
    settings = estimator.settings
    cluster.check_settings(settings)
    source = cluster.Cluster(settings, _partitions(X, y))
    names = list(getattr(X, "columns", ()))
    are_named = names and all(isinstance(name, str) for name in names)
    estimator.model_ = fitting.fit(settings, source, Inputs(names if are_named else None))
    estimator.warn_if_short()
    return estimator


def _partitions(X: Any, y: Any) -> list[Any]:
    """A delayed (X, y) for each partition."""
    from dask import delayed

    if not (hasattr(X, "npartitions") and hasattr(y, "npartitions") and (X.ndim, y.ndim) == (2, 1)):
        raise InputError("X must be a Dask array or data frame of rows, and y a Dask array or series of labels.")
    if hasattr(X, "chunks") and X.numblocks[1] > 1:
        X = X.rechunk({1: -1})
    if hasattr(X, "chunks") and hasattr(y, "chunks") and X.shape[0] == y.shape[0]:
        y = y.rechunk((X.chunks[0],))
    if X.npartitions != y.npartitions:
        raise InputError(f"X has {X.npartitions} partitions, but y has {y.npartitions}.")
    # Optimised apart, X and y would each get a shuffle, merge or sort of their own, with the rows in another order.
    rows = X.to_delayed(optimize_graph=False)
    labels = y.to_delayed(optimize_graph=False)
    return [delayed(pair) for pair in zip(np.ravel(rows), np.ravel(labels), strict=True)]
