"""Which column of a table holds which part of a message."""

import re

import polars as pl

from threadtopics.errors import InputError, option
from threadtopics.readers.contract import ROW, ReadOptions
from threadtopics.readers.sources import NoMessagesError
from threadtopics.readers.tables.cells import as_string
from threadtopics.readers.tables.header import name_key
from threadtopics.readers.tables.names import (
    POST_KEYS,
    ROLE_KEYS,
    ROLE_OPTIONS,
    named_columns,
    room_column,
)

# These often name the post that a row belongs to, and not the row.
_MAYBE_NOT_OWN_ID = {"postid", "docid", "cid", "mid", "tweetid", "statusid"}
# Other names that may mean the parent. The column's values must bear that out.
MAY_BE_PARENT = re.compile(
    "(?:(?<!is)(?<!has)parent|(?:repl(?:y|ies|ied|ying)|respon(?:ds?|se)|answers?)to)"
    "(?:comment|message|msg|post|tweet|status|utterance)?(?:id|idstr|uri|url|key)?$"
)
_CLIENT_APP = r"(?i)<a href|twitter (?:for|web)|tweetdeck|iphone|ipad|android|web app|客户端"
_SOURCE_IS_CLIENT = re.compile("inreplytostatusid|referencedtweets|retweetcount|repostscount")


def find_roles(table: pl.DataFrame, options: ReadOptions) -> dict[str, str]:
    """The column for each role that the table fills."""
    names = [name for name in table.columns if name != ROW]
    keys = {name: name_key(name) for name in names}
    roles = {}
    for role, wanted in named_columns(options).items():
        alike = [name for name in names if keys[name] == name_key(wanted) != ""]
        if wanted in names or alike:
            roles[role] = wanted if wanted in names else alike[0]
    free = [name for name in names if name not in roles.values()]
    candidates = {
        role: sorted(
            (name for name in free if keys[name] in role_keys and _suits(role, table[name])),
            key=lambda name: (role_keys.index(keys[name]), name != role, name),
        )
        for role, role_keys in ROLE_KEYS.items()
        if role not in named_columns(options)
    }
    roles |= {role: found[0] for role, found in candidates.items() if found}
    if options.chat and (room := room_column([n for n in free if _suits("community", table[n])])):
        roles.setdefault("community", room)
    if len(candidates.get("text", ())) > 1:
        roles["text"] = _own_text(table, candidates["text"])
    if "text" in roles and _is_of_comment(roles["text"]):
        # Beside its comment, a row often repeats the id, author and time of the post.
        for role in candidates.keys() & roles.keys() & {"id", "author", "created_at"}:
            roles[role] = next(filter(_is_of_comment, candidates[role]), roles[role])
    if "id" in roles and "parent_id" in candidates.keys() - roles.keys():
        roles |= _parent_by_values(table, roles["id"], free)
    if len(candidates.get("id", ())) > 1 and "parent_id" in roles:
        roles["id"] = max(
            [roles["id"], *candidates["id"]],
            key=lambda name: _links(table, name, roles["parent_id"]),
        )
    if "thread_id" in roles and roles["thread_id"] == roles.get("id"):
        del roles["thread_id"]
    if "source" in roles and (
        any(_SOURCE_IS_CLIENT.search(key) for key in keys.values())
        or _replies_cross_sources(table, roles)
    ):
        del roles["source"]
    return roles


def possible_parents(table: pl.DataFrame) -> dict[str, pl.Series]:
    """The values, as ids, of each filled column whose name may mean the parent."""
    likely = (column for column in table if MAY_BE_PARENT.search(name_key(column.name)))
    values = {column.name: _as_ids(column).drop_nulls() for column in likely}
    return {name: ids for name, ids in values.items() if ids.len()}


def other_texts(table: pl.DataFrame, name: str) -> list[pl.Series]:
    """Columns with text only where this one has none, as in stacked posts and comments."""
    return [
        column
        for column in table
        if column.name != name
        and name_key(column.name) in ROLE_KEYS["text"]
        and column.dtype == pl.String
        and not ((as_string(table[name]) != "") & (column != "")).any()
        and _sentences(column).len()
    ]


def check_roles(
    roles: dict[str, str], table: pl.DataFrame, name: str, options: ReadOptions
) -> None:
    """Refuse a table whose first batch lacks a column that is needed."""
    names = [column for column in table.columns if column != ROW]
    listed = ", ".join(repr(column[:40]) for column in names[:15]) or "its columns"
    listed += ", ..." * (len(names) > 15)
    for role, wanted in named_columns(options).items():
        if role not in roles:
            error = NoMessagesError if role == "text" else InputError
            raise error(
                f"{name} has no column {wanted!r}; give {option(ROLE_OPTIONS[role])} one of "
                f"{listed}."
            )
    if "text" not in roles and "tokens" not in roles:
        raise NoMessagesError(
            f"{name} has no text column among {listed}; name it with {option('text')}, or add a "
            "header row."
        )
    if "parent_id" in roles and "id" not in roles and table[roles["parent_id"]].count():
        raise InputError(
            f"{name} has the parent column {roles['parent_id']!r} but no id column among {listed}; "
            f"name it with {option('id')}."
        )


def _suits(role: str, column: pl.Series) -> bool:
    key = name_key(column.name)
    if role == "tokens":
        # Under this name people also keep a count.
        if column.dtype != pl.String:
            return isinstance(column.dtype, pl.List | pl.Array) and column.dtype.inner == pl.String
        return column.str.contains(r"^\s*[\d.,]+\s*$").sum() * 2 < column.count()
    if column.dtype.is_nested():
        # Parents in a shape that cannot be read are refused later, and never just carried.
        return key == "parentid" or (role == "language" and column.dtype == pl.List(pl.String))
    if role == "parent_id" and key != "parentid" and column.dtype == pl.String:
        # Under `reply_to`, some collectors list the people addressed.
        return not column.str.contains(r"^\[[{\]]").any()
    if role == "text":
        return key == "text" or column.dtype in (pl.String, pl.Null)
    if role == "id" and key in _MAYBE_NOT_OWN_ID:
        return column.n_unique() >= 0.9 * column.len()
    if role == "thread_id" and key.endswith(POST_KEYS):
        # The table can do without it, so rounded ids are no reason to refuse.
        return not _as_ids(column).str.contains(r"(?i)^[\d.,]+e\+\d+$").any()
    if role == "source":
        return column.name.lower() == "source" and not _names_client_apps(column)
    return True


def _names_client_apps(source: pl.Series) -> bool:
    """Tweets and Weibo posts have a `source`: the app they were sent from."""
    return source.dtype == pl.String and source.str.contains(_CLIENT_APP).sum() * 4 > source.count()


def _is_of_comment(name: str) -> bool:
    return name_key(name).startswith("comment")


def _own_text(table: pl.DataFrame, names: list[str]) -> str:
    """The first, unless it is the post's text, repeated beside each of its comments.

    A count of comments, a status or a coder's rare note also gives way to a column of sentences.
    """
    if name_key(names[0]) != "text":
        sentences = {name: _sentences(table[name]) for name in names}
        most = max(found.n_unique() for found in sentences.values())
        names = [name for name in names if sentences[name].len() >= most // 2]
    first, comment = table[names[0]].drop_nulls(), next(filter(_is_of_comment, names), names[0])
    is_repeated = first.n_unique() * 2 <= min(first.len(), table[comment].drop_nulls().n_unique())
    return comment if is_repeated else names[0]


def _sentences(column: pl.Series) -> pl.Series:
    """The values that have several words, or are in a script without spaces."""
    text = as_string(column)
    return text.filter(text.str.contains(r"\w\s+\w|[^\x00-\x7f]{2}"))


def _parent_by_values(table: pl.DataFrame, id_column: str, names: list[str]) -> dict[str, str]:
    likely = (name for name in possible_parents(table) if name in names)
    links = {name: _links(table, id_column, name) for name in likely}
    return {"parent_id": max(links, key=links.__getitem__)} if any(links.values()) else {}


def _replies_cross_sources(table: pl.DataFrame, roles: dict[str, str]) -> bool:
    """Whether `source` says how a message was sent, such as `web` or `email`, and not where."""
    if not {"id", "parent_id"} <= roles.keys() or table[roles["source"]].n_unique() == 1:
        return False
    ids, parents = (_as_ids(table[roles[role]]) for role in ("id", "parent_id"))
    if ids.is_duplicated().any():
        return False
    sources = as_string(table[roles["source"]]).fill_null("")
    crosses = parents.replace_strict(ids, sources, default=None) != sources
    return crosses.sum() > max(1, crosses.count() // 20)


def _links(table: pl.DataFrame, id_column: str, parent_column: str) -> int:
    return int(_as_ids(table[parent_column]).is_in(_as_ids(table[id_column]).implode()).sum())


def _as_ids(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype == pl.Duration:
        return pl.repeat(None, column.len(), dtype=pl.String, eager=True)
    return column.cast(pl.String, strict=False).str.strip_suffix(".0")
