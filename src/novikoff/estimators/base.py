"""What the five classifiers share: scikit-learn's conventions around the core."""

import copy
import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from novikoff import data, text
from novikoff.errors import InputError
from novikoff.model import Model
from novikoff.settings import Settings, parameters
from novikoff.trace import Trace
from novikoff.training import fitting, instalments


@dataclass(kw_only=True, repr=False, eq=False)
class BasePerceptron(ClassifierMixin, BaseEstimator):
    eta0: float = 1.0
    max_iter: int | str | None = "auto"
    max_updates: int | None = None
    shuffle: bool = False
    pick: str = "next"
    zero: str = "mistake"
    margin: float | str = 0.0
    standardize: bool = False
    trace: bool = False
    random_state: Any = 0
    fit_intercept: bool = True
    class_weight: Any = None
    warm_start: bool = False
    verbose: int = 0
    n_jobs: int | None = None
    tol: float | None = None
    early_stopping: bool = False
    validation_fraction: float = 0.1
    n_iter_no_change: int = 5

    _algorithm: ClassVar[str]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.__dataclass_fields__:
            self.__dict__.pop("_checked", None)
        super().__setattr__(name, value)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        # On noisy data, weights that are neither averaged nor voted are a matter of luck.
        tags.classifier_tags.poor_score = self._algorithm not in ("averaged", "voted")
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in self.__dict__

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_checked"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # joblib can load arrays as read-only maps, and the loops write to theirs.
        super().__setstate__(copy.deepcopy(state))

    @property
    def settings(self) -> Settings:
        """The parameters, checked."""
        return Settings(self._algorithm, **{name: getattr(self, name) for name in parameters(self._algorithm)})

    @property
    def model_(self) -> Model:
        """The trained core, which the command line, the plots and the model files share."""
        try:
            return self.__dict__["_model"]
        except KeyError:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.") from None

    @model_.setter
    def model_(self, model: Model) -> None:
        self.__dict__.update(_model=model, n_features_in_=model.width)
        self.__dict__.pop("feature_names_in_", None)
        if model.feature_names is not None:
            self.feature_names_in_ = np.array(model.feature_names, dtype=object)

    def fit(
        self,
        X: Any,
        y: Any,
        coef_init: Any = None,
        intercept_init: Any = None,
        sample_weight: Any = None,
        order: Any = None,
    ) -> Self:
        """Train on X and y.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_rows, n_features)
        y : array of shape (n_rows,)
        coef_init, intercept_init : arrays, optional
            Starting weights, in the units of X.
        sample_weight : array of shape (n_rows,), optional
            Multiplies each row's step. Rows of weight 0 take no part.
        order : list of int, optional
            Rows to visit, once, in this order. A visited row updates only if it is a mistake.
        """
        settings = self.settings
        previous = self.__dict__.get("_model") if self.warm_start else None
        if coef_init is not None or intercept_init is not None:
            previous = None
        X, names = (self.features(X), previous.feature_names) if previous else self._first_rows(X)
        samples, classes = data.samples_from(X, _labels(y), settings.class_weight, sample_weight)
        if previous is not None and not np.array_equal(classes, previous.classes):
            raise InputError("warm_start needs the same classes as before; partial_fit can add new ones.")
        start = (
            instalments.warm_start(previous, settings)
            if previous
            else {"coef_init": coef_init, "intercept_init": intercept_init}
        )
        progress = _PassPrinter() if self.verbose else None
        model = fitting.fit(settings, samples, classes, order=order, progress=progress, **start)
        model.feature_names, model.columns = names, previous.columns if previous else None
        self.model_ = model
        if model.fell_short or (order is not None and not self.converged_):
            warnings.warn(self.warning(), stacklevel=2)
        return self

    def warning(self) -> Warning:
        """What `fit` raises as a warning when it has not converged."""
        return ConvergenceWarning(text.printable(self.message_))

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Make one pass over a batch. New classes may arrive at any time, unless `classes` has fixed the set."""
        own = self.__dict__
        model = own.get("_model")
        if model is None or own.get("_checked") is not model.asked:
            settings = self.settings
            instalments.check_instalments(settings)
            if model is not None:
                instalments.adopt(model, settings)
            own["_checked"] = settings
        X, names = self._first_rows(X) if model is None else (self.features(X), model.feature_names)
        y = data.as_labels(_labels(y), X.shape[0])
        trained = instalments.partial_fit(model, own["_checked"], X, y, classes, sample_weight)
        if trained is not model:
            trained.feature_names = names
            self.model_ = trained
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Scores: one per row for two classes, where above 0 means `classes_[1]`; otherwise one per class."""
        scores = self.model_.predictor.scores(self.features(X))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row, in the labels that `fit` was given."""
        return self.model_.predict(self.features(X))

    def _first_rows(self, X: Any) -> tuple[data.Matrix, list[str] | None]:
        matrix = _matrix(X)
        if type(X) is np.ndarray:
            return matrix, None
        scratch = BaseEstimator()
        validate_data(scratch, X, skip_check_array=True)
        return matrix, list(scratch.feature_names_in_) if hasattr(scratch, "feature_names_in_") else None

    def features(self, X: Any) -> data.Matrix:
        """X as the model sees it: checked, and encoded if the model was trained on a file's raw columns."""
        model = self.model_
        if type(X) is np.ndarray and X.ndim == 2 and X.shape[1] == model.width and model.feature_names is None:
            return X if X.dtype in data.FLOATS and X.flags.c_contiguous and len(X) else _matrix(X)
        if model.columns is not None and hasattr(X, "columns"):
            return model.columns.encode_frame(X)
        if (
            model.columns is not None
            and not data.is_sparse(X)
            and hasattr(X[0] if isinstance(X, list) and X else X, "keys")
        ):
            raise InputError("Raw columns must come as a pandas or polars data frame, even for one row.")
        matrix = _matrix(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return matrix

    @property
    def coef_(self) -> np.ndarray:
        """Weights in the units of X, of shape (1, n_features) for two classes, else (n_classes, n_features)."""
        if self.model_.settings.kernel != "linear":
            raise AttributeError("coef_ exists only for the linear kernel.")
        return self.model_.linear.weights

    @property
    def intercept_(self) -> np.ndarray:
        model = self.model_
        return model.linear.bias if model.settings.kernel == "linear" else model.final_plane().bias.copy()

    @property
    def classes_(self) -> np.ndarray:
        return self.model_.classes

    @property
    def n_iter_(self) -> int:
        """Passes made, the final clean one included."""
        return self.model_.count("passes")

    @property
    def n_updates_(self) -> int:
        return self.model_.count("updates")

    @property
    def status_(self) -> str:
        """One of "converged", "not_separable", "limit" and "early_stop"."""
        return self.model_.status

    @property
    def converged_(self) -> bool:
        return self.status_ == "converged"

    @property
    def message_(self) -> str:
        """Why training ended, in a sentence."""
        return self.model_.message

    @property
    def algorithm_(self) -> str:
        """The algorithm behind the model: "averaged" when the default run fell back on it."""
        return self.model_.settings.algorithm

    @property
    def history_(self) -> np.recarray:
        """One record per pass: `updates`, `loss`, `errors` and `pocket_errors`."""
        return self.model_.history.copy().view(np.recarray)

    @property
    def trace_(self) -> Trace | None:
        return self.model_.trace

    @property
    def separability_(self) -> Any:
        """The proof that training looked for, or None if it needed none."""
        return self.model_.proof


def _matrix(X: Any) -> data.Matrix:
    plain = isinstance(X, np.ndarray) and X.ndim == 2 and X.size and X.dtype.kind in "biuf"
    if not plain and not (data.is_sparse(X) and X.ndim == 2):
        X = check_array(X, accept_sparse=True, dtype=list(data.FLOATS), order="C", ensure_all_finite=False)
    return data.as_matrix(X)


def _labels(y: Any) -> np.ndarray:
    if type(y) is np.ndarray and y.ndim == 1:
        return y
    if y is None:
        raise InputError("A perceptron requires y to be passed, but the target y is None.")
    if isinstance(y, list | tuple) and len({isinstance(label, str) for label in y}) > 1:
        raise InputError("Unknown label type: y mixes text with numbers or missing labels.")
    return np.asarray(y) if isinstance(y, list) and np.ndim(y) == 1 else column_or_1d(y, warn=True)


class _PassPrinter:
    def __init__(self) -> None:
        self.tally: Any = None
        self.printed = 0

    def __call__(self, model: Model) -> None:
        if model.state.tally is not self.tally:
            self.tally, self.printed = model.state.tally, 0
        for record in model.history[self.printed :]:
            self.printed += 1
            print(f"pass {self.printed}: {record['updates']} updates, {record['errors']:g} training errors")
