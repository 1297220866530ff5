"""Weka's ARFF: declared columns, then rows split by commas, with ' for quotes and ? for a missing value."""

import re
from collections.abc import Iterator

from novikoff.base.errors import InputError
from novikoff.tables.encoding.cells import distinct_names
from novikoff.tables.reading.reader import File, Reader

_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?i)\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_QUOTED_CELL_OR_COMMENT = re.compile(rf"(?m)(?:^|(?<=[,{{\s]))(?:{_QUOTED})|^\s*?%.*")
_SPARSE_ROW = re.compile(r"(?m)^[ \t]*\{(.*)\}[ \t]*$")
_SPARSE_ENTRY = re.compile(r'(\d{1,9})\s+("(?:[^"]|"")*"|[^,]*)')


def open_if_its_own(file: File) -> Reader | None:
    first = next((line for line in file.sample[1].split("\n") if line.strip() and line.strip()[0] != "%"), "")
    if not re.match(r"(?i)\s*@(relation|attribute)\s", first):
        return None
    from novikoff.tables.reading.formats.delimited import DelimitedReader
    from novikoff.tables.reading.layout import Layout

    names, types, header_lines = _declarations(file)
    numeric = [kind.lower().startswith(("numeric", "real", "integer")) for kind in types]
    layout = Layout(",", ".", distinct_names(names), True, header_lines + 1, 0, numeric, len(names))
    # What a sparse row leaves out is 0, or a column's first category.
    first_cells = [_as_csv(kind[1:]).rstrip("} ") if kind.startswith("{") else "0" for kind in types]
    zeros = [re.match(r'\s*("(?:[^"]|"")*"|[^,]*)', cell)[1] for cell in first_cells]  # type: ignore[index]

    def blocks(skip_lines: int, size: int) -> Iterator[str]:
        for block in file.blocks(skip_lines, size):
            yield (
                _SPARSE_ROW.sub(lambda row: _filled_in(row[1], zeros), _as_csv(block))
                if "{" in block
                else _as_csv(block)
            )

    reader = DelimitedReader(file, layout, blocks, "ARFF")
    reader.categories = [name for name, kind in zip(layout.names, types, strict=True) if kind.startswith("{")]
    return reader


def _declarations(file: File) -> tuple[list[str], list[str], int]:
    """The columns' names and types, and the lines up to the data."""
    names = []
    types = []
    lines = (line for block in file.blocks(0) for line in block[:-1].split("\n"))
    for number, line in enumerate(lines, 1):
        if declared := _ATTRIBUTE.match(line):
            names.append(_unquoted(declared[1]))
            types.append(declared[2].strip())
            if declared[2].lower().startswith("relational"):
                raise InputError(
                    f"{file.source.name}, line {number}: a relational attribute is not a column of a table."
                )
        elif line.strip().lower().startswith("@data") and names:
            return names, types, number
    raise InputError(f"{file.source.name} is an ARFF file, but it lacks its @attribute or @data lines.")


def _unquoted(cell: str) -> str:
    if cell[0] not in "'\"":
        return cell
    return re.sub(r"\\(.)", lambda escape: " " if escape[1] in "nrt" else escape[1], cell[1:-1])


def _as_csv(block: str) -> str:
    def rewritten(found: re.Match[str]) -> str:
        if found[0].lstrip().startswith("%"):
            return found[0].partition("%")[0]
        return '"' + _unquoted(found[0]).replace('"', '""') + '"'

    return _QUOTED_CELL_OR_COMMENT.sub(rewritten, block) if re.search("['\"%]", block) else block


def _filled_in(entries: str, zeros: list[str]) -> str:
    cells = dict(enumerate(zeros))
    cells.update((int(place), cell) for place, cell in _SPARSE_ENTRY.findall(entries))
    return ",".join(cells.values())
