"""Files of machine code, in the package and in the user's cache: their names, finding them and making them."""

import hashlib
import operator
import os
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from novikoff.base.atomic import replacing
from novikoff.compiler.kinds import Kind, layouts_of, with_layouts
from novikoff.compiler.loading import MachineCode, link
from novikoff.compiler.processors import architecture, own_level

Request = tuple[Callable[..., Any], Kind]

IN_THE_PACKAGE = Path(__file__).with_name("ready")

_PACKAGE = Path(__file__).parents[1]
_CONSTANTS = ("base/arrays.py", "base/gap_codes.py")  # which the loops take from outside their folder
_SEAL_BYTES = 32


def find(function: Callable[..., Any], *kinds: Kind) -> MachineCode | None:
    """Load the loop's code, if a file has it. Each matrix may have the layout that it has in any of the kinds."""
    allowed = list(zip(*map(layouts_of, kinds), strict=True))
    with suppress(Exception):  # a system that LLVM does not know
        stem = _stem_of(function, kinds[0], own_level())
        for path in (path for folder in folders() for path in folder.glob(f"{stem}-*.bin")):
            layouts = path.stem.removeprefix(f"{stem}-")
            if len(layouts) == len(allowed) and all(map(operator.contains, allowed, layouts)):
                with suppress(OSError, ValueError, RuntimeError):  # gone, damaged, or refused by the linker
                    return link(unsealed(path.name, path.read_bytes()), with_layouts(kinds[0], iter(layouts)))
    return None


def make(function: Callable[..., Any], kind: Kind) -> MachineCode:
    """Compile the loop for this processor, and keep its code in the user's cache if that can be written."""
    ((name, content),) = compile_all([(function, kind)], [own_level()]).items()
    with suppress(OSError):
        _cache().mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(_cache() / name) as draft:
            draft.write_bytes(content)
    return link(unsealed(name, content), kind)


def compile_all(requests: Sequence[Request], levels: Sequence[str]) -> dict[str, bytes]:
    """Compile the loops, and give each file's content by name. A subprocess compiles, so numba cannot crash us."""
    import subprocess

    # The code is kept for later runs, so the user's settings for numba must not shape it.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment["NUMBA_DISABLE_JIT"] = os.environ.get("NUMBA_DISABLE_JIT", "0")
    environment["NUMBA_OPT"] = "0"  # numba would optimise each helper again, and we do the whole loop once
    environment["PYTHONPATH"] = os.pathsep.join([str(_PACKAGE.parent), *map(str, filter(None, sys.path))])
    command = [sys.executable, "-P", "-m", "novikoff.compiler.compiling"]
    done = subprocess.run(command, input=pickle.dumps((requests, levels)), env=environment, capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr.decode(errors="replace")[-1000:] or f"exit status {done.returncode}")
    return pickle.loads(done.stdout)


def folders() -> Iterator[Path]:
    yield IN_THE_PACKAGE
    yield _cache()


def _cache() -> Path:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen, "novikoff")
    from platformdirs import user_cache_path

    return user_cache_path("novikoff", appauthor=False)


def name_of(function: Callable[..., Any], kind: Kind, level: str) -> str:
    """The name of a loop's file. It covers all that the code depends on, so code with the right name is safe to run."""
    return f"{_stem_of(function, kind, level)}-{layouts_of(kind)}.bin"


def _stem_of(function: Callable[..., Any], kind: Kind, level: str) -> str:
    facts = _surroundings() + repr(with_layouts(kind, repeat("0")))
    return f"{function.__name__}-{level}-{hashlib.sha256(facts.encode()).hexdigest()[:24]}"


@cache
def _surroundings() -> str:
    """A digest of the loops' source, and of the Python and NumPy whose objects their code reads."""
    paths = [*_PACKAGE.glob("loops/*.py"), *_PACKAGE.glob("compiler/*.py"), *map(_PACKAGE.joinpath, _CONSTANTS)]
    sources = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()
    python = sys.implementation.cache_tag, sys.platform, object.__basicsize__
    return repr((sources, python, architecture(), np.__version__[0]))


def sealed(name: str, code: bytes) -> bytes:
    """The content of a file of code. It begins with a digest, so that a damaged or misnamed file never runs."""
    return hashlib.sha256(name.encode() + code).digest() + code


def unsealed(name: str, content: bytes) -> bytes:
    code = content[_SEAL_BYTES:]
    if content != sealed(name, code):
        raise ValueError(f"{name} is damaged.")
    return code
