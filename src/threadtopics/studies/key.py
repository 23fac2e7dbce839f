"""A study's key: all that raters must not see, and the dealing of its questions to sheets."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from threadtopics.analysis.coding.context import MessageToCode
from threadtopics.errors import InputError
from threadtopics.studies.choices import Choice
from threadtopics.studies.kinds import KINDS

KEY_FILE = "key.json"
# No vowels, look-alike letters or digits, so a code is no word, number or date.
_CODE_LETTERS = list("bcdfghjkmnpqrstvwxz")
_CODE_LENGTH = 7


@dataclass(frozen=True)
class StudiedRun:
    """A run in the study. Runs that agree in all three labels are scored together."""

    run: str
    model: str
    data: str
    n_topics: int


@dataclass(frozen=True)
class Question:
    # The place of its run in `Study.sources`, and the id of the topic that it asks about.
    source: int
    topic: int
    words: list[str]
    # Word lists to choose from, which each sheet shows in an order of its own.
    options: list[list[str]] = field(default_factory=list)
    # The right choices, of an intrusion or check question.
    right: list[int] = field(default_factory=list)
    is_check: bool = False
    # In a pairwise study, the metric that named each option, and its topic.
    metrics: list[str] = field(default_factory=list)
    candidates: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Entry:
    """A question on one sheet. The code alone identifies it, whatever becomes of the file."""

    code: str
    question: int
    # The options in the order shown.
    order: list[int]


@dataclass(frozen=True)
class Sheet:
    name: str
    entries: list[Entry]


@dataclass(frozen=True)
class CodingKey:
    """What a coding study adds. Its questions are the `messages`, in the sample's order."""

    # Where the run was: from the study's folder, and from the top.
    run_paths: list[str]
    sample: str
    messages: list[MessageToCode]
    choices: list[Choice]
    # As in `Codes`.
    meanings: dict[int, list[int]]


@dataclass
class Study:
    kind: str
    seed: int
    sources: list[StudiedRun]
    questions: list[Question]
    guidelines: list[str]
    glossary: dict[str, str]
    # The answers wanted for each question.
    raters: int
    # The most questions for one rater, and how many of them are checks.
    cap: int | None
    checks: int
    sheets: list[Sheet] = field(default_factory=list)
    format_version: Literal[1] = 1
    coding: CodingKey | None = None

    @property
    def choices(self) -> tuple[str, ...]:
        """What a rater writes for each choice."""
        if self.coding:
            return tuple(str(choice.value) for choice in self.coding.choices)
        return KINDS[self.kind].choices

    @property
    def name(self) -> str:
        """Tells its files from those of other studies, and stays when sheets are added."""
        return f"{self.kind}-{self.sheets[0].entries[0].code}"

    @property
    def asked(self) -> list[int]:
        """The questions that are no checks."""
        return [index for index, question in enumerate(self.questions) if not question.is_check]

    def add_ordered_sheets(self, parts: list[int]) -> list[Sheet]:
        """Cut the questions into `parts` of these lengths, each on a sheet for every rater."""
        random, used = self._random(), set[str]()
        cut = np.split(np.arange(sum(parts)), np.cumsum(parts)[:-1])
        for _ in range(self.raters):
            for part in cut:
                self._add_sheet(part.tolist(), random, used)
        return self.sheets

    def add_sheets(self, wanted: dict[int, int]) -> list[Sheet]:
        """Put each question on as many new sheets as it wants answers."""
        random = self._random()
        used = {entry.code for sheet in self.sheets for entry in sheet.entries}
        checks = [index for index, question in enumerate(self.questions) if question.is_check]
        first_new = len(self.sheets)
        for turn in range(max(wanted.values(), default=0)):
            due = random.permutation([index for index, votes in wanted.items() if votes > turn])
            n_sheets = -(-due.size // (self.cap - self.checks)) if self.cap else 1
            for part in np.array_split(due, n_sheets):
                mixed = [*part, *random.permutation(checks)[: self.checks]]
                self._add_sheet(random.permutation(mixed).tolist(), random, used)
        return self.sheets[first_new:]

    def _add_sheet(self, questions: list[int], random: np.random.Generator, used: set[str]) -> None:
        entries = []
        for index in questions:
            code, n_options = _new_code(random, used), len(self.questions[index].options)
            entries.append(Entry(code, index, random.permutation(n_options).tolist()))
        self.sheets.append(Sheet(f"sheet-{len(self.sheets) + 1:02}", entries))

    def _random(self) -> np.random.Generator:
        # The whole study is the seed, so that two studies share no codes.
        placeless = replace(self, coding=self.coding and replace(self.coding, run_paths=[]))
        content = hashlib.sha256(msgspec.json.encode(placeless)).digest()
        return np.random.default_rng(int.from_bytes(content))


def load_study(folder: Path) -> Study:
    path = folder / KEY_FILE
    if not path.is_file():
        raise InputError(f"{folder} has no {KEY_FILE}; name a folder that 'study' wrote.")
    try:
        study = msgspec.json.decode(path.read_bytes(), type=Study)
        _check_references(study)
    except (ValueError, LookupError, msgspec.DecodeError) as error:
        raise InputError(
            f"{path} is damaged or from a later release ({error}); restore it, or make the study "
            "again with the same runs and options."
        ) from error
    return study


def _check_references(study: Study) -> None:
    choices, messages = study.choices, study.coding.messages if study.coding else []
    if study.kind == "coding" and len(messages) != len(study.questions):
        raise ValueError("at its messages")
    for entry in (entry for sheet in study.sheets for entry in sheet.entries):
        question = study.questions[entry.question]
        fits = (
            0 <= question.source < len(study.sources)
            and sorted(entry.order) == list(range(len(question.options)))
            and all(0 <= choice < len(choices) for choice in question.right)
        )
        if not fits:
            raise ValueError(f"at question {entry.code}")


def _new_code(random: np.random.Generator, used: set[str]) -> str:
    while (code := "".join(random.choice(_CODE_LETTERS, _CODE_LENGTH))) in used:
        pass
    used.add(code)
    return code
