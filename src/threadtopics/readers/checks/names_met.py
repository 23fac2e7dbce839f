"""Whatever in the input could be a person's name, kept so that a deposit can be checked against it.

Records are seen as they were written, before a reader picks its fields or a filter drops rows. Of
each field the short values are kept. Of the messages' own text, only who is mentioned.
"""

import re
from collections import defaultdict
from collections.abc import Sequence, Set
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from threadtopics.readers.json.flatten import as_text, text_column
from threadtopics.readers.tables.header import name_key
from threadtopics.readers.tables.names import ROLE_KEYS

SCHEMA = pl.Schema({"field": pl.String, "value": pl.String, "count": pl.Int64})
MENTIONS = "(mentions)"
_NO_NAMES = SCHEMA.to_frame()

_PEOPLE = re.compile(
    r"author|user(?!.?agent)|handle|mention|sender|recipient|mail(?!er|ing)|account|acct|nick"
    r"|screen.?name|display.?name|owner|speaker|poster|person|member|participant|reply.?to"
    r"|commenter|moderator|creator|writer|reviewer|editor|assignee|respondent|profile|alias"
    r"|作者|用户|昵称|\b(from|to|b?cc|by|ip|phone|login|actor|autor|auteur|автор)\b"
    r"|^((full|first|last|real|given|family|sur) ?)?names?$"
)
# Under a person, as in `user.location`, only these keys name the person.
_NAMING = re.compile(r"name|title|^id$|address")
# What a person has, as in `author_flair` or `user_country`.
_ATTRIBUTE = re.compile(
    r"\b(type|role|kind|status|level|group|gender|age|lang|language|location|country|region|city"
    r"|zone|colou?r|class|count|description|bio|label|category|team|url|https)$|flair|image"
)
_TEXT = re.compile(
    r"\b(text|selftext|body|content|caption|description|desc|bio|html|tokens|rendered)\b"
)
_HANDLE_KEYS = ("screen_name", "username", "handle", "acct")
_IDS_AND_TIMES = {
    key for role in ("id", "parent_id", "thread_id", "created_at") for key in ROLE_KEYS[role]
}

_LATIN = r"A-Za-z0-9À-ɏ"
_MENTIONED = (
    rf"[{_LATIN}._+-]+@[A-Za-z0-9-]+\.[A-Za-z0-9.-]+"
    rf"|[@＠](?:[{_LATIN}_]+(?:[.@-][{_LATIN}_]+)*|[\p{{L}}\p{{M}}\p{{N}}_-]{{1,30}})"
    r"|(?:(?-u:\b)u|/users?|/profile|/people|/members?)/(?:\d+/)?[A-Za-z0-9_.-]+"
    r"|/[A-Za-z0-9_]+/status/"
)
_SIGNS_OF_MENTION = ["@", "＠", "u/", "/user", "/profile/", "/people/", "/member", "/status/"]
_AROUND_MENTION = r"^[@＠/]?(?:\w+/(?:\d+/)?)??([^/]+)(?:/status/)?$"
# A cell may list several names, also as JSON or as Python prints a list.
_LISTED = r'[^,;|\n"\[\]{}<>()，、]+'
_PASSAGE = r"^.{61}|^(?:\S+\s+){5}|^[\p{Han}\p{Hiragana}\p{Katakana}]{16}"
_CAPITALISED = r"\p{Lu}[\p{Ll}\p{M}'’-]+(?: \p{Lu}[\p{Ll}\p{M}'’-]+){1,3}"
# A link, a date, a hash or the like, or no word at all.
_CODE = r"://|^\d{4}-\d|\d\d:\d\d|(?:[0-9][A-Za-z]+){3}|^\P{L}*$"
# An object with more keys than this is a mapping of data, and its keys may be names.
_MOST_FIELDS = 200
_VALUES_AT_ONCE = 500_000


def field_words(field: str) -> str:
    """`postedBy` and `posted_by` as "posted by"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", field))).lower()


@lru_cache(maxsize=10_000)
def names_people(field: str) -> bool:
    """Whether a field's own name says that it holds people."""
    if name_key(field) in ROLE_KEYS["author"]:
        return True
    *outer, key = map(field_words, field.split("."))
    if _ATTRIBUTE.search(key):
        return False
    if outer and _NAMING.search(key) and _PEOPLE.search(outer[-1]):
        return True
    is_any_name = outer and key == "name"
    return bool(_PEOPLE.search(key)) and not is_any_name


class NamesMet:
    """`text` and `author` are the columns that the user named for those roles, if any."""

    def __init__(self, text: str | None = None, author: str | None = None) -> None:
        self._text, self._author = (name and name_key(name) for name in (text, author))
        self._waiting: defaultdict[str, list[str]] = defaultdict(list)
        self._columns: defaultdict[str, list[pl.Series]] = defaultdict(list)
        self._n_waiting = 0
        self._parts = [_NO_NAMES]

    def add_table(self, table: pl.DataFrame) -> None:
        for column in table:
            self._add_column(column.name, column)
        self._take_if_many()

    def add_flat_records(self, table: pl.DataFrame) -> None:
        """JSON objects with nothing nested, which are columns already."""
        owner = _owner("", set(table.columns))
        for column in table:
            self._add_column(_field(owner, column.name), column)
        self._take_if_many()

    def add_records(self, records: Sequence[Any], within: str = "") -> None:
        """JSON objects. A field is called by its last two keys, such as `user.name`."""
        pending: list[tuple[str, str, Sequence[Any]]] = [("", within, records)]
        while pending:
            outer, key, values = pending.pop()
            kinds = set(map(type, values))
            if str in kinds:
                self._hold(_field(outer, key), _only(str, values, kinds))
            if list in kinds:
                pending.append((outer, key, list(chain.from_iterable(_only(list, values, kinds)))))
            if dict in kinds:
                objects = _only(dict, values, kinds)
                keys = set().union(*objects)
                if len(keys) > _MOST_FIELDS:
                    pending.append((key, "*", [*keys, *(v for o in objects for v in o.values())]))
                else:
                    owner = _owner(key, keys)
                    pending += [(owner, k, [o[k] for o in objects if k in o]) for k in keys]
        self._take_if_many()

    def add_counts(self, table: pl.DataFrame) -> None:
        """Such as another's `table`."""
        self._parts.append(table)
        # Summed whenever the new rows outnumber the old, so each row is summed only a few times.
        if len(self._parts) % 64 == 0 and (
            sum(part.height for part in self._parts) > 2 * self._parts[0].height
        ):
            self._parts = [summed(self._parts)]

    def table(self) -> pl.DataFrame:
        """Each `field` and `value`, with its `count`. Nothing is held afterwards."""
        self._take_waiting()
        table, self._parts = summed(self._parts), [_NO_NAMES]
        return table

    def _hold(self, field: str, values: Sequence[str]) -> None:
        self._waiting[field] += values
        # Long values fill the memory sooner.
        self._n_waiting += len(values) + sum(map(len, values)) // 50

    def _take_if_many(self) -> None:
        if self._n_waiting > _VALUES_AT_ONCE:
            self._take_waiting()

    def _take_waiting(self) -> None:
        for field, values in self._waiting.items():
            self._add_column(as_text(field) or "", text_column("", values))
        for field, columns in self._columns.items():
            self._add_strings(field, pl.concat(columns))
        self._waiting.clear()
        self._columns.clear()
        self._n_waiting = 0

    def _add_column(self, field: str, column: pl.Series) -> None:
        column = column.alias("value")
        if isinstance(column.dtype, pl.List | pl.Array):
            self._add_column(field, column.explode(empty_as_null=False, keep_nulls=False))
        elif isinstance(column.dtype, pl.Struct):
            for inner in column.struct.unnest():
                self._add_column(f"{field}.{inner.name}", inner)
        elif column.dtype in (pl.String, pl.Categorical, pl.Enum):
            self._columns[field].append(column.cast(pl.String))
            self._n_waiting += column.len() + int(column.estimated_size()) // 50

    def _add_strings(self, field: str, values: pl.Series) -> None:
        last = field.rpartition(".")[2]
        is_chosen = name_key(field) == self._author
        is_people = is_chosen or names_people(field)
        if name_key(last) in _IDS_AND_TIMES and not (is_people and (is_chosen or last == "id")):
            return
        # Under these keys Reddit gives each message an id. A dump's would fill the memory.
        if last in ("name", "link_id") and values.str.contains("^t[13]_").all():
            return
        if is_chosen:
            field = "author"
        signs = ["://"] if is_people else _SIGNS_OF_MENTION
        if len(mentioning := values.filter(values.str.contains_any(signs))):
            found = _flat(mentioning.str.extract_all(_MENTIONED)).str.extract(_AROUND_MENTION)
            self._keep(MENTIONS, _counted(found))
        if not is_people:
            is_text = name_key(last) in ROLE_KEYS["text"] or _TEXT.search(field_words(last))
            if is_text or name_key(field) == self._text:
                return
        values = values.filter(~values.str.contains(r"^(?:\w+://\S*|\P{L}*|\d{4}-\d.*)$"))
        value = pl.col("value")
        pieces = value.str.extract_all(_LISTED)
        if not is_people:
            pieces = (
                pl.when(pieces.list.eval(pl.element().str.contains(_PASSAGE)).list.any())
                .then(value.str.extract_all(_CAPITALISED))
                .otherwise(pieces)
            )
        if values.count():
            self._keep(
                field,
                _counted(values)
                .with_columns(value=pieces)
                .explode("value", empty_as_null=False, keep_nulls=False)
                .with_columns(value.str.strip_chars(" \t\r'").str.head(100))
                .filter(value.str.contains(r"\p{L}") if is_people else ~value.str.contains(_CODE)),
            )

    def _keep(self, field: str, counts: pl.DataFrame) -> None:
        self.add_counts(counts.select(pl.lit(field).alias("field"), "value", "count"))


def summed(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """In order of field and value. For millions of names, `group_by` takes twice the memory."""
    table = pl.concat(tables)
    field = table["field"].cast(pl.Enum(table["field"].unique().sort())).to_physical().to_numpy()
    order = table["value"].arg_sort().to_numpy()
    order = order[np.argsort(field[order], kind="stable")]
    values = table["value"].gather(order)
    is_new = values.ne_missing(values.shift()).to_numpy() | (np.diff(field[order], prepend=-1) != 0)
    starts = np.flatnonzero(is_new)
    counts = np.add.reduceat(table["count"].to_numpy()[order], starts)
    return table.drop("count")[order[starts]].with_columns(count=counts)


def _owner(key: str, keys: Set[str]) -> str:
    """Beside a handle, `name` is a person's, whatever the object is called."""
    return key if keys.isdisjoint(_HANDLE_KEYS) or "name" not in keys else "user"


def _field(owner: str, key: str) -> str:
    return f"{owner}.{key}" if owner else key


def _only(kind: type, values: Sequence[Any], kinds: set[type]) -> Sequence[Any]:
    return values if len(kinds) == 1 else [value for value in values if type(value) is kind]


def _flat(lists: pl.Series) -> pl.Series:
    return lists.explode(empty_as_null=False, keep_nulls=False)


def _counted(values: pl.Series) -> pl.DataFrame:
    return values.drop_nulls().value_counts().cast({"count": pl.Int64})
