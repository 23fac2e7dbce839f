"""The state of one pass over the input: its options, its log and the damage met so far."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from threadtopics.errors import InputError, option
from threadtopics.progress import logger
from threadtopics.readers.contract import ReadLog, ReadOptions
from threadtopics.readers.files.content import File

_PLACES_KEPT = 20
_GUESSES_KEPT = 50
_DAMAGE_BEFORE_GIVING_UP = 10_000


@dataclass
class Reading:
    options: ReadOptions = field(default_factory=ReadOptions)
    log: ReadLog = field(default_factory=ReadLog)
    # Which of the usual words for "no parent" are the ids of real messages.
    placeholder_ids: Callable[[], set[str]] = set
    # Of the columns whose name may mean the parent, those that hold ids of any table.
    parent_columns: Callable[[], set[str]] = set
    # False in a pass that only looks ahead, and leaves dates and parents as written.
    final: bool = True
    # Set where only the first rows are wanted, so that a reader need not fill a whole batch.
    sample_rows: int | None = None
    # Set in a worker, whose warnings are said when they are added to the whole.
    is_quiet: bool = False
    rows_numbered: int = 0
    # The file or sheet being read, and whether a parent column has been found in it.
    table_name: str = ""
    table_has_parents: bool = False
    side_files: list[File] = field(default_factory=list)
    _damage: Counter[tuple[str, str]] = field(default_factory=Counter)
    _first_damage: dict[str, str] = field(default_factory=dict)

    def ahead(self, sample_rows: int | None = None) -> "Reading":
        """A second pass over the same input, which leaves no trace in the log."""
        return Reading(self.options, final=False, sample_rows=sample_rows)

    def add(self, later: "Reading") -> None:
        """Take in a pass over the next files, all but its names, as if it were part of this one."""
        log, more = self.log, later.log
        self.rows_numbered += later.rows_numbered
        self.side_files += later.side_files
        log.rows_read += more.rows_read
        log.dropped.update(more.dropped)
        log.noted.update(more.noted)
        log.damaged += more.damaged[: _PLACES_KEPT - len(log.damaged)]
        log.batch_tables += more.batch_tables
        for sentence in more.guesses:
            self.guess(sentence)
        for sentence in more.warnings:
            self.warn(sentence)

    def drop(self, reason: str, count: int = 1) -> None:
        if count:
            self.log.rows_read += count
            self.log.dropped[reason] += count

    def note(self, kind: str, count: int = 1) -> None:
        if count:
            self.log.noted[kind] += count

    def guess(self, sentence: str) -> None:
        if len(self.log.guesses) < _GUESSES_KEPT and sentence not in self.log.guesses:
            self.log.guesses.append(sentence)

    def warn(self, sentence: str) -> None:
        """Say at once, and keep in the ledger, what may have spoiled the result."""
        warnings = self.log.warnings
        if self.final and len(warnings) < _GUESSES_KEPT and sentence not in warnings:
            warnings.append(sentence)
            if not self.is_quiet:
                logger.warning("%s", sentence)

    def side_file(self, file: File | None, relative: str) -> File | None:
        """A file that explains `file`, such as a list of users. It is logged as an input."""
        found = file.beside(relative) if file else None
        if found:
            self.side_files.append(found)
        return found

    def damaged(self, name: str, place: str, seen: int, stage: str = "syntax") -> None:
        """Skip a damaged record, the last of those `seen` in its file at this stage of reading."""
        self.drop("damaged")
        self._damage[name, stage] += 1
        self._first_damage.setdefault(name, place)
        if len(self.log.damaged) < _PLACES_KEPT:
            self.log.damaged.append(f"{name}, {place}")
        if self._damage[name, stage] >= _DAMAGE_BEFORE_GIVING_UP:
            self.check_damage(name, seen, stage)

    def check_damage(self, name: str, seen: int, stage: str = "syntax") -> None:
        """Refuse a file in which most of the records `seen` were damaged."""
        damaged = self._damage[name, stage]
        if damaged * 2 > seen:
            raise InputError(
                f"{name} is mostly damaged ({damaged:,} of {seen:,} records, the first at "
                f"{self._first_damage[name]}); export it again, or check {option('format')}."
            )
