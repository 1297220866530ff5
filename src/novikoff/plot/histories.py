"""How a run went, pass by pass and update by update."""

from typing import Any

import numpy as np
from matplotlib import pyplot, ticker

from novikoff import text
from novikoff.data import samples_from
from novikoff.errors import InputError
from novikoff.model import Model
from novikoff.plot.style import GREY, Drawing, colour, core_of, marker, new_axes, plain_text
from novikoff.training.verdict import novikoff_bound

_MOST_POINTS = 2000


def history(model: Any, X: Any = None, y: Any = None, ax: Any = None, *, kind: str | None = None) -> Drawing:
    """Draw a run's history. With no `kind` and no `ax`, each kind that is available gets a panel.

    kind : {"passes", "loss", "bound"}
        Updates, training errors and the pocket's best, per pass; the loss per update, which needs
        `trace=True`; or the updates so far beside Novikoff's bound, which needs a trace or the training X and y.
    """
    core = core_of(model)
    if kind not in (None, "passes", "loss", "bound"):
        raise InputError(f"kind must be 'passes', 'loss' or 'bound', not {kind!r}.")
    if kind == "loss" and not core.trace:
        raise InputError("The loss per update needs a model that made updates with trace=True.")
    kinds = [kind or "passes"]
    everything = kind is None and ax is None
    if everything and core.trace:
        kinds.append("loss")
    bound, reason = None, "it needs a model trained with trace=True, or the training X and y"
    if (everything or kind == "bound") and (X is not None or core.trace is not None):
        samples = core.trace.samples if X is None and core.trace is not None else samples_from(X, y)[0]
        proof, reason = novikoff_bound(core, samples)
        bound = proof and proof.mistake_bound
    if kind == "bound" and bound is None:
        raise InputError(f"There is no bound to draw: {reason}.")
    if everything and bound is not None:
        kinds.append("bound")

    with plain_text():
        axes = (
            [new_axes(ax)]
            if len(kinds) == 1
            else pyplot.subplots(1, len(kinds), figsize=(4.3 * len(kinds), 3.8), layout="constrained")[1]
        )
        drawing = Drawing(list(axes))
        for panel, name in zip(axes, kinds, strict=True):
            drawing.artists |= (
                _bound(panel, core, bound)
                if name == "bound"
                else _loss(panel, core)
                if name == "loss"
                else _passes(panel, core)
            )
            panel.xaxis.set_major_locator(ticker.MaxNLocator(5, integer=True, min_n_ticks=1))
            panel.spines[["top", "right"]].set_visible(False)
    return drawing


def _thinned(count: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, min(count, _MOST_POINTS)).round().astype(np.intp))


def _line(ax: Any, x: np.ndarray, y: np.ndarray, number: int, label: str) -> Any:
    style = {"marker": marker(number) if len(x) <= 40 else "", "linestyle": ("-", "--", ":")[number]}
    return ax.plot(
        x + 1,
        y,
        color=colour(number),
        markersize=5,
        linewidth=1.6 if len(x) < 300 else 0.9,
        label=label,
        clip_on=False,
        **style,
    )[0]


def _axis_name(name: str, shown: int, count: int) -> str:
    return name if shown == count else f"{name} ({shown:,} of {count:,} drawn)"


def _passes(ax: Any, core: Model) -> dict[str, Any]:
    records, lines = core.history, {}
    shown = _thinned(len(records))
    labels = {
        "updates": "updates during the pass",
        "errors": "training errors after it",
        "pocket_errors": "the pocket's best so far",
    }
    for number, (name, label) in enumerate(labels.items()):
        if not np.isnan(records[name][: max(1, len(records) - 1)]).all():
            lines[name] = _line(ax, shown, records[name][shown], number, label)
    ax.set(
        xlabel=_axis_name("pass", len(shown), len(records)),
        ylabel="rows",
        ylim=(0, ax.get_ylim()[1] * 1.25),
        title="Each pass",
    )
    ax.yaxis.set_major_locator(ticker.MaxNLocator(6, integer=True))
    ax.legend(frameon=False, fontsize=9, loc="upper right")
    return lines


def _loss(ax: Any, core: Model) -> dict[str, Any]:
    assert core.trace is not None
    shown = _thinned(len(core.trace))
    line = _line(ax, shown, core.trace.loss_at(shown), 0, "loss")
    ax.set(
        xlabel=_axis_name("update", len(shown), len(core.trace)),
        ylabel="loss before the update",
        ylim=(0, None),
        title="Each update",
    )
    return {"loss": line}


def _bound(ax: Any, core: Model, bound: Any) -> dict[str, Any]:
    made, shown = core.history["updates"].cumsum(), _thinned(len(core.history))
    lines = {
        "bound": ax.axhline(bound, color=GREY, linestyle="--", label=f"bound (R/γ)² = {text.number(bound, 6)}"),
        "made": _line(ax, shown, made[shown], 0, f"updates so far: {made[-1]:,}"),
    }
    if bound > 20 * made[-1]:
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.10g}"))
        ax.yaxis.set_minor_formatter(ticker.NullFormatter())
    else:
        ax.set_ylim(0, bound * 1.08)
    ax.set(xlabel="pass", ylabel="updates", title="Novikoff's bound")
    ax.legend(frameon=False, fontsize=9, loc="center right")
    return lines
