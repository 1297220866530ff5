"""The model files of the batch estimators and of `novikoff train`."""

from collections.abc import Mapping
from dataclasses import asdict

import numpy as np

from novikoff.base.arrays import Labels
from novikoff.base.errors import InputError
from novikoff.base.settings import Settings
from novikoff.linear.fitted import FittedSettings
from novikoff.linear.groups import Group
from novikoff.linear.labels import MAX_CLASSES
from novikoff.linear.narrowing import UsedColumns
from novikoff.linear.probabilities import Calibration, HeldOut
from novikoff.linear.runs.history import ENDLESS, MOST_RECORDS, History
from novikoff.linear.samples import MAX_WEIGHTS
from novikoff.linear.scaling import PARTS, Scaling
from novikoff.loops.state import COUNTERS, PASS
from novikoff.storage import migrations
from novikoff.storage.arrays import Parts, pack, require, saved_moments
from novikoff.storage.columns import encoding_entry, saved_encoding
from novikoff.storage.documents import Document
from novikoff.tables.encoding.inputs import Inputs
from novikoff.training.learner import Learner
from novikoff.training.model import Model
from novikoff.training.outcome import Ending, Outcome
from novikoff.training.variants import VARIANTS


def document_of(model: Model) -> Document:
    classes = model.classes
    if classes.dtype.kind not in "biufUO":
        raise InputError(f"A model file cannot hold labels of the type {classes.dtype}; use numbers or text.")
    learner = model.learner
    inputs = model.inputs
    return {
        "classes": classes.tolist(),
        "class_type": "str" if classes.dtype.kind == "U" else classes.dtype.name,
        "classes_are_fixed": inputs.classes_are_fixed,
        "features": model.width,
        "feature_names": inputs.feature_names,
        "feature_means": pack(inputs.means),
        "used_features": model.used and pack(model.used.columns),
        "columns": inputs.encoding and encoding_entry(inputs.encoding),
        "asked": _settings_entry(model.asked, learner.seed),
        "settings": _settings_entry(learner.settings, learner.seed),
        "outcome": asdict(model.outcome) | {"ending": model.outcome.ending.value},
        "calibration": model.calibration and dict(zip(("slope", "offsets"), map(pack, model.calibration), strict=True)),
        "decision": {"threshold": model.threshold} if model.goes_by_probability else None,
        "held_out": model.held_out and {name: pack(part) for name, part in model.held_out._asdict().items()},
        "digest": model.digest,
        "seed": learner.seed,
        "textbook_steps": learner.textbook_steps,
        "scales": _scales_entry(learner.fitted),
        "mean_row": pack(learner.mean_row),
        "passes": learner.passes,
        "clean_visits": learner.clean_visits,
        "counters": pack(learner.state.counters),
        "history": pack(model.history),
        "variant": {name: pack(part) for name, part in learner.saved_parts().items()},
    }


def model_of(document: Document) -> Model:
    saved = Parts(document)
    width = saved.whole_number("features", below=MAX_WEIGHTS + 1)
    require(width, "number of features")
    used = None
    if saved.has("used_features"):
        used = UsedColumns(saved.integers("used_features", below=width), width)
        require(len(used.columns) and (np.diff(used.columns) > 0).all(), "list of used features")
    names = saved.texts("feature_names") if saved.has("feature_names") else None
    require(names is None or len(names) == width, "list of feature names")
    means = saved.floats("feature_means", width) if saved.has("feature_means") else None
    encoding = saved_encoding(saved.part("columns"), width) if saved.has("columns") else None
    learner = _learner(document, width if used is None else len(used.columns))
    calibration = None
    if saved.has("calibration"):
        part = saved.part("calibration")
        calibration = Calibration(part.number("slope"), part.floats("offsets", learner.vectors))
    threshold = None
    if saved.has("decision"):
        threshold = saved.part("decision").number("threshold") if len(learner.classes) == 2 else None
        require(calibration is not None and calibration.slope > 0 and 0 <= (threshold or 0) <= 1, "decision")
    model = Model(
        learner,
        _settings(document["asked"]),
        _outcome(saved.part("outcome"), document["outcome"]["conflict_rows"]),
        Inputs(names, means, encoding, saved.flag("classes_are_fixed"), learner.has_curves),
        calibration=calibration,
        digest=saved.text("digest"),
        held_out=_held_out(saved.part("held_out"), learner) if saved.has("held_out") else None,
        goes_by_probability=saved.has("decision"),
        threshold=threshold,
        used=used,
    )
    _ = model.positive  # refuses one that is no class
    return model


def _held_out(saved: Parts, learner: Learner) -> HeldOut:
    scores = saved.floats("scores", None, learner.vectors)
    labels = saved.integers("labels", below=len(learner.classes), count=len(scores))
    weights = saved.floats("weights", len(scores))
    require((weights > 0).all(), "held-out weights")
    return HeldOut(scores, labels, weights, saved.integers("seen", below=2**32), saved.whole_number("waiting", ENDLESS))


def _classes(document: Document) -> Labels:
    kind = np.dtype(document["class_type"])
    require(kind.kind in "biufUO" and kind.itemsize <= 8, "type of class")
    classes = np.array(document["classes"], kind)
    require(classes.ndim == 1 and 0 < len(classes) <= MAX_CLASSES, "list of classes")
    require((classes[1:] > classes[:-1]).all(), "list of classes")
    return classes


def _learner(document: Document, width: int) -> Learner:
    saved = Parts(document)
    settings = _settings(document["settings"])
    learner = VARIANTS[settings.algorithm](settings, _classes(document), width, None)
    learner.seed = saved.whole_number("seed", below=ENDLESS)
    learner.textbook_steps = saved.flag("textbook_steps")
    learner.fitted = _scales(saved.part("scales"), width)
    learner.rule = learner.make_rule()
    if saved.has("mean_row"):
        learner.mean_row = saved.floats("mean_row", width)
    passes = saved.whole_number("passes", below=ENDLESS)
    learner.history = History(passes, saved.records("history", PASS, min(passes, MOST_RECORDS)))
    learner.clean_visits = saved.whole_number("clean_visits", below=ENDLESS)
    counters = saved.records("counters", COUNTERS, 1)
    require(all(0 <= value < ENDLESS for value in counters.item()) and counters["scale"] > 0, "counters")
    learner.state.counters[:] = counters
    learner.restore(saved.part("variant"))
    return learner


def _settings_entry(settings: Settings, seed: int) -> Document:
    entry = {name: value.item() if isinstance(value, np.generic) else value for name, value in vars(settings).items()}
    if not VARIANTS[settings.algorithm].can_start_from_weights:  # so a trace could not start midway either
        entry["trace"] = False
    if not isinstance(entry["random_state"], int | None):
        entry["random_state"] = seed
    if isinstance(settings.class_weight, Mapping):  # JSON's keys could only be text
        entry["class_weight"] = list(settings.class_weight.items())
    return entry


def _settings(entry: Document) -> Settings:
    if entry["algorithm"] not in VARIANTS:
        raise ValueError(f"this novikoff has no algorithm {entry['algorithm']!r}")
    weights = entry["class_weight"]
    return Settings(**{**entry, "class_weight": dict(weights) if isinstance(weights, list) else weights})


def _scales_entry(scales: FittedSettings) -> Document:
    moments = scales.moments and {name: pack(getattr(scales.moments, name)) for name in ("rows", "origin", "sums")}
    scaling = {name: pack(getattr(scales.scaling, name)) for name in PARTS}
    return {
        "margin": scales.margin,
        "gamma": scales.gamma,
        "groups": [group._asdict() for group in scales.groups],
        **scaling,
        "moments": moments,
    }


def _scales(saved: Parts, width: int) -> FittedSettings:
    scaling = Scaling(*(saved.floats(name, width) if saved.has(name) else None for name in PARTS))
    require(scaling.mean is None or scaling.gain is not None, "scaling")
    moments = saved_moments(saved.part("moments"), width) if saved.has("moments") else None
    groups = tuple(_group(part, width) for part in saved.parts("groups"))
    return FittedSettings(scaling, saved.number("margin"), saved.number("gamma"), moments, groups)


def _group(saved: Parts, width: int) -> Group:
    start, stop = (saved.whole_number(end, width + 1) for end in ("start", "stop"))
    most_passes = saved.whole_number("most_passes") if saved.has("most_passes") else None
    return Group(start, stop, saved.number("margin_factor"), most_passes)


def _outcome(saved: Parts, conflict_rows: list[int]) -> Outcome:
    require(all(type(row) is int and row >= 0 for row in conflict_rows), "outcome")
    return migrations.outcome_maker(saved)(
        Ending(saved.text("ending")),
        saved.whole_number("passes", ENDLESS),
        saved.whole_number("updates", ENDLESS),
        saved.whole_number("limit", ENDLESS) if saved.has("limit") else None,
        saved.text("combination") if saved.has("combination") else None,
        tuple(conflict_rows),
        saved.number("mistake_bound") if saved.has("mistake_bound") else None,
        saved.text("reason"),
        saved.flag("fell_back"),
        saved.flag("skipped_textbook"),
        saved.whole_number("best_pass", ENDLESS) if saved.has("best_pass") else None,
    )
