"""A run's topics without polars and NumPy, which take longer to load than the rest of a listing."""

from pathlib import Path
from typing import Any

from threadtopics.store.manifest import read_manifest
from threadtopics.store.topics.listing import own_rows


def listed_topics(path: Path) -> list[dict[str, Any]]:
    """The rows of `load(path).topics`."""
    manifest, topic_map = read_manifest(path.expanduser())
    if not manifest.has_threads:
        from threadtopics.api.run import load

        return load(path).topics.to_dicts()
    return own_rows(manifest, topic_map)
