"""The file formats, one to a module. Each has `open_if_its_own(file)`, which gives a reader or None."""

import re
from os import PathLike

from novikoff.base.errors import ANY, InputError, Option
from novikoff.reading.formats import arff, delimited, fasttext, json_lines, libsvm, xlsx
from novikoff.reading.options import Options
from novikoff.reading.reader import File, Reader
from novikoff.reading.source import Source, refuse_format

_OTHER_SIGNATURES = {
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"GIF8": "a GIF image",
    b"%PDF-": "a PDF document",
    b"\xd0\xcf\x11\xe0": "an old Office file (xls or doc)",
    b"\x93NUMPY": "a NumPy array",
    b"\x89HDF": "an HDF5 file",
    b"MATLAB 5": "a MATLAB file",
    b"SQLite format": "an SQLite database",
    b"ARROW1": "an Arrow file",
    b"\x00\x00\x08": "an IDX array",
    b"\x80\x04\x95": "a Python pickle",
    b"\x80\x05\x95": "a Python pickle",
}
_OTHER_TEXTS = {
    r"\s*\[\s*[\[{\]]": "one JSON array",
    r"(?i)\s*<(\?xml|!doctype|html|table|svg)": "an HTML or XML file",
    r"%%MatrixMarket": "a Matrix Market file",
}


def _refuse_others(file: File) -> None:
    name = file.source.name
    for signature, kind in _OTHER_SIGNATURES.items():
        if file.source.start.startswith(signature):
            raise refuse_format(name, kind)
    for pattern, kind in _OTHER_TEXTS.items():
        if re.match(pattern, file.sample[1]):
            raise refuse_format(name, kind)


def _open_if_parquet(file: File) -> Reader | None:
    if not (file.source.is_folder or re.match(rb"PAR1(?![ -~\t\r\n])", file.source.start)):
        return None
    from novikoff.reading.formats import parquet  # polars takes longer to import than a small job takes

    return parquet.open_if_its_own(file)


_IN_TURN = (
    _open_if_parquet,
    xlsx.open_if_its_own,
    _refuse_others,
    json_lines.open_if_its_own,
    fasttext.open_if_its_own,
    arff.open_if_its_own,
    libsvm.open_if_its_own,
)


def open_reader(path: str | PathLike[str] | Source, options: Options) -> Reader:
    file = File(path if isinstance(path, Source) else Source(path), options)
    if options.sheet is not None and not file.source.start.startswith(xlsx.SIGNATURE):
        raise InputError(Option("sheet", ANY), f" is for xlsx files, and {file.source.name} is not one.")
    for open_if_its_own in _IN_TURN:
        if reader := open_if_its_own(file):
            return reader
    return delimited.open_text(file)
