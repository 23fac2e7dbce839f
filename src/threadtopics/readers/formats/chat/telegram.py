"""Telegram Desktop's `result.json`, of one chat or of a whole account."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import polars as pl

from threadtopics.readers.contract import Record
from threadtopics.readers.filters import names_community
from threadtopics.readers.formats.people import author_names, mention, with_authors
from threadtopics.readers.messages import (
    Format,
    Message,
    Parsed,
    Skipped,
    batches,
    dig,
    each,
    look_ahead,
    parse_all,
)
from threadtopics.readers.reading import Reading
from threadtopics.readers.sources import Source

_CHAT_LISTS = ("chats", "left_chats")
_GROUP_KIND = re.compile(r"(?:private|public)_(?:group|supergroup|channel)")
_CHAT_KIND = re.compile(rf"(?:personal|bot)_chat|saved_messages|{_GROUP_KIND.pattern}")
_BLOCK_KEYS = ("blocks", "items", "rows", "cells")
_WORDED_KEYS = ("text", "content", "caption", "title", "parts", *_BLOCK_KEYS)

# In a forum group, the topic in which each message stands, by chat and message.
Topics = dict[tuple[Any, Any], Any]


def recognises(record: Record) -> bool:
    if any(isinstance(dig(record, key, "list"), list) for key in _CHAT_LISTS):
        return True
    if "about" in record and record.keys() & {"personal_information", "contacts"}:
        return True
    messages = record.get("messages")
    if not isinstance(messages, list) or "id" not in record:
        return False
    is_dated = bool(messages) and dig(messages[0], "date_unixtime") is not None
    return is_dated or bool(_CHAT_KIND.fullmatch(str(record.get("type"))))


def read(sources: Sequence[Source], reading: Reading) -> Iterator[pl.DataFrame]:
    names = author_names(look_ahead(sources, reading, _senders))
    parsed = parse_all(sources, reading, partial(_parse, reading, {}))
    return with_authors(batches(parsed, "telegram", reading), names)


def _chats(record: Record) -> list[Record]:
    listed = [chat for key in _CHAT_LISTS for chat in dig(record, key, "list") or ()]
    return [record] if "messages" in record else listed


def _senders(record: Record) -> set[tuple[Any, Any]]:
    messages = (message for chat in _chats(record) for message in chat.get("messages") or ())
    return {(m["from_id"], m.get("from")) for m in messages if type(m) is dict and "from_id" in m}


def _parse(reading: Reading, topics: Topics, record: Record) -> Parsed:
    for chat in _chats(record):
        is_group = _GROUP_KIND.fullmatch(str(chat.get("type")))
        if is_group or chat is record or names_community(reading.options, _name(chat)):
            yield from each(partial(_message, reading, topics, chat), chat.get("messages"))
        else:
            yield from (Skipped("direct_messages") for _ in chat.get("messages") or ())


def _name(chat: Record) -> Any:
    is_saved = chat.get("type") == "saved_messages"
    return chat.get("name") or ("Saved Messages" if is_saved else chat["id"])


def _message(reading: Reading, topics: Topics, chat: Record, record: Record) -> Parsed:
    chat_id, own_id = chat["id"], record["id"]
    if record.get("action") == "topic_created":
        topics[chat_id, own_id] = own_id
    if record["type"] != "message":
        yield Skipped("service_events" if record["type"] == "service" else "unsupported_messages")
        return
    parent = record.get("reply_to_message_id")
    if parent and record.get("reply_to_peer_id"):
        # The parent is in another chat, where this number means another message.
        parent = f"{record['reply_to_peer_id']}/{parent}"
    topic = topics.get((chat_id, parent))
    if topic:
        topics[chat_id, own_id] = topic
    text = record.get("text")
    parts = text if isinstance(text, list) else ()
    parent = None if parent == topic else parent
    # A channel's post is copied into its group of comments, and starts a thread there.
    is_channel_post = "saved_from" in record and str(record.get("from_id")).startswith("channel")
    yield Message(
        id=own_id,
        parent_id=parent,
        text=_joined(text, reading, is_reply=bool(parent))
        or dig(record, "poll", "question")
        or _rich_text(record.get("rich_message")),
        created_at=record.get("date_unixtime") or record.get("date"),
        author=record.get("from") or record.get("from_id"),
        author_id=record.get("from_id"),
        source=f"telegram/{chat_id}",
        community=_name(chat),
        hashtags=[part["text"].lstrip("#") for part in parts if dig(part, "type") == "hashtag"],
        chat=None if is_channel_post else f"{chat_id}/{topic}" if topic else chat_id,
        is_repost="forwarded_from" in record,
        is_bot=bool(record.get("via_bot")),
    )


def _joined(text: Any, reading: Reading, *, is_reply: bool) -> str:
    if not isinstance(text, list):
        return "" if text is None else str(text)
    shown = []
    for part in text:
        if isinstance(part, str):
            shown.append(part)
        elif part.get("type") == "mention_name":
            shown.append(mention(part["text"], reading))
        # Outside a reply, a quotation is the only copy of its words.
        elif part.get("type") != "blockquote" or not is_reply:
            shown.append(part["text"])
    return "".join(shown).strip()


def _rich_text(rich: Any) -> str:
    """The words of nested blocks, in order, with a line for each block."""
    words, pending = [], [rich]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            words.append(node)
        elif isinstance(node, list):
            pending += node[::-1]
        elif isinstance(node, dict):
            for key in (key for key in reversed(node) if key in _WORDED_KEYS):
                is_blocks = key in _BLOCK_KEYS and isinstance(node[key], list)
                pending.append([[block, "\n"] for block in node[key]] if is_blocks else node[key])
    return "".join(words).strip()


FORMAT = Format("telegram", read, recognises, communities_apart=True)
