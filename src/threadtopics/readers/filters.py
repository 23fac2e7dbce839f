"""Filters on date, community, author, language and any other column, applied to each batch."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from difflib import get_close_matches
from functools import partial

import polars as pl

from threadtopics.errors import SettingError, option
from threadtopics.readers.contract import (
    AUTHOR_ID,
    BOT,
    EXCLUDED,
    NUMBERED,
    PRIVATE_COLUMNS,
    RANK,
    ReadOptions,
)
from threadtopics.readers.reading import Reading
from threadtopics.readers.tables.header import name_key
from threadtopics.readers.tables.names import ROLE_KEYS, role_keys
from threadtopics.readers.where import has_value, matching_column, no_such_column, values_by_column
from threadtopics.wording import first_few

# An excluded message keeps only what places it, and its replies, in a thread.
_KEPT_WHEN_EXCLUDED = ("id", "parent_id", "thread_id", "source", RANK, NUMBERED, EXCLUDED)
# `RemindMeBot`, `stats_bot` and `dependabot[bot]`, but not `Talbot` or `Abbot`.
_BOT_NAME = r"^AutoModerator$|[a-z0-9]Bot\d*$|(?i:(?:^|[-_. ])bot\d*$|^bot[-_]|\[bot\]$)"
_TYPES: dict[str, pl.DataType] = {
    "created_at": pl.Datetime("us", "UTC"),
    BOT: pl.Boolean(),
    **dict.fromkeys(("community", "language", "author", AUTHOR_ID), pl.String()),
}
# What a condition calls its column, whose own name polars could take for a pattern.
_CELL = "cell"
_SPELLINGS_KEPT = 10_000
_VALUES_NAMED = 20


@dataclass
class _Filter:
    # The keyword of its option, and the reason under which it counts rows.
    keyword: str
    reason: str
    # The input must have one of these, and the first is named if it has none.
    columns: tuple[str, ...]
    # Given the batch's types and some of the values: whether a row has one of those.
    matches: Callable[[pl.Schema, Sequence[str]], pl.Expr]
    values: Sequence[str] = ()
    keeps_matches: bool = False
    # What has been met so far. Values of the input are kept to suggest one for a typing error.
    matched: set[str] = field(default_factory=set)
    spellings: dict[str, None] = field(default_factory=dict)
    dropped: int = 0
    has_matched: bool = False

    def sources(self, columns: Collection[str], options: ReadOptions) -> dict[str, str]:
        """For each of its columns that the input has, the name that it has there."""
        if self.keyword != "where":
            return {name: name for name in self.columns if name in columns}
        wanted = self.columns[0]
        # A column that was read as the author, say, no longer has the input's name.
        roles = [role for role in ROLE_KEYS if name_key(wanted) in role_keys(role, options)]
        public = [name for name in columns if name not in PRIVATE_COLUMNS]
        matches = (matching_column(name, public) for name in (wanted, *roles))
        found = next(filter(None, matches), None)
        return {_CELL: found} if found else {}

    def excludes(self, batch: pl.DataFrame, options: ReadOptions) -> pl.Series:
        sources = self.sources(batch.columns, options)
        blank = pl.repeat(None, batch.height, dtype=pl.String, eager=True)
        names = (_CELL,) if self.keyword == "where" else self.columns
        cells = pl.DataFrame({n: batch[sources[n]] if n in sources else blank for n in names})
        cells = cells.cast({name: _TYPES[name] for name in names if name in _TYPES})
        found = cells.select(self.matches(cells.schema, self.values).fill_null(False)).to_series()
        self.has_matched |= found.any()
        if len(self.matched) < len(self.values):
            self._tick_off(cells, found)
        return ~found if self.keeps_matches else found

    def _tick_off(self, cells: pl.DataFrame, found: pl.Series) -> None:
        met = cells.filter(found).unique()
        for value in set(self.values) - self.matched if met.height else ():
            if met.select(self.matches(cells.schema, [value]).any()).item():
                self.matched.add(value)
        if cells.dtypes[0] == pl.String and len(self.spellings) < _SPELLINGS_KEPT:
            spellings = cells.to_series().drop_nulls().unique(maintain_order=True)
            self.keep_spellings(spellings.head(_SPELLINGS_KEPT).str.head(100))

    def keep_spellings(self, spellings: Iterable[str]) -> None:
        met = self.spellings | dict.fromkeys(spellings)
        self.spellings = dict.fromkeys(list(met)[:_SPELLINGS_KEPT])


class Filters:
    def __init__(self, options: ReadOptions) -> None:
        self.options, self.filters = options, _filters(options)

    def check(self, columns: Collection[str], name: str) -> None:
        """Refuse a filter for which the input has no column."""
        for rule in self.filters:
            if rule.sources(columns, self.options):
                continue
            if rule.keyword == "where":
                listed = [column for column in columns if not column.startswith("_")]
                raise no_such_column(name, rule.columns[0], listed)
            raise SettingError(
                f"{name} has no {rule.columns[0]} for {option(rule.keyword)} to filter on; "
                "leave the option out, or add that column."
            )

    def apply(self, batch: pl.DataFrame, reading: Reading, apart: bool) -> pl.DataFrame:
        """Count the batch and blank what is excluded. `apart`: no reply leaves its community."""
        reading.log.rows_read += batch.height
        if EXCLUDED not in batch.columns and not self.filters:
            return batch.drop(BOT, AUTHOR_ID, strict=False)
        if EXCLUDED not in batch.columns:
            batch = batch.with_columns(pl.lit(False).alias(EXCLUDED))
        for rule in self.filters:
            hit = rule.excludes(batch, self.options) & ~batch[EXCLUDED]
            if count := int(hit.sum()):
                reading.log.dropped[rule.reason] += count
                rule.dropped += count
            if apart and rule.reason == "other_community":
                batch = batch.filter(~hit)
            else:
                batch = batch.with_columns(pl.col(EXCLUDED) | hit)
        batch = batch.drop(BOT, AUTHOR_ID, strict=False)
        kept = ~pl.col(EXCLUDED)
        blanked = pl.when(kept).then(pl.exclude(_KEPT_WHEN_EXCLUDED)).name.keep()
        return batch.with_columns(blanked).with_columns(pl.col("text").fill_null(""))

    def add(self, later: "Filters") -> None:
        """Take in what the same filters met in the next files."""
        for rule, more in zip(self.filters, later.filters, strict=True):
            rule.matched |= more.matched
            rule.dropped += more.dropped
            rule.has_matched |= more.has_matched
            rule.keep_spellings(more.spellings)

    def account(self, reading: Reading) -> None:
        """After the last batch: log what each filter did, and warn of what matched nothing."""
        for rule in (rule for rule in self.filters if rule.reason != "no_date"):
            unmatched = [value for value in rule.values if value not in rule.matched]
            reading.log.filters.append(
                {
                    "option": rule.keyword,
                    "column": rule.columns[0],
                    "matched": [value for value in rule.values if value in rule.matched],
                    "unmatched": unmatched,
                    "dropped": rule.dropped,
                }
            )
            if doubtful := [each for each in unmatched if each not in reading.log.matched_before]:
                reading.warn(_matched_nothing(rule, doubtful))
            elif rule.keyword == "exclude_bots" and not rule.has_matched:
                reading.warn(
                    f"{option('exclude_bots', True)} matched no author, so it left nothing out; "
                    f"name any bots with {option('exclude_authors')}."
                )


def _matched_nothing(rule: _Filter, values: list[str]) -> str:
    prefix = f"{rule.columns[0]}=" if rule.keyword == "where" else ""
    named = first_few([repr(prefix + value) for value in values], _VALUES_NAMED)
    alike = get_close_matches(values[0], sorted(rule.spellings), n=1, cutoff=0.75)
    remedy = f"did you mean {alike[0]!r}?" if alike else "check the spelling."
    return f"{option(rule.keyword)} {named} matched no message; {remedy}"


def _filters(options: ReadOptions) -> list[_Filter]:
    rules = []
    if names := _distinct(options.communities):
        rules.append(_Filter("communities", "other_community", ("community",), _named, names, True))
    rules += _date_filters(options)
    if names := _distinct(options.exclude_authors):
        columns = ("author", AUTHOR_ID)
        rules.append(_Filter("exclude_authors", "excluded_author", columns, _named, names))
    if options.exclude_bots:
        is_bot = pl.col(BOT) | pl.col("author").str.contains(_BOT_NAME)
        rules.append(_Filter("exclude_bots", "bots", ("author", BOT), partial(_fixed, is_bot)))
    if codes := _distinct(options.languages):
        rules.append(
            _Filter("languages", "other_language", ("language",), _in_language, codes, True)
        )
    for column, values in values_by_column(options.where).items():
        matches = _has_language if name_key(column) in ROLE_KEYS["language"] else _has_value
        rules.append(_Filter("where", "other_value", (column,), matches, values, True))
    return rules


def _distinct(values: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(values))


def _fixed(test: pl.Expr, schema: pl.Schema, values: Sequence[str]) -> pl.Expr:
    return test


def _named(schema: pl.Schema, names: Sequence[str]) -> pl.Expr:
    wanted = [_bare(name) for name in names]
    return pl.any_horizontal(_bare_column(column).is_in(wanted) for column in schema)


def _in_language(schema: pl.Schema, codes: Sequence[str]) -> pl.Expr:
    """`pt` matches `pt-BR`, and any of a message's several languages will do."""
    listed = "|".join(pl.escape_regex(code.strip()) for code in codes)
    language = pl.first().cast(pl.String).fill_null("")
    return language.str.contains(rf"(?i)(?:^|,)\s*(?:{listed})(?:[-_][^,]*)?(?:,|$)")


def _has_value(schema: pl.Schema, values: Sequence[str]) -> pl.Expr:
    return has_value(pl.col(_CELL), schema[_CELL], values)


def _has_language(schema: pl.Schema, values: Sequence[str]) -> pl.Expr:
    is_text = schema[_CELL] == pl.String
    return _in_language(schema, values) if is_text else _has_value(schema, values)


def date_range(since: str | None, until: str | None) -> tuple[datetime | None, datetime | None]:
    """The first and the last instant that are kept."""
    start = _period(option("since"), since)[0] if since else None
    end = _period(option("until"), until)[1] if until else None
    if start and end and start > end:
        raise SettingError(
            f"{option('since', since)} lies after {option('until', until)}; swap them."
        )
    return start, end


def _date_filters(options: ReadOptions) -> list[_Filter]:
    start, end = date_range(options.since, options.until)
    time = pl.col("created_at")
    tests = [("since", "before_since", time < start)] if start else []
    tests += [("until", "after_until", time > end)] if end else []
    tests += [(tests[0][0], "no_date", time.is_null())] if tests else []
    return [
        _Filter(keyword, reason, ("created_at",), partial(_fixed, test))
        for keyword, reason, test in tests
    ]


def _period(name: str, text: str) -> tuple[datetime, datetime]:
    """The first and last instant of a year, a month, a day or a moment."""
    text = text.strip()
    try:
        if re.fullmatch(r"\d{4}(-\d\d)?", text):
            start = datetime.fromisoformat((text + "-01-01")[:10])
            months = start.month - 1 + (12 if len(text) == 4 else 1)
            after = start.replace(year=start.year + months // 12, month=months % 12 + 1)
        else:
            start = datetime.fromisoformat(text)
            after = start + (timedelta(days=1) if len(text) <= 10 else timedelta(microseconds=1))
        zone = start.tzinfo or UTC
        first, last = (t.replace(tzinfo=zone).astimezone(UTC) for t in (start, after))
    except (ValueError, OverflowError):
        raise SettingError(
            f"{name} {text} is not a date; write it like 2024-05-31 or 2024-05-31T18:00."
        ) from None
    return first, last - timedelta(microseconds=1)


_SIGIL = r"^(?:/?[ru]/|[#@])"


def names_community(options: ReadOptions, name: object) -> bool:
    """Whether `--community` asks for this one. A private chat is read only then."""
    return _bare(str(name)) in map(_bare, options.communities)


def _bare(name: str) -> str:
    return re.sub(_SIGIL, "", name.strip().lower())


def _bare_column(name: str) -> pl.Expr:
    return pl.col(name).str.to_lowercase().str.replace(_SIGIL, "")
