"""A model's encoding of raw columns, in its file."""

from dataclasses import asdict
from typing import Any

from novikoff.encoding.encoding import Column, Encoding
from novikoff.storage.arrays import Parts, require


def encoding_entry(encoding: Encoding) -> dict[str, Any]:
    return asdict(encoding)


def saved_encoding(saved: Parts, width: int) -> Encoding:
    columns = [
        Column(part.text("name"), part.text("fill"), part.texts("categories"))
        if part.has("categories")
        else Column(part.text("name"), part.number("fill"))
        for part in saved.parts("columns")
    ]
    encoding = Encoding(
        saved.texts("names"),
        saved.flag("has_header"),
        saved.text("label"),
        columns,
        saved.whole_number("first_index", below=2) if saved.has("first_index") else None,
        saved.whole_number("index_count"),
        saved.texts("missing"),
        saved.flag("exact_text"),
    )
    require(encoding.label in encoding.names and encoding.width == width, "list of columns")
    unused = set(encoding.names) - {encoding.label}
    for column in columns:
        require(column.name in unused and (column.categories is None or column.fill in column.categories), "column")
        unused.remove(column.name)
    return encoding
