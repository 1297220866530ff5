"""Training on Dask collections."""

import warnings
from typing import Any

from novikoff.errors import InputError, require_extra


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
    import dask

    from novikoff.training import feeds, mixing

    if not hasattr(type(estimator), "model_"):
        raise InputError(f"fit takes one of novikoff's estimators, not a {type(estimator).__name__}.")
    settings = estimator.settings
    mixing.check_settings(settings)
    if not (hasattr(X, "npartitions") and hasattr(y, "npartitions") and (X.ndim, y.ndim) == (2, 1)):
        raise InputError("X must be a Dask array or data frame of rows, and y a Dask array or series of labels.")
    if hasattr(X, "chunks"):
        X = X.rechunk({1: -1}) if X.numblocks[1] > 1 else X
        if hasattr(y, "chunks") and X.shape[0] == y.shape[0]:
            y = y.rechunk((X.chunks[0],))
    if X.npartitions != y.npartitions:
        raise InputError(f"X has {X.npartitions} partitions, but y has {y.npartitions}.")
    rows, labels = (part.to_delayed().ravel() if hasattr(part, "chunks") else part.to_delayed() for part in (X, y))
    model = feeds.fit(
        settings, mixing.Cluster(settings, [dask.delayed(pair) for pair in zip(rows, labels, strict=True)])
    )
    names = list(getattr(X, "columns", ()))
    model.feature_names = names if names and all(isinstance(name, str) for name in names) else None
    estimator.model_ = model
    if model.fell_short:
        warnings.warn(estimator.warning(), stacklevel=2)
    return estimator
