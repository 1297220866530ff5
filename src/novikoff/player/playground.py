"""What the playground asks of the library: a run on a few points, within a fixed amount of work."""

import re
from typing import Any

import numpy as np

from novikoff import datasets, proofs
from novikoff.base.arrays import Floats, Labels
from novikoff.base.errors import InputError, worded
from novikoff.linear.samples import samples_from
from novikoff.model.columns.table import TableColumns
from novikoff.player.film import Film
from novikoff.player.page import page_of
from novikoff.player.story import Story
from novikoff.player.views import Json, roomy_box
from novikoff.training.fitting import fit_in_memory
from novikoff.training.variants import VARIANTS

MOST_POINTS = 500
MOST_CLASSES = 7
_MOST_UPDATES = 300
_COMBINED_PASSES = 50
_PROOF_WORK = 1e8


def ready_made() -> dict[str, datasets.Points]:
    three_classes = datasets.random_target(24, random_state=3).X
    angles = np.arctan2(three_classes[:, 1], three_classes[:, 0])
    return {
        "three points": datasets.three_points(),
        "and": datasets.gate("and"),
        "xor": datasets.gate("xor"),
        "random": datasets.random_target(20, margin=0.1, random_state=6),
        "noisy": datasets.random_target(40, noise=0.1, random_state=6),
        "semicircles": datasets.semicircles(60, separation=-4),
        "three classes": datasets.Points(three_classes, np.digitize(angles, [-1, 1]) + 1),
    }


def point_set(title: str, X: Floats, y: Labels, names: list[str] | None = None, label: str = "label") -> Json:
    """A set of points in the form that the playground's page holds."""
    if np.asarray(y).dtype.kind in "OU":
        y = np.array([_without_guard(str(name)) for name in y])
    classes, labels = np.unique(y, return_inverse=True)
    if X.shape[1] != 2:
        raise InputError(f"The playground needs two features, not {X.shape[1]:,}. --ignore leaves columns out.")
    if len(X) > MOST_POINTS or len(classes) > MOST_CLASSES:
        raise InputError(f"The playground takes up to {MOST_POINTS} points in {MOST_CLASSES} classes.")
    class_names = [str(name) for name in classes]
    if len(class_names) == 1:
        class_names.append("B" if class_names == ["A"] else "A")
    return {
        "title": title,
        "axes": list(map(_without_guard, [*(names or ["x₁", "x₂"]), label])),
        "box": roomy_box(X).tolist(),
        "classes": class_names,
        "points": [[*point, number] for point, number in zip(X.tolist(), labels.tolist(), strict=True)],
    }


def _without_guard(name: str) -> str:
    """The name without the apostrophe that the page saves before text that a spreadsheet would run."""
    return re.sub(r"^'(?=[-+=@])", "", name)


def playground_page(first: Json) -> str:
    sets = [point_set(name, points.X.round(3), points.y) for name, points in ready_made().items()]
    sets.append(sets[0] | {"title": "blank", "box": [[-5, 5], [-5, 5]], "points": []})
    sets = [first, *(each for each in sets if each["title"] != first["title"])]
    return page_of(None, {"sets": sets, "mostPoints": MOST_POINTS, "mostClasses": MOST_CLASSES})


def film_for(request: Json) -> Json:
    X, labels, classes = _points_of(request)
    if len(np.unique(labels)) < 2:
        raise InputError("Add points of two classes to start the run.")
    if not request["eta"] > 0:
        raise InputError("η must be a number above 0.")
    samples, names = samples_from(X, _as_read(classes)[labels])
    numbers = np.array([_as_read(classes).tolist().index(name) for name in names.tolist()])
    kernel = request["kernel"]
    variant = VARIANTS["dual" if kernel != "linear" else request["algorithm"]]
    options: dict[str, Any] = {"eta0": request["eta"], "trace": True}
    is_as_the_command = kernel == "linear" and request["algorithm"] in ("classic", "dual")
    if not is_as_the_command:
        options |= {"max_updates": _MOST_UPDATES, "shuffle": False, "standardize": False, "margin": 0.0}
    if variant.combination:
        options["max_iter"] = _COMBINED_PASSES
    if kernel != "linear":
        options |= {"kernel": kernel, "degree": 2, "coef0": 1.0}
    model = fit_in_memory(variant.settings_with(**options), samples, names, TableColumns(_texts(request["axes"])[:2]))
    proof = proofs.separability(samples, names, True, _PROOF_WORK)
    box = np.array(request["box"], float).reshape(2, 2)
    film = Film(Story(model, _without_options), str(request["title"]), box, _MOST_UPDATES)
    extras = {"verdict": _verdict(proof), "colours": numbers.tolist()}
    if kernel != "linear":
        return film.as_json() | extras
    whole: Json = film.as_json(proof) | extras | {"band": film.band_of(proof)}
    if proof.separable and model.outcome.updates >= _MOST_UPDATES and proof.mistake_bound:
        whole["slides"][-1]["lines"].append(
            f"The rule is slow here, because the margin γ = {proof.gamma:.3g} is small beside the points' "
            f"distance from the origin, R = {proof.radius:.3g}. "
            f"It may need up to (R/γ)² = {proof.mistake_bound:.3g} updates."
        )
    return whole


def _as_read(classes: list[str]) -> Labels:
    """The classes as `train` would read them from the saved file, so that they sort alike."""
    are_whole = all(re.fullmatch(r"-?(0|[1-9]\d{0,15})", name) for name in classes)
    return np.array([int(name) for name in classes]) if are_whole else np.array(classes, dtype=object)


def _verdict(proof: proofs.Separability) -> str:
    what = "line separates" if len(proof.classes) == 2 else "set of lines separates"
    answers = {True: f"Yes, a {what} these points.", False: f"No, no {what} these points."}
    return "It is undecided whether a line exists." if proof.separable is None else answers[proof.separable]


def _points_of(request: Json) -> tuple[Floats, np.ndarray, list[str]]:
    classes = _texts(request["classes"])
    table = np.array(request["points"], np.float64).reshape(-1, 3)
    if len(table) > MOST_POINTS or not np.isin(table[:, 2], np.arange(len(classes))).all():
        raise InputError(f"The playground takes up to {MOST_POINTS} points, each in one of its classes.")
    return table[:, :2], table[:, 2].astype(np.intp), classes


def _texts(values: list[Any]) -> list[str]:
    return [str(value) for value in values[:MOST_CLASSES]]


def _without_options(message: Any) -> str:
    """The message without its advice on options, as the playground has none for its limits."""
    limits = {"max_updates": "the playground's limit on updates", "max_iter": "the playground's limit on passes"}
    words = worded(message, lambda option: limits.get(option.name, option.name))
    return words.partition(" A larger ")[0].partition(" Subtract any ")[0].partition(f" {limits['max_iter']} lets")[0]
