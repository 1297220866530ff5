"""One HTML file with its data, script and styles inside, so that it works offline."""

import html
import json
from importlib.resources import files
from os import PathLike
from string import Template

from novikoff.base.atomic import replacing
from novikoff.player.views import Json


def page_of(film: Json | None, playground: Json | None = None) -> str:
    """The player for a film, or the playground, which asks for its films."""
    scripts = ["geometry.js", "scene.js", "charts.js", "player.js"]
    if playground is not None:
        scripts += ["keeping.js", "playground.js"]
    data = json.dumps({"film": film, "playground": playground}, ensure_ascii=False, separators=(",", ":"))
    return Template(_source("page.html")).substitute(
        title=html.escape(film["title"] if film else "Playground"),
        styles=_source("page.css"),
        tools="" if playground is None else _source("tools.html"),
        data=data.replace("<", "\\u003c"),
        scripts="\n".join(map(_source, scripts)),
    )


def write_page(film: Json, path: str | PathLike[str]) -> None:
    with replacing(path) as draft:
        draft.write_text(page_of(film), encoding="utf-8", newline="")


def in_a_frame(page: str) -> str:
    """The page in an iframe, for a notebook, whose own page must not share styles or keys with ours."""
    style = "width:100%;height:640px;border:0"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


def _source(name: str) -> str:
    return files(__package__).joinpath("web", name).read_text(encoding="utf-8")
