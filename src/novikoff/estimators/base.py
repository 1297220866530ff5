"""What the classifiers share: scikit-learn's conventions around the core."""

import copy
import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.metaestimators import available_if

from novikoff.analysis.batches import first_batch, next_batch
from novikoff.analysis.calibration import fit_with_any_probabilities
from novikoff.base import text, threads
from novikoff.base.arrays import Floats, Labels, Matrix, cells, read_only
from novikoff.base.errors import DataWarning, worded
from novikoff.base.settings import ClassWeight, Margin, MaxIter, Pick, Settings, Threshold, Zero, check_option
from novikoff.estimators import docstrings, inputs
from novikoff.linear.labels import as_labels
from novikoff.linear.predictors import Linear
from novikoff.linear.samples import row_weights, samples_from
from novikoff.proofs import Separability
from novikoff.tables.encoding.inputs import Inputs, first_rows
from novikoff.tables.encoding.notes import giveaways
from novikoff.tables.encoding.roles import is_an_id
from novikoff.training import batches
from novikoff.training.fitting import Start
from novikoff.training.learner import Learner
from novikoff.training.model import Model
from novikoff.training.outcome import Status
from novikoff.training.trace import Trace

FAMILY: dict[str, type["BasePerceptron"]] = {}  # each variant's estimator
_ONE_THREAD_CELLS = 10**4  # no library starts a thread for fewer, so the limit need not be set


@dataclass(kw_only=True, repr=False, eq=False)
class BasePerceptron(ClassifierMixin, BaseEstimator):
    eta0: float = 1.0
    max_iter: MaxIter = "auto"
    max_updates: int | None = None
    shuffle: bool = False
    pick: Pick = "next"
    zero: Zero = "mistake"
    margin: Margin = 0.0
    standardize: bool = False
    trace: bool = False
    exact: bool = False
    probability: bool = False
    positive: Any = None
    threshold: Threshold = None
    random_state: int | np.random.RandomState | None = 0
    fit_intercept: bool = True
    class_weight: ClassWeight = None
    warm_start: bool = False
    verbose: int = 0
    n_jobs: int | None = None
    tol: float | None = None
    early_stopping: bool = False
    validation_fraction: float = 0.1
    n_iter_no_change: int = 5

    variant: ClassVar[type[Learner]]
    _option_names: ClassVar[list[str]]

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if "variant" in vars(cls):
            cls._option_names = cls.variant.options()
            FAMILY.setdefault(cls.variant.name, cls)
            cls.__doc__ = docstrings.complete(cls.__doc__ or "", cls.variant)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.__dataclass_fields__:
            self.__dict__.pop("_batch_settings", None)
        super().__setattr__(name, value)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.variant.has_curves
        # On noisy data, weights that are neither averaged nor voted are a matter of luck.
        tags.classifier_tags.poor_score = self.variant.combination is None
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in self.__dict__

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_batch_settings"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # joblib can load arrays as read-only maps, and the loops write to theirs.
        super().__setstate__(copy.deepcopy(state))

    @property
    def settings(self) -> Settings:
        """The parameters, checked."""
        return Settings(self.variant.name, **{name: getattr(self, name) for name in self._option_names})

    @property
    def model_(self) -> Model:
        """The trained core, which the command line, the plots and the model files share."""
        try:
            return self.__dict__["_model"]
        except KeyError:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.") from None

    @model_.setter
    def model_(self, model: Model) -> None:
        self.__dict__.update(_model=model, _notes=[], n_features_in_=model.width)
        self.__dict__.pop("feature_names_in_", None)
        names = model.inputs.feature_names
        encoding = model.inputs.encoding
        if encoding is not None and encoding.label is None:  # it was fitted on a raw frame
            self.n_features_in_ = len(encoding.names)
            names = encoding.names if encoding.has_header else None
        if names is not None:
            self.feature_names_in_ = read_only(np.array(names, dtype=object))

    def fit(
        self,
        X: Any,
        y: Any,
        coef_init: Any = None,
        intercept_init: Any = None,
        sample_weight: Any = None,
        order: Any = None,
        classes: Any = None,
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
        classes : list, optional
            All the classes, if the rows do not show them all.
        """
        settings = self.settings
        start = Start(coef_init, intercept_init)
        if start.is_zero and self.warm_start and (previous := self.__dict__.get("_model")):
            previous, rows = self._rows_to_go_on_with(X, previous)
            start = Start(model=previous)
            known = previous.inputs
            notes = self.notes_
        else:
            rows, known, notes = self._first_rows(X)
        y = inputs.labels(y)
        if start.model is not None and classes is None:
            classes = batches.classes_after(start.model, as_labels(y, rows.shape[0]))
        samples, classes = samples_from(rows, y, settings.class_weight, sample_weight, classes)
        progress = _PassPrinter() if self.verbose else None
        self.model_ = fit_with_any_probabilities(
            settings, samples, classes, known, start, order, progress, sample_weight
        )
        self._notes = notes
        if known.encoding is not None:
            for sentence in giveaways(known.encoding, samples.X, samples.labels):
                self._notes = [*self._notes, sentence]
                warnings.warn(text.printable(sentence), DataWarning, stacklevel=2)
        self.warn_if_short()
        return self

    def warn_if_short(self) -> None:
        """Raise a `ConvergenceWarning` if the last fit was meant to converge and did not."""
        if self.model_.fell_short:
            warnings.warn(text.printable(self.message_), ConvergenceWarning, stacklevel=3)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Make one pass over a batch. New classes may arrive at any time, unless `classes` has fixed the set."""
        own = self.__dict__
        if "_batch_settings" not in own:
            batches.check_settings(settings := self.settings)
            own["_batch_settings"] = settings
        settings = own["_batch_settings"]
        if (model := own.get("_model")) is None:
            rows, known, notes = self._first_rows(X)
            y = as_labels(inputs.labels(y), rows.shape[0])
            with threads.limited_to(settings.n_jobs):
                self.model_ = first_batch(settings, rows, y, classes, sample_weight, known)
            self._notes = notes
            return self
        model, rows = self._rows_to_go_on_with(X, model)
        y = as_labels(inputs.labels(y), rows.shape[0])
        own["_model"] = self._within_n_jobs(rows, next_batch, model, settings, rows, y, classes, sample_weight)
        if model.inputs.encoding is not None and model.inputs.encoding.label is not None:
            self.n_features_in_ = model.width
        return self

    def _first_rows(self, X: Any) -> tuple[Matrix, Inputs, list[str]]:
        with threads.own_limited_to(self.n_jobs):
            rows, known, notes, _ = first_rows(X, inputs.checked, self.variant.has_curves)
        for name in filter(is_an_id, known.names_of_numbers):
            advice = "If it only identifies the rows, leave it out."
            warnings.warn(f"The column {name!r} is taken as a number. {advice}", DataWarning, stacklevel=3)
        return rows, known, [worded(note) for note in notes]

    def _rows_to_go_on_with(self, X: Any, model: Model) -> tuple[Model, Matrix]:
        """And the model, with a feature for each of their new categories and words."""
        if type(X) is not np.ndarray:
            if keys := model.inputs.new_keys_in(X):
                problem = f"The model has no column {text.listing(map(repr, keys))}, so that is not learned."
                warnings.warn(text.printable(f"{problem} Fit it afresh to add a column."), DataWarning, stacklevel=3)
            model = batches.with_new_values(model, model.inputs.cells_in(X))
        return model, inputs.later_rows(X, model, self)

    def _within_n_jobs(self, rows: Matrix, work: Any, *arguments: Any) -> Any:
        if self.n_jobs is None or (cells(rows) < _ONE_THREAD_CELLS and self.model_.learner.is_linear):
            return work(*arguments)
        check_option("n_jobs", self.n_jobs)
        with threads.limited_to(self.n_jobs):
            return work(*arguments)

    def decision_function(self, X: Any) -> Floats:
        """Scores: one per row for two classes, where higher speaks for `classes_[1]`; otherwise one per class."""
        scores = self._scores_in_place(X)
        if scores is None:
            rows = self.features(X)
            scores = self._within_n_jobs(rows, self.model_.predictor.scores, rows)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> Labels:
        """The class of each row, in the labels that `fit` was given."""
        if (scores := self._scores_in_place(X)) is not None:
            return self.classes_.take(self.model_.decider.winners(scores), mode="clip")
        rows = self.features(X)
        return self._within_n_jobs(rows, self.model_.predict, rows)

    def _has_probabilities(self) -> bool:
        if not self.probability and self.threshold is None:
            raise AttributeError("predict_proba needs probability=True.")
        return True

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability, in the order of `classes_`. `predict` goes by these."""
        scores = self.decision_function(X)
        return self.model_.probabilities(scores.reshape(len(scores), -1))

    def _scores_in_place(self, X: Any) -> Floats | None:
        """Copying a long frame into rows would take longer than scoring it. Gaps are left to the usual way."""
        model = self.model_
        if type(model.predictor) is not Linear or (columns := inputs.stored_by_column(X, model)) is None:
            return None
        with threads.limited_to(self.settings.n_jobs):
            scores = model.predictor.scores_by_column(columns)
        return scores if np.isfinite(scores).all() else None

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows whose class is predicted, each counted by its weight."""
        predicted = self.predict(X)
        labels = as_labels(inputs.labels(y), len(predicted))
        inputs.check_comparable(labels, self.classes_)
        weights = row_weights(self.classes_, np.zeros(len(labels), np.int16), None, sample_weight)
        return float(np.average(predicted == labels, weights=weights))

    def features(self, X: Any) -> Matrix:
        """X as the model sees it: checked, and encoded if the model was trained on raw columns."""
        return inputs.later_rows(X, self.model_, self)

    @property
    def coef_(self) -> Floats:
        """Weights in the units of X, of shape (1, n_features) for two classes, else (n_classes, n_features)."""
        if not self.model_.has_weights:
            raise AttributeError("coef_ exists only for the linear kernel, and not for curves.")
        return self.model_.linear.weights

    @property
    def intercept_(self) -> Floats:
        """The bias of each weight vector."""
        return self.model_.linear.bias

    @property
    def classes_(self) -> Labels:
        """The labels, sorted."""
        return self.model_.classes

    @property
    def positive_(self) -> Any:
        """Of two classes, the one that the threshold speaks of."""
        positive = self.model_.positive
        return None if positive is None else self.classes_.tolist()[positive]

    @property
    def threshold_(self) -> float | None:
        """The probability from which `predict` names the positive class, if there are probabilities."""
        return self.model_.stated_threshold

    @property
    def encoded_names_(self) -> list[str]:
        """The name of each weight in `coef_`."""
        return self.model_.names_of(np.arange(self.model_.width))

    @property
    def notes_(self) -> list[str]:
        """What was decided about the columns of a raw data frame."""
        return list(self._notes) if self.model_ else []

    @property
    def n_iter_(self) -> int:
        """Passes made, the final clean one included."""
        return self.model_.learner.passes

    @property
    def n_updates_(self) -> int:
        """Updates made."""
        return self.model_.learner.updates

    @property
    def status_(self) -> Status:
        """One of "converged", "not_separable", "limit" and "early_stop"."""
        return self.model_.outcome.status

    @property
    def converged_(self) -> bool:
        """Whether a pass found no mistake, and the model is right on every training row."""
        return self.status_ == "converged"

    @property
    def message_(self) -> str:
        """Why training ended, in a sentence."""
        return worded(self.model_.outcome.message(self.model_.asked))

    @property
    def algorithm_(self) -> str:
        """The algorithm behind the model: "averaged" when the default run fell back on it."""
        return self.model_.settings.algorithm

    @property
    def history_(self) -> np.recarray:
        """One record per pass: `updates`, `loss`, `errors` and `pocket_errors`."""
        return self.model_.history.view(np.recarray)

    @property
    def trace_(self) -> Trace | None:
        """Every update, if `trace` is on."""
        return self.model_.trace

    @property
    def separability_(self) -> Separability | None:
        """The proof that training looked for, or None if it needed none."""
        return self.model_.proof


class _PassPrinter:
    def __init__(self) -> None:
        self._learner: Learner | None = None
        self._printed = 0

    def __call__(self, learner: Learner) -> None:
        if learner is not self._learner:  # the fallback counts its own passes
            self._learner = learner
            self._printed = 0
        while self._printed < learner.passes:
            self._printed += 1
            record = learner.history.of_pass(self._printed)
            print(f"pass {self._printed}: {record['updates']} updates, {record['errors']:g} training errors")
