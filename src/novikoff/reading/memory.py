"""How much memory this process may still take."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

_CONTROL_GROUPS = Path("/sys/fs/cgroup")
_OWN_GROUPS = Path("/proc/self/cgroup")


@cache
def available_bytes() -> int:
    import psutil

    return min([psutil.virtual_memory().available, *_limits()])


def _limits() -> Iterator[int]:
    """Yield the memory limits of this process's control group and its parents, as containers and Slurm set them."""
    lines = _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else []
    for line in lines:
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        root, name = (
            (_CONTROL_GROUPS / "memory", "memory.limit_in_bytes") if controllers else (_CONTROL_GROUPS, "memory.max")
        )
        inner = Path(group.lstrip("/"))
        for folder in (inner, *inner.parents):
            file = root / folder / name
            if file.exists() and (limit := file.read_text().strip()).isdigit():
                yield int(limit)
