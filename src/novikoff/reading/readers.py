"""Choosing the reader for a file."""

import re
from os import PathLike

from novikoff.errors import InputError
from novikoff.reading.base import Reader
from novikoff.reading.delimited import DelimitedReader
from novikoff.reading.source import Options, Source, refuse_format

_SAMPLE_CHARACTERS = 2**16
_OTHER_FORMATS = {
    r"(?im)^\s*@(relation|attribute)\s": "an ARFF file",
    r'\A\s*(\{\s*["}]|\[\s*[\[{\]])': "a JSON file",
    r"(?i)\A\s*<(\?xml|!doctype|html|table|svg)": "an HTML or XML file",
    r"\A%%MatrixMarket": "a Matrix Market file",
}


def open_reader(path: str | PathLike[str], options: Options) -> Reader:
    source = Source(path)
    reader = _reader_for(source, options)
    reader.size = source.size
    return reader


def _reader_for(source: Source, options: Options) -> Reader:
    if options.sheet is not None and source.kind != "zip":
        raise InputError(f"--sheet is for xlsx files, and {source.name} is not one.")
    if source.kind == "parquet":
        from novikoff.reading.binary import ParquetReader

        return ParquetReader(source, options)
    if source.kind == "zip":
        from novikoff.reading.binary import read_workbook

        return read_workbook(source, options)
    if source.kind != "text":
        raise refuse_format(source.name, source.kind)

    encoding = options.encoding or source.detect_encoding()
    sample = ""
    for block in source.blocks(encoding, _SAMPLE_CHARACTERS, options.skip_lines):
        sample += block.removeprefix("\ufeff")
        if len(re.findall(r"(?m)^[^#\n]*\w", sample)) > 4 or len(sample) > 2**24:
            break
    for pattern, kind in _OTHER_FORMATS.items():
        if re.search(pattern, sample):
            raise refuse_format(source.name, kind)
    lines = [line for line in (line.partition("#")[0].split(None, 2) for line in sample.split("\n")) if len(line) > 1]
    pairs = sum(re.fullmatch(r"(qid|-?\d+):[^:,;]+", line[1]) is not None and (":" in line[-1]) for line in lines)
    if 2 * pairs > len(lines) and options.separator is None:
        from novikoff.reading.libsvm import LibsvmReader

        return LibsvmReader(source, encoding, options)
    return DelimitedReader(
        source.name, lambda skip: source.blocks(encoding, options.batch_bytes, skip), sample, encoding, options
    )
