"""Training on Dask collections."""

import re
from typing import Any

import numpy as np

from novikoff.base.errors import InputError, require_extra
from novikoff.linear.labels import positive_among
from novikoff.model.columns.table import TableColumns
from novikoff.training import fitting

_SHUFFLED = re.compile("merge|shuffle|operation|fused-values")


def fit(estimator: Any, X: Any, y: Any) -> Any:
    """Fit a `Perceptron`, `AveragedPerceptron` or `AdditivePerceptron` by iterative parameter mixing, and return it.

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
    positive_among(source.classes, settings.positive)
    columns = TableColumns(names if are_named else None, keeps_gaps=estimator.variant.takes_gaps)
    estimator.training_ = fitting.fit(settings, source, columns)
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
    pairs = [delayed(pair) for pair in zip(np.ravel(rows), np.ravel(labels), strict=True)]
    if _may_be_shuffled_apart(X, y):
        return list(map(delayed(_aligned_by_index), pairs))
    return pairs


def _may_be_shuffled_apart(X: Any, y: Any) -> bool:
    """Whether X and y may have their rows in different orders.

    Without a Client, Dask shuffles through the disk, and gives the rows in another order each time.
    """
    import dask

    if dask.config.get("scheduler", None) == "dask.distributed":
        return False
    if not hasattr(X, "chunks") and not hasattr(y, "chunks") and _stored_parts(X) == _stored_parts(y):
        return False  # two views of one frame, whose shuffle is yet to come or was done once
    x_steps = _steps_after_a_shuffle(X)
    y_steps = _steps_after_a_shuffle(y)
    return bool(x_steps and y_steps and x_steps != y_steps)


def _stored_parts(frame: Any) -> set[str]:
    return {part._name for part in frame.expr.walk() if type(part).__name__ == "FromGraph"}


def _steps_after_a_shuffle(collection: Any) -> set[str]:
    """The names of the graph's shuffle stores, or once those are gone, of the tasks made from them."""
    names = {str(key[0] if isinstance(key, tuple) else key) for key in collection.dask}
    stores = {name for name in names if name.startswith("zpartd")}
    stored = {name for name in names if _SHUFFLED.search(name)}
    is_from_one_frame = hasattr(collection, "chunks") and len(names) > 1 and not stores
    return set() if is_from_one_frame else stores or stored


def _aligned_by_index(pair: tuple[Any, Any]) -> tuple[Any, Any]:
    X, y = pair
    indexes = [part.index for part in pair if hasattr(part, "iloc")]
    are_names = [index.is_unique and not np.array_equal(index, np.arange(len(index))) for index in indexes]
    if len(X) == 0 or (are_names == [True, True] and len(X) == len(y) and X.index.isin(y.index).all()):
        return X, y.loc[X.index] if len(X) else y
    raise InputError(
        "X and y were each computed after a merge, sort or shuffle, so their rows may be in different orders. "
        "Call frame = frame.persist() first, and then take X and y from that one frame."
    )
