"""What all model files share: versioned JSON that holds only data. docs/model-format.md describes it."""

import codecs
import io
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from novikoff.base.arrays import Labels, read_only
from novikoff.base.errors import InputError
from novikoff.base.packing import as_json, from_json
from novikoff.base.parts import Entry, Name, entry_of, require, restored
from novikoff.linear.labels import MAX_CLASSES

FORMAT = "novikoff-model"
VERSION = 5
_MOST_UNPACKED = 2**30


def content_of(document: Entry) -> bytes:
    document = {"format": FORMAT, "version": VERSION, **document}
    try:
        entries = [as_json({name: value})[1:-1] for name, value in document.items()]
    except TypeError as error:
        raise InputError(
            f"A model file holds only data, so it needs a named kernel and plain labels ({error})."
        ) from None
    return b"{\n" + b",\n".join(entries) + b"\n}\n"


def write(document: Entry, path: str | PathLike[str]) -> None:
    content = content_of(document)
    from novikoff.base.atomic import replacing

    if Path(path).suffix.lower() == ".gz":
        import gzip

        content = gzip.compress(content, compresslevel=4, mtime=0)
    with replacing(path) as file:
        file.write_bytes(content)


def read(path: str | PathLike[str]) -> Entry:
    content = _unpacked(Path(path).read_bytes(), path)
    try:
        document = from_json(content.removeprefix(codecs.BOM_UTF8))
    except (ValueError, RecursionError):
        problem = "is cut short or damaged" if FORMAT.encode() in content[:100] else "is not a novikoff model file"
        raise InputError(f"{path} {problem}: it is not valid JSON.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a novikoff model file.")
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise InputError(
            f"{path} has format version {version}, from a newer novikoff; this one reads up to {VERSION}. Upgrade it."
        )
    with checking(path):
        require(type(version) is int and version >= 1, "version")
    return document


def _unpacked(content: bytes, path: str | PathLike[str]) -> bytes:
    if not content.startswith(b"\x1f\x8b"):
        return content
    import gzip

    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(_MOST_UNPACKED + 1)
    except (EOFError, OSError, zlib.error):
        raise InputError(f"{path} is cut short or damaged: it cannot be unpacked.") from None
    if len(content) > _MOST_UNPACKED:
        raise InputError(f"{path} unpacks to more than the limit of {_MOST_UNPACKED:,} bytes. Unpack it yourself.")
    return content


@contextmanager
def checking(path: str | PathLike[str]) -> Iterator[None]:
    """While a document becomes a model, whatever does not fit is the file's fault."""
    try:
        yield
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path} is a damaged model file: {problem}") from None


def classes_entry(classes: Labels) -> Entry:
    if classes.dtype.kind not in "biufUO":
        raise InputError(f"A model file cannot hold labels of the type {classes.dtype}; use numbers or text.")
    require_plain(classes.tolist())
    return {
        "classes": entry_of(classes.tolist()),
        "class_type": "str" if classes.dtype.kind == "U" else classes.dtype.name,
    }


def require_plain(names: Iterable[Any]) -> None:
    for name in names:
        if not isinstance(name, str | int | float | np.integer | np.bool_) or name in (np.inf, -np.inf):
            raise InputError(
                f"A model file holds only data: labels and column names must be text or numbers, not {name!r}."
            )


def restored_classes(entry: Entry) -> Labels:
    kind = np.dtype(entry["class_type"])
    require(kind.kind in "biufUO" and kind.itemsize <= 8, "type of class")
    names = restored(list[Name], entry["classes"], {}, "list of classes")
    require(len(set(names)) == len(names) <= MAX_CLASSES, "list of classes")
    return read_only(np.array(names, kind))
