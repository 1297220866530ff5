"""Two dialects that the splitter does not know, rewritten as ones that it does."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from novikoff.reading.options import Options

_WIDE_COMMA = "，"
_ESCAPE = re.compile(r'\\(["\\])')
_FIELD_WITH_ESCAPES = re.compile(
    r'(?m)(?:^|[,;|])"[^"\\\n]*+(?:\\[^"\n][^"\\\n]*+)*+\\"(?![",;|\n])(?:[^"\\\n]|\\.)*+"(?=[,;|\n])'
)
_FIRST_LINES = 20


class Rewriting(NamedTuple):
    separator: str | None  # after the rewriting, if it is known
    apply: Callable[[str], str] = str
    description: str = ""


def rewriting_for(sample: str, options: Options) -> Rewriting:
    separator = options.separator or _wide_comma_in(sample, options)
    if separator is not None and not separator.isascii():
        outside_quotes = re.compile(f'("[^"\n]*")|{re.escape(separator)}')
        apply = partial(outside_quotes.sub, lambda found: found[1] or "\t")
        return Rewriting("\t", apply, f"split by {separator!r}")
    if '\\"' in sample and "\t" not in sample and _FIELD_WITH_ESCAPES.search(sample):
        apply = partial(_ESCAPE.sub, lambda found: '""' if found[1] == '"' else "\\")
        return Rewriting(separator, apply, "with a backslash before each quote within a field")
    return Rewriting(separator)


def _wide_comma_in(sample: str, options: Options) -> str | None:
    """The full-width comma of a Chinese keyboard, if each line has as many and no other separator, or else None."""
    lines = [line for line in sample.split("\n", _FIRST_LINES)[:_FIRST_LINES] if line.strip()]
    counts = {line.count(_WIDE_COMMA) for line in lines}
    could_be_prose = options.known is not None and len(options.known.encoding.columns) == 1
    if len(counts) != 1 or 0 in counts or could_be_prose or re.search(r"[\t,;|]", "".join(lines)):
        return None
    return _WIDE_COMMA
