"""The archive that X gives an account's owner. Its private messages are never opened."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import partial
from itertools import chain
from pathlib import PurePath

import polars as pl

from threadtopics.readers.contract import Record
from threadtopics.readers.files.content import File
from threadtopics.readers.formats.microblogs import x_v1
from threadtopics.readers.messages import Format, Parsed, batches, dig, guarded, parse_records
from threadtopics.readers.reading import Reading
from threadtopics.readers.sources import Source

_TWEET_FILE = re.compile(r"(?:tweets?|community-tweet)(?:-part\d+)?\.js")
_OPENING_LETTERS = 30

# The whole texts of long posts, by the second in which each was made.
LongPosts = dict[int, list[str]]


def recognises(record: Record) -> bool:
    tweet = record.get("tweet", record)
    if not isinstance(tweet, dict) or not {"id_str", "full_text"} <= tweet.keys():
        return False
    return "user" not in tweet and (
        "tweet" in record or isinstance(tweet.get("favorite_count"), str)
    )


def picks(files: Sequence[File]) -> list[File]:
    named = [file for file in files if _TWEET_FILE.fullmatch(file.path.name)]
    return [file for file in named if b"window.YTD." in file.head()[:100]]


def read(sources: Sequence[Source], reading: Reading) -> Iterator[pl.DataFrame]:
    return batches(chain.from_iterable(_tweets(s, reading) for s in sources), "x", reading)


def _tweets(source: Source, reading: Reading) -> Parsed:
    owner = next(source.side_records("account.js", reading), {}).get("account")
    long_posts: LongPosts = defaultdict(list)
    for note in source.side_records("note-tweet.js", reading):
        for second, text in filter(None, guarded(_long_post, note)):
            long_posts[second].append(text)
    return parse_records(source, reading, partial(_parse, owner, long_posts))


def _long_post(note: Record) -> list[tuple[int, str]]:
    made = datetime.fromisoformat(note["noteTweet"]["createdAt"])
    return [(int(made.timestamp()), note["noteTweet"]["core"]["text"].strip())]


def _parse(owner: Record | None, long_posts: LongPosts, record: Record) -> Parsed:
    tweet = record.get("tweet", record)
    message = x_v1.message(tweet)
    message.author, message.author_id = dig(owner, "username"), dig(owner, "accountId")
    if long_posts:
        message.text = _whole_text(message.text or "", tweet["created_at"], long_posts)
    edits = dig(tweet, "edit_info", "initial") or dig(
        tweet, "edit_info", "edit", "editControlInitial"
    )
    versions = dig(edits, "editTweetIds") or [message.id]
    if len(versions) > 1:
        message.thread_id, message.note = versions[0], "versions_of_edited_posts"
        if message.id != versions[-1]:
            # Replies may name this version, but only the last one's words count.
            message.text = ""
    yield message


def _whole_text(clipped: str, created_at: str, long_posts: LongPosts) -> str:
    """Long posts name no tweet, so they are matched by time and opening words."""
    second = int(parsedate_to_datetime(created_at).timestamp())
    near = chain.from_iterable(long_posts.get(second + step, ()) for step in (0, -1, 1))
    return next((text for text in near if _opening(text) == _opening(clipped)), clipped)


def _opening(text: str) -> str:
    return re.sub(r"@\w+|https?://\S+|\W", "", text)[:_OPENING_LETTERS]


def export_folder(tweets: PurePath) -> PurePath:
    return tweets.parent.parent if tweets.parent.name == "data" else tweets.parent


FORMAT = Format("x_archive", read, recognises, picks=picks, export_folder=export_folder)
