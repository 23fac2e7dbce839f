"""Put a finished run in its place, so that an interruption leaves the old one or the new."""

import os
import shutil
from pathlib import Path

from threadtopics.errors import RunError
from threadtopics.store.arrays import load_json
from threadtopics.store.layout import MANIFEST, OWN_NAMES


def check_replaceable(target: Path, *, force: bool) -> None:
    """Refuse a place that holds something other than a run, or a run with the user's edits."""
    recover(target)
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return
    try:
        manifest = load_json(target / MANIFEST)
        is_run = "format_version" in manifest and "threadtopics" in manifest["versions"]
        is_edited = len(manifest["edits"]) > manifest["inherited_edits"]
    except (OSError, ValueError, LookupError, TypeError):
        is_run = is_edited = False
    if not is_run:
        raise RunError(
            f"{target} exists and is not a readable run; choose another -o or remove it."
        )
    if is_edited and not force:
        raise RunError(f"{target} has renames or merges; choose another -o, or add --force.")


def move_in(finished: Path, target: Path) -> None:
    """Files that the user keeps in the old run's folder stay."""
    target = target.resolve()
    if target.exists():
        shutil.copymode(target, finished)
        target.rename(_set_aside(target))
    try:
        finished.rename(target)
    finally:
        recover(target)


def recover(target: Path) -> None:
    """Finish or take back a replacement that was interrupted."""
    target = target.resolve()
    old = _set_aside(target)
    if not old.exists():
        return
    if not target.exists():
        old.rename(target)
        return
    for entry in old.iterdir():
        if entry.name not in OWN_NAMES:
            entry.rename(target / entry.name)
    shutil.rmtree(old)


def link_or_copy(source: str | Path, target: str | Path) -> None:
    """For files that are replaced and never changed in place, so two runs can share them."""
    try:
        os.link(source, target)
    except OSError:  # Another disk, or one without hard links.
        shutil.copyfile(source, target)


def _set_aside(target: Path) -> Path:
    return target.parent / f".{target.name}.replaced"
