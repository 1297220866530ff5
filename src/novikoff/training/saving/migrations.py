"""Model files of earlier formats, rewritten step by step as today's. docs/model-format.md lists the differences."""

from dataclasses import asdict

import numpy as np

from novikoff.base.packing import from_json, pack, unpack, unpack_rows
from novikoff.base.parts import Entry, restored
from novikoff.linear.groups import Group
from novikoff.linear.moments import Moments
from novikoff.linear.scaling import Scaling
from novikoff.loops.online import CONTESTANT, CONTESTANTS, HALF_LIVES
from novikoff.model.files import content_of
from novikoff.model.model import Model
from novikoff.runs.history import ENDLESS
from novikoff.training.outcome import Ending, Outcome
from novikoff.training.saving.checkpoints import SAMPLE_DIGEST
from novikoff.training.saving.format_4 import FROM_FORMAT_4

_ORDERS = {None: None, True: "dmy", False: "mdy"}
_ENDINGS = {
    "converged": Ending.CONVERGED,
    "not_separable": Ending.NOT_SEPARABLE,
    "limit": Ending.PASS_LIMIT,
    "early_stop": Ending.PLATEAU,
}
_COUNTERS = {"updates": "updates", "shuffles": "draws", "scale": "scale", "scale_sum": "mass", "l1_owed": "owed"}


def model_of_an_earlier_format(old: Entry) -> Model:
    if old["version"] < 2:
        old = _from_format_1(old)
    if old["version"] < 3:
        old = _from_format_2(old)
    if old["version"] < 4 and old["kind"] == "online":
        old = _online_from_format_3(old)
    return Model.of_entry(from_json(content_of(FROM_FORMAT_4[old["kind"]](old))))


def _online_from_format_3(old: Entry) -> Entry:
    """It had one average. The two others start as copies of it, and lose any tie to it."""
    classes = len(old["classes"])
    weights = unpack(old["weights"])
    biases = unpack(old["biases"])
    progress = {name: unpack(values)[0] for name, values in old["progress"].items()}
    half_lives = old["half_life"] * np.array(HALF_LIVES[1:])
    contestants = np.zeros(CONTESTANTS, CONTESTANT)
    contestants["clock"] = progress["clock"]
    contestants["clock_growth"][1:] = [2 ** (1 / rows) for rows in half_lives.tolist()]
    contestants["skill"][0] = progress["live_advantage"]
    return old | {
        "kinds": [[column, "text"] for column in dict.fromkeys(term[0] for term in old["terms"])],
        "weights": pack(np.hstack([weights, weights[:, classes:], weights[:, classes:]])),
        "biases": pack(biases[[0, 1, 1, 1]].ravel()),
        "progress": old["progress"] | {"late_until": pack(np.zeros(1))},
        "contestants": pack(contestants),
    }


def _from_format_2(old: Entry) -> Entry:
    if old.get("kind") == "online":
        return old
    outcome = old["outcome"] | {"combination": old["outcome"]["blend"], "skipped_textbook": old["outcome"]["for_words"]}
    if old["columns"]:
        columns = [column | {"order": _ORDERS[column.get("day_first")]} for column in old["columns"]["columns"]]
        old = old | {"columns": old["columns"] | {"columns": columns}}
    return old | {"kind": "batch", "outcome": outcome, "scales": old["scales"] | {"groups": _groups(old)}}


def _groups(old: Entry) -> list[Entry]:
    """Format 2 counted the features of free text, and told a vectoriser's rows anew from their moments."""
    scales = old["scales"]
    if words := scales["word_features"]:
        return [Group(old["features"] - words, old["features"], most_passes=10)._asdict()]
    if not scales.get("moments"):
        return []
    moments = restored(Moments, scales["moments"], {})
    width = len(moments.origin)
    squared_length = (moments.variance + moments.mean**2).sum()
    is_vectorised = 1.5 < moments.entries_per_row < 0.1 * width and 0.9 < squared_length < 1.001
    return [Group(0, width)._asdict()] if is_vectorised else []


def _from_format_1(old: Entry) -> Entry:
    tally = old["tally"]
    (passes,) = tally["passes"]["values"]
    (visits,) = tally["visits"]["values"]
    if not 0 <= visits < ENDLESS:  # the clock of an average could overflow; the mean was then the last weights
        visits = 2**53
    scaling = {name: None if part["shape"] == [0] else part for name, part in old["scaling"].items()}
    return old | {
        "columns": old["columns"] and _columns(old["columns"]),
        "asked": _settings(old["asked"]),
        "settings": _settings(old["settings"]),
        "classes_are_fixed": old["classes_fixed"],
        "outcome": _outcome(old, passes),
        "digest": old["digest"] and SAMPLE_DIGEST + old["digest"],
        "scales": {"margin": old["margin"], "gamma": old["gamma"], "word_features": 0, **scaling},
        "passes": passes,
        "clean_visits": 0,
        "counters": {new: tally[name] for new, name in _COUNTERS.items()} | {"visits": pack(np.array([visits]))},
        "variant": _variant(old, scaling),
    }


def _settings(old: Entry) -> Entry:
    is_the_default_margin = old["algorithm"] == "averaged" and old["margin"] == "auto"
    return old | {"margin": None} if is_the_default_margin else old


def _columns(old: Entry) -> Entry:
    columns = [column | {"kind": "number" if column["categories"] is None else "category"} for column in old["columns"]]
    return old | {"columns": columns}


def _outcome(old: Entry, passes: int) -> Entry:
    (updates,) = old["tally"]["updates"]["values"]
    fell_back = any(old["asked"][name] != old["settings"][name] for name in ("algorithm", "average"))
    ending = _ENDINGS[old["status"]]
    outcome = asdict(Outcome(ending, passes, updates, fell_back=fell_back))
    return outcome | {"ending": ending.value, "saved_message": old["message"], "blend": None, "for_words": False}


def _variant(old: Entry, scaling: Entry) -> Entry:
    parts = {"l1_taken": old["shrunk"], "best": old.get("pocket")}
    for new_name, name in (("live", "live"), ("timed", "lag")):
        plane = old[name]
        parts |= {f"{new_name}_weights": plane["weights"], f"{new_name}_bias": plane["bias"]}
        parts[f"{new_name}_step_sum"] = plane["tilt"]
    shift = unpack(scaling["shift"]) if scaling["shift"] else None
    if support := old.get("support"):
        parts |= {f"support_{name}": support[name] for name in ("index", "labels", "seen")}
        parts |= {"support_rows": _unshifted(support, shift), "last_batch": support["last_batch"]}
    if ballot := old.get("ballot"):
        bias = unpack(ballot["bias"])
        if shift is not None:  # the start was in the user's units
            bias += unpack(ballot["weights"]) @ shift
        parts |= {"start_weights": ballot["weights"], "start_bias": pack(bias), "start_step_sum": pack(0 * bias)}
        parts |= {"rows": _unshifted(ballot, shift), "log": ballot["log"]}
    return parts


def _unshifted(entry: Entry, shift: np.ndarray | None) -> Entry:
    """Format 1 kept training rows with the shift taken off."""
    if shift is None:
        return entry["rows"]
    return pack(Scaling(-shift).apply(unpack_rows(entry["rows"])))
