"""A trained model of any kind: columns that make features, a scorer, and a decision."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np

from novikoff.base import text, threads
from novikoff.base.arrays import Floats, Integers, Labels, Matrix, cells
from novikoff.base.errors import InputError, Option
from novikoff.base.parts import Entry, Shape, entry_of, imported, require, restored, restored_fields
from novikoff.linear.labels import positive_among, require_just_two, vectors_for
from novikoff.model import files
from novikoff.model.columns.base import Caller, Columns
from novikoff.model.decision import Decision
from novikoff.model.scorers.base import Scorer

MODELS = {  # each kind's name in a file, with its module and class
    "classifier": "model.Model",
    "tagger": "tagger.Tagger",
    "segmenter": "segmenter.Segmenter",
}
_ONE_THREAD_CELLS = 10**4  # no library starts a thread for fewer, so no limit need be set


class Averages(NamedTuple):
    """What each weight was multiplied by in the training rows. An explanation measures a row against this."""

    means: Annotated[Floats, Shape("weights")]
    variances: Annotated[Floats, Shape("weights")] | None = None


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """A trained model, with no training code behind it.

    `Model.load` reads one from a file, and each fitted estimator has one as `model_`. X may be whatever the
    estimator takes: an array, a data frame, a list of dicts or a list of texts.
    """

    kind: ClassVar[str] = "classifier"
    unit: ClassVar[str] = "rows"  # what it takes
    algorithm: str
    classes: Labels
    columns: Any  # a `Columns`
    scorer: Any  # a `Scorer`
    decision: Decision = field(default_factory=Decision)
    averages: Averages | None = None
    training: Entry | None = None  # of a file, as it was read: what training would need to go on

    @staticmethod
    def of_kind(kind: str) -> type["Model"]:
        return imported("model", MODELS[kind])

    @staticmethod
    def load(path: str | PathLike[str]) -> "Model":
        """Read a model file of any kind. Loading runs no code from the file."""
        document = files.read(path)
        with files.checking(path):
            if document["version"] < files.VERSION:
                # Such a file holds only the state of its training, from which the model must be worked out.
                from novikoff.training.saving.migrations import model_of_an_earlier_format

                return model_of_an_earlier_format(document)
            return Model.of_entry(document)

    @staticmethod
    def of_entry(entry: Entry) -> "Model":
        classes = files.restored_classes(entry)
        columns = restored(Columns, entry["columns"], {}, "list of columns")
        sizes = {"classes": len(classes), "vectors": vectors_for(len(classes)), "features": columns.scored_width}
        types = {"algorithm": str, "scorer": Scorer, "decision": Decision, "averages": Averages | None}
        parts = restored_fields(types, entry, sizes)
        model = Model.of_kind(entry["kind"])(classes=classes, columns=columns, training=entry.get("training"), **parts)
        require(model.unit == columns.unit == model.scorer.unit and model.is_valid(), "model")
        return model

    def is_valid(self) -> object:
        has_a_positive_class = self.decision.positive in ((0, 1) if len(self.classes) == 2 else (None,))
        return has_a_positive_class and self.scorer.fits(self.columns.scored_width, vectors_for(len(self.classes)))

    def entry(self) -> Entry:
        """All that its file holds."""
        files.require_plain(self.columns.own_names())
        parts = {name: entry_of(getattr(self, name)) for name in ("columns", "scorer", "decision", "averages")}
        heading = {"kind": self.kind, "algorithm": self.algorithm}
        return heading | files.classes_entry(self.classes) | parts | {"training": self.training}

    def __repr__(self) -> str:
        return f"<Model: {self.algorithm}, with the classes {text.printable(text.listing(self.classes))}>"

    # The user's rows.

    def predict(self, X: Any) -> Any:
        """The class of each row, in the labels that training was given."""
        return self.labels_of(X)

    def decision_function(self, X: Any) -> Any:
        """The scores: one for each row with two classes, where higher speaks for `classes[1]`; else one per class."""
        scores = self.scores_of(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> Any:
        """Each class's probability, in the order of `classes`."""
        self.decision.require_probabilities()
        return self.probabilities(self.scores_of(X))

    def features_of(self, X: Any) -> Any:
        return self.columns.features_of(X)

    def labels_of(self, X: Any, caller: Caller = Caller()) -> Labels:
        scores = self._scores_without_a_matrix(X, caller)
        if scores is not None:
            return self.classes[self.winners(scores)]
        return self.classes[self._within_n_jobs(self.classify, self.columns.features_of(X, caller), caller)]

    def scores_of(self, X: Any, caller: Caller = Caller()) -> Floats:
        scores = self._scores_without_a_matrix(X, caller)
        if scores is not None:
            return scores
        return self._within_n_jobs(self.scores, self.columns.features_of(X, caller), caller)

    def _scores_without_a_matrix(self, X: Any, caller: Caller) -> Floats | None:
        """For a few records, or a long frame of numbers, building a matrix would take longer than scoring it."""
        if (rows := self.columns.few_rows_of(X)) is not None:
            return self.scorer.scores_of_few(rows)
        if (columns := self.columns.stored_by_column(X)) is None:
            return None
        with threads.limited_to(caller.n_jobs):
            return self.scorer.scores_by_column(columns)

    def _within_n_jobs(self, work: Callable[[Matrix], Any], features: Matrix, caller: Caller) -> Any:
        if caller.n_jobs is None or cells(features) * self.scorer.cost < _ONE_THREAD_CELLS:
            return work(features)
        with threads.limited_to(caller.n_jobs):
            return work(features)

    # Their features.

    def scores(self, features: Matrix) -> Floats:
        return self.scorer.scores(self.columns.for_the_scorer(features))

    def classify(self, features: Matrix) -> Integers:
        """The number of each row's class."""
        if self.decision.goes_by_probability or len(self.classes) < 2:
            return self.winners(self.scores(features))
        return self.scorer.classify(self.columns.for_the_scorer(features))

    def winners(self, scores: Floats) -> Integers:
        if not len(self.classes):
            raise InputError("The model has not learned anything yet.")
        if len(self.classes) == 1:  # as at the start of a stream
            return np.zeros(len(scores), np.intp)
        return self.decision.winners(self.scorer, scores)

    def probabilities(self, scores: Floats) -> Floats:
        probabilities = self.decision.require_probabilities().probabilities(scores)
        return probabilities if len(self.classes) > 1 else np.ones((len(scores), len(self.classes)))

    @property
    def positive_class(self) -> Any:
        """Of two classes, the one that F1 and thresholds speak of. With more, it is None."""
        positive = self.decision.positive
        return None if positive is None else self.classes.tolist()[positive]

    def deciding(self, positive: Any = None, threshold: float | None = None) -> "Model":
        """The same model with another positive class, or another threshold."""
        decision = self.decision
        if positive is not None:
            decision = decision.about(positive_among(self.classes, positive))
        if threshold is not None:
            decision.require_probabilities()
            if not 0 <= threshold <= 1:
                raise InputError(Option("threshold"), f" must be a number between 0 and 1, not {threshold!r}.")
            require_just_two(self.classes, "threshold")
            decision = replace(decision, threshold=threshold, goes_by_probability=True)
        return replace(self, decision=decision)


def model_of(fitted: Any) -> Model:
    """A model, given itself or a fitted estimator."""
    if isinstance(fitted, Model):
        return fitted
    if hasattr(type(fitted), "model"):  # a run
        return fitted.model
    if not hasattr(type(fitted), "model_"):
        raise InputError(f"This takes one of novikoff's estimators or models, not a {type(fitted).__name__}.")
    return fitted.model_
