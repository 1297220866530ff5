"""Model files: versioned JSON that holds only data. docs/model-format.md describes it."""

import codecs
from collections.abc import Mapping
from dataclasses import asdict, fields
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from novikoff.data import MAX_CLASSES, MAX_WEIGHTS
from novikoff.errors import InputError
from novikoff.io.arrays import pack, pack_records, unpack, unpack_records, unpack_rows
from novikoff.io.atomic import replacing
from novikoff.io.encoding import Column, Encoding
from novikoff.loops.state import MOST_RECORDS, PASS, TALLY, UPDATE, Plane, State
from novikoff.model import STATUSES, Ballot, Model, Support
from novikoff.scaling import Scaling
from novikoff.settings import Settings
from novikoff.training.start import start

FORMAT, VERSION = "novikoff-model", 1
_SCALARS = {
    "seed": int,
    "margin": float,
    "gamma": float,
    "status": str,
    "message": str,
    "classes_fixed": bool,
    "textbook_steps": bool,
    "digest": str,
}


def write(model: Model, path: str | PathLike[str]) -> None:
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_DATETIME
    try:
        entries = [orjson.dumps({name: value}, option=options)[1:-1] for name, value in _document(model).items()]
    except TypeError as error:
        raise InputError(
            f"A model file holds only data, so it needs a named kernel and plain labels ({error})."
        ) from None
    with replacing(path) as draft:
        draft.write_bytes(b"{\n" + b",\n".join(entries) + b"\n}\n")


def read(path: str | PathLike[str]) -> Model:
    content = Path(path).read_bytes()
    try:
        document = orjson.loads(content.removeprefix(codecs.BOM_UTF8))
    except ValueError:
        problem = "is cut short or damaged" if FORMAT.encode() in content[:100] else "is not a novikoff model file"
        raise InputError(f"{path} {problem}: it is not valid JSON.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a novikoff model file.")
    if type(version := document.get("version")) is int and version > VERSION:
        raise InputError(
            f"{path} has format version {version}, from a newer novikoff; this one reads up to {VERSION}. Upgrade it."
        )
    try:
        _require(version == VERSION, "version")
        return _model(document)
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path} is a damaged model file: {problem}") from None


def _settings_entry(settings: Settings, seed: int) -> dict[str, Any]:
    values = ((field.name, getattr(settings, field.name)) for field in fields(settings))
    entry = {name: value.item() if isinstance(value, np.generic) else value for name, value in values}
    entry["trace"] &= settings.algorithm != "dual"  # α could not be traced from midway
    if isinstance(settings.random_state, np.random.RandomState):
        entry["random_state"] = seed
    if isinstance(settings.class_weight, Mapping):  # JSON's keys could only be text
        entry["class_weight"] = list(settings.class_weight.items())
    return entry


def _settings(entry: dict[str, Any]) -> Settings:
    weights = entry["class_weight"]
    return Settings(**{**entry, "class_weight": dict(weights) if isinstance(weights, list) else weights})


def _document(model: Model) -> dict[str, Any]:
    if model.classes.dtype.kind not in "biufUO":
        raise InputError(f"A model file cannot hold labels of the type {model.classes.dtype}; use numbers or text.")
    live, lag, shrunk, tally = model.state
    support, ballot = model.support, model.ballot
    document = {
        "format": FORMAT,
        "version": VERSION,
        "classes": model.classes.tolist(),
        "class_type": model.classes.dtype.name if model.classes.dtype.kind != "U" else "str",
        "features": model.width,
        "feature_names": model.feature_names,
        "columns": model.columns and asdict(model.columns),
        **{name: getattr(model, name) for name in _SCALARS},
        "asked": _settings_entry(model.asked, model.seed),
        "settings": _settings_entry(model.settings, model.seed),
        "scaling": {name: pack(part) for name, part in vars(model.scaling).items()},
        "live": {name: pack(part) for name, part in live._asdict().items()},
        "lag": {name: pack(part) for name, part in lag._asdict().items()},
        "shrunk": pack(shrunk),
        "tally": pack_records(tally),
        "history": pack_records(model.history),
    }
    if model.pocket is not None:
        document["pocket"] = pack(model.pocket)
    if support is not None:
        document["support"] = {
            **vars(support),
            **{name: pack(getattr(support, name)) for name in ("rows", "index", "labels")},
        }
    if ballot is not None:
        rows, log = ballot.merged()
        document["ballot"] = {
            "weights": pack(ballot.weights),
            "bias": pack(ballot.bias),
            "rows": pack(rows),
            "log": pack_records(log),
        }
    return document


def _require(holds: Any, part: str) -> None:
    if not holds:
        raise ValueError(f"its {part} is not valid")


def _within(values: np.ndarray, limit: int) -> bool:
    return bool(((values >= 0) & (values < limit)).all())


def _model(document: dict[str, Any]) -> Model:
    kind, width = np.dtype(document["class_type"]), document["features"]
    _require(kind.kind in "biufUO" and kind.itemsize <= 8 and type(width) is int and 0 < width <= MAX_WEIGHTS, "header")
    classes = np.array(document["classes"], kind)
    _require(
        classes.ndim == 1 and 0 < len(classes) <= MAX_CLASSES and (classes[1:] > classes[:-1]).all(), "list of classes"
    )

    # A blank model shows which parts, of which shapes, these settings need.
    model = start(_settings(document["settings"]), classes, width, None)
    model.asked = _settings(document["asked"])
    for name, wanted in _SCALARS.items():
        _require(type(document[name]) is wanted, name)
        setattr(model, name, document[name])
    _require(
        model.status in STATUSES and 0 <= model.seed < 2**62 and np.isfinite([model.margin, model.gamma]).all(),
        "header",
    )
    model.scaling = Scaling(
        **{name: unpack(part, (width if part["shape"] != [0] else 0,)) for name, part in document["scaling"].items()}
    )
    _require(len(model.scaling.mean) <= len(model.scaling.gain), "scaling")
    if model.support is not None:
        model.support = _support(document["support"], model)
    stored = width if model.support is None else len(model.support.index)

    def plane(name: str, vectors: int) -> Plane:
        parts = document[name]
        return Plane(
            unpack(parts["weights"], (vectors, stored)), *(unpack(parts[part], (vectors,)) for part in ("bias", "tilt"))
        )

    blank, tally = model.state, unpack_records(document["tally"], TALLY, 1)
    _require(all(0 <= value < 2**62 for value in tally.item()) and tally["scale"] > 0, "tally")
    shrunk = unpack(document["shrunk"], blank.shrunk.shape)
    model.state = State(plane("live", len(blank.live.bias)), plane("lag", len(blank.lag.bias)), shrunk, tally)
    model.passes = unpack_records(document["history"], PASS, min(model.count("passes"), MOST_RECORDS))
    if model.pocket is not None:
        model.pocket = unpack(document["pocket"], model.pocket.shape)
    if model.ballot is not None:
        model.ballot = _ballot(document["ballot"], model, model.ballot)
    if (names := document["feature_names"]) is not None:
        _require(_texts(names) and len(names) == width, "list of feature names")
        model.feature_names = names
    if document["columns"] is not None:
        model.columns = _encoding(document["columns"], width)
    return model


def _support(entry: dict[str, Any], model: Model) -> Support:
    index, precomputed = unpack(entry["index"], (None,), np.int64), model.settings.kernel == "precomputed"
    labels, seen = unpack(entry["labels"], index.shape, np.int16), entry["seen"]
    _require(
        type(seen) is int and 0 <= seen < 2**31 and _within(index, model.width if precomputed else seen), "support"
    )
    _require(_within(labels, max(2, len(model.classes))), "support")
    return Support(
        unpack_rows(entry["rows"], len(index), 0 if precomputed else model.width),
        index,
        labels,
        seen,
        str(entry["last_batch"]),
    )


def _ballot(entry: dict[str, Any], model: Model, blank: Ballot) -> Ballot:
    rows, log, classes = (
        unpack_rows(entry["rows"], None, model.width),
        unpack_records(entry["log"], UPDATE),
        max(2, len(model.classes)),
    )
    _require(
        _within(log["row"], rows.shape[0]) and _within(log["own"], classes) and _within(log["rival"], classes),
        "log of updates",
    )
    _require(_within(log["visit"], model.count("visits")) and np.isfinite(log["step"]).all(), "log of updates")
    return Ballot(unpack(entry["weights"], blank.weights.shape), unpack(entry["bias"], blank.bias.shape), [rows], [log])


def _texts(values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(value, str) for value in values)


def _encoding(entry: dict[str, Any], width: int) -> Encoding:
    encoding = Encoding(**{**entry, "columns": [Column(**column) for column in entry["columns"]]})
    _require(
        _texts(encoding.names) and _texts(encoding.missing) and encoding.label in encoding.names, "list of columns"
    )
    _require(
        str(encoding.first_index) in ("None", "0", "1") and type(encoding.width) is int and encoding.width == width,
        "list of columns",
    )
    names = set(encoding.names) - {encoding.label}
    for column in encoding.columns:
        filled = (
            type(column.fill) is float
            if column.categories is None
            else _texts(column.categories) and column.fill in column.categories
        )
        _require(filled and column.name in names, f"column {column.name!r}")
        names.remove(column.name)
    return encoding
