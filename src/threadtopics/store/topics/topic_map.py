"""The topics and themes that result from a run's edits."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from threadtopics.errors import SettingError
from threadtopics.store.topics.codebook import CODE_JOINER, Definition

if TYPE_CHECKING:
    import numpy as np

LONGEST_NAME = 200
Level: TypeAlias = Literal["topic", "theme"]


class Division(NamedTuple):
    """A split, with `TopicMap.shown` as it was just before."""

    topic: int
    parts: list[int]
    shown_before: list[int]


class TopicMap:
    """From every id ever given to the topics that are shown. Refuses an impossible edit."""

    def __init__(
        self,
        themes: Mapping[int, int],
        names: Mapping[int, str],
        level: Level = "topic",
        definitions: Mapping[int, Definition] | None = None,
    ) -> None:
        """`themes` has the theme of each of the model's topics, by id."""
        self.level, self.model_ids = level, sorted(themes)
        # The shown topic of each id. A merge keeps the lowest id. It is -1 if the topic was split,
        # or the id is not in use.
        self.shown = [topic if topic in themes else -1 for topic in range(max(themes) + 1)]
        # The theme of each shown topic.
        self.theme_of = dict(themes)
        self.next_theme = max(themes.values()) + 1
        # Names that the user chose.
        self.names = dict(names)
        self._theme_names: dict[int, str] = {}
        # By the id that each got when it was fitted.
        self.definitions = dict(definitions or {})
        self.divisions: list[Division] = []
        # The parts of each id that was split.
        self._parts: dict[int, list[int]] = {}
        # The members of the topic that each part of an undone split came from.
        self._rejoined: dict[int, list[int]] = {}

    @property
    def ids(self) -> "np.ndarray":
        """The ids in use, rising."""
        import numpy as np  # Listing the topics does without it.

        return np.array(sorted(self.theme_of), np.int32)

    @property
    def next_id(self) -> int:
        """The lowest id above all that were ever given."""
        return len(self.shown)

    @property
    def themes(self) -> dict[int, list[int]]:
        """The topics of each theme that has any. Both rise."""
        themes: dict[int, list[int]] = {theme: [] for theme in sorted(set(self.theme_of.values()))}
        for topic, theme in sorted(self.theme_of.items()):
            themes[theme].append(topic)
        return themes

    @property
    def theme_names(self) -> dict[int, str]:
        """Names that the user chose. A theme of one topic otherwise goes by that topic's."""
        names = {
            theme: self._theme_names.get(theme) or (not others and self.names.get(first))
            for theme, (first, *others) in self.themes.items()
        }
        return {theme: name for theme, name in names.items() if name}

    @property
    def codes(self) -> dict[int, str]:
        """A merged topic has the codes of all its members, and a split's parts have its code."""
        held: dict[int, list[str]] = {}
        for first, definition in self.definitions.items():
            if definition.code:
                for topic in self.holders([first]):
                    held.setdefault(topic, []).append(definition.code)
        return {topic: CODE_JOINER.join(codes) for topic, codes in held.items()}

    def members(self) -> dict[int, list[int]]:
        """For each topic in use, its id and those that were merged into it."""
        members: dict[int, list[int]] = {topic: [] for topic in sorted(self.theme_of)}
        for member, topic in enumerate(self.shown):
            if topic >= 0:
                members[topic].append(member)
        return members

    def holders(self, members: Iterable[int]) -> set[int]:
        """The topics in use that hold what an earlier topic with these `members` held."""
        found: set[int] = set()
        for member in members:
            found |= self.holders(self._parts.get(member) or self._rejoined.get(member, []))
            found.add(self.shown[member] if member < self.next_id else -1)
        return found - {-1}

    def check(self, topic: int) -> None:
        if topic in self._parts:
            parts = ", ".join(map(str, sorted(self.holders([topic]))))
            raise SettingError(
                f"Topic {topic} was split, and is now in {parts}; use those ids, or undo the split."
            )
        if not 0 <= topic < self.next_id or self.shown[topic] < 0:
            raise SettingError(
                f"There is no {self.level} {topic}; the ids run from 0 to {self.ids[-1]}, and "
                f"'threadtopics {self.level}s' lists them."
            )
        if self.shown[topic] != topic:
            raise SettingError(
                f"Topic {topic} was merged into topic {self.shown[topic]}; use that id, or undo "
                "the merge."
            )

    def check_theme(self, theme: int) -> None:
        if theme not in self.theme_of.values():
            raise SettingError(f"There is no theme {theme}; 'threadtopics themes' lists them.")

    def merge(self, group: list[int]) -> None:
        """The merged topic keeps the lowest id, and that id's theme."""
        members = sorted(set(group))
        for topic in members:
            self.check(topic)
        if len(members) < 2:
            raise SettingError("A merge needs at least two different topic ids.")
        self.shown = [members[0] if topic in members else topic for topic in self.shown]
        for topic in members[1:]:
            del self.theme_of[topic]
        if chosen := [self.names.pop(topic) for topic in members if topic in self.names]:
            self.names[members[0]] = chosen[0]

    def split(self, topic: int, parts: list[int]) -> None:
        """The parts stay in the topic's theme."""
        self.check(topic)
        self.reserve(max(parts))
        if len(set(parts)) < 2 or any(part < 0 or self.holders([part]) for part in parts):
            raise SettingError("A split needs at least two ids that are not in use.")
        theme = self.theme_of[topic]
        if name := self.theme_names.get(theme):
            self._theme_names[theme] = name
        self.divisions.append(Division(topic, parts, self.shown.copy()))
        self._parts |= dict.fromkeys(self.members()[topic], parts)
        self.shown = [-1 if each == topic else each for each in self.shown]
        for part in parts:
            self.shown[part] = part
        self.theme_of |= dict.fromkeys(parts, self.theme_of.pop(topic))
        self.names.pop(topic, None)

    def rejoin(self, topic: int, parts: list[int]) -> None:
        """Let the ids of an undone split stand for its topic, and never for a new one."""
        self.reserve(max(parts))
        self._rejoined |= dict.fromkeys(parts, self.members()[topic])

    def reserve(self, topic: int) -> None:
        """Give no id up to this one to a new topic."""
        self.shown += [-1] * (topic + 1 - self.next_id)

    def move(self, topic: int, theme: int) -> None:
        """To a theme that has topics, or to a new one."""
        self.check(topic)
        if not 0 <= theme < 2**15:
            self.check_theme(theme)
        self.theme_of[topic], self.next_theme = theme, max(self.next_theme, theme + 1)

    def regroup(self, themes: Mapping[int, int]) -> None:
        """A theme keeps the name that the user chose only if it keeps just its topics."""
        before = {tuple(topics): self._theme_names.get(old) for old, topics in self.themes.items()}
        for topic, theme in themes.items():
            self.move(topic, theme)
        kept = {theme: before.get(tuple(topics)) for theme, topics in self.themes.items()}
        self._theme_names = {theme: name for theme, name in kept.items() if name}

    def rename(self, topic: int, name: str) -> None:
        self.check(topic)
        self.names[topic] = _checked_name(name, f"topic {topic}")

    def rename_theme(self, theme: int, name: str) -> None:
        self.check_theme(theme)
        self._theme_names[theme] = _checked_name(name, f"theme {theme}")


class ThemeMap(TopicMap):
    """The themes of a `TopicMap`, standing in for its topics."""

    def __init__(self, topics: TopicMap) -> None:
        each_alone = {theme: theme for theme in topics.themes}
        super().__init__(each_alone, topics.theme_names, "theme", topics.definitions)
        self._topics = topics

    def members(self) -> dict[int, list[int]]:
        """The ids of topics, as in the run itself: themes change, and a log must outlast them."""
        members, themes = self._topics.members(), self._topics.themes
        return {theme: [id for topic in themes[theme] for id in members[topic]] for theme in themes}

    def holders(self, members: Iterable[int]) -> set[int]:
        return {self._topics.theme_of[topic] for topic in self._topics.holders(members)}


def _checked_name(name: str, what: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise SettingError(f"Give {what} a name of 1 to {LONGEST_NAME} characters.")
    if name != name.encode(errors="replace").decode():
        raise SettingError(f"The name for {what} is not valid UTF-8; type it again.")
    return name
