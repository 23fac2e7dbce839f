"""Which rule links a chat, and what the ledger says about it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from threadtopics.errors import SettingError, option
from threadtopics.execution.scratch import Scratch
from threadtopics.readers.contract import ReadLog, ReadOptions
from threadtopics.readers.reading import Reading
from threadtopics.store.files.arrays import load_arrays, save_arrays
from threadtopics.store.files.damage import damage_reported
from threadtopics.store.files.layout import CHAT_WEIGHTS
from threadtopics.threads.forest import ChatRule, Fate, Flow, Forest, previous_messages
from threadtopics.threads.keys import Keys
from threadtopics.threads.spool import Spool
from threadtopics.wording import counted


def chat_rule(options: ReadOptions, spool: Spool, scratch: Scratch, jobs: int) -> ChatRule | None:
    def ranked(flow: Flow) -> np.ndarray:
        from threadtopics.threads.chat.flow import inferred_parents  # Only chat pays for this.
        from threadtopics.threads.chat.ranking import SHIPPED_WEIGHTS, load_networks

        weights = scratch.subfolder("run") / CHAT_WEIGHTS
        if not weights.exists():
            _copy(SHIPPED_WEIGHTS, weights)
        networks = load_networks(weights)
        parents = inferred_parents(
            flow, spool, networks, scratch.subfolder("chat", empty=True), jobs
        )
        scratch.discard("chat")
        return parents

    if options.chat and not options.chat_links:
        raise SettingError(f"Choose {option('chat', True)} or {option('chat_links', False)}.")
    # A stored run names its rule, so changed features need a new name beside the old ones.
    rules = {"ranked": ranked, "previous": previous_messages}
    return rules[options.chat_rule] if options.chat_links else None


def inherit_chat_weights(folder: Path, earlier: Path) -> None:
    """Have the run in `folder` link with the weights of an earlier one, if that linked chat."""
    if (earlier / CHAT_WEIGHTS).exists():
        _copy(earlier / CHAT_WEIGHTS, folder / CHAT_WEIGHTS)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    with damage_reported(source):
        arrays = load_arrays(source)
    save_arrays(target, arrays)


def linking_as_fitted(read: ReadOptions, fitted: Mapping[str, Any]) -> ReadOptions:
    """Add a run's choices about chat, unless `read` makes a choice of its own."""
    if not read.chat and read.chat_links:
        read = replace(read, chat=fitted["chat"], chat_links=fitted["chat_links"])
    return replace(read, chat_rule=fitted["chat_rule"])


def account_for_chat(
    log: ReadLog, options: ReadOptions, keys: Keys, forest: Forest, spool: Spool, is_applied: bool
) -> None:
    reading = Reading(log=log)
    if options.chat and not ("chat" in keys and keys["chat"].any()):
        cause = "No link can be inferred, as the input is not a table or chat with times"
        if not is_applied:
            raise SettingError(
                f"{cause}; name their column with {option('time')}, or drop {option('chat', True)}."
            )
        reading.warn(f"{cause}.")
    n_links = int((forest.fate == Fate.CONTINUES_CHAT).sum())
    if n_links and options.chat_rule == "ranked":
        log.guesses.append(
            f"The parent of {counted(n_links, 'chat message')} was inferred, by a model trained on "
            "the Ubuntu IRC data of Kummerfeld et al. (2019); see the column inferred_parent_id."
        )
        if "author" not in spool.columns():
            reading.warn(
                "The chat has no known column of authors, so its links are less certain; if it "
                f"has one, name it with {option('author')}."
            )
