"""A progress bar for a long job."""

import math
import shutil
import sys
import time
from typing import Any, Self


class Bar:
    """A progress bar in a terminal or a notebook, once a job has lasted a second."""

    def __init__(self, is_wanted: bool, even_if_piped: bool = False) -> None:
        is_seen = even_if_piped or "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._due = time.monotonic() + 1 if is_wanted and is_seen else math.inf
        self._bar: Any = None
        self._title = ""

    def show(self, title: str, done: int, total: int | None, unit: str, detail: str = "") -> None:
        if time.monotonic() < self._due:
            return
        if self._title != title or done < self._bar.n:
            from tqdm import tqdm

            self.close()
            columns, lines = shutil.get_terminal_size()  # tqdm draws nothing on a terminal of unknown size
            style = {"leave": False, "miniters": 0, "ncols": columns - 1, "nrows": lines}
            self._bar = tqdm(None, title, total, initial=done, unit=f" {unit}", **style)
            self._title = title
        self._bar.set_postfix_str(detail, refresh=False)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._title = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
