"""An explanation as tables, for a terminal or a notebook."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from novikoff.base import text
from novikoff.base.text import TextTable

if TYPE_CHECKING:
    from novikoff.analysis.explanations import Explanation, RowParts

SHOWN_COLUMNS = 12
_BAR_LENGTH = 20


def table_of_row(row: "RowParts") -> TextTable:
    parts = list(row.parts.items())
    body = [("an average row", row.base), *parts[:SHOWN_COLUMNS]]
    if rest := parts[SHOWN_COLUMNS:]:
        body.append((text.count(len(rest), "other column"), sum(part for _, part in rest)))
    if row.probability is None:
        body.append((f"total score (predicts {row.label})", row.score))
    else:
        body += [("total log-odds", row.score), (f"probability (predicts {row.label})", row.probability)]
    if row.threshold is not None:
        body.append((f"threshold for {row.favours}", row.threshold))
    unit = "score" if row.probability is None else "log-odds"
    header = ["column", f"adds to the {unit} of {text.shortened(row.favours, 30)}"]
    return header, [[text.shortened(name, 50), text.number(part, 5)] for name, part in body]


def report_on_row(row: "RowParts") -> str:
    words = ", ".join(f"{term} ({part:+.3g})" for term, part in row.terms.items())
    return text.table(*table_of_row(row)) + (f"\nstrongest words: {text.printable(words)}" if words else "")


def report(explained: "Explanation", width: int) -> str:
    shown = "\n".join(line.rstrip() for line in text.table(*_bars(explained)).splitlines())
    if not explained.strongest:
        return shown
    return f"{shown}\n\n{text.fields([['class', 'strongest words and categories'], *_by_class(explained, width)])}"


def as_html(explained: "Explanation") -> str:
    header, body = _bars(explained)
    shown = text.html_table(header, ([name, size, bar.replace(" ", "░")] for name, size, bar in body))
    if not explained.strongest:
        return shown
    return shown + text.html_table(["class", "strongest"], _by_class(explained, 300))


def _bars(explained: "Explanation") -> TextTable:
    importance = explained.importance
    largest = importance[0]["importance"] or 1.0
    body = []
    for entry in importance[:SHOWN_COLUMNS]:
        bar = "█" * round(_BAR_LENGTH * entry["importance"] / largest)
        body.append([text.shortened(entry["column"], 40), text.number(entry["importance"], 4), bar.ljust(_BAR_LENGTH)])
    more = f" (the first {SHOWN_COLUMNS} of {len(importance):,})" if len(importance) > SHOWN_COLUMNS else ""
    return [f"column{more}", "importance", ""], body


def _by_class(explained: "Explanation", width: int) -> Iterable[list[str]]:
    for name, terms in explained.strongest.items():
        yield [text.shortened(name, width // 3), text.shortened(", ".join(terms), width - width // 3 - 2)]
