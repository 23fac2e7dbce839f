"""Reddit's comments and submissions: the Pushshift and Arctic Shift dumps, and tables of them."""

from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from threadtopics.readers.contract import ReadOptions, Record
from threadtopics.readers.header import name_key
from threadtopics.readers.ids import PLACEHOLDERS
from threadtopics.readers.messages import Format
from threadtopics.readers.names import ROLE_KEYS, named_columns, role_keys
from threadtopics.readers.reading import Reading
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
    # Our own results have their prefixes already.
    if own_id is None or "shiftprobability" in fields:
        return False
    if any(_has_prefix(fields.get(key)) for key in ("parentid", "linkid")):
        return not _has_prefix(own_id) or bool(fields.keys() & {"body", "subreddit"})
    if {"body", "linkid", "subreddit"} <= fields.keys() or {"title", "selftext"} <= fields.keys():
        return True
    is_plain_table = fields.keys() & {"text", *ROLE_KEYS["parent_id"]}
    return {"title", "subreddit"} <= fields.keys() and not is_plain_table


def read(sources: Sequence[Source], reading: Reading) -> Iterator[pl.DataFrame]:
    adapt = partial(_adapt, reading.options)
    for source in sources:
        keys = set().union(*source.sample(reading)) if source.is_json else set()
        is_dump = keys & _DUMP_KEYS or keys <= set(_FIELDS)
        fields = _FIELDS if is_dump and not named_columns(reading.options) else None
        yield from TableMessages(source, reading, adapt, fields, states_names=False)


def _adapt(options: ReadOptions, table: pl.DataFrame) -> pl.DataFrame:
    """Give ids their prefix: comments and submissions are numbered apart, and can coincide."""
    names = {name_key(c.name): c.name for c in reversed(list(table)) if not c.dtype.is_nested()}
    used = set()

    def take(*keys: str) -> pl.Series:
        name = next((names[key] for key in keys if key in names), "")
        used.add(name)
        blank = pl.repeat(None, table.height, dtype=pl.String, eager=True)
        return table[name].cast(pl.String) if name else blank

    made = _links(
        take(*role_keys("id", options)),
        take(*role_keys("parent_id", options)),
        take("linkid", "submissionid"),
    )
    if not options.text:
        body = take(*(key for key in ROLE_KEYS["text"] if key != "selftext"))
        made["text"] = _text(made["parent_id"].is_not_null(), take("title"), take("selftext"), body)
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
    others = table.drop(used, strict=False).rename({"source": "source_original"}, strict=False)
    return others.with_columns(**made, source=pl.lit("reddit"))


def _links(own_id: pl.Series, parent: pl.Series, link: pl.Series) -> dict[str, pl.Series]:
    own_id, parent, link = own_id.str.strip_chars(), _filled(parent), _filled(link)
    if parent.count() and not link.count() and not parent.str.contains(_FULL_NAME).any():
        # Nothing says which parents are submissions, so the table's own ids must do.
        return {"id": own_id, "parent_id": parent}
    in_other_post = (link.str.strip_prefix("t3_") != own_id).fill_null(False)
    is_comment = (parent.is_not_null() | in_other_post) & ~own_id.str.starts_with("t3_")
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
    return pl.select(pl.when(~values.is_in(["", *PLACEHOLDERS])).then(values)).to_series()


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
        parent = parent.replace({n: _base_36(int(n.removesuffix(".0"))) for n in numbers})
    is_submission = (parent == link.str.strip_prefix("t3_")).fill_null(False)
    return pl.when(~is_submission).then(_prefixed("t1_", parent))


def _base_36(number: int) -> str:
    digits = ""
    while number:
        number, digit = divmod(number, 36)
        digits = _BASE_36[digit] + digits
    return digits


FORMAT = Format(
    "reddit", read, recognises, in_tables=True, takes_column_names=True, communities_apart=True
)
