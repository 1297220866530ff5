"""Saving a live model while it learns."""

import threading
from typing import Self

from novikoff.cli import console
from novikoff.cli.arguments import Arguments
from novikoff.training.online.perceptron import OnlinePerceptron
from novikoff.training.saving import files

_SHORTEST_WAIT = 0.01  # seconds between two saves


class Saver:
    """Saves what is new at intervals, from a thread of its own, as the pipe may be silent for a long time."""

    def __init__(self, args: Arguments, model: OnlinePerceptron) -> None:
        self._args = args
        self._model = model
        self._saved = 0, 0
        self._is_over = threading.Event()
        self._thread = threading.Thread(target=self._keep_saving, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over.set()

    def _keep_saving(self) -> None:
        while not self._is_over.wait(min(max(self._args.save_every, _SHORTEST_WAIT), threading.TIMEOUT_MAX)):
            try:
                self._save()
            except OSError as error:  # on Windows, another process may be reading the file
                console.say(f"Could not save {self._args.output} ({error.strerror}), and will try again.")

    def _save(self) -> None:
        served = self._model.memory.served
        progress = self._model.n_rows_, served.count + served.dropped
        if self._args.output and progress != self._saved:
            files.write(self._model, self._args.output)
            self._saved = progress

    def finish(self) -> None:
        self._is_over.set()
        self._thread.join()
        self._save()
