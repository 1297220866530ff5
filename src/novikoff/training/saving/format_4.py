"""Files of format 4, which held only the state of their training, rewritten as a model and its training."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from novikoff.base.arrays import Integers, Labels
from novikoff.base.packing import from_json, pack, unlisted, unpack
from novikoff.base.parts import Entry, entry_of, restored
from novikoff.linear.labels import positive_among, vectors_for
from novikoff.loops.rows import SLOTS
from novikoff.loops.tagging import PARTS
from novikoff.model.cells.terms import pairs_of_words
from novikoff.model.cells.word_rules import FIRST_RULE
from novikoff.model.columns.base import Columns
from novikoff.model.decision import Decision
from novikoff.model.files import content_of, restored_classes
from novikoff.model.scorers.linear import Linear
from novikoff.training.saving import batch, online
from novikoff.training.saving.files import entry_with_training

_PLANE = ("weights", "bias", "step_sum")


def _batch(old: Entry) -> Entry:
    width = old["features"]
    used = old.get("used_features") and {"columns": old["used_features"], "width": width}
    columns = {
        "feature_names": old.get("feature_names"),
        "means": old.get("feature_means"),
        "encoding": old.get("columns") and _encoding(old["columns"]),
        "classes_are_fixed": old["classes_are_fixed"],
        "keeps_gaps": old["settings"]["algorithm"] == "additive",
        "width": width,
        "used": used,
    }
    classes = restored_classes(old)
    decision = {"calibration": old.get("calibration"), "positive": 1 if len(classes) == 2 else None}
    if old.get("decision"):
        decision |= {"goes_by_probability": True, "threshold": old["decision"]["threshold"]}
    scales = old["scales"]
    variant = old["variant"]
    training = old | {
        "scales": scales | {"scaling": scales, "moments": scales.get("moments")},
        "live": _plane(variant, "live"),
        "timed_changes": _plane(variant, "timed") if _has_an_average(old["settings"]) else None,
        "l1_taken": variant["l1_taken"] if old["settings"]["penalty"] in ("l1", "elasticnet") else None,
        "variant": _variant(old["settings"]["algorithm"], variant, scales["groups"]),
    }
    training |= {name: _with_todays_zero(old[name], classes) for name in ("settings", "asked")}
    own_decision = restored(Decision, decision, {"vectors": vectors_for(len(classes))}, "decision")
    own_columns = restored(Columns, columns | {"kind": "table"}, {}, "list of columns")
    return entry_with_training(batch.trained_from(classes, own_columns, own_decision, _as_read(training)))


def _with_todays_zero(settings: Entry, classes: Labels) -> Entry:
    """The settings with `zero` for the positive class. In these files, "positive" always meant the second class."""
    if settings["zero"] == "mistake" or positive_among(classes, settings.get("positive")) != 0:
        return settings
    return settings | {"zero": "negative" if settings["zero"] == "positive" else "positive"}


def _as_read(entry: Entry) -> Entry:
    """The entry as it would come from a file, with lists in place of arrays."""
    return from_json(content_of(entry))


def _has_an_average(settings: Entry) -> bool:
    return settings["algorithm"] in ("averaged", "additive") or settings["average"]


def _plane(variant: Entry, name: str) -> Entry:
    return {part: variant[f"{name}_{part}"] for part in _PLANE}


def _encoding(old: Entry) -> Entry:
    kind = "columns" if old.get("first_index") is None else "indices"
    return old | {"kind": kind, "columns": [*map(_column, old["columns"])]}


def _column(old: Entry) -> Entry:
    if "first_of_pair" in old:
        words = (unpack(old[name], np.int64) for name in ("first_of_pair", "second_of_pair"))
        return _as_read(old | {"pairs": pack(pairs_of_words(*words))})
    if "zone_since" in old:
        return old | {"zone": {name: unpack(old[f"zone_{name}"]).tolist() for name in ("since", "offsets")}}
    return old | {"codes": unpack(old["codes"]).tolist()} if "codes" in old else old


def _variant(algorithm: str, old: Entry, groups: list[Entry]) -> Entry:
    if algorithm == "dual":
        return old | {"support": {name: old[f"support_{name}"] for name in ("rows", "index", "labels", "seen")}}
    if algorithm == "voted":
        return {"start": _plane(old, "start"), "ballots": [old] if old["log"]["row"]["shape"][0] else []}
    if algorithm == "additive":
        is_knot = np.arange(SLOTS) < unpack(old["knot_counts"])[:, None]
        survey = old | {"groups": groups, "places": pack(np.where(is_knot, unpack(old["knots"]), np.inf))}
        if old.get("values"):
            survey["values"] = pack(np.where(unpack(old["gaps"]), np.nan, unpack(old["values"])))
        return {"survey": survey, "recent": None, "pairs": None, "directions": None}
    return {"best": entry_of(Linear.of(unpack(old["best"])))} if algorithm == "pocket" else {}


def _online(old: Entry) -> Entry:
    columns = {
        "kind": "stream",
        "numbers": _table(old["numbers"]),
        "terms": _table([((column, term), place) for column, term, place in old["terms"]]),
        "kinds": _table(old["kinds"]),
        "zones": _table(old.get("zones", ())),
        "word_rule": old.get("word_rule") or FIRST_RULE,
        "reads_as_a_table": False,
        "table": old.get("table") or {},
        "scales": old["features"],
    }
    old = old | {"progress": old["progress"] | {"mean_weight": pack(np.ones(1)), "waiting": pack(np.zeros(1))}}
    return entry_with_training(online.learner_from(restored(Columns, _as_read(columns), {}), _as_read(old)))


def _table(pairs: Iterable[Any]) -> Entry:
    return {"keys": [key for key, _ in pairs], "values": [value for _, value in pairs]}


def _tagger(old: Entry) -> Entry:
    def whole_numbers(name: str) -> Integers:
        return unlisted(old[name], np.int64)

    columns = {"kind": "own features", "strings": _table([(own, number) for number, own in enumerate(old["strings"])])}
    if old.get("templates"):
        entries = pack(whole_numbers("entries").reshape(1 + PARTS, -1).T)
        columns |= {name: old[name] for name in ("templates", "columns", "layout")}
        columns |= {"kind": "templates", "entries": entries}
    elif old.get("scaled"):
        columns["scales"] = {"keys": old["scaled"], "values": unpack(old["scales"]).tolist()}
    weights = {"sizes": "sizes", "tags": "weight_tags", "halves": "weights"}
    scorer = {name: pack(whole_numbers(old_name)) for name, old_name in weights.items()}
    return {
        "kind": "segmenter" if old["cuts_text"] else "tagger",
        "algorithm": "structured",
        "classes": old["tags"],
        "class_type": "object",
        "columns": columns,
        "scorer": scorer | {"kind": "chain", "transitions": old["transitions"]},
        "decision": {"scheme": old["scheme"]},
        "training": {name: old[name] for name in ("settings", "pairs", "passes", "visits", "updates")}
        | {"kind": "sequences"},
    }


FROM_FORMAT_4 = {"batch": _batch, "online": _online, "tagger": _tagger}
