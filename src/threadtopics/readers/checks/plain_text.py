"""Whether a text file is a table, plain sentences, or has a structure of some other kind."""

import re

from threadtopics.readers.csv.delimited import Layout
from threadtopics.readers.tables.header import MAIN, Weights, name_key

_LINES_JUDGED = 200
_MOST = 0.8
_TABLE_NAME = re.compile(r"\.[ct]sv(?:\.(?:gz|bz2|xz|zst))?$", re.IGNORECASE)
_MARKUP = re.compile(r"\s*<(?:\?xml|!doctype|!--|html|[a-z][\w:.-]*(?:\s[^<>]*)?>\s*<)", re.I)
_MONTH = r"[^\W\d]{3,9}\.?"
_DAY = (
    r"\d{1,4}[-/.] ?\d\d?[-/.] ?\d{1,4}\.?|\d{4}年\d\d?月\d\d?日"
    rf"|(?:\d\d?\.? {_MONTH}|{_MONTH} \d\d?),? \d{{4}}"
)
# A date and a time in either order, and a dash or bracket. A chat's commas part no columns.
_CHAT_LINE = re.compile(
    r"\W{0,4}\d[^\t;\n]{4,40}?\d(?:[:.]| h )\d\d[^\t;,\n]{0,20}?(?:[\]:]|\s[-–])\s"
    rf"|\W{{0,4}}\d\d?:\d\d[^\t;\n]{{0,12}} (?:{_DAY})(?:\]|\s[-–])\s"
)
# Each kind, a line that shows it, and the least share of such lines. Where that is 0, two will
# do if the text opens with one: a chat may have long messages, and a mail a long body.
_STRUCTURES = (
    ("subtitles", r"[\d:.,]+ --> ", 0),
    ("a chat or log with times", rf"\W{{0,3}}(?:{_DAY}).{{0,12}}?\d[:.]\d\d", 0),
    ("a chat or log with times", r"\W{0,3}(?:\w{3} +\d\d?,? |\d\d? \w{3},? )?\d\d?:\d\d", 0.3),
    ("mail", r"(?i:From|To|Cc|Subject|Date|Sent|Message-ID): ", 0),
    ("an SQL dump", r"-- \w+ (?:database )?dump|INSERT INTO |CREATE TABLE |COPY \S+ \(", 0),
    ("HTML or XML", r"\s*</?\w[^<>]*>(?:\s*$|.*</\w+>)", 0.5),
    ("a transcript with a name before each line", r"\W*\w[\w .'-]{0,30}[:>] \S", 0.7),
)
_ANYWHERE = 0.2


def is_markup(head: str) -> bool:
    return bool(_MARKUP.match(head[:4096]))


def structure_of(head: str) -> str | None:
    """What kind of text this is, unless its lines are plain sentences."""
    if is_markup(head):
        return "HTML or XML"
    lines = _first_lines(head)
    for kind, pattern, share in _STRUCTURES:
        hits = [bool(re.match(pattern, line[:500])) for line in lines]
        least = (share or (0 if any(hits[:3]) else _ANYWHERE)) * len(lines)
        if sum(hits) >= max(least, 2 if share else min(2, len(lines))):
            return kind
    return None


def is_table(head: str, layout: Layout, known: Weights, file_name: str) -> bool:
    """A table may lack a column that we need. It is then refused as a table, by its columns."""
    if _CHAT_LINE.match(head):
        return False
    weights = [known.get(name_key(name), 0) for name in layout.names]
    if sum(map(bool, weights)) > 1 or (any(weights) and not layout.title_rows):
        return True
    rows = [row for row in layout.sample if any(row)]
    is_even = sum(len(row) == len(weights) for row in rows) >= _MOST * len(rows)
    # A message may be nothing but the word "comment", or end in ", text".
    if MAIN in weights and is_even and (len(weights) > 1 or layout.title_rows < 3):
        return True
    # In a sentence, a space follows a comma.
    separator = layout.dialect["delimiter"]
    between = re.compile(re.escape(separator) + ("" if separator in "\t|" else "(?! |$)"))
    parted = [bool(between.search(line)) for line in _first_lines(head)]
    has_columns = sum(parted) >= _MOST * len(parted) or (parted[0] and is_even)
    return has_columns or (bool(_TABLE_NAME.search(file_name)) and not structure_of(head))


def _first_lines(head: str) -> list[str]:
    return [line for line in head.splitlines() if line.strip()][:_LINES_JUDGED]
