"""A run's topics as plain rows, from its manifest alone."""

from typing import Any

from msgspec.structs import asdict

from threadtopics.store.manifest import Manifest, TopicRecord
from threadtopics.store.topics.topic_map import TopicMap


def topic_rows(topics: list[TopicRecord], topic_map: TopicMap) -> list[dict[str, Any]]:
    themes, codes = topic_map.theme_of, topic_map.codes
    return [
        asdict(record) | {"theme": themes.get(record.topic), "code": codes.get(record.topic)}
        for record in topics
    ]


def own_rows(manifest: Manifest, topic_map: TopicMap) -> list[dict[str, Any]]:
    """After an update, with `new`."""
    rows = topic_rows(manifest.topics, topic_map)
    if not manifest.updates:
        return rows
    new = manifest.new_topics()
    return [row | {"new": row["topic"] in new} for row in rows]
