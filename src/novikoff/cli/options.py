"""From flags to settings."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace

from novikoff.base import text
from novikoff.base.arrays import Labels
from novikoff.base.errors import InputError, Option
from novikoff.base.settings import Settings
from novikoff.cli.arguments import Arguments
from novikoff.cli.flags import flag_of
from novikoff.linear.labels import positive_among
from novikoff.model.cells.spellings import class_called
from novikoff.training.variants import VARIANTS

# Options that do nothing unless another is given.
_NEEDS: dict[str, tuple[str, Callable[[Settings], object]]] = {
    "alpha": ("--penalty", lambda settings: settings.penalty),
    "l1_ratio": ("--penalty elasticnet", lambda settings: settings.penalty == "elasticnet"),
    "gamma": ("--kernel rbf or poly", lambda settings: settings.kernel in ("rbf", "poly")),
    "degree": ("--kernel poly", lambda settings: settings.kernel == "poly"),
    "coef0": ("--kernel poly", lambda settings: settings.kernel == "poly"),
    "validation_fraction": ("--early-stopping", lambda settings: settings.early_stopping),
    "n_iter_no_change": ("--tol or --early-stopping", lambda settings: settings.stops_on_plateau),
}


def settings_from(args: Arguments, saved: Settings | None = None) -> Settings:
    """The flags given, on top of a saved model's settings or the algorithm's defaults."""
    chosen = {field.name: getattr(args, field.name) for field in fields(Settings) if field.name in args}
    if both := set(args.increasing) & set(args.decreasing):
        raise InputError(f"--increasing and --decreasing both name {text.listing(both)}.")
    if args.increasing or args.decreasing:
        chosen["monotone"] = dict.fromkeys(args.increasing, 1) | dict.fromkeys(args.decreasing, -1)
    algorithm = chosen.pop("algorithm", None) or _implied_algorithm(args, saved)
    chosen["trace"] = bool(args.trace or args.trace_file or args.animate)
    if args.visits and not (args.trace or args.trace_file):
        raise InputError("--visits does nothing without --trace or --trace-file.")
    chosen["verbose"] = int(args.verbose)
    variant = VARIANTS[algorithm]
    kept = {name: getattr(saved, name) for name in variant.options() if saved and name != "warm_start"}
    settings = variant.settings_with(**kept | chosen)
    for name, (wanted, is_given) in _NEEDS.items():
        if name in chosen and not is_given(settings):
            raise InputError(f"{flag_of(Option(name))} does nothing without {wanted}.")
    if args.history and not settings.penalty:  # it counts the errors of every pass
        return replace(settings, verbose=1)
    return settings


@contextmanager
def naming_what_asked_for_a_trace(args: Arguments) -> Iterator[None]:
    """Make a refusal of a trace name the option that asked for it: --trace, --trace-file or --animate."""
    try:
        yield
    except InputError as error:
        asked = next((flag for flag in ("trace", "trace_file", "animate") if getattr(args, flag)), "trace")
        parts = (
            Option(asked) if isinstance(part, Option) and part.name == "trace" and part.value is not False else part
            for part in error.message
        )
        raise InputError(*parts) from None


def _implied_algorithm(args: Arguments, saved: Settings | None) -> str:
    if saved is not None:
        return saved.algorithm
    if "pairs" in args or args.increasing or args.decreasing:
        return "additive"
    return "dual" if "kernel" in args else "classic"


def with_classes(settings: Settings, classes: Labels) -> Settings:
    """The settings with the positive class and class weights, typed as text, matched to the classes' own labels."""
    if settings.positive is not None:
        settings = replace(settings, positive=class_called(settings.positive, classes))
        positive_among(classes, settings.positive)
    if not isinstance(settings.class_weight, dict):
        return settings
    weights = {class_called(name, classes): weight for name, weight in settings.class_weight.items()}
    return replace(settings, class_weight=weights)
