"""Tables from collectors whose links or texts take more than a column's name to find."""

import re
from collections.abc import Callable

import polars as pl

from threadtopics.readers.contract import CHAT
from threadtopics.readers.json.flatten import text_column
from threadtopics.readers.markup import html_to_text
from threadtopics.readers.reading import Reading
from threadtopics.readers.tables.cells import as_string, filled, where
from threadtopics.readers.tables.header import displaced, name_key

_DISCORD_COLUMNS = {"AuthorID", "Attachments", "Reactions"}
_TELEGRAM_PARENTS = {"reply_to_msg_id", "reply_to.reply_to_msg_id"}
_TELEGRAM_CHATS = ("chat_id", "peer_id.channel_id", "channel_id", "channel", "channel_name", "chat")
_DISCOURSE_QUOTE = re.compile(
    r'<aside class="quote(?:[^<]|<(?!/?aside))*+</aside>'
    r"|\[quote\b(?:[^\[]|\[(?!/?quote))*+\[/quote]"
)
_DISCOURSE_ACTION, _DISCOURSE_WHISPER = "3", "4"
# What DiscordChatExporter writes for an event. Its CSV has no column that marks one.
_DISCORD_EVENT = (
    r"^(?:(?:Joined the server|Pinned a message|Started a thread|Left the group"
    r"|(?:Added|Removed) (?:a recipient|.{1,40} (?:to|from) the group)"
    r"|Started a call that lasted [\d,]+ minutes|Changed the channel (?:name|icon))\."
    r"|Changed the channel name: .*)$"
)

# Gives a column as text, with null for a blank.
Cells = Callable[[str], pl.Series]
Columns = dict[str, pl.Series]


def in_usual_columns(table: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    names = set(table.columns)

    def cells(name: str) -> pl.Series:
        return filled(as_string(table[name]))

    if reasons := _no_messages(names, cells):
        for reason, rows in reasons.items():
            reading.drop(reason, int(rows.sum()))
        table = table.filter(~pl.any_horizontal(reasons.values()).fill_null(False))

    made: Columns = {}
    if "parentid" not in map(name_key, names):
        for collector in (
            _x_references,
            _youtube_downloader,
            _slack,
            _discourse,
            _phpbb,
            _telethon,
            _tiktok,
        ):
            made |= collector(names, cells)
    made |= _whole_text(names, cells)
    # What the user named stays as it is.
    made = {k: v for k, v in made.items() if k not in (reading.options.id, reading.options.text)}
    if not made:
        return table
    renamed = {name: displaced(name) for name in made.keys() & names}
    return table.drop(renamed.values(), strict=False).rename(renamed).with_columns(**made)


def _no_messages(names: set[str], cells: Cells) -> Columns:
    """For each reason to drop rows, the rows."""
    if {"visibility", "in_reply_to_id", "content"} <= names:
        return {"private_posts": cells("visibility").is_in(["private", "direct"])}
    if {"post_type", "post_number"} <= names:
        return {
            "private_posts": cells("post_type") == _DISCOURSE_WHISPER,
            "service_events": cells("post_type") == _DISCOURSE_ACTION,
        }
    if {*_DISCORD_COLUMNS, "Content"} <= names:
        return {"service_events": cells("Content").str.contains(_DISCORD_EVENT)}
    return {}


def with_chat(messages: pl.DataFrame, file_name: str) -> pl.DataFrame:
    """Discord's and Slack's tables are chats: a channel a file, unless a column names it."""
    if not _DISCORD_COLUMNS.issubset(messages.columns) and "thread_ts" not in messages.columns:
        return messages
    channel = pl.col("community") if "community" in messages.columns else pl.lit(file_name)
    return messages.with_columns(pl.when(pl.col("parent_id").is_null()).then(channel).alias(CHAT))


def _x_references(names: set[str], cells: Cells) -> Columns:
    """As JSON, as Python or tweepy print them, or in academictwitteR's two columns."""
    if listed := names & {"referenced_tweets", "referenced_posts"}:
        reference = cells(max(listed)).str.extract(r"[^{}<>]*replied_to[^{}<>]*", 0)
        parents = reference.str.extract(r"\bid\W{1,4}(\d+)")
        return {"parent_id": parents} if parents.count() else {}
    if {"sourcetweet_type", "sourcetweet_id"} <= names:
        return {
            "parent_id": where(cells("sourcetweet_type") == "replied_to", cells("sourcetweet_id"))
        }
    return {}


def _youtube_downloader(names: set[str], cells: Cells) -> Columns:
    """A reply's id is its parent's, a full stop and a suffix."""
    if not {"cid", "votes", "text"} <= names:
        return {}
    return {"parent_id": cells("cid").str.extract(r"^(.+)\.")}


def _slack(names: set[str], cells: Cells) -> Columns:
    if not {"ts", "thread_ts"} <= names:
        return {}
    own, first = cells("ts"), cells("thread_ts")
    return {"id": own, "parent_id": where(first != own, first), "created_at": own}


def _discourse(names: set[str], cells: Cells) -> Columns:
    """Posts are numbered within their topic, and one that names no other answers the first."""
    if not {"topic_id", "post_number", "reply_to_post_number"} <= names:
        return {}
    topic, number = cells("topic_id"), cells("post_number")
    answered = cells("reply_to_post_number").str.strip_suffix(".0").fill_null("1")
    made = {
        "id": topic + "/" + number,
        "parent_id": where(number != "1", topic + "/" + answered),
        "thread_id": topic + "/1",
    }
    if name := next((name for name in ("cooked", "raw") if name in names), None):
        own_words = [_DISCOURSE_QUOTE.sub("", text or "").strip() for text in cells(name)]
        plain = list(map(html_to_text, own_words)) if name == "cooked" else own_words
        made["body"] = text_column("body", plain)
    return made


def _phpbb(names: set[str], cells: Cells) -> Columns:
    """Elsewhere `topic_id` may be a label, which no model must see."""
    is_forum = {"post_id", "topic_id", "forum_id"} <= names and "thread_id" not in names
    return {"thread_id": cells("topic_id")} if is_forum else {}


def _telethon(names: set[str], cells: Cells) -> Columns:
    """Telegram numbers each chat's messages from 1."""
    chat = next((name for name in _TELEGRAM_CHATS if name in names), None)
    is_wanted = names & _TELEGRAM_PARENTS and "source" not in names
    return {"source": "telegram/" + cells(chat)} if chat and is_wanted else {}


def _tiktok(names: set[str], cells: Cells) -> Columns:
    """The Research API gives the video as the parent of a comment that answers no other."""
    if not {"video_id", "parent_comment_id"} <= names:
        return {}
    parent = cells("parent_comment_id")
    is_top = parent.eq_missing(cells("video_id"))
    return {"parent_comment_id": where(~is_top, parent)} if is_top.any() else {}


def _whole_text(names: set[str], cells: Cells) -> Columns:
    """Beside X's `full_text`, `text` is clipped."""
    longer = [name for name in ("extended_tweet.full_text", "full_text") if name in names]
    if not longer or "text" not in names:
        return {}
    return {"text": pl.select(pl.coalesce(*map(cells, longer), cells("text"))).to_series()}
