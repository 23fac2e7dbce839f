"""Name the model and the data set of each run, so that only like runs are scored together."""

import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from threadtopics.store.manifest import hashes_of
from threadtopics.store.stored_run import StoredRun
from threadtopics.studies.key import StudiedRun

_NOT_OF_THE_MODEL = ("seed", "n_topics", "read")


def sources_of(runs: Sequence[StoredRun]) -> list[StudiedRun]:
    """Data sets or models that share a name but differ get the name of a run in brackets."""
    paths = _short_paths(runs)
    data = _told_apart([(None, _data_name(run), _data_identity(run)) for run in runs], paths)
    sizes = [run.topic_ids.size for run in runs]
    models = _told_apart(
        [
            (group, run.manifest.model.name, _model_identity(run))
            for run, *group in zip(runs, data, sizes, strict=True)
        ],
        paths,
    )
    return [StudiedRun(*labels) for labels in zip(paths, models, data, sizes, strict=True)]


def _short_paths(runs: Sequence[StoredRun]) -> list[str]:
    paths = [run.path.resolve() for run in runs]
    names = [path.name for path in paths]
    return names if len(set(names)) == len(names) else [str(path) for path in paths]


def _told_apart(items: list[tuple[Any, str, Any]], runs: list[str]) -> list[str]:
    """Each item is a scope, a name and what the name stands for there."""
    keys = [
        (json.dumps([scope, name]), json.dumps(it, sort_keys=True)) for scope, name, it in items
    ]
    first_run: dict[str, dict[str, str]] = defaultdict(dict)
    for (name, meaning), run in zip(keys, runs, strict=True):
        first_run[name].setdefault(meaning, run)
    return [
        name if len(first_run[key]) == 1 else f"{name} ({first_run[key][meaning]})"
        for (_, name, _), (key, meaning) in zip(items, keys, strict=True)
    ]


def _data_name(run: StoredRun) -> str:
    """The input's file, or the folder that holds all its files."""
    paths = [Path(item["path"]) for item in run.manifest.inputs]
    levels = zip(*(path.parts for path in paths), strict=False)
    shared = list(takewhile(lambda names: len(set(names)) == 1, levels))
    return shared[-1][0] if shared else paths[0].name


def _data_identity(run: StoredRun) -> Any:
    manifest = run.manifest
    # A frame has no hash, so its counts must tell it from another.
    counts = [manifest.ledger[name] for name in ("messages", "threads")]
    # The rule matters only to chat, where it shows in the number of threads.
    return [hashes_of(manifest.inputs), counts, manifest.settings["read"] | {"chat_rule": None}]


def _model_identity(run: StoredRun) -> Any:
    settings = run.manifest.settings
    return {name: value for name, value in settings.items() if name not in _NOT_OF_THE_MODEL}
