"""The command line. Each command's module loads only when it runs, so that small jobs start at once."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from novikoff.base.errors import InputError, MissingExtra, is_closed_pipe
from novikoff.cli.flags import in_flags


def main(arguments: Sequence[str] | None = None) -> int:
    from novikoff.cli import console
    from novikoff.cli.parser import parse
    from novikoff.compiler.running import before_compiling

    try:
        args = parse(sys.argv[1:] if arguments is None else arguments)
        before_compiling.set(console.compiling_notice(args))
        import_module(f"novikoff.cli.{args.command}").run(args)
        sys.stdout.flush()
        return 0
    except InputError as error:
        message = in_flags(error.message)
    except MissingExtra as error:
        message = str(error)
    except OSError as error:
        if is_closed_pipe(error):  # the reader, such as `head`, has all that it wants
            console.discard(sys.stdout)
            return 0
        message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    except MemoryError:
        message = "There is not enough memory for this job. For training, try --stream."
    console.say(f"novikoff: error: {message}")
    return 2


def program() -> None:
    """Run `main` as a process of its own."""
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if sys.stdout is None or (sys.stdin is None and "-" in sys.argv):
        print(f"novikoff: error: Standard {'input' if sys.stdout else 'output'} is closed.", file=sys.stderr)
        sys.exit(2)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace", newline="\n")
    if "--show" not in sys.argv:
        os.environ["MPLBACKEND"] = "agg"  # which draws files, and needs no toolkit for windows
    elif "inline" in os.environ.get("MPLBACKEND", ""):  # a notebook's shell names a backend of the notebook's own
        del os.environ["MPLBACKEND"]
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # idle BLAS threads would spin on the parser's cores
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    with suppress(KeyboardInterrupt):
        code = main()
        gc.freeze()  # which spares the last collections
        sys.exit(code)
    gc.collect()  # which removes temporary files
    _stop()


def _stop() -> None:
    with suppress(OSError):
        print("novikoff: interrupted.", file=sys.stderr, flush=True)
    os._exit(130)  # a solver's thread may still be at work
