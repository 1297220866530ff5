"""A tagger's part of the model format. It holds the averaged weights, from which training can go on."""

from dataclasses import asdict

import numpy as np

from novikoff.loops.tagging import PARTS, UPDATES, VISITS
from novikoff.storage.arrays import Parts, deflated, pack, require
from novikoff.storage.documents import Document
from novikoff.tagging.features import MAX_COLUMNS, OUTSIDE, Features, OwnFeatures, Templated
from novikoff.tagging.files import Layout
from novikoff.tagging.schemes import SCHEMES
from novikoff.tagging.sentences import MAX_TAGS
from novikoff.tagging.tagger import Tagger, TaggerSettings
from novikoff.tagging.weights import Listed


def document_of(tagger: Tagger) -> Document:
    features, weights = tagger.averaged
    document = {
        "settings": asdict(tagger.settings),
        "tags": tagger.tags,
        "scheme": tagger.scheme,
        "pairs": pack(tagger.pairs),
        "cuts_text": tagger.cuts_text,
        "layout": tagger.layout and tagger.layout._asdict(),
        "passes": tagger.passes,
        "visits": tagger.visits,
        "updates": tagger.updates,
        "strings": list(features.strings),
        "transitions": pack(weights.transitions[0]),
        "sizes": deflated(np.bincount(weights.features)),
        "weight_tags": deflated(weights.tags),
        "weights": deflated(weights.values[0].astype(np.float32).view(np.uint32) >> 16),
    }
    if isinstance(features, Templated):
        document |= {
            "templates": features.templates,
            "columns": features.columns,
            "entries": deflated(features.entries.T),
        }
    if isinstance(features, OwnFeatures):
        document |= {"scaled": list(features.scales), "scales": pack(np.array([*features.scales.values()]))}
    return document


def model_of(document: Document) -> Tagger:
    saved = Parts(document)
    tagger = Tagger(TaggerSettings(**document["settings"]))
    tags = tagger.tags = document["tags"]
    require(0 < len(tags) <= MAX_TAGS and sorted(set(tags)) == tags and isinstance(tags[0], str | int), "list of tags")
    tagger.scheme = document["scheme"]
    require(tagger.scheme in (None, *SCHEMES), "scheme")
    tagger.pairs = saved.floats("pairs", len(tags) + 1, len(tags)).astype(np.int64)
    tagger.cuts_text = saved.flag("cuts_text")
    require(not tagger.cuts_text or isinstance(tags[0], str), "list of tags")
    if saved.has("layout"):
        tagger.layout = Layout.of_saved(document["layout"])
    tagger.passes = saved.whole_number("passes")
    features = _features(saved)
    sizes = saved.inflated("sizes", below=len(tags) + 1, count=len(features))
    weight_tags = saved.inflated("weight_tags", below=len(tags), count=int(sizes.sum()))
    values = (saved.inflated("weights", below=2**16, count=len(weight_tags)).astype(np.uint32) << 16).view(np.float32)
    require(np.isfinite(values).all(), "list of weights")
    transitions = saved.floats("transitions", len(tags) + 1, len(tags))[None]
    tagger.start_from(
        features, Listed(transitions, np.arange(len(sizes)).repeat(sizes), weight_tags, values[None].astype(float))
    )
    tagger.weights.counters[[VISITS, UPDATES]] = [saved.whole_number(name, 2**53) for name in ("visits", "updates")]
    return tagger


def _features(saved: Parts) -> Features:
    strings = saved.texts("strings")
    require(len(set(strings)) == len(strings), "list of strings")
    if not saved.has("templates"):
        scaled = saved.texts("scaled") if saved.has("scaled") else []
        scales = saved.floats("scales", len(scaled)).tolist() if scaled else []
        require(min(scales, default=1) >= 1, "list of scales")
        return OwnFeatures(strings, dict(zip(scaled, scales, strict=True)))
    templates = saved.texts("templates")
    entries = saved.inflated("entries", below=max(len(strings), len(templates))).reshape(1 + PARTS, -1).T
    require(tuple(strings[:2]) == OUTSIDE and 0 < len(templates) < 1000, "list of templates")
    require((entries < [len(templates), *[len(strings)] * PARTS]).all(), "list of features")
    columns = saved.whole_number("columns", below=MAX_COLUMNS + 1)
    return Templated(templates, max(columns, 1), strings, entries.astype(np.int32, order="C"))
