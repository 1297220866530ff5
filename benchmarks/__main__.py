import argparse
import csv
import gzip
import hashlib
import os
import platform
import warnings
from importlib import import_module, metadata
from pathlib import Path

GROUPS = (
    "first",
    "files",
    "large",
    "everyday",
    "accuracy",
    "curves",
    "pairs",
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


def check_files(folder):
    with Path(__file__).with_name("sources.tsv").open(encoding="utf-8") as listed:
        for source in csv.DictReader(listed, delimiter="\t"):
            path = folder / source["file"]
            if path.exists() and checksum(path) != source["sha256"]:
                print(f"{path} differs from the file that the manual's figures used.")


def checksum(path):
    """Of the unpacked content, as two programs may pack the same file differently."""
    content = path.read_bytes()
    return hashlib.sha256(gzip.decompress(content) if path.suffix == ".gz" else content).hexdigest()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time novikoff beside its peers.")
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)} (default: all)")
    parser.add_argument("--seed", type=int, default=0, help="seed of the made-up data")
    parser.add_argument("--data", metavar="FOLDER", help="that holds the files of sources.tsv (default: ../shared)")
    arguments = parser.parse_args()
    for unknown in set(arguments.groups) - set(GROUPS):
        parser.error(f"no group is called {unknown}")
    if arguments.data:
        os.environ["NOVIKOFF_PUBLIC_FILES"] = arguments.data
    harness = import_module("benchmarks.harness")
    check_files(harness.SHARED)
    harness.SEED = arguments.seed
    warnings.simplefilter("ignore")
    for name in ("PYTHONDONTWRITEBYTECODE", "NOVIKOFF_COMPILE"):
        os.environ.pop(name, None)
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("numba", "scikit-learn", "polars"))
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}, {versions}")
    for group in arguments.groups or GROUPS:
        print(f"\n## {group}")
        import_module(f"benchmarks.{group}").main()
