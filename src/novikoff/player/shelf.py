"""The playground's points, kept in a folder so that a playground on any port finds them."""

from hashlib import sha256
from pathlib import Path

from novikoff.base.atomic import replacing


def keep(folder: Path, key: str, base: str, version: str) -> str:
    """Store this version of a set, unless the stored one is no longer `base`. Return the one that is stored now."""
    path = folder / f"{sha256(key.encode(errors='replace')).hexdigest()[:32]}.json"
    stored = path.read_text("utf-8") if path.exists() else None
    if stored not in (None, base):
        return str(stored)
    if version != base:  # a set that was only looked at leaves no copy
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_text(version, "utf-8")
    return version
