"""YouTube's comments, from the Data API or from yt-dlp. The video stands as the community."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import polars as pl

from threadtopics.readers.contract import Record
from threadtopics.readers.markup import html_to_text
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


@dataclass
class _Thread:
    """Replies that were fetched apart name no video, and may lie in any file."""

    video: str | None = None
    replies: set[str] = field(default_factory=set)


Threads = defaultdict[str | None, _Thread]


def recognises(record: Record) -> bool:
    keys = record.keys()
    return (
        str(record.get("kind")).startswith("youtube#comment")
        or ("extractor" in keys and "text" not in keys)
        or keys >= {"id", "parent", "text", "author_is_uploader"}
    )


def read(sources: Sequence[Source], reading: Reading) -> Iterator[pl.DataFrame]:
    @cache
    def threads() -> Threads:
        found: Threads = defaultdict(_Thread)
        for top, video, replies in look_ahead(sources, reading, partial(_resources, _thread_parts)):
            found[top].video = video or found[top].video
            found[top].replies.update(replies)
        return found

    return batches(parse_all(sources, reading, partial(_parse, threads)), "youtube", reading)


def _resources(parse: Callable[[Record], Iterable[Any]], record: Record) -> Iterator[Any]:
    return each(parse, record.get("items", [record]))


def _thread_parts(resource: Record) -> Iterator[tuple[str, str | None, list[str]]]:
    snippet = resource["snippet"]
    if "parentId" in snippet:
        yield snippet["parentId"], snippet.get("videoId"), [resource["id"]]
    elif snippet.get("totalReplyCount"):
        replies = [reply["id"] for reply in dig(resource, "replies", "comments") or ()]
        yield snippet["topLevelComment"]["id"], snippet.get("videoId"), replies


def _parse(threads: Callable[[], Threads], record: Record) -> Parsed:
    if "items" in record or "snippet" in record:
        yield from _resources(partial(_resource, threads), record)
    elif "parent" in record:
        yield from _downloaded(None, record)
    elif record.get("comments"):
        yield from each(partial(_downloaded, record["id"]), record["comments"])
    else:
        yield Skipped("videos_without_comments")


def _resource(threads: Callable[[], Threads], resource: Record) -> Parsed:
    snippet = resource["snippet"]
    video = snippet.get("videoId")
    if "topLevelComment" not in snippet:
        yield _comment(resource, video or threads()[snippet.get("parentId")].video)
        return
    replies = dig(resource, "replies", "comments") or []
    top = _comment(snippet["topLevelComment"], video)
    n_replies = snippet.get("totalReplyCount") or 0
    if n_replies > len(replies) and n_replies > len(threads()[top.id].replies):
        top.note = "comments_with_unlisted_replies"
    yield top
    yield from each(lambda reply: [_comment(reply, video)], replies)


def _comment(comment: Record, video: str | None) -> Message:
    snippet = comment["snippet"]
    return Message(
        id=comment["id"],
        parent_id=snippet.get("parentId"),
        text=snippet.get("textOriginal") or html_to_text(snippet["textDisplay"]),
        created_at=snippet.get("publishedAt"),
        author=snippet.get("authorDisplayName"),
        author_id=dig(snippet, "authorChannelId", "value"),
        community=video,
    )


def _downloaded(video: str | None, comment: Record) -> Parsed:
    yield Message(
        id=comment["id"],
        parent_id=None if comment.get("parent") == "root" else comment.get("parent"),
        text=comment["text"] if "text" in comment else html_to_text(comment["html"]),
        created_at=comment.get("timestamp"),
        author=comment.get("author"),
        author_id=comment.get("author_id"),
        community=video,
    )


FORMAT = Format("youtube", read, recognises)
