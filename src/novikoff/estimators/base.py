"""What the classifiers share: scikit-learn's conventions around the core."""

import copy
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.metaestimators import available_if

from novikoff.analysis.batches import first_batch, next_batch
from novikoff.analysis.calibration import fit_with_any_probabilities
from novikoff.base import text, threads
from novikoff.base.arrays import Floats, Labels, Matrix, read_only
from novikoff.base.errors import warn, worded
from novikoff.base.options import CommonOptions, check_option
from novikoff.base.settings import Settings
from novikoff.estimators import docstrings, inputs
from novikoff.linear.labels import as_labels
from novikoff.linear.samples import row_weights, samples_from
from novikoff.model.cells.batch import Batch
from novikoff.model.columns.base import Caller
from novikoff.model.columns.table import TableColumns
from novikoff.model.model import Model
from novikoff.proofs import Separability
from novikoff.survey.frames import first_rows
from novikoff.survey.giveaways import giveaways
from novikoff.survey.roles import is_an_id
from novikoff.training import batches
from novikoff.training.fitting import Start
from novikoff.training.learner import Learner
from novikoff.training.outcome import Status
from novikoff.training.trace import Trace
from novikoff.training.trained import Trained

FAMILY: dict[str, type["BasePerceptron"]] = {}  # each variant's estimator


@dataclass(kw_only=True, repr=False, eq=False)
class BasePerceptron(CommonOptions, ClassifierMixin, BaseEstimator):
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
        tags.input_tags.allow_nan = self.variant.takes_gaps
        # On noisy data, weights that are neither averaged nor voted are a matter of luck.
        tags.classifier_tags.poor_score = self.variant.combination is None
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_trained" in self.__dict__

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
        """The trained model alone, with no training code behind it."""
        return self.training_.model

    @property
    def training_(self) -> Trained:
        """The run that gave the model, from which training can go on."""
        try:
            return self.__dict__["_trained"]
        except KeyError:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.") from None

    @training_.setter
    def training_(self, trained: Trained) -> None:
        self.__dict__.update(_trained=trained, _notes=[], n_features_in_=trained.width)
        self.__dict__.pop("feature_names_in_", None)
        names = trained.columns.feature_names
        encoding = trained.columns.encoding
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
        if start.is_zero and self.warm_start and (previous := self.__dict__.get("_trained")):
            previous, rows = self._rows_to_go_on_with(X, previous)
            start = Start(trained=previous)
            known = previous.columns
            notes = self.notes_
        else:
            rows, known, notes = self._first_rows(X)
        y = inputs.labels(y)
        if start.trained is not None and classes is None:
            classes = batches.classes_after(start.trained, as_labels(y, rows.shape[0]))
        samples, classes = samples_from(rows, y, settings.class_weight, sample_weight, classes)
        progress = _PassPrinter() if self.verbose else None
        self.training_ = fit_with_any_probabilities(
            settings, samples, classes, known, start, order, progress, sample_weight
        )
        self._notes = notes
        if known.encoding is not None:
            for sentence in giveaways(known.encoding, samples.X, samples.labels):
                self._notes = [*self._notes, sentence]
                warn(sentence)
        self.warn_if_short()
        return self

    def warn_if_short(self) -> None:
        """Raise a `ConvergenceWarning` if the last fit was meant to converge and did not."""
        if self.training_.fell_short:
            warn(self.message_, ConvergenceWarning)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Make one pass over a batch. New classes may arrive at any time, unless `classes` has fixed the set."""
        own = self.__dict__
        if "_batch_settings" not in own:
            batches.check_settings(settings := self.settings)
            own["_batch_settings"] = settings
        settings = own["_batch_settings"]
        if (trained := own.get("_trained")) is None:
            rows, known, notes = self._first_rows(X)
            y = as_labels(inputs.labels(y), rows.shape[0])
            with threads.limited_to(settings.n_jobs):
                self.training_ = first_batch(settings, rows, y, classes, sample_weight, known)
            self._notes = notes
            return self
        trained, rows = self._rows_to_go_on_with(X, trained)
        y = as_labels(inputs.labels(y), rows.shape[0])
        if self.n_jobs is None:  # a `with` would take a tenth of the time of one row
            own["_trained"] = next_batch(trained, settings, rows, y, classes, sample_weight)
        else:
            with threads.limited_to(self.n_jobs):
                own["_trained"] = next_batch(trained, settings, rows, y, classes, sample_weight)
        if trained.columns.encoding is not None and trained.columns.encoding.label is not None:
            self.n_features_in_ = trained.width
        return self

    def _first_rows(self, X: Any) -> tuple[Matrix, TableColumns, list[str]]:
        with threads.own_limited_to(self.n_jobs):
            rows, known, notes, _ = first_rows(X, inputs.checked, self.variant.takes_gaps)
        for name in filter(is_an_id, known.names_of_numbers):
            advice = "If it only identifies the rows, leave it out."
            warn(f"The column {name!r} is taken as a number. {advice}")
        return rows, known, [worded(note) for note in notes]

    @property
    def _caller(self) -> Caller:
        if self.n_jobs is not None:
            check_option("n_jobs", self.n_jobs)
        return Caller(type(self).__name__, inputs.checked, self.n_jobs)

    def _rows_to_go_on_with(self, X: Any, trained: Trained) -> tuple[Trained, Matrix]:
        """The run with a feature for each new category and word in X, and the features of X. X is parsed once."""
        if type(X) is np.ndarray and X.ndim == 2:
            return trained, trained.columns.features_of(X, self._caller)
        parsed = trained.columns.parse(X, self._caller)
        if not isinstance(parsed, Batch):
            return trained, parsed
        if parsed.unknown_keys:
            problem = f"The model has no column {text.listing(map(repr, parsed.unknown_keys))}, so that is not learned."
            warn(f"{problem} Fit it afresh to add a column.")
        trained = batches.with_new_values(trained, [parsed])
        return trained, trained.columns.encode(parsed)

    def decision_function(self, X: Any) -> Floats:
        """Scores: one per row for two classes, where higher speaks for `classes_[1]`; otherwise one per class."""
        scores = self.model_.scores_of(X, self._caller)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> Labels:
        """The class of each row, in the labels that `fit` was given."""
        return self.model_.labels_of(X, self._caller)

    def _has_probabilities(self) -> bool:
        if not self.probability and self.threshold is None:
            raise AttributeError("predict_proba needs probability=True.")
        return True

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability, in the order of `classes_`. `predict` goes by these."""
        return self.model_.probabilities(self.model_.scores_of(X, self._caller))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows whose class is predicted, each counted by its weight."""
        predicted = self.predict(X)
        labels = as_labels(inputs.labels(y), len(predicted))
        inputs.check_comparable(labels, self.classes_)
        weights = row_weights(self.classes_, np.zeros(len(labels), np.int16), None, sample_weight)
        return float(np.average(predicted == labels, weights=weights))

    def features(self, X: Any) -> Matrix:
        """X as the model sees it: checked, and encoded if the model was trained on raw columns."""
        return self.training_.columns.features_of(X, self._caller)

    @property
    def coef_(self) -> Floats:
        """Weights in the units of X, of shape (1, n_features) for two classes, else (n_classes, n_features)."""
        if not self.training_.has_weights:
            raise AttributeError("coef_ exists only for the linear kernel, and not for curves.")
        return self.training_.linear.weights

    @property
    def feature_importances_(self) -> Floats:
        """For each column of X, its share of how much the columns move the training rows' scores."""
        if not self.model_.scorer.is_a_sum:
            raise AttributeError("feature_importances_ needs a score that is a sum over the columns.")
        from novikoff.analysis.importances import importances_of

        return read_only(importances_of(self.model_, self.n_features_in_))

    @property
    def intercept_(self) -> Floats:
        """The bias of each weight vector."""
        return self.training_.linear.bias

    @property
    def classes_(self) -> Labels:
        """The labels, sorted."""
        return self.training_.classes

    @property
    def positive_(self) -> Any:
        """The one of two classes that the threshold applies to."""
        return self.model_.positive_class

    @property
    def threshold_(self) -> float | None:
        """The probability from which `predict` names the positive class, if there are probabilities."""
        return self.model_.decision.stated_threshold

    @property
    def encoded_names_(self) -> list[str]:
        """The name of each weight in `coef_`."""
        return self.training_.columns.names_of(np.arange(self.training_.width))

    @property
    def notes_(self) -> list[str]:
        """What was decided about the columns of a raw data frame."""
        return list(self._notes) if self.training_ else []

    @property
    def n_iter_(self) -> int:
        """Passes made, the final clean one included."""
        return self.training_.learner.passes

    @property
    def n_updates_(self) -> int:
        """Updates made."""
        return self.training_.learner.updates

    @property
    def status_(self) -> Status:
        """One of "converged", "not_separable", "limit" and "early_stop"."""
        return self.training_.outcome.status

    @property
    def converged_(self) -> bool:
        """Whether a pass found no mistake, and the model is right on every training row."""
        return self.status_ == "converged"

    @property
    def message_(self) -> str:
        """Why training ended, in a sentence."""
        return worded(self.training_.outcome.message(self.training_.asked))

    @property
    def algorithm_(self) -> str:
        """The algorithm behind the model: "averaged" when the default run fell back on it."""
        return self.training_.settings.algorithm

    @property
    def history_(self) -> np.recarray:
        """One record per pass: `updates`, `loss`, `errors` and `pocket_errors`."""
        return self.training_.history.view(np.recarray)

    @property
    def trace_(self) -> Trace | None:
        """Every update, if `trace` is on."""
        return self.training_.trace

    @property
    def separability_(self) -> Separability | None:
        """The proof that training looked for, or None if it needed none."""
        return self.training_.proof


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
