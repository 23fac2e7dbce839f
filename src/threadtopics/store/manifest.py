"""manifest.json: what a run was made from, how, and what has been done to it since."""

from pathlib import Path
from typing import Any, Literal

import msgspec

from threadtopics.errors import RunError
from threadtopics.store.files.arrays import load_json, save_json
from threadtopics.store.files.damage import damage_reported
from threadtopics.store.files.journal import check_nameable, recover
from threadtopics.store.files.layout import FORMAT_VERSION, MANIFEST
from threadtopics.store.migration import migrated_manifest
from threadtopics.store.topics.codebook import definitions_in
from threadtopics.store.topics.edits import Entry
from threadtopics.store.topics.topic_map import Level, TopicMap


class ModelRecord(msgspec.Struct, frozen=True):
    name: str
    # Equal for runs whose topic ids mean the same, such as a fit and its applies.
    id: str
    settings: dict[str, Any]
    # Why the number of topics is what it is, unless the user chose it.
    k_reason: str | None


class Origin(msgspec.Struct, frozen=True):
    """The data that an applied model was fitted on."""

    inputs: list[dict[str, Any]]
    messages: int


class TopicRecord(msgspec.Struct, frozen=True):
    topic: int
    name: str
    messages: int
    # Of the messages that have a topic.
    share: float
    words: list[str]
    # Format 1 has neither, so they are counted when such a run is opened.
    threads: int | None = None
    largest_thread_share: float | None = None


class Update(msgspec.Struct, frozen=True):
    messages_added: int
    new_topics: list[int]
    # The number of messages in each topic of the earlier run.
    sizes_before: dict[int, int]


class KeptWords(msgspec.Struct, frozen=True):
    """The words, and so the name, that a topic or theme had before an update."""

    level: Level
    # They hold while it consists of just these topics.
    members: list[int]
    words: list[str]


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """A new field needs its value for older runs in `migration`, unless that is its default."""

    format_version: int = FORMAT_VERSION
    command: Literal["fit", "apply", "update"]
    versions: dict[str, str]
    # The paths as the user gave them, and the files that were read.
    named_inputs: list[str]
    inputs: list[dict[str, Any]]
    fitted_on: Origin | None = None
    # `FitSettings`, as JSON.
    settings: dict[str, Any]
    model: ModelRecord
    # What `build_vocabulary` chose.
    vocabulary: dict[str, Any]
    ledger: dict[str, Any]
    blocks: int
    # Whether the run has the names of all the input that its words came from.
    names_recorded: bool = False
    # By topic id, in the order of the codebook or the seed words.
    seeded_names: dict[int, str]
    # The theme of each of the model's topics, by id, before any edit. Format 1 has none.
    found_themes: dict[int, int] = {}
    edits: list[Entry] = []
    # How many of the edits came with the run that was applied.
    inherited_edits: int = 0
    # The updates that this run or the run that was applied has had, in order.
    updates: list[Update] = []
    kept_words: list[KeptWords] = []
    # The column whose groups the report compares, and the group that it sets them against.
    report_by: str | None = None
    report_baseline: str | None = None
    # The hashes of the CSV files, as they were written.
    tables: dict[str, str] = {}
    topics: list[TopicRecord] = []
    # In these, `topic` is the theme's id.
    themes: list[TopicRecord] = []

    def topic_map(self) -> TopicMap:
        each_alone = {topic: topic for topic in range(self.model.settings["n_topics"])}
        names = self.seeded_names
        defined = dict(zip(names, definitions_in(self.settings), strict=True)) if names else {}
        topics = TopicMap(self.found_themes or each_alone, names, definitions=defined)
        for edit in self.edits:
            edit.apply_to(topics)
        return topics

    def words_kept(self, level: Level, members: list[int]) -> list[str] | None:
        kept = (each for each in self.kept_words if (each.level, each.members) == (level, members))
        return next((each.words for each in kept), None)

    def new_topics(self) -> list[int]:
        """The topics in use that hold nothing but what the last added messages brought."""
        additions = [update for update in self.updates if update.messages_added]
        if not additions:
            return []
        topics, found = self.topic_map(), additions[-1].new_topics
        return sorted(topics.holders(found) - topics.holders({*topics.model_ids} - {*found}))

    @property
    def theme_records(self) -> list[TopicRecord]:
        """Until a run has themes, each topic is a theme of its own."""
        return self.themes or self.topics

    @property
    def has_threads(self) -> bool:
        return all(topic.threads is not None for topic in self.topics)

    def to_json(self) -> dict[str, Any]:
        return msgspec.to_builtins(self, str_keys=True)

    def save(self, path: Path) -> None:
        save_json(path, self.to_json())

    @staticmethod
    def load(path: Path) -> "Manifest":
        """Read a manifest of this format or an earlier one."""
        with damage_reported(path):
            stored = load_json(path)
            if stored["format_version"] > FORMAT_VERSION:
                raise RunError(
                    f"{path} is in run format {stored['format_version']} and this release reads "
                    f"up to {FORMAT_VERSION}; upgrade threadtopics to open it."
                )
            return msgspec.convert(migrated_manifest(stored), Manifest, str_keys=True)


def read_manifest(folder: Path) -> tuple[Manifest, TopicMap]:
    """With the topics that its edits result in."""
    check_nameable(folder)
    recover(folder)
    if not (folder / MANIFEST).is_file():
        what = f"has no {MANIFEST}" if folder.exists() else "does not exist"
        raise RunError(f"{folder} {what}; name a folder that 'threadtopics fit' wrote.")
    manifest = Manifest.load(folder / MANIFEST)
    with damage_reported(folder / MANIFEST):
        return manifest, manifest.topic_map()


def hashes_of(inputs: list[dict[str, Any]]) -> list[str]:
    """Sorted. A data frame's is empty."""
    return sorted(entry.get("sha256", "") for entry in inputs)
