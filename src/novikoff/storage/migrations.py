"""Model files of earlier formats, rewritten as today's. docs/model-format.md lists the differences."""

from dataclasses import asdict
from typing import Any

import numpy as np

from novikoff.linear.runs.history import ENDLESS
from novikoff.linear.scaling import Scaling
from novikoff.storage.arrays import Parts, pack
from novikoff.training.outcome import Ending, Outcome

Document = dict[str, Any]

SAMPLE_DIGEST = "sample:"  # format 1 hashed only a sample of a checkpoint's rows
_ENDINGS = {
    "converged": Ending.CONVERGED,
    "not_separable": Ending.NOT_SEPARABLE,
    "limit": Ending.PASS_LIMIT,
    "early_stop": Ending.PLATEAU,
}
_COUNTERS = {"updates": "updates", "shuffles": "draws", "scale": "scale", "scale_sum": "mass", "l1_owed": "owed"}


def from_format_1(old: Document) -> Document:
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


def _settings(old: Document) -> Document:
    is_the_default_margin = old["algorithm"] == "averaged" and old["margin"] == "auto"
    return old | {"margin": None} if is_the_default_margin else old


def _columns(old: Document) -> Document:
    columns = [column | {"kind": "number" if column["categories"] is None else "category"} for column in old["columns"]]
    return old | {"columns": columns}


def _outcome(old: Document, passes: int) -> Document:
    (updates,) = old["tally"]["updates"]["values"]
    fell_back = any(old["asked"][name] != old["settings"][name] for name in ("algorithm", "average"))
    outcome = Outcome(_ENDINGS[old["status"]], passes, updates, fell_back=fell_back, saved_message=old["message"])
    return asdict(outcome) | {"ending": outcome.ending.value}


def _variant(old: Document, scaling: Document) -> Document:
    parts = {"l1_taken": old["shrunk"], "best": old.get("pocket")}
    for new_name, name in (("live", "live"), ("timed", "lag")):
        plane = old[name]
        parts |= {f"{new_name}_weights": plane["weights"], f"{new_name}_bias": plane["bias"]}
        parts[f"{new_name}_step_sum"] = plane["tilt"]
    width = old["features"]
    shift = Parts(scaling).floats("shift", width) if scaling["shift"] else None
    if support := old.get("support"):
        parts |= {f"support_{name}": support[name] for name in ("index", "labels", "seen")}
        parts |= {"support_rows": _unshifted(support, shift), "last_batch": support["last_batch"]}
    if ballot := old.get("ballot"):
        bias = Parts(ballot).floats("bias", None)
        if shift is not None:  # the start was in the user's units
            bias += Parts(ballot).floats("weights", len(bias), width) @ shift
        parts |= {"start_weights": ballot["weights"], "start_bias": pack(bias), "start_step_sum": pack(0 * bias)}
        parts |= {"rows": _unshifted(ballot, shift), "log": ballot["log"]}
    return parts


def _unshifted(entry: Document, shift: np.ndarray | None) -> Document:
    """Format 1 kept training rows with the shift taken off."""
    if shift is None:
        return entry["rows"]
    return pack(Scaling(-shift).apply(Parts(entry).rows("rows", None, len(shift))))
