"""The formats, and the one way in: `read_messages`."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from typing import Any

import polars as pl

from threadtopics.errors import InputError
from threadtopics.progress import progress
from threadtopics.readers.checks.limits import MEGABYTE
from threadtopics.readers.checks.parent_fields import parent_field
from threadtopics.readers.contract import ReadLog, ReadOptions
from threadtopics.readers.dates import DateReader
from threadtopics.readers.files.content import File
from threadtopics.readers.files.inputs import find_files, fingerprint
from threadtopics.readers.filters import Filters
from threadtopics.readers.formats import lines, table
from threadtopics.readers.formats.chat import discord, slack, teams, telegram, whatsapp, zulip
from threadtopics.readers.formats.collected import convokit, fourcat, meta, zeeschuimer
from threadtopics.readers.formats.forums import (
    fourchan,
    github,
    hacker_news,
    lemmy,
    reddit,
    reddit_api,
    stack_exchange,
    youtube,
)
from threadtopics.readers.formats.mail import mbox
from threadtopics.readers.formats.microblogs import (
    bluesky,
    mastodon,
    mastodon_outbox,
    twarc_csv,
    weibo,
    weibo2014,
    weibo_ced,
    x_archive,
    x_v1,
    x_v2,
)
from threadtopics.readers.messages import ByFile, Format
from threadtopics.readers.parts import Kept, Outcome, Part, Shapes
from threadtopics.readers.reading import Reading
from threadtopics.readers.recognise import Recogniser
from threadtopics.readers.sources import Source, frame_source
from threadtopics.readers.tables.columns import possible_parents
from threadtopics.readers.tables.frames import is_frame
from threadtopics.readers.tables.ids import PLACEHOLDERS

# A record is offered to these in turn, so the loosest tests come last.
_MODULES = (
    x_v1, x_v2, x_archive, twarc_csv, zeeschuimer, fourcat, reddit_api, bluesky, mastodon, weibo,
    weibo_ced, weibo2014, hacker_news, youtube, slack, discord, telegram, convokit, mbox,
    mastodon_outbox, teams, zulip, lemmy, fourchan, github, meta, stack_exchange, whatsapp, reddit,
    table, lines,
)  # fmt: skip
FORMATS: dict[str, Format] = {module.FORMAT.name: module.FORMAT for module in _MODULES}

# The sources of each format, in the order given.
Plan = list[tuple[Format, list[Source]]]
# Reads some of the parts elsewhere, from the first on, and gives their outcomes in order.
Spread = Callable[[list[Part]], Iterable[Outcome[Kept]]]

# Smaller files are read together, so that a part is worth sending to a worker.
PART_BYTES = 2 * MEGABYTE


def read_messages(
    inputs: Sequence[Any], options: ReadOptions, log: ReadLog
) -> Iterator[pl.DataFrame]:
    """Yield the messages of files, folders, zip archives, patterns, `-` and data frames.

    The batches follow `readers.contract`. `log` is complete when the last has been taken.
    """
    return read_spread(inputs, options, log, lambda parts: ())


def read_spread(
    inputs: Sequence[Any], options: ReadOptions, log: ReadLog, spread: Spread[Kept]
) -> Iterator[pl.DataFrame | Kept]:
    """The same, but for a batch that `spread` read it yields what was kept of that."""
    filters = Filters(options)
    reading = Reading(options, log)
    with ExitStack() as stack:
        plan = _plan(inputs, reading, stack)
        reading.placeholder_ids = cache(partial(_placeholder_ids, plan, reading))
        reading.parent_columns = cache(partial(_parent_columns, plan, reading))
        files = [source.file for _, sources in plan for source in sources if source.file]
        advance = stack.enter_context(progress("Reading", sum(file.size for file in files)))
        for file in files:
            file.on_progress, file.reached = advance, 0
        for found, sources in plan:
            yield from _read(found, sources, filters, reading, spread)
        filters.account(reading)
        _log_inputs(plan, [*files, *reading.side_files], log)
    if not log.rows_read:
        raise InputError(f"{plan[0][1][0].name} has no rows; check that the export finished.")


def _plan(inputs: Sequence[Any], reading: Reading, stack: ExitStack) -> Plan:
    recogniser = Recogniser(FORMATS, reading)
    planned = []
    for position, given in enumerate(inputs, 1):
        if isinstance(given, str | os.PathLike):
            planned += recogniser.files(find_files(given, stack))
        elif is_frame(given):
            name = f"The data frame (input {position})" if len(inputs) > 1 else "The data frame"
            planned.append(recogniser.source(frame_source(given, name)))
        else:
            raise InputError(
                f"A {type(given).__name__} cannot be read; give a path or a data frame."
            )
    if recogniser.own_inputs and len(planned) > len(recogniser.own_inputs):
        reading.warn(
            f"{recogniser.own_inputs[0]} was written by threadtopics, and is read with the other "
            "inputs as it was named; it may bring back messages that were deleted from them."
        )
    groups: dict[str, tuple[Format, list[Source]]] = {}
    for found, source in recogniser.together(planned):
        groups.setdefault(found.name, (found, []))[1].append(source)
        name = source.container if found.name == "table" else found.name
        if name not in reading.log.formats:
            reading.log.formats.append(name)
    if not groups:
        raise InputError("No input was given; name a file, a folder or a data frame.")
    return list(groups.values())


def _read(
    found: Format, sources: list[Source], filters: Filters, reading: Reading, spread: Spread[Kept]
) -> Iterator[pl.DataFrame | Kept]:
    def whole_column() -> Iterator[pl.Series]:
        again = found.read(sources, reading.ahead())
        return (batch["created_at"] for batch in again if "created_at" in batch.columns)

    name = sources[0].name + (f" (and {len(sources) - 1:,} more)" if sources[1:] else "")
    dates = DateReader(name, reading, whole_column, found.zone_hours)
    # A JSON key may first appear late, so only a header tells at once which columns there are.
    has_header = not any(source.is_json or source.container == "mail" for source in sources)
    settled, groups = found, [sources]
    if isinstance(found.read, ByFile):
        settled, groups = replace(found, read=found.read.settle(sources, reading)), _cut(sources)
    parts = [Part(settled, group, reading.options, name, has_header) for group in groups]
    shapes, done = Shapes(), 0
    for outcome in spread(parts) if parts[1:] else ():
        reading.add(outcome.reading)
        filters.add(outcome.filters)
        shapes.add(outcome.shapes)
        if reading.log.names:
            reading.log.names.add_counts(outcome.names)
        for file in parts[done].files:
            file.reach(file.size)
        done += 1
        yield from outcome.kept
    for part in parts[done:]:
        yield from part.read(reading, filters, shapes, dates)
    for current, met in shapes.columns.items():
        filters.check(met, current)
    if not shapes.names_parents and (field := parent_field(sources, reading)):
        reading.log.unread_parents[name] = field
    reading.log.without_parents += (name for name, has in shapes.has_parents.items() if not has)


def _cut(sources: list[Source]) -> list[list[Source]]:
    """By the files' sizes alone. Frames and open archives cannot be handed to a worker."""
    groups: list[list[Source]] = []
    size = PART_BYTES
    for source in sources:
        if not source.file or source.file.archive:
            return [sources]
        if size >= PART_BYTES:
            groups.append([])
            size = 0
        groups[-1].append(source)
        size += source.file.size
    return groups


def _parent_columns(plan: Plan, reading: Reading) -> set[str]:
    """Read the tables once more, as a name such as `responds_to` counts only if it holds ids."""
    ids, values = [], defaultdict(list)
    for batch in _tables_ahead(plan, reading):
        ids.append(batch["id"].hash())
        for name, parents in possible_parents(batch.drop("parent_id")).items():
            values[name].append(parents.filter(~parents.is_in(PLACEHOLDERS)).hash())
    known = pl.concat(ids).implode()
    return {name for name, parts in values.items() if pl.concat(parts).is_in(known).any()}


def _tables_ahead(plan: Plan, reading: Reading) -> Iterator[pl.DataFrame]:
    for found, sources in plan:
        if found.takes_column_names:
            yield from found.read(sources, reading.ahead())


def _placeholder_ids(plan: Plan, reading: Reading) -> set[str]:
    """Read the tables once more, as `0` means "no parent" only if no message has that id."""
    return {
        value
        for batch in _tables_ahead(plan, reading)
        for value in batch["id"].filter(batch["id"].is_in(PLACEHOLDERS)).unique()
    }


def _log_inputs(plan: Plan, files: list[File], log: ReadLog) -> None:
    log.inputs += map(fingerprint, {file.on_disk: file for file in files}.values())
    frames = sum(source.file is None for _, sources in plan for source in sources)
    log.inputs += [{"path": "<frame>"} for _ in range(frames)]
