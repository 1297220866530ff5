"""Tags that mark spans, such as B-PER and I-PER: which may follow which, and the spans that they mark."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from novikoff.base.arrays import Floats

BIO, IOB1, BIOES, LOOSE = "BIO", "IOB1", "BIOES", "loose"  # in a loose one, such as IO, any tag may follow any
_TAG = re.compile(r"([BIESLUM])(?:[-_](.+))?", re.DOTALL)
_SYNONYMS = {"L": "E", "U": "S", "M": "I"}  # of BILOU and BMES
OUT = ("O", "")


class Span(NamedTuple):
    start: int
    stop: int  # one past its last token
    label: str


@lru_cache(4096)
def parts_of(tag: Any) -> tuple[str, str] | None:
    """A tag's role, which is a letter of BIOES, and its label; or None if the tag belongs to no span scheme."""
    found = _TAG.fullmatch(tag) if isinstance(tag, str) else None
    if found is None:
        return OUT if tag == "O" else None
    return _SYNONYMS.get(found[1], found[1]), found[2] or ""


def are_span_tags(tags: Sequence[Any]) -> bool:
    """Whether these tags mark spans. Single letters do so only if they are just those of a known scheme."""
    parts = [*map(parts_of, tags)]
    if not all(parts):
        return False
    has_labels = any(label for _, label in filter(None, parts))
    return has_labels or any(
        set(tags) == set(letters) for letters in ("BI", "BIO", "BMES", "BIES", "BIOES", "BES", "BILOU")
    )


def starts_a_span(before: tuple[str, str], own: tuple[str, str]) -> bool:
    """Whether a tag starts a span after the tag before it, as conlleval decides it."""
    return own != OUT and (own[0] in "BS" or before[0] in "ESO" or before[1] != own[1])


def spans_of(tags: Sequence[Any]) -> list[Span]:
    spans: list[Span] = []
    before = OUT
    for place, tag in enumerate(tags):
        own = parts_of(tag) or OUT
        if starts_a_span(before, own):
            spans.append(Span(place, place + 1, own[1]))
        elif own != OUT:
            spans[-1] = Span(spans[-1].start, place + 1, own[1])
        before = own
    return spans


def scheme_of(tags: Sequence[Any], pairs: np.ndarray) -> str | None:
    """The scheme of these tags, if any. `pairs` counts each transition, with the start of a sentence last."""
    if not are_span_tags(tags):
        return None
    parts = [parts_of(tag) or OUT for tag in tags]
    rows = dict.fromkeys("BIOES", 0)
    for (role, _), count in zip(parts, pairs.sum(axis=0).tolist(), strict=True):
        rows[role] += count
    if rows["B"] + rows["S"] and 2 * (rows["E"] + rows["S"]) > rows["B"] + rows["S"]:  # most spans mark their end
        return BIOES
    if not rows["B"]:
        return LOOSE
    openings = {"B": 0, "I": 0}  # of spans that do not touch one with the same label
    for before, tag in np.argwhere(pairs).tolist():
        earlier = [*parts, OUT][before]
        if parts[tag][0] in openings and (earlier == OUT or earlier[1] != parts[tag][1]):
            openings[parts[tag][0]] += pairs[before, tag]
    return BIO if openings["B"] >= openings["I"] else IOB1


def _may_follow(scheme: str | None, before: tuple[str, str], own: tuple[str, str]) -> bool:
    goes_on = before[0] in "BI" and before[1] == own[1]
    if scheme in (BIO, IOB1) and own[0] in "ES":
        return False
    if scheme == BIO:
        return own[0] != "I" or goes_on
    if scheme == IOB1:
        return own[0] != "B" or goes_on
    if scheme == BIOES:
        return goes_on if own[0] in "IE" else before[0] not in "BI"
    return True


def bans_of(scheme: str | None, tags: Sequence[Any]) -> Floats:
    """A matrix with -∞ for each transition that the scheme forbids. A sentence's start and end come last, as O."""
    if scheme in (None, LOOSE):
        return np.zeros((len(tags) + 1,) * 2)
    parts = [*(parts_of(tag) or OUT for tag in tags), OUT]
    return np.array([[0.0 if _may_follow(scheme, before, own) else -np.inf for own in parts] for before in parts])


def tag_for(role: str, label: str, known: Sequence[str]) -> str:
    """The tag with this role and label, spelled as the known tags are."""
    letters = {tag[0] for tag in known}
    letter = next((other for other, usual in _SYNONYMS.items() if usual == role and other in letters), role)
    letter = "U" if role == "S" and "L" in letters else letter
    joiner = next((tag[1] for tag in known if len(tag) > 1), "-")
    return f"{letter}{joiner}{label}" if label else letter


def well_formed(scheme: str, tags: list[str], known: Sequence[str]) -> list[str]:
    """Tags that mark the same spans as these, and are valid under the scheme."""
    mended = ["O"] * len(tags)
    last = Span(-1, -1, "")
    for span in spans_of(tags):
        roles = ["I"] * (span.stop - span.start)
        if scheme != IOB1 or (last.stop, last.label) == (span.start, span.label):
            roles[0] = "B"
        if scheme == BIOES:
            roles[-1] = "E" if len(roles) > 1 else "S"
        mended[span.start : span.stop] = [tag_for(role, span.label, known) for role in roles]
        last = span
    return mended
