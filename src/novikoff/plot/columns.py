"""Each column of an additive model as a curve or as bars, with where the training rows lie."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from novikoff.analysis.effects import Effect, effects_of
from novikoff.base import text
from novikoff.base.errors import InputError
from novikoff.model.model import model_of
from novikoff.plot.style import GREY, Drawing, caption, colour, marker, new_figure, plain_text

_MOST_PANELS = 12
_MOST_BARS = 8
_MOST_CLASSES = 7
_LONG_TAIL = 10  # times the span of the middle knots


def curves(model: Any, ax: Any = None, *, columns: Sequence[str] | None = None) -> Drawing:
    """Draw what each column adds to the score of an `AdditivePerceptron`, beside an average training row.

    It shows the twelve strongest columns, or those named in `columns`. `ax` is one axes or several, one for each.
    """
    model = model_of(model)
    effects = effects_of(model)
    shown = effects[:_MOST_PANELS] if columns is None else _named(effects, columns)
    shown = shown if ax is None else shown[: np.size(ax)]
    classes = model.classes.tolist()[:_MOST_CLASSES] if len(shown[0].parts) > 1 else [model.positive_class]
    reach = 1.15 * max(np.abs(effect.parts[: len(classes), _entries(effect)]).max(initial=0) for effect in shown) or 1
    names = [effect.names[entry] for effect in shown if _is_bars(effect) for entry in _entries(effect)]
    names += [name for effect in shown for _, slots in effect.sides for name in slots]
    artists = {}
    with plain_text([*classes, *(effect.column for effect in shown), *names]):
        axes = _new_axes(len(shown)) if ax is None else list(np.ravel(ax))
        for own, effect in zip(axes, shown, strict=False):
            draw = _curve if len(effect.knots) else _bars
            draw = _heat_map if effect.sides else draw
            artists[effect.column] = draw(own, effect, len(classes), reach)
            own.set_title(caption(effect.column, 34), fontsize="medium", parse_math=False)
            own.spines[["top", "right"]].set_visible(False)
            own.tick_params(labelsize="small")
        if ax is None:
            marks = next((artists[effect.column] for effect in shown if not effect.sides), [])
            _add_headings(axes[0].figure, classes, len(shown[0].parts), marks, len(effects) - len(shown))
    return Drawing(axes, artists)


def _named(effects: list[Effect], columns: Sequence[str]) -> list[Effect]:
    known = dict.fromkeys(name for effect in effects for name in (effect.part_of or effect.column, effect.column))
    names = [columns] if isinstance(columns, str) else list(columns)
    if not names or not known.keys() >= set(names):
        raise InputError(f"columns must name some of {text.listing(known, 20)}, not {names}.")
    return [effect for name in names for effect in effects if name in (effect.column, effect.part_of)]


def _new_axes(count: int) -> list[Any]:
    across = 2 if count == 4 else min(count, 3)
    down = math.ceil(count / across)
    figure = new_figure(max(3.7 * across, 6), 2.6 * down + 1)
    return [figure.add_subplot(down, across, number + 1) for number in range(count)]


def _add_headings(figure: Any, classes: list[Any], vectors: int, marks: list[Any], left_out: int) -> None:
    whose = f"for {caption(classes[0])}" if len(classes) == 1 else "of each class"
    if len(classes) < vectors:
        whose = f"of the first {len(classes)} of {vectors:,} classes"
    more = f" ({text.count(left_out, 'column')} not shown)" if left_out else ""
    figure.suptitle(f"What each column adds to the score {whose}")
    if len(classes) > 1 and marks:
        figure.legend(marks, [caption(name, 20) for name in classes], loc="outside right center", frameon=False)
    figure.supxlabel(f"Grey bars and percentages show where the training rows lie{more}.", fontsize="small")


def _is_bars(effect: Effect) -> bool:
    return not (len(effect.knots) or effect.sides)


def _entries(effect: Effect) -> Any:
    """All of a curve's; of categories or words, those that move the scores most."""
    if not _is_bars(effect):
        return np.arange(len(effect.shares))
    strongest = np.argsort(-(effect.parts**2).mean(axis=0) * effect.shares, kind="stable")[:_MOST_BARS]
    return strongest[np.argsort(-effect.parts[0, strongest], kind="stable")]


def _percent(share: float) -> str:
    return f"{share:.0%}" if share > 0.005 else "<1%"


def _heat_map(ax: Any, effect: Effect, classes: int, reach: float) -> list[Any]:
    """A pair's table, in which red raises the score. Of many classes, it shows the one that the pair moves most."""
    (down, lines), (across, columns) = effect.sides
    number = int((effect.parts[:classes] ** 2 @ effect.shares).argmax())
    table = np.where(effect.shares > 0, effect.parts[number], np.nan).reshape(len(lines), len(columns))
    limit = np.nanmax(np.abs(table)) or 1.0
    image = ax.imshow(table, cmap="RdBu_r", vmin=-limit, vmax=limit, origin="lower", aspect="auto")
    ax.set_facecolor("0.85")  # where no training row lay
    ax.set_xticks(
        range(len(columns)), [caption(name, 12) for name in columns], rotation=35, ha="right", parse_math=False
    )
    ax.set_yticks(range(len(lines)), [caption(name, 12) for name in lines], parse_math=False)
    ax.set_xlabel(caption(across, 24), fontsize="small", parse_math=False)
    ax.set_ylabel(caption(down, 24), fontsize="small", parse_math=False)
    scale = ax.figure.colorbar(image, ax=ax)
    scale.ax.tick_params(labelsize="small")
    if len(effect.parts) > 1:
        scale.ax.plot(
            0.5, 1.07, marker=marker(number), color=colour(number), transform=scale.ax.transAxes, clip_on=False
        )  # the class, as in the legend
    return [image]


def _curve(ax: Any, effect: Effect, classes: int, reach: float) -> list[Any]:
    knots = effect.knots
    count = len(knots)
    ax.axhline(0, color=GREY, linewidth=0.6)
    lines = [
        ax.plot(knots, effect.parts[c, :count], color=colour(c), marker=marker(c), markersize=3)[0]
        for c in range(classes)
    ]
    if count > 8 and np.ptp(knots) > _LONG_TAIL * np.ptp(knots[2:-3]):
        ax.set_xscale("symlog", linthresh=10 ** np.ceil(np.log10(np.abs(knots[knots != 0]).min())))
        ticks = ax.get_xticks()[(ax.get_xticks() >= knots[0]) & (ax.get_xticks() <= knots[-1])]
        ax.set_xticks(knots[[0, count // 2, -1]] if len(ticks) < 2 else ticks[:: 1 + len(ticks) // 4])
        ax.xaxis.set_major_formatter(lambda value, _: text.number(float(f"{value:.3g}"), 7))
    elif np.abs(knots).max() >= 1000:  # long numbers need more room
        ax.locator_params("x", nbins=3)
    # Each knot's rows are spread over the stretch that is nearest to it.
    on_screen = ax.xaxis.get_transform().transform(knots)
    edges = np.concatenate([on_screen[:1], (on_screen[1:] + on_screen[:-1]) / 2, on_screen[-1:]])
    density = effect.shares[:count] / np.maximum(np.diff(edges), np.ptp(edges) / 50 or 1)
    edges = ax.xaxis.get_transform().inverted().transform(edges)
    heights = 0.25 * density / (density.max() or 1)
    ax.stairs(heights, edges, fill=True, color=GREY, alpha=0.3, transform=ax.get_xaxis_transform())
    if effect.names:
        for c in range(classes):
            place = ax.get_yaxis_transform()
            ax.plot(1.12, effect.parts[c, -1], marker(c), color=colour(c), transform=place, clip_on=False)
        label = f"missing\n{_percent(effect.shares[-1])}"
        ax.text(1.12, 0, label, transform=ax.transAxes, ha="center", va="bottom", fontsize="x-small")
    ax.set_ylim(-reach, reach)
    return lines


def _bars(ax: Any, effect: Effect, classes: int, reach: float) -> list[Any]:
    entries = _entries(effect)
    places = np.arange(len(entries))
    thickness = 0.8 / classes
    bars = [
        ax.barh(places + (c + 0.5) * thickness - 0.4, effect.parts[c, entries], thickness, color=colour(c))
        for c in range(classes)
    ]
    names = [f"{caption(effect.names[entry], 18)}  {_percent(effect.shares[entry])}" for entry in entries]
    ax.set_yticks(places, names, parse_math=False)
    ax.axvline(0, color=GREY, linewidth=0.6)
    ax.set(xlim=(-reach, reach), ylim=(max(len(entries), 3) - 0.4, -0.6))
    return bars
