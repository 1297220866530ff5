"""Why a run has not converged, claimed only where a proof covers the run's own settings."""

import numpy as np

from novikoff import proofs, text
from novikoff.data import Samples
from novikoff.model import Model
from novikoff.predictors import KernelSum
from novikoff.proofs import Separability

PATIENT_WORK = proofs.BUDGET


def expected_work(model: Model, samples: Samples) -> float:
    return proofs.expected_work(samples) if model.settings.kernel == "linear" else np.inf


def decide(model: Model, samples: Samples, work: float) -> Separability:
    settings = model.settings
    if not settings.fit_intercept and settings.zero != "mistake":
        return Separability(None, "no proof covers rows that lie on a boundary with no intercept")
    if settings.kernel == "linear":
        return proofs.decide(samples, model.classes, settings.fit_intercept, proofs.Budget(work))
    if (twins := proofs.find_twins(samples, model.classes, settings.fit_intercept)) is not None:
        return twins
    return Separability(None, "only identical rows with different labels can prove a conflict under this kernel")


def bound_applies(model: Model) -> bool:
    """Whether Novikoff's bound on the caller's rows covers this run."""
    settings = model.settings
    return (
        settings.kernel == "linear"
        and model.textbook_steps
        and not (settings.standardize or settings.penalty or model.margin)
    )


def novikoff_bound(model: Model, samples: Samples) -> tuple[Separability | None, str]:
    """The proof whose `mistake_bound` covers a run on these rows, or why there is none."""
    if model.status == "not_separable":
        return None, "the classes are not separable"
    if not bound_applies(model):
        return (
            None,
            "it covers only the plain rule from a zero start, with no kernel, margin, weights or standardising",
        )
    proof = decide(model, samples, PATIENT_WORK)
    if not proof.separable:
        return None, proof.reason or "the classes are not separable"
    return proofs.measure(proof, samples, proofs.Budget(PATIENT_WORK)), ""


def explain(model: Model, samples: Samples | None) -> None:
    proof = model.proof
    passes = text.count(model.count("passes"), "pass")
    model.status = "not_separable" if proof.separable is False else "limit"
    if proof.separable is False:
        model.message = f"The classes are not separable: {proof.conflict_sentence()}."
    elif proof.separable is None:
        model.message = (
            f"No convergence in {passes}, and it is undecided whether the classes are separable: {proof.reason}."
        )
    elif model.settings.penalty:
        model.message = f"The classes are separable, but with the penalty the rule did not converge in {passes}."
    else:
        need, hint = f"more than {passes}", "" if model.settings.standardize else ", which standardize=True may hasten"
        if samples and bound_applies(model):
            model.proof = proofs.measure(proof, samples, proofs.Budget(10**10))
            need += f", and up to {model.proof.mistake_bound:.3g} updates"
        model.message = (
            f"The classes are separable, but slowly: the rule needs {need}; max_iter=None runs it to the end{hint}."
        )


def makes_no_mistake(model: Model, samples: Samples) -> bool:
    """Whether one more pass of the rule would be clean."""
    plane, labels = model.final_plane(last=True), samples.labels[samples.active]
    if model.settings.kernel == "linear":
        scores = model.weights_of(plane).scores(samples.X)
    else:
        assert model.support is not None
        scores = KernelSum(model.kernel, model.support.rows, model.support.index, *plane[:2], -1).scores(samples.X)
    leads, _ = proofs.leads_of(scores[samples.active], labels)
    forgiven = (leads == 0) & (labels == model.rule.forgiven) & (model.margin == 0)
    return bool(((leads > model.margin) | forgiven).all())
