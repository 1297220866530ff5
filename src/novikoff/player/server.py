"""The playground's server. It listens on loopback, answers only its own page, and reads only the points it kept."""

import json
import os
import secrets
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from novikoff.base.errors import InputError
from novikoff.player import playground, shelf
from novikoff.player.views import Json

_MOST_BYTES = 100_000  # in a request


class Server(ThreadingHTTPServer):
    allow_reuse_address = os.name != "nt"  # on Windows it would let a second server take the same port

    def __init__(self, points: Json, port: int = 0, folder: Path | None = None) -> None:
        self.folder = folder  # where the points are kept, besides in the browser
        self.page = playground.playground_page(points)
        self.secret = secrets.token_urlsafe(16)  # other pages and other users of this machine cannot guess it
        self.one_at_a_time = threading.Lock()
        super().__init__(("127.0.0.1", port), _Handler)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/{self.secret}/"


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 10

    def do_GET(self) -> None:
        if self._name() != "":
            self._refuse()
        else:
            self._send(HTTPStatus.OK, self.server.page, "text/html")

    def do_POST(self) -> None:
        size = self.headers.get("Content-Length", "")
        if self._name() not in ("run", "keep"):
            self._refuse()
        elif not size.isdecimal() or len(size) > 9 or int(size) > _MOST_BYTES:
            self._send(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"A request may have up to {_MOST_BYTES:,} bytes.")
        else:
            self._answer(self.rfile.read(int(size)))

    def _answer(self, body: bytes) -> None:
        try:
            with self.server.one_at_a_time:
                content = self._content_for(json.loads(body))
        except InputError as error:
            self._send(HTTPStatus.BAD_REQUEST, str(error))
        except OSError as error:
            self._send(HTTPStatus.INSUFFICIENT_STORAGE, f"Only this browser keeps your points: {error.strerror}.")
        except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError):
            self._send(HTTPStatus.BAD_REQUEST, "The request is not one that the playground's page makes.")
        else:
            self._send(HTTPStatus.OK, content)

    def _content_for(self, request: Json) -> str:
        if self._name() == "run":
            return json.dumps(playground.film_for(request))
        key, base, version = (str(request[name]) for name in ("key", "base", "version"))
        return version if self.server.folder is None else shelf.keep(self.server.folder, key, base, version)

    def _name(self) -> str | None:
        """What follows the secret in the address, if the request comes from our own page."""
        hosts = [f"{name}:{self.server.server_port}" for name in ("127.0.0.1", "localhost")]
        host = self.headers.get("Host")
        if host not in hosts or self.headers.get("Origin") not in (None, f"http://{host}"):
            return None
        secret, slash, name = self.path.removeprefix("/").partition("/")
        return name if slash and secrets.compare_digest(secret.encode(), self.server.secret.encode()) else None

    def _refuse(self) -> None:
        self._send(HTTPStatus.FORBIDDEN, "Open the address that `novikoff play` printed.")

    def _send(self, status: HTTPStatus, content: str, kind: str = "text/plain") -> None:
        body = content.encode(errors="replace")
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("X-Frame-Options", "DENY")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, as each drag makes dozens of requests, which would flood the terminal."""
