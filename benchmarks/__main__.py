import argparse
import os
import platform
import warnings
from importlib import import_module, metadata

from benchmarks import harness

GROUPS = (
    "first",
    "files",
    "large",
    "everyday",
    "accuracy",
    "curves",
    "texts",
    "tagging",
    "passes",
    "convergence",
    "variants",
    "small",
    "separability",
    "layouts",
    "answers",
    "streams",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time novikoff beside its peers.")
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)} (default: all)")
    parser.add_argument("--seed", type=int, default=0, help="seed of the made-up data")
    arguments = parser.parse_args()
    for unknown in set(arguments.groups) - set(GROUPS):
        parser.error(f"no group is called {unknown}")
    harness.SEED = arguments.seed
    warnings.simplefilter("ignore")
    for name in ("PYTHONDONTWRITEBYTECODE", "NOVIKOFF_COMPILE"):
        os.environ.pop(name, None)
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("numba", "scikit-learn", "polars"))
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}, {versions}")
    for group in arguments.groups or GROUPS:
        print(f"\n## {group}")
        import_module(f"benchmarks.{group}").main()
