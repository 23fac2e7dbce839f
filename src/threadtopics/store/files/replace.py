"""Put a run, or the files that an edit changed, in its place without losing the user's work."""

import os
import shutil
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from threadtopics.errors import RunError, option
from threadtopics.progress import logger
from threadtopics.store.files.arrays import load_json
from threadtopics.store.files.journal import file_hash, recover, replace_entries
from threadtopics.store.files.layout import MANIFEST, MESSAGES_CSV, OWN_NAMES, TOPICS_CSV

# What file managers leave in any folder that they show.
LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
# The files that people open in a spreadsheet, and may add their own work to.
_TABLES = (MESSAGES_CSV, TOPICS_CSV)


def is_free(place: Path) -> bool:
    """Whether nothing is there, or only an empty folder."""
    recover(place)
    if place.is_dir():
        return all(entry.name in LITTER for entry in place.iterdir())
    return not place.exists()


def check_replaceable(target: Path, *, force: bool) -> None:
    """Refuse a place that holds something other than a run, or a run with the user's edits."""
    if is_free(target):
        return
    try:
        manifest = load_json(target / MANIFEST)
        is_run = "format_version" in manifest and "threadtopics" in manifest["versions"]
        is_edited = len(manifest["edits"]) > manifest["inherited_edits"]
    except (OSError, ValueError, LookupError, TypeError):
        is_run = is_edited = False
    if not is_run:
        raise RunError(
            f"{target} exists and is not a readable run; choose another {option('output')} or "
            "remove it."
        )
    if is_edited and not force:
        raise RunError(
            f"{target} has renames or merges, or people's codes; choose another "
            f"{option('output')}, or add {option('force', True)}."
        )


def check_not_input(target: Path, inputs: Iterable[str]) -> None:
    for name in inputs:
        path = Path(name).expanduser().resolve()
        if any(path.is_relative_to(target.resolve() / own) for own in OWN_NAMES):
            raise RunError(
                f"{name} would be replaced by the run; choose another {option('output')}."
            )


def link_or_copy(source: str | Path, target: str | Path) -> None:
    """For files that are replaced and never changed in place, so two runs can share them."""
    try:
        os.link(source, target)
    except OSError:  # Another disk, or one without hard links.
        shutil.copyfile(source, target)


def table_hash(folder: Path, name: str) -> dict[str, str]:
    """An entry for `Manifest.tables`, if the table is there."""
    return {name: file_hash(folder / name)} if (folder / name).exists() else {}


def move_in(finished: Path, target: Path, names: Iterable[str] = OWN_NAMES) -> None:
    """Replace the run's files `names`. A table that the user changed is kept under a new name."""
    replaced, kept = sorted(names, key=lambda name: (name == MANIFEST, name)), {}
    written = load_json(target / MANIFEST).get("tables", {}) if (target / MANIFEST).exists() else {}
    for name in _TABLES:
        table = target / name
        if name in replaced and table.exists() and file_hash(table) != written.get(name):
            copies = (name.replace(".", f".edited-{number}.") for number in count(1))
            kept[name] = next(copy for copy in copies if not (target / copy).exists())
            link_or_copy(table, finished / kept[name])
    replace_entries(finished, target, [*kept.values(), *replaced])
    for name, copy in kept.items():
        logger.warning("%s was changed after it was written; it is kept as %s.", name, copy)
