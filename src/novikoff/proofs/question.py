"""The whole answer to "can these classes be separated?"."""

from dataclasses import dataclass, replace

import numpy as np

from novikoff.base.arrays import Integers, Labels
from novikoff.linear.matrices import check_finite
from novikoff.linear.narrowing import UsedColumns
from novikoff.linear.samples import Samples
from novikoff.proofs import quasi, removal
from novikoff.proofs.decision import decide
from novikoff.proofs.findings import Certainty, Removal, UserColumns
from novikoff.proofs.margins import measure
from novikoff.proofs.result import Separability, widened
from novikoff.proofs.solver import Budget

BUDGET = 2e11
_THE_REST_OR_NOT = np.array([False, True])


def separability(
    samples: Samples, names: Labels, fit_intercept: bool, budget: float, columns: UserColumns | None = None
) -> Separability:
    check_finite(samples.X)
    if len(names) == 1:
        names = _with_an_absent_class(names)
        samples = replace(samples, labels=np.full_like(samples.labels, names[0] is None))
    used = UsedColumns.of(samples.X)
    narrow = samples.with_rows(used.narrow(samples.X))
    proof = widened(_answer_all(narrow, names, fit_intercept, budget), used)
    return replace(proof, follow_up=_FollowUp(narrow, used, names, fit_intercept, budget, columns or UserColumns()))


@dataclass
class _FollowUp:
    samples: Samples  # with the used columns alone
    used: UsedColumns
    classes: Labels
    fit_intercept: bool
    budget: float
    columns: UserColumns

    def rows(self) -> Integers:
        return self.samples.active.astype(np.intp)

    def certainty(self) -> Certainty:
        found = quasi.certainty(self.samples, len(self.classes), self.fit_intercept, Budget(self.budget))
        if found.weights is None:
            return found
        copies = tuple(self.used.columns[list(found.copies)].tolist())
        return found._replace(weights=self.used.widen(found.weights), copies=copies)

    def removal(self, budget: float | None) -> Removal:
        found = removal.fewest_to_remove(
            self.samples, self.classes, self.fit_intercept, Budget(removal.REMOVAL_BUDGET if budget is None else budget)
        )
        return replace(found, coef=self.used.widen(found.coef))


def _with_an_absent_class(classes: Labels) -> Labels:
    (name,) = classes.tolist()
    is_negative = isinstance(name, int | float) and name <= 0
    return np.array([name, None] if is_negative else [None, name], dtype=object)


def _answer_all(samples: Samples, classes: Labels, fit_intercept: bool, budget: float) -> Separability:
    if len(classes) == 2:
        return _answer(samples, classes, fit_intercept, Budget(budget))
    against_rest = {}
    for number, name in enumerate(classes.tolist()):
        question = replace(samples, labels=(samples.labels == number).astype(np.int16))
        against_rest[name] = _answer(question, _THE_REST_OR_NOT, fit_intercept, Budget(budget / len(classes)))
    if all(against_rest.values()):  # then only a row's own class scores above 0
        weights = np.array([each.coef for each in against_rest.values()])
        bias = np.array([each.intercept for each in against_rest.values()])
        proof = measure(Separability(True, "", classes, fit_intercept, weights, bias), samples, Budget(budget))
    else:
        proof = _answer(samples, classes, fit_intercept, Budget(budget))
    return replace(proof, against_rest=against_rest)


def _answer(samples: Samples, classes: Labels, fit_intercept: bool, budget: Budget) -> Separability:
    proof = decide(samples, classes, fit_intercept, budget)
    return measure(proof, samples, budget) if proof.separable else proof
