"""Zulip: pages of the API, and an organisation's export. Each topic is a thread."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import polars as pl

from threadtopics.errors import InputError
from threadtopics.readers.contract import Record
from threadtopics.readers.files.content import File
from threadtopics.readers.formats.people import author_names, mention, with_authors
from threadtopics.readers.markup import html_to_text, paragraphs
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

_EXPORT_FILE = re.compile(r"messages-\d+\.json")
_EXPORT_TABLES = ["stream", "recipient", "userprofile"]
_EXPORT_TABLES += ["userprofile_mirrordummy", "userprofile_crossrealm"]
_CHANNEL_RECIPIENT = 2
_UNNAMED_TOPICS = {"", "(no topic)", "general chat"}
# "Quote and reply" links to the parent, and then quotes it.
_QUOTED = re.compile(
    r"^@_\*\*.*/near/(\d+)\):\s*\n(`{3,})quote\n(?s:.*?)(?:\n\2$|\Z)"
    r'|<p><span class="user-mention silent".*/near/(\d+)">[^<]*</a>:</p>\s*'
    r"<blockquote>(?:[^<]|<(?!/?blockquote))*+(?:</blockquote>)?",
    re.MULTILINE,
)
_MENTION = re.compile(
    r"[@#]_?\*\*([^*|\n]+)(?:\|\d+)?\*\*"
    r'|<(?:span|a) class="(?:[\w-]+-mention|stream)[^<>]*>[@#]?([^<>]*)</(?:span|a)>'
)

# The id of each topic's first message, by channel and title.
Openers = dict[tuple[Any, str], int]


def recognises(record: Record) -> bool:
    return {"display_recipient", "sender_full_name", "content"} <= _listed({}, record)[0].keys()


def picks(files: Sequence[File]) -> list[File]:
    exports = {file.path.parent for file in files if file.path.name == "realm.json"}
    return [f for f in files if f.path.parent in exports and _EXPORT_FILE.fullmatch(f.path.name)]


def read(sources: Sequence[Source], reading: Reading) -> Iterator[pl.DataFrame]:
    listed = partial(_listed, _realm(sources, reading))
    openers: Openers = {}

    def sender(message: Record) -> Iterator[tuple[Any, Any]]:
        if not _skipped(message):
            topic, own_id = _topic(message), int(message["id"])
            openers[topic] = min(own_id, openers.get(topic, own_id))
            yield message.get("sender_id"), message["sender_full_name"]

    names = author_names(look_ahead(sources, reading, lambda r: each(sender, listed(r))))
    parse = partial(_message, openers, reading)
    parsed = parse_all(sources, reading, lambda r: each(parse, listed(r)))
    return with_authors(batches(parsed, "zulip", reading), names)


def _realm(sources: Sequence[Source], reading: Reading) -> Record:
    """The export's rows by table and id. A large file comes in pieces."""
    exports = {
        source.file.full_path.parent: source
        for source in sources
        if source.file and _EXPORT_FILE.fullmatch(source.file.path.name)
    }
    realm: Record = {}
    pieces = (piece for s in exports.values() for piece in s.side_records("realm.json", reading))
    if len(exports) > 1 and any(s.file and s.file.beside("realm.json") for s in exports.values()):
        raise InputError(
            f"{sources[0].name} is one of several exports of Zulip, whose ids would clash; give "
            "one export at a time."
        )
    for piece in pieces:
        for table in _EXPORT_TABLES:
            rows = {dig(row, "id"): row for row in piece.get(f"zerver_{table}") or ()}
            realm.setdefault(table.partition("_")[0], {}).update(rows)
    return realm


def _listed(realm: Record, record: Record) -> list[Record]:
    if realm and "messages" not in record and "content" not in record:
        return [_as_in_api(realm, row) for row in record.get("zerver_message", ())]
    return list(record.get("messages", [record]))


def _as_in_api(realm: Record, row: Record) -> Record:
    recipient, sender = realm["recipient"].get(row["recipient"]), realm["userprofile"]
    return row | {
        "type": "stream" if dig(recipient, "type") == _CHANNEL_RECIPIENT else "private",
        "display_recipient": dig(realm["stream"].get(dig(recipient, "type_id")), "name"),
        "sender_id": row["sender"],
        "sender_full_name": dig(sender.get(row["sender"]), "full_name"),
        "sender_email": dig(sender.get(row["sender"]), "email"),
        "timestamp": row.get("date_sent") or row.get("pub_date"),
    }


def _title(record: Record) -> str:
    return str(record.get("subject", record.get("topic")) or "").removeprefix("✔ ")


def _topic(record: Record) -> tuple[Any, str]:
    return record.get("stream_id") or record["display_recipient"], _title(record).casefold()


def _skipped(record: Record) -> Skipped | None:
    if not isinstance(record["display_recipient"], str) or record.get("type") == "private":
        return Skipped("direct_messages")
    is_notice = str(record.get("sender_email")).startswith("notification-bot@")
    return Skipped("service_events") if is_notice else None


def _message(openers: Openers, reading: Reading, record: Record) -> Parsed:
    if skipped := _skipped(record):
        yield skipped
        return
    opener, is_named = openers[_topic(record)], _title(record).casefold() not in _UNNAMED_TOPICS
    quoted = _QUOTED.search(record["content"])
    parent = int(quoted[1] or quoted[3]) if quoted else 0
    text = _MENTION.sub(
        lambda found: mention(html_to_text(found[1] or found[2]), reading),
        _QUOTED.sub("", record["content"]),
    )
    is_html = record.get("content_type") == "text/html" or record["content"].startswith("<p>")
    title = _title(record) if is_named and int(record["id"]) == opener else None
    yield Message(
        id=record["id"],
        # A quotation from before the topic began is no reply.
        parent_id=parent if parent >= opener else None,
        thread_id=opener if is_named else None,
        text=paragraphs(title, html_to_text(text) if is_html else text.strip()),
        created_at=record.get("timestamp"),
        author=record["sender_full_name"],
        author_id=record.get("sender_id"),
        community=record["display_recipient"],
        chat=opener,
        is_bot="-bot@" in str(record.get("sender_email")),
    )


FORMAT = Format("zulip", read, recognises, picks=picks)
