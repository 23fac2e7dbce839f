"""The page's figures once more, by theme."""

from typing import Any

from threadtopics.report.page import budget
from threadtopics.store.stored_run import StoredRun

# With more topics than this, the page opens on themes, if they make the list much shorter.
MANY_TOPICS = 12
# A theme takes up to this much markup, half of it for its name.
THEME_BYTES = 1_200


def has_themes(run: StoredRun) -> bool:
    """Whether any theme holds several topics."""
    return len(run.topic_map.themes) < run.topic_ids.size


def themes(run: StoredRun, figures: dict[str, Any]) -> dict[str, Any] | None:
    """`figures` are those of `run.by_theme()`. `members` follows their ids, largest topic first.

    None if the page has no room for them.
    """
    sizes = dict(run.topics.select("topic", "messages").rows())
    members = [sorted(each, key=lambda t: -sizes[t]) for each in run.topic_map.themes.values()]
    data = figures | {
        "members": members,
        "nextId": run.topic_map.next_theme,
        "first": len(sizes) > MANY_TOPICS and 1 < len(members) <= len(sizes) * 2 / 3,
    }
    while budget.size_of(data) + THEME_BYTES * len(members) > budget.THEMES:
        if not _shorten(data):
            return None
    return data


def _shorten(data: dict[str, Any]) -> bool:
    """Halve the baselines on offer, or else the themes in the views over time and by group."""
    by_group = data["groups"]["topics"] if data["groups"] else []
    baselines = [each for theme in by_group for each in theme["change"].values()]
    listed = [data[view]["topics"] for view in ("time", "groups") if data[view]]
    for lists in (baselines, listed):
        if long := [each for each in lists if len(each) > 1]:
            for each in long:
                del each[len(each) // 2 :]
            return True
    return False
