"""An explanation as a bar chart."""

from typing import Any

from novikoff.analysis.explanation_text import SHOWN_COLUMNS
from novikoff.analysis.explanations import Explanation
from novikoff.base import text
from novikoff.plot.style import GREY, Drawing, caption, colour, new_axes, plain_text


def explanation(explained: Explanation, ax: Any = None, *, row: int | None = None) -> Drawing:
    """Draw the strongest columns of what `novikoff.explain` found, or the parts of one row's score."""
    if row is None:
        sizes = {entry["column"]: entry["importance"] for entry in explained.importance[:SHOWN_COLUMNS]}
        title = "The columns that move the scores most"
        axis = "standard deviation of the column's part of the score"
    else:
        parts = explained.row(row)
        sizes = dict(list(parts.parts.items())[:SHOWN_COLUMNS])
        title = f"Row {row + 1:,} scores {text.number(parts.score, 4)}, and is predicted as {caption(parts.label)}"
        if parts.probability is not None:
            title += f"\nprobability {parts.probability:.3g} of {caption(parts.favours)}"
            title += "" if parts.threshold is None else f", threshold {parts.threshold:.3g}"
        axis = f"what the column adds to an average row's {text.number(parts.base, 4)}"
    with plain_text([title, *sizes]):
        ax = new_axes(ax)
        bars = ax.barh(range(len(sizes)), sizes.values(), color=[colour(size < 0) for size in sizes.values()])
        ax.set_yticks(range(len(sizes)), [caption(name, 30) for name in sizes], parse_math=False)
        ax.axvline(0, color=GREY, linewidth=0.8)
        ax.set_title(title, parse_math=False)
        ax.set(xlabel=axis, ylim=(max(len(sizes), 4) - 0.4, -0.6))
        ax.spines[["top", "right"]].set_visible(False)
    return Drawing([ax], {"bars": bars})
