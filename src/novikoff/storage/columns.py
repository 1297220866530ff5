"""A model's encoding of raw columns, in its file."""

from typing import Any

from novikoff.storage.arrays import Parts, pack, require
from novikoff.tables.encoding.columns import KINDS, Words
from novikoff.tables.encoding.columns.base import Column
from novikoff.tables.encoding.columns.gap_codes import NumberWithGapCodes
from novikoff.tables.encoding.encoding import Encoding
from novikoff.tables.encoding.indices import ByIndex

_KINDS: dict[str, type[Column]] = {kind.kind: kind for kind in KINDS}
_KINDS[NumberWithGapCodes.kind] = NumberWithGapCodes


def encoding_entry(encoding: Encoding) -> dict[str, Any]:
    columns = [
        {"name": column.name, "kind": column.kind} | {name: pack(part) for name, part in column.saved_parts().items()}
        for column in encoding.columns
    ]
    return {
        "names": encoding.names,
        "has_header": encoding.has_header,
        "label": encoding.label,
        "columns": columns,
        "first_index": encoding.first_index if isinstance(encoding, ByIndex) else None,
        "index_count": 0 if encoding.has_columns else encoding.width,
        "missing": encoding.missing,
        "exact_text": encoding.exact_text,
        "decimal": encoding.decimal,
        "keeps_gaps": encoding.keeps_gaps,
    }


def saved_encoding(saved: Parts, width: int) -> Encoding:
    encoding = Encoding(
        saved.texts("names"),
        saved.flag("has_header"),
        saved.text("label") if saved.has("label") else None,
        [_KINDS[part.text("kind")].restore(part.text("name"), part) for part in saved.parts("columns")],
        saved.texts("missing"),
        saved.flag("exact_text"),
        saved.text("decimal") if saved.has("decimal") else ".",
        saved.has("keeps_gaps") and saved.flag("keeps_gaps"),
    )
    if saved.has("first_index"):
        first_index = saved.whole_number("first_index", below=2)
        encoding = ByIndex(**vars(encoding), first_index=first_index, index_count=saved.whole_number("index_count"))
    require(encoding.decimal in (".", ","), "decimal mark")
    names = [column.name for column in encoding.columns]
    is_free_text = [isinstance(column, Words) for column in encoding.columns]
    require(encoding.label in (None, *encoding.names) and encoding.width == width, "list of columns")
    require(len(set(names)) == len(names) and set(names) <= set(encoding.names) - {encoding.label}, "list of columns")
    require(is_free_text == sorted(is_free_text), "list of columns")
    return encoding
