"""Weibo, as saved by weibo-crawler, weibo-search, WeiboSpider and MediaCrawler.

A repost is a reply. Its file names only the original post, so the post it really answers is
found from its text, which reads `own words//@parent's author:parent's words//@...`.
"""

import re
import string
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import polars as pl

from threadtopics.readers.contract import Record
from threadtopics.readers.markup import html_to_text
from threadtopics.readers.messages import (
    EMBEDDED,
    Format,
    Message,
    Parsed,
    batches,
    dig,
    each,
    parse_records,
)
from threadtopics.readers.reading import Reading
from threadtopics.readers.sources import Source
from threadtopics.readers.tables.ids import exact_ids

BEIJING_HOURS = 8
_TEXT_KEYS = ("text_raw", "text", "content", "正文", "微博正文")
_CHAIN = re.compile(r"//\s?@")
_HOP = re.compile(r"([^:：\s]{1,40})\s?[:：](.*)", re.DOTALL)
_NO_COMMENT = re.compile(r"(?:转发微博|轉發微博|Repost|快转微博)[。.]?")
_NOT_WORDS = re.compile(
    r"^回复\s?@[^:：\s]{1,40}\s?[:：]|(?:(?:\.\.\.|…)\s?(?:全文|展开)|展开全文)c?$"
)
_TOPIC = re.compile(r"#([^#\n]{1,60})#")
_BASE_62 = string.digits + string.ascii_lowercase + string.ascii_uppercase
# A chain is often clipped, so only this much of a text is compared.
_LETTERS_COMPARED = 16


def recognises(record: Record) -> bool:
    keys = record.keys()
    return bool(
        keys & {"mblogid", "comment_user", "微博正文"}
        or ("bid" in keys and "id" in keys and keys & {"正文", "attitudes_count", "screen_name"})
        or {"note_id", "content", "create_date_time"} <= keys
        or {"weibo_id", "user_screen_name", "text"} <= keys
        or (isinstance(record.get("weibo"), list) and "user" in keys)
    )


def read(sources: Sequence[Source], reading: Reading) -> Iterator[pl.DataFrame]:
    posts = _posts_by_wording(sources, reading.ahead())
    linked = (
        _follow_chain(item, posts) if isinstance(item, Message) else item
        for item in _parsed(sources, reading)
    )
    for batch in batches(linked, "weibo", reading):
        names = [name for name in ("id", "parent_id", "thread_id") if name in batch.columns]
        yield batch.with_columns(exact_ids([batch[n] for n in names], lambda _: sources[0].name))


def own_words(text: str) -> str:
    words = _NOT_WORDS.sub("", _CHAIN.split(text, 1)[0].replace("\u200b", "").strip()).strip()
    return "" if _NO_COMMENT.fullmatch(words) else words


def topics(text: str) -> list[str]:
    return [topic.strip() for topic in _TOPIC.findall(text)]


def _parsed(sources: Sequence[Source], reading: Reading) -> Parsed:
    for source in sources:
        yield from parse_records(source, reading, partial(_parse, source))


def _parse(source: Source, record: Record) -> Parsed:
    if isinstance(record.get("weibo"), list):
        yield from each(partial(_parse, source), record["weibo"])
        return
    message = _message(record)
    if not source.is_json:
        message.carried = {key: value for key, value in record.items() if key not in _TEXT_KEYS}
    if "正文" in record and source.file:
        # weibo-crawler names the file after the user, and has no column for them.
        message.author = message.author or source.file.path.name.partition(".")[0]
    yield message
    if original := record.get("retweet") or record.get("retweeted_status"):
        yield _message(original, EMBEDDED)
    elif message.parent_id and record.get("源微博正文"):
        fields = {"id": "源微博id", "正文": "源微博正文", "screen_name": "源用户昵称"}
        fields |= {"完整日期": "源微博完整日期", "日期": "源微博日期"}
        yield _message({name: record.get(key) for name, key in fields.items()}, EMBEDDED)


def _message(record: Record, rank: int | None = None) -> Message:
    def first(*keys: str) -> Any:
        found = (dig(record, *key.split(".")) or record.get(key) for key in keys)
        stripped = (v.strip() if isinstance(v, str) else v for v in found)
        # R writes a missing value as NA.
        return next((v for v in stripped if v and v != "NA"), None)

    own_id = first("comment_id", "_id", "id", "note_id")
    post = first("retweet.id", "retweeted_status.id", "源微博id", "retweet_id", "weibo_id")
    post = _decimal(post or (first("note_id") if "comment_id" in record else None))
    parent = first("reply_comment._id", "parent_comment_id", "parent_id")
    if record.keys().isdisjoint(_TEXT_KEYS):
        raise KeyError("text")
    text = html_to_text(first(*_TEXT_KEYS))
    listed = first("topics", "话题")
    return Message(
        id=own_id,
        parent_id=post if str(parent) in ("None", "0", str(own_id)) else parent,
        thread_id=post,
        text=text,
        created_at=first(
            "full_created_at", "完整日期", "create_date_time", "created_at", "发布时间", "日期"
        ),
        author=first(
            "screen_name", "用户昵称", "user_screen_name", "nickname", "user.nick_name",
            "user.screen_name", "comment_user.nick_name", "user_id", "creator_hash",
        ),
        author_id=first("user_id", "user._id", "comment_user._id", "creator_hash"),
        hashtags=listed.split(",") if isinstance(listed, str) else topics(own_words(text)),
        rank=rank,
    )  # fmt: skip


def _posts_by_wording(sources: Sequence[Source], reading: Reading) -> dict[int, str]:
    """For each wording the earliest post, by a hash that lives only as long as this process."""
    posts: dict[int, str] = {}
    for item in _parsed(sources, reading):
        if isinstance(item, Message) and item.author:
            key = _wording(item.thread_id, item.author, item.text or "")
            posts[key] = min(posts.get(key, str(item.id)), str(item.id))
    return posts


def _wording(original: Any, author: Any, text: str) -> int:
    letters = re.sub(r"\[[^\[\]]{1,10}\]|https?://[!-~]+|\W", "", own_words(text))
    return hash((str(original), str(author), letters[:_LETTERS_COMPARED]))


def _follow_chain(message: Message, posts: dict[int, str]) -> Message:
    text = message.text or ""
    message.text = own_words(text)
    if message.parent_id != message.thread_id:
        return message
    # If the nearest repost is not in the files, the next one up is the nearest ancestor.
    for hop in filter(None, map(_HOP.match, _CHAIN.split(text)[1:])):
        parent = posts.get(_wording(message.thread_id, hop[1], hop[2]))
        if parent and parent != str(message.id) and (message.thread_id or own_words(hop[2])):
            message.parent_id, message.note = parent, "parents_from_repost_chains"
            break
    return message


def _decimal(post: Any) -> Any:
    """A post's id, given that id or its short form in base 62."""
    if not isinstance(post, str) or not re.fullmatch(r"(?=.*[a-zA-Z])[0-9a-zA-Z]{9}", post):
        return post
    groups = (post[:1], post[1:5], post[5:])
    numbers = [sum(_BASE_62.index(c) * 62**p for p, c in enumerate(g[::-1])) for g in groups]
    return f"{numbers[0]}{numbers[1]:07}{numbers[2]:07}"


FORMAT = Format("weibo", read, recognises, in_tables=True, zone_hours=BEIJING_HOURS)
