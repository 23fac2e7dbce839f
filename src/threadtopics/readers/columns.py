"""Which column of a table holds which part of a message."""

import re

import polars as pl

from threadtopics.errors import InputError
from threadtopics.readers.contract import ROW, ReadOptions
from threadtopics.readers.header import name_key
from threadtopics.readers.names import ROLE_KEYS, ROLE_OPTIONS, named_columns
from threadtopics.readers.sources import NoMessagesError

# These often name the post that a row belongs to, and not the row.
_MAYBE_NOT_OWN_ID = {"postid", "docid", "cid", "mid", "tweetid", "statusid"}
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
    if len(candidates.get("id", ())) > 1 and "parent_id" in roles:
        roles["id"] = max(
            candidates["id"], key=lambda name: _links(table, name, roles["parent_id"])
        )
    if "source" in roles and any(_SOURCE_IS_CLIENT.search(key) for key in keys.values()):
        del roles["source"]
    return roles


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
                f"{name} has no column {wanted!r}; give --{ROLE_OPTIONS[role]} one of {listed}."
            )
    if "text" not in roles and "tokens" not in roles:
        raise NoMessagesError(
            f"{name} has no text column among {listed}; name it with --text, or add a header row."
        )
    if "parent_id" in roles and "id" not in roles and table[roles["parent_id"]].count():
        raise InputError(
            f"{name} has the parent column {roles['parent_id']!r} but no id column among "
            f"{listed}; name it with --id."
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
    if role == "text":
        return key == "text" or column.dtype in (pl.String, pl.Null)
    if role == "id" and key in _MAYBE_NOT_OWN_ID:
        return column.n_unique() >= 0.9 * column.len()
    if role == "source":
        return column.name.lower() == "source" and not _names_client_apps(column)
    return True


def _names_client_apps(source: pl.Series) -> bool:
    """Tweets and Weibo posts have a `source`: the app they were sent from."""
    return source.dtype == pl.String and source.str.contains(_CLIENT_APP).sum() * 4 > source.count()


def _links(table: pl.DataFrame, id_column: str, parent_column: str) -> int:
    if table[parent_column].dtype.is_nested():
        return 0
    ids, parents = (
        table[name].cast(pl.String, strict=False).str.strip_suffix(".0")
        for name in (id_column, parent_column)
    )
    return int(parents.is_in(ids.implode()).sum())
