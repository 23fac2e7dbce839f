"""Mail: mbox files, Pipermail's archives, and single messages."""

import email
import hashlib
import re
from collections.abc import Iterator, Sequence
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message as Mail
from email.utils import parseaddr, parsedate_to_datetime

import polars as pl

from threadtopics.readers import limits
from threadtopics.readers.files import File
from threadtopics.readers.formats.mail_text import own_words
from threadtopics.readers.json_lines import too_long
from threadtopics.readers.markup import paragraphs
from threadtopics.readers.messages import Format, Message, Parsed, batches, guarded
from threadtopics.readers.reading import Reading
from threadtopics.readers.sources import Source

# A sentence that begins with "From " has no clock time, and no header on the next line.
_POSTMARK = re.compile(rb"From \S.{0,300}\d\d?:\d\d")
_HEADER = re.compile(rb"[\w-]+:")
_MESSAGE_ID = re.compile(r"<([^<>]+)>")
_LIST_TAG = re.compile(r"\[([^\[\]\s]+)\]")
_SUBJECT_START = re.compile(r"(?:\s*(?:\[[^\[\]]*\]|(?:re|fwd?|aw|sv|回复)\s?[:：]))*\s*", re.I)
_SUBSETS = {"us-ascii": "utf-8", "iso-8859-1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030"}


def read(sources: Sequence[Source], reading: Reading) -> Iterator[pl.DataFrame]:
    return batches(_messages(sources, reading), "mail", reading)


def _messages(sources: Sequence[Source], reading: Reading) -> Parsed:
    for source in sources:
        assert source.file
        seen = 0
        for seen, (line, raw) in enumerate(_split(source.file), 1):
            for message in guarded(lambda mail: [_message(mail, reading)], raw):
                if message:
                    yield message
                else:
                    reading.damaged(source.name, f"line {line:,}", seen)
        reading.check_damage(source.name, seen)


def _split(file: File) -> Iterator[tuple[int, bytes]]:
    """Each mail with the line on which it starts."""
    mail, last, start, number = bytearray(), b"", 1, 0
    with file.open() as stream:
        while line := stream.readline(limits.RECORD_BYTES):
            number += 1
            if last.startswith(b"From ") and _POSTMARK.match(last) and _HEADER.match(line):
                if before := mail[: -len(last)].strip():
                    yield start, bytes(before)
                mail, start = bytearray(last), number - 1
            last = line.removeprefix(b"\xef\xbb\xbf")
            mail += last
            if len(mail) > limits.RECORD_BYTES:
                raise too_long(file, start)
    yield start, bytes(mail.strip())


def _message(raw: bytes, reading: Reading) -> Message:
    mail = email.message_from_bytes(raw)
    if not mail.keys():
        raise ValueError("no headers")
    encoding = reading.options.encoding

    def header(name: str) -> str:
        return _header(mail, name, encoding)

    def ids(name: str) -> list[str]:
        return ["".join(found.split()) for found in _MESSAGE_ID.findall(header(name))]

    references = ids("References")
    parent = next(iter(ids("In-Reply-To") or references[-1:]), None)
    subject = header("Subject")
    opening = _SUBJECT_START.match(subject)[0]  # type: ignore[index]
    lists = ids("List-Id") or _LIST_TAG.findall(opening)
    name, address = parseaddr(re.sub(r"^(\S+) at (\S+)", r"\1@\2", header("From")))
    # A reply's subject only repeats the first message's.
    title = (
        None if parent or re.search(r"(?i)\b(?:re|aw|sv)\s?:", opening) else subject[len(opening) :]
    )
    return Message(
        id=next(iter(ids("Message-ID")), header("Message-ID"))
        or hashlib.sha256(raw).hexdigest()[:32],
        parent_id=parent,
        thread_id=references[0] if references else None,
        text=paragraphs(title, _body(mail, encoding)),
        created_at=_time(header("Date")) or _time((mail.get_unixfrom() or "")[-24:]),
        author=address or name or header("From"),
        author_id=name,
        community=lists[0].partition(".")[0] if lists else None,
        is_bot=header("Auto-Submitted").lower().startswith("auto"),
    )


def _header(mail: Mail, name: str, encoding: str | None) -> str:
    value = mail.get(name, "")
    try:
        parts = decode_header(value)
    except HeaderParseError:
        parts = [(str(value), None)]
    words = (p if isinstance(p, str) else _decoded(p, charset, encoding) for p, charset in parts)
    return " ".join("".join(words).split())


def _body(mail: Mail, encoding: str | None) -> str:
    parts = [part for part in mail.walk() if part.get_content_disposition() != "attachment"]
    for kind in ("text/plain", "text/html"):
        for part in (part for part in parts if part.get_content_type() == kind):
            content = part.get_payload(decode=True)
            text = _decoded(content, part.get_content_charset(), encoding)  # type: ignore[arg-type]
            if words := own_words(text, is_html=kind == "text/html"):
                return words
    return ""


def _decoded(content: bytes, declared: str | None, given: str | None) -> str:
    """A mail's declared charset is often absent, unknown or wrong."""
    try:
        return content.decode(_SUBSETS.get(declared or "", declared) or "utf-8")
    except (LookupError, ValueError):
        import chardet

        found = given or chardet.detect(content or b" ", prefer_superset=True)["encoding"]
        return content.decode(found or "utf-8", "replace")


def _time(text: str) -> str | None:
    try:
        return parsedate_to_datetime(text).isoformat()
    except (ValueError, OverflowError):
        return None


FORMAT = Format("mbox", read)
