"""What people do in each topic: its mix of roles, beside how reliable the roles are."""

from typing import Any

import polars as pl

from threadtopics.analysis.shares.role_mix import (
    measured_reliability,
    mix_of,
    reliability_text,
    role_places,
)
from threadtopics.analysis.shares.weighting import Weighting
from threadtopics.discourse.roles.classifier import MEANINGS
from threadtopics.errors import SettingError
from threadtopics.store.manifest import Manifest
from threadtopics.store.stored_run import StoredRun

_MOST_TOPICS = 60


def roles(levels: list[StoredRun]) -> list[dict[str, Any]]:
    """`roles`, or else `noRoles` with the reason. A row is [topic, estimates]."""
    role, weighting = role_places(levels[0]), Weighting(levels[0], "message")
    try:
        mixes = [mix_of(run, role, weighting) for run in levels]
    except SettingError as error:
        return [{"roles": None, "noRoles": str(error)} for _ in levels]
    return [{"roles": _view(mix, levels[0].manifest), "noRoles": None} for mix in mixes]


def _view(mix: pl.DataFrame, manifest: Manifest) -> dict[str, Any]:
    estimates = pl.concat_list("share", "low", "high").list.eval(pl.element().round(3))
    rows = mix.group_by("topic").agg(pl.col("messages").sum(), estimates)
    by_role = dict(mix.group_by("role").agg(pl.col("messages").sum()).iter_rows())
    return {
        "meanings": MEANINGS,
        "messages": {role: by_role[role] for role in MEANINGS},
        "rows": rows.sort(-pl.col("messages"), "topic").head(_MOST_TOPICS).drop("messages").rows(),
        "more": max(rows.height - _MOST_TOPICS, 0),
        "reliability": reliability_text(manifest),
        "measured": measured_reliability(manifest),
    }
