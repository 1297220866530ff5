import os
import webbrowser
from contextlib import suppress
from dataclasses import replace

from platformdirs import user_data_path

from novikoff.base import text
from novikoff.base.arrays import dense
from novikoff.base.errors import InputError
from novikoff.cli import console
from novikoff.cli.arguments import Arguments
from novikoff.player import playground
from novikoff.player.server import Server
from novikoff.player.views import Json

_USUAL_PORT = 19_620


def run(args: Arguments) -> None:
    with _server(_first_points(args), args.port) as server, suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        console.note(args, "The playground is at that address. Ctrl-C stops it.")
        if args.browser:
            webbrowser.open(server.url)
        server.serve_forever()


def _server(points: Json, port: int) -> Server:
    """The playground's server. The usual port is tried first, as a browser keeps its undo history by port."""
    folder = user_data_path("novikoff", appauthor=False) / "playground"
    try:
        return Server(points, port or _USUAL_PORT, folder)
    except OSError as error:
        if port:
            raise InputError(f"Port {port} is in use, or not allowed. Choose another, or leave --port out.") from error
    return Server(points, 0, folder)


def _first_points(args: Arguments) -> Json:
    sets = playground.ready_made()
    if args.points == "-" or os.path.exists(args.points):
        from novikoff.reading.dataset import read_all

        rows = read_all([args.points], replace(console.reading_options(args), may_have_one_class=True))
        console.note(args, *rows.messages)
        names = rows.feature_names if rows.encoding.has_header else None
        label = rows.encoding.label if names and rows.encoding.label else "label"
        X = dense(rows.X[: playground.MOST_POINTS + 1])
        return playground.point_set(os.path.basename(args.points), X, rows.y[: len(X)], names, label)
    name = args.points.replace("_", " ").replace("-", " ").lower()
    if name not in sets:
        raise InputError(f"{args.points} is neither a file nor a ready-made set: {text.listing(sets)}.")
    return playground.point_set(name, sets[name].X.round(3), sets[name].y)
