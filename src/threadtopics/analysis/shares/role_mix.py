"""Each topic's mix of discourse roles, and how far the roles can be trusted."""

from typing import Any

import numpy as np
import polars as pl

from threadtopics.analysis.shares.shares import columns_of
from threadtopics.analysis.shares.weighting import Weighting, array_of, topic_places
from threadtopics.discourse.roles.classifier import ROLES
from threadtopics.errors import SettingError
from threadtopics.store.manifest import Manifest
from threadtopics.store.stored_run import StoredRun
from threadtopics.text.language import languages


def role_mix(run: StoredRun, *, weight: str = "message") -> pl.DataFrame:
    """For each `topic` and `role`, the `share` of the topic's messages with a role that have it.

    Also `name`, `messages`, `low` and `high`. The intervals allow for chance in which threads
    there are, and not for the classifier's mistakes.
    """
    return mix_of(run, role_places(run), Weighting(run, weight))


def mix_of(run: StoredRun, role: np.ndarray, weighting: Weighting) -> pl.DataFrame:
    """`role_mix`, from the run's `role_places`."""
    counted = weighting.count(topic_places(run, "topic"), role, (run.topics.height, len(ROLES)))
    if not counted.messages.any():
        raise SettingError(_why_none(run.manifest))
    shares = columns_of(counted.mixed_shares(), "share")
    return (
        run.topics.select("topic", "name")
        .join(pl.DataFrame({"role": ROLES}), how="cross", maintain_order="left_right")
        .with_columns(messages=counted.messages.ravel(), **shares)
        .filter(np.repeat(counted.messages.any(axis=1), len(ROLES)))
    )


def role_places(run: StoredRun) -> np.ndarray:
    """The place in `ROLES` of each message's role, or -1."""
    place = pl.col("role").cast(pl.Enum(ROLES)).to_physical().cast(pl.Int8).fill_null(-1)
    return array_of(run.scan_messages().select(place))


def measured_reliability(manifest: Manifest) -> dict[str, dict[str, Any]]:
    """By the name of each checked language that the run's messages are in."""
    ledger = manifest.ledger
    checked = ledger["role_reliability"].items()
    return {languages()[code].name: found for code, found in checked if code in ledger["languages"]}


def reliability_text(manifest: Manifest) -> str:
    """What must be said wherever roles are shown. Empty for a run without roles."""
    return " ".join(
        f"On {found['messages']:,} model-labelled {language} messages from "
        f"{found['communities']} communities that it had not seen, the role classifier gave "
        f"{found['accuracy']:.0%} the labelled role, with a mean Cohen's kappa of "
        f"{found['kappa']:.2f} (from {found['lowest_kappa']:.2f} to {found['highest_kappa']:.2f} "
        f"by community). The worst role's share was off by {found['median_share_error'] * 100:.0f} "
        f"points in the median community, and by {found['largest_share_error'] * 100:.0f} at most. "
        f"Against the labels that people gave to {found['peoples_messages']:,} "
        f"Reddit messages (Zhang et al., 2017), kappa was {found['peoples_kappa']:.2f}."
        for language, found in measured_reliability(manifest).items()
    )


def _why_none(manifest: Manifest) -> str:
    if not (checked := manifest.ledger["role_reliability"]):
        return "The model was fitted by a release that gave no roles; fit again to get them."
    names = " and ".join(languages()[code].name for code in checked)
    return (
        f"Roles are given only in {names}, where their reliability was measured, and no message "
        "that has a topic was recognised as such."
    )
