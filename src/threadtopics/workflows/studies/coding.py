"""Keep samples and people's codes in a run's log."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from msgspec.structs import replace

from threadtopics.analysis.coding.codes import entries_of, is_current
from threadtopics.analysis.coding.context import MessageToCode, in_context
from threadtopics.analysis.coding.sampling import declared_sample, draw_sample, rows_of
from threadtopics.analysis.columns import find_name
from threadtopics.errors import InputError, SettingError, option
from threadtopics.progress import logger
from threadtopics.readers.contract import ROW
from threadtopics.store.stored_run import StoredRun
from threadtopics.store.topics.edits import Code, Codes, CodingSample, Entry
from threadtopics.store.topics.topic_map import LONGEST_NAME
from threadtopics.studies.cells import listed, plain, quoted
from threadtopics.studies.choices import Choice, choices_of, no_code, read_code
from threadtopics.workflows.edit import rewrite

_CODE_COLUMNS = ("code", "label", "topic")
_UNNAMED_CODER = "coder"


@dataclass(frozen=True)
class ToCode:
    """The next `messages` and the `choices`. Of the `total` in the samples, `done` are coded."""

    messages: list[MessageToCode]
    choices: list[Choice]
    done: int
    total: int


def add_sample(path: Path, n: int, seed: int, longest_part: int | None = None) -> CodingSample:
    sample = draw_sample(StoredRun(path), n, seed, longest_part)

    def change(run: StoredRun) -> dict[str, Any]:
        if sample not in run.edits:
            return {"edits": [*run.edits, sample]}
        logger.info("This sample was drawn before; for a further one, change %s.", option("seed"))
        return {"edits": run.edits}

    rewrite(path, change)
    return sample


def to_code(run: StoredRun, coder: str | None, n: int) -> ToCode:
    done = {
        message
        for entry in entries_of(run.edits, Codes)
        if (coder is None or plain(entry.coder) == plain(coder))
        and entry.sampled
        and is_current(entry, run.topic_map)
        for message in entry.codes
    }
    # A sample from before an update cannot stand for the messages that were added.
    samples = [
        sample
        for sample in entries_of(run.edits, CodingSample)
        if not sample.declared and sample.population == run.manifest.ledger["messages"]
    ]
    drawn = dict.fromkeys(message for sample in samples for message in sample.messages)
    present = rows_of(run, list(drawn))
    waiting = [message for message in drawn if message in present and message not in done]
    shown = in_context(run, waiting[: max(n, 0)])
    return ToCode(shown, choices_of(run), len(present) - len(waiting), len(present))


def record_code(path: Path, message: str, code: int | str | None, coder: str) -> None:
    def change(run: StoredRun) -> dict[str, Any]:
        if not rows_of(run, [message]):
            raise SettingError(f"The run has no message with the id {quoted(message)}.")
        if code is None:
            return {"edits": _without(run.edits, coder, {message})}
        choices = choices_of(run)
        exact = (choice.value for choice in choices if choice.value == code)
        if (chosen := next(exact, read_code(str(code), choices))) is None:
            raise SettingError(f"{no_code(str(code))}.")
        sampled = message in _drawn(run.edits)
        entry = Codes(coder, None, {message: chosen}, run.topic_map.members(), sampled)
        return {"edits": with_codes(run.edits, [entry])}

    rewrite(path, change, log_only=True)


def add_table(
    path: Path, table: Any, coder: str | None, *, random: bool, rest_as_other: bool
) -> None:
    """From a file or a frame with the columns `id` and `code`, and perhaps `coder`."""
    name, rows = _read(table)

    def change(run: StoredRun) -> dict[str, Any]:
        by_coder, messages = _checked(
            run, name, rows, coder, random=random, rest_as_other=rest_as_other
        )
        log = run.edits
        if random and (sample := declared_sample(run, messages)) not in log:
            log = [*log, sample]
        meanings, sampled = run.topic_map.members(), _drawn(log).issuperset(messages)
        entries = [Codes(who, None, by_coder[who], meanings, sampled) for who in sorted(by_coder)]
        return {"edits": with_codes(log, entries)}

    rewrite(path, change)


def drop_coder(path: Path, coder: str) -> None:
    def change(run: StoredRun) -> dict[str, Any]:
        if not (coders := sorted({entry.coder for entry in entries_of(run.edits, Codes)})):
            raise SettingError(f"{path} has no codes to drop.")
        log = _without(run.edits, find_name(coder, coders, "coder"))
        coded = {message for entry in entries_of(log, Codes) for message in entry.codes}
        declared = [each for each in entries_of(log, CodingSample) if each.declared]
        empty = [sample for sample in declared if coded.isdisjoint(sample.messages)]
        return {"edits": [entry for entry in log if entry not in empty]}

    rewrite(path, change)


def with_codes(log: list[Entry], entries: Iterable[Codes]) -> list[Entry]:
    """A coder's new code for a message replaces the old one."""
    for new in entries:
        spellings = {plain(entry.coder): entry.coder for entry in entries_of(log, Codes)}
        new = replace(new, coder=spellings.get(plain(new.coder)) or _coder_name(new.coder))
        if not new.sampled:  # What someone picked must not take a drawn message's code away.
            own = (e for e in entries_of(log, Codes) if e.sampled and e.coder == new.coder)
            if again := new.codes.keys() & {message for entry in own for message in entry.codes}:
                raise InputError(
                    f"{new.coder} has coded {quoted(min(again))} in a random sample, and this "
                    f"table is none; give its codes another name with {option('coder')}."
                )
        log = _without(log, new.coder, new.codes.keys())
        alike = (e for e in entries_of(log, Codes) if replace(e, codes=new.codes) == new)
        old = next(alike, None)
        codes = dict(sorted(((old.codes if old else {}) | new.codes).items()))
        log = [*(entry for entry in log if entry is not old), replace(new, codes=codes)]
    return log


def _drawn(log: list[Entry]) -> set[str]:
    return {message for sample in entries_of(log, CodingSample) for message in sample.messages}


def _without(log: list[Entry], coder: str, messages: Iterable[str] | None = None) -> list[Entry]:
    """Without a coder's codes for these messages, or for all."""
    kept: list[Entry] = []
    for entry in log:
        if isinstance(entry, Codes) and plain(entry.coder) == plain(coder):
            gone = set(entry.codes if messages is None else messages)
            if not (codes := {key: code for key, code in entry.codes.items() if key not in gone}):
                continue
            entry = replace(entry, codes=codes)
        kept.append(entry)
    return kept


def _coder_name(name: str) -> str:
    name = " ".join(name.encode(errors="replace").decode().split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise SettingError(f"Give the coder a name of 1 to {LONGEST_NAME} characters.")
    return name


def _read(table: Any) -> tuple[str, list[dict[str, Any]]]:
    from threadtopics.readers.tables.filled_in import read_table
    from threadtopics.readers.tables.frames import is_frame

    name = "The data frame" if is_frame(table) else str(table)
    frame = read_table(table, expect=["id"], called=name)
    codes = next((column for column in _CODE_COLUMNS if column in frame.columns), None)
    if codes is None:
        raise InputError(f"{name} needs the columns id and code; name them so in its header.")
    coder = pl.col("coder") if "coder" in frame.columns else pl.lit(None)
    cells = frame.select(ROW, "id", code=codes, coder=coder).cast(pl.String)
    return name, cells.to_dicts()


def _codes(run: StoredRun, name: str, cells: set[str], *, rest_as_other: bool) -> dict[str, Code]:
    choices = choices_of(run)
    codes = {cell: read_code(cell, choices) for cell in cells if plain(cell)}
    unknown = sorted({quoted(cell) for cell, code in codes.items() if code is None})
    if unknown and not rest_as_other:
        raise InputError(
            f"{name} has codes that are not the id or name of one topic, nor 'other' or 'none': "
            f"{listed(unknown)}. Rename topics to match them, or add "
            f"{option('rest_as_other', True)} to count them as another subject."
        )
    return {cell: "other" if code is None else code for cell, code in codes.items()}


def _checked(
    run: StoredRun,
    name: str,
    rows: list[dict[str, Any]],
    coder: str | None,
    *,
    random: bool,
    rest_as_other: bool,
) -> tuple[dict[str, dict[str, Code]], list[str]]:
    """The codes of each coder, and the messages of the table's sample, coded or not."""
    rows = [row for row in rows if plain(row["code"]) or (random and plain(row["id"]))]
    # A spreadsheet may have kept the apostrophe that marks an id as text, and pandas writes 7.0.
    written = [(row["id"] or "").strip() for row in rows]
    spellings = [(each, each.lstrip("'").removesuffix(".0")) for each in written]
    known = rows_of(run, [spelling for pair in spellings for spelling in pair])
    codes = _codes(run, name, {row["code"] for row in rows}, rest_as_other=rest_as_other)
    by_coder: dict[str, dict[str, Code]] = {}
    messages, problems = set(), []
    for row, pair in zip(rows, spellings, strict=True):
        place, message = f"row {row[ROW]}", next((each for each in pair if each in known), None)
        who = (row["coder"] or "").strip() or coder or _UNNAMED_CODER
        if message is None:
            problems.append(f"{place}: the run has no message {quoted(row['id'])}")
            continue
        messages.add(message)
        if (code := codes.get(row["code"])) is None:
            continue
        if by_coder.setdefault(who, {}).setdefault(message, code) != code:
            problems.append(
                f"{place}: {quoted(message)} has another code above (two people need two names "
                "in the column 'coder')"
            )
    if problems:
        raise InputError(f"{name}, {listed(problems)}.")
    if not by_coder:
        raise InputError(f"{name} holds no codes; fill in the column 'code'.")
    return by_coder, sorted(messages)
