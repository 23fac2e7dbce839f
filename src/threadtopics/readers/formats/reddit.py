"""Reddit's comments and submissions: the Pushshift and Arctic Shift dumps, and tables of them."""

from collections.abc import Iterator, Sequence

import polars as pl

from threadtopics.readers.header import name_key
from threadtopics.readers.messages import Format
from threadtopics.readers.names import ROLE_KEYS, named_columns
from threadtopics.readers.reading import Reading
from threadtopics.readers.records import Record
from threadtopics.readers.sources import Source
from threadtopics.readers.table_messages import TableMessages

# Of a dump's hundred keys, these are read. A user's own selection of columns is carried whole.
_FIELDS = "id parent_id link_id body title selftext created_utc author subreddit score".split()  # noqa: SIM905
_DUMP_KEYS = {"subreddit_id", "retrieved_on", "author_flair_text", "gilded"}
_FULL_NAME = r"^t[13]_"
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_BASE_36 = "0123456789abcdefghijklmnopqrstuvwxyz"


def recognises(record: Record) -> bool:
    fields = {name_key(key): value for key, value in record.items()}
    own_id = next((fields[key] for key in ROLE_KEYS["id"] if key in fields), None)
    if own_id is None:
        return False
    if str(fields.get("parentid")).startswith(("t1_", "t3_")) and not str(own_id).startswith(
        ("t1_", "t3_")
    ):
        return True
    if "body" in fields and "linkid" in fields:
        return True
    is_post = "title" in fields and fields.keys() & {"subreddit", "selftext"}
    return bool(is_post) and ("selftext" in fields or not fields.keys() & {"parentid", "text"})


def read(sources: Sequence[Source], reading: Reading) -> Iterator[pl.DataFrame]:
    for source in sources:
        is_dump = source.is_json and any(_DUMP_KEYS & r.keys() for r in source.sample(reading))
        fields = _FIELDS if is_dump and not named_columns(reading.options) else None
        yield from TableMessages(source, reading, adapt, fields, states_names=False)


def adapt(table: pl.DataFrame) -> pl.DataFrame:
    """Give ids their prefix: comments and submissions are numbered apart, and can coincide."""
    names = {name_key(name): name for name in table.columns if not name.startswith("_")}
    used = []

    def take(*keys: str) -> pl.Expr:
        found = [
            names[key] for key in keys if key in names and not table[names[key]].dtype.is_nested()
        ]
        used.extend(found[:1])
        return pl.col(found[0]).cast(pl.String) if found else pl.lit(None, pl.String)

    own_id, parent = take(*ROLE_KEYS["id"]).str.strip_chars(), take("parentid").str.strip_chars()
    link = take("linkid", "submissionid").str.strip_chars()
    title, selftext = take("title"), take("selftext")
    body = take("body", *(key for key in ROLE_KEYS["text"] if key != "selftext"))
    has_comments = names.keys() & {"parentid", "linkid"} or "title" not in names
    is_comment = pl.any_horizontal(_filled(parent), _filled(link)) & ~own_id.str.starts_with("t3_")
    is_comment = is_comment.fill_null(False) if has_comments else pl.lit(False)
    post_text = pl.coalesce(selftext, body).replace(["", "[deleted]", "[removed]"], None)
    text = pl.when(is_comment).then(pl.coalesce(body, selftext))
    text = text.otherwise(pl.concat_str(title, post_text, separator="\n\n", ignore_nulls=True))
    thread = pl.when(_filled(link)).then(_prefixed("t3_", link))
    made = table.with_columns(
        id=pl.when(is_comment).then(_prefixed("t1_", own_id)).otherwise(_prefixed("t3_", own_id)),
        parent_id=pl.when(is_comment).then(pl.coalesce(_parent(table, parent, link), thread)),
        thread_id=pl.when(is_comment).then(thread),
        text=text.str.replace_many(_ENTITIES),
        source=pl.lit("reddit"),
    )
    if "author" in names and table[names["author"]].dtype == pl.String:
        # This name stands for many people.
        made = made.with_columns(pl.col(names["author"]).replace("[deleted]", None))
    return made.drop(set(used) - {"id", "parent_id", "text"})


def _filled(value: pl.Expr) -> pl.Expr:
    return value.is_not_null() & ~value.is_in(["", "NA", "NaN", "nan", "None", "null"])


def _prefixed(prefix: str, value: pl.Expr) -> pl.Expr:
    return pl.when(value.str.contains(_FULL_NAME)).then(value).otherwise(prefix + value)


def _parent(table: pl.DataFrame, parent: pl.Expr, link: pl.Expr) -> pl.Expr:
    """A parent without its prefix is a comment, unless it is the submission itself.

    The Pushshift API of 2022 gave the parent as a number, which is the id in base 36.
    """
    # Ids in base 36 have at most 7 characters, and the numbers of that time at least 9.
    numbers = table.select(parent.filter(parent.str.contains(r"^\d{9,18}(?:\.0)?$"))).to_series()
    if numbers.len():
        parent = parent.replace({n: _base_36(int(n.removesuffix(".0"))) for n in numbers})
    is_submission = (parent == link.str.strip_prefix("t3_")).fill_null(False)
    return pl.when(_filled(parent) & ~is_submission).then(_prefixed("t1_", parent))


def _base_36(number: int) -> str:
    digits = ""
    while number:
        number, digit = divmod(number, 36)
        digits = _BASE_36[digit] + digits
    return digits


FORMAT = Format(
    "reddit", read, recognises, in_tables=True, takes_column_names=True, communities_apart=True
)
