"""Put an export in its place, replacing only an earlier export that nobody has touched."""

import hashlib
from pathlib import Path
from typing import Any

from threadtopics.errors import RunError
from threadtopics.store.arrays import load_json, save_json

CONTENTS = "export.json"
# File managers leave these in any folder that they show.
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


def check_free(target: Path) -> None:
    if not target.exists():
        return
    if not target.is_dir():
        raise RunError(f"{target} exists; choose another -o or remove it.")
    try:
        hashes = dict(load_json(target / CONTENTS)["files"])
        hashes[CONTENTS] = _hash(target / CONTENTS)
    except (OSError, ValueError, LookupError, TypeError):
        hashes = {}
    for entry in sorted(target.iterdir()):
        is_ours = entry.name in hashes and entry.is_file() and _hash(entry) == hashes[entry.name]
        if not is_ours and entry.name not in _LITTER:
            what = "was changed after the export" if entry.name in hashes else "is not an export's"
            raise RunError(f"{entry} {what}, so its folder is not replaced; choose another -o.")


def write_contents(folder: Path, record: dict[str, Any]) -> None:
    """Add the file that describes the export and lets a later one recognise it."""
    files = {file.name: _hash(file) for file in sorted(folder.iterdir())}
    save_json(folder / CONTENTS, record | {"files": files})


def put_in_place(finished: Path, target: Path) -> None:
    """`finished` is in a scratch folder beside `target`, which takes the old export with it."""
    check_free(target)
    target, old = target.resolve(), finished.with_name("replaced")
    try:
        if target.exists():
            target.rename(old)
        finished.rename(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
