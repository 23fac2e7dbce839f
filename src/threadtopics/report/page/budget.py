"""How the page's 10 MB are shared out, so that no corpus can make it larger."""

from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec
from markupsafe import Markup

Item = TypeVar("Item")

# Bytes for each part that grows with the data. The rest is markup, scripts and styles.
NAMES = 500_000
WORD_LISTS = 500_000
WORD_BARS = 700_000
WORD_USES = 1_300_000
WORD_FORMS = 200_000
EXAMPLES = 1_600_000
CONVERSATIONS = 800_000
SHARE_VIEW = 800_000
REPLIES = 500_000
DUPLICATES = 50_000
THEMES = 400_000
LEDGER_LIST = 20_000

# It knows no subclasses, such as markup or NumPy's numbers.
_ENCODER = msgspec.json.Encoder(
    enc_hook=lambda value: str(value) if isinstance(value, str) else value.item()
)


def page_json(value: Any) -> bytes:
    """JSON that cannot end the script element that holds it."""
    return _ENCODER.encode(value).replace(b"<", b"\\u003c")


def size_of(value: Any) -> int:
    """Bytes in the page: as markup if it is markup, else as JSON."""
    if not isinstance(value, str):
        return len(page_json(value))
    # A file's name may hold bytes that are no UTF-8.
    text = value.encode(errors="backslashreplace")
    return len(text if isinstance(value, Markup) else page_json(text.decode()))


def take_within(items: Iterable[Item], room: float, most: int | None = None) -> list[Item]:
    """The first items that together fit in `room` bytes."""
    taken: list[Item] = []
    for item in items:
        room -= size_of(item) + 1
        if room < 0 or len(taken) == most:
            break
        taken.append(item)
    return taken


def clip(text: str, length: int) -> str:
    """At most `length` characters, ending at a space if one is near."""
    if len(text) <= length:
        return text
    space = text.rfind(" ", max(length - 20, 0), length)
    return text[: space if space > 0 else length - 1].rstrip() + "…"
