"""The estimators for sequences."""

import copy
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from novikoff.analysis.tag_explanations import TaggerExplanation
from novikoff.analysis.tag_metrics import TagMetrics, metrics_of_cuts
from novikoff.analysis.tagged_text import Tagged, word_of
from novikoff.base import progress, threads
from novikoff.base.errors import InputError
from novikoff.base.options import Margin, MaxIter, check_option
from novikoff.base.settings import Settings
from novikoff.model.cells.sentences import Sentences, tags_for
from novikoff.model.files import content_of
from novikoff.model.schemes import Span, spans_of
from novikoff.model.segmenter import as_characters
from novikoff.model.tagger import Tagger
from novikoff.training.learner import seed_of
from novikoff.training.saving.files import entry_with_training
from novikoff.training.sequences import SequenceLearner, TaggerSettings

_OF_A_CRF = ("algorithm", "c1", "c2", "min_freq", "all_possible_transitions", "all_possible_states")


@dataclass(kw_only=True, repr=False, eq=False)
class _OnATagger(BaseEstimator):
    max_iter: MaxIter = "auto"
    margin: Margin = None
    shuffle: bool = True
    random_state: int | np.random.RandomState | None = 0
    n_jobs: int | None = None
    verbose: int | None = None

    def __sklearn_is_fitted__(self) -> bool:
        return "_tagger" in self.__dict__

    def __setstate__(self, state: dict[str, Any]) -> None:
        # joblib can load arrays as read-only maps, and the loops write to theirs.
        super().__setstate__(copy.deepcopy(state))

    @property
    def training_(self) -> SequenceLearner:
        """The run that gave the model, from which training can go on."""
        if "_tagger" not in self.__dict__:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.__dict__["_tagger"]

    @property
    def model_(self) -> Tagger:
        """The trained model alone, with no training code behind it."""
        return self.training_.model

    @classmethod
    def around(cls, tagger: SequenceLearner) -> Self:
        settings = tagger.settings
        passes: MaxIter = settings.max_iter or "auto"
        model = cls(max_iter=passes, margin=settings.margin, shuffle=settings.shuffle, random_state=settings.seed)
        model.__dict__["_tagger"] = tagger
        return model

    def _settings(self) -> TaggerSettings:
        check_option("n_jobs", self.n_jobs)
        passes = None if self.max_iter == "auto" else self.max_iter
        margin = None if self.margin == "auto" else self.margin
        seed = seed_of(Settings(random_state=self.random_state))
        return TaggerSettings(passes, margin, self.shuffle, seed)

    def _train(self, tagger: SequenceLearner, sentences: Sentences, tags: list[Any], passes: int) -> Self:
        with progress.Bar(self.verbose is None or self.verbose > 0, even_if_piped=bool(self.verbose)) as bar:
            tagger.train(sentences, tags, passes, lambda done, total: bar.show("training", done, total, "sentences"))
        self.__dict__["_tagger"] = tagger
        return self

    def _one_pass(self, new: SequenceLearner, sentences: Sentences, tags: list[Any]) -> Self:
        """Go on with the fitted tagger, if there is one, under the settings of the new one."""
        tagger = copy.copy(self.__dict__.get("_tagger", new))
        tagger.settings = new.settings
        return self._train(tagger, sentences, tags, 1)

    @property
    def n_iter_(self) -> int:
        """The passes made."""
        return self.training_.passes

    @property
    def n_updates_(self) -> int:
        """The sentences that caused an update."""
        return self.training_.updates


@dataclass(kw_only=True, repr=False, eq=False)
class StructuredPerceptron(_OnATagger):
    """Collins's averaged structured perceptron (2002), which tags each token of a sentence.

    A sentence is a list of tokens. A token is a word, a tuple of a word and other columns, or a dict of your own
    features as in sklearn-crfsuite. Tags such as B-PER and I-PER always come out well formed.

    Parameters
    ----------
    max_iter : int or "auto", default="auto"
        The passes over the sentences. "auto" is 10.
    margin : float or None, default=None
        In training, the right tags must win by this much for each tag that differs. None is twice the number of
        features that a token has.
    shuffle : bool, default=True
        Take the sentences in a new order on each pass.
    random_state : int, RandomState or None, default=0
        The seed of those orders.
    n_jobs : int or None, default=None
        The most threads for tagging. Results do not depend on it.
    verbose : int or None, default=None
        None shows a progress bar for a long run in a terminal or a notebook, 1 anywhere, and 0 nowhere.
    max_iterations : int or None, default=None
        sklearn-crfsuite's name for a limit on the passes.
    algorithm, c1, c2, min_freq, all_possible_transitions, all_possible_states : default=None
        Accepted so that code for sklearn-crfsuite runs. They have no effect, and a warning says so.

    Examples
    --------
    >>> sentences = [["Ada", "Byron", "wrote"], ["ask", "Alan"]]
    >>> model = StructuredPerceptron().fit(sentences, [["B-PER", "I-PER", "O"], ["O", "B-PER"]])
    >>> model.show([["ask", "Ada", "Byron"]])
    ask [Ada Byron PER]
    """

    max_iterations: int | None = None
    algorithm: str | None = None
    c1: float | None = None
    c2: float | None = None
    min_freq: float | None = None
    all_possible_transitions: bool | None = None
    all_possible_states: bool | None = None

    def fit(self, X: Iterable[Any], y: Iterable[Any]) -> Self:
        """Train from zero on the sentences X, where y has a list of tags for each."""
        if unused := [name for name in _OF_A_CRF if getattr(self, name) is not None]:
            warnings.warn(f"These options of a CRF have no effect on a perceptron: {', '.join(unused)}.", stacklevel=2)
        tagger = SequenceLearner(self._settings())
        sentences = Sentences.of(X)
        tags = tags_for(sentences, y)
        passes = tagger.planned_passes
        if self.max_iterations is not None:
            if not isinstance(self.max_iterations, int | np.integer) or self.max_iterations < 1:
                raise InputError(f"max_iterations must be a whole number from 1, not {self.max_iterations!r}.")
            passes = min(passes, self.max_iterations)
        return self._train(tagger, sentences, tags, passes)

    def partial_fit(self, X: Iterable[Any], y: Iterable[Any]) -> Self:
        """Make one pass over more sentences, which may bring new words and tags. If refused, it changes nothing."""
        sentences = Sentences.of(X)
        return self._one_pass(SequenceLearner(self._settings()), sentences, tags_for(sentences, y))

    def _predict(self, sentences: Sentences) -> list[list[Any]]:
        with threads.limited_to(self.n_jobs):
            return self.model_.tags_of(sentences)

    def predict(self, X: Iterable[Any]) -> list[list[Any]]:
        """A list of tags for each sentence."""
        return self._predict(Sentences.of(X))

    def predict_single(self, sentence: Iterable[Any]) -> list[Any]:
        return self.predict([sentence])[0]

    def spans(self, X: Iterable[Any]) -> list[list[Span]]:
        """For each sentence, the (start, stop, label) of each span that its tags mark."""
        return [spans_of(tags) if self.scheme_ else [] for tags in self.predict(X)]

    def show(self, X: Iterable[Any]) -> Tagged:
        """The tagged sentences, which a notebook shows in colour."""
        sentences = Sentences.of(X)
        return Tagged(sentences.split([*map(word_of, sentences.tokens)]), self._predict(sentences), bool(self.scheme_))

    def evaluate(self, X: Iterable[Any], y: Iterable[Any]) -> TagMetrics:
        """The `accuracy` over tokens, and the `precision`, `recall` and `f1` over whole spans."""
        sentences = Sentences.of(X)
        return TagMetrics(bool(self.scheme_)).add(sentences.split(tags_for(sentences, y)), self._predict(sentences))

    def score(self, X: Iterable[Any], y: Iterable[Any]) -> float:
        """The share of the tokens that get their right tag."""
        return self.evaluate(X, y).accuracy

    @property
    def classes_(self) -> list[Any]:
        """The tags, sorted."""
        return list(self.training_.tags)

    @property
    def scheme_(self) -> str | None:
        """The tagging scheme, if the tags mark spans: one of BIO, IOB1, BIOES and loose."""
        return self.training_.scheme

    @property
    def transition_features_(self) -> dict[tuple[Any, Any], float]:
        """The weight of each (tag, next tag)."""
        pairs = TaggerExplanation(self.model_, Sentences.of([])).transitions
        return {(pair["from"], pair["to"]): pair["weight"] for pair in pairs if pair["from"] in self.training_.tags}

    @property
    def state_features_(self) -> dict[tuple[str, Any], float]:
        """The weight of each (feature, tag)."""
        features = self.model_.columns
        weights = self.model_.scorer.listed
        tags = [self.training_.tags[tag] for tag in weights.tags.tolist()]
        return dict(
            zip(zip(features.names_of(weights.features), tags, strict=True), weights.values[0].tolist(), strict=True)
        )

    @property
    def size_(self) -> int:
        """The approximate size of the model's file, in bytes."""
        return len(content_of(entry_with_training(self.training_)))


class Segmenter(_OnATagger):
    """Learns to cut unspaced text, such as Chinese, Japanese or Thai, into words.

    It takes the first six parameters of `StructuredPerceptron`.

    Examples
    --------
    >>> Segmenter().fit([["我们", "喜欢", "猫"], ["猫", "喜欢", "我们"]]).predict(["猫喜欢猫"])
    [['猫', '喜欢', '猫']]
    """

    def fit(self, X: Iterable[Any], y: None = None) -> Self:
        """Train from zero on sentences that are lists of words."""
        tagger = SequenceLearner(self._settings(), cuts_text=True)
        characters, tags = as_characters(X)
        return self._train(tagger, characters, tags, tagger.planned_passes)

    def partial_fit(self, X: Iterable[Any], y: None = None) -> Self:
        return self._one_pass(SequenceLearner(self._settings(), cuts_text=True), *as_characters(X))

    def predict(self, X: Iterable[str]) -> list[list[str]]:
        """The words of each text. A space in a text always parts two words."""
        with threads.limited_to(self.n_jobs):
            return self.model_.predict(X)

    def evaluate(self, X: Iterable[Any]) -> TagMetrics:
        """The `precision`, `recall` and `f1` over the words of sentences that are lists of words."""
        return metrics_of_cuts(self.model_, X)

    def score(self, X: Iterable[Any], y: None = None) -> float:
        """The F1 score over the words of sentences that are lists of words."""
        return self.evaluate(X).f1 or 0.0
