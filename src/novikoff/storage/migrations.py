"""Model files of earlier formats, rewritten as today's. docs/model-format.md lists the differences."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np

from novikoff.base.arrays import Integers, cells, even_fractions, stack
from novikoff.base.errors import Message
from novikoff.base.settings import Settings
from novikoff.linear.groups import Group
from novikoff.linear.runs.history import ENDLESS
from novikoff.linear.samples import SAMPLE_CELLS, Samples
from novikoff.linear.scaling import Scaling
from novikoff.loops.online import CONTESTANT, CONTESTANTS, HALF_LIVES
from novikoff.storage.arrays import Parts, pack, saved_moments
from novikoff.storage.documents import Document
from novikoff.training.outcome import Ending, Outcome

_SAMPLE_DIGEST = "sample:"  # format 1 hashed only a sample of a checkpoint's rows
_ORDERS = {None: None, True: "dmy", False: "mdy"}
_ENDINGS = {
    "converged": Ending.CONVERGED,
    "not_separable": Ending.NOT_SEPARABLE,
    "limit": Ending.PASS_LIMIT,
    "early_stop": Ending.PLATEAU,
}
_COUNTERS = {"updates": "updates", "shuffles": "draws", "scale": "scale", "scale_sum": "mass", "l1_owed": "owed"}


def brought_up_to_date(document: Document) -> Document:
    if document["version"] < 2:
        document = _from_format_1(document)
    if document["version"] < 3:
        document = _from_format_2(document)
    if document["version"] < 4 and document["kind"] == "online":
        document = _online_from_format_3(document)
    return document


def _online_from_format_3(old: Document) -> Document:
    """It had one average. The two others start as copies of it, and lose any tie to it."""
    saved = Parts(old)
    classes = len(old["classes"])
    weights = saved.floats("weights", None, 2 * classes)
    biases = saved.floats("biases", 2, classes)
    progress = {name: saved.part("progress").floats(name, 1)[0] for name in old["progress"]}
    half_lives = saved.number("half_life") * np.array(HALF_LIVES[1:])
    contestants = np.zeros(CONTESTANTS, CONTESTANT)
    contestants["clock"] = progress["clock"]
    contestants["clock_growth"][1:] = 2 ** (1 / half_lives)
    contestants["skill"][0] = progress["live_advantage"]
    return old | {
        "kinds": [[column, "text"] for column in dict.fromkeys(term[0] for term in old["terms"])],
        "weights": pack(np.hstack([weights, weights[:, classes:], weights[:, classes:]])),
        "biases": pack(biases[[0, 1, 1, 1]].ravel()),
        "progress": old["progress"] | {"late_until": pack(np.zeros(1))},
        "contestants": pack(contestants),
    }


def _from_format_2(old: Document) -> Document:
    if old.get("kind") == "online":
        return old
    outcome = old["outcome"] | {"combination": old["outcome"]["blend"], "skipped_textbook": old["outcome"]["for_words"]}
    if old["columns"]:
        columns = [column | {"order": _ORDERS[column.get("day_first")]} for column in old["columns"]["columns"]]
        old = old | {"columns": old["columns"] | {"columns": columns}}
    return old | {"kind": "batch", "outcome": outcome, "scales": old["scales"] | {"groups": _groups(old)}}


def _groups(old: Document) -> list[Document]:
    """Format 2 counted the features of free text, and told a vectoriser's rows anew from their moments."""
    scales = Parts(old["scales"])
    if words := scales.whole_number("word_features"):
        return [Group(old["features"] - words, old["features"], most_passes=10)._asdict()]
    if not scales.has("moments"):
        return []
    moments = saved_moments(scales.part("moments"), None)
    width = len(moments.origin)
    squared_length = (moments.variance + moments.mean**2).sum()
    is_vectorised = 1.5 < moments.entries_per_row < 0.1 * width and 0.9 < squared_length < 1.001
    return [Group(0, width)._asdict()] if is_vectorised else []


@dataclass(frozen=True)
class _OutcomeInWords(Outcome):
    """Format 1 kept the message, and not the facts behind it."""

    saved_message: str = ""

    def message(self, asked: Settings, lines: Integers | None = None) -> Message:
        return [self.saved_message]


def outcome_maker(saved: Parts) -> Callable[..., Outcome]:
    if saved.has("saved_message") and saved.text("saved_message"):
        return partial(_OutcomeInWords, saved_message=saved.text("saved_message"))
    return Outcome


def is_digest_of(digest: str, batches: Callable[[], Iterable[Samples]], rows: int, rows_held: int) -> bool:
    """Format 1 halved its sample until it was small enough, so each size from today's upwards is tried."""
    if not digest.startswith(f"{_SAMPLE_DIGEST}{rows}:"):
        return False
    for halvings in range(round(np.log2(rows / rows_held)), -1, -1):
        parts = []
        first = 0
        for batch in batches():
            parts.append(
                batch.take(np.flatnonzero(even_fractions(first + np.arange(len(batch.labels))) < 0.5**halvings))
            )
            first += len(batch.labels)
        sample = Samples.of(stack([part.X for part in parts]), np.concatenate([part.labels for part in parts]))
        if digest.endswith(sample.fingerprint()):
            return True
        if cells(sample.X) > 8 * SAMPLE_CELLS:
            break
    return False


def _from_format_1(old: Document) -> Document:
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
        "digest": old["digest"] and _SAMPLE_DIGEST + old["digest"],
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
    ending = _ENDINGS[old["status"]]
    outcome = asdict(Outcome(ending, passes, updates, fell_back=fell_back))
    return outcome | {"ending": ending.value, "saved_message": old["message"], "blend": None, "for_words": False}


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
