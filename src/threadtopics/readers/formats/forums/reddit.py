"""Reddit's comments and submissions: the Pushshift and Arctic Shift dumps, and tables of them."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from threadtopics.readers.contract import ReadOptions, Record
from threadtopics.readers.json.nesting import REPLY_KEYS
from threadtopics.readers.messages import ByFile, Format, Read
from threadtopics.readers.reading import Reading
from threadtopics.readers.sources import Source
from threadtopics.readers.tables.cells import where
from threadtopics.readers.tables.header import displaced, name_key
from threadtopics.readers.tables.ids import PLACEHOLDERS
from threadtopics.readers.tables.names import ROLE_KEYS, named_columns, role_keys
from threadtopics.readers.tables.table_messages import TableMessages

# Of a dump's hundred keys, these are read. A user's own selection of columns is carried whole.
_FIELDS = "id parent_id link_id body title selftext created_utc author subreddit score".split()  # noqa: SIM905
_DUMP_KEYS = {"subreddit_id", "retrieved_on", "author_flair_text", "gilded"}
_FULL_NAME = r"^t[13]_"
_OWN_LINK_KEYS = ("linkid", "commentlinkid", "submissionid")
_LINK_KEYS = (*_OWN_LINK_KEYS, "postid", "threadid")
_ID = re.compile(r"(?:t[13]_)?[\da-z]{5,8}")
_ADDRESS = r"reddit\.com/r/(?P<subreddit>\w+)/comments/(?P<post>\w+)"
# RedditExtractoR has no ids. It gives the post's address, and a comment's place in the tree: 2_1_3.
_PLACE = r"^\d+(?:_\d+)*$"
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}


def recognises(record: Record) -> bool:
    fields = _fields(record)
    own_id = _first(fields, ROLE_KEYS["id"])
    # Our own results have their prefixes already.
    if "shiftprobability" in fields:
        return False
    if re.search(_ADDRESS, str(fields.get("url"))):
        place = _first(fields, ("structure", "commentid"))
        if re.match(_PLACE, str(place)) or (own_id is None and "title" in fields):
            return True
    if own_id is None:
        return False
    if any(_has_prefix(fields.get(key)) for key in (*ROLE_KEYS["parent_id"], "linkid")):
        return not _has_prefix(own_id) or bool(fields.keys() & {"body", "subreddit"})
    if {"body", "linkid", "subreddit"} <= fields.keys() or {"title", "selftext"} <= fields.keys():
        return True
    is_plain_table = fields.keys() & {"text", *ROLE_KEYS["parent_id"]}
    return {"title", "subreddit"} <= fields.keys() and not is_plain_table


def adopts(rows: list[Record]) -> bool:
    """People save posts and comments as two tables, of which only one may show its origin."""
    tables = list(map(_fields, rows))
    ids = [str(_first(fields, ROLE_KEYS["id"])) for fields in tables]
    if not rows or "shiftprobability" in tables[0] or "None" in ids:
        return False
    has_reddit_ids = all(map(_ID.fullmatch, ids)) and not all(map(str.isdigit, ids))
    is_half = bool(tables[0].keys() & {"title", *_LINK_KEYS}) and _parent_style(rows) != "bare"
    return "subreddit" in tables[0] or (has_reddit_ids and is_half)


def settle(sources: Sequence[Source], reading: Reading) -> Read:
    styles = {source.name: _parent_style(source.sample_rows(reading)) for source in sources}
    # A table of posts has no parents, and follows the comments beside it.
    met = set(styles.values())
    usual = "bare" if "bare" in met and "prefixed" not in met else "prefixed"
    return partial(_read, {name for name, style in styles.items() if (style or usual) == "bare"})


def _read(bare: set[str], sources: Sequence[Source], reading: Reading) -> Iterator[pl.DataFrame]:
    for source in sources:
        adapt = partial(_adapt, reading.options, source.name not in bare)
        is_dump = source.container == "jsonl" and _is_dump(source.sample(reading))
        fields = _FIELDS if is_dump and not named_columns(reading.options) else None
        yield from TableMessages(source, reading, adapt, fields, states_names=False)


def _fields(record: Record) -> Record:
    return {name_key(key): value for key, value in record.items()}


def _first(fields: Record, keys: Sequence[str]) -> object:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def _is_dump(records: list[Record]) -> bool:
    keys = set().union(*records)
    is_nested = any(isinstance(r.get(key), list) and r[key] for r in records for key in REPLY_KEYS)
    has_usual_names = "id" in keys and bool(keys & {"body", "selftext"}) and not is_nested
    return keys <= set(_FIELDS) or (has_usual_names and bool(keys & _DUMP_KEYS))


def _parent_style(rows: list[Record]) -> str | None:
    """`bare` where nothing says which parents are submissions, so the table's own ids must do."""
    tables = list(map(_fields, rows))
    parents = {str(_first(fields, ROLE_KEYS["parent_id"])) for fields in tables}
    if not parents - {"", *PLACEHOLDERS}:
        return None
    has_links = any(_first(fields, _OWN_LINK_KEYS) for fields in tables)
    return "prefixed" if has_links or any(map(_has_prefix, parents)) else "bare"


def _with_ids_from_addresses(table: pl.DataFrame) -> pl.DataFrame:
    names = {name_key(c.name): c.name for c in table if not c.dtype.is_nested()}
    if "url" not in names or names.keys() & {*ROLE_KEYS["parent_id"], *_LINK_KEYS}:
        return table
    address = table[names["url"]].cast(pl.String).str.extract_groups(_ADDRESS).struct.unnest()
    post = address["post"]
    if post.null_count():
        return table
    if "subreddit" not in names:
        table = table.with_columns(address["subreddit"])
    name = names.get("structure") or names.get("commentid")
    if not name:
        return table if names.keys() & ROLE_KEYS["id"] else table.with_columns(id=post)
    place = table[name].cast(pl.String)
    if not place.str.contains(_PLACE).all():
        return table.with_columns(link_id=post)
    own = post + "_" + place
    parent = own.str.replace(r"_\d+$", "")
    return table.drop(name).with_columns(id=own, parent_id=parent, link_id=post)


def _adapt(options: ReadOptions, prefixed: bool, table: pl.DataFrame) -> pl.DataFrame:
    """Give ids their prefix: comments and submissions are numbered apart, and can coincide."""
    table = table if options.id else _with_ids_from_addresses(table)
    names = {name_key(c.name): c.name for c in reversed(list(table)) if not c.dtype.is_nested()}
    used = set()

    def take(*keys: str) -> pl.Series:
        name = next((names[key] for key in keys if key in names), "")
        used.add(name)
        blank = pl.repeat(None, table.height, dtype=pl.String, eager=True)
        return table[name].cast(pl.String) if name else blank

    # Beside its comment, a row may repeat the id, the title and the text of the post.
    own_id = take(*role_keys("id", options)) if options.id else take("commentid", *ROLE_KEYS["id"])
    has_comment_id = _filled(own_id).is_not_null() if names.get("commentid") in used else None
    parent = _filled(take(*role_keys("parent_id", options)))
    link_keys = [key for key in _LINK_KEYS if key in names and names[key] not in used]
    # The first rows, by which the style was judged, may all have been posts.
    is_bare = not link_keys and parent.count() and not parent.str.contains(_FULL_NAME).any()
    if prefixed and not is_bare:
        made = _links(own_id, parent, _filled(take(*link_keys)), has_comment_id)
        is_comment = made["parent_id"].is_not_null() | made["id"].str.starts_with("t1_")
    else:
        made, is_comment = {"id": own_id, "parent_id": parent}, parent.is_not_null()
    if not options.text:
        body = take(*(key for key in ROLE_KEYS["text"] if key != "selftext"))
        if names.keys() & {"commentbody", "commenttext"}:
            body = take("commentbody", "commenttext").fill_null(body)
        title = take("title", "posttitle", "subject")
        made["text"] = _text(is_comment, title, take("selftext"), body)
    if table.schema.get(names.get("author", "")) == pl.String:
        # This name stands for many people.
        made[names["author"]] = table[names["author"]].replace("[deleted]", None)
    if table.schema.get("score") == pl.String and table["score"].str.contains(r"^-?\d{1,9}$").all():
        made["score"] = table["score"].cast(pl.Int64)
    named = named_columns(options)
    # A named column that is not there must stay missing, so that it is reported.
    made = {
        named.get(role, role): column
        for role, column in made.items()
        if role not in named or name_key(named[role]) in names
    }
    others = table.drop(used, strict=False).rename({"source": displaced("source")}, strict=False)
    return others.with_columns(**made, source=pl.lit("reddit"))


def _links(
    own_id: pl.Series, parent: pl.Series, link: pl.Series, has_comment_id: pl.Series | None
) -> dict[str, pl.Series]:
    own_id = own_id.str.strip_chars()
    is_comment = parent.is_not_null()
    if has_comment_id is not None:
        # The row of a post has no comment id.
        own_id, is_comment = _filled(own_id).fill_null(link), is_comment | has_comment_id
    in_other_post = (link.str.strip_prefix("t3_") != own_id).fill_null(False)
    is_comment = (is_comment | in_other_post) & ~own_id.str.starts_with("t3_").fill_null(False)
    thread = pl.when(is_comment).then(_prefixed("t3_", link))
    links = pl.select(
        id=_prefixed(pl.when(is_comment).then(pl.lit("t1_")).otherwise(pl.lit("t3_")), own_id),
        parent_id=pl.coalesce(pl.when(is_comment).then(_parent(parent, link)), thread),
        thread_id=thread,
    )
    return (links if link.count() else links.drop("thread_id")).to_dict()


def _text(
    is_comment: pl.Series, title: pl.Series, selftext: pl.Series, body: pl.Series
) -> pl.Series:
    text = body.fill_null(selftext) if selftext.count() else body
    if title.count():
        under_title = pl.lit(selftext.fill_null(body).replace(["", "[deleted]", "[removed]"], None))
        post = pl.concat_str(pl.lit(title), under_title, separator="\n\n", ignore_nulls=True)
        text = pl.select(pl.when(is_comment).then(text).otherwise(post)).to_series()
    return text.str.replace_many(_ENTITIES)


def _has_prefix(value: object) -> bool:
    return str(value).startswith(("t1_", "t3_"))


def _filled(values: pl.Series) -> pl.Series:
    values = values.str.strip_chars()
    return where(~values.is_in(["", *PLACEHOLDERS]), values)


def _prefixed(prefix: str | pl.Expr, values: pl.Series) -> pl.Expr:
    return pl.when(values.str.contains(_FULL_NAME)).then(values).otherwise(prefix + pl.lit(values))


def _parent(parent: pl.Series, link: pl.Series) -> pl.Expr:
    """A parent without its prefix is a comment, unless it is the submission itself.

    The Pushshift API of 2022 gave the parent as a number, which is the id in base 36.
    """
    if parent.str.contains(_FULL_NAME).all():
        return pl.lit(parent)
    # Ids in base 36 have at most 7 characters, and the numbers of that time at least 9.
    numbers = parent.filter(parent.str.contains(r"^\d{9,18}(?:\.0)?$"))
    if numbers.len():
        ids = {n: np.base_repr(int(n.removesuffix(".0")), 36).lower() for n in numbers}
        parent = parent.replace(ids)
    is_submission = (parent == link.str.strip_prefix("t3_")).fill_null(False)
    return pl.when(~is_submission).then(_prefixed("t1_", parent))


FORMAT = Format(
    "reddit",
    ByFile(settle),
    recognises,
    in_tables=True,
    takes_column_names=True,
    communities_apart=True,
    adopts=adopts,
)
