"""How a run went, pass by pass and update by update."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib import ticker

from novikoff.base import text
from novikoff.base.errors import InputError
from novikoff.linear.samples import samples_from
from novikoff.plot.comparisons import compare_runs
from novikoff.plot.style import GREY, Drawing, colour, marker, new_axes, new_figure, plain_text, run_of
from novikoff.training.outcome import Ending
from novikoff.training.trained import Trained
from novikoff.training.verdict import novikoff_bound

_MOST_POINTS = 2000


def history(
    model: Any, X: Any = None, y: Any = None, ax: Any = None, *, kind: str | None = None, held_out: Any = None
) -> Drawing:
    """Draw a run's history. With no `kind` and no `ax`, each kind that is available gets a panel.

    model : an estimator, or a dict or a list of them to compare in one panel
    kind : {"passes", "errors", "loss", "bound"}
        Updates, training errors and the pocket's best, per pass; the errors or the loss per update, which need
        `trace=True`; or the updates so far beside Novikoff's bound, which needs a trace or the training X and y.
    held_out : (X, y), optional
        Draw the error on these rows after each pass. It needs a trace, or the training X and y.
    """
    if held_out is not None or isinstance(model, dict | list | tuple):
        if kind is not None:
            raise InputError("Several runs, or held-out rows, are drawn as the error after each pass, with no kind.")
        return compare_runs(model, X, y, ax, held_out)
    trained = run_of(model)
    if kind not in (None, *_PANELS, "bound"):
        raise InputError(f"kind must be 'passes', 'errors', 'loss' or 'bound', not {kind!r}.")
    trace = trained.learner.trace()
    if kind in ("errors", "loss") and not trace:
        raise InputError(f"The {kind} per update need a model that made updates with trace=True.")
    kinds = [kind or "passes"]
    wants_all = kind is None and ax is None
    if wants_all and trace:
        kinds.append("errors" if _counts_errors(trained) else "loss")
    panels = dict(_PANELS)
    if wants_all or kind == "bound":
        bound, reason = _bound_of(trained, X, y)
        if bound is None and kind == "bound":
            raise InputError(f"There is no bound to draw: {reason}.")
        panels["bound"] = partial(_bound, bound=bound)
        if wants_all and bound is not None:
            kinds.append("bound")

    count = len(kinds)
    axes = [new_axes(ax)] if count == 1 else list(new_figure(4.5 * count, 3.8).subplots(1, count))
    drawing = Drawing(axes)
    with plain_text():
        for panel, name in zip(axes, kinds, strict=True):
            drawing.artists |= panels[name](panel, trained)
            if trained.outcome.fell_back:
                panel.set_title(f"{panel.get_title()} of the averaged run")
            panel.xaxis.set_major_locator(ticker.MaxNLocator(5, integer=True, min_n_ticks=1))
            panel.spines[["top", "right"]].set_visible(False)
    return drawing


def _bound_of(trained: Trained, X: Any, y: Any) -> tuple[float | None, str]:
    if trained.outcome.fell_back:
        return None, "it is for the textbook's run, and this history is that of the averaged one"
    if X is not None:
        samples = samples_from(trained.columns.features_of(X), y)[0]
    elif trained.trace is not None:
        samples = trained.trace.samples
    else:
        return None, "it needs a model trained with trace=True, or the training X and y"
    proof, reason = novikoff_bound(trained, samples)
    return proof.mistake_bound if proof else None, reason


def _counts_errors(trained: Trained) -> bool:
    """Whether the variant chooses its weights by their errors. It then plans its updates, and not its passes."""
    return not np.isnan(trained.history["pocket_errors"]).all()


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


def _passes(ax: Any, trained: Trained) -> dict[str, Any]:
    """Draw the updates and errors of each pass. They can differ a hundredfold, so each has its own scale."""
    records = trained.history
    shown = _thinned(len(records))
    is_cut_short = trained.outcome.ending is Ending.UPDATE_LIMIT or _counts_errors(trained)
    is_cut_short = is_cut_short and len(records) > 0 and records["updates"][-1] > 0
    whole = shown[:-1] if is_cut_short else shown
    lines = {"updates": _line(ax, whole, records["updates"][whole], 0, "updates during the pass")}
    if is_cut_short:
        style = {"marker": "o", "fillstyle": "none", "linestyle": "", "color": colour(0), "clip_on": False}
        (lines["partial"],) = ax.plot(len(records), records["updates"][-1], label="a partial pass", **style)
    _from_zero(ax, "updates")
    ax.set(xlabel=_axis_name("pass", len(shown), len(records)), title="Each pass")

    labels = {"errors": "training errors after it", "pocket_errors": "the pocket's best so far"}
    counted = [name for name in labels if not np.isnan(records[name][: max(1, len(records) - 1)]).all()]
    top = ax.twinx() if counted else ax
    for number, name in enumerate(counted, 1):
        lines[name] = _line(top, shown, records[name][shown], number, labels[name])
    if counted:
        _from_zero(top, "errors")
        top.spines["top"].set_visible(False)
    top.legend(handles=lines.values(), frameon=False, fontsize="small", loc="upper right")
    return lines


def _from_zero(ax: Any, name: str) -> None:
    ax.set(ylabel=name, ylim=(0, max(ax.get_ylim()[1], 1) * 1.4))  # with room for the legend
    ax.yaxis.set_major_locator(ticker.MaxNLocator(6, integer=True))


def _errors(ax: Any, trained: Trained) -> dict[str, Any]:
    trace = trained.learner.trace()
    assert trace is not None
    shown = _thinned(len(trace))
    lines = {"errors per update": _line(ax, shown, trace.errors[shown], 1, "the rule's weights")}
    if _counts_errors(trained):
        name = trained.learner.kept_name
        errors = np.array([kept.errors for kept in trained.learner.replay(trace)], float)
        by_weight = "" if trace.batches[0].weights is None else ", by the rows' weights"
        lines[f"{name} per update"] = _line(ax, shown, errors[shown], 2, f"the {name}{by_weight}")
        lines[f"{name} per update"].set(linestyle="-", linewidth=2.5, drawstyle="steps-post", zorder=3)
        lines["errors per update"].set(alpha=0.5)
        ax.legend(frameon=False, fontsize="small", loc="upper right")
    _from_zero(ax, "training errors after the update")
    ax.set(xlabel=_axis_name("update", len(shown), len(trace)), title="Each update")
    return lines


def _loss(ax: Any, trained: Trained) -> dict[str, Any]:
    trace = trained.learner.trace()
    assert trace is not None
    shown = _thinned(len(trace) + 1)
    line = _line(ax, shown - 1, trace.loss_at(shown), 0, "loss")
    xlabel = _axis_name("update", len(shown) - 1, len(trace))
    ax.set(xlabel=xlabel, ylabel="loss after the update", ylim=(0, None), title="Each update")
    return {"loss": line}


def _bound(ax: Any, trained: Trained, bound: Any) -> dict[str, Any]:
    made = trained.history["updates"].cumsum()
    shown = _thinned(len(trained.history))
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
    ax.legend(frameon=False, fontsize="small", loc="center right")
    return lines


_PANELS: dict[str, Callable[[Any, Trained], dict[str, Any]]] = {"passes": _passes, "errors": _errors, "loss": _loss}
