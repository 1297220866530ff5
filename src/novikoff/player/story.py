"""A run in words: each update worked through, then the proof, then the model that was returned."""

from collections.abc import Callable
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Floats, dense
from novikoff.base.errors import InputError, Message, Option, worded
from novikoff.model.scorers.base import leads_of
from novikoff.model.scorers.kernel import KernelSum
from novikoff.proofs import Separability
from novikoff.proofs.wording import conflict_meaning, conflict_sentence
from novikoff.training.trace import Trace
from novikoff.training.trained import Trained

_DIGITS = 5
_MOST_IN_A_VECTOR = 3
_MOST_NAMED = 4
_MOST_CHANGES = 10
_MOST_KEPT_TOLD = 20_000
_MOST_TERMS = 8
_LARGEST_GRAM = 10


class Caption(NamedTuple):
    heading: str
    lines: list[str]
    result: str


class Story:
    def __init__(self, trained: Trained, word: Callable[[Message], str] = worded) -> None:
        """`word` names the options that the outcome mentions."""
        if trained.trace is None:
            raise InputError("An animation needs a model that was trained with ", Option("trace", True), ".")
        self.trained = trained
        self.trace: Trace = trained.trace
        self.classes = [text.shortened(name, 30) for name in trained.classes]
        self._word = word
        self._sign = trained.sign

    @property
    def algorithm(self) -> str:
        settings = self.trained.asked if self.trained.textbook_trace is not None else self.trained.settings
        facts = [f"{settings.algorithm.capitalize()} perceptron", f"η = {text.number(settings.eta0)}"]
        if not self.trace.is_linear:
            name = settings.kernel if isinstance(settings.kernel, str) else "custom"
            facts.insert(1, f"{name} kernel {self.trace.kernel.formula}".strip())
        if self.trace.rule.margin:
            facts.append(f"update margin {_number(self.trace.rule.margin)}")
        if settings.standardize:
            facts.append("standardised columns")
        return ", ".join(facts)

    @cached_property
    def gram(self) -> list[list[str]]:
        """The Gram matrix as text, for the dual form on a few rows. It is empty for any other run."""
        trace = self.trace
        if not trace.dual or len(trace.samples.labels) > _LARGEST_GRAM:
            return []
        return [[_number(value) for value in row] for row in trace.kernel.gram_of_users(trace.samples.X)]

    def start(self) -> Caption:
        trace = self.trace
        lines = [self._rule()]
        if trace.steps_on_all:
            lines.append("Each update adds up the steps of all current mistakes.")
        if trace.kernel.scaling.gain is not None:
            lines.append("The rule works on standardised columns. The weights are shown in the columns' own units.")
            lines += self._how_rows_are_standardised()
        if trace.vectors == 1 and len(self.classes) == 2:
            negative, positive = self.classes[:: self._sign]
            lines.append(f"Class {negative} is y = -1, and class {positive} is y = +1.")
        if trace.kernel.formula:
            lines.append(f"The kernel is {trace.kernel.formula}.")
        if trace.by_hand:
            lines.append(trace.by_hand)
        learner = self.trained.learner
        if trace.was_given_up:
            lines.append("This run is given up. The model at the end comes from another run, which averages.")
        elif learner.combination:
            lines.append(f"The model is the {learner.combination} of the weights after every visit.")
        elif learner.kept_name:
            lines.append(f"The model is the {learner.kept_name}, which keeps the best weights so far.")
            if trace.vectors == 1 and trace.rule.class_at_zero not in (0, 1):
                lines.append(f"Its errors are wrong predictions, and a score of 0 predicts class {self.classes[0]}.")
        if self.trained.outcome.best_pass is not None:
            lines.append("The updates after the best pass were undone, and are not shown.")
        return Caption("The start", lines, self._state(0, self._sign * trace.planes_at(np.array([0]))[0]))

    def _how_rows_are_standardised(self) -> list[str]:
        """The formula with its numbers, if there are few columns and they are centred in the usual way."""
        trace = self.trace
        scaling = trace.kernel.scaling
        if scaling.mean is None or scaling.gain is None or scaling.shift is not None:
            return []
        if not trace.is_linear or trace.dual or len(scaling.mean) > _MOST_NAMED:
            return []
        return [
            f"In those units, a standardised row is u = (x - m) / v for w, and {_number(trace.rule.bias_rate)} - m·u "
            f"for b, where m = {_vector(scaling.mean)} and v = {_vector(1 / scaling.gain)}."
        ]

    def _rule(self) -> str:
        """The update rule of this run, in words."""
        trace = self.trace
        rule = trace.rule
        margin = _number(rule.margin)
        is_updated = "needs an update" if rule.margin else "is a mistake"
        if trace.vectors > 1:
            test = f"A row {is_updated} if its own class leads its best rival by {margin} or less."
            return f"{test} Then η × the row is added to its own class's weights, and taken from the rival's."
        score = self._score_name
        test = f"y({score}) ≤ {margin}"
        if rule.class_at_zero in (0, 1):
            test = f"y({score}) < {margin}, or if it is {margin} and y = {self._y(1 - rule.class_at_zero):+d}"
        steps = ["αⱼ ← αⱼ + η" if trace.dual else "w ← w + η·y·x"]
        if rule.bias_rate:
            steps.append("b ← b + η·y")
        weighted = "" if trace.batches[0].weights is None else " Each step is multiplied by its row's weight."
        return f"{'Row j' if trace.dual else 'A row'} {is_updated} if {test}. Then {' and '.join(steps)}.{weighted}"

    def _y(self, label: Any) -> Any:
        """The book's y for this class number: +1 for the positive class, and -1 for the other."""
        return self._sign * (2 * label - 1)

    @property
    def _score_name(self) -> str:
        trace = self.trace
        product = "(xᵢ·xⱼ)" if trace.is_linear else "K(xᵢ, xⱼ)"
        name = f"Σαᵢyᵢ{product}" if trace.dual else "w·x"
        return f"{name} + b" if trace.rule.bias_rate else name

    def update(self, update: int, before: Floats, after: Floats, scores: Floats) -> Caption:
        """The caption of an update. `before` and `after` are the weights, and `scores` are the mistaken row's."""
        trace = self.trace
        entry: Any = trace.log[trace.first_entries[update]]
        heading = f"Update {update + 1:,} of {len(trace):,}: "
        before = self._sign * before
        after = self._sign * after
        if trace.steps_on_all:
            rows = trace.rows_of(update) + 1
            heading += f"{text.count(len(rows), 'row')} at once"
            lines = [
                f"The step is the sum of η·y·x over the mistakes: {text.listing(rows)}.",
                *self._changes(before, after),
                *self._about_the_kept[update : update + 1],
            ]
            return Caption(heading, lines, self._state(update + 1, after))

        x = dense(trace.samples.X[[trace.sample_row[update]]])[0]
        lead = leads_of(scores[None], np.array([entry["own"]]))[0][0]
        is_wrong = lead <= 0 or not trace.rule.margin
        heading += f"row {entry['row'] + 1:,} is {'a mistake' if is_wrong else 'right, but within the margin'}"
        if trace.vectors > 1:
            lines = self._among_classes(entry, x, scores)
        elif trace.dual:
            lines = self._in_dual_form(update, entry, before, self._sign * scores[0])
        else:
            lines = self._between_two(entry, x, before, after, self._sign * scores[0])
        if trace.dual:
            alpha = self.alpha_after(update)
            old = _number(alpha - entry["step"], alpha)
            lines.append(f"α{_subscript(trace.sample_row[update] + 1)} ← {old} + {_number(entry['step'])}")
        lines += self._about_the_kept[update : update + 1]
        if trace.cycle is not None and update + 1 == sum(trace.cycle):
            lines.append(trace.cycle_sentence())
        return Caption(heading, lines, self._state(update + 1, after))

    @cached_property
    def _about_the_kept(self) -> list[str]:
        """For each update, a sentence on the pocket or the average, if the variant keeps one."""
        learner = self.trained.learner
        if self.trace.was_given_up or not self.trace.is_linear or not learner.kept_name:
            return []
        sentences = []
        earlier = self.trace.start
        for update, kept in enumerate(islice(learner.replay(self.trace), _MOST_KEPT_TOLD)):
            weights = self._weights(self._sign * kept.table) if len(kept.table) == 1 else "its weights"
            if kept.errors is None:
                if len(kept.table) > 1:
                    return []
                visits = text.count(int(self.trace.log["visit"][update]) + 1, "visit")
                when = f"over {visits}" if learner.combination else "so far"
                sentences.append(f"The {learner.kept_name} {when} has {weights}.")
            elif np.allclose(kept.table, earlier, rtol=1e-12, atol=0):
                sentences.append(
                    f"The new weights are no better, so the pocket keeps {weights} ({_errors(kept.errors)})."
                )
            else:
                sentences.append(
                    f"The new weights are the best so far ({_errors(kept.errors)}), so they go in the pocket."
                )
            earlier = kept.table.copy()
        return sentences

    def alpha_after(self, update: int) -> float:
        """The α of the updated row, just after the update."""
        return float(self.alphas_at(update + 1)[self.trace.sample_row[update]])

    def alphas_at(self, state: int) -> Floats:
        trace = self.trace
        entries = slice(trace.first_entries[state])
        alphas = np.bincount(trace.sample_row[entries], trace.log["step"][entries], len(trace.samples.labels))
        return alphas.astype(np.float64)

    def _state(self, state: int, table: Floats) -> str:
        if not self.trace.dual:
            return self._weights(table)
        return f"α = {text.vector(self.alphas_at(state), _DIGITS, _LARGEST_GRAM)}\n{self._weights(table)}".strip()

    def _in_dual_form(self, update: int, entry: np.void, before: Floats, score: float) -> list[str]:
        trace = self.trace
        samples = trace.samples
        row = trace.sample_row[update]
        y = self._y(int(entry["own"]))
        size = max(abs(score), abs(before[0, -1]))
        alphas = self.alphas_at(update)
        support = np.flatnonzero(alphas)
        sum_in_full = f"a sum over {text.count(len(support), 'row')}"
        if len(support) <= _MOST_TERMS and trace.kernel.scaling.gain is None:
            products = trace.kernel.against(samples.X[support], support)(samples.X[[row]])[0] if len(support) else []
            factors = np.column_stack([alphas[support], self._y(samples.labels[support]), products])
            terms = [" × ".join(map(_factor, term)) for term in factors] or ["0"]
            sum_in_full = " + ".join(terms + [_factor(before[0, -1], size)] * bool(trace.rule.bias_rate))
            by_a_reader = sum(_shown(term).prod() for term in factors) + float(_number(before[0, -1], size))
            sum_in_full += " =" if _number(by_a_reader, size) == _number(score, size) else " ≈"
        else:
            sum_in_full += " ="
        lines = [f"j = {row + 1}, y = {y:+d}", f"{self._score_name} = {sum_in_full} {_number(score, size)}"]
        lines.append(self._test(y, score, size))
        if trace.rule.bias_rate and trace.kernel.scaling.gain is None:
            lines.append(f"b ← {_number(before[0, -1], size)} + {_number(entry['step'])} × {_factor(y)}")
        return lines

    def _test(self, y: int, score: float, size: float) -> str:
        product = _number(y * score, size)
        return f"y × score = {_factor(y)} × {_factor(score, size)} = {product} ≤ {_number(self.trace.rule.margin)}"

    def proof(self, proof: Separability) -> Caption:
        conflict = proof.conflict
        shares = zip(conflict.rows.tolist(), conflict.labels, conflict.weights, strict=True)
        listed = [f"row {row + 1} (class {text.shortened(name, 30)}) × {_number(share)}" for row, name, share in shares]
        lines = [*filter(None, [self.trace.cycle_sentence()]), conflict_meaning(proof), text.listing(listed)]
        return Caption("The proof: the classes are not separable", lines, f"{conflict_sentence(proof).capitalize()}.")

    def end(self) -> Caption:
        trained = self.trained
        samples = self.trace.samples.only_active()
        rows = len(samples.labels)
        errors = int((trained.model.classify(samples.X) != samples.labels).sum())
        lines = [text.printable(self._word(trained.outcome.message(trained.asked)))]
        lines.append(f"The model makes {text.count(errors, 'error') if errors else 'no error'} in {rows:,} rows.")
        if trained.decision.goes_by_probability:
            lines.append("Its labels go by its probabilities, so the boundary is not where the score is 0.")
        weights = self._weights(self._sign * trained.linear.table) if trained.learner.is_linear else ""
        if isinstance(trained.model.scorer, KernelSum) and trained.learner.vectors == 1:
            weights = f"b = {text.number(self._sign * trained.model.scorer.bias[0], 7)}"
        if trained.learner.support is not None and trained.learner.combination:
            lines.append("α counts the updates of the averaged run. The model averages it over that run.")
        if trained.learner.support is not None:
            weights = f"α = {text.vector(trained.learner.alpha, _DIGITS, _LARGEST_GRAM)}\n{weights}".strip()
        if trained.learner.combination and not trained.outcome.fell_back:
            passes = -(-trained.learner.visits // rows)
            lines.append(
                f"The {trained.learner.combination} is over {text.count(passes, 'pass')}, clean ones included."
            )
        heading = "The model that is returned"
        if trained.learner.combination:
            heading += f": the {trained.learner.combination}"
        elif trained.learner.kept_name:
            heading += f": the {trained.learner.kept_name}"
        return Caption(heading, lines, weights)

    def _between_two(self, entry: np.void, x: Floats, before: Floats, after: Floats, score: float) -> list[str]:
        trace = self.trace
        y = self._y(int(entry["own"]))
        size = max(np.abs(before).max(), np.abs(after).max())
        w = before[0, :-1]
        b = _factor(before[0, -1], size)
        shown_score = _number(score, size)
        is_short = len(x) <= _MOST_IN_A_VECTOR
        row = f"x = {_vector(x)}" if is_short else f"Its class is {self.classes[entry['own']]}"
        lines = [f"{row}, y = {y:+d}"]
        if trace.is_linear and is_short:
            by_a_reader = float(_shown(w, size) @ _shown(x)) + float(b.strip("()"))
            equals = "=" if _number(by_a_reader, size) == shown_score else "≈"
            bias = f" + {b}" if trace.rule.bias_rate else ""
            lines.append(f"{self._score_name} = {_vector(w, size)}·{_vector(x)}{bias} {equals} {shown_score}")
        lines.append(self._test(y, score, size))

        step = f"{_number(entry['step'])} × {_factor(y)}"
        if trace.is_linear and (not is_short or trace.kernel.scaling.gain is not None):
            if standardised := self._standardised(x):
                lines.append(f"{standardised[0]} Add {step} × that.")
            return lines + self._changes(before, after)
        if trace.is_linear:
            from_shown = _shown(w, size) + float(_number(entry["step"])) * y * _shown(x)
            new = _vector(after[0, :-1], size)
            equals = "=" if _vector(from_shown, size) == new else "≈"
            lines.append(f"w ← {_vector(w, size)} + {step} × {_vector(x)} {equals} {new}")
        if trace.rule.bias_rate:
            lines.append(f"b ← {_number(before[0, -1], size)} + {step}")
        return lines

    def _among_classes(self, entry: np.void, x: Floats, scores: Floats) -> list[str]:
        own = self.classes[entry["own"]]
        rival = self.classes[entry["rival"]]
        size = np.abs(scores).max()
        largest = np.sort(np.argsort(-np.abs(x), kind="stable")[:_MOST_NAMED])
        cells = [f"{name} = {_number(x[column])}" for column, name in zip(largest, self.names(largest), strict=True)]
        standardised = self._standardised(x)
        row = "the standardised row" if standardised else "the row"
        return [
            ", ".join(cells) + (f", and {len(x) - _MOST_NAMED:,} more" if len(x) > _MOST_NAMED else ""),
            f"Its class, {own}, scores {_number(scores[entry['own']], size)}.",
            f"Its best rival, {rival}, scores {_number(scores[entry['rival']], size)}.",
            *standardised,
            f"{_number(entry['step'])} × {row} is added to {own}, and taken from {rival}.",
        ]

    def _standardised(self, x: Floats) -> list[str]:
        """What a step of 1 on this row adds to the weights, if the rule works on standardised columns."""
        scaling = self.trace.kernel.scaling
        if scaling.gain is None or not self.trace.is_linear:
            return []
        (change,) = scaling.update_by(x[None], self.trace.rule.bias_rate)
        to_w = text.vector(change[:-1], _DIGITS, _MOST_CHANGES)
        return [f"In the columns' own units, the standardised row is {to_w} for w and {_number(change[-1])} for b."]

    def _changes(self, before: Floats, after: Floats) -> list[str]:
        """The weights that moved most, by name."""
        if len(before) > 1:
            return []
        size = max(np.abs(before).max(), np.abs(after).max())
        moved = np.abs(after - before)[0, :-1]
        count = np.count_nonzero(moved)
        columns = np.sort(np.argsort(-moved, kind="stable")[: min(count, _MOST_CHANGES)])
        names = [*(f"weight of {name}" for name in self.names(columns)), "b"]
        changes = [
            f"{name}: {_number(before[0, column], size)} → {_number(after[0, column], size)}"
            for name, column in zip(names, [*columns, -1], strict=True)
        ]
        if count > len(columns):
            changes.append(f"{count - len(columns):,} more weights change, by no more than these.")
        return changes if count <= _MOST_NAMED else ["; ".join(changes)]

    def names(self, columns: np.ndarray) -> list[str]:
        if self.trained.columns.has_names:
            return [text.shortened(name, 30) for name in self.trained.columns.scored_names(columns, short=True)]
        return [f"x{_subscript(column + 1)}" for column in columns]

    def _weights(self, table: Floats) -> str:
        size = np.abs(table).max()
        if len(table) > 1:
            if not self.trace.is_linear or table.size > 16:
                return ""
            planes = zip(self.classes, table, strict=True)
            return "\n".join(f"{name}: w = {_vector(w[:-1], size)}, b = {_number(w[-1], size)}" for name, w in planes)
        bias = f"b = {text.number(table[0, -1], 7, size)}"
        return f"w = {text.vector(table[0, :-1], 7, 6, size)}, {bias}" if self.trace.is_linear else bias


_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def _subscript(number: int) -> str:
    return str(number).translate(_SUBSCRIPTS)


def _number(value: float, beside: float = 0.0) -> str:
    return text.number(value, _DIGITS, beside)


def _errors(count: float) -> str:
    return "1 error" if count == 1 else f"{_number(count)} errors"


def _factor(value: float, beside: float = 0.0) -> str:
    shown = _number(value, beside)
    return f"({shown})" if shown.startswith("-") else shown


def _vector(values: Floats, beside: float = 0.0) -> str:
    return text.vector(values, _DIGITS, beside=beside)


def _shown(values: Floats, beside: float = 0.0) -> Floats:
    """The values rounded as the page shows them."""
    return np.array([float(_number(value, beside)) for value in values])
