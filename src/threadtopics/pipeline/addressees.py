"""In chat, a name that addresses one of the authors gives no words, as a mention gives none."""

import re
from collections import defaultdict
from collections.abc import Collection

import polars as pl

from threadtopics.threads.spool import Spool

COLUMNS = ("community", "author")

_WORD = r"[^\s,:;!?.>»→，：]{1,40}(?:\.\w{1,40})?"
_NAME = rf"{_WORD}(?: {_WORD}){{0,2}}"
_GREETING = (
    r"thanks|thank you|thanx|thx|ty|cheers|hi|hey|hello|bye|welcome|sorry|np|danke|hallo|merci"
    r"|salut|bonjour|gracias|hola|grazie|ciao|obrigad[oa]|bedankt|спасибо|привет"
)
_OPENING = re.compile(rf"[\s,:]*({_NAME}) ?(?:[,:;>»→，：]|(?<= )-+ )")
_GREETED = re.compile(rf"(?i)\b(?:{_GREETING})[ ,]+(?=({_NAME}))")
_CLOSING = re.compile(rf"[,，] ?({_NAME})\W{{0,8}}$")
# A name such as ann_b or ann84 is hardly a word, so at either end it needs no punctuation.
_HANDLE = re.compile(r"(?<!\S)(?=\w*[\d_])(?:^\w+(?!\S)|\w+(?=\W{0,8}$))")


def speakers(spool: Spool) -> pl.DataFrame:
    """Each community's authors."""
    return pl.concat(_who(batch).unique() for _, batch in spool.batches(("id", *COLUMNS))).unique()


def names_by_community(speakers: pl.DataFrame) -> dict[str, set[str]]:
    names: dict[str, set[str]] = defaultdict(set)
    for community, author in speakers.rows():
        names[community] |= _names(author)
    return names


def without_addressees(batch: pl.DataFrame, names: dict[str, set[str]]) -> pl.Series:
    # Polars looks for a greeting many times faster than Python.
    greets = batch["text"].str.contains(f"(?i)(?:{_GREETING})[ ,]")
    rows = _who(batch).with_columns(text=batch["text"], greets=greets).iter_rows()
    texts = [_blanked(text, names[place], author, greets) for place, author, text, greets in rows]
    return pl.Series(texts, dtype=pl.String)


def _who(batch: pl.DataFrame) -> pl.DataFrame:
    blank = pl.repeat("", batch.height, eager=True)
    columns = {name: batch.get_column(name, default=blank) for name in COLUMNS}
    return pl.DataFrame(columns).cast(pl.String).fill_null("")


def _names(author: str) -> set[str]:
    """The whole name and the first name."""
    return {author.lower(), *author.lower().split()[:1]}


def _blanked(text: str, names: Collection[str], author: str, may_greet: bool) -> str:
    """With a full stop for each name. Nobody addresses themselves."""

    def is_name(words: str) -> bool:
        return words.lower() in names and words.lower() not in _names(author)

    spans, start = [], 0
    while (found := _OPENING.match(text, start)) and is_name(found[1]):
        spans.append(found.span(1))
        start = found.end()
    for found in _GREETED.finditer(text) if may_greet else ():
        name = found[1]
        while name and not is_name(name):
            name = name.rpartition(" ")[0]
        spans += [(found.end(), found.end() + len(name))] if name else []
    spans += [found.span(1) for found in _CLOSING.finditer(text) if is_name(found[1])]
    last_words = text.rfind(" ", 0, -9) + 1  # No closing handle starts before them.
    handles = (_HANDLE.match(text), *_HANDLE.finditer(text, last_words))
    spans += [found.span() for found in handles if found and is_name(found[0])]
    for first, stop in spans:
        text = text[:first] + ".".ljust(stop - first) + text[stop:]
    return text
