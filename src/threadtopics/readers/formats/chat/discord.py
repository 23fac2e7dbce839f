"""Discord channels and threads, in DiscordChatExporter's JSON."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from threadtopics.readers.contract import Record
from threadtopics.readers.formats.people import handle_of
from threadtopics.readers.markup import paragraphs
from threadtopics.readers.messages import (
    Format,
    Message,
    Parsed,
    Skipped,
    batches,
    dig,
    each,
    parse_all,
)
from threadtopics.readers.reading import Reading
from threadtopics.readers.sources import Source

# The exporter writes a type that it does not know as its number: 20 and 23 answer commands.
_SPOKEN = {"Default", "Reply", "ChatInputCommand", "ContextMenuCommand", "0", "19", "20", "23"}
_RAW_MENTION = re.compile(r"<(?:@[!&]?|#)(\d+)>")
# A channel is not a hashtag. Its name may begin with an emoji.
_CHANNEL = re.compile(r"(?<![^\s(])#([^\w\s#]{0,4}[^\W\d][\w-]*)")
_NOT_WORDS = re.compile(r"<a?:\w+:\d+>|<t:\d+(?::\w)?>|(?<![\w/]):[^\W\d]\w{1,40}:")


def recognises(record: Record) -> bool:
    return "guild" in record and isinstance(record.get("channel"), dict) and "messages" in record


def read(sources: Sequence[Source], reading: Reading) -> Iterator[pl.DataFrame]:
    # The ids of forum posts. The first part of a divided export shows that it is one.
    posts: set[str] = set()

    def parse(record: Record) -> Parsed:
        channel, messages = record["channel"], record.get("messages") or ()
        if _is_thread(channel) and any(dig(m, "id") == channel["id"] for m in messages):
            posts.add(channel["id"])
        return each(partial(_message, channel, channel["id"] in posts), messages)

    in_order = sorted(sources, key=lambda source: " [part " in source.name)
    return batches(parse_all(in_order, reading, parse), "discord", reading)


def _is_thread(channel: Record) -> bool:
    return str(channel.get("type")).endswith("Thread")


def _message(channel: Record, is_post: bool, record: Record) -> Parsed:
    kind = str(record["type"])
    if kind not in _SPOKEN:
        yield Skipped("service_events")
        return
    reference = record.get("reference") or {}
    is_forward = reference.get("type") == "Forward" or bool(record.get("forwardedMessage"))
    is_reply = kind in ("Reply", "19") or reference.get("channelId") == channel["id"]
    is_thread, opens_post = _is_thread(channel), is_post and record["id"] == channel["id"]
    parent = reference.get("messageId") if is_reply and not is_forward else None
    embeds = (e.get(key) for e in record.get("embeds") or () for key in ("title", "description"))
    text = (
        record.get("content") or dig(record, "forwardedMessage", "content") or paragraphs(*embeds)
    )
    yield Message(
        id=record["id"],
        parent_id=parent or (channel["id"] if is_post and not opens_post else None),
        # A thread has the id of the message that began it, so the two come together.
        thread_id=channel["id"] if is_thread else None,
        text=paragraphs(channel.get("name") if opens_post else None, _plain(text, record)),
        created_at=record.get("timestamp"),
        author=dig(record, "author", "name"),
        author_id=dig(record, "author", "id"),
        community=(is_thread and channel.get("category")) or channel.get("name"),
        chat=None if is_post else channel["id"],
        is_repost=is_forward,
        is_bot=dig(record, "author", "isBot") is True,
        # The channel's own file may hold the same message, without the title.
        rank=1 if opens_post else None,
    )


def _plain(text: str, record: Record) -> str:
    """The exporter writes a mention as the nickname, which may have spaces."""
    people = record.get("mentions") or ()
    for person in sorted(people, key=lambda person: -len(person.get("nickname") or "")):
        handle = handle_of(person["name"])
        for shown in (f"@{person.get('nickname') or person['name']}", f"<@{person.get('id')}>"):
            text = text.replace(shown, f"@{handle}")
    text = _CHANNEL.sub(lambda found: f"@{handle_of(found[1])}", _RAW_MENTION.sub(r"@\1", text))
    return _NOT_WORDS.sub("", text).strip()


FORMAT = Format("discord", read, recognises, communities_apart=True)
