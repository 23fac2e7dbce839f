"""The run's log of edits.

A new kind of edit is a subclass of `LogEntry` with a tag of its own, added to `Entry`.
"""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import Any, Literal, TypeAlias

import msgspec

from threadtopics.store.topics.topic_map import TopicMap
from threadtopics.wording import counted

# A coder's choice: a topic's id, "other" for another subject, or "none" for no subject.
Code: TypeAlias = int | Literal["other", "none"]


class Reach(IntEnum):
    """What must be written again when an entry is made or undone. Each includes those before."""

    LOG = 0
    # topics.csv and the names in the report. No model or message is read.
    NAMES = 1
    # All that the report works out.
    REPORT = 2
    # Every message's topic and theme.
    LABELS = 3


class LogEntry(msgspec.Struct, frozen=True, tag_field="kind"):
    """One step that can be undone."""

    @property
    def reach(self) -> Reach:
        raise NotImplementedError

    def apply_to(self, topics: TopicMap) -> None:
        """Make the change, or raise a SettingError if the earlier entries rule it out."""
        raise NotImplementedError

    def described(self) -> Iterator[str]:
        """Sentences for the report's record."""
        raise NotImplementedError


class Edit(LogEntry, frozen=True, tag="topics"):
    """Merges, then moves of topics to themes, and then renames."""

    merges: list[list[int]] = []
    names: dict[int, str] = {}
    moves: dict[int, int] = {}
    theme_names: dict[int, str] = {}

    @property
    def reach(self) -> Reach:
        return Reach.LABELS if self.merges or self.moves else Reach.NAMES

    def apply_to(self, topics: TopicMap) -> None:
        for group in self.merges:
            topics.merge(group)
        for topic, theme in self.moves.items():
            topics.move(topic, theme)
        for topic, name in self.names.items():
            topics.rename(topic, name)
        for theme, name in self.theme_names.items():
            topics.rename_theme(theme, name)

    def described(self) -> Iterator[str]:
        for group in self.merges:
            yield f"Merged topics {', '.join(map(str, sorted(group)))}."
        for topic, name in self.names.items():
            yield f"Named topic {topic} “{name}”."
        for topic, theme in self.moves.items():
            yield f"Moved topic {topic} to theme {theme}."
        for theme, name in self.theme_names.items():
            yield f"Named theme {theme} “{name}”."

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "Edit":
        return Edit(
            [[int(topic) for topic in group] for group in stored.get("merges", [])],
            {int(topic): str(name) for topic, name in stored.get("names", {}).items()},
            {int(topic): int(theme) for topic, theme in stored.get("moves", {}).items()},
            {int(theme): str(name) for theme, name in stored.get("theme_names", {}).items()},
        )


class Regrouping(LogEntry, frozen=True, tag="themes"):
    """The topics grouped into themes anew."""

    themes: dict[int, int]
    # The number of themes, if the user chose it.
    asked: int | None

    @property
    def reach(self) -> Reach:
        return Reach.LABELS

    def apply_to(self, topics: TopicMap) -> None:
        topics.regroup(self.themes)

    def described(self) -> Iterator[str]:
        yield f"Grouped the topics into {counted(len(set(self.themes.values())), 'theme')}."


class Split(LogEntry, frozen=True, tag="split"):
    """One topic divided by a model of its own, which is kept in splits.npz."""

    topic: int
    # The id of each of that model's topics.
    parts: list[int]
    seed: int

    @property
    def reach(self) -> Reach:
        return Reach.LABELS

    def apply_to(self, topics: TopicMap) -> None:
        topics.split(self.topic, self.parts)

    def described(self) -> Iterator[str]:
        yield f"Split topic {self.topic} into topics {min(self.parts)} to {max(self.parts)}."


class CodingEntry(LogEntry, frozen=True):
    """About this run's own messages, and no topic changes. `undo` and `apply` pass it over."""

    @property
    def reach(self) -> Reach:
        return Reach.REPORT

    def apply_to(self, topics: TopicMap) -> None:
        pass


class CodingSample(CodingEntry, frozen=True, tag="sample"):
    """Messages drawn at random for people to code, independently of any other sample."""

    name: str
    # Their ids in random order, and the stratum of each.
    messages: list[str]
    strata: list[int]
    # How many messages each stratum held. Together they are the run's first rows.
    stratum_sizes: list[int]
    # The hash of those rows' ids, which tells whether a later, larger run begins with them.
    drawn_from: str
    # The lengths of the parts that go on separate sheets.
    parts: list[int]
    # The user drew it, and told us that it is a simple random sample.
    declared: bool = False

    @property
    def population(self) -> int:
        return sum(self.stratum_sizes)

    def described(self) -> Iterator[str]:
        size = f"{len(self.messages):,} of {counted(self.population, 'message')}"
        yield f"Took {size} as a random sample." if self.declared else f"Drew {size} to code."


class Codes(CodingEntry, frozen=True, tag="codes"):
    """One coder's codes, by message id."""

    coder: str
    # The name of the study that they came from, if any.
    study: str | None
    codes: dict[str, Code]
    # The `members` of each topic that the coder could choose, as they were then.
    meanings: dict[int, list[int]]
    # Whether the messages were coded because a sample held them, and not picked by someone.
    sampled: bool = True

    def described(self) -> Iterator[str]:
        yield f"A coder coded {counted(len(self.codes), 'message')}."


class UndoneSplit(CodingEntry, frozen=True, tag="undone split"):
    """Takes the place of a split whose `parts` coders may have chosen."""

    topic: int
    parts: list[int]

    def apply_to(self, topics: TopicMap) -> None:
        topics.rejoin(self.topic, self.parts)

    def described(self) -> Iterator[str]:
        yield f"Codes for the parts of topic {self.topic} count for it, as its split was undone."


# The union of every kind of entry.
Entry: TypeAlias = Edit | Regrouping | Split | CodingSample | Codes | UndoneSplit


def topic_edits(entries: Iterable[Entry]) -> list[Entry]:
    """The entries that change topics."""
    return [entry for entry in entries if not isinstance(entry, CodingEntry)]
